package program

import (
	"slices"

	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

const maxDepth = 64

// recursion is a group that may contain itself. Its fields are compiled once,
// and an inner level borrows their registers.
type recursion struct {
	fields  *source.Node
	record  *record
	levels  int
	inValue bool

	body step
	// The registers from first up to last are those of one level.
	first, last int
	weight      int
}

// slot is the content of one register.
type slot struct {
	value int64
	set   bool
	text  string
}

// members compiles the fields of a group.
func (c *compiler) members(l label, s *spec) step {
	fields := s.get("fields")
	for _, r := range c.recursions {
		if r.fields == fields && r.inValue == c.inValue {
			return c.innerLevel(r, l, s)
		}
	}
	node := s.get("max_depth")
	if node == nil {
		return c.list(fields)
	}
	if fields == nil {
		node.Fail(`add "fields"`, "a group without fields cannot contain itself")
	}
	r := &recursion{fields: fields, record: c.record, inValue: c.inValue, levels: int(c.integer(node, 1, maxDepth)), first: c.program.registers}
	c.recursions = append(slices.Clip(c.recursions), r)
	// Any way back to the types around it leads through this one, and so has a limit.
	c.expanding = nil
	size := c.size
	r.body = c.list(fields)
	r.last = c.program.registers
	r.weight = c.size - size
	return r.body
}

func (c *compiler) innerLevel(r *recursion, l label, s *spec) step {
	if c.record != r.record {
		s.at.Fail("put the group with the role beside the inner levels, not around them", "this %s would lie inside itself", c.record.role)
	}
	return func(m *machine) bool {
		if m.depth+1 >= r.levels {
			return m.fail(l, m.Pos(), "is nested more than %d deep", r.levels)
		}
		return m.charge(l, r.weight) && r.descend(m)
	}
}

// descend reads an inner level, and leaves the outer one's values as they were.
func (r *recursion) descend(m *machine) bool {
	base := len(m.outerLevels)
	for i := r.first; i < r.last; i++ {
		saved := slot{value: m.registers[i], set: m.set[i]}
		if i < len(m.texts) {
			saved.text = m.texts[i]
		}
		m.outerLevels = append(m.outerLevels, saved)
		m.registers[i], m.set[i] = 0, false
	}
	roles, has := m.roles, m.has

	m.depth++
	ok := r.body(m)
	m.depth--

	if r.record != nil && r.record.role != roleSnapshot {
		m.roles, m.has = roles, has
	}
	for i, saved := range m.outerLevels[base:] {
		m.registers[r.first+i], m.set[r.first+i] = saved.value, saved.set
		if r.first+i < len(m.texts) {
			m.texts[r.first+i] = saved.text
		}
	}
	m.outerLevels = m.outerLevels[:base]
	return ok
}
