package explain

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// leastPower is where the narrowest integer, a signed byte, overflows.
	leastPower = 7
	// A wrap or an event is near a finding if it is at most nearBefore seconds
	// before it, or nearAfter after.
	nearBefore, nearAfter = 0.3, 0.1
	// mapChangeLead is longer, since a level takes time to get going.
	mapChangeLead = 3.0
)

// networkKinds are trouble that the state of a game does not bring about.
var networkKinds = []record.Kind{
	record.KindPacketLoss, record.KindSilence, record.KindLatencySpike,
	record.KindCaptureGap, record.KindBaselineMissing, record.KindOversize,
	record.KindMTUBlackHole, record.KindTrafficBurst, record.KindEventLost, record.KindHeadOfLine, record.KindResendStorm,
}

// noteCoincidences looks for the edge cases in which bugs tend to live. A finding
// that has a cause needs no other suspect.
func (t *telling) noteCoincidences() {
	f := t.finding
	// A stuck ack names its own wrap.
	if f.Cause != 0 || f.Kind == record.KindAckStuck {
		return
	}
	near := inspect.Between(f.Time-nearBefore, f.Time+nearAfter)
	t.sequenceWrap(near)
	t.mapChange()
	if slices.Contains(networkKinds, f.Kind) {
		return
	}
	t.tickEdges(near)
	if f.Kind != record.KindDesync && f.Kind != record.KindMisprediction && f.Kind != record.KindTamper {
		return
	}
	now := last(t.snapshots, func(s *record.Snapshot) bool { return s.Frame <= f.Frame })
	before := last(t.snapshots, func(s *record.Snapshot) bool { return now != nil && s.Tick < now.Tick && s.Frame < now.Frame })
	if before == nil {
		return
	}
	t.fullSnapshot(before, now)
	if hasPlayer(before) && hasPlayer(now) {
		t.playerEdges(before, now)
	}
	t.nearEvents(before, now)
	t.oddInputs(before, now)
}

func (t *telling) coincides(at float64, frames []int64, format string, args ...any) {
	when := ""
	switch lead := t.finding.Time - at; {
	case lead >= 0.001:
		when = ", " + duration(lead) + " earlier"
	case lead <= -0.001:
		when = ", " + duration(-lead) + " later"
	}
	t.remark(Coincidence, frames, "It coincides with %s%s.", fmt.Sprintf(format, args...), when)
}

func (t *telling) sequenceWrap(near inspect.TimeRange) {
	for dir, all := range t.packets {
		var previous *record.Packet
		for _, p := range all {
			if p.Seq == nil {
				continue
			}
			if previous != nil && near.Holds(timeOf(p)) && *p.Seq < *previous.Seq && wrapped(*previous.Seq, *p.Seq, t.traits.SeqBits) {
				t.coincides(timeOf(p), []int64{previous.Frame, p.Frame}, "the %s's packet sequence wrapping from %d to %d",
					words.Sender(decode.Direction(dir)), *previous.Seq, *p.Seq)
			}
			previous = p
		}
	}
}

// wrapped tells a counter that ran over from one that was reset. A stored record may lack its width.
func wrapped(before, after uint64, width int) bool {
	const slack = 8
	if width == 0 {
		width = max(bits.Len64(before), leastPower+1)
	}
	return (after-before)&(math.MaxUint64>>(64-width)) <= slack
}

func (t *telling) mapChange() {
	f := t.finding
	lead := inspect.Between(f.Time-mapChangeLead, f.Time+1)
	for i := 1; i < len(t.inputs); i++ {
		before, in := t.inputs[i-1], t.inputs[i]
		if in.Epoch > before.Epoch && lead.Holds(in.Time) {
			t.coincides(in.Time, []int64{before.Frame, in.Frame}, "the input ticks starting again, as on a map change: tick %d follows tick %d", in.Tick, before.Tick)
			return
		}
	}
}

// powerBetween returns the greatest k for which 2^k lies above the smaller
// magnitude and not above the larger.
func powerBetween(a, b float64) (k int, ok bool) {
	low, high := min(math.Abs(a), math.Abs(b)), max(math.Abs(a), math.Abs(b))
	if high == 0 || math.IsNaN(high) || math.IsInf(high, 0) {
		return 0, false
	}
	_, exponent := math.Frexp(high)
	return exponent - 1, math.Ldexp(1, exponent-1) > low
}

func (t *telling) fullSnapshot(before, now *record.Snapshot) {
	deltas := where(t.snapshots, func(s *record.Snapshot) bool { return s.Baseline != nil })
	if 2*len(deltas) <= len(t.snapshots) {
		return
	}
	if full := last([]*record.Snapshot{before, now}, func(s *record.Snapshot) bool { return s.Baseline == nil }); full != nil {
		t.coincides(full.Time, []int64{full.Frame}, "a full snapshot, at server tick %d, where most are deltas", full.Tick)
	}
}

