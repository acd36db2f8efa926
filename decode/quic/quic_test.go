package quic

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/decodetest"
	"github.com/tickscope/tickscope/decode/keys"
	"github.com/tickscope/tickscope/internal/capture/capturetest"
	"github.com/tickscope/tickscope/internal/stream/ends"
)

const (
	example = "../../examples/quic/quic"
	// version2 has quic-go send datagrams, messages after a u32le length, and a stream for each message.
	version2 = "testdata/streams"
)

func load(tb testing.TB, name string) (decode.Protocol, decodetest.Flow) {
	tb.Helper()
	ring := new(keys.Ring)
	capturetest.Must(tb, ring.AddFile(name+".keylog"))
	return Transports(ring)[0].Carry(nil), decodetest.Load(tb, name+".pcap")[0]
}

func TestContract(t *testing.T) {
	for _, name := range []string{example, version2} {
		protocol, flow := load(t, name)
		decodetest.Check(t, protocol, flow)
		decodetest.Check(t, Transports(nil)[0].Carry(nil), flow)
	}
}

func TestVersion2AndEachWayToSendAMessage(t *testing.T) {
	protocol, flow := load(t, version2)
	pair := decodetest.NewPair(t, protocol)
	var got, want []string
	acks := 0
	for i := range flow {
		packet, err := pair.Decode(ends.Direction(&flow[i], flow[0].Dst), flow[i].Payload)
		capturetest.Must(t, err)
		acks += len(packet.MessageAcks)
		for _, m := range packet.Messages {
			got = append(got, strings.TrimRight(string(m.Data), "."))
		}
	}
	for i := range 6 {
		want = append(want, fmt.Sprint("datagram ", i), fmt.Sprint("framed ", i), fmt.Sprint("whole ", i))
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) || acks != 12 {
		t.Errorf("got %q with %d acks", got, acks)
	}
}

func TestABrowsersTrafficIsLeftAlone(t *testing.T) {
	_, flow := load(t, example)
	server, locked := flow[0].Dst, Transports(nil)[0].Carry(nil)
	if _, ok := locked.Detect(flow[100:164]); !ok {
		t.Error("a flow without its handshake is not claimed")
	}
	for i := range flow {
		for _, end := range []*netip.AddrPort{&flow[i].Src, &flow[i].Dst} {
			if *end == server {
				*end = netip.AddrPortFrom(end.Addr(), 443)
			}
		}
	}
	if _, ok := locked.Detect(flow[100:164]); ok {
		t.Error("on port 443 it is claimed all the same")
	}
	if _, ok := locked.Detect(flow[:64]); !ok {
		t.Error("a game that names its own application is not claimed on port 443")
	}
}

// peers writes 1-RTT packets for a decoder that has their keys, so that a test can choose the frames.
type peers struct {
	keys    *packetKeys
	numbers [2]uint32
}

func newPeers(f *framing) (*peers, decode.Protocol) {
	p := &peers{keys: versions[1].newKeys(suitesBySecret[48][0], make([]byte, 48))}
	keyed := parser{layer: layer{framing: f}, conn: connection{version: versions[1]}}
	for dir := range keyed.conn.senders {
		keyed.conn.senders[dir].keys[oneRTT] = keyChain{candidates: []*packetKeys{p.keys}, current: p.keys}
	}
	return p, kit(keyed.Clone).Carry(nil)
}

func (p *peers) seal(dir decode.Direction, frames ...[]byte) []byte {
	k, number := p.keys, p.numbers[dir]
	p.numbers[dir]++
	header := binary.BigEndian.AppendUint32([]byte{fixedBit | k.phase | 3}, number)
	nonce := bytes.Clone(k.iv)
	binary.BigEndian.PutUint32(nonce[8:], binary.BigEndian.Uint32(nonce[8:])^number)
	data := k.aead.Seal(bytes.Clone(header), nonce, slices.Concat(frames...), header)
	var mask [16]byte
	k.makeMask(data[5:21], &mask)
	mask[0] &= protectedShortBits
	for i := range header {
		data[i] ^= mask[i]
	}
	return data
}

func varints(values ...int) (data []byte) {
	for _, value := range values {
		data = binary.BigEndian.AppendUint32(data, 1<<31|uint32(value))
	}
	return data
}

func streamFrame(id, offset int, data string) []byte {
	return append(varints(frameStream|hasOffset|hasLength, id, offset, len(data)), data...)
}

// story puts what a packet says about messages into words.
func story(packet *decode.Packet) string {
	var words []string
	for _, m := range packet.Messages {
		if m.Resend {
			words = append(words, fmt.Sprint("resend:", m.ID))
		} else {
			words = append(words, string(m.Data))
		}
	}
	for _, id := range packet.MessageAcks {
		words = append(words, fmt.Sprint("ack:", id))
	}
	return strings.Join(words, " ")
}

