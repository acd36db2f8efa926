// Package program compiles a description to closures, and runs them over
// messages. Every field has a register; a role copies a value to where the
// message model needs it, and a record gathers registers when its group ends.
package program

import (
	"math"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/values"
)

// Undescribed names the tree's leaf for bytes that the description leaves out.
const Undescribed = "undescribed"

const maxInterned = 256

// The registers that expressions know by name, and no field owns.
const (
	rawRegister = iota
	senderRegister
	channelRegister
	remainingRegister
	fixedRegisters
)

// step decodes one part of a message. After false, the machine holds the error.
type step func(*machine) bool

// operand yields a number, by reading or by computing it.
type operand func(*machine) (int64, bool)

// machine decodes the messages of one connection.
type machine struct {
	program *Program
	// state and memory last from one message to the next.
	state  state
	memory memory

	reading
	registers []int64
	// set tells which registers have a value; texts holds those of strings.
	set   []bool
	texts []string
	roles [roleCount]counted
	// outerLevels holds the registers of a recursive type while an inner level has them.
	outerLevels []slot

	snapshot decode.Snapshot
	store    store
	interned map[string]string
	buffer   []byte
	bytes    []byte
	carried  []int64
	kinds    []string

	// builders has one for each payload format inside another.
	builders []*values.Builder
	captured [][]byte
	sealed   sealed
	usedKeys [][2]usedKey
}

// reading is what starts afresh with each message.
type reading struct {
	decode.Reader
	// exact says that no padding comes before the reader's end.
	exact  bool
	dir    decode.Direction
	packet *decode.Packet

	budget
	// depth counts the inner levels of recursive types that are being read.
	depth int
	// value is the part of the content that is being read, and items what is left of the list.
	value *decode.Value
	items []decode.Value
	// selectedBits sums the widths of the numbers taken from the content.
	selectedBits int
	// draft holds the value if the program decoded it, from the bit draftStart on.
	// drafts counts the builders in use.
	draft              *values.Builder
	draftStart, drafts int

	// outerMessage is the place in the packet of the message being read, or -1.
	// carriedMessage says that a transport listed it, and joined that it came in fragments.
	outerMessage           int
	carriedMessage, joined bool
	lastKind               string
	// choseKey says that an encrypted group was reached, and opened that a key opened it.
	choseKey, opened bool

	has                  roleSet
	eventName, eventText string

	firstInput int
	// statedWidth is that of the last integer whose width the message gave.
	statedWidth int
	// unreadable says why reading stopped, if the message is not to blame.
	unreadable string
	// changedSettings is set once the settings are a copy that may be changed.
	changedSettings bool
	// constantBits and undescribed tell detection how well the message fits.
	constantBits int
	undescribed  bool
}

// label names a field: by its path in errors, and by its own name in the tree.
type label struct {
	name, path string
	// index is the register that numbers it in its list, or 0.
	index int
}

func (l label) text(m *machine) string {
	if l.index == 0 {
		return l.name
	}
	return l.name + "[" + strconv.FormatInt(m.registers[l.index], 10) + "]"
}

// part labels something that is read on a field's behalf, such as its length.
func (l label) part(what string) label {
	return label{name: l.name + " " + what, path: l.path + " " + what}
}

func (m *machine) fail(l label, bit int, format string, args ...any) bool {
	m.Fail(l.path, bit, format, args...)
	return false
}

func (m *machine) tooShort(l label, bits int) bool {
	return m.fail(l, m.Pos(), "needs %d bits, and %d are left", bits, m.Left())
}

// take reads 0 to 64 bits, which the caller knows to be there.
func (m *machine) take(n int, msbFirst bool) uint64 {
	if msbFirst {
		return m.TakeBig(n)
	}
	return m.TakeLittle(n)
}

func lowBits(n int) uint64 { return math.MaxUint64 >> (64 - n) }

// skipTo passes over bits that mean nothing to the description.
func (m *machine) skipTo(pos int, name string) {
	if pos > m.Pos() && m.Tree != nil {
		size := strconv.Itoa(pos-m.Pos()) + " bits"
		if (pos-m.Pos())%8 == 0 {
			size = strconv.Itoa((pos-m.Pos())/8) + " B"
		}
		m.Tree.Add(name, m.Pos(), pos, size)
	}
	m.Seek(pos)
}

func (m *machine) skipRest(name string) { m.skipTo(m.Pos()+m.Left(), name) }

func (m *machine) align(l label, bits int) bool {
	padding := (bits - m.Pos()%bits) % bits
	if padding > m.Left() {
		return m.tooShort(l, padding)
	}
	m.skipTo(m.Pos()+padding, "padding")
	return true
}

// onlyPadding reports whether what is left can be the filling of a last byte.
func (m *machine) onlyPadding() bool { return m.Left() == 0 || (!m.exact && m.Left() < 8) }

// finishPart passes over what the fields of a message or sized group left unread.
func (m *machine) finishPart(l label, strict bool) bool {
	if m.onlyPadding() {
		m.skipRest("padding")
		return true
	}
	if strict {
		return m.fail(l, m.Pos(), "%d bits are left over", m.Left())
	}
	m.undescribed = true
	m.skipRest(Undescribed)
	return true
}

// intern spares a text that is sent again and again its allocation.
func (m *machine) intern(text []byte) string {
	const longest = 256
	if known, ok := m.interned[string(text)]; ok {
		return known
	}
	fresh := string(text)
	if len(m.interned) == maxInterned {
		clear(m.interned)
	}
	if len(fresh) <= longest {
		m.interned[fresh] = fresh
	}
	return fresh
}

func sequenceOf(steps []step) step {
	if len(steps) == 1 {
		return steps[0]
	}
	return func(m *machine) bool {
		for _, s := range steps {
			if !s(m) {
				return false
			}
		}
		return true
	}
}

// inGroup shows what a step reads as one group of the tree.
func inGroup(l label, body step) step {
	return func(m *machine) bool {
		if m.Tree == nil {
			return body(m)
		}
		m.Tree.Open(l.text(m), m.Pos())
		ok := body(m)
		m.Tree.Close(m.Pos())
		return ok
	}
}
