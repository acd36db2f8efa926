// Package explain tells the story of a finding, or of a moment, in plain
// sentences. It says no more than the records support, and marks each step as
// observed, inferred or a mere coincidence.
package explain

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/incident"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Basis says how far a step can be relied on.
type Basis string

// The bases of a step.
const (
	// Observed is in the capture, or follows from its acks.
	Observed Basis = "observed"
	// Inferred rests on timing, or on a rule of the protocol.
	Inferred Basis = "inferred"
	// Coincidence happened at the same time, and need not be related.
	Coincidence Basis = "coincidence"
)

// Explanation is a chain of steps, each connection's in order of time and causes
// before their effects. Its text is safe to print, and whatever text it takes
// from a capture is in quotes.
type Explanation struct {
	Title string `json:"title"`
	// Finding is the id of the finding asked about, if it was one.
	Finding int     `json:"finding,omitzero"`
	Time    float64 `json:"time"`
	Steps   []Step  `json:"steps"`
	// Wireshark is empty if no step has frames.
	Wireshark Wireshark `json:"wireshark,omitzero"`
}

// Step is one sentence or two.
type Step struct {
	// Conn is 0 for a step about many connections.
	Conn   int     `json:"conn,omitzero"`
	Time   float64 `json:"time"`
	Basis  Basis   `json:"basis"`
	Text   string  `json:"text"`
	Frames []int64 `json:"frames,omitzero"`
	// Finding is the id of the finding that the step states or adds to. Kind is
	// set only on the step that states it.
	Finding int         `json:"finding,omitzero"`
	Kind    record.Kind `json:"kind,omitzero"`
}

// Finding explains a finding of the capture's overview, with its causes and effects.
func Finding(ctx context.Context, capture *inspect.Capture, f *record.Finding) (*Explanation, error) {
	return FindingIn(ctx, capture, capture.Overview(), f)
}

// FindingIn is like [Finding], with the findings of a given overview, which a live capture may have outgrown.
func FindingIn(ctx context.Context, capture *inspect.Capture, overview *inspect.Overview, f *record.Finding) (*Explanation, error) {
	saved := savedWith(capture.Input, f)
	if saved != nil && !capture.HasBytes() {
		// It was worded when all the records, and their units, were at hand.
		saved.Wireshark = wiresharkFor(capture.Input, saved.Steps, nil)
		return saved, nil
	}
	n := newNarrator(capture, *overview)
	causes, effects := Chain(n.overview.Findings, f)
	chain := slices.Concat(causes, []*record.Finding{f}, effects)
	if _, err := n.tell(ctx, f.Conn, chain, nil); err != nil {
		return nil, err
	}
	if saved != nil && !slices.ContainsFunc(n.steps, aboutMany) {
		// A report lacks the other connections that showed an incident.
		n.steps = append(n.steps, slices.DeleteFunc(saved.Steps, func(s Step) bool { return !aboutMany(s) })...)
	}
	sortSteps(n.steps)
	name := "An unsettled finding"
	if f.ID != 0 {
		name = fmt.Sprintf("Finding %d", f.ID)
	}
	title := fmt.Sprintf("%s: %s (%s) on connection %d at %s", name, f.Kind, f.Severity, f.Conn, words.Clock(f.Time))
	return n.finish(&Explanation{Title: title, Finding: f.ID, Time: f.Time}), nil
}

// finish gives an explanation the steps that have been told.
func (n *narrator) finish(e *Explanation) *Explanation {
	e.Steps = n.steps
	e.Wireshark = wiresharkFor(n.capture.Input, n.steps, n.clientPorts())
	return printable(e)
}

func aboutMany(s Step) bool { return s.Conn == 0 }

// savedWith returns the explanation that a bug report holds for the finding, or nil.
func savedWith(in *inspect.Input, f *record.Finding) *Explanation {
	if in.Report == nil || in.Report.Finding != f.ID {
		return nil
	}
	return savedIn(in.Report)
}

func savedIn(report *inspect.Report) *Explanation {
	var saved Explanation
	if json.Unmarshal(report.Explanation, &saved) != nil || len(saved.Steps) == 0 {
		return nil
	}
	return printable(&saved)
}

