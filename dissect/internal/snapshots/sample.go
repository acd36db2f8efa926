// Package snapshots judges the snapshots of one connection: how old their
// baselines are, and how the entities in them change.
package snapshots

import "math/bits"

// Keeping every entity's values is too dear for a thousand clients, so only a
// sample of the connections has them followed.
const (
	// SampleSize connections at a time are followed, the first closeSize of them closely.
	SampleSize = 32
	closeSize  = 8
	// The others show their world at one tick in 1<<sparseBits.
	sparseBits = 3
	// A world of more than largeWorld entities is shown half as often, and again for each doubling.
	largeWorld = 256
)

// Sampling is how closely a connection's entities are followed.
type Sampling uint8

// The degrees of sampling.
const (
	NotSampled Sampling = iota
	// SomeTicks compares its world with the others' at a sample of the ticks.
	SomeTicks
	EveryTick
)

// covers reports whether a tick is compared. A connection that picks fewer ticks
// picks among those of the others. A hash keeps the choice from falling in step
// with a send rate or a timestamp's unit.
func (s Sampling) covers(tick int64, entities int) bool {
	const golden = 0x9E3779B97F4A7C15
	rarity := bits.Len(uint(max(entities-1, 0) / largeWorld))
	if s == SomeTicks {
		rarity += sparseBits
	}
	return bits.LeadingZeros64(uint64(tick)*golden) >= rarity
}

// Sample gives its places to connections in the order in which they are recognised. The zero value is empty.
type Sample struct {
	taken [EveryTick + 1]int
}

// Join returns the sampling for a new connection.
func (s *Sample) Join() Sampling {
	sampling := EveryTick
	switch {
	case s.taken[EveryTick] < closeSize:
	case s.taken[SomeTicks] < SampleSize-closeSize:
		sampling = SomeTicks
	default:
		return NotSampled
	}
	s.taken[sampling]++
	return sampling
}

// Leave frees the place of a connection that has ended.
func (s *Sample) Leave(sampling Sampling) {
	if sampling != NotSampled {
		s.taken[sampling]--
	}
}
