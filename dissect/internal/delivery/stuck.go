package delivery

import (
	"fmt"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// An ack is stuck once it has ignored stuckPackets, for stuckTime and stuckRoundTrips.
	stuckPackets    = 8
	stuckTime       = time.Second
	stuckRoundTrips = 4
	// An outage seldom begins just where a counter of rareWrapBits wraps.
	rareWrapBits = 12
)

// stuckAck is an ack that stays as it is while later packets are captured.
type stuckAck struct {
	finding *ledger.Finding
	// ack is the sequence that it names, and counted the newest that Count covers.
	ack, counted int64
	// wrap says at which edge of the sequence's range it stopped, if at any.
	wrap string
	// atReceiver says that the ignored packets are known to have arrived.
	atReceiver bool
}

// AtReceiver reports whether a direction's packets are captured where they arrive:
// their receiver acks them with its very next packet, and their sender takes longer.
func (l *Link) AtReceiver(dir decode.Direction) bool {
	half, otherHalf := l.RoundTrip.Half(dir), l.RoundTrip.Half(dir.Reverse())
	prompt := l.windows[dir.Reverse()].interval + stampError
	otherPrompt := l.windows[dir].interval + stampError
	if l.RoundTrip.exact[dir] {
		prompt = stampError
	}
	if l.RoundTrip.exact[dir.Reverse()] {
		otherPrompt = 2 * stampError
	}
	return half >= 0 && half <= prompt && otherHalf > max(otherPrompt, half)
}

// watchAck takes an ack of the direction's packets, once it is applied.
func (l *Link) watchAck(dir decode.Direction, a *ack) {
	w, s := &l.windows[dir], &l.stuck[dir]
	// Away from the receiver, an ack that moves on again was an outage that began at the wrap by chance.
	if s.finding != nil && s.ack != w.acks.newest && !s.atReceiver && !s.finding.Released() {
		s.finding.Draft = true
	}
	if s.finding != nil && (s.ack != w.acks.newest || s.finding.Released()) {
		s.finding = nil
	}
	if w.newest()-w.acks.newest < stuckPackets || l.Idle {
		return
	}
	if s.finding == nil && !l.openStuck(dir) {
		return
	}
	f := s.finding
	for ; s.counted < w.newest(); s.counted++ {
		if slot := w.slot(s.counted + 1); slot != nil && slot.Captured {
			f.Count++
			f.Packets.Add(slot.Seq, slot.Seq)
			f.Extend(a.at)
		}
	}
	f.Draft = f.Count < stuckPackets
	fared := "passed the capture point"
	if l.AtReceiver(dir) {
		fared = "reached its machine"
	}
	f.Message = fmt.Sprintf("The %s's ack stuck at %d for %s, while %d later packets %s%s.",
		words.Receiver(dir), Wire(s.ack, l.seqBits), words.Duration(f.End-f.Start), f.Count, fared, s.wrap)
}

// openStuck starts a finding if the ack has stuck, and an outage is not the likelier reason.
func (l *Link) openStuck(dir decode.Direction) bool {
	w := &l.windows[dir]
	half := l.RoundTrip.Half(dir)
	margin := max(stuckTime, stuckRoundTrips*l.RoundTrip.Usual())
	if half < 0 || !w.acks.stall.Outlasts(0, margin) {
		return false
	}
	ignored := w.firstCapturedAfter(w.acks.newest)
	if ignored == nil || !w.acks.stall.Outlasts(ignored.At.Time+half, margin) {
		return false
	}
	wrap, bits := l.wrapBetween(w.acks.newest, min(ignored.Seq, w.acks.newest+stuckPackets))
	if bits < rareWrapBits && !l.AtReceiver(dir) {
		return false
	}
	f := l.ledger.Open(record.KindAckStuck, ignored.At, 0)
	f.Dir = new(dir)
	f.Inferred = wrap == "" || !l.AtReceiver(dir)
	f.Actual = new(float64(Wire(w.acks.newest, l.seqBits)))
	f.Accounts = func(effect *ledger.Finding) bool {
		return effect.Kind != record.KindPacketLoss || (2*f.Count >= effect.Count && effect.Start >= f.Start-burstTime)
	}
	l.stuck[dir] = stuckAck{finding: f, ack: w.acks.newest, counted: w.acks.newest, wrap: wrap, atReceiver: l.AtReceiver(dir)}
	return true
}

// firstCapturedAfter looks past lost packets, and past a hole in the capture.
func (w *window) firstCapturedAfter(seq int64) *Slot {
	for next := max(seq+1, w.oldest); next <= w.newest(); next++ {
		if slot := w.slot(next); slot != nil && slot.Captured {
			return slot
		}
	}
	return nil
}

// wrapBetween words the edge of an integer's range that lies between two sequences,
// and returns how many bits lie below it.
func (l *Link) wrapBetween(acked, next int64) (text string, bits int) {
	crosses := func(bits int) bool { return bits <= l.seqBits && acked>>bits != next>>bits }
	const short = 16
	switch {
	case crosses(l.seqBits):
		return fmt.Sprintf(": it stopped where the %d-bit sequence wraps to 0", l.seqBits), l.seqBits
	case crosses(l.seqBits - 1):
		return fmt.Sprintf(": it stopped where the %d-bit sequence wraps if it is taken as signed", l.seqBits), l.seqBits - 1
	case crosses(short - 1):
		return ": it stopped where the sequence wraps if it is kept in 16 bits", short - 1
	}
	return "", 0
}