func printable(e *Explanation) *Explanation {
	e.Title = words.Printable(e.Title)
	for i := range e.Steps {
		s := &e.Steps[i]
		s.Text = words.Printable(s.Text)
		s.Basis = Basis(words.Printable(string(s.Basis)))
		s.Kind = record.Kind(words.Printable(string(s.Kind)))
	}
	return e
}

// maxTold is how many findings of one connection an explanation goes through.
const maxTold = 12

// narrator collects the steps of one explanation.
type narrator struct {
	capture   *inspect.Capture
	overview  *inspect.Overview
	incidents []incident.Incident
	// noted holds the incidents that have been mentioned.
	noted map[int]bool
	// advised holds the kinds whose meaning has been given.
	advised map[record.Kind]bool
	steps   []Step
}

func newNarrator(capture *inspect.Capture, o inspect.Overview) *narrator {
	o.Findings = slices.Concat(o.Findings, capture.Input.OtherFindings)
	o.Sort()
	return &narrator{capture: capture, overview: &o, incidents: incident.Find(o.Connections, o.Findings), noted: map[int]bool{}, advised: map[record.Kind]bool{}}
}

// tell adds the steps for findings of one connection, and returns the records
// around them. If the question is about a moment, those of the moment come too,
// and trouble that lasts far beyond it is only stated.
func (n *narrator) tell(ctx context.Context, conn int, findings []*record.Finding, moment *inspect.TimeRange) (*scene, error) {
	findings = n.tellElsewhere(conn, findings)
	told := findings[:min(len(findings), maxTold)]
	lasting := func(f *record.Finding) bool { return moment != nil && f.EndTime-f.Time > 2*margin }
	var spans []inspect.TimeRange
	if moment != nil {
		spans = append(spans, *moment)
	}
	for _, f := range told {
		if !lasting(f) {
			spans = append(spans, spanOf(f))
		}
	}
	s, err := n.loadScene(ctx, conn, spans)
	if err != nil {
		return nil, err
	}

	var coincidences, incidents []Step
	for _, f := range inOrder(told) {
		t := &telling{scene: s, finding: f.Finding, begin: f.at}
		t.state()
		if !lasting(f.Finding) {
			if len(f.Others) > 0 {
				t.other, err = n.loadScene(ctx, f.Others[0], []inspect.TimeRange{spanOf(f.Finding)})
				if err != nil {
					return nil, err
				}
			}
			t.addDetail()
			if !n.advised[f.Kind] {
				n.advised[f.Kind] = true
				t.addMeaning()
			}
			t.noteCoincidences()
			incidents = append(incidents, n.incidentOf(f)...)
		}
		for _, step := range t.steps {
			if step.Basis == Coincidence {
				if slices.ContainsFunc(coincidences, func(other Step) bool { return other.Text == step.Text }) {
					continue
				}
				coincidences = append(coincidences, step)
			}
			n.steps = append(n.steps, step)
		}
	}
	if rest := findings[len(told):]; len(rest) > 0 {
		n.steps = append(n.steps, Step{Conn: conn, Time: rest[0].Time, Basis: Observed, Text: describeRest(rest)})
	}
	n.steps = append(n.steps, incidents...)
	return s, nil
}

func describeRest(rest []*record.Finding) string {
	var ids []int
	for _, f := range rest[:min(len(rest), maxTold)] {
		if f.ID != 0 {
			ids = append(ids, f.ID)
		}
	}
	text := words.Count(len(rest), "more finding") + words.Plural(len(rest), " belongs", " belong") + " here"
	if len(ids) > 0 {
		text += ", starting with " + words.Join(ids)
	}
	return text + "."
}

// incidentOf mentions, once each, the incidents that a finding is part of or falls into.
func (n *narrator) incidentOf(f placed) (steps []Step) {
	c := n.overview.Connection(f.Conn)
	for i := range n.incidents {
		in := &n.incidents[i]
		during := c != nil && (in.Side == incident.SideCapture || in.Server == c.Server) && f.Time >= in.Time && f.Time <= in.EndTime+1
		related := during || in.Includes(f.Finding)
		if n.noted[i] || !related {
			continue
		}
		n.noted[i] = true
		step := Step{Time: f.at, Basis: Coincidence, Finding: f.ID, Text: "It coincides with trouble on other connections. " + in.Message}
		if in.Includes(f.Finding) {
			step.Basis, step.Text = Inferred, "This connection was not alone. "+in.Message
		}
		steps = append(steps, step)
	}
	return steps
}
