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
	"github.com/tickscope/tickscope/internal/text/words"
)

// selectionFlags spell an [inspect.Selection].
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

// times returns nil if neither --from nor --to is given.
func (f *selectionFlags) times() *inspect.TimeRange {
	if !f.from.set && !f.to.set {
		return nil
	}
	times := inspect.AllTime()
	if f.from.set {
		times.From = record.Seconds(f.from.Duration)
	}
	if f.to.set {
		times.To = record.Seconds(f.to.Duration)
	}
	return &times
}

// selection is the checked form of the flags. It also finds out whether they
// name something that the capture lacks.
type selection struct {
	inspect.Selection
	flags *selectionFlags
	// compiled matches everything if no filter is given.
	compiled *filter.Filter
	// unseen holds the connections of --conn that no record has had yet.
	unseen []int
}

func (f *selectionFlags) compile() (*selection, error) {
	if f.from.set && f.to.set && f.from.Duration > f.to.Duration {
		return nil, fmt.Errorf("--from %v is later than --to %v", f.from.Duration, f.to.Duration)
	}
	for _, conn := range f.conns {
		if conn < 1 {
			return nil, fmt.Errorf("--conn %d: connections are numbered from 1", conn)
		}
	}
	compiled, err := filter.Compile(f.expression)
	if err != nil {
		return nil, err
	}
	s := &selection{flags: f, compiled: compiled, unseen: slices.Clone(f.conns)}
	s.Conns = f.conns
	s.Times = f.times()
	if f.expression != "" {
		s.Filter = compiled
	}
	return s, nil
}

// see notes that the capture has a record's connection.
func (s *selection) see(rec record.Record) {
	if len(s.unseen) == 0 {
		return
	}
	if located, ok := rec.(record.Located); ok {
		s.unseen = slices.DeleteFunc(s.unseen, func(conn int) bool { return conn == located.Head().Conn })
	}
}

// check fails if the selection names something that the capture does not have,
// which would otherwise pass for an empty result. It goes by the records seen.
func (s *selection) check() error {
	if len(s.unseen) > 0 {
		return fmt.Errorf("there is no connection %d; `tickscope summary` lists them", s.unseen[0])
	}
	return s.compiled.Unseen()
}

// checkAgainst is check for a capture that has been loaded.
func (s *selection) checkAgainst(overview *inspect.Overview) error {
	for _, c := range overview.Connections {
		s.see(c)
	}
	for _, f := range overview.Findings {
		s.see(f)
	}
	return s.check()
}

// games returns the selected connections that a protocol recognises, and fails if there are none.
func (s *selection) games(in *input, overview *inspect.Overview) ([]*record.Connection, error) {
	if err := s.checkAgainst(overview); err != nil {
		return nil, err
	}
	flows := inspect.Where(overview.Connections, s.InScope)
	if len(flows) == 0 {
		return nil, fmt.Errorf("%s has no connection%s; `tickscope summary` shows what it holds", in.Name, s.inRange())
	}
	games := inspect.Recognised(flows)
	if len(games) == 0 {
		return nil, fmt.Errorf("%s: the traffic is of no known protocol, so it gives no positions; describe it with --protocol FILE.yaml", in.Name)
	}
	return games, nil
}

// inRange continues a message that may hold only because of --from and --to.
func (s *selection) inRange() string {
	if s.Times == nil {
		return ""
	}
	return " between --from and --to"
}

// types returns the records to write: of those named, or else of the default
// ones, all that the filter can match. The capture record heads them regardless.
func (s *selection) types(named []record.Type) ([]record.Type, error) {
	offered := named
	if len(named) == 0 {
		offered = dissect.DefaultTypes()
	}
	possible := s.compiled.Types()
	types := slices.DeleteFunc(slices.Clone(offered), func(t record.Type) bool { return !slices.Contains(possible, t) })
	if len(types) == 0 && len(named) == 0 {
		// The filter asks for a type that is not written by default.
		types = possible
	}
	if len(types) == 0 {
		return nil, s.wrongTypes(offered)
	}
	if slices.Contains(offered, record.TypeCapture) && !slices.Contains(types, record.TypeCapture) {
		types = slices.Insert(types, 0, record.TypeCapture)
	}
	return types, nil
}

func (s *selection) wrongTypes(offered []record.Type) error {
	if possible := s.compiled.Types(); len(possible) > 0 {
		return fmt.Errorf("the filter is about %s records, but only %s records are shown here", words.Join(possible), words.Join(offered))
	}
	return errors.New("the filter can match no record: no type has all of its members with these values")
}

// forSummary fails unless the filter has a bearing on connections or findings.
func (s *selection) forSummary() error {
	for _, t := range inspect.SummaryTypes() {
		if slices.Contains(s.compiled.Types(), t) {
			return nil
		}
	}
	return fmt.Errorf("%w; use `tickscope export`", s.wrongTypes(inspect.SummaryTypes()))
}

// oneConn returns the connection named, or 0, for something that cannot take several.
func (s *selection) oneConn(what string) (int, error) {
	switch len(s.Conns) {
	case 0:
		return 0, nil
	case 1:
		return s.Conns[0], nil
	}
	return 0, fmt.Errorf("%s takes one --conn, or none for all", what)
}
