package enet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/decodetest"
)

const (
	c2s = decode.ClientToServer
	s2c = decode.ServerToClient

	flagSentTime   = 0x8000
	flagCompressed = 0x4000
	// strayLimit datagrams in a row start a new session.
	strayLimit = 4
)

func u16(n int) []byte { return binary.BigEndian.AppendUint16(nil, uint16(n)) }
func u32(n int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(n)) }

func encode(first byte, channel, sequence int, rest ...[]byte) []byte {
	return slices.Concat([]byte{first, byte(channel)}, u16(sequence), slices.Concat(rest...))
}

func ackOf(channel, sequence, time int) []byte {
	return encode(0x01, channel, sequence, u16(sequence), u16(time))
}

func pingOf(sequence int) []byte { return encode(0x85, 0xFF, sequence) }

func blockOf(id int) []byte {
	return slices.Concat(u16(0), []byte{0xFF, 0xFF}, u32(1400), u32(65536), u32(3), make([]byte, 20), u32(id))
}

func connectOf(id int) []byte { return encode(0x82, 0xFF, 1, blockOf(id), u32(0)) }
func verifyOf(id int) []byte  { return encode(0x83, 0xFF, 1, blockOf(id)) }

func reliableOf(channel, sequence int, data string) []byte {
	return encode(0x86, channel, sequence, u16(len(data)), []byte(data))
}

func unreliableOf(channel, round, number int, data string) []byte {
	return encode(0x07, channel, round, u16(number), u16(len(data)), []byte(data))
}

func unsequencedOf(channel, group int, data string) []byte {
	return encode(0x49, channel, 0, u16(group), u16(len(data)), []byte(data))
}

// fragmentsOf splits a message on channel 1 into reliable fragments of four bytes.
func fragmentsOf(start int, data string) (fragments [][]byte) {
	for part := range slices.Chunk([]byte(data), 4) {
		i := len(fragments)
		fragments = append(fragments, encode(0x88, 1, start+i, u16(start), u16(len(part)), u32((len(data)+3)/4), u32(i), u32(len(data)), u32(4*i), part))
	}
	return fragments
}

func unreliableFragmentsOf(round, number int, data string) [][]byte {
	fragments := fragmentsOf(number, data)
	for _, f := range fragments {
		copy(f, encode(0x0C, 1, round))
	}
	return fragments
}

// timed makes a datagram with a sent time, plain one without, and opening one with no peer id.
func timed(time int, commands ...[]byte) []byte {
	return slices.Concat(u16(flagSentTime), u16(time), slices.Concat(commands...))
}
func plain(commands ...[]byte) []byte { return slices.Concat(u16(0), slices.Concat(commands...)) }
func opening(id int) []byte           { return withHeader(noPeer, timed(0, connectOf(id))) }

func withHeader(bits int, datagram []byte) []byte {
	return slices.Concat([]byte{datagram[0] | byte(bits>>8), datagram[1] | byte(bits)}, datagram[2:])
}

// summed adds ENet's own checksum to a datagram that is not compressed.
func summed(id int, datagram []byte) []byte {
	size := 2 + 2*int(datagram[0]>>7)
	sum := crc32.ChecksumIEEE(slices.Concat(datagram[:size], u32(id), datagram[size:]))
	return slices.Concat(datagram[:size], u32(int(sum)), datagram[size:])
}

// game is a protocol whose messages are a letter and a body: "e" is an event
// with no id, "n" one whose id is the next byte, "i" the inputs whose ticks are
// the next bytes, and "s" a snapshot with that last input. Only a client sends "i".
type game struct{}

var inputLayout = &decode.Layout{Fields: []decode.Field{{Name: "twice"}}}

func (game) Traits() decode.Traits                    { return decode.Traits{Name: "game"} }
func (game) NewMessageDecoder() decode.MessageDecoder { return game{} }
func (game) Clone() decode.MessageDecoder             { return game{} }

func (game) DecodeMessage(m decode.Message, packet *decode.Packet, tree *decode.Tree) error {
	if len(m.Data) < 2 {
		return errors.New("too short")
	}
	tree.Open("game", 0)
	tree.Add("letter", 0, 8, "")
	switch body := m.Data[1:]; {
	case m.Data[0] == 'e':
		packet.Kind = "event"
		packet.Events = append(packet.Events, decode.Event{ID: decode.Unnumbered, Text: string(body)})
	case m.Data[0] == 'n':
		packet.Events = append(packet.Events, decode.Event{Channel: m.Channel, ID: int64(body[0])})
	case m.Data[0] == 'i' && m.Dir == c2s:
		in := &packet.Inputs
		for _, tick := range body {
			in.Layout, in.IDs, in.Raw = inputLayout, append(in.IDs, decode.InputID{Tick: int64(tick)}), append(in.Raw, 2*int64(tick))
		}
	case m.Data[0] == 's':
		packet.Snapshots = append(packet.Snapshots, decode.Snapshot{LastInput: decode.InputID{Tick: int64(body[0])}, HasLastInput: true})
	default:
		packet.Events = append(packet.Events, decode.Event{Name: "half read"})
		return &decode.Error{Field: "body", Bit: 8, Reason: "unknown letter"}
	}
	tree.Close(8 * len(m.Data))
	return nil
}

func score(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// link drives one decoder, and holds it to the contract.
type link struct {
	t *testing.T
	*decodetest.Pair
}

func bare(t *testing.T) *link    { return &link{t, decodetest.NewPair(t, New())} }
func carried(t *testing.T) *link { return &link{t, decodetest.NewPair(t, Transport().Carry(game{}))} }

func (l *link) send(dir decode.Direction, payload []byte) *decode.Packet {
	l.t.Helper()
	packet, err := l.Decode(dir, payload)
	if err != nil {
		l.t.Fatal(err)
	}
	return packet
}

// expect sends a datagram, and compares what the model says of its delivery.
func (l *link) expect(dir decode.Direction, payload []byte, want string) *decode.Packet {
	l.t.Helper()
	p := l.send(dir, payload)
	var got []byte
	for _, e := range p.Events {
		got = fmt.Appendf(got, " event %d/%d%s", e.Channel, e.ID, e.Text)
	}
	for _, a := range p.EventAcks {
		got = fmt.Appendf(got, " ack %d/%d", a.Channel, a.ID)
	}
	for _, seq := range p.Confirms {
		got = fmt.Appendf(got, " confirms %d", seq)
	}
	for _, c := range p.Counts {
		got = fmt.Appendf(got, " count %d/%d/%d", c.Series, c.Round, c.Number)
	}
	if got = bytes.TrimSpace(got); string(got) != want {
		l.t.Errorf("got %q, want %q", got, want)
	}
	return p
}

func (l *link) node(name string) decode.Node {
	l.t.Helper()
	i := slices.IndexFunc(l.Tree.Nodes, func(n decode.Node) bool { return n.Name == name })
	if i < 0 {
		l.t.Fatalf("no node %q in %+v", name, l.Tree.Nodes)
	}
	return l.Tree.Nodes[i]
}