// playerEdges notes coordinates that cross a boundary, and rare changes of state.
func (t *telling) playerEdges(before, now *record.Snapshot) {
	was := before.Player.Fields
	is := now.Player.Fields
	frames := []int64{before.Frame, now.Frame}
	if was.Layout != is.Layout {
		return
	}
	for i := range is.Raw {
		field := &is.Layout.Fields[i]
		if !was.Known(i) || !is.Known(i) || field.Kind == decode.KindText {
			continue
		}
		from, to := field.Number(was.Raw[i]), field.Number(is.Raw[i])
		coordinate, atFault := field.Role >= decode.RoleX && field.Role <= decode.RoleZ, field.Name == t.finding.Field
		if coordinate || atFault {
			k, crossed := powerBetween(from, to)
			if expected := t.finding.Expected; !crossed && atFault && expected != nil {
				// An overflow keeps the server's value from getting across.
				k, crossed = powerBetween(from, *expected)
			}
			if crossed && k >= leastPower && math.Abs(from) >= math.Ldexp(1, k-1) {
				t.coincides(now.Time, frames, "the player's %s reaching a power of two: it goes from %s to %s, and 2^%d on the wire is %s", field.Name,
					words.Value(was, i), words.Value(is, i), k, words.Quantity(math.Ldexp(1, k)*cmp.Or(field.Scale, 1)+field.Offset, field.Unit))
			} else if coordinate && from*to < 0 {
				t.coincides(now.Time, frames, "the player's %s changing sign, from %s to %s", field.Name, words.Value(was, i), words.Value(is, i))
			}
		}
		if discrete := field.Kind != decode.KindFloat && field.Scale == 0 && field.Unit == ""; discrete && !coordinate && !atFault && from != to && t.steady(before, i) {
			t.coincides(now.Time, frames, "the player's %s changing from %s to %s", field.Name, words.Value(was, i), words.Value(is, i))
		}
	}
}

// steady reports whether a field of the player kept its value for the second up to a snapshot.
func (t *telling) steady(until *record.Snapshot, i int) bool {
	want := until.Player.Fields
	return !slices.ContainsFunc(during(t.snapshots, inspect.Between(until.Time-1, until.Time)), func(s *record.Snapshot) bool {
		return !hasPlayer(s) || s.Player.Fields.Layout != want.Layout || s.Player.Fields.Raw[i] != want.Raw[i]
	})
}

func (t *telling) nearEvents(before, now *record.Snapshot) {
	events := where(t.events, func(e *record.Event) bool { return e.Frame >= before.Frame && e.Frame <= now.Frame })
	if len(events) > 0 {
		t.coincides(events[0].Time, ends(events), "the %s %s", words.Plural(len(events), "event", "events"), eventNames(events))
	}
}

// oddInputs notes inputs that took an unusual way to the server.
func (t *telling) oddInputs(before, now *record.Snapshot) {
	if before.LastInput == nil || now.LastInput == nil {
		return
	}
	applied := ticks{now.Epoch, *before.LastInput, *now.LastInput}
	t.bunchedInputs(ticks{applied.epoch, applied.first + 1, applied.last})
	if recovered := withFate(t.inputsOf(applied), record.InputRecovered); len(recovered) > 0 {
		t.coincides(recovered[0].Time, ends(recovered), "%s recovered from a later packet's history, from tick %d on", words.Count(len(recovered), "input"), recovered[0].Tick)
	}
	if substituted := where(t.replaysOf(applied), func(r *record.Replay) bool { return r.Substituted }); len(substituted) > 0 {
		t.coincides(substituted[0].Time, ends(substituted), "%s that the server had to do without, from tick %d on", words.Count(len(substituted), "input"), substituted[0].Tick)
	}
}

// bunchedInputs notes that the client paused, and then sent the inputs of that time together.
func (t *telling) bunchedInputs(applied ticks) {
	const leastBunch, longer = 4, 4
	bunch := withFate(t.inputsOf(applied), record.InputDelivered)
	if len(bunch) < leastBunch {
		return
	}
	before := func(in *record.Input) *record.Input {
		return last(t.inputs, func(other *record.Input) bool { return other.Frame < in.Frame })
	}
	oldest, newest := bunch[0], bunch[len(bunch)-1]
	earlier := before(oldest)
	if earlier == nil || before(earlier) == nil {
		return
	}
	pause := oldest.Time - earlier.Time
	usual := earlier.Time - before(earlier).Time
	if pause > longer*max(usual, newest.Time-oldest.Time) {
		t.coincides(newest.Time, ends(bunch), "%s that came at once after a pause of %s, which may be more than the server steps in one tick",
			words.Count(len(bunch), "input"), duration(pause))
	}
}
