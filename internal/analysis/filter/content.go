package filter

import (
	"encoding/hex"
	"math"
	"reflect"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/tickscope/tickscope/decode"
)

// contentShape is that of a message's content and of every part of it. Only a
// record shows what sort of value each is.
var contentShape = newContentShape()

func newContentShape() *shape {
	s := &shape{kind: kindContent, read: func(v reflect.Value) value { return contentValue(contentIn(v)) }}
	s.element = s
	return s
}

func contentIn(ref reflect.Value) *decode.Value {
	content, _ := reflect.TypeAssert[*decode.Value](ref.Addr())
	return content
}

// contentValue treats null as absent. For a list or an object, ref is its items.
func contentValue(content *decode.Value) value {
	switch content.Type {
	case decode.ValueBool:
		return boolean(content.Raw != 0)
	case decode.ValueInt:
		return integer(content.Raw)
	case decode.ValueUint:
		return unsigned(uint64(content.Raw))
	case decode.ValueFloat:
		return float(math.Float64frombits(uint64(content.Raw)))
	case decode.ValueText:
		return text(content.Text)
	case decode.ValueList:
		return value{kind: kindList, ref: reflect.ValueOf(&content.Items).Elem()}
	case decode.ValueObject:
		return value{kind: kindObject, ref: reflect.ValueOf(&content.Items).Elem()}
	default:
		return value{}
	}
}

// hasItems reports whether a value that is a list or content has any to go through.
func (v value) hasItems() bool { return v.kind == kindList || v.kind == kindObject }

// contentPart compiles content.name and content[0].
func contentPart(parent term, index value) term {
	return term{shape: contentShape, eval: func(in scope) value {
		v := parent.eval(in)
		if v.kind == kindList && index.whole {
			return element(v.ref, contentShape, index.bits)
		}
		if v.kind != kindObject || index.kind != kindText {
			return value{}
		}
		for i := range v.ref.Len() {
			if item := contentIn(v.ref.Index(i)); item.Key == index.text {
				return contentValue(item)
			}
		}
		return value{}
	}}
}

// anyText reports whether text, or any text at any depth of some content, passes a test.
func (v value) anyText(test func(string) bool) bool {
	if !v.hasItems() {
		return v.kind == kindText && test(v.text)
	}
	for i := range v.ref.Len() {
		if contentValue(contentIn(v.ref.Index(i))).anyText(test) {
			return true
		}
	}
	return false
}

func contentLength(operand term) term {
	return term{shape: numberShape, eval: func(in scope) value {
		switch v := operand.eval(in); {
		case v.hasItems():
			return integer(int64(v.ref.Len()))
		case v.kind == kindText:
			return textLength(v)
		}
		return value{}
	}}
}

// hexBytes compiles hex("de ad"), which is those bytes as text.
func (c *compiler) hexBytes(node ast.Node, operand term) term {
	if !c.check(node, operand.constant && operand.shape.kind == kindText, `hex takes fixed text, as in hex("de ad be ef")`) {
		return nothing
	}
	digits := strings.NewReplacer(" ", "", ":", "", "0x", "").Replace(operand.eval(scope{}).text)
	data, err := hex.DecodeString(digits)
	if !c.check(usage{node}, err == nil && len(data) > 0, "hex takes two hex digits for each byte") {
		return nothing
	}
	return constant(textShape, text(string(data)))
}

// payloadMember is the bytes of a record as text to search. It is the one member that the JSON lacks.
func payloadMember(of reflect.Type, field string, toBytes func(string) string) member {
	found, _ := of.FieldByName(field)
	read := func(v reflect.Value) value { return text(toBytes(v.String())) }
	return member{name: "payload", index: found.Index, shape: &shape{kind: kindText, read: read}}
}

func fromHex(digits string) string {
	data, _ := hex.DecodeString(digits) // A record's data is always hex.
	return string(data)
}
