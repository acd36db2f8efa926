package events

import (
	"slices"
	"sort"
)

// maxSpans bounds a set whose ids are full of holes; the oldest are forgotten.
const maxSpans = 1024

// idSet is a set of ids, kept as ranges since ids mostly run on.
type idSet struct {
	spans []span
}

// span includes both ends.
type span struct{ first, last int64 }

// place returns the first span that does not end before id.
func (s *idSet) place(id int64) int {
	return sort.Search(len(s.spans), func(i int) bool { return s.spans[i].last >= id })
}

// holds reports whether all of first to last are in the set.
func (s *idSet) holds(first, last int64) bool {
	i := s.place(first)
	return i < len(s.spans) && s.spans[i].first <= first && last <= s.spans[i].last
}

// add puts in an id that is not in the set yet.
func (s *idSet) add(id int64) {
	i := s.place(id)
	joinsBefore := i > 0 && s.spans[i-1].last == id-1
	joinsAfter := i < len(s.spans) && s.spans[i].first == id+1
	switch {
	case joinsBefore && joinsAfter:
		s.spans[i-1].last = s.spans[i].last
		s.spans = slices.Delete(s.spans, i, i+1)
	case joinsBefore:
		s.spans[i-1].last = id
	case joinsAfter:
		s.spans[i].first = id
	default:
		s.spans = slices.Insert(s.spans, i, span{id, id})
		s.spans = slices.Delete(s.spans, 0, max(0, len(s.spans)-maxSpans))
	}
}
