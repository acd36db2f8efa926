package bandwidth

import (
	"math/bits"

	"github.com/tickscope/tickscope/decode"
)

// historyCosts is what the input histories would have cost at each depth. It
// counts alike histories together, and goes through the depths only at the end.
type historyCosts struct {
	// changedBits is the size of the values that changed, by their age in ticks.
	changedBits [maxDepth]int64
	// keys counts the compression keys by their width.
	keys  map[int]int64
	plain map[plainHistory]int64
}

// plainHistory is one that has no compression key.
type plainHistory struct {
	bits, rows int64
	// held is how many ticks it could have had.
	held int64
}

// addKey takes a compression key, and its changes as far back as they are known.
func (c *historyCosts) addKey(key *decode.CompressionKey, changes uint64) {
	if c.keys == nil {
		c.keys = map[int]int64{}
	}
	c.keys[key.KeyBits]++
	for ; changes != 0; changes &= changes - 1 {
		c.changedBits[bits.TrailingZeros64(changes)] += int64(key.ValueBits)
	}
}

func (c *historyCosts) addRows(history plainHistory) {
	if c.plain == nil {
		c.plain = map[plainHistory]int64{}
	}
	c.plain[history]++
}

func (c *historyCosts) rollUp(table *depthTable) {
	var valueBits int64
	for depth := 1; depth <= maxDepth; depth++ {
		valueBits += c.changedBits[depth-1]
		row := &table.at[depth]
		row.Bits += valueBits
		for width, count := range c.keys {
			// A key that is too narrow grows by its own width.
			words := (depth-1)/max(width, 1) + 1
			row.Bits += count * int64(width*words)
		}
		for history, count := range c.plain {
			rows := min(int64(depth), history.held)
			row.Bits += count * (history.bits * rows / history.rows)
		}
	}
}
