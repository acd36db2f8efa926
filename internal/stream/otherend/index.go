package otherend

// The index of a side's entries is a table of chains that run from newer entries to
// older ones. A chain ends where it leaves the window, so nothing is ever deleted.
// With a map, a third of all time went to waiting for memory.
const (
	leastBuckets    = 1 << 10
	bucketsPerEntry = 2
	// prefetchEntries are looked up at a time.
	prefetchEntries = 128
)

// prefetches is a variable only for the benchmark.
var prefetches = true

func (s *side) bucket(hash uint64) *int64 {
	// The lower half is the sum of the bytes, and the upper one the length.
	return &s.buckets[(hash^hash>>32)&uint64(len(s.buckets)-1)]
}

// link returns the place that has the serial of the newest entry with a hash, or else the end of its chain.
func (s *side) link(hash uint64) *int64 {
	link := s.bucket(hash)
	for e := s.entry(*link); e != nil && e.hash != hash; e = s.entry(*link) {
		link = &e.sibling
	}
	return link
}

// newest returns the serial of the newest entry with a hash, or one that is not in the window.
func (s *side) newest(hash uint64) int64 { return *s.link(hash) }

// prefetch reads where the index has the hashes of a side's next entries. The processor
// then waits for all those places at once, rather than for each in turn; see BenchmarkMatcher.
func (s *side) prefetch(of *side, first int64) {
	if !prefetches {
		return
	}
	var heads [prefetchEntries]int64
	count := min(of.count()+1-first, prefetchEntries)
	for i := range count {
		heads[i] = *s.bucket(of.entry(first + i).hash)
	}
	for _, head := range heads[:count] {
		if e := s.entry(head); e != nil {
			s.prefetched += e.hash
		}
	}
}

// indexFrom adds the entries that have been read since the last call.
func (s *side) indexFrom(first int64) {
	for bucketsPerEntry*s.entries.Len() > len(s.buckets) {
		s.growIndex(first)
	}
	for serial := first; serial <= s.count(); serial++ {
		if (serial-first)%prefetchEntries == 0 {
			s.prefetch(s, serial)
		}
		s.index(serial)
	}
}

// index adds an entry, in place of any earlier one with its hash.
func (s *side) index(serial int64) {
	e := s.entry(serial)
	if e.way == nil {
		return
	}
	link := s.link(e.hash)
	if earlier := s.entry(*link); earlier != nil {
		e.earlier = *link
		earlier.repeated = true
		*link = earlier.sibling
	}
	s.chain(serial)
}

func (s *side) chain(serial int64) {
	e := s.entry(serial)
	bucket := s.bucket(e.hash)
	e.sibling = *bucket
	*bucket = serial
}

// growIndex doubles the index of the entries before end.
func (s *side) growIndex(end int64) {
	s.buckets = make([]int64, 2*len(s.buckets))
	for serial := s.dropped + 1; serial < end; serial++ {
		if e := s.entry(serial); e.way != nil && !e.repeated {
			s.chain(serial)
		}
	}
}

// isOnly reports whether no other entry in the window has the hash of one.
func (s *side) isOnly(e *entry) bool { return !e.repeated && s.entry(e.earlier) == nil }
