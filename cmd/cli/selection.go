package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/internal/inspect"
)

// selectionFlags narrow what is shown. Everything is analysed all the same, so
// state and finding ids do not depend on them.
type selectionFlags struct {
	conns      []int
	from, to   timeValue
	expression string
}

func (f *selectionFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntSliceVar(&f.conns, "conn", nil, "only these connections, by `NUMBER`")
	flags.Var(&f.from, "from", "only from this time on, such as 12s or 1:05.5")
	flags.Var(&f.to, "to", "only up to this time")
	flags.StringVarP(&f.expression, "filter", "Y", "", "only the records for which this `EXPRESSION` holds, such as 'fate == \"lost\"'")
}

// selection is the checked form of the flags.
type selection struct {
	*selectionFlags
	filter *filter.Filter
	// seen holds the wanted connections that the capture has.
	seen map[int]bool
}

func (f *selectionFlags) compile() (*selection, error) {
	if f.from.set && f.to.set && f.from.Duration > f.to.Duration {
		return nil, fmt.Errorf("--from %v is later than --to %v", f.from.Duration, f.to.Duration)
	}
	if i := slices.IndexFunc(f.conns, func(conn int) bool { return conn < 1 }); i >= 0 {
		return nil, fmt.Errorf("--conn %d: connections are numbered from 1", f.conns[i])
	}
	compiled, err := filter.Compile(f.expression)
	return &selection{selectionFlags: f, filter: compiled, seen: map[int]bool{}}, err
}

// narrows reports whether any of the flags is given.
func (f *selectionFlags) narrows() bool {
	return len(f.conns) > 0 || f.from.set || f.to.set || f.expression != ""
}

// matches reports whether a record is selected.
func (s *selection) matches(rec record.Record) bool {
	return s.inScope(rec) && s.filter.Match(rec)
}

// inScope reports whether a record is of a wanted connection, and overlaps the time range.
func (s *selection) inScope(rec record.Record) bool {
	located, ok := rec.(record.Located)
	if !ok {
		return true
	}
	head := located.Head()
	if len(s.conns) > 0 {
		if !slices.Contains(s.conns, head.Conn) {
			return false
		}
		s.seen[head.Conn] = true
	}
	start, end := record.Span(located)
	return s.overlaps(start, end)
}

func (s *selection) overlaps(start, end float64) bool {
	return (!s.from.set || end >= record.Seconds(s.from.Duration)) && (!s.to.set || start <= record.Seconds(s.to.Duration))
}

// check fails if the selection names something that the capture does not have,
// which would otherwise pass for an empty result.
func (s *selection) check() error {
	for _, conn := range s.conns {
		if !s.seen[conn] {
			return fmt.Errorf("there is no connection %d; `tickscope summary` lists them", conn)
		}
	}
	return s.filter.Unseen()
}

// types returns the records to write: of those named, or else of the default
// ones, all that the filter can match. The capture record heads them regardless.
func (s *selection) types(named []record.Type) ([]record.Type, error) {
	offered := named
	if len(named) == 0 {
		offered = dissect.DefaultTypes()
	}
	possible := s.filter.Types()
	types := slices.DeleteFunc(slices.Clone(offered), func(t record.Type) bool { return !slices.Contains(possible, t) })
	switch {
	case len(types) > 0:
	case len(named) == 0 && len(possible) > 0:
		types = slices.Clone(possible)
	default:
		return nil, s.wrongTypes(offered)
	}
	if slices.Contains(offered, record.TypeCapture) && !slices.Contains(types, record.TypeCapture) {
		types = slices.Insert(types, 0, record.TypeCapture)
	}
	return types, nil
}

func (s *selection) wrongTypes(offered []record.Type) error {
	if possible := s.filter.Types(); len(possible) > 0 {
		return fmt.Errorf("the filter is about %s records, but only %s records are shown here", joinNames(possible), joinNames(offered))
	}
	return errors.New("the filter can match no record: no type has all of its members with these values")
}

// forSummary fails unless the filter has a bearing on connections or findings.
func (s *selection) forSummary() error {
	if slices.ContainsFunc(inspect.SummaryTypes(), func(t record.Type) bool { return slices.Contains(s.filter.Types(), t) }) {
		return nil
	}
	return fmt.Errorf("%w; use `tickscope export`", s.wrongTypes(inspect.SummaryTypes()))
}

// keepsInSummary is like matches, but a filter on findings leaves the
// connections alone, and the other way round.
func (s *selection) keepsInSummary(rec record.Record) bool {
	return s.inScope(rec) && (!slices.Contains(s.filter.Types(), rec.RecordType()) || s.filter.Match(rec))
}

// oneConn returns the connection named, or 0, for something that cannot take several.
func (s *selection) oneConn(what string) (int, error) {
	switch len(s.conns) {
	case 0:
		return 0, nil
	case 1:
		return s.conns[0], nil
	}
	return 0, fmt.Errorf("%s takes one --conn, or none for all", what)
}
