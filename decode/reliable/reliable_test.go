package reliable_test

import (
	"bytes"
	"net/netip"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/decodetest"
	"github.com/tickscope/tickscope/decode/keys"
	"github.com/tickscope/tickscope/decode/netcode"
	"github.com/tickscope/tickscope/decode/reliable"
	"github.com/tickscope/tickscope/internal/capture/capturetest"
	"github.com/tickscope/tickscope/internal/stream/ends"
)

// plainFlow returns the netcode example as it would be without netcode.io.
func plainFlow(tb testing.TB) (plain decodetest.Flow) {
	tb.Helper()
	ring := new(keys.Ring)
	capturetest.Must(tb, ring.AddFile("../../examples/netcode/netcode.keys"))
	flow := decodetest.Load(tb, "../../examples/netcode/netcode.pcap")[0]
	decoder := netcode.Tunnel(ring).Carry(nil).NewDecoder()
	for _, datagram := range flow {
		var packet decode.Packet
		capturetest.Must(tb, decoder.Decode(ends.Direction(&datagram, flow[0].Dst), datagram.Payload, &packet, nil))
		for _, message := range packet.Messages {
			plain = append(plain, capturetest.WithPayload(datagram, bytes.Clone(message.Data)))
		}
	}
	return plain
}

func TestContract(t *testing.T) {
	flow := plainFlow(t)
	decodetest.Check(t, reliable.New(), flow)
	decodetest.Check(t, reliable.New(), flow[200:])
}

func TestAcksStartAtTheNewestWholePacket(t *testing.T) {
	for digits, want := range map[string]decode.Ack{
		"3e 0000 01 00000000": {},
		"20 0a00 03":          {Seq: 7, Bits: 1<<31 - 1, Width: 31},
		"22 0a00 03 fd":       {Seq: 7, Bits: 1<<31 - 2, Width: 31},
		"02 0010 0100 fc":     {Seq: 65535, Bits: 1<<29 - 1, Width: 29},
	} {
		packet, err := decodetest.NewPair(t, reliable.New()).Decode(decode.ClientToServer, capturetest.Hex(digits))
		if err != nil || packet.Ack != want || packet.HasAck != (want.Width > 0) {
			t.Errorf("%s gives %+v, %v", digits, packet.Ack, err)
		}
	}
}

func TestOnlyAWholeMessageHasItsSequence(t *testing.T) {
	pair := decodetest.NewPair(t, reliable.New())
	packet, err := pair.Decode(decode.ClientToServer, capturetest.Hex("01 0500 01 01 bb"))
	if err != nil || packet.HasSeq || len(packet.Messages) > 0 {
		t.Errorf("the last fragment alone gives %+v, %v", packet, err)
	}
	packet, err = pair.Decode(decode.ClientToServer, capturetest.Hex("01 0500 00 01 20 0500 01 aa"))
	if err != nil || !packet.HasSeq || len(packet.Messages) != 1 || string(packet.Messages[0].Data) != "\xaa\xbb" {
		t.Errorf("the first fragment then gives %+v, %v", packet, err)
	}
}

func TestAPlainSequenceAndAckAreNotClaimed(t *testing.T) {
	addresses := []netip.AddrPort{netip.MustParseAddrPort("10.0.0.1:50000"), netip.MustParseAddrPort("10.0.0.2:4000")}
	var flow decodetest.Flow
	for i := range 64 {
		end := i % 2
		data := []byte{0, byte(i / 2), byte(9 * end), byte(i / 2), byte(9 - 9*end), 1, 2, 3}
		flow = append(flow, decode.Datagram{Src: addresses[end], Dst: addresses[1-end], Payload: data, Length: len(data)})
	}
	if _, ok := reliable.New().Detect(flow); ok {
		t.Error("it is claimed")
	}
}

func FuzzDecode(f *testing.F) { decodetest.Fuzz(f, reliable.New(), plainFlow(f)) }
