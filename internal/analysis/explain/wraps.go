package explain

import (
	"math"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

// tickEdges notes a tick that wraps on the wire, or reaches a power of two that its field can hold.
func (t *telling) tickEdges(near inspect.TimeRange) {
	for i := 1; i < len(t.snapshots); i++ {
		t.tickEdge("server's tick", t.traits.ServerTickBits, t.snapshots[i-1].Tick, t.snapshots[i].Tick, &t.snapshots[i].Header, near)
	}
	for i := 1; i < len(t.inputs); i++ {
		if t.tickEdge("input tick", t.traits.InputTickBits, t.inputs[i-1].Tick, t.inputs[i].Tick, &t.inputs[i].Header, near) {
			t.othersAtWraps()
		}
	}
}

// tickEdge takes two ticks in a row of a field with so many bits, or 0 if it has no width.
func (t *telling) tickEdge(what string, bits int, from, to int64, at *record.Header, near inspect.TimeRange) (wraps bool) {
	if to <= from || !near.Holds(at.Time) {
		return false
	}
	if narrow := bits > 0 && bits < 63; narrow {
		period := int64(1) << bits
		// A leap is no crossing: it passes an edge whatever happens.
		if from>>bits != to>>bits && to-from < period/2 {
			t.coincides(at.Time, []int64{at.Frame}, "the %d-bit %s wrapping from %d to %d", bits, what, from&(period-1), to&(period-1))
			return true
		}
		from &= period - 1
		to &= period - 1
	}
	if k, ok := powerBetween(float64(from), float64(to)); ok && k >= leastPower && to > from && to < 2*from {
		t.coincides(at.Time, []int64{at.Frame}, "the %s reaching 2^%d (%.0f)", what, k, math.Ldexp(1, k))
	}
	return false
}

// othersAtWraps says so if the connection's other findings of this kind come at wraps of the input tick too.
func (t *telling) othersAtWraps() {
	const nearTicks = 8
	period := int64(1) << t.traits.InputTickBits
	alike := where(t.findings, func(f *record.Finding) bool { return f.Conn == t.conn && f.Kind == t.finding.Kind })
	wraps := map[int64]bool{}
	var frames []int64
	for _, f := range alike {
		tick := f.Tick
		if f.Kind == record.KindDesync {
			tick = f.InputTick
		}
		if tick != nil && (*tick+1)&(period-1) <= min(nearTicks, period/16) {
			wraps[(*tick+1)/period] = true
			frames = append(frames, f.Frame)
		}
	}
	if len(wraps) < 2 || 2*len(frames) <= len(alike) {
		return
	}
	share := "All"
	if len(frames) < len(alike) {
		share = words.Count(len(frames), "finding") + " among the"
	}
	t.remark(Inferred, frames, "%s %d %s findings of this connection come at a wrap of that tick, which happens every %d ticks. "+
		"Look for a ring whose size does not divide %d, or for ticks that are compared without wrapping.", share, len(alike), t.finding.Kind, period, period)
}
