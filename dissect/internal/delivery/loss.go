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
	// A run of losses this long is a burst, which players feel, and stands alone.
	burstPackets = 5
	burstTime    = 250 * time.Millisecond
	// Shorter runs add up to one finding, once there are enough at a high enough rate.
	scatterPackets = 4
	scatterRate    = 0.01
	scatterQuiet   = 10 * time.Second
)

// lossFinder turns the fates of one direction into packet_loss and capture_gap findings.
type lossFinder struct {
	ledger *ledger.Ledger
	dir    decode.Direction
	// ofMessages says that it counts messages, which a wire without packet sequences numbers.
	ofMessages bool
	// isLoss is set if the sender may skip numbers, and then judges each finding.
	isLoss func(f *ledger.Finding, share float64) bool

	// run is the current run of lost packets; lastGood is the packet before it.
	run      losses
	lastGood ledger.Moment
	// unproven says that no ack covers that packet, so the run may be longer.
	unproven bool

	scatter        *scatter
	scatterFinding *ledger.Finding
	// inBursts counts the packets lost in bursts since the scatter began.
	inBursts int64

	// burst is the last run that stood alone.
	burst *ledger.Finding

	gap      *ledger.Finding
	gapAcked int64
}

// losses counts lost packets by what is known of them.
type losses struct {
	before, after, missing, inferred int64
	firstSeq, lastSeq                int64
	first, last                      ledger.Moment
	longestRun                       int64
}

func (l *losses) count() int64 { return l.before + l.after + l.missing }

func (l *losses) add(other losses) {
	if l.count() == 0 {
		l.firstSeq, l.first = other.firstSeq, other.first
	}
	l.lastSeq, l.last = other.lastSeq, other.last
	l.before += other.before
	l.after += other.after
	l.missing += other.missing
	l.inferred += other.inferred
	l.longestRun = max(l.longestRun, other.count())
}

func (f *lossFinder) add(slot *Slot) {
	at := ledger.Moment{Frame: slot.At.Frame, Time: slot.Due}
	one := losses{firstSeq: slot.Seq, lastSeq: slot.Seq, first: at, last: at}
	switch {
	case slot.absence == unread && !slot.Captured && slot.Fate.Lost():
		// It passed the capture point, if only in part.
		one.after++
	case slot.absence == unread && !slot.Captured && slot.Fate == record.PacketMissing && f.run.count() > 0:
		// Nothing says that it arrived, so it does not end a run.
		return
	case slot.absence == unread && !slot.Captured:
		// The malformed finding, or the note on the snap length, covers it.
	case slot.Fate == record.PacketUncaptured, slot.Fate == record.PacketMissing && slot.CaptureAtFault():
		f.addGap(at, 1, slot.absence, slot.Fate == record.PacketUncaptured)
		f.notePackets(f.gap, slot.Seq, slot.Seq)
	case slot.Fate == record.PacketMissing:
		one.missing++
	case slot.Fate == record.PacketLostBefore:
		one.before++
	case slot.Fate == record.PacketLostAfter:
		one.after++
	}
	if one.count() == 0 {
		f.endRun()
		if slot.Captured {
			f.lastGood = slot.At
			f.unproven = slot.Fate == record.PacketUnknown
		}
		return
	}
	if slot.Inferred {
		one.inferred++
	}
	f.run.add(one)
}

func (f *lossFinder) endRun() {
	if f.run.count() == 0 {
		return
	}
	run := f.run
	f.run = losses{}
	length := run.last.Time - f.lastGood.Time
	if f.lastGood.Frame == 0 {
		length = run.last.Time - run.first.Time
	}
	longEnough := length >= burstTime || (f.ofMessages && length >= messageBurstTime)
	if run.count() < burstPackets || !longEnough {
		f.addScattered(run)
		return
	}
	f.inBursts += run.count()
	f.addBurst(run, length)
}

func (f *lossFinder) addBurst(run losses, length time.Duration) {
	// One outage leaves a gap in each series of messages.
	sameOutage := f.ofMessages && f.burst.Continues(f.lastGood.Time) && run.last.Time >= f.burst.Start
	if !sameOutage {
		f.burst = f.openLoss(run.first, 0, f.scatteredShare)
		f.burst.Unbroken = true
	}
	finding := f.burst
	if f.lastGood.Frame != 0 {
		finding.Extend(f.lastGood)
	}
	finding.Extend(run.last)
	finding.Count += run.count()
	f.notePackets(finding, run.firstSeq, run.lastSeq)
	finding.Inferred = finding.Inferred || run.inferred > 0
	if sameOutage {
		length = finding.End - finding.Start
	}
	finding.Message = fmt.Sprintf("%d %ss in a row to the %s (%s) %s.%s",
		finding.Count, f.noun(), words.Receiver(f.dir), words.Duration(length), run.where(), f.caveat())
	if f.unproven && run.after > 0 {
		finding.Message = "At least " + finding.Message
	}
}

