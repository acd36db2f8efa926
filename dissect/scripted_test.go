package dissect_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
)

// script is a protocol whose packets a test writes in the message model, for
// the faults that the reference game does not have. A payload is the index of
// its packet.
type script struct {
	traits decode.Traits
	steps  []*step
	// simulation may be nil.
	simulation func() dissect.Simulation
}

type step struct {
	at   time.Duration
	dir  decode.Direction
	size int
	// client tells the clients apart, from 0.
	client uint16
	packet decode.Packet
}

const (
	c2s = decode.ClientToServer
	s2c = decode.ServerToClient
	// tick is the time between a script's packets.
	tick = 30 * time.Millisecond
)

var (
	scriptClient = netip.MustParseAddrPort("192.0.2.7:50000")
	scriptServer = netip.MustParseAddrPort("192.0.2.1:4000")
	buttonLayout = &decode.Layout{Fields: []decode.Field{{Name: "buttons", Role: decode.RoleButtons}}}
	placeLayout  = &decode.Layout{Fields: []decode.Field{{Name: "x", Role: decode.RoleX}}}
)

func (s *script) Traits() decode.Traits                           { return s.traits }
func (s *script) Detect([]decode.Datagram) (netip.AddrPort, bool) { return scriptServer, true }
func (s *script) NewDecoder() decode.Decoder                      { return s }
func (s *script) Clone() decode.Decoder                           { return s }

func (s *script) Decode(_ decode.Direction, payload []byte, packet *decode.Packet, _ *decode.Tree) error {
	*packet = s.steps[binary.BigEndian.Uint32(payload)].packet
	return nil
}

// exchange scripts a clean session seen at the server: in each round the client
// sends packet n with input n and the two before, and the server answers with
// packet n. The client's acks lag by two rounds.
func exchange(rounds int) *script {
	s := &script{traits: decode.Traits{Name: "script", SeqBits: 16, MissingInput: decode.MissingRepeat}}
	for n := range rounds {
		up := decode.Packet{Seq: uint64(n), HasSeq: true, Inputs: decode.Inputs{Layout: buttonLayout}}
		if n >= 2 {
			up.Ack, up.HasAck = allAcked(n-2), true
		}
		for input := max(n-2, 0); input <= n; input++ {
			up.Inputs.IDs = append(up.Inputs.IDs, decode.InputID{Tick: int64(input)})
			up.Inputs.Raw = append(up.Inputs.Raw, int64(input%4))
		}
		down := decode.Packet{Seq: uint64(n), HasSeq: true, Ack: allAcked(n), HasAck: true, Snapshots: []decode.Snapshot{{
			Tick: int64(1000 + n), LastInput: decode.InputID{Tick: int64(n)}, HasLastInput: true,
			Entities: []decode.EntityDelta{{ID: 1, Layout: placeLayout, Changes: []decode.Change{{Raw: int64(n)}}}},
		}}}
		at := time.Duration(n) * tick
		s.steps = append(s.steps, &step{at: at, dir: c2s, packet: up}, &step{at: at + time.Millisecond, dir: s2c, packet: down})
	}
	return s
}

func allAcked(seq int) decode.Ack { return decode.Ack{Seq: uint64(seq), Bits: 1<<32 - 1, Width: 32} }

// at returns the step of a round of [exchange]; use it before removing steps.
func (s *script) at(dir decode.Direction, round int) *step { return s.steps[2*round+int(dir)] }

// deny makes every ack say that a packet never arrived.
func (s *script) deny(dir decode.Direction, seq int) {
	for _, st := range s.steps {
		ack := &st.packet.Ack
		if st.dir == dir || !st.packet.HasAck || ack.Seq < uint64(seq) {
			continue
		}
		if ack.Seq == uint64(seq) {
			ack.Seq, ack.Bits = ack.Seq-1, ack.Bits>>1|1<<31
		} else {
			ack.Bits &^= 1 << (ack.Seq - uint64(seq) - 1)
		}
	}
}

// remove leaves the rounds from first to last of one direction out of the capture.
func (s *script) remove(dir decode.Direction, first, last int) {
	s.steps = slices.DeleteFunc(s.steps, func(st *step) bool {
		return st.dir == dir && st.packet.Seq >= uint64(first) && st.packet.Seq <= uint64(last)
	})
}

func (s *script) run(t *testing.T) records {
	t.Helper()
	slices.SortStableFunc(s.steps, func(a, b *step) int { return cmp.Compare(a.at, b.at) })
	datagrams := make([]decode.Datagram, len(s.steps))
	for i, st := range s.steps {
		payload := binary.BigEndian.AppendUint32(nil, uint32(i))
		payload = append(payload, bytes.Repeat([]byte{0}, max(st.size-len(payload), 0))...)
		client := netip.AddrPortFrom(netip.AddrFrom4([4]byte{192, 0, 2, 7 + byte(st.client)}), scriptClient.Port())
		datagrams[i] = decode.Datagram{Frame: int64(i + 1), Elapsed: st.at, Src: client, Dst: scriptServer, Payload: payload, Length: len(payload)}
		if st.dir == s2c {
			datagrams[i].Src, datagrams[i].Dst = scriptServer, client
		}
	}
	return analyse(t, dissect.Options{Games: []dissect.Game{{Protocol: s, NewSimulation: s.simulation}}}, datagrams)
}
