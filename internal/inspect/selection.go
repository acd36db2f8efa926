package inspect

import (
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
)

// Filter is a test of records, such as a compiled expression.
type Filter interface {
	Match(rec record.Record) bool
	// Types returns the types of record that can match.
	Types() []record.Type
}

// Selection narrows what is shown or written. Everything is analysed all the
// same, so state and finding ids do not depend on it. Each part is optional, and
// the zero value selects everything.
type Selection struct {
	Conns  []int
	Times  *TimeRange
	Filter Filter
}

// Narrows reports whether any part is set.
func (s Selection) Narrows() bool { return len(s.Conns) > 0 || s.Times != nil || s.Filter != nil }

// HasConn reports whether a connection's number is selected.
func (s Selection) HasConn(conn int) bool { return len(s.Conns) == 0 || slices.Contains(s.Conns, conn) }

// Range returns the selected times.
func (s Selection) Range() TimeRange {
	if s.Times == nil {
		return AllTime()
	}
	return *s.Times
}

// InScope reports whether a record is of a selected connection and overlaps the
// selected times. It ignores the filter.
func (s Selection) InScope(rec record.Record) bool {
	located, ok := rec.(record.Located)
	if !ok {
		return true
	}
	if !s.HasConn(located.Head().Conn) {
		return false
	}
	return s.Times == nil || s.Times.Overlaps(TimesOf(rec))
}

// Matches reports whether a record is in scope and passes the filter.
func (s Selection) Matches(rec record.Record) bool {
	return s.InScope(rec) && (s.Filter == nil || s.Filter.Match(rec))
}

// MatchesInSummary is like Matches, but spares the types of record that the
// filter is not about: a filter on findings leaves the connections alone.
func (s Selection) MatchesInSummary(rec record.Record) bool {
	if s.Filter != nil && slices.Contains(s.Filter.Types(), rec.RecordType()) {
		return s.Matches(rec)
	}
	return s.InScope(rec)
}

// Where returns the records that pass a test, such as [Selection.InScope], in a new slice.
func Where[R record.Record](records []R, test func(record.Record) bool) []R {
	return slices.DeleteFunc(slices.Clone(records), func(rec R) bool { return !test(rec) })
}
