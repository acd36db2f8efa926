package page

import (
	_ "embed" // for the template and its style
	"fmt"
	"html/template"
	"io"
	"slices"
	"sync"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/explain"
	"github.com/tickscope/tickscope/internal/analysis/facts"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	maxSteps       = 60
	maxStepFrames  = 6
	maxOthers      = 12
	maxConnections = 4
	maxFacts       = 32
)

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	styleText string

	pageTemplate = sync.OnceValue(func() *template.Template {
		functions := template.FuncMap{
			"name": name[string], "sentence": sentence, "clock": words.Clock, "count": words.Count[int],
			"style": func() template.CSS { return template.CSS(styleText) },
		}
		return template.Must(template.New("page").Funcs(functions).Parse(pageText))
	})
)

// view is what the template reads.
type view struct {
	*Report
	Title, WallClock string
	Notices          []string
	Subject          findingView
	Connection       *record.Connection

	Chain, Nearby      []findingView
	ChainLeftOut       int
	NearbyLeftOut      int
	Steps              []stepView
	StepsLeftOut       int
	Lanes              []lane
	Close, Wide        *chart
	Plans              []*plan
	Packets            []packetRow
	Involved           []connectionView
	ConnectionsLeftOut int
}

type findingView struct {
	ID, Conn                   int
	Role, Kind, Times, Message string
	Severity                   record.Severity
	Inferred                   bool
}

type stepView struct {
	Time, Basis, Text string
	// Conn is set if the step is about another connection.
	Conn          int
	Frames        []frameView
	FramesLeftOut int
}

// frameView is a frame that a step names. Listed says that the table of packets has it.
type frameView struct {
	Number int64
	Listed bool
}

type connectionView struct {
	Conn   int
	Player string
	Facts  []facts.Fact
	// Unchecked says what was not looked for.
	Unchecked []string
}

// WriteHTML writes one page that needs no script and no other file.
func WriteHTML(w io.Writer, r *Report) error {
	connection := r.connection()
	index := timeline.Of(connection, r.Traits.SparseTicks, r.Records)
	v := &view{Report: r, Title: r.title(), WallClock: r.wallClock(), Notices: r.notices(), Connection: connection}
	v.addFindings()
	v.addConnections()
	v.Packets = packetRows(r, index)
	v.addSteps()
	v.Wide = chartOfSeconds(r)

	times := r.Times.Intersect(inspect.Between(connection.Time, max(connection.EndTime, r.Finding.EndTime)))
	if times.From < times.To {
		const pause = 0.3
		v.Close = &chart{Axis: newTimeAxis(times, inspect.TimesOf(r.Finding)), pause: pause}
		v.Close.addPackets(index, connection)
		v.Close.addTicks(index)
		v.Lanes = lanesOf(r, index, v.Close.Axis)
		v.Plans = plansOf(r, index, times)
	}
	return pageTemplate().Execute(w, v)
}

// atMost returns the first items of a list, and how many that leaves out.
func atMost[T any](list []T, most int) (first []T, leftOut int) {
	first = list[:min(len(list), most)]
	return first, len(list) - len(first)
}

// Numbered reports whether the table of packets needs columns for sequences and acks.
func (v *view) Numbered() bool {
	return slices.ContainsFunc(v.Packets, func(row packetRow) bool { return row.Seq != "" || row.Ack != "" })
}

func (v *view) addFindings() {
	v.Subject = v.viewOf(v.Finding)
	var chain, nearby []*record.Finding
	chain, v.ChainLeftOut = v.shortChain()
	for _, f := range chain {
		v.Chain = append(v.Chain, v.viewOf(f))
	}
	nearby, v.NearbyLeftOut = atMost(slices.SortedFunc(slices.Values(v.Others), record.CompareFindings), maxOthers)
	for _, f := range nearby {
		v.Nearby = append(v.Nearby, v.viewOf(f))
	}
}

func (r *Report) viewOf(f *record.Finding) findingView {
	shown := findingView{
		ID: f.ID, Conn: f.Conn, Kind: name(f.Kind), Times: lasting(f), Message: sentence(f.Message),
		Severity: severityOf(f), Inferred: f.Inferred,
	}
	switch {
	case f == r.Finding:
		shown.Role = "this finding"
	case slices.Contains(r.Causes, f) && f.Cause == 0:
		shown.Role = "first known cause"
	case slices.Contains(r.Causes, f):
		shown.Role = "cause"
	case slices.Contains(r.Effects, f):
		shown.Role = fmt.Sprintf("effect of finding %d", f.Cause)
	}
	return shown
}

func (v *view) addConnections() {
	others := slices.DeleteFunc(slices.Clone(v.Connections), func(c *record.Connection) bool { return c == v.Connection })
	var shown []*record.Connection
	shown, v.ConnectionsLeftOut = atMost(slices.Insert(others, 0, v.Connection), maxConnections)
	for _, c := range shown {
		known, _ := atMost(facts.Of(c), maxFacts)
		involved := connectionView{Conn: c.Conn, Player: name(c.Player)}
		for _, fact := range known {
			if fact.Label == facts.Coverage {
				involved.Unchecked = append(involved.Unchecked, fact.Text)
			} else {
				involved.Facts = append(involved.Facts, fact)
			}
		}
		v.Involved = append(v.Involved, involved)
	}
}

func (v *view) addSteps() {
	var steps []explain.Step
	steps, v.StepsLeftOut = atMost(v.Explanation.Steps, maxSteps)
	for _, step := range steps {
		shown := stepView{Time: words.Clock(step.Time), Basis: name(step.Basis), Text: sentence(step.Text)}
		if step.Conn != v.Finding.Conn {
			shown.Conn = step.Conn
		}
		var frames []int64
		frames, shown.FramesLeftOut = atMost(step.Frames, maxStepFrames)
		for _, frame := range frames {
			listed := slices.ContainsFunc(v.Packets, func(row packetRow) bool { return row.Frame == frame })
			shown.Frames = append(shown.Frames, frameView{frame, listed})
		}
		v.Steps = append(v.Steps, shown)
	}
}
