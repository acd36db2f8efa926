package link

import (
	"math/rand/v2"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game/wire"
)

func TestAcksSayExactlyWhatWasAccepted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	l := New(decode.ClientToServer, 1, 0)
	accepted, newest := map[int64]bool{}, int64(65000)
	for range 20_000 {
		seq := newest + random.Int64N(80) - 40
		_, fresh := l.Fresh(&wire.Header{Seq: uint16(seq)})
		if want := len(accepted) == 0 || !accepted[seq] && seq >= newest-wire.AckWindow; fresh != want {
			t.Fatalf("packet %d with newest %d: fresh is %v", seq, newest, fresh)
		}
		if !fresh {
			continue
		}
		if l.Accept(0, seq); len(accepted) == 0 || seq > newest {
			newest = seq
		}
		accepted[seq] = true
		for bit := range int64(wire.AckWindow) {
			if l.header.Ack != uint16(newest) || l.header.AckBits>>bit&1 == 1 != accepted[newest-1-bit] {
				t.Fatalf("ack %d %b is wrong about %d", l.header.Ack, l.header.AckBits, newest-1-bit)
			}
		}
	}
}

func TestEventsRunOnceAndInOrderDespiteLoss(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	var outbox Outbox
	var receiver Link
	var run, firstSends int64
	for tick := range 1000 {
		if tick < 300 {
			outbox.Add(wire.Event{Kind: wire.EventChat, Text: make([]byte, random.IntN(wire.MaxText+1))})
		}
		events, first := outbox.Next(decode.ServerToClient)
		firstSends += int64(len(first))
		if random.IntN(4) == 0 {
			continue
		}
		for _, event := range receiver.NewEvents(events) {
			if run++; event.ID != run {
				t.Fatalf("ran event %d as number %d", event.ID, run)
			}
		}
		if random.IntN(4) > 0 {
			outbox.Ack(receiver.EventsRun())
		}
	}
	if run != 300 || firstSends != 300 || len(outbox.Unacked()) > 0 {
		t.Errorf("ran %d, first sent %d, %d unacked", run, firstSends, len(outbox.Unacked()))
	}
}
