package snapshots

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/internal/deque"
)

// maxAwaited bounds the snapshots of whose ack the server has yet to hear.
const maxAwaited = 256

// Sent is a whole snapshot, as far as its baseline matters.
type Sent struct {
	At   ledger.Moment
	Tick int64
	// FirstSeq and Seq bound the unwrapped sequences of its packets.
	FirstSeq, Seq int64
	// ListedTwice is an entity that it lists more than once.
	ListedTwice    int64
	HasListedTwice bool
}

// Carrier identifies a packet of the client's in the two ways that the server can name it.
type Carrier struct {
	Seq int64
	// Input is the newest input in it.
	Input    decode.InputID
	HasInput bool
}

type awaited struct {
	Sent
	// ackedBy is the first packet that acked it, if acked.
	ackedBy Carrier
	acked   bool
}

// ackTrail follows each snapshot to the client, and its ack back to the server.
// Only an ack that the server provably had obliges it to a newer baseline.
type ackTrail struct {
	awaited deque.Deque[awaited]
	// answered is how many at the front the client's acks have reached.
	answered int
	// lossAt is when a snapshot was last found to be lost, late or not in the capture.
	lossAt  time.Duration
	hasLoss bool
}

func (t *ackTrail) add(sent *Sent) {
	if t.awaited.Len() == maxAwaited {
		t.pop()
	}
	*t.awaited.Push() = awaited{Sent: *sent}
}

func (t *ackTrail) pop() {
	t.awaited.Pop()
	t.answered = max(t.answered-1, 0)
}

func (t *ackTrail) noteLoss(at time.Duration) {
	t.lossAt = at
	t.hasLoss = true
}

// ack takes a client's ack. newest is its unwrapped sequence.
func (t *ackTrail) ack(newest int64, ack *decode.Ack, by Carrier, at time.Duration) {
	for ; t.answered < t.awaited.Len(); t.answered++ {
		a := t.awaited.At(t.answered)
		if a.Seq > newest {
			return
		}
		a.ackedBy = by
		a.acked = acksAll(ack, newest-a.Seq, newest-a.FirstSeq)
		// Without ack bits, a snapshot that no ack names may well have arrived.
		if !a.acked && ack.Width > 0 {
			t.noteLoss(at)
		}
	}
}

// acksAll reports whether an ack covers the packets from nearest to furthest before its newest.
func acksAll(ack *decode.Ack, nearest, furthest int64) bool {
	if furthest > int64(min(ack.Width, 64)) {
		return false
	}
	for back := max(nearest, 1); back <= furthest; back++ {
		if ack.Bits>>(back-1)&1 == 0 {
			return false
		}
	}
	return true
}

// next returns the oldest snapshot whose ack has newly reached the server.
func (t *ackTrail) next(heard *Heard) (_ Sent, found bool) {
	for t.answered > 0 {
		a := t.awaited.Front()
		if a.acked && !heard.includes(&a.ackedBy) {
			break
		}
		sent, acked := a.Sent, a.acked
		t.pop()
		if acked {
			return sent, true
		}
	}
	return Sent{}, false
}

// Heard is what a snapshot's packet shows that the server had from the client.
type Heard struct {
	// Seq is the newest packet, unwrapped.
	Seq    int64
	HasSeq bool
	// Input is the last input applied, where applying one proves that it arrived.
	Input    decode.InputID
	HasInput bool
}

// includes reports whether the server had a packet or a later one, whose ack is no older.
func (h *Heard) includes(c *Carrier) bool {
	if h.HasSeq {
		return h.Seq >= c.Seq
	}
	// The packet's own newest input may have been in earlier packets too.
	return h.HasInput && c.HasInput && h.Input.Compare(c.Input) > 0
}
