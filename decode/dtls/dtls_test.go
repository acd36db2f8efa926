package dtls_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/decodetest"
	"github.com/tickscope/tickscope/decode/dtls"
	"github.com/tickscope/tickscope/decode/keys"
	"github.com/tickscope/tickscope/internal/capture/capturetest"
	"github.com/tickscope/tickscope/internal/stream"
	"github.com/tickscope/tickscope/internal/stream/ends"
)

const (
	example = "../../examples/dtls/dtls"
	// suites has pion echo four messages each with AES-256-GCM, ChaCha20, CCM, CCM-8 and CBC.
	suites = "testdata/suites"
)

func load(tb testing.TB, name string) (decode.Protocol, []decodetest.Flow) {
	tb.Helper()
	ring := new(keys.Ring)
	capturetest.Must(tb, ring.AddFile(name+".keylog"))
	return dtls.Tunnel(ring).Carry(nil), decodetest.Load(tb, name+".pcap")
}

func TestContract(t *testing.T) {
	protocol, flows := load(t, example)
	decodetest.Check(t, protocol, flows[0])
	decodetest.Check(t, protocol, flows[0][100:])
	decodetest.Check(t, dtls.Tunnel(nil).Carry(nil), flows[0])
}

// outcome is what a reader makes of some datagrams.
type outcome struct {
	messages        []string
	note            string
	restarts, other int
}

func read(protocol decode.Protocol, flows ...decodetest.Flow) (got outcome) {
	reader := stream.NewReader(protocol)
	var add func(decode.Direction, *decode.Datagram)
	add = func(dir decode.Direction, datagram *decode.Datagram) {
		var packet decode.Packet
		reading := reader.Read(dir, datagram, &packet, nil)
		for i := range reading.Pieces {
			add(dir, &reading.Pieces[i])
		}
		if reading.Outcome == stream.Other {
			got.other++
		}
		if reading.Outcome != stream.Decoded {
			return
		}
		if reading.Restarts {
			got.restarts++
		}
		got.note += packet.Unreadable
		for _, message := range packet.Messages {
			got.messages = append(got.messages, string(message.Data))
		}
	}
	for _, flow := range flows {
		for i := range flow {
			add(ends.Direction(&flow[i], flow[0].Dst), &flow[i])
		}
	}
	return got
}

func TestSuitesInSessionsThatFollowEachOther(t *testing.T) {
	protocol, flows := load(t, suites)
	got := read(protocol, flows...)
	echoes := strings.Split("hello 0,hello 0,hello 1,hello 1,hello 2,hello 2,hello 3,hello 3", ",")
	if !slices.Equal(got.messages, slices.Repeat(echoes, 4)) || got.restarts != 4 || got.other != 0 || !strings.Contains(got.note, "suite 0xc00a") {
		t.Errorf("got %+v", got)
	}
}

func TestRecordsThatShareADatagramAreAllRead(t *testing.T) {
	protocol, flows := load(t, suites)
	isData := func(d decode.Datagram) bool { return d.Payload[0] == 23 }
	flow := flows[0]
	first := slices.IndexFunc(flow, isData)
	joined := capturetest.WithPayload(flow[first], slices.Concat(flow[first].Payload, flow[first+2].Payload))
	err := protocol.NewDecoder().Decode(decode.ClientToServer, joined.Payload, &decode.Packet{}, nil)
	if _, ok := errors.AsType[*decode.BundleError](err); !ok {
		t.Errorf("the decoder gives %v", err)
	}
	if got := read(protocol, append(flow[:first:first], joined)); !slices.Equal(got.messages, []string{"hello 0", "hello 1"}) {
		t.Errorf("got %+v", got)
	}
}

func TestHellosInReorderedFragments(t *testing.T) {
	protocol, flows := load(t, suites)
	var cut decodetest.Flow
	for _, d := range flows[0] {
		const bodyAt, pieceSize = 25, 20
		if isHello := d.Payload[0] == 22 && d.Payload[4] == 0 && d.Payload[13] <= 2; !isHello {
			cut = append(cut, d)
			continue
		}
		body := d.Payload[bodyAt : 13+int(d.Payload[11])<<8+int(d.Payload[12])]
		for i, piece := range slices.Backward(slices.Collect(slices.Chunk(body, pieceSize))) {
			record := slices.Concat(d.Payload[:11], capturetest.U16(12+len(piece)), d.Payload[13:20],
				capturetest.U16(i*pieceSize), []byte{0}, capturetest.U16(len(piece)), piece)
			cut = append(cut, capturetest.WithPayload(d, record))
		}
	}
	if got := read(protocol, cut); len(got.messages) != 8 || got.note != "" {
		t.Errorf("got %+v", got)
	}
}

func TestAHandshakeOnAnotherGamesSocketIsNotClaimed(t *testing.T) {
	protocol, flows := load(t, suites)
	flow := flows[0]
	if !protocol.(decode.Waiter).Waits(flow) {
		t.Error("a few records are enough")
	}
	game := slices.Repeat([]decode.Datagram{capturetest.WithPayload(flow[0], []byte("the game's own"))}, 8)
	if _, ok := protocol.Detect(slices.Concat(flow, game)); ok {
		t.Error("it is claimed")
	}
}

func FuzzDecode(f *testing.F) {
	protocol, flows := load(f, example)
	decodetest.Fuzz(f, protocol, flows[0])
}
