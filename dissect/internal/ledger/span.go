package ledger

// Span is the numbers from First to Last, such as sequences or ticks, if Known.
type Span struct {
	First, Last int64
	Known       bool
}

// Holds reports whether a number is known to lie in the span.
func (s Span) Holds(n int64) bool { return s.Known && s.First <= n && n <= s.Last }

// Add widens the span to hold the numbers from first to last.
func (s *Span) Add(first, last int64) {
	if !s.Known {
		*s = Span{First: first, Last: last, Known: true}
	}
	s.First = min(s.First, first)
	s.Last = max(s.Last, last)
}

// mayOverlap reports whether two spans share a number, as far as both are known.
func (s Span) mayOverlap(other Span) bool {
	return !s.Known || !other.Known || (s.First <= other.Last && other.First <= s.Last)
}
