package bandwidth

import (
	"math/bits"
	"slices"
	"strconv"

	"github.com/tickscope/tickscope/decode"
)

// inputs follows the input histories, to say what they cost at any depth.
type inputs struct {
	seen recent[decode.InputID]
	// previous are the inputs of the packet before.
	previous []decode.InputID
	// oldest and newest bound the inputs of the epoch so far, once started is set.
	oldest, newest decode.InputID
	started        bool
	newestValues   []int64
	// changes extends each compression key to maxDepth ticks before newest.
	changes []uint64
	resent  []bool
}

func (in *inputs) restart() { *in = inputs{} }

// addInputs takes a packet from the client. parts is nil outside the span.
func (m *meter) addInputs(parts *split) {
	in, history := &m.inputs, &m.packet.Inputs
	if len(history.IDs) == 0 {
		return
	}
	in.markResent(history.IDs)
	in.follow(history)
	if parts == nil {
		return
	}
	newest := history.IDs[len(history.IDs)-1]
	m.depths.deepest = max(m.depths.deepest, len(history.IDs))
	if len(history.Keys) > 0 {
		m.addCompressed(history, newest)
	} else {
		m.addRows(history, newest, parts)
	}
}

// markResent notes which inputs an earlier packet had. Most are in the packet just before.
func (in *inputs) markResent(ids []decode.InputID) {
	in.resent = in.resent[:0]
	var overlap []decode.InputID
	if start := slices.Index(in.previous, ids[0]); start >= 0 {
		overlap = in.previous[start:]
	}
	for i, id := range ids {
		inPrevious := i < len(overlap) && overlap[i] == id
		in.resent = append(in.resent, inPrevious || in.seen.repeats(id))
	}
	in.previous = append(in.previous[:0], ids...)
}

// follow moves the known changes on to a packet's newest input.
func (in *inputs) follow(history *decode.Inputs) {
	last := len(history.IDs) - 1
	newest, values := history.IDs[last], history.Row(last).Raw
	if !in.started || newest.Epoch > in.newest.Epoch || len(in.changes) != len(history.Keys) {
		in.started, in.oldest, in.newest = true, history.IDs[0], newest
		in.changes, in.newestValues = make([]uint64, len(history.Keys)), append(in.newestValues[:0], values...)
	}
	advance := newest.Tick - in.newest.Tick
	if advance < 0 || newest.Epoch != in.newest.Epoch {
		return
	}
	oldestValues := history.Row(0).Raw
	for i := range history.Keys {
		key := &history.Keys[i]
		// Where two histories do not overlap, only their values show a change between them.
		changes := in.changes[i] &^ 1
		for _, column := range key.Columns {
			if oldestValues[column] != in.newestValues[column] {
				changes |= 1
			}
		}
		in.changes[i] = changes<<advance&^lowBits(key.Ticks) | key.Key
	}
	in.newest, in.newestValues = newest, append(in.newestValues[:0], values...)
}

func lowBits(n int) uint64 { return 1<<n - 1 }

// held returns how many ticks the deepest history could have that ends at newest.
func (in *inputs) held(newest decode.InputID) int64 {
	return max(1, min(maxDepth, newest.Tick-in.oldest.Tick+1))
}

func (m *meter) addCompressed(history *decode.Inputs, newest decode.InputID) {
	in := &m.inputs
	var resentBits int64
	for i := range history.Keys {
		key := &history.Keys[i]
		m.history.add(int64(key.KeyBits+bits.OnesCount64(key.Key)*key.ValueBits), int64(key.Ticks*key.ValueBits))
		for sent := key.Key; sent != 0; sent &= sent - 1 {
			if row := len(in.resent) - 1 - bits.TrailingZeros64(sent); row >= 0 && in.resent[row] {
				resentBits += int64(key.ValueBits)
			}
		}
		changes := in.changes[i]>>max(0, in.newest.Tick-newest.Tick)&^lowBits(key.Ticks) | key.Key
		m.costs.addKey(key, changes)
	}
	m.addResent(resentBits)
}

// addRows counts a history that has no compression key.
func (m *meter) addRows(history *decode.Inputs, newest decode.InputID, parts *split) {
	rows := int64(len(history.IDs))
	var namedBits, allBits, resentBits int64
	for _, p := range parts.pieces {
		if history.Layout.Index(parts.table.fields[p.path].name) >= 0 {
			namedBits += p.bits
		}
	}
	next := 0
	for i, id := range history.IDs {
		size, found := parts.groupAbout(strconv.FormatInt(id.Tick, 10), &next)
		if !found {
			size = namedBits / rows
		}
		allBits += size
		if m.inputs.resent[i] {
			resentBits += size
		}
	}
	m.addResent(resentBits)
	m.costs.addRows(plainHistory{bits: allBits, rows: rows, held: m.inputs.held(newest)})
}

func (m *meter) addResent(bits int64) {
	var count int64
	for _, resent := range m.inputs.resent {
		if resent {
			count++
		}
	}
	m.dirs[decode.ClientToServer].unchanged.add(rowOldInputs, bits, count)
}