func TestAStreamInDisorder(t *testing.T) {
	const c2s, s2c = decode.ClientToServer, decode.ServerToClient
	p, protocol := newPeers(nil)
	pair := decodetest.NewPair(t, protocol)
	for i, step := range []struct {
		dir    decode.Direction
		frames []byte
		want   string
	}{
		{c2s, streamFrame(0, 0, "\x00\x03one"), "one"},
		{c2s, streamFrame(0, 8, "wo\x00\x05three"), ""},
		{c2s, streamFrame(0, 5, "\x00\x03tw"), "two three"},
		// The packet that completed the second message is acked, but not all its bytes are.
		{s2c, varints(frameAck, 2, 0, 1, 0, 0, 0), "ack:1"},
		{c2s, streamFrame(0, 8, "wo\x00\x05three"), "resend:2 resend:3"},
		{s2c, varints(frameAck, 3, 0, 0, 0), "ack:2 ack:3"},
	} {
		packet, err := pair.Decode(step.dir, p.seal(step.dir, step.frames))
		if err != nil || story(packet) != step.want {
			t.Errorf("step %d gives %q, %v", i, story(packet), err)
		}
	}
}

func TestAStreamGoesOnAfterBytesThatTheCaptureLacks(t *testing.T) {
	p, protocol := newPeers(guessable[0])
	decoder := protocol.NewDecoder()
	frames := [][]byte{streamFrame(0, 0, "\x00\x01a\x00\x09b"), streamFrame(0, 12, "bb"), streamFrame(0, 14, "\x00\x01c")}
	var told string
	for _, frame := range append(frames, slices.Repeat([][]byte{{framePing}}, holePackets)...) {
		var packet decode.Packet
		capturetest.Must(t, decoder.Decode(decode.ClientToServer, p.seal(decode.ClientToServer, frame), &packet, nil))
		told += story(&packet) + packet.Unreadable
	}
	if told != "ac"+lacksBytes {
		t.Errorf("got %q", told)
	}
}

func TestPacketsThatOffloadJoinedAreSplit(t *testing.T) {
	p, protocol := newPeers(nil)
	full := func() []byte { return p.seal(decode.ServerToClient, []byte{frameDatagram}, make([]byte, 1230)) }
	joined := slices.Concat(full(), full(), p.seal(decode.ServerToClient, []byte{framePing}))
	err := protocol.NewDecoder().Decode(decode.ServerToClient, joined, &decode.Packet{}, nil)
	if bundle, ok := errors.AsType[*decode.BundleError](err); !ok || !slices.Equal(bundle.Sizes, []int{1252, 1252, 22}) {
		t.Errorf("got %#v", err)
	}
}

func TestKeyUpdatesThatAHoleHides(t *testing.T) {
	p, protocol := newPeers(nil)
	p.keys = p.keys.updated().updated()
	packet, err := decodetest.NewPair(t, protocol).Decode(decode.ClientToServer, p.seal(decode.ClientToServer, []byte{frameDatagram, 'a'}))
	if err != nil || story(packet) != "a" {
		t.Errorf("got %+v, %v", packet, err)
	}
}

func TestMemoryIsBounded(t *testing.T) {
	filler := strings.Repeat("\xff", 1200)
	for name, frame := range map[string]func(i int) []byte{
		"one endless message": func(i int) []byte { return streamFrame(0, i*len(filler), filler) },
		"holes":               func(i int) []byte { return streamFrame(i%200, 1+2*i*len(filler), filler) },
		"streams":             func(i int) []byte { return streamFrame(i, 0, filler) },
	} {
		p, protocol := newPeers(guessable[2])
		decoder := protocol.NewDecoder()
		held := decodetest.Held(decoder, func() {
			for i := range 30_000 {
				capturetest.Must(t, decoder.Decode(decode.ClientToServer, p.seal(decode.ClientToServer, frame(i)), &decode.Packet{}, nil))
			}
		})
		if held > 2*maxHeld {
			t.Errorf("%s: it holds %d bytes", name, held)
		}
	}
}

func FuzzDecode(f *testing.F) {
	protocol, flow := load(f, example)
	decodetest.Fuzz(f, protocol, flow)
}

// FuzzFrames seals its input, which would otherwise never get past the cipher.
func FuzzFrames(f *testing.F) {
	f.Add(uint8(0), streamFrame(0, 0, "\x00\x03one"), varints(frameAck, 2, 0, 1, 0, 0, 0), streamFrame(0, 3, "ne\x00\x01a"))
	f.Add(uint8(2), []byte{frameSizedDatagram, 1, 'a', frameStream | isFinal, 4, 'b'}, []byte{frameClose, 1, 0, 0}, []byte{frameCrypto, 0, 1, 1})
	f.Fuzz(func(t *testing.T, choice uint8, first, answer, second []byte) {
		choices := append([]*framing{nil}, framings...)
		p, protocol := newPeers(choices[int(choice)%len(choices)])
		pair := decodetest.NewPair(t, protocol)
		for i, frames := range [][]byte{first, answer, second, answer, first} {
			dir := decode.Direction(i % 2)
			_, _ = pair.Decode(dir, p.seal(dir, frames))
		}
	})
}

func FuzzClientHello(f *testing.F) {
	f.Add(slices.Concat([]byte{1, 0, 0, 58}, make([]byte, 38), []byte("\x00\x12\x00\x10\x00\x05\x00\x03\x02h3\x00\x39\x00\x05\x0a\x01\x08\x00\x00")))
	f.Fuzz(func(t *testing.T, hello []byte) {
		p := parser{frames: frames{pieces: []piece{{stream: cryptoStream, data: hello}}}}
		p.readClientHello(versions[1])
		if unit := p.conn.senders[0].acks.delayUnit; unit < 0 {
			t.Errorf("the unit of delay is %v", unit)
		}
	})
}
