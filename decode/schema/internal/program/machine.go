// Package program compiles a description to closures, and runs them over
// messages. Every field has a register; a role copies a value to where the
// message model needs it, and a record gathers registers when its group ends.
package program

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"github.com/tickscope/tickscope/decode"
)

// Undescribed names the tree's leaf for bytes that the description leaves out.
const Undescribed = "undescribed"

// Limits on one message.
const (
	maxPasses = 1 << 16
	// maxWork bounds the passes of all repeats, each weighed by its size.
	maxWork     = 1 << 22
	maxInterned = 256
)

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

	snapshot decode.Snapshot
	store    store
	interned map[string]string
	buffer   []byte
	carried  []int64
	kinds    []string
}

// reading is what starts afresh with each message.
type reading struct {
	data []byte
	// pos and end are bit offsets. exact says that no padding comes before end.
	pos, end int
	exact    bool
	dir      decode.Direction
	packet   *decode.Packet
	tree     *decode.Tree
	err      *decode.Error

	passes, work         int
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
	m.err = &decode.Error{Field: l.path, Bit: bit, Reason: fmt.Sprintf(format, args...)}
	return false
}

func (m *machine) tooShort(l label, bits int) bool {
	return m.fail(l, m.pos, "needs %d bits, and %d are left", bits, m.end-m.pos)
}

// take reads 0 to 64 bits, which the caller knows to be there.
func (m *machine) take(n int, msbFirst bool) uint64 {
	data, shift := m.data[m.pos>>3:], m.pos&7
	m.pos += n
	if len(data) < 9 {
		var padded [9]byte
		copy(padded[:], data)
		data = padded[:]
	}
	if msbFirst {
		return (binary.BigEndian.Uint64(data)<<shift | uint64(data[8])>>(8-shift)) >> (64 - n)
	}
	return (binary.LittleEndian.Uint64(data)>>shift | uint64(data[8])<<(64-shift)) & lowBits(n)
}

func lowBits(n int) uint64 { return math.MaxUint64 >> (64 - n) }

// skipTo passes over bits that mean nothing to the description.
func (m *machine) skipTo(pos int, name string) {
	if pos > m.pos && m.tree != nil {
		size := strconv.Itoa(pos-m.pos) + " bits"
		if (pos-m.pos)%8 == 0 {
			size = strconv.Itoa((pos-m.pos)/8) + " B"
		}
		m.tree.Add(name, m.pos, pos, size)
	}
	m.pos = pos
}

func (m *machine) align(l label, bits int) bool {
	padding := (bits - m.pos%bits) % bits
	if padding > m.end-m.pos {
		return m.tooShort(l, padding)
	}
	m.skipTo(m.pos+padding, "padding")
	return true
}

// onlyPadding reports whether what is left can be the filling of a last byte.
func (m *machine) onlyPadding() bool { return m.pos == m.end || !m.exact && m.end-m.pos < 8 }

// finishPart passes over what the fields of a message or sized group left unread.
func (m *machine) finishPart(l label, strict bool) bool {
	if m.onlyPadding() {
		m.skipTo(m.end, "padding")
		return true
	}
	if strict {
		return m.fail(l, m.pos, "%d bits are left over", m.end-m.pos)
	}
	m.undescribed = true
	m.skipTo(m.end, Undescribed)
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
		if m.tree == nil {
			return body(m)
		}
		m.tree.Open(l.text(m), m.pos)
		ok := body(m)
		m.tree.Close(m.pos)
		return ok
	}
}
