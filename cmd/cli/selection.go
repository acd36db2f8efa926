package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

// selectionFlags spell an [inspect.Selection].
type selectionFlags struct {
	conns      []inspect.ConnName
	from, to   whenValue
	expression string
}

func (f *selectionFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(listOf(&f.conns, parseConnName), "conn", "only these `CONNECTIONS`, "+connUsage)
	flags.Var(&f.from, "from", "only from this time on, "+timeUsage)
	flags.Var(&f.to, "to", "only up to this time")
	flags.StringVarP(&f.expression, "filter", "Y", "", "only the records for which this `EXPRESSION` holds, such as 'fate == \"lost\"'")
}

func (f *selectionFlags) byClock() bool { return f.from.ByClock() || f.to.ByClock() }

// selection is the checked form of the flags, for one input. It also finds out
// whether they name something that the capture lacks.
type selection struct {
	// Selection has the times once it is bound to an input. A connection that is
	// given by name has the number 0 until the input is loaded.
	inspect.Selection
	flags *selectionFlags
	// compiled matches everything if no filter is given.
	compiled *filter.Filter
	// byName says that --conn has a player or an address.
	byName bool
	// from and to are 0 if they are not given.
	from, to time.Duration
	// start is the capture's, if a time is by the clock. length is how far it is known to go on.
	start  time.Time
	length time.Duration
	// unseen holds the numbers of --conn that no record has had yet.
	unseen []int
}

func (f *selectionFlags) compile() (*selection, error) {
	compiled, err := filter.Compile(f.expression)
	if err != nil {
		return nil, err
	}
	s := &selection{flags: f, compiled: compiled}
	for _, name := range f.conns {
		conn, isNumber := name.Number()
		s.Conns = append(s.Conns, conn)
		if isNumber {
			s.unseen = append(s.unseen, conn)
		} else {
			s.byName = true
		}
	}
	if f.expression != "" {
		s.Filter = compiled
	}
	if f.byClock() {
		s.Times = &inspect.TimeRange{}
		return s, nil
	}
	return s, s.placeTimes()
}

// open opens the files of a command line, and binds the selection to them.
func (s *selection) open(cmd *cobra.Command, paths []string, games *gameFlags) (*input, error) {
	in, err := openInput(cmd, paths, games)
	if err != nil {
		return nil, err
	}
	if err := s.bind(cmd, in); err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

// bind places the times that are by the clock, and has the input look up the names.
func (s *selection) bind(cmd *cobra.Command, in *input) (err error) {
	in.selected = s
	in.locate = func(overview *inspect.Overview) error {
		s.length = overview.Length()
		return cmp.Or(s.findConns(overview), s.checkTimes())
	}
	if !s.flags.byClock() {
		return nil
	}
	s.start, err = in.awaitStart(cmd.Context())
	if err != nil {
		return err
	}
	return s.placeTimes()
}

func (s *selection) placeTimes() error {
	from, to := &s.flags.from, &s.flags.to
	if !from.set && !to.set {
		return nil
	}
	s.from = from.Since(s.start)
	s.to = to.Since(s.start)
	if from.set && to.set && s.from > s.to {
		if s.flags.byClock() {
			return fmt.Errorf("--from %v is later than --to %v, in a capture that starts at %s", from, to, inspect.LocalTime(s.start))
		}
		return fmt.Errorf("--from %v is later than --to %v", from, to)
	}
	s.Times = new(inspect.AllTime())
	if from.set {
		s.Times.From = record.Seconds(s.from)
	}
	if to.set {
		s.Times.To = record.Seconds(s.to)
	}
	return nil
}

// findConns sets the numbers of the connections that are given by name.
func (s *selection) findConns(overview *inspect.Overview) error {
	if !s.byName {
		return nil
	}
	var conns []int
	for _, name := range s.flags.conns {
		found, err := name.Find(overview.Connections)
		if err != nil {
			return fmt.Errorf("--conn: %w", err)
		}
		conns = append(conns, found.Conn)
	}
	s.Conns = conns
	return nil
}

// load reads all of the input, and shows the watcher the selected connections.
func (s *selection) load(cmd *cobra.Command, in *input, watcher inspect.Watcher) (*inspect.Capture, *inspect.Overview, error) {
	if len(s.Conns) == 0 {
		return in.load(cmd, watcher)
	}
	// Analysing a few again costs less than making records for all.
	loaded, overview, err := in.load(cmd)
	for _, conn := range slices.Compact(slices.Sorted(slices.Values(s.Conns))) {
		if err == nil {
			err = loaded.Rewatch(in.context(cmd), conn, watcher)
		}
	}
	return loaded, overview, err
}

// mayStopEarly reports whether the input need be read only somewhat beyond --to.
// A pipe's writer would fail, and of several files a later one may be the older.
func (s *selection) mayStopEarly(in *input) bool {
	return s.flags.to.set && in.captures == 1 && in.hasKnownSize() && in.OtherEnd == nil
}

// see notes that the capture has a record's connection, and lasts as long as that.
func (s *selection) see(rec record.Record) {
	if c, ok := rec.(*record.Connection); ok {
		s.length = max(s.length, time.Duration(c.EndTime*float64(time.Second)))
	}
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
		return inspect.AbsentError{Err: fmt.Errorf("there is no connection %d; `tickscope summary` lists them", s.unseen[0])}
	}
	return cmp.Or(s.checkTimes(), s.compiled.Unseen())
}

func (s *selection) checkTimes() error {
	if err := s.flags.from.Within(s.start, s.length, inspect.RangeSlack, 0); err != nil {
		return fmt.Errorf("--from %w", err)
	}
	if err := s.flags.to.Within(s.start, s.length, 0, inspect.RangeSlack); err != nil {
		return fmt.Errorf("--to %w", err)
	}
	return nil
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

// oneConn fails if several connections are named, for something that cannot take them.
func (s *selection) oneConn(what string) error {
	if len(s.Conns) > 1 {
		return fmt.Errorf("%s takes one --conn, or none for all", what)
	}
	return nil
}
