package program

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

// keyOrder says which end of a key stands for which end of the history.
type keyOrder uint8

const (
	newestLowest keyOrder = iota
	oldestLowest
	newestHighest
	oldestHighest
)

// history is a compiled list of inputs for consecutive ticks.
type history struct {
	*loop
	node        *source.Node
	record      *record
	oldestFirst bool

	key      operand
	keyWidth int
	keyOrder keyOrder
	columns  []int
}

var historyKeys = []string{"depth", "order", "key", "key_order"}

// newHistory reads a history's keys, and returns the node that gives its depth.
func (c *compiler) newHistory(node *source.Node, s *spec, lp *loop) (h *history, depth *source.Node) {
	node.Allow("a history", historyKeys...)
	if node.Get("order") == nil {
		node.Fail(`add "order: newest_first" or "order: oldest_first"`, "a history must say which input is sent first")
	}
	h = &history{loop: lp, node: node, oldestFirst: node.Get("order").OneOf("order", "newest_first", "oldest_first") == 1}
	if h.oldestFirst {
		h.keyOrder = oldestLowest
	}
	if order := node.Get("key_order"); order != nil {
		h.keyOrder = keyOrder(order.OneOf("order", "newest_lowest", "oldest_lowest", "newest_highest", "oldest_highest"))
	}
	depth = node.Get("depth")
	switch open := s.has("repeat", "while", "until"); {
	case depth == nil && !open && (!lp.overList || node.Get("key") != nil):
		node.Fail(`add "depth", or give the field "repeat", "while" or "until"`, "nothing says how many inputs the history holds")
	case depth != nil && s.has("repeat"):
		depth.Fail("remove one of them", `"depth" and "repeat" say the same`)
	case node.Get("key") != nil && (open || depth.Text == toEnd):
		node.Fail(`use "depth" alone`, "a history with a key needs a known depth")
	case depth == nil:
		depth = s.get("repeat")
	}
	return h, depth
}

func (c *compiler) openHistory(h *history, s *spec) {
	if node := h.node.Get("key"); node != nil {
		var sym *symbol
		h.key, sym = c.operand(node, h.label.part("key"))
		if h.keyWidth = sym.width; h.keyWidth == 0 {
			h.keyWidth = 64
		}
	}
	c.program.roles |= 1 << roleInput
	h.record = c.beginRecord(roleInput, h.label, s.get("history"), roleInput.String())
	h.record.isHistory = true
}

func (c *compiler) closeHistory(h *history) step {
	c.needTick(h.record, tickRoles)
	if h.key != nil && h.record.states&(tickRoles|1<<roleRunLength) != 0 {
		h.node.Fail("move the tick before the history", "the items of a history with a key cannot state a tick or a run length")
	}
	c.histories = append(c.histories, h)
	item := h.body
	h.body = func(m *machine) bool {
		m.has &^= h.record.states & (tickRoles | 1<<roleRunLength)
		return item(m) && h.addItem(m)
	}
	run := c.onlyFromPlayers(h.label, h.run)
	if h.record.parent == nil && !c.namedMessage {
		return asMessage(roleInput.String(), run)
	}
	return run
}

// settle notes the columns of one value, once the layout is known.
func (h *history) settle() {
	for _, from := range h.record.plans[0].sources {
		if !slices.Contains(h.columns, from.field) {
			h.columns = append(h.columns, from.field)
		}
	}
}

func (h *history) addItem(m *machine) bool {
	s := &m.store.inputs
	item, run := inputItem{row: m.gather(&h.record.plans[0])}, int64(1)
	if h.record.states&tickRoles != 0 {
		if m.has&tickRoles == 0 {
			return true
		}
		item.tick, _, _ = m.inputTick(h.label)
	}
	if m.has.holds(roleRunLength) {
		run = m.roles[roleRunLength].value
	}
	if run < 0 || run > int64(maxInputs-len(s.items)) {
		return m.fail(h.label, m.Pos(), "there are more than %d inputs", maxInputs)
	}
	if m.work += int(run) * h.weight; m.work > maxWork {
		return m.fail(h.label, m.Pos(), tooManyItems)
	}
	for range run {
		s.items = append(s.items, item)
		item.tick += h.step()
	}
	return true
}

// step is the change in tick from one item to the next.
func (h *history) step() int64 {
	if h.oldestFirst {
		return 1
	}
	return -1
}

func (h *history) run(m *machine) bool {
	s := &m.store.inputs
	s.reset()
	depth, ok := h.readCount(m)
	if h.key != nil {
		ok = ok && h.expand(m, depth)
	} else {
		ok = ok && h.runPasses(m, depth)
	}
	if !ok || len(s.items) == 0 {
		return ok
	}
	if h.record.states&tickRoles == 0 {
		tick, oldest, ok := m.inputTick(h.label)
		if !ok {
			return false
		}
		if oldest != h.oldestFirst {
			tick -= h.step() * int64(len(s.items)-1)
		}
		for i := range s.items {
			s.items[i].tick = tick + h.step()*int64(i)
		}
	}
	return m.putInputs(h.record)
}

// expand reads a key and the values that it announces.
func (h *history) expand(m *machine, depth int64) bool {
	start := m.Pos()
	wire, ok := h.key(m)
	if !ok {
		return false
	}
	wire &= int64(lowBits(h.keyWidth))
	keyBits := m.Pos() - start
	if keyBits == 0 {
		keyBits = h.keyWidth
	} else if m.Tree.WantsValues() {
		m.Tree.Describe(fmt.Sprintf("%0*b", h.keyWidth, uint64(wire)))
	}
	if depth > int64(h.keyWidth) {
		return m.fail(h.label.part("key"), start, "has %d bits, too few for %d inputs", h.keyWidth, depth)
	}
	sent, ticks := h.inOrder(uint64(wire), int(depth)), int(depth)
	switch {
	case bits.OnesCount64(sent) != bits.OnesCount64(uint64(wire)):
		return m.fail(h.label.part("key"), start, "has a bit set beyond the %d inputs of the history", depth)
	case depth == 0:
		return true
	case sent&1 == 0:
		return m.fail(h.label.part("key"), start, "does not have the bit of the first value set")
	}

	s, valuesStart := &m.store.inputs, m.Pos()+m.selectedBits
	for i := range depth {
		if sent>>i&1 == 0 {
			s.items = append(s.items, s.items[i-1])
		} else if !h.beginPass(m, i) || !h.body(m) {
			return false
		}
	}
	key := decode.CompressionKey{
		Name: h.label.name, Key: sent, Ticks: ticks, KeyBits: keyBits,
		ValueBits: (m.Pos() + m.selectedBits - valuesStart) / bits.OnesCount64(sent), Columns: h.columns,
	}
	if h.oldestFirst {
		// The model marks the newest tick of each run, and the wire its oldest.
		key.Key = (reversed(sent, ticks)<<1 | 1) & lowBits(ticks)
	}
	m.packet.Inputs.Keys = append(m.packet.Inputs.Keys, key)
	return true
}

// inOrder returns a key with bit i standing for item i on the wire.
func (h *history) inOrder(key uint64, depth int) uint64 {
	if h.keyOrder >= newestHighest {
		key = reversed(key, h.keyWidth)
	}
	if oldestAtBit0 := h.keyOrder == oldestLowest || h.keyOrder == oldestHighest; oldestAtBit0 != h.oldestFirst {
		key = reversed(key, depth)
	}
	return key & lowBits(depth)
}

func reversed(value uint64, width int) uint64 { return bits.Reverse64(value) >> (64 - width) }
