package bandwidth

import (
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
)

const (
	// maxDepth is as many ticks as a compression key can have bits.
	maxDepth = 64
	// maxAbsent bounds the absent packets that wait for a tick.
	maxAbsent = 1 << 16
)

// usualDepths are listed always, beside the actual one and the least that loses nothing.
var usualDepths = []int{1, 2, 4, 8, 16, 24, 32, 48, 64}

// depthTable is indexed by depth.
type depthTable struct {
	at [maxDepth + 1]Depth
	// deepest is the most inputs in one packet, or 0 if the table does not apply.
	deepest  int
	unjudged int64
}

func (t *depthTable) merge(other *depthTable) {
	t.deepest = max(t.deepest, other.deepest)
	t.unjudged += other.unjudged
	for depth := range t.at {
		into, from := &t.at[depth], &other.at[depth]
		into.Actual = into.Actual || from.Actual
		into.Bits += from.Bits
		into.Recovered += from.Recovered
		into.Lost += from.Lost
	}
}

func (t *depthTable) rows() (rows []Depth) {
	for depth := 1; depth <= maxDepth && t.deepest > 0; depth++ {
		row := t.at[depth]
		if row.Ticks = depth; row.Actual || slices.Contains(usualDepths, depth) || row.Lost == 0 && t.at[depth-1].Lost > 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

// canCompareDepths reports whether the protocol has input histories that allow it, and notes why not.
func (m *meter) canCompareDepths() bool {
	if m.depths.deepest == 0 {
		return false
	}
	if m.reader.Traits().SparseTicks {
		m.refuseDepths("its ticks are timestamps, so the inputs in a lost packet cannot be counted")
		return false
	}
	return true
}

// compareDepths adds what each depth would have recovered.
func (m *meter) compareDepths(r *recovery) {
	if r.known <= r.unknown {
		m.refuseDepths("for most of the client's packets no ack says whether they arrived")
		return
	}
	table := &m.depths
	table.merge(&r.table)
	if table.deepest <= maxDepth {
		table.at[table.deepest].Actual = true
	}
}

func (m *meter) refuseDepths(why string) {
	m.notes["History depths are not compared for "+m.reader.Traits().Name+": "+why+"."] = true
	m.depths = depthTable{}
}

// recovery works out what each depth would have recovered, from the fates of the
// client's packets in order of sequence.
type recovery struct {
	table depthTable
	span  inspect.TimeRange
	// sent is the newest tick of the last packet, and arrived that of the last that was not lost.
	sent, arrived int64
	started       bool
	// known and unknown count packets by whether their fate is.
	known, unknown int64
	// absent holds the fates of the packets since the last captured one.
	absent []record.PacketFate
}

func (r *recovery) add(p *record.Packet) {
	if !p.Captured && len(r.absent) < maxAbsent {
		r.absent = append(r.absent, p.Fate)
		return
	}
	if p.Tick == nil {
		return
	}
	tick, absent := *p.Tick, r.absent
	r.absent = r.absent[:0]
	// Ticks that start again, or leap with no packet absent, say nothing about loss.
	leaps := len(absent) == 0 && *p.FirstTick > r.sent+1
	if !r.started || tick < r.sent || leaps {
		r.started = true
		r.sent, r.arrived = tick, tick
		return
	}
	counted := r.span.Holds(p.Time)
	before := r.sent
	for i, fate := range absent {
		r.step(before+(tick-before)*int64(i+1)/int64(len(absent)+1), fate, counted)
	}
	r.step(tick, p.Fate, counted)
}

// step takes a packet whose newest input has the given tick.
func (r *recovery) step(tick int64, fate record.PacketFate, counted bool) {
	fresh, owed := tick-r.sent, tick-r.arrived
	r.sent = tick
	known := fate.Arrived() || fate.Lost()
	if known {
		r.known++
	} else {
		r.unknown++
	}
	if fate.Lost() {
		return
	}
	r.arrived = tick
	if !counted {
		return
	}
	if !known {
		r.table.unjudged++
	}
	deepest := int64(maxDepth)
	if owed == fresh {
		// Nothing was lost before this packet, so a deeper history adds nothing.
		deepest = min(owed, maxDepth)
	}
	for depth := int64(1); depth <= deepest; depth++ {
		covered := min(depth, owed)
		r.table.at[depth].Lost += owed - covered
		r.table.at[depth].Recovered += max(0, covered-fresh)
	}
}
