package netcode_test

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/decodetest"
	"github.com/tickscope/tickscope/decode/keys"
	"github.com/tickscope/tickscope/decode/netcode"
	"github.com/tickscope/tickscope/decode/reliable"
	"github.com/tickscope/tickscope/internal/capture/capturetest"
)

const example = "../../examples/netcode/netcode"

func ringOf(tb testing.TB, path string) *keys.Ring {
	tb.Helper()
	ring := new(keys.Ring)
	if err := ring.AddFile(path); err != nil {
		tb.Fatal(err)
	}
	return ring
}

func withReliable(ring *keys.Ring) decode.Protocol {
	return netcode.Tunnel(ring).Assume(reliable.Transport().Carry(nil))
}

func TestContract(t *testing.T) {
	flow := decodetest.Load(t, example+".pcap")[0]
	for _, ring := range []*keys.Ring{nil, ringOf(t, example+".keys"), ringOf(t, example+".token")} {
		decodetest.Check(t, withReliable(ring), flow)
		decodetest.Check(t, netcode.Tunnel(ring).Carry(nil), flow[100:])
	}
}

func TestATokenOpensACaptureThatLacksTheRequest(t *testing.T) {
	flow := decodetest.Load(t, example+".pcap")[0]
	protocol := netcode.Tunnel(ringOf(t, example+".token")).Enclose(reliable.Transport().Carry(nil))
	if server, ok := protocol.Detect(flow[100:132]); !ok || server != flow[0].Dst {
		t.Errorf("the server is %v, %v", server, ok)
	}
}

// client writes a session's packets as one of the libraries does.
type client struct {
	order binary.AppendByteOrder
	// id makes its token and its keys.
	id byte
}

const versionAndProtocol = "NETCODE 1.02\x00protocol"

func (c client) request(privateKey []byte) []byte {
	private := c.order.AppendUint32(make([]byte, 12), 1)
	private = append(private, 1, 127, 0, 0, 1, 0, 0)
	private = append(private, bytes.Repeat([]byte{c.id}, 64)...)
	private = append(private, make([]byte, 1008-len(private))...)
	start, nonce := []byte("\x00"+versionAndProtocol+"expires."), bytes.Repeat([]byte{c.id}, 24)
	aead, _ := chacha20poly1305.NewX(privateKey)
	return slices.Concat(start, nonce, aead.Seal(nil, nonce, private, start[1:]))
}

func (c client) packet(kind byte, seq uint64, plain []byte) []byte {
	size := (bits.Len64(seq) + 7) / 8
	prefix := byte(size)<<4 | kind
	header := binary.LittleEndian.AppendUint64([]byte{prefix}, seq)[:1+size]
	aead, _ := chacha20poly1305.New(bytes.Repeat([]byte{c.id}, 32))
	return aead.Seal(header, c.order.AppendUint64(make([]byte, 4), seq), plain, append([]byte(versionAndProtocol), prefix))
}

const response, payload = 3, 5

func TestTheRustLibrariesAndTheirKeyOfZeros(t *testing.T) {
	for _, c := range []client{{binary.LittleEndian, 1}, {binary.BigEndian, 2}} {
		pair := decodetest.NewPair(t, netcode.Tunnel(nil).Carry(nil))
		_, err := pair.Decode(decode.ClientToServer, c.request(make([]byte, 32)))
		capturetest.Must(t, err)
		for _, seq := range []uint64{0, 1 << 62} {
			packet, err := pair.Decode(decode.ClientToServer, c.packet(payload, seq, []byte("hello")))
			if err != nil || len(packet.Messages) != 1 || string(packet.Messages[0].Data) != "hello" || packet.Seq != seq {
				t.Errorf("%v, sequence %d: %+v, %v", c.order, seq, packet, err)
			}
		}
	}
}

func TestSessionsFollowTheirRequests(t *testing.T) {
	known, other := make([]byte, 32), bytes.Repeat([]byte{9}, 32)
	first, second, third := client{binary.LittleEndian, 1}, client{binary.LittleEndian, 2}, client{binary.LittleEndian, 3}
	damaged := first.packet(payload, 2, []byte("b"))
	damaged[3] ^= 1
	pair := decodetest.NewPair(t, netcode.Tunnel(nil).Carry(nil))
	for i, step := range []struct {
		data              []byte
		restarts, repeats bool
		note              string
	}{
		{data: first.request(known)},
		{data: first.packet(payload, 1, []byte("a"))},
		{data: first.packet(payload, 1, []byte("a")), repeats: true},
		{data: damaged, note: "damaged"},
		{data: second.request(known), restarts: true},
		{data: first.request(known)},
		{data: second.packet(payload, 1, []byte("c"))},
		{data: third.request(other)},
		{data: second.packet(payload, 2, []byte("d"))},
		{data: third.packet(response, 1, make([]byte, 308)), restarts: true, note: "key is missing"},
	} {
		packet, err := pair.Decode(decode.ClientToServer, step.data)
		noted := packet.Locked == (step.note != "") && strings.Contains(packet.Unreadable, step.note)
		if err != nil || packet.Restarts != step.restarts || packet.Repeats != step.repeats || !noted {
			t.Errorf("step %d gives %+v, %v", i, packet, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	decodetest.Fuzz(f, withReliable(ringOf(f, example+".keys")), decodetest.Load(f, example+".pcap")[0])
}

func FuzzToken(f *testing.F) {
	f.Add([]byte{1, 0, 0, 0, 2})
	flow := decodetest.Load(f, example+".pcap")[0][20:24]
	f.Fuzz(func(t *testing.T, addresses []byte) {
		token := make([]byte, 1157)
		copy(token, versionAndProtocol)
		copy(token[1089:], addresses)
		ring := new(keys.Ring)
		capturetest.Must(t, ring.Add("token", token))
		withReliable(ring).Detect(flow)
	})
}
