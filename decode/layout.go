package decode

import (
	"math"
	"math/bits"
	"strconv"
)

// Layout names and types the values of an input, an entity or an event. It is
// shared, and never changes once in use.
type Layout struct {
	Fields []Field
}

// Field describes one value of a [Layout].
type Field struct {
	Name string
	Kind Kind
	Role Role
	// Scale and Offset turn the value into world units, or whatever Unit
	// names, such as "m" or "°". A Scale of 0 counts as 1.
	Scale, Offset float64
	Unit          string
	// BitNames names the bits of a bitmap, lowest first.
	BitNames []string
}

// Kind tells how to read a raw value.
type Kind uint8

// The kinds of value.
const (
	KindInt   Kind = iota // the raw value itself
	KindUint              // the raw value as a uint64
	KindFloat             // the bits of a float64; see [RawFloat]
	KindText              // no raw value: the text is kept beside it
)

// Role is what a field means to the analysis.
type Role uint8

// The roles of a field.
const (
	RoleNone    Role = iota
	RoleButtons      // an input's bitmap of pressed keys
	RoleX            // the three coordinates of a position
	RoleY
	RoleZ
)

// RawFloat returns the raw value that stands for f in a [KindFloat] field.
func RawFloat(f float64) int64 { return int64(math.Float64bits(f)) }

// Index returns the place of the named field, or -1.
func (l *Layout) Index(name string) int {
	for i := range l.Fields {
		if l.Fields[i].Name == name {
			return i
		}
	}
	return -1
}

// WithRole returns the place of the first field that has the role, or -1.
func (l *Layout) WithRole(role Role) int {
	for i := range l.Fields {
		if l.Fields[i].Role == role {
			return i
		}
	}
	return -1
}

// Number returns a raw value as the number that the protocol means by it.
func (f *Field) Number(raw int64) float64 {
	switch f.Kind {
	case KindUint:
		return float64(uint64(raw))
	case KindFloat:
		return math.Float64frombits(uint64(raw))
	default:
		return float64(raw)
	}
}

// Scaled returns a raw value in the field's unit.
func (f *Field) Scaled(raw int64) float64 {
	number := f.Number(raw)
	if f.Scale != 0 {
		// The conversion forbids a fused multiply-add, whose result would
		// differ between processors.
		number = float64(number * f.Scale)
	}
	if f.Offset != 0 {
		number += f.Offset
	}
	return number
}

// BitName returns the name of one bit of a bitmap, or "bit7" for lack of one.
func (f *Field) BitName(bit int) string {
	if bit < len(f.BitNames) && f.BitNames[bit] != "" {
		return f.BitNames[bit]
	}
	return "bit" + strconv.Itoa(bit)
}

// SetBits names the bits that are set in a bitmap. The result is never nil.
func (f *Field) SetBits(bitmap uint64) []string {
	names := make([]string, 0, bits.OnesCount64(bitmap))
	for ; bitmap != 0; bitmap &= bitmap - 1 {
		names = append(names, f.BitName(bits.TrailingZeros64(bitmap)))
	}
	return names
}
