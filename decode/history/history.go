// Package history compresses the last few values of an input to a key and the
// values that differ from their neighbour.
//
// A history is newest first. Bit i of the key is set when the value i ticks ago
// differs from the value i-1 ticks ago, and bit 0 is always set. One value is
// kept for each set bit, newest first.
package history

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
)

// MaxDepth is the most ticks that one key can describe.
const MaxDepth = 64

// Compress returns the key of a history of 1 to [MaxDepth] ticks, and dst with
// the values to send appended.
func Compress[T comparable](dst, history []T) (key uint64, values []T, err error) {
	if err := checkDepth(len(history)); err != nil {
		return 0, dst, err
	}
	for i, value := range history {
		if i == 0 || value != history[i-1] {
			key |= 1 << i
			dst = append(dst, value)
		}
	}
	return key, dst, nil
}

// Count returns how many values go with the key of a history of depth ticks,
// or why the key is malformed.
func Count(key uint64, depth int) (int, error) {
	if err := checkDepth(depth); err != nil {
		return 0, err
	}
	if key&1 == 0 {
		return 0, errors.New("bit 0 of the key is clear, so the newest tick has no value")
	}
	if length := bits.Len64(key); length > depth {
		return 0, fmt.Errorf("bit %d of the key is set, but the history holds %d ticks", length-1, depth)
	}
	return bits.OnesCount64(key), nil
}

// Expand appends to dst the history of depth ticks that a key and its values
// stand for. After an error dst is returned as it was.
func Expand[T any](dst []T, key uint64, values []T, depth int) ([]T, error) {
	count, err := Count(key, depth)
	if err != nil {
		return dst, err
	}
	if count != len(values) {
		return dst, fmt.Errorf("the key has %d bits set, but there are %d values", count, len(values))
	}
	dst = slices.Grow(dst, depth)[:len(dst)+depth]
	added, current := dst[len(dst)-depth:], -1
	for i := range added {
		current += int(key & 1)
		key >>= 1
		added[i] = values[current]
	}
	return dst, nil
}

func checkDepth(depth int) error {
	if depth < 1 || depth > MaxDepth {
		return fmt.Errorf("a history holds 1 to %d ticks, not %d", MaxDepth, depth)
	}
	return nil
}
