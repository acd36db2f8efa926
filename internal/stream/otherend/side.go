package otherend

import (
	"errors"
	"io"
	"iter"
	"time"

	"github.com/tickscope/tickscope/internal/deque"
	"github.com/tickscope/tickscope/internal/stream"
	"github.com/tickscope/tickscope/internal/stream/ends"
)

// The two captures. They index arrays of two.
const here, there = 0, 1

const (
	// Fewer than leastBytes of payload are the same in too many datagrams.
	leastBytes = 4
	// maxEntries bounds a window whose timestamps do not move.
	maxEntries = 1 << 21
	maxWays    = 1 << 16
	// maxAlike bounds the search among datagrams with the same bytes.
	maxAlike = 2048
)

// entry is a datagram without its bytes.
type entry struct {
	hash  uint64
	at    time.Duration
	frame int64
	// way is nil for a copy, or a datagram that is cut too short to match.
	way *way
	// earlier is the serial of the entry before with this hash, and match that of
	// the same datagram in the other capture. Serials count from 1.
	earlier, match int64
	// sibling is the serial of the entry before in its bucket of the index.
	sibling    int64
	lostBefore int32
	// repeated says that a later entry has the same hash.
	repeated bool
	// overtakes says that a datagram which is earlier in this capture is later in the
	// other, and overtaken the opposite.
	overtakes, overtaken bool
}

// way is one direction of a flow, as one capture has it.
type way struct {
	reverse *way
	// partners are the same traffic in the other capture, under whichever addresses.
	partners []*way
	votes    map[*way]int
	// inWindow counts its entries, last is the serial of the newest, and total counts all so far.
	inWindow    int
	last, total int64
	copies      stream.Copies
	ends        ends.Pair

	matching
	// lost counts those that it sent since the last that arrived.
	lost int32
	// cut has the times of its datagrams that are cut too short to match.
	cut deque.Deque[time.Duration]
}

// side is a window on one capture.
type side struct {
	source *digester
	ended  bool
	// first and latest are the times of the datagrams read so far.
	first, latest time.Duration
	// start is the time by the capture's clock from which those count.
	start time.Time

	entries deque.Deque[entry]
	// dropped entries have left the window.
	dropped int64
	// buckets index the entries by hash: each has the serial of its newest.
	buckets []int64
	// prefetched only keeps the compiler from dropping the reads.
	prefetched uint64
	ways       map[ends.Pair]*way
}

func newSide(source Source, prefix int) *side {
	return &side{source: startDigester(source, prefix), buckets: make([]int64, leastBuckets), ways: map[ends.Pair]*way{}}
}

// count returns the serial of the newest entry.
func (s *side) count() int64 { return s.dropped + int64(s.entries.Len()) }

// entry returns the one with a serial, or nil if it is not in the window.
func (s *side) entry(serial int64) *entry {
	if serial <= s.dropped || serial > s.count() {
		return nil
	}
	return s.entries.At(int(serial - s.dropped - 1))
}

// readUntil fills the window up to a time, and at least up to a serial.
func (s *side) readUntil(at time.Duration, serial int64) error {
	first := s.count() + 1
	for !s.ended && (s.count() < serial || (s.latest <= at && s.entries.Len() < maxEntries)) {
		d, err := s.source.next()
		s.ended = err != nil
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		s.add(d)
	}
	s.indexFrom(first)
	return nil
}

func (s *side) add(d *digest) {
	if s.count() == 0 {
		s.first, s.latest = d.at, d.at
		s.start = s.source.start
	}
	s.latest = max(s.latest, d.at)
	// It is clear, as dropBefore leaves it.
	e := s.entries.Push()
	e.at = d.at
	e.frame = d.frame
	w := s.wayOf(d.ends)
	if d.cut {
		w.addCut(d.at)
		return
	}
	if w.copies.Add(d.copy, s.latest) {
		return
	}
	e.way, e.hash = w, d.hash
	w.last = s.count()
	w.inWindow++
	w.total++
}

func (s *side) wayOf(key ends.Pair) *way {
	if w := s.ways[key]; w != nil {
		return w
	}
	w := &way{ends: key}
	w.reverse = &way{ends: key.Reverse(), reverse: w}
	s.ways[w.reverse.ends] = w.reverse
	s.ways[key] = w
	return w
}

// dropBefore forgets the entries that are older than a time and have a lower serial.
func (s *side) dropBefore(at time.Duration, serial int64) {
	for s.dropped+1 < serial && (s.entries.Front().at < at || s.entries.Len() >= maxEntries) {
		e := s.entries.Front()
		s.dropped++
		if w := e.way; w != nil {
			w.inWindow--
			// A flow that is paired stays, so that it is judged at once when it goes on.
			if w.inWindow+w.reverse.inWindow == 0 && (len(w.partners) == 0 || len(s.ways) > maxWays) {
				delete(s.ways, w.ends)
				delete(s.ways, w.reverse.ends)
			}
		}
		*e = entry{}
		s.entries.Pop()
	}
}

// alike yields the serials of the entries with a hash, the newest first.
func (s *side) alike(hash uint64) iter.Seq2[int64, *entry] {
	return func(yield func(int64, *entry) bool) {
		serial := s.newest(hash)
		for range maxAlike {
			e := s.entry(serial)
			if e == nil || !yield(serial, e) {
				return
			}
			serial = e.earlier
		}
	}
}
