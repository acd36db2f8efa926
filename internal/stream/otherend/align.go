package otherend

import (
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
)

const (
	// A payload that is in each capture once is an anchor. Reading stops at
	// enoughAnchors that agree on the clocks, and fewer than leastAnchors may be chance.
	enoughAnchors, leastAnchors = 64, 3
	maxAnchors                  = 1 << 12
	// maxSampled bounds the payloads that are remembered of each capture.
	maxSampled = 1 << 16
)

// ErrNothingShared says that two captures have no traffic in common.
var ErrNothingShared = errors.New("the two captures share no traffic: no run of datagrams has the same bytes in both")

// alignment is what must be known before two captures can be read side by side.
type alignment struct {
	// offset is roughly what the other capture's times are ahead by.
	offset time.Duration
	// prefix is how many bytes of a payload both captures have.
	prefix int
}

// repeated stands for the time of a payload that a capture has several times.
const repeated = math.MinInt64

// sample remembers when a capture had some of its payloads: those whose hash has no bit of mask.
type sample struct {
	times map[uint64]time.Duration
	mask  uint64
	ended bool
}

func (s *sample) add(hash uint64, at time.Duration) {
	if hash&s.mask != 0 {
		return
	}
	// A copy from a second interface does not make a payload ambiguous.
	if first, seen := s.times[hash]; !seen {
		s.times[hash] = at
	} else if first != repeated && (at-first).Abs() > time.Millisecond {
		s.times[hash] = repeated
	}
	if len(s.times) > maxSampled {
		s.mask = s.mask<<1 | 1
		maps.DeleteFunc(s.times, func(hash uint64, _ time.Duration) bool { return hash&s.mask != 0 })
	}
}

// align reads both captures from their start until it knows how they line up,
// or for at most limit datagrams each.
func align(open [2]Opener, limit int) (alignment, error) {
	a := alignment{prefix: math.MaxInt}
	for {
		shorter, err := a.find(open, limit)
		if err != nil || !shorter {
			return a, err
		}
	}
}

// find sets the offset. If it meets a payload that is cut shorter than the prefix,
// it sets the prefix instead, and must be called again.
func (a *alignment) find(open [2]Opener, limit int) (shorter bool, err error) {
	sources, err := openBoth(open)
	if err != nil {
		return false, err
	}
	defer closeBoth(sources)

	samples := [2]sample{{times: map[uint64]time.Duration{}}, {times: map[uint64]time.Duration{}}}
	anchors := map[uint64]time.Duration{}
	nextCheck := enoughAnchors
	var d decode.Datagram
	for n := 0; n/2 < limit && (!samples[here].ended || !samples[there].ended); n++ {
		side := n % 2
		if samples[side].ended {
			continue
		}
		if err := sources[side].Next(&d); errors.Is(err, io.EOF) {
			samples[side].ended = true
			continue
		} else if err != nil {
			return false, err
		}
		if d.Truncated() && len(d.Payload) < a.prefix && len(d.Payload) >= leastBytes {
			a.prefix = len(d.Payload)
			return true, nil
		}
		hash := hashOf(&d, a.prefix)
		samples[side].add(hash, d.Elapsed)
		at, seen := samples[1-side].times[hash]
		switch {
		case !seen || d.Length < leastBytes || len(anchors) == maxAnchors:
		case at == repeated || samples[side].times[hash] == repeated:
			delete(anchors, hash)
		case side == here:
			anchors[hash] = at - d.Elapsed
		default:
			anchors[hash] = d.Elapsed - at
		}
		if len(anchors) >= nextCheck {
			nextCheck += enoughAnchors
			if a.agree(anchors) >= enoughAnchors {
				return false, nil
			}
		}
	}
	if a.agree(anchors) < leastAnchors {
		return false, ErrNothingShared
	}
	return false, nil
}

// agree sets the offset to that of the largest group of anchors which lie within a
// second of each other, and returns its size.
func (a *alignment) agree(anchors map[uint64]time.Duration) (most int) {
	offsets := slices.Sorted(maps.Values(anchors))
	first := 0
	for last, offset := range offsets {
		for offset-offsets[first] > time.Second {
			first++
		}
		if last-first >= most {
			most = last - first + 1
			a.offset = offsets[(first+last)/2]
		}
	}
	return most
}

// StartAlike reports whether two captures begin with the same traffic, as those
// from the two ends of a path do. It reads only their start.
func StartAlike(first, second Opener) bool {
	const limit = 4000
	_, err := align([2]Opener{first, second}, limit)
	return err == nil
}
