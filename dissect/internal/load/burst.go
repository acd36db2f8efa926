package load

import (
	"fmt"
	"math"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// drainTime is how long after a burst its queue may still delay or drop packets.
	drainTime = time.Second
	// A burst's losses must lie so many standard deviations above the usual ones.
	lossDeviations = 4
	leastLost      = 4
	// Play itself varies by a few times. It takes overflowFactor times the usual rate,
	// and a backlog of overflowBytes, to blame a burst for loss.
	overflowFactor = 3
	overflowBytes  = 8000
	// On a path that loses more than quietLoss anyway, one row of losses proves nothing.
	quietLoss = 0.01
)

// burst is a jump in one direction's traffic. It is a finding only if trouble follows.
type burst struct {
	meter   *Meter
	dir     decode.Direction
	finding *ledger.Finding
	ended   bool

	// clear is when it had become a burst beyond doubt.
	clear time.Duration
	// These are as they were before it.
	usual           float64
	roundTrip, half time.Duration
	calm            fates
	atReceiver      bool

	// bytes and tally reach up to the peak of the backlog.
	peak  float64
	bytes int64
	tally tally

	fates     fates
	firstLoss time.Duration
	// arrivedBytes were acked after firstAck, up to lastAck.
	arrivedBytes      int64
	firstAck, lastAck time.Duration
}

// fates counts packets. runs counts the rows of lost ones.
type fates struct {
	total, arrived, lost, runs int64
	inRun                      bool
}

func (f *fates) add(slot *delivery.Slot) {
	f.total++
	lost := slot.Fate.Lost()
	if lost {
		f.lost++
	}
	if lost && !f.inRun {
		f.runs++
	}
	f.inRun = lost
	if slot.Fate.Arrived() {
		f.arrived++
	}
}

func (m *Meter) begin(dir decode.Direction, at ledger.Moment) *burst {
	f := &m.flows[dir]
	b := &burst{
		meter: m, dir: dir, clear: at.Time, usual: f.usual, calm: f.calm,
		roundTrip: m.Link.RoundTrip.Usual(), half: max(m.Link.RoundTrip.Half(dir), 0), atReceiver: m.Link.AtReceiver(dir),
	}
	finding := m.Ledger.Open(record.KindTrafficBurst, f.rise.first, drainTime)
	finding.Dir = new(dir)
	finding.Inferred = true
	finding.Burst = &ledger.Burst{}
	finding.Word = b.describe
	finding.Accounts = b.accountsFor
	finding.Stands = func() bool { return b.lostUnusually() || m.Ledger.HasEffect(finding) }
	b.finding = finding
	b.add(f, at)
	return b
}

// goesOn may be asked of nil.
func (b *burst) goesOn() bool { return b != nil && !b.ended }

func (b *burst) add(f *flow, at ledger.Moment) {
	if f.backlog <= b.peak || b.finding.Released() {
		return
	}
	b.peak = f.backlog
	b.bytes = f.rise.bytes
	b.tally = f.rise.tally
	b.finding.Extend(at)
	b.meter.Link.RoundTrip.HoldUsual(at.Time + drainTime)
	b.measure()
}

// measure puts the figures into the finding.
func (b *burst) measure() {
	f := b.finding
	*f.Burst = b.tally.heaviest()
	f.Count = f.Burst.Events
	f.Expected, f.Actual = new(math.Round(b.usual)), new(math.Round(b.rate()))
}

// holds reports whether a packet sent at some time belongs to the burst.
func (b *burst) holds(at time.Duration) bool {
	f := b.finding
	return at >= f.Start && (b.goesOn() || at <= f.End+b.roundTrip) && !f.Released()
}

func (b *burst) addFate(slot *delivery.Slot, size int64) {
	if slot.Fate.Lost() && b.fates.lost == 0 {
		b.firstLoss = slot.Due
	}
	b.fates.add(slot)
	if !slot.Fate.Arrived() || slot.Due > b.finding.End+b.roundTrip {
		return
	}
	if b.firstAck == 0 {
		b.firstAck = slot.AckAt.Time
	}
	if slot.AckAt.Time > b.firstAck {
		b.arrivedBytes += size
		b.lastAck = max(b.lastAck, slot.AckAt.Time)
	}
}

// rate is in bytes a second. It takes a burst to last at least for backlogTime.
func (b *burst) rate() float64 {
	return float64(b.bytes) / max(b.finding.End-b.finding.Start, backlogTime).Seconds()
}