func (f *lossFinder) openLoss(at ledger.Moment, quiet time.Duration, share func() float64) *ledger.Finding {
	finding := f.open(record.KindPacketLoss, at, quiet)
	if f.isLoss != nil {
		finding.Stands = func() bool { return f.isLoss(finding, share()) }
	}
	return finding
}

// scatteredShare returns that of the messages which are missing outside bursts, lately.
func (f *lossFinder) scatteredShare() float64 {
	if f.scatter == nil || f.scatter.count() < scatterPackets {
		return 0
	}
	return f.scatter.rate()
}

func (f *lossFinder) notePackets(finding *ledger.Finding, first, last int64) {
	if !f.ofMessages {
		finding.Packets.Add(first, last)
	}
}

func (f *lossFinder) caveat() string {
	if f.isLoss == nil {
		return ""
	}
	return " The sender's throttle may have dropped some."
}

// scatter is the shorter runs that make one finding.
type scatter struct {
	losses
	// inBursts counts the packets between them that bursts of their own took.
	inBursts int64
}

// sent returns how many packets the losses are a share of.
func (s *scatter) sent() int64 { return max(s.lastSeq-s.firstSeq+1-s.inBursts, s.count()) }

func (s *scatter) rate() float64 { return float64(s.count()) / float64(s.sent()) }

func (s *scatter) describe(noun, receiver string) string {
	if s.count() == s.lastSeq-s.firstSeq+1 {
		return fmt.Sprintf("%d %ss in a row to the %s %s.", s.count(), noun, receiver, s.where())
	}
	var apart string
	if s.inBursts > 0 {
		apart = ", leaving bursts aside"
	}
	return fmt.Sprintf("%d of %d %ss to the %s in %s (%.1f%%, at most %d in a row%s) %s.",
		s.count(), s.sent(), noun, receiver, words.Duration(s.last.Time-s.first.Time), 100*s.rate(), s.longestRun, apart, s.where())
}

func (f *lossFinder) addScattered(run losses) {
	if !f.scatterFinding.Continues(run.first.Time) {
		begun := &scatter{}
		f.scatter = begun
		f.inBursts = 0
		f.scatterFinding = f.openLoss(run.first, scatterQuiet, begun.rate)
		f.scatterFinding.Draft = true
		f.scatterFinding.Word = func() string { return begun.describe(f.noun(), words.Receiver(f.dir)) + f.caveat() }
	}
	all, finding := f.scatter, f.scatterFinding
	all.add(run)
	all.inBursts = f.inBursts
	finding.Extend(run.last)
	f.notePackets(finding, run.firstSeq, run.lastSeq)
	if all.count() >= scatterPackets && all.rate() >= scatterRate {
		finding.Draft = false
	}
	finding.Count = all.count()
	finding.Inferred = all.inferred > 0
}

// where says on which side of the capture point the packets went.
func (l *losses) where() string {
	switch l.count() {
	case l.before:
		return "were lost before the capture point"
	case l.after:
		return "were lost after the capture point"
	case l.missing:
		return "are not in the capture, and no ack tells whether the network or the capture dropped them"
	}
	var parts []string
	for _, part := range []struct {
		count int64
		text  string
	}{
		{l.before, "before the capture point"},
		{l.after, "after the capture point"},
		{l.missing, "by the network or by the capture"},
	} {
		if part.count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.count, part.text))
		}
	}
	return "were dropped: " + words.List(parts)
}

func (f *lossFinder) addGap(at ledger.Moment, count int64, why absence, acked bool) {
	if !f.gap.Continues(at.Time) {
		f.gap = f.open(record.KindCaptureGap, at, scatterQuiet)
		f.gapAcked = 0
	}
	f.gap.Extend(at)
	f.gap.Count += count
	if acked {
		f.gapAcked += count
	}
	packets, receiver := words.Count(f.gap.Count, f.noun()), words.Receiver(f.dir)
	f.gap.Inferred = f.gapAcked < f.gap.Count
	switch {
	case f.gapAcked == f.gap.Count:
		f.gap.Message = fmt.Sprintf("The capture missed %s that the %s acked; the network is not at fault.", packets, receiver)
	case f.gapAcked == 0 && why == amongDrops:
		f.gap.Message = fmt.Sprintf("The capture probably missed %s to the %s: it keeps dropping packets that are acked.", packets, receiver)
	case f.gapAcked == 0:
		f.gap.Message = fmt.Sprintf("The capture probably missed %s to the %s: both directions vanish from it together.", packets, receiver)
	default:
		f.gap.Message = fmt.Sprintf("The capture probably missed %s to the %s, which acked %d of them.", packets, receiver, f.gapAcked)
	}
}

func (f *lossFinder) noun() string {
	if f.ofMessages {
		return "message"
	}
	return "packet"
}

func (f *lossFinder) open(kind record.Kind, at ledger.Moment, quiet time.Duration) *ledger.Finding {
	finding := f.ledger.Open(kind, at, quiet)
	finding.Dir = new(f.dir)
	return finding
}
