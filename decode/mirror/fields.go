package mirror

import (
	"encoding/binary"
	"encoding/hex"
	"math"

	"github.com/tickscope/tickscope/decode"
)

// layout is the way in which a version of Mirror writes its fields.
type layout uint8

const (
	// The zero layout is today's.
	_ layout = iota
	// layoutBools, until January 2025, has two bools in place of the flags.
	layoutBools
	// layoutFixed, until August 2024, also has fixed widths in place of varints.
	layoutFixed
	layouts
)

// span is one field as it lies in a batch.
type span struct {
	start, end int
	// number is the value of a number, or else the length of the data that ends the field.
	number uint64
}

// cursor tries a layout on some bytes. Unlike a [decode.Reader] it builds no
// error, since a layout that does not fit is routine.
type cursor struct {
	data   []byte
	at     int
	failed bool
}

func (c *cursor) skip(size uint64) {
	if size > uint64(len(c.data)-c.at) {
		c.failed = true
		return
	}
	c.at += int(size)
}

func (c *cursor) little(size uint64) (number uint64) {
	start := c.at
	c.skip(size)
	for i, b := range c.data[start:c.at] {
		number |= uint64(b) << (8 * i)
	}
	return number
}

// varint reads SQLite 4's kind of varint, except that the long forms are little-endian.
func (c *cursor) varint() uint64 {
	switch first := c.little(1); {
	case first <= 240:
		return first
	case first <= 248:
		return 240 + 256*(first-241) + c.little(1)
	case first == 249:
		high := c.little(1)
		return 2288 + 256*high + c.little(1)
	default:
		return c.little(first - 247)
	}
}

func (c *cursor) id(l layout, fixedSize uint64) uint64 {
	if l == layoutFixed {
		return c.little(fixedSize)
	}
	return c.varint()
}

// counted skips data whose stated size is one more than its length, or 0 for null.
func (c *cursor) counted(stated uint64) (length uint64) {
	length = max(stated, 1) - 1
	c.skip(length)
	return length
}

const flagOwner, flagLocalPlayer = 1, 2

func (c *cursor) flags(l layout, firstBool, secondBool uint64) uint64 {
	if l < layoutBools {
		return c.little(1)
	}
	first := c.little(1)
	second := c.little(1)
	c.failed = c.failed || first > 1 || second > 1
	return first*firstBool | second*secondBool
}

func (c *cursor) floats(count uint64) (length uint64) {
	c.skip(4 * count)
	return 4 * count
}

func (c *cursor) read(t fieldType, l layout) uint64 {
	switch t {
	case typeByte:
		return c.little(1)
	case typeHash:
		return c.little(2)
	case typeID:
		return c.id(l, 4)
	case typeLongID:
		return c.id(l, 8)
	case typeSeconds:
		return c.little(8)
	case typeVector:
		return c.floats(3)
	case typeRotation:
		return c.floats(4)
	case typeString:
		return c.counted(c.little(2))
	case typeBytes:
		return c.counted(c.id(l, 4))
	case typeSpawnFlags:
		return c.flags(l, flagLocalPlayer, flagOwner)
	default:
		return c.flags(l, flagOwner, flagLocalPlayer)
	}
}

func (s span) data(batch []byte) []byte { return batch[s.end-int(s.number) : s.end] }

func (s span) value(t fieldType, batch []byte) decode.Value {
	switch t {
	case typeSeconds:
		return decode.Float(math.Float64frombits(s.number))
	case typeVector, typeRotation:
		var numbers []decode.Value
		for data := s.data(batch); len(data) > 0; data = data[4:] {
			numbers = append(numbers, decode.Float(float64(math.Float32frombits(binary.LittleEndian.Uint32(data)))))
		}
		return decode.List(numbers...)
	case typeString:
		return decode.Text(string(s.data(batch)))
	case typeBytes:
		return decode.Text(hex.EncodeToString(s.data(batch)))
	default:
		return decode.Uint(s.number)
	}
}
