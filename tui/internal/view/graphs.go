package view

import (
	"context"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/internal/analysis/graph"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// graphsView stacks graphs over one axis of time.
type graphsView struct {
	// ofOne and ofAll are kept apart, so that going back to all takes no time.
	ofOne, ofAll graphJobs
	times        timeWindow
	// selected and top are places among the graphs. top is the first on show.
	selected, top int
	// enlarged gives the selected graph all of the room.
	enlarged bool
	plotted  *filter.Number
	// traces spares a move of the cursor from going through every sample again.
	traces map[traceKey][]graph.Trace
}

type graphJobs struct {
	network   session.Job[session.Scope, *graph.Network]
	bandwidth session.Job[session.Scope, [2]graph.Graph]
	field     session.Job[fieldKey, *graph.Graph]
}

type fieldKey struct {
	scope     session.Scope
	number    *filter.Number
	narrowing *filter.Filter
}

// sameSubject ignores how far the capture had been read.
func (key fieldKey) sameSubject(other fieldKey) bool {
	return key.scope.Conn == other.scope.Conn && key.number == other.number && key.narrowing == other.narrowing
}

func (*graphsView) Tab() session.Tab { return session.GraphsTab }

func (v *graphsView) jobs(s *session.Session) (*graphJobs, fieldKey) {
	jobs, key := &v.ofOne, fieldKey{scope: s.Scope(1), number: s.Plotted}
	if s.CoversAll {
		jobs, key.scope = &v.ofAll, s.Scope(remeasureSeconds)
	}
	if s.Plotted != nil {
		key.narrowing = s.FilterFor(s.Plotted.Types()...)
	}
	return jobs, key
}

func (v *graphsView) Prepare(s *session.Session) {
	if s.Plotted != v.plotted {
		v.plotted = s.Plotted
		v.selected = 0
	}
	if !s.Measurable() {
		return
	}
	jobs, key := v.jobs(s)
	connections := s.Covered()
	jobs.field.CancelUnless(key.sameSubject)
	if key.number != nil {
		jobs.field.Want(s, key, func(ctx context.Context) (*graph.Graph, error) {
			return graph.MeasureField(ctx, s.Capture, connections, key.number, key.narrowing)
		})
	}
	if !s.HasBytes() {
		return
	}
	sameConn := func(running session.Scope) bool { return running.Conn == key.scope.Conn }
	jobs.network.CancelUnless(sameConn)
	jobs.network.Want(s, key.scope, func(ctx context.Context) (*graph.Network, error) {
		return graph.MeasureNetwork(ctx, s.Capture, connections)
	})
	jobs.bandwidth.CancelUnless(sameConn)
	jobs.bandwidth.Want(s, key.scope, func(ctx context.Context) ([2]graph.Graph, error) {
		return graph.MeasureBandwidth(ctx, s.Capture, connections)
	})
}

// graphs returns them from the top down. An older measurement stands while a
// growing capture is measured again.
func (v *graphsView) graphs(s *session.Session) []*graph.Graph {
	jobs, key := v.jobs(s)
	var graphs []*graph.Graph
	add := func(title string, done bool, err error, measured func() []*graph.Graph) {
		switch {
		case !done:
			graphs = append(graphs, &graph.Graph{Title: title, Absence: "measuring…"})
		case err != nil:
			graphs = append(graphs, &graph.Graph{Title: title, Absence: err.Error()})
		default:
			graphs = append(graphs, measured()...)
		}
	}
	if field := &jobs.field; key.number != nil {
		add(key.number.String(), field.Done && key.sameSubject(field.Key), field.Err, func() []*graph.Graph { return []*graph.Graph{field.Value} })
	}
	if !s.HasBytes() {
		return graphs
	}
	network, bandwidth := &jobs.network, &jobs.bandwidth
	networkDone := network.Done && network.Key.Conn == key.scope.Conn
	add("round trip and loss", networkDone, network.Err, func() []*graph.Graph {
		return []*graph.Graph{&network.Value.RoundTrip, &network.Value.Loss}
	})
	add("bandwidth", bandwidth.Done && bandwidth.Key.Conn == key.scope.Conn, bandwidth.Err, func() []*graph.Graph {
		return []*graph.Graph{&bandwidth.Value[decode.ServerToClient], &bandwidth.Value[decode.ClientToServer]}
	})
	add("input margin", networkDone, network.Err, func() []*graph.Graph { return timingGraphs(network.Value) })
	return graphs
}

// timingGraphs returns those that the servers have, or else one that says why there is none.
func timingGraphs(network *graph.Network) []*graph.Graph {
	graphs := slices.DeleteFunc([]*graph.Graph{&network.Margin, &network.Wait}, isEmpty)
	if len(graphs) == 0 {
		return []*graph.Graph{&network.Margin}
	}
	return graphs
}

func isEmpty(g *graph.Graph) bool { return len(g.Curves) == 0 }

func (v *graphsView) Act(s *session.Session, a keymap.Action) bool {
	switch a {
	case keymap.Up, keymap.PreviousPane:
		v.selected = max(v.selected-1, 0)
	case keymap.Down, keymap.NextPane:
		v.selected = max(0, min(v.selected+1, len(v.graphs(s))-1))
	case keymap.Open:
		v.enlarged = !v.enlarged
	case keymap.ToggleAll:
		s.CoversAll = !s.CoversAll
	default:
		return v.times.act(s, a)
	}
	return true
}

func (v *graphsView) Hints(s *session.Session) []keymap.Hint {
	enlarge := "enlarge"
	if v.enlarged {
		enlarge = "shrink"
	}
	return []keymap.Hint{
		keymap.HintFor("graph", keymap.Up, keymap.Down),
		keymap.HintFor(enlarge, keymap.Open),
		scopeHint(s),
		keymap.HintFor("plot a field", keymap.PlotField),
		keymap.HintFor("zoom", keymap.ZoomIn, keymap.ZoomOut),
		keymap.HintFor("move", keymap.Left, keymap.Right),
		keymap.HintFor("fit", keymap.ZoomToFit),
		keymap.HintFor("finding", keymap.NextFinding, keymap.PreviousFinding),
		keymap.HintFor("range", keymap.SelectRange),
		keymap.HintFor("connection", keymap.PreviousConnection, keymap.NextConnection),
		keymap.HintFor("copy", keymap.CopyText),
	}
}

func (v *graphsView) Selected(s *session.Session) string {
	var lines []screen.Line
	for _, g := range v.graphs(s) {
		lines = append(lines, slices.Concat(legendEntries(g, s.Cursor.Time)...))
	}
	return widget.PlainText(lines)
}
