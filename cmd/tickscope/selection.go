package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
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
	return &selection{selectionFlags: f, seen: map[int]bool{}}, nil
}

// matches reports whether a record is selected.
func (s *selection) matches(rec record.Record) bool {
	return s.inScope(rec)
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
	return nil
}

// types returns the records to write: those named, or else the default ones.
func (s *selection) types(named []record.Type) ([]record.Type, error) {
	if len(named) == 0 {
		return dissect.DefaultTypes(), nil
	}
	return named, nil
}

// keepsInSummary is like matches.
func (s *selection) keepsInSummary(rec record.Record) bool { return s.matches(rec) }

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
