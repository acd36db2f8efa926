package variant

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/text/words"
)

// maxText bounds a value as text, in bytes.
const maxText = 200

// Encoded is a value that has been checked, and is decoded only on demand. It
// points into the message.
type Encoded struct {
	Type *Type
	// Count bounds the number of values that [Encoded.Value] builds, within a factor of two.
	Count int

	dialect *Dialect
	framing framing
	data    []byte
}

// framing is what comes before the body of a value.
type framing uint8

const (
	fullHeader framing = iota
	compactHeader
	noHeader
)

// Size returns the number of bytes on the wire.
func (e Encoded) Size() int { return len(e.data) }

// HasFullHeader reports whether the value starts with four bytes that name its type.
func (e Encoded) HasFullHeader() bool { return e.framing == fullHeader }

// Value returns the value in the shape of JSON.
func (e Encoded) Value() decode.Value {
	switch {
	case e.framing == noHeader:
		return decode.Object(decode.Text(hex.EncodeToString(e.data)).Named(e.Type.Name))
	case e.Type.form == formBool:
		return decode.Bool(e.Number(0) != 0)
	case e.framing == compactHeader:
		return decode.Int(e.Number(0))
	}
	r := decode.NewReader(e.data, nil)
	v := reader{Reader: &r, dialect: e.dialect, build: true}
	_, value := v.full()
	return value
}

// Kind tells whether the type is made of integers or floats, or else is best kept as text.
func (t *Type) Kind() decode.Kind {
	switch {
	case t.form != formBool && t.form != formNumber && t.form != formTuple:
		return decode.KindText
	case t.number.isFloat():
		return decode.KindFloat
	}
	return decode.KindInt
}

// Width returns the number of fields that the type takes in a layout.
func (t *Type) Width() int {
	if t.form == formTuple {
		return len(t.Parts)
	}
	return 1
}

// Number returns one of the numbers of a value that is not text, as a raw value of its kind.
func (e Encoded) Number(i int) int64 {
	if e.framing == compactHeader && e.Type.form == formBool {
		return int64(e.data[0] >> 7)
	}
	body := e.data[1:]
	if e.framing == fullHeader {
		body = e.data[4:]
	}
	size := len(body) / e.Type.Width()
	return rawNumber(body[i*size:][:size], e.Type.number)
}

func rawNumber(data []byte, n number) int64 {
	switch len(data) {
	case 1:
		return int64(int8(data[0]))
	case 2:
		return int64(int16(binary.LittleEndian.Uint16(data)))
	case 4:
		bits := binary.LittleEndian.Uint32(data)
		if n.isFloat() {
			return decode.RawFloat(float64(math.Float32frombits(bits)))
		}
		return int64(int32(bits))
	case 8:
		return int64(binary.LittleEndian.Uint64(data))
	}
	return 0
}

func numberValue(data []byte, n number) decode.Value {
	if n.isFloat() {
		return decode.Value{Type: decode.ValueFloat, Raw: rawNumber(data, n)}
	}
	return decode.Int(rawNumber(data, n))
}

// Text returns a string as it is, and any other value as [Encoded.String] does. Both are cut to a line.
func (e Encoded) Text() string {
	if e.Type.form == formString || e.Type.form == formName {
		size := int(binary.LittleEndian.Uint32(e.data[4:]) &^ topBit)
		return shorten(string(e.data[8:][:min(size, maxText+1)]))
	}
	return e.String()
}

// String returns the value for people to read, cut to a line.
func (e Encoded) String() string {
	switch {
	case e.Type.form == formString || e.Type.form == formName:
		return strconv.Quote(e.Text())
	case e.Type.form == formTuple:
		return e.tupleText()
	case len(e.data) > maxText:
		return e.Type.Name + ", " + words.Count(len(e.data), "byte")
	}
	value := e.Value()
	return shorten(string(value.AppendJSON(nil)))
}

func (e Encoded) tupleText() string {
	field := decode.Field{Kind: e.Type.Kind()}
	numbers := make([]string, e.Type.Width())
	for i := range numbers {
		if field.Kind == decode.KindFloat {
			numbers[i] = strconv.FormatFloat(field.Number(e.Number(i)), 'g', 7, 64)
		} else {
			numbers[i] = strconv.FormatInt(e.Number(i), 10)
		}
	}
	return e.Type.Name + "(" + strings.Join(numbers, ", ") + ")"
}

func shorten(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText], "") + "…"
}
