package delivery

import (
	"fmt"
	"math"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// ackChecker reports what the packets of one direction claim and cannot be
// true. It goes by sequences alone: the order of a capture proves nothing once
// packets can be duplicated or left out of it.
type ackChecker struct {
	ledger  *ledger.Ledger
	dir     decode.Direction
	seqBits int

	previous                Slot
	badAcks, badBaselines   *ledger.Finding
	firstAck, firstBaseline string
}

// Wire returns an unwrapped sequence as it is on the wire.
func Wire(seq int64, bits int) uint64 { return uint64(seq) & (math.MaxUint64 >> (64 - bits)) }

func (c *ackChecker) wire(seq int64) uint64 { return Wire(seq, c.seqBits) }

// inOrder takes the slots in their sender's order.
func (c *ackChecker) inOrder(slot *Slot) {
	if !slot.hasAck {
		return
	}
	if before := &c.previous; before.hasAck && slot.ack < before.ack {
		c.report(&c.badAcks, &c.firstAck, record.KindAckInvalid, slot.At, before.At, fmt.Sprintf(
			"The %s's ack ran backwards, from %d in its packet %d to %d in its packet %d",
			words.Sender(c.dir), c.wire(before.ack), c.wire(before.Seq), c.wire(slot.ack), c.wire(slot.Seq)))
	}
	c.previous.Seq, c.previous.At, c.previous.ack, c.previous.hasAck = slot.Seq, slot.At, slot.ack, true
}

func (c *ackChecker) beforeSent(early, proof *report) {
	c.report(&c.badAcks, &c.firstAck, record.KindAckInvalid, early.at, proof.at, fmt.Sprintf(
		"The %s acked packet %d before it was sent: on getting that ack, the %s was only at packet %d",
		words.Sender(c.dir), c.wire(early.ack), words.Receiver(c.dir), c.wire(proof.seq)))
}

// baseline checks a delta against the fate of its baseline. A denial counts only
// if it is no older than the newest report that the server had by then.
func (c *ackChecker) baseline(delta, base *Slot) {
	if base == nil || !base.Fate.Lost() || base.Inferred || !delta.hasAck || base.deniedBy < delta.ack {
		return
	}
	c.report(&c.badBaselines, &c.firstBaseline, record.KindBaselineInvalid, delta.At, base.At, fmt.Sprintf(
		"The snapshot in packet %d is a delta against packet %d, which the client's acks say it never got",
		c.wire(delta.Seq), c.wire(base.Seq)))
}

func (c *ackChecker) report(run **ledger.Finding, first *string, kind record.Kind, at, proof ledger.Moment, message string) {
	if !(*run).Continues(at.Time) {
		*run, *first = c.ledger.Open(kind, at, 2*time.Second), message
		(*run).Dir = new(c.dir)
	}
	f := *run
	f.Extend(at)
	f.Extend(proof)
	f.Count++
	f.Message = *first + words.More(f.Count-1) + "."
}
