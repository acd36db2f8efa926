package snapshots

import (
	"fmt"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// A run ends after quietRoundTrips, and no sooner than leastQuiet, without trouble.
	quietRoundTrips = 20
	leastQuiet      = 3 * time.Second
	// Full snapshots keep coming once this many bursts of them have kept no beat.
	offBeatBursts = 3
)

// run is one baseline_stuck finding, which is a draft while a few full snapshots are all that it has.
type run struct {
	finding *ledger.Finding
	// fulls counts its full snapshots, and ignored those that never became a baseline.
	fulls, ignored int64
	// stuckAt is the first baseline that stuck, and cause the first snapshot after it.
	stuckAt    int64
	cause      Sent
	newlyTwice bool
	oldestAge  int64

	// A burst is full snapshots in a row. beat is the ticks between the last two bursts.
	bursts, offBeat int
	burstTick, beat int64
}

func (r *run) extend(b *Baselines, first, sent *Sent, roundTrip time.Duration) {
	if !r.finding.Continues(first.At.Time) && !r.finding.Continues(sent.At.Time) {
		f := b.Ledger.Open(record.KindBaselineStuck, first.At, max(leastQuiet, quietRoundTrips*roundTrip))
		f.Dir = new(decode.ServerToClient)
		f.ServerTick = new(first.Tick)
		f.Draft = true
		*r = run{finding: f}
	}
	r.finding.Extend(sent.At)
	r.finding.EndServerTick = new(sent.Tick)
	r.fulls += b.hold.fulls
	b.hold.fulls = 0
}

func (r *run) addStuck(b *Baselines, sent *Sent, roundTrip time.Duration) {
	h := &b.hold
	lone := r.finding != nil && r.finding.Draft && r.finding.End < h.first.At.Time
	if lone {
		// An earlier keyframe is no part of this.
		r.finding = nil
	}
	r.extend(b, &h.first, sent, roundTrip)
	f := r.finding
	if r.ignored == 0 {
		r.stuckAt = b.baseline
		r.cause = h.first
		r.newlyTwice = h.newlyTwice
		f.Expected = new(float64(b.usualAge))
		f.Extend(h.first.At)
	}
	r.ignored += h.ignored - h.reported
	h.reported = h.ignored
	r.oldestAge = max(r.oldestAge, h.age)
	f.Draft = false
	r.word()
}

func (r *run) addFull(b *Baselines, sent *Sent, step int64, afterLoss bool, roundTrip time.Duration) {
	if afterLoss {
		// The beat cannot be followed across a loss.
		r.beat = 0
		r.burstTick = sent.Tick
		b.hold.fulls = 0
		return
	}
	r.extend(b, sent, sent, roundTrip)
	if !b.lastWasFull {
		r.addBurst(sent.Tick, step)
	}
	if r.offBeat >= offBeatBursts {
		r.finding.Draft = false
	}
	// Most runs are keyframes, and stay drafts.
	if !r.finding.Draft {
		r.word()
	}
}

// ForgetBeat notes a stall of the server, which shifts keyframes that go by a timer.
func (b *Baselines) ForgetBeat() {
	b.run.beat = 0
	b.run.offBeat = 0
}

// addBurst tells requested full snapshots from keyframes, which keep a beat.
func (r *run) addBurst(tick, step int64) {
	if r.bursts > 0 {
		gap := tick - r.burstTick
		// A keyframe may be a snapshot early or late, and a timer drifts by a little.
		slack := max(step, gap/10)
		if r.beat > 0 && max(gap-r.beat, r.beat-gap) > slack {
			r.offBeat++
		}
		r.beat = gap
	}
	r.bursts++
	r.burstTick = tick
}

func (r *run) word() {
	f := r.finding
	fulls := words.Count(r.fulls, "full snapshot")
	switch {
	case r.ignored == 0:
		f.Count = r.fulls
		f.Message = fmt.Sprintf("Full snapshots keep coming with no loss to explain them: %d in %s over %s, "+
			"each while the server had an ack of a snapshot to build on.", r.fulls, words.Count(r.bursts, "burst"), words.Duration(f.End-f.Start))
		return
	case r.oldestAge < leastIgnored:
		f.Message = fmt.Sprintf("The server stopped sending deltas although packets arrived: it sent %s, and built on none of the %d that the client acked.", fulls, r.ignored)
		f.Expected = nil
	default:
		f.Actual = new(float64(r.oldestAge))
		f.Message = fmt.Sprintf("The baseline stayed at tick %d until it was %d ticks old, although packets arrived: the server built on none of %d snapshots that the client acked",
			r.stuckAt, r.oldestAge, r.ignored)
		if r.fulls > 0 {
			f.Message += ", and sent " + fulls
		}
		f.Message += "."
	}
	f.Count = r.ignored
	if r.newlyTwice {
		f.Entities = []int64{r.cause.ListedTwice}
		f.Message += fmt.Sprintf(" From tick %d, entity %d is listed twice.", r.cause.Tick, r.cause.ListedTwice)
	}
}
