package wire

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/tickscope/tickscope/decode/history"
	"github.com/tickscope/tickscope/internal/game/sim"
)

// ValueBits is the size of one value in a history.
const ValueBits = 32

// Input is what a client sends every tick.
type Input struct {
	// Tick is the newest input's tick, from 1.
	Tick int64
	// Depth is the client's history depth, and Ticks how much of it is filled.
	Depth, Ticks int
	// Histories holds keys, yaw and pitch, each newest first.
	Histories [InputWidth][history.MaxDepth]uint32
	// Keys are the compression keys. Parsing sets them, and Append ignores them.
	Keys [InputWidth]uint64

	// Predicted is the client's own state after Tick, and NewestEvent that of
	// the snapshot on which it rests.
	Predicted   PlayerValues
	NewestEvent int64
	Events      []Event
}

// At returns the input of age ticks before Tick.
func (m *Input) At(age int) sim.Input {
	return sim.Input{Keys: sim.Keys(m.Histories[0][age]), Yaw: m.Histories[1][age], Pitch: int32(m.Histories[2][age])}
}

// Set replaces the input of age ticks before Tick.
func (m *Input) Set(age int, in sim.Input) {
	m.Histories[0][age], m.Histories[1][age], m.Histories[2][age] = uint32(in.Keys), in.Yaw, uint32(in.Pitch)
}

// Push adds the next tick's input, and forgets the oldest once Depth are held.
func (m *Input) Push(in sim.Input) {
	m.Tick++
	m.Ticks = min(m.Ticks+1, m.Depth)
	for i := range m.Histories {
		copy(m.Histories[i][1:m.Ticks], m.Histories[i][:])
	}
	m.Set(0, in)
}

// KeyBits returns the size of a compression key.
func (m *Input) KeyBits() int {
	if m.Depth > 32 {
		return 64
	}
	return 32
}

func (m *Input) parse(r *reader) {
	r.Open("inputs")
	if m.Tick = r.varint("tick"); m.Tick == 0 {
		r.Reject("is 0, but input ticks count from 1")
	}
	m.Depth = r.byteIn("depth", 1, history.MaxDepth)
	m.Ticks = r.byteIn("ticks", 1, int(min(int64(m.Depth), m.Tick)))
	if r.Describing() {
		r.Tree.Summarize(fmt.Sprintf("ticks %d-%d", m.Tick-int64(m.Ticks)+1, m.Tick))
	}
	for column := range m.Histories {
		m.parseHistory(r, column)
	}
	r.Close()

	r.Open("prediction")
	m.NewestEvent = r.varint("newest_event")
	m.Predicted.parse(r)
	r.Close()
	m.Events = parseEvents(r, m.Events[:0], false)
}

var (
	historyKeyNames   = [InputWidth]string{"keys_key", "yaw_key", "pitch_key"}
	historyValueNames = [InputWidth]string{"keys_values", "yaw_values", "pitch_values"}
)

func (m *Input) parseHistory(r *reader, column int) {
	field := &InputLayout.Fields[column]
	r.Open(field.Name)
	defer r.Close()

	key := r.fixed(historyKeyNames[column], m.KeyBits()/8)
	if r.Describing() {
		r.Tree.Describe(fmt.Sprintf("0b%0*b", m.Ticks, key))
	}
	count, err := history.Count(key, m.Ticks)
	if err != nil {
		r.Reject("%v", err)
	}
	data := r.Raw(historyValueNames[column], count*ValueBits/8)
	if !r.OK() {
		return
	}
	var values [history.MaxDepth]uint32
	for i := range count {
		values[i] = binary.BigEndian.Uint32(data[4*i:])
	}
	m.Keys[column] = key
	if _, err := history.Expand(m.Histories[column][:0], key, values[:count], m.Ticks); err != nil {
		r.Reject("%v", err)
	}
	if r.Showing() {
		m.showValues(r, column, count)
	}
}

// showValues records the values of a history, which the reader has just passed.
func (m *Input) showValues(r *reader, column, count int) {
	if r.Describing() {
		r.Tree.Summarize(fmt.Sprintf("%d of %d values sent", count, m.Ticks))
	}
	start := r.Pos() - count*ValueBits
	for key := m.Keys[column]; key != 0; key &= key - 1 {
		r.Tree.Add("value", start, start+ValueBits, "")
		start += ValueBits
		if r.Describing() {
			age := bits.TrailingZeros64(key)
			shown := formatValue(&InputLayout.Fields[column], ValuesOfInput(m.At(age))[column])
			r.Tree.Describe(fmt.Sprintf("tick %d: %s", m.Tick-int64(age), shown))
		}
	}
}

// Append appends the message's body. Ticks must be from 1 to Depth.
func (m *Input) Append(out []byte) []byte {
	out = append(appendVarint(out, m.Tick), byte(m.Depth), byte(m.Ticks))
	for column := range m.Histories {
		var storage [history.MaxDepth]uint32
		key, values, err := history.Compress(storage[:0], m.Histories[column][:m.Ticks])
		if err != nil {
			panic(err)
		}
		out = appendFixed(out, key, m.KeyBits()/8)
		for _, value := range values {
			out = binary.BigEndian.AppendUint32(out, value)
		}
	}
	out = appendValues(appendVarint(out, m.NewestEvent), PlayerLayout, m.Predicted[:])
	return appendEvents(out, m.Events, false)
}
