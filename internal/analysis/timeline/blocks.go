package timeline

import "math"

const blockSize = 64

// blocks sums up each blockSize items of a list in advance, so that a wide cell
// need not look at every one.
type blocks[T any] struct {
	add  func(*Cell, []T)
	sums []Cell
}

// update follows a change to the items from a place on.
func (b *blocks[T]) update(items []T, changed int) {
	b.sums = b.sums[:min(len(b.sums), changed/blockSize)]
	for start := len(b.sums) * blockSize; start+blockSize <= len(items); start += blockSize {
		sum := Cell{RTT: math.NaN()}
		b.add(&sum, items[start:start+blockSize])
		b.sums = append(b.sums, sum)
	}
}

// addTo adds the items from one place up to another to a cell.
func (b *blocks[T]) addTo(c *Cell, items []T, from, to int) {
	first, end := (from+blockSize-1)/blockSize, to/blockSize
	if first >= end {
		b.add(c, items[from:to])
		return
	}
	b.add(c, items[from:first*blockSize])
	for i := first; i < end; i++ {
		c.merge(&b.sums[i])
	}
	b.add(c, items[end*blockSize:to])
}

// merge adds all that comes from ticks, packets and snapshots.
func (c *Cell) merge(o *Cell) {
	c.Inputs += o.Inputs
	c.Pressed |= o.Pressed
	c.released |= o.released
	c.Late = c.Late || o.Late
	if o.Margins.Known {
		c.Margins.Add(o.Margins.Min)
		c.Margins.Add(o.Margins.Max)
	}
	c.Conflict = c.Conflict || o.Conflict
	c.Matched = c.Matched || o.Matched
	c.inputFate = max(c.inputFate, o.inputFate)
	c.replayStatus = max(c.replayStatus, o.replayStatus)
	c.shotOutcome = max(c.shotOutcome, o.shotOutcome)
	c.Predicted = c.Predicted || o.Predicted
	c.Correction = max(c.Correction, o.Correction)
	c.Unexplained = max(c.Unexplained, o.Unexplained)
	c.Scored = c.Scored || o.Scored
	c.Tamper = max(c.Tamper, o.Tamper)
	for dir, t := range o.Traffic {
		own := &c.Traffic[dir]
		own.Packets += t.Packets
		own.Bytes += t.Bytes
		own.Delay = max(own.Delay, t.Delay)
		own.HasDelay = own.HasDelay || t.HasDelay
		own.fate = max(own.fate, t.fate)
	}
	if math.IsNaN(c.RTT) || o.RTT > c.RTT {
		c.RTT = o.RTT
	}
	c.Snapshots += o.Snapshots
	c.FullSnapshots += o.FullSnapshots
	c.IncompleteSnapshots += o.IncompleteSnapshots
}
