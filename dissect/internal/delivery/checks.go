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

	previous              ack
	hasPrevious           bool
	badAcks, badBaselines invalidRun
}

// invalidRun is a finding that is worded after the first of its packets.
type invalidRun struct {
	finding *ledger.Finding
	first   string
}

// Wire returns an unwrapped sequence as it is on the wire.
func Wire(seq int64, bits int) uint64 { return uint64(seq) & (math.MaxUint64 >> (64 - bits)) }

func (c *ackChecker) wire(seq int64) uint64 { return Wire(seq, c.seqBits) }

// checkOrder takes the slots in their sender's order, in which acks only rise.
func (c *ackChecker) checkOrder(slot *Slot) {
	if !slot.hasOwnAck {
		return
	}
	if before := &c.previous; c.hasPrevious && slot.ownAck < before.newest {
		c.report(&c.badAcks, record.KindAckInvalid, slot.At, before.at, fmt.Sprintf(
			"The %s's ack ran backwards, from %d in its packet %d to %d in its packet %d",
			words.Sender(c.dir), c.wire(before.newest), c.wire(before.carrier), c.wire(slot.ownAck), c.wire(slot.Seq)))
	}
	c.previous = ack{at: slot.At, carrier: slot.Seq, newest: slot.ownAck}
	c.hasPrevious = true
}

func (c *ackChecker) ackedBeforeSent(early, proof *ack) {
	c.report(&c.badAcks, record.KindAckInvalid, early.at, proof.at, fmt.Sprintf(
		"The %s acked packet %d before it was sent: on getting that ack, the %s was only at packet %d",
		words.Sender(c.dir), c.wire(early.newest), words.Receiver(c.dir), c.wire(proof.carrier)))
}

// checkBaseline checks a delta against the fate of its baseline, which may be nil.
func (c *ackChecker) checkBaseline(delta, base *Slot) {
	if base == nil || !base.Fate.Lost() || base.Inferred || !delta.hasOwnAck {
		return
	}
	// A packet after the nack may have acked the baseline, and reached the server
	// without being captured.
	if base.nackedBy < delta.ownAck {
		return
	}
	c.report(&c.badBaselines, record.KindBaselineInvalid, delta.At, base.At, fmt.Sprintf(
		"The snapshot in packet %d is a delta against packet %d, which the client's acks say it never got",
		c.wire(delta.Seq), c.wire(base.Seq)))
}

func (c *ackChecker) report(run *invalidRun, kind record.Kind, at, proof ledger.Moment, message string) {
	if !run.finding.Continues(at.Time) {
		*run = invalidRun{finding: c.ledger.Open(kind, at, 2*time.Second), first: message}
		run.finding.Dir = new(c.dir)
	}
	f := run.finding
	f.Extend(at)
	f.Extend(proof)
	f.Count++
	f.Message = run.first + words.More(f.Count-1) + "."
}
