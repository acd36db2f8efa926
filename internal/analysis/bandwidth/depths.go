package bandwidth

import (
	"context"
	"slices"

	"github.com/tickscope/tickscope/decode"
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

// compareDepths works out what each depth would have recovered, from the fates
// of the client's packets.
func (m *meter) compareDepths(ctx context.Context, capture *inspect.Capture, conn int) error {
	table := &m.depths
	if table.deepest == 0 {
		return nil
	}
	refuse := func(why string) error {
		m.notes["History depths are not compared for "+m.reader.Traits().Name+": "+why+"."] = true
		*table = depthTable{}
		return nil
	}
	if m.reader.Traits().SparseTicks {
		return refuse("its ticks are timestamps, so the inputs in a lost packet cannot be counted")
	}
	if table.deepest <= maxDepth {
		table.at[table.deepest].Actual = true
	}
	r := recovery{table: table, span: m.span}
	if err := capture.Analyse(ctx, conn, []record.Type{record.TypePacket}, r.add); err != nil {
		return err
	}
	if r.known <= r.unknown {
		return refuse("for most of the client's packets no ack says whether they arrived")
	}
	return nil
}

// recovery goes through the client's packets in order of sequence.
type recovery struct {
	table *depthTable
	span  inspect.TimeRange
	// sent is the newest tick of the last packet, and arrived that of the last that was not lost.
	sent, arrived int64
	started       bool
	// known and unknown count packets by whether their fate is.
	known, unknown int64
	// absent holds the fates of the packets since the last captured one.
	absent []record.PacketFate
}

func (r *recovery) add(rec record.Record) error {
	p, ok := rec.(*record.Packet)
	switch {
	case !ok || p.Dir != decode.ClientToServer:
		return nil
	case !p.Captured && len(r.absent) < maxAbsent:
		r.absent = append(r.absent, p.Fate)
		return nil
	case p.Tick == nil:
		return nil
	}
	tick, absent := *p.Tick, r.absent
	r.absent = r.absent[:0]
	// Ticks that start again, or leap with no packet absent, say nothing about loss.
	if !r.started || tick < r.sent || len(absent) == 0 && *p.FirstTick > r.sent+1 {
		r.started, r.sent, r.arrived = true, tick, tick
		return nil
	}
	counted := r.span.Holds(p.Time)
	before := r.sent
	for i, fate := range absent {
		r.step(before+(tick-before)*int64(i+1)/int64(len(absent)+1), fate, counted)
	}
	r.step(tick, p.Fate, counted)
	return nil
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
	if r.arrived = tick; !counted {
		return
	}
	if !known {
		r.table.unjudged++
	}
	for depth := int64(1); depth <= maxDepth; depth++ {
		covered := min(depth, owed)
		r.table.at[depth].Lost += owed - covered
		r.table.at[depth].Recovered += max(0, covered-fresh)
	}
}
