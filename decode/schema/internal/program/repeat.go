package program

import (
	"math"
	"strconv"

	"github.com/tickscope/tickscope/decode/schema/internal/formula"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

const (
	toEnd = "to_end"
	// maxArray is the longest list of numbers that becomes fields of a record.
	maxArray = 16
)

// loop is a compiled repeat.
type loop struct {
	label label
	// index is a register; those from first up to last belong to one pass.
	index, first, last int
	carries            []*carry
	weight             int
	// innerPasses is the least that the repeats inside make in each pass.
	innerPasses int64

	// Any of these may be absent.
	count, while, until operand
	toEnd, msbFirst     bool
	// overList says that the items are those of a list in the content.
	overList bool
	body     step
}

func (c *compiler) innermostLoop(word string, at *source.Node) *loop {
	if c.loop == nil {
		at.Fail("use it inside a repeat or a history", "%q means nothing here", word)
	}
	return c.loop
}

func (c *compiler) repeat(name *source.Node, l label, s *spec) step {
	lp := &loop{label: l, index: c.newRegister(), msbFirst: c.orders.msbFirst, overList: c.inValue}
	outer, defaults := c.context, len(c.defaults)
	count := s.get("repeat")
	var h *history
	if node := s.get("history"); node != nil {
		h, count = c.newHistory(node, s, lp)
	} else if rolesOf(s).holds(roleInput) {
		c.needsOwnTick = true
	}
	if (count != nil && count.Text == toEnd) || (count == nil && lp.overList) {
		lp.toEnd = true
	} else if count != nil {
		lp.count, _ = c.operand(count, l.part("count"))
	}
	if h != nil {
		c.openHistory(h, s)
	}
	array := c.arrayFor(s, count)
	lp.innerPasses = certainPasses(s.get("fields"))

	c.loop, c.conditional, c.inList, c.inArray = lp, false, h == nil, array > 0
	lp.first, lp.weight = c.program.registers, -c.size
	members := c.within(func() { c.pass(lp, name, s) })
	lp.last, lp.weight = c.program.registers, lp.weight+c.size
	c.defaults = c.defaults[:defaults]

	run := lp.run
	if h != nil {
		run = c.closeHistory(h)
	}
	c.context = outer
	if array > 0 {
		c.addArray(name, s, lp, members.symbols[name.Text], array)
	} else if s.family != familyGroup && rolesOf(s).holds(rolePosition) {
		s.get("role").Fail(`write "repeat: 3" inside an entity, a player or a prediction`, "a position is a list of 2 or 3 numbers")
	}
	c.declare(name, &symbol{})
	return inGroup(l, run)
}

func (c *compiler) pass(lp *loop, name *source.Node, s *spec) {
	item := lp.label
	item.index = lp.index
	if node := s.get("while"); node != nil {
		lp.while, _ = c.operand(node, lp.label.part("more"))
	}
	lp.body = c.element(name, item, s)
	if lp.overList {
		lp.body = nextItem(lp.label, lp.body)
	}
	if node := s.get("until"); node != nil {
		if sym := c.scope.symbols[name.Text]; sym != nil && sym.members != nil {
			c.scope = sym.members
			defer func() { c.scope = sym.members.parent }()
		}
		lp.until, _ = c.operand(node, lp.label.part("last"))
	}
}

func (lp *loop) run(m *machine) bool {
	count, ok := lp.readCount(m)
	return ok && lp.runPasses(m, count)
}

// readCount returns the number of passes, or the most there can be if none is stated.
func (lp *loop) readCount(m *machine) (int64, bool) {
	if lp.count == nil {
		return math.MaxInt64, true
	}
	start := m.Pos()
	count, ok := lp.count(m)
	if ok && (count < 0 || count > maxPasses) {
		return 0, m.fail(lp.label, start, "cannot have %d items", count)
	}
	// Fail now, and not after all the passes that lead up to the limit.
	runsToCount := lp.while == nil && lp.until == nil
	if ok && runsToCount && lp.innerPasses > 0 && count*(1+lp.innerPasses) > maxPasses {
		return 0, m.fail(lp.label, start, tooManyItems)
	}
	return count, ok
}

func (lp *loop) runPasses(m *machine, count int64) bool {
	for i := range count {
		if lp.toEnd && lp.atEnd(m) {
			break
		}
		start := m.Pos()
		if !lp.beginPass(m, i) {
			return false
		}
		if lp.while != nil {
			if more, ok := lp.while(m); !ok || more == 0 {
				return ok
			}
		}
		if !lp.body(m) {
			return false
		}
		if lp.until != nil {
			if last, ok := lp.until(m); !ok || last != 0 {
				return ok
			}
		}
		if m.Pos() == start && !lp.overList && lp.count == nil {
			return m.fail(lp.label, start, "an item takes no bits, so the list would never end")
		}
	}
	return true
}

// atEnd reports whether no more than the zeros that fill a last byte are left.
func (lp *loop) atEnd(m *machine) bool {
	if lp.overList {
		return len(m.items) == 0
	}
	if !m.onlyPadding() {
		return false
	}
	pos := m.Pos()
	rest := m.take(m.Left(), lp.msbFirst)
	m.Seek(pos)
	return rest == 0
}

func (lp *loop) beginPass(m *machine, i int64) bool {
	if !m.charge(lp.label, lp.weight) {
		return false
	}
	m.carried = m.carried[:0]
	for _, c := range lp.carries {
		value := m.registers[c.to]
		if i == 0 {
			value = 0
		} else if m.set[c.from] {
			value = m.registers[c.from]
		}
		m.carried = append(m.carried, value)
	}
	for r := lp.first; r < lp.last; r++ {
		m.registers[r], m.set[r] = 0, false
	}
	for j, c := range lp.carries {
		m.registers[c.to] = m.carried[j]
	}
	m.registers[lp.index] = i
	return true
}

// arrayFor returns the length of a short list of numbers in a record, or else 0.
func (c *compiler) arrayFor(s *spec, count *source.Node) int {
	if c.record == nil || c.inList || s.family&numeric == 0 || count == nil || s.has("history", "while", "until") {
		return 0
	}
	if n, ok := formula.ParseInteger(count.Text); ok && n > 0 && n <= maxArray {
		return int(n)
	}
	return 0
}

// addArray gives each item of a list a register and a column of its own.
func (c *compiler) addArray(name *source.Node, s *spec, lp *loop, item *symbol, length int) {
	first, firstColumn := c.program.registers, c.columnCount()
	for i := range length {
		itemName := *name
		itemName.Text += "[" + strconv.Itoa(i) + "]"
		register := c.newRegister()
		c.addColumn(&itemName, s, &symbol{cell: &cell{register: register, kind: item.kind}, mark: register, roles: item.roles}, item.field)
	}
	c.markPosition(s, firstColumn)
	body := lp.body
	lp.body = func(m *machine) bool {
		ok := body(m)
		to := first + int(m.registers[lp.index])
		m.registers[to], m.set[to] = m.registers[item.register], m.set[item.register]
		return ok
	}
}
