package filter

import (
	"cmp"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode"
)

// value is the result of part of an expression. The zero value is absent.
type value struct {
	kind kind
	// whole says that bits holds the number too, as an int64 or a uint64.
	whole  bool
	bits   int64
	number float64
	text   string
	// ref is a list, an object or fields, within the record.
	ref reflect.Value
}

// scope is what names refer to: the record, and the element that # stands for.
type scope struct{ record, element reflect.Value }

func text(s string) value   { return value{kind: kindText, text: s} }
func integer(n int64) value { return value{kind: kindNumber, whole: true, bits: n, number: float64(n)} }
func unsigned(n uint64) value {
	return value{kind: kindNumber, whole: true, bits: int64(n), number: float64(n)}
}

// exactUpTo is the largest number below which a float64 holds every integer.
const exactUpTo = 1 << 53

// float treats what is not a number as absent, so that no comparison holds for it.
func float(f float64) value {
	switch {
	case math.IsNaN(f):
		return value{}
	case f == math.Trunc(f) && math.Abs(f) <= exactUpTo:
		return integer(int64(f))
	}
	return value{kind: kindNumber, number: f}
}

func boolean(b bool) value {
	if b {
		return value{kind: kindBool, bits: 1}
	}
	return value{kind: kindBool}
}

func (v value) isTrue() bool { return v.bits != 0 }

func fieldsIn(ref reflect.Value) *decode.Fields {
	fields, _ := reflect.TypeAssert[*decode.Fields](ref.Addr())
	return fields
}

// field returns one of a protocol's values as the JSON has it.
func (v value) field(name string) value {
	if v.kind != kindFields {
		return value{}
	}
	fields := fieldsIn(v.ref)
	if fields.IsZero() {
		return value{}
	}
	i := fields.Layout.Index(name)
	if !fields.Known(i) {
		return value{}
	}
	switch described := &fields.Layout.Fields[i]; described.Kind {
	case decode.KindText:
		return text(fields.TextAt(i))
	case decode.KindUint:
		return unsigned(uint64(fields.Raw[i]))
	case decode.KindFloat:
		return float(described.Number(fields.Raw[i]))
	default:
		return integer(fields.Raw[i])
	}
}

// compare orders two values, if they are present and of one sort.
func compare(a, b value) (order int, ok bool) {
	if a.kind != b.kind || a.kind == kindAbsent || a.hasItems() {
		return 0, false
	}
	switch {
	case a.kind == kindNumber && a.number == b.number && a.whole && b.whole:
		// Large integers can differ though their floats do not. Both have the same sign.
		return cmp.Compare(uint64(a.bits), uint64(b.bits)), true
	case a.kind == kindNumber && (a.isSingleOf(b) || b.isSingleOf(a)):
		return 0, true
	case a.kind == kindNumber:
		return cmp.Compare(a.number, b.number), true
	}
	return cmp.Or(cmp.Compare(a.bits, b.bits), strings.Compare(a.text, b.text)), true
}

// isSingleOf reports whether v is what a 32-bit float makes of other, as
// 0.10000000149011612 is of 0.1. Records do not say how wide a float was on the
// wire, but only a widened one has such a tail of digits.
func (v value) isSingleOf(other value) bool {
	if v.whole || float64(float32(other.number)) != v.number {
		return false
	}
	return strconv.FormatFloat(v.number, 'e', -1, 32) != strconv.FormatFloat(v.number, 'e', -1, 64)
}

func equal(a, b value) bool {
	order, ok := compare(a, b)
	return ok && order == 0
}

// calculate returns nothing where an operand is absent or there is no result.
func calculate(operator string, a, b value) value {
	if a.kind != kindNumber || b.kind != kindNumber {
		return value{}
	}
	if exact, ok := calculateLarge(operator, a, b); ok {
		return exact
	}
	switch operator {
	case "+":
		return float(a.number + b.number)
	case "-":
		return float(a.number - b.number)
	case "*":
		return float(a.number * b.number)
	case "**", "^":
		return float(math.Pow(a.number, b.number))
	case "/":
		if b.number == 0 {
			return value{}
		}
		return float(a.number / b.number)
	case "%":
		return float(math.Mod(a.number, b.number))
	}
	if !a.whole || !b.whole {
		return value{}
	}
	x, y := uint64(a.bits), uint64(b.bits)
	switch operator {
	case "&", "bitand":
		return unsigned(x & y)
	case "|", "bitor":
		return unsigned(x | y)
	case "bitxor":
		return unsigned(x ^ y)
	case "bitshl":
		return unsigned(x << y)
	default:
		return unsigned(x >> y)
	}
}

// calculateLarge is exact for integers that are too large for floats, if the result fits 64 bits.
func calculateLarge(operator string, a, b value) (result value, ok bool) {
	if !a.whole || !b.whole || max(math.Abs(a.number), math.Abs(b.number)) < exactUpTo {
		return value{}, false
	}
	x, y := a.big(), b.big()
	switch {
	case operator == "+":
		x.Add(x, y)
	case operator == "-":
		x.Sub(x, y)
	case operator == "*":
		x.Mul(x, y)
	case operator == "%" && y.Sign() != 0:
		x.Rem(x, y)
	default:
		return value{}, false
	}
	if x.IsInt64() {
		return integer(x.Int64()), true
	}
	return unsigned(x.Uint64()), x.IsUint64()
}

func (v value) big() *big.Int {
	if v.number < 0 {
		return big.NewInt(v.bits)
	}
	return new(big.Int).SetUint64(uint64(v.bits))
}