// accountsFor reports whether the burst came before some trouble, and can have made it.
// Traffic also grows because of trouble, as resends pile up and deltas get longer.
func (b *burst) accountsFor(effect *ledger.Finding) bool {
	if effect.Kind == record.KindPacketLoss {
		return b.accountsForLoss(effect)
	}
	// A round trip does not tell which way was slow.
	other := b.meter.flows[b.dir.Reverse()].latest
	otherIsHeavier := other != nil && other.bytes > b.bytes && !other.finding.Released() && other.accountsForDelay(effect)
	return b.accountsForDelay(effect) && !otherIsHeavier
}

func (b *burst) accountsForDelay(spike *ledger.Finding) bool {
	f := b.finding
	// The first slow packet joined the queue at about this time. A sender that only
	// answers a missing ack begins a whole round trip later.
	queued := spike.Start - spike.FirstSample + b.roundTrip - b.half/2
	// At the receiver its own first packet can be the slow one. The bunch after a stall is over sooner.
	if b.atReceiver && f.End-f.Start > 2*spike.FirstSample {
		queued = spike.Start
	}
	// The path carried the usual rate, so the burst cannot fill it for longer than this.
	longestQueue := 1000 * (float64(b.bytes)/b.usual - (f.End - f.Start).Seconds())
	return f.Start <= queued && b.clear <= spike.Start+drainTime && queued <= f.End+drainTime && *spike.Actual-*spike.Expected <= longestQueue
}

func (b *burst) accountsForLoss(loss *ledger.Finding) bool {
	if b.lostUnusually() && 2*b.fates.lost >= loss.Count {
		return true
	}
	// What is left is a single row of losses, or losses that no ack tells of.
	untold := b.fates.lost == 0 && !loss.Packets.Known
	within := loss.Start+b.roundTrip/2 >= b.clear && loss.Start <= b.finding.End+b.roundTrip && loss.End <= b.finding.End+drainTime
	quietPath := float64(b.calm.lost) <= quietLoss*float64(b.calm.total)
	return within && quietPath && b.canOverflow() && (loss.Unbroken || untold)
}

// canOverflow reports whether the burst is heavy enough for a queue to drop its packets.
func (b *burst) canOverflow() bool {
	return b.peak >= overflowBytes && b.rate() >= overflowFactor*b.usual && !b.inBlackHole()
}

// lostUnusually reports whether the burst lost far more than the path does otherwise,
// and not from before it began.
func (b *burst) lostUnusually() bool {
	if b.fates.lost < leastLost || b.firstLoss+b.roundTrip/2 < b.clear || !b.canOverflow() {
		return false
	}
	expected := float64(b.fates.total) * float64(b.calm.lost+1) / float64(b.calm.total+1)
	// Losses that come in rows vary more.
	row := float64(b.calm.lost+1) / float64(b.calm.runs+1)
	return b.fates.runs > 1 && float64(b.fates.lost) > expected+lossDeviations*math.Sqrt(expected*(2*row-1))
}

// inBlackHole reports whether the packets are lost for their size, not for their number.
func (b *burst) inBlackHole() bool {
	since, ok := b.meter.Link.BlackHoleSince(b.dir)
	return ok && since <= b.finding.End
}

func perSecond(rate float64) string { return words.Bytes(int64(rate)) + "/s" }

func (b *burst) describe() string {
	f := b.finding
	content := b.tally.heaviest()
	what := fmt.Sprintf("%q packets", content.Name)
	if content.Events > 0 {
		what = fmt.Sprintf("%d %q %s", content.Events, content.Name, words.Plural(content.Events, "event", "events"))
	}
	length := "at once"
	if f.End-f.Start >= time.Millisecond {
		length = "in " + words.Duration(f.End-f.Start)
	}
	text := fmt.Sprintf("The %s sent %s %s, mostly %s: %s, or %.1f times its usual %s.",
		words.Sender(b.dir), words.Bytes(b.bytes), length, what, perSecond(b.rate()), b.rate()/b.usual, perSecond(b.usual))
	if carried, ok := b.carried(); ok {
		text += fmt.Sprintf(" The path carried about %s.", perSecond(carried))
	}
	return text
}

// carried returns the rate at which the burst was acked, if the path held it back.
func (b *burst) carried() (rate float64, ok bool) {
	const most = 0.9
	length := b.lastAck - b.firstAck
	fatesKnown := float64(b.fates.arrived+b.fates.lost) >= most*float64(b.fates.total)
	queued := length > b.finding.End-b.finding.Start+2*b.roundTrip
	if !fatesKnown || length < backlogTime || (!queued && !b.lostUnusually()) {
		return 0, false
	}
	rate = float64(b.arrivedBytes) / length.Seconds()
	return rate, rate < most*b.rate()
}
