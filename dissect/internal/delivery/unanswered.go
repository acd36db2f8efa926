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

const (
	// outagePackets in a row must go unanswered, for outageTime.
	outagePackets = 3
	outageTime    = 500 * time.Millisecond
	// The usual loss must make such a run less likely than outageChance.
	outageChance = 0.01
)

// unansweredRun finds an outage beyond the capture point, where acks cover only
// the packets that want one. Those get none, though the receiver goes on sending.
type unansweredRun struct {
	// finding is the current run, and last the one reported before it.
	finding, last *ledger.Finding
	// usualLoss is the share that went unanswered before the run.
	usualLoss float64
}

// addAsking takes a slot that wants an ack, as it settles.
func (l *Link) addAsking(dir decode.Direction, slot *Slot) {
	answers := &l.messages[dir.Reverse()].answers
	run := &l.unanswered[dir]
	switch {
	case slot.acked:
		run.end()
	case l.ledger.Now-slot.At.Time < lateWait:
		// The capture or the session ends before an ack is overdue.
		return
	case !l.heardAfter(dir, slot):
		// The ack may be what is lost, or what the capture missed.
		run.end()
	case run.finding == nil || run.finding.Released():
		run.begin(l.ledger, dir, slot, answers.lossShare())
	default:
		// Packets that are lost this way say nothing about the way back.
		run.extend(slot)
		return
	}
	answers.add(slot)
}

// heardAfter reports whether the receiver's packets were captured and readable when its ack was due.
func (l *Link) heardAfter(dir decode.Direction, slot *Slot) bool {
	half := l.RoundTrip.Half(dir)
	reverse := &l.windows[dir.Reverse()]
	if half < 0 || reverse.lastUnread >= slot.At.Time {
		return false
	}
	due := slot.At.Time + half
	next := reverse.slots.Search(func(s *Slot) bool { return s.At.Time >= due })
	if next == 0 || next == reverse.slots.Len() {
		return false
	}
	return reverse.slots.At(next).At.Time-reverse.slots.At(next-1).At.Time <= burstTime
}

func (r *unansweredRun) begin(l *ledger.Ledger, dir decode.Direction, slot *Slot, usualLoss float64) {
	f := l.Open(record.KindPacketLoss, slot.At, 0)
	f.Dir = new(dir)
	f.Draft, f.Inferred = true, true
	f.Unbroken = true
	f.Count = 1
	f.Packets.Add(slot.Seq, slot.Seq)
	r.finding, r.usualLoss = f, usualLoss
}

func (r *unansweredRun) extend(slot *Slot) {
	f := r.finding
	f.Extend(slot.At)
	f.Count++
	f.Packets.Add(slot.Seq, slot.Seq)
	length := f.End - f.Start
	unlikely := math.Pow(r.usualLoss, float64(f.Count)) < outageChance
	f.Draft = f.Count < outagePackets || length < outageTime || !unlikely
	f.Message = fmt.Sprintf("Packets to the %s were evidently lost after the capture point for at least %s: %d in a row wanted an ack and got none, while its own kept coming.",
		words.Receiver(*f.Dir), words.Duration(length), f.Count)
}

func (r *unansweredRun) end() {
	if r.finding != nil && !r.finding.Draft {
		r.last = r.finding
	}
	r.finding = nil
}

// addLateAck withdraws a run whose packets were only slow.
func (r *unansweredRun) addLateAck(seq int64) {
	for _, f := range []*ledger.Finding{r.finding, r.last} {
		if f != nil && !f.Released() && f.Packets.Holds(seq) {
			f.Draft = true
			r.finding = nil
		}
	}
}
