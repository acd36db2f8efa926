package program

import (
	"math"
	"math/bits"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

// orders are the bit order and byte order in force.
type orders struct{ msbFirst, bigEndian bool }

// with applies the keys of a description or field. Either implies the other.
func (o orders) with(bitOrder, byteOrder *source.Node, top bool) orders {
	if bitOrder != nil {
		o.msbFirst = bitOrder.OneOf("bit order", "lsb_first", "msb_first") == 1
		o.bigEndian = o.msbFirst
	}
	if byteOrder != nil {
		o.bigEndian = byteOrder.OneOf("byte order", "little", "big") == 1
		if top && bitOrder == nil {
			o.msbFirst = o.bigEndian
		}
	}
	return o
}

// setOrders applies a field's orders until the returned function is called.
func (c *compiler) setOrders(s *spec) (restore func()) {
	old := c.orders
	c.orders = old.with(s.get("bit_order"), s.get("byte_order"), false)
	if s.suffix != "" {
		c.orders.bigEndian = s.suffix == "be"
	}
	return func() { c.orders = old }
}

// swaps reports whether n bits have their bytes reversed. Byte order applies
// only to whole bytes; any other width is in the bit order.
func (o orders) swaps(n int) bool { return o.msbFirst != o.bigEndian && n%8 == 0 }

// read reads n bits that are known to be there.
func (o orders) read(m *machine, n int) uint64 {
	value := m.take(n, o.msbFirst)
	if o.swaps(n) {
		return bits.ReverseBytes64(value) >> (64 - n)
	}
	return value
}

// sign is a way to write negative numbers.
type sign uint8

const (
	unsigned sign = iota
	twosComplement
	zigzag
	signMagnitude
)

func signOf(s *spec) sign {
	switch {
	case s.has("sign"):
		return sign(1 + s.get("sign").OneOf("sign", "twos_complement", "zigzag", "magnitude"))
	case s.zigzag:
		return zigzag
	case s.signed:
		return twosComplement
	}
	return unsigned
}

func (s sign) apply(value uint64, width int) int64 {
	switch {
	case s == unsigned || width == 0:
		return int64(value)
	case s == twosComplement:
		return int64(value<<(64-width)) >> (64 - width)
	case s == zigzag:
		return int64(value>>1) ^ -int64(value&1)
	case value>>(width-1) != 0:
		return -int64(value & lowBits(width-1))
	}
	return int64(value)
}

// wire compiles the reading of a number. prepare, if not nil, runs first.
func (c *compiler) wire(l label, s *spec) (prepare step, read operand) {
	order, sign, width := c.orders, signOf(s), s.width
	switch {
	case s.family == familyComputed:
		return nil, func(*machine) (int64, bool) { return 0, true }
	case c.inValue:
		return nil, c.selectNumber(l, s)
	case s.family == familyVarint:
		return nil, c.varint(l, s)
	case s.has("width") == (width != 0):
		s.at.Fail(`write {type: uint, width: ...} or the like of u12`, `"width" and the types uint and int go together`)
	case width == 0:
		return c.sizedInteger(l, s)
	}
	float := s.family == familyFloat
	if !float && sign == unsigned && !order.swaps(width) {
		// Most fields are of this kind.
		return nil, func(m *machine) (int64, bool) {
			if width > m.Left() {
				return 0, m.tooShort(l, width)
			}
			return int64(m.take(width, order.msbFirst)), true
		}
	}
	return nil, func(m *machine) (int64, bool) {
		if width > m.Left() {
			return 0, m.tooShort(l, width)
		}
		value := order.read(m, width)
		if float {
			return decode.RawFloat(floatOf(value, width)), true
		}
		return sign.apply(value, width), true
	}
}

func (c *compiler) sizedInteger(l label, s *spec) (step, operand) {
	order, sign, register := c.orders, signOf(s), c.newRegister()
	size, _ := c.operand(s.get("width"), l.part("width"))
	prepare := func(m *machine) (ok bool) {
		m.registers[register], ok = size(m)
		return ok
	}
	return prepare, func(m *machine) (int64, bool) {
		width := m.registers[register]
		if width < 0 || width > 64 {
			return 0, m.fail(l, m.Pos(), "cannot be %d bits wide", width)
		}
		if int(width) > m.Left() {
			return 0, m.tooShort(l, int(width))
		}
		m.statedWidth = int(width)
		return sign.apply(order.read(m, int(width)), int(width)), true
	}
}

func (c *compiler) varint(l label, s *spec) operand {
	size := 8
	if node := s.get("group_bits"); node != nil {
		size = int(c.integer(node, 2, 33))
	}
	flagLow := s.get("more_bit").OneOf("bit", "highest", "lowest") == 1
	msbFirst, highFirst, sign, data := c.orders.msbFirst, s.suffix == "be", signOf(s), size-1
	return func(m *machine) (int64, bool) {
		start, value := m.Pos(), uint64(0)
		for width := 0; width < 64; width += data {
			if size > m.Left() {
				return 0, m.fail(l, start, "the varint runs past the end")
			}
			group := m.take(size, msbFirst)
			more, part := group>>data, group&lowBits(data)
			if flagLow {
				more, part = group&1, group>>1
			}
			needed := bits.Len64(part) + width
			if highFirst {
				needed, value = bits.Len64(value)+data, value<<data|part
			} else {
				value |= part << width
			}
			// The last group of a negative number is filled up with ones.
			if needed > 64 && sign != twosComplement {
				break
			}
			if more == 0 {
				return sign.apply(value, min(width+data, 64)), true
			}
		}
		return 0, m.fail(l, start, "the varint has more than 64 bits")
	}
}

func floatOf(value uint64, width int) float64 {
	switch width {
	case 64:
		return math.Float64frombits(value)
	case 32:
		return float64(math.Float32frombits(uint32(value)))
	}
	exponent, fraction := int(value>>10&31), float64(value&1023)
	magnitude := math.Ldexp(fraction+1024, exponent-25)
	switch {
	case exponent == 0:
		magnitude = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		magnitude = math.Inf(1)
	case exponent == 31:
		magnitude = math.NaN()
	}
	if value>>15 != 0 {
		return -magnitude
	}
	return magnitude
}
