package otherend

// The index of a side's entries is a table of chains that run from newer entries to
// older ones. A chain ends where it leaves the window, so nothing is ever deleted.
// With a map, a third of all time went to waiting for memory.
const (
	leastBuckets    = 1 << 10
	bucketsPerEntry = 2
)

func (s *side) bucket(hash uint64) *int64 {
	// The lower half is a CRC, and the upper one the length.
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

// index adds the newest entry, in place of any earlier one with its hash.
func (s *side) index(serial int64) {
	e := s.entry(serial)
	link := s.link(e.hash)
	if earlier := s.entry(*link); earlier != nil {
		e.earlier = *link
		earlier.repeated = true
		*link = earlier.sibling
	}
	s.chain(serial)
	if bucketsPerEntry*s.entries.Len() > len(s.buckets) {
		s.growIndex()
	}
}

func (s *side) chain(serial int64) {
	e := s.entry(serial)
	bucket := s.bucket(e.hash)
	e.sibling = *bucket
	*bucket = serial
}

func (s *side) growIndex() {
	s.buckets = make([]int64, 2*len(s.buckets))
	for serial := s.dropped + 1; serial <= s.count(); serial++ {
		if e := s.entry(serial); e.way != nil && !e.repeated {
			s.chain(serial)
		}
	}
}

// isOnly reports whether no other entry in the window has the hash of one.
func (s *side) isOnly(e *entry) bool { return !e.repeated && s.entry(e.earlier) == nil }
