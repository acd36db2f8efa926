package infer

import (
	"math"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

// Kind is how a byte behaves from one datagram to the next.
type Kind uint8

// The kinds.
const (
	// Varied fits none of the others.
	Varied Kind = iota
	Constant
	Counter
	Clock
	Length
	FewValues
	Random
)

func (k Kind) String() string {
	return [...]string{"varied", "constant", "counter", "clock", "length", "few values", "random"}[k]
}

// ByteMap describes the first bytes of one direction's datagrams, after any handshake.
type ByteMap struct {
	// Kinds has an entry for each byte that most datagrams have.
	Kinds []Kind
	// Usual is each byte's commonest value.
	Usual []byte
	// RandomFrom is where the bytes begin that are random to the end of the map, if there are enough of them to look encrypted; or else -1.
	RandomFrom int
}

// Run is a stretch of bytes of one kind. End is exclusive.
type Run struct {
	Kind       Kind
	Start, End int
}

// Runs joins neighbours of one kind.
func (m *ByteMap) Runs() (runs []Run) {
	for at, kind := range m.Kinds {
		if last := len(runs) - 1; last >= 0 && runs[last].Kind == kind {
			runs[last].End++
		} else {
			runs = append(runs, Run{kind, at, at + 1})
		}
	}
	return runs
}

// ByteMap maps a direction of the last sample. It needs KeepSample.
func (f *Flow) ByteMap(dir decode.Direction) ByteMap {
	header := f.Headers()[dir]
	s := slices.DeleteFunc(f.sample.sides()[dir], func(h *head) bool {
		r := f.readers[dir]
		return r != nil && (h.frame < r.from || r.aside.match(h))
	})
	m := ByteMap{RandomFrom: -1}
	if len(s) < leastPackets {
		return m
	}
	for at := range HeadBytes {
		kind, usual, present := classify(s, at)
		if 2*present < len(s) {
			break
		}
		m.Kinds = append(m.Kinds, kind)
		m.Usual = append(m.Usual, usual)
	}
	m.mark(header.Sequence.Field, Counter)
	m.mark(header.Ack.Field, Counter)
	for _, doubt := range header.Doubts {
		if doubt.Field.Low%8 == 0 || doubt.Reason == SecondCounter {
			m.mark(doubt.Field, Counter)
		}
	}
	m.markClocks(s)
	// What is left may be the upper bits of a clock, which is why it comes last.
	for _, c := range measureAll(s, risingFields(s)) {
		counts := 10*countTrue(inRun(s, c.Field)) >= 7*len(s) && c.moved >= leastBits
		if start, end := c.withBits(c.moved).Bytes(); counts && !m.Has(Clock, start, end) {
			m.mark(c.withBits(c.moved), Counter)
		}
	}
	m.markLengths(s)
	m.mark(header.Tick.Field, Clock)
	m.findRandomRest()
	return m
}

func risingFields(s side) (fields []Field) {
	for _, place := range findRising(s) {
		if place.byOnes() {
			fields = append(fields, place.Field)
		}
	}
	return fields
}

func countTrue(all []bool) (count int) {
	for _, is := range all {
		if is {
			count++
		}
	}
	return count
}

// Has reports whether any byte from start up to end is of a kind.
func (m *ByteMap) Has(kind Kind, start, end int) bool {
	return slices.Contains(m.Kinds[min(start, len(m.Kinds)):min(end, len(m.Kinds))], kind)
}

func (m *ByteMap) mark(field Field, kind Kind) {
	start, end := field.Bytes()
	for at := start; field.Found() && at < min(end, len(m.Kinds)); at++ {
		m.Kinds[at] = kind
	}
}

// classify judges a byte by its values alone.
func classify(s side, at int) (kind Kind, usual byte, present int) {
	const few = 16
	var counts [256]int
	distinct, equalPairs := 0, 0
	for _, h := range s {
		if at >= int(h.size) {
			continue
		}
		value := h.bytes()[at]
		present++
		equalPairs += counts[value]
		if counts[value] == 0 {
			distinct++
		}
		counts[value]++
		if counts[value] > counts[usual] {
			usual = value
		}
	}
	// Two random bytes are equal once in 256 times.
	byChance := float64(present*(present-1)) / 2 / 256
	switch {
	case 100*counts[usual] >= 98*present:
		kind = Constant
	case float64(equalPairs) <= 1.2*byChance+4*math.Sqrt(byChance)+1:
		kind = Random
	case distinct <= min(few, present/3):
		kind = FewValues
	}
	return kind, usual, present
}

// wholeBytes calls try with each field of the given size that starts at a byte.
func (m *ByteMap) wholeBytes(size int, try func(Field)) {
	for at := 0; at+size <= len(m.Kinds); at++ {
		try(Field{Low: 8 * at, Bits: 8 * size})
		try(Field{Low: 8 * (at + size - 1), Bits: 8 * size, Big: true})
	}
}

// clockRates are the decimal and binary fractions of a second, and the rates of sound and video.
var clockRates = []float64{100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e9, 1 << 16, 8000, 16000, 44100, 48000, 90000}

// markClocks finds the numbers that keep time faster than packets are sent.
func (m *ByteMap) markClocks(s side) {
	for _, size := range []int{2, 3, 4} {
		m.wholeBytes(size, func(field Field) {
			lowest, highest := m.Kinds[field.Low/8], m.Kinds[field.bit(field.Bits-1)/8]
			start, end := field.Bytes()
			free := lowest != Constant && !m.Has(Counter, start, end) && (size == 2 || highest != Constant)
			if free && runsWithTime(s, field) {
				m.mark(field, Clock)
			}
		})
	}
}

func runsWithTime(s side, field Field) bool {
	var total int64
	numbers := make([]float64, len(s))
	large, back := 0, 0
	for i := 1; i < len(s); i++ {
		step := field.step(field.read(s[i-1]), field.read(s[i]))
		total += step
		numbers[i] = float64(total)
		if step < 0 {
			back++
		}
		// A counter with a constant byte below it is no clock.
		if step > 1 && step%256 != 0 {
			large++
		}
	}
	span := s[len(s)-1].at - s[0].at
	if total <= 0 || 2*large < len(s) || 4*back > len(s) || span < 10*tickSlack {
		return false
	}
	// Any bytes below a clock would seem to belong to it, but for the rate that they give it.
	rate := float64(total) / span.Seconds()
	if !slices.ContainsFunc(clockRates, func(usual float64) bool { return math.Abs(rate-usual) < usual/30 }) {
		return false
	}
	onTime := 0
	for i, h := range s {
		if math.Abs(numbers[i]/float64(total)*float64(span)-float64(h.at-s[0].at)) <= float64(tickSlack) {
			onTime++
		}
	}
	return 10*onTime >= 9*len(s)
}

// markLengths finds the numbers that differ from the datagram's length by a constant.
func (m *ByteMap) markLengths(s side) {
	const longestRest = 128
	for _, size := range []int{1, 2} {
		m.wholeBytes(size, func(field Field) {
			rests := map[uint64]int{}
			lengths := map[uint16]int{}
			commonest, usualLength := 0, 0
			for _, h := range s {
				rest := (uint64(h.length) - field.read(h)) & field.mask()
				if rest <= longestRest {
					rests[rest]++
					lengths[h.length]++
					usualLength = max(usualLength, lengths[h.length])
					commonest = max(commonest, rests[rest])
				}
			}
			varies := 20*(commonest-usualLength) >= len(s)
			if 10*commonest >= 9*len(s) && varies && m.Kinds[field.Low/8] != Constant {
				m.mark(field, Length)
			}
		})
	}
}

func (m *ByteMap) findRandomRest() {
	const leastRandom = 12
	from := len(m.Kinds)
	for from > 0 && m.Kinds[from-1] == Random {
		from--
	}
	if len(m.Kinds)-from >= leastRandom {
		m.RandomFrom = from
	}
}
