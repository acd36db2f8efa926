package program

import (
	"math"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

// maxInputs bounds the inputs of one datagram.
const maxInputs = 2048

// inputStore holds the items of a history until their ticks are known.
type inputStore struct {
	items []inputItem
	// values and set have a row for each item that was sent.
	values []int64
	set    []bool
}

type inputItem struct {
	// tick is set if the item states it; row is its offset in values.
	tick int64
	row  int
}

// gather keeps the values that a record has just read, and returns their row.
func (m *machine) gather(p *plan) int {
	s := &m.store.inputs
	row := len(s.values)
	for _, from := range p.sources {
		s.values, s.set = append(s.values, m.registers[from.register]), append(s.set, m.set[from.register])
	}
	return row
}

func (s *inputStore) reset() { s.items, s.values, s.set = s.items[:0], s.values[:0], s.set[:0] }

// beginInputs gives the inputs of a datagram's earlier messages their flags back.
// Their rows stay as they are, in case this message fails.
func (m *machine) beginInputs() {
	in := &m.packet.Inputs
	m.firstInput = len(in.IDs)
	for len(in.Missing) < len(in.Raw) {
		in.Missing = append(in.Missing, false)
	}
}

func (m *machine) finishInputs() {
	if in := &m.packet.Inputs; !slices.Contains(in.Missing, true) {
		in.Missing = in.Missing[:0]
	}
}

// putInputs enters the stored items, which have their ticks, in the packet's
// table. Histories of different fields meet there, in the rows of their ticks.
func (m *machine) putInputs(rec *record) bool {
	in, s, p := &m.packet.Inputs, &m.store.inputs, &rec.plans[0]
	in.Layout = p.layout
	if len(s.items) > 1 && s.items[0].tick > s.items[1].tick {
		slices.Reverse(s.items)
	}
	width, place := len(p.layout.Fields), m.firstInput-1
	if len(in.IDs) == m.firstInput {
		m.addRisingRows()
	}
	for _, item := range s.items {
		if item.tick < m.program.firstTick {
			continue
		}
		if place++; place >= len(in.IDs) || in.IDs[place].Tick != item.tick {
			place = inputRow(in, m.firstInput, item.tick)
		}
		if len(in.IDs) > maxInputs {
			return m.fail(rec.label, m.Pos(), "there are more than %d inputs", maxInputs)
		}
		raw, missing := in.Raw[place*width:], in.Missing[place*width:]
		for i, from := range p.sources {
			if !s.set[item.row+i] {
				continue
			}
			value := s.values[item.row+i]
			if !missing[from.field] && raw[from.field] != value {
				return m.fail(rec.label, m.Pos(), `input %d has two values for %s; if they are different things, give one a "prefix"`,
					item.tick, p.layout.Fields[from.field].Name)
			}
			raw[from.field], missing[from.field] = value, false
		}
	}
	return true
}

// addRisingRows adds at one go the rows of the items that are in order, which
// is mostly all of them.
func (m *machine) addRisingRows() {
	in, next := &m.packet.Inputs, m.program.firstTick
	for _, item := range m.store.inputs.items {
		if item.tick >= next && item.tick < math.MaxInt64 {
			in.IDs, next = append(in.IDs, decode.InputID{Tick: item.tick}), item.tick+1
		}
	}
	fillRows(in)
}

// fillRows adds missing values until the table has a row for each id.
func fillRows(in *decode.Inputs) {
	old, size := len(in.Raw), len(in.IDs)*len(in.Layout.Fields)
	in.Raw, in.Missing = slices.Grow(in.Raw, size-old)[:size], slices.Grow(in.Missing, size-old)[:size]
	clear(in.Raw[old:])
	for i := range in.Missing[old:] {
		in.Missing[old+i] = true
	}
}

// inputRow finds or adds the row of a tick, among those from first on.
func inputRow(in *decode.Inputs, first int, tick int64) int {
	place := len(in.IDs)
	for place > first && in.IDs[place-1].Tick >= tick {
		if place--; in.IDs[place].Tick == tick {
			return place
		}
	}
	in.IDs = append(in.IDs, decode.InputID{Tick: tick})
	width := len(in.Layout.Fields)
	fillRows(in)
	if place < len(in.IDs)-1 {
		moveLast(in.IDs[place:], 1)
		moveLast(in.Raw[place*width:], width)
		moveLast(in.Missing[place*width:], width)
	}
	return place
}

// moveLast moves the last n values, which are all the same, to the front.
func moveLast[T any](values []T, n int) {
	if n == 0 {
		return
	}
	last := values[len(values)-1]
	copy(values[n:], values)
	for i := range n {
		values[i] = last
	}
}

// inputTick returns the tick that was stated last, and whether it is the oldest.
func (m *machine) inputTick(l label) (tick int64, oldest, ok bool) {
	switch {
	case m.has.holds(roleInputTick):
		return m.roles[roleInputTick].value, false, true
	case m.has.holds(roleOldestInputTick):
		return m.roles[roleOldestInputTick].value, true, true
	}
	return 0, false, m.fail(l, m.Pos(), "the input has no tick")
}

func (rec *record) finishInput(m *machine) bool {
	// A group around histories may have no values of its own.
	if len(rec.plans[0].sources) == 0 && len(m.packet.Inputs.IDs) > m.firstInput && !rec.repeated {
		return true
	}
	tick, _, ok := m.inputTick(rec.label)
	if !ok {
		return rec.states&tickRoles != 0
	}
	s := &m.store.inputs
	s.reset()
	s.items = append(s.items, inputItem{tick, m.gather(&rec.plans[0])})
	return m.putInputs(rec)
}
