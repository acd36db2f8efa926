package enet

import (
	"errors"
	"sync"
)

const (
	// maxCounts non-zero counts, over all contexts, reset the model.
	maxCounts = 4093
	// Order 0 and the higher orders learn at different rates. Their limit on a
	// context's total is left out: no datagram is long enough to reach it.
	rootStep, rootLimit = 3, 252
	step, limit         = 2, 253
	escapeStep          = 5
	// blockSize values of order 0 share a sum, which shortens the search.
	blockSize = 16
)

var (
	errEmpty    = errors.New("expands to nothing")
	errTooLong  = errors.New("expands to more than a datagram can hold")
	errNotCoded = errors.New("is not output of ENet's range coder")
)

// interval is the arithmetic of the range coder.
type interval struct {
	low, size, code uint32
	unit            uint32
	input           []byte
}

func (r *interval) nextByte() uint32 {
	if len(r.input) == 0 {
		return 0
	}
	b := r.input[0]
	r.input = r.input[1:]
	return uint32(b)
}

// position returns the number, normally below total, that picks the next slice.
func (r *interval) position(total uint32) uint32 {
	if r.unit = r.size / total; r.unit == 0 {
		return total
	}
	return (r.code - r.low) / r.unit
}

// take narrows the interval to the slice that position picked.
func (r *interval) take(start, width uint32) {
	r.low, r.size = r.low+r.unit*start, r.unit*width
	for r.size != 0 {
		if (r.low^(r.low+r.size))>>24 != 0 {
			if r.size >= 1<<16 {
				return
			}
			r.size = -r.low & (1<<16 - 1)
		}
		r.low, r.size, r.code = r.low<<8, r.size<<8, r.code<<8|r.nextByte()
	}
}

// symbolIndex is a place in model.symbols. Zero stands for none.
type symbolIndex uint16

// context holds the counts of order 1 or 2, as a list in order of value.
type context struct {
	first         symbolIndex
	escape, total uint16
}

type symbol struct {
	value, count uint8
	next         symbolIndex
	// A symbol of order 1 stands for a pair of bytes, and holds that pair's
	// context. One of order 2 names the pair that it ends with.
	following context
	pair      symbolIndex
}

// model is too large to give each connection its own, and keeps nothing between datagrams.
type model struct {
	tables
	// One byte adds at most two symbols before the reset is looked at.
	symbols [maxCounts + 3]symbol
}

// tables is the part of the model that a reset must clear.
type tables struct {
	rootCounts [256]uint8
	rootBlocks [256 / blockSize]uint16
	rootSum    uint32
	order1     [256]context
	used       symbolIndex
	counts     int
}

var models = sync.Pool{New: func() any { return new(model) }}

// expand appends what ENet's range coder made input from, up to most bytes.
func expand(out, input []byte, most int) ([]byte, error) {
	m := models.Get().(*model)
	defer models.Put(m)
	m.tables = tables{}
	r := interval{size: 1<<32 - 1, input: input}
	for range 4 {
		r.code = r.code<<8 | r.nextByte()
	}

	var order1, order2 *context
	for length := 0; ; length++ {
		value, pair, err := m.next(&r, order1, order2)
		switch {
		case err != nil:
			return out, err
		case value < 0 && length == 0:
			return out, errEmpty
		case value < 0:
			return out, nil
		case length == most:
			return out, errTooLong
		}
		out = append(out, byte(value))
		order1, order2 = &m.order1[value], nil
		if pair != 0 {
			order2 = &m.symbols[pair].following
		}
		if m.counts >= maxCounts {
			m.tables, order1, order2 = tables{}, nil, nil
		}
	}
}

// next reads and learns one byte, and returns it with the symbol for the pair
// that it completes. The value is -1 at the end of the data.
func (m *model) next(r *interval, order1, order2 *context) (value int, pair symbolIndex, err error) {
	found, err := m.read(r, order2)
	if err != nil {
		return 0, 0, err
	}
	if found != 0 {
		m.reinforce(order2, found)
		return int(m.symbols[found].value), m.symbols[found].pair, nil
	}

	if pair, err = m.read(r, order1); err != nil {
		return 0, 0, err
	}
	if pair != 0 {
		m.reinforce(order1, pair)
		value = int(m.symbols[pair].value)
	} else {
		if value, err = m.readRoot(r); value < 0 || err != nil {
			return value, 0, err
		}
		m.learnRoot(value)
		if order1 != nil {
			pair = m.learn(order1, uint8(value))
		}
	}
	if order2 != nil {
		m.symbols[m.learn(order2, uint8(value))].pair = pair
	}
	return value, pair, nil
}

// read returns the symbol that a context gives, or 0 for an escape or an empty context.
func (m *model) read(r *interval, c *context) (symbolIndex, error) {
	if c == nil || c.total == 0 {
		return 0, nil
	}
	position, start := r.position(uint32(c.total)), uint32(c.escape)
	if position < start {
		r.take(0, start)
		return 0, nil
	}
	for i := c.first; i != 0; i = m.symbols[i].next {
		width := uint32(m.symbols[i].count)
		if position < start+width {
			r.take(start, width)
			return i, nil
		}
		start += width
	}
	return 0, errNotCoded
}

// readRoot reads from order 0, whose escape is always 1 wide and ends the data.
func (m *model) readRoot(r *interval) (int, error) {
	total := 1 + 256 + m.rootSum
	position := r.position(total)
	switch {
	case position == 0:
		return -1, nil
	case position >= total:
		return 0, errNotCoded
	}
	value, start := 0, uint32(1)
	for _, sum := range &m.rootBlocks {
		width := uint32(sum) + blockSize
		if position < start+width {
			break
		}
		value, start = value+blockSize, start+width
	}
	for ; ; value++ {
		width := uint32(m.rootCounts[value]) + 1
		if position < start+width {
			r.take(start, width)
			return value, nil
		}
		start += width
	}
}

func (m *model) learnRoot(value int) {
	if m.rootCounts[value] == 0 {
		m.counts++
	}
	m.rootCounts[value] += rootStep
	m.rootBlocks[value/blockSize] += rootStep
	m.rootSum += rootStep
	if m.rootCounts[value] <= rootLimit {
		return
	}
	for i, count := range &m.rootCounts {
		m.rootCounts[i] -= count / 2
		m.rootBlocks[i/blockSize] -= uint16(count / 2)
		m.rootSum -= uint32(count / 2)
	}
}

// learn counts a value in a context that did not give it, and returns its symbol.
func (m *model) learn(c *context, value uint8) symbolIndex {
	link := &c.first
	for *link != 0 && m.symbols[*link].value < value {
		link = &m.symbols[*link].next
	}
	if *link == 0 || m.symbols[*link].value != value {
		m.used++
		m.counts++
		m.symbols[m.used] = symbol{value: value, next: *link}
		*link = m.used
		c.escape += escapeStep
		c.total += escapeStep
	}
	m.reinforce(c, *link)
	return *link
}

func (m *model) reinforce(c *context, index symbolIndex) {
	m.symbols[index].count += step
	c.total += step
	if m.symbols[index].count <= limit {
		return
	}
	c.escape -= c.escape / 2
	c.total = c.escape
	for i := c.first; i != 0; i = m.symbols[i].next {
		m.symbols[i].count -= m.symbols[i].count / 2
		c.total += uint16(m.symbols[i].count)
	}
}
