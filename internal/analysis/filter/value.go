package filter

import (
	"cmp"
	"math"
	"reflect"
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

// float treats what is not a number as absent, so that no comparison holds for it.
func float(f float64) value {
	const exactUpTo = 1 << 53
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
	// Large integers can differ though their floats do not.
	order = cmp.Compare(a.number, b.number)
	if order == 0 && a.whole == b.whole {
		order = cmp.Compare(a.bits, b.bits)
	}
	return cmp.Or(order, strings.Compare(a.text, b.text)), true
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
