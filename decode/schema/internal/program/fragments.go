package program

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Limits on the fragments of one connection.
const (
	maxFragments = 256
	maxHeld      = 512
	maxHeldBytes = 1 << 20
	// A fragment waits while maxFragmentAge other messages begin, or half the range of their ids.
	maxFragmentAge = 256
)

// fragments is a compiled key "fragments".
type fragments struct {
	label label
	// Either count or last is nil. Without id, the fragments share their sequence.
	index, count, last, id operand
	idWidth                int
	// register and the two after it hold the index, count and id of the fragment at hand.
	register int
}

// series is the fragmented messages of one group in one direction.
type series struct {
	of  *fragments
	dir decode.Direction
}

// piece is a fragment that waits for the others.
type piece struct {
	series
	id, index int64
	// count is 0 if this fragment does not tell it.
	count int64
	// born is the clock of its direction when it came.
	born int64
	data []byte
}

// assembly is the fragments that wait. The list is never changed in place, so that
// a copy of the state is a whole one.
type assembly struct {
	pieces []piece
	// clocks count how often the id has changed, in each direction.
	clocks, lastIDs [2]int64
}

func (c *compiler) fragments(node *source.Node, l label) *fragments {
	node.Allow(`"fragments"`, "index", "count", "last", "id")
	if node.Get("index") == nil || (node.Get("count") == nil) == (node.Get("last") == nil) {
		node.Fail("write the like of {index: fragment_id, count: fragment_count}", `fragments need "index", and either "count" or "last"`)
	}
	if c.record != nil {
		node.Fail("give the role to a group inside this one", "fragments cannot be joined inside this %s", c.record.role)
	}
	f := &fragments{label: l, register: c.newRegister(), idWidth: c.program.traits.SeqBits}
	c.newRegister()
	c.newRegister()
	if id := node.Get("id"); id != nil {
		var sym *symbol
		f.id, sym = c.operand(id, l.part("id"))
		f.idWidth = sym.width
	} else if !c.stated.holds(roleSequence) {
		node.Fail(`add "id", or give an earlier field the role sequence`, "nothing says which fragments belong together")
	}
	f.index, _ = c.operand(node.Get("index"), l.part("index"))
	if count := node.Get("count"); count != nil {
		f.count, _ = c.operand(count, l.part("count"))
	} else {
		f.last, _ = c.operand(node.Get("last"), l.part("last"))
	}
	return f
}

// locate finds out which fragment the bytes are. That needs no key.
func (f *fragments) locate(m *machine) bool {
	id, ok := m.roles[roleSequence].value, true
	if f.id != nil {
		id, ok = f.id(m)
	} else if !m.has.holds(roleSequence) {
		return m.fail(f.label, m.Pos(), "fragments need a sequence, and this packet has none")
	}
	if !ok {
		return false
	}
	index, ok := f.index(m)
	if !ok {
		return false
	}
	count, ok := f.readCount(m, index)
	if !ok {
		return false
	}
	if index < 0 || count < 0 || (count > 0 && index >= count) || max(index+1, count) > maxFragments {
		return m.fail(f.label, m.Pos(), "cannot be fragment %d of %d; the first is 0, and there may be %d", index, count, maxFragments)
	}
	m.registers[f.register] = index
	m.registers[f.register+1] = count
	m.registers[f.register+2] = id
	if f.id == nil {
		m.packet.Part = int(index)
	}
	return true
}

// readCount returns 0 if the fragment does not tell how many there are.
func (f *fragments) readCount(m *machine, index int64) (count int64, ok bool) {
	if f.count != nil {
		count, ok = f.count(m)
		if count == 0 && index == 0 {
			// Many games write no count for a whole message.
			count = 1
		}
		return count, ok
	}
	last, ok := f.last(m)
	if last == 0 {
		return 0, ok
	}
	return index + 1, ok
}

// joining returns the step that keeps a fragment, and reads the message once it is whole.
func (f *fragments) joining(w *wrapper, body step) step {
	return func(m *machine) bool {
		a := &m.state.assembly
		p := piece{series: series{f, m.dir}, index: m.registers[f.register], count: m.registers[f.register+1], id: m.registers[f.register+2]}
		if p.id != a.lastIDs[m.dir] {
			a.lastIDs[m.dir] = p.id
			a.clocks[m.dir]++
		}
		if p.count == 1 {
			return body(m)
		}
		p.born = a.clocks[m.dir]
		p.data = slices.Clone(m.Rest())
		if m.Tree != nil {
			m.Tree.Add("fragment", m.Pos(), m.Pos()+m.Left(), words.Count(len(p.data), "byte"))
		}
		m.work += len(a.pieces)
		whole, complete := a.add(p)
		if !complete {
			m.Seek(m.Pos() + m.Left())
			m.addKind("fragment")
			return true
		}
		m.joined = true
		ok := m.inDerived(w, "reassembled", whole, body)
		m.joined = false
		return ok
	}
}

func (p *piece) sameMessage(other *piece) bool { return p.series == other.series && p.id == other.id }

// add keeps a fragment, or returns the message that it completes.
func (a *assembly) add(p piece) (whole []byte, complete bool) {
	var own, others []piece
	count := p.count
	for _, held := range a.pieces {
		contradicts := p.count > 0 && (held.index >= p.count || (held.count > 0 && held.count != p.count))
		switch {
		case a.clocks[held.dir]-held.born > held.of.patience():
		case !held.sameMessage(&p):
			others = append(others, held)
		case held.index != p.index && !contradicts:
			own = append(own, held)
			count = max(count, held.count)
		}
	}
	own = append(own, p)
	slices.SortFunc(own, func(a, b piece) int { return int(a.index - b.index) })
	if int64(len(own)) != count || own[len(own)-1].index != count-1 {
		a.pieces = newest(append(others, own...))
		return nil, false
	}
	a.pieces = others
	for _, part := range own {
		whole = append(whole, part.data...)
	}
	return whole, true
}

// patience keeps a fragment from joining those of a later message with the same id.
func (f *fragments) patience() int64 {
	if f.idWidth == 0 {
		return maxFragmentAge
	}
	return int64(min(maxFragmentAge, lowBits(f.idWidth)/2))
}

// newest returns as many of the last pieces as may be held.
func newest(pieces []piece) []piece {
	size := 0
	for i, p := range slices.Backward(pieces) {
		size += len(p.data)
		if size > maxHeldBytes || len(pieces)-i > maxHeld {
			return slices.Clone(pieces[i+1:])
		}
	}
	return pieces
}
