package dialog

import (
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// expressionPrompt edits an expression over records, and checks it as it is typed.
type expressionPrompt struct {
	title, example  string
	history         session.History
	validate, apply func(text string) error

	editor widget.LineEditor
	fault  *filter.Error
	// refused says that the user tried to apply the faulty text.
	refused bool
	// offer is what can stand at the cursor of base. Tab steps through it, and
	// chosen is -1 before the first step.
	offer  filter.Completion
	base   string
	chosen int
	// recalled is the place in the history of the text on show, and draft what was typed before.
	recalled int
	draft    string
}

// Filter asks for a filter, starting from the present one.
func Filter(s *session.Session) Dialog {
	p := &expressionPrompt{
		title: "Filter", example: `such as  type == "input" && fate == "lost"  or  rtt_ms > 100`,
		history: s.FilterHistory, apply: s.SetFilter,
		validate: func(text string) error {
			_, err := filter.Compile(text)
			return err
		},
	}
	if s.Filter == nil {
		return p.start(s, "")
	}
	return p.start(s, s.Filter.String())
}

// Plot asks for a number to graph, starting from the present one.
func Plot(s *session.Session) Dialog {
	p := &expressionPrompt{
		title: "Plot a number", example: "such as  size  or  fields.yaw  or  player.pos[1]; nothing removes it",
		history: s.PlotHistory, apply: s.SetPlotted,
		validate: func(text string) error {
			_, err := filter.CompileNumber(text)
			return err
		},
	}
	if s.Plotted == nil {
		return p.start(s, "")
	}
	return p.start(s, s.Plotted.String())
}

func (p *expressionPrompt) start(s *session.Session, text string) Dialog {
	p.editor = widget.NewLineEditor(text)
	p.recalled = len(p.history)
	p.review(s)
	return p
}

// review follows a change of the text.
func (p *expressionPrompt) review(s *session.Session) {
	p.base = p.editor.Text()
	p.offer = s.Names.Complete(p.base, p.editor.Cursor())
	p.chosen = -1
	p.refused = false
	p.check()
}

func (p *expressionPrompt) check() {
	p.fault = nil
	if text := p.editor.Text(); strings.TrimSpace(text) != "" {
		p.fault, _ = errors.AsType[*filter.Error](p.validate(text))
	}
}

func (*expressionPrompt) Prepare(*session.Session) bool { return true }

func (p *expressionPrompt) Handle(s *session.Session, msg tea.Msg) Dialog {
	switch pressed(msg) {
	case "esc":
		return nil
	case "enter":
		if err := p.apply(p.editor.Text()); err == nil {
			return nil
		}
		p.refused = true
	case "up":
		p.recall(s, -1)
	case "down":
		p.recall(s, 1)
	case "tab":
		p.complete(s, p.chosen+1)
	case "shift+tab":
		p.complete(s, max(p.chosen, 0)-1)
	default:
		p.editor.Edit(msg)
		p.review(s)
	}
	return p
}

// recall steps through the history, whose end is the text that was being typed.
func (p *expressionPrompt) recall(s *session.Session, step int) {
	if p.recalled == len(p.history) {
		p.draft = p.editor.Text()
	}
	texts := append(slices.Clone(p.history), p.draft)
	for place := p.recalled + step; place >= 0 && place < len(texts); place += step {
		// The prompt opens on the newest entry, so the first step must pass over it.
		if text := texts[place]; text != p.editor.Text() {
			p.recalled = place
			p.editor.Set(text, len(text))
			p.review(s)
			return
		}
	}
}

// complete puts in a candidate. They go round at both ends.
func (p *expressionPrompt) complete(s *session.Session, candidate int) {
	count := len(p.offer.Candidates)
	if count == 0 {
		return
	}
	p.chosen = (candidate + count) % count
	p.editor.Set(p.offer.Apply(p.base, p.offer.Candidates[p.chosen]))
	p.check()
	if count == 1 {
		p.review(s)
	}
}

func (*expressionPrompt) Hints() []keymap.Hint {
	return []keymap.Hint{
		keymap.HintFor("apply", keymap.Open),
		keymap.HintFor("complete", keymap.NextPane),
		keymap.HintFor("history", keymap.Up, keymap.Down),
		keymap.HintFor("cancel", keymap.Back),
	}
}

func (p *expressionPrompt) Draw(_ *session.Session, area screen.Area) {
	box := promptBox(area, 4, p.title)
	start := p.editor.Draw(box.Row(0))
	switch {
	case p.fault != nil:
		p.drawFault(box, start)
	case p.editor.Text() == "":
		box.Print(0, 1, screen.Dim.Text(p.example))
	}
	var candidates screen.Line
	for i := max(0, p.chosen-3); i < min(len(p.offer.Candidates), p.chosen+box.W); i++ {
		style := screen.Accent
		if i == p.chosen {
			style |= screen.Inverse
		}
		candidates = append(candidates, style.Text(p.offer.Candidates[i]), screen.Plain.Text("  "))
	}
	box.Print(0, 3, candidates...)
}

// drawFault points at the fault in the text, which starts at a column.
func (p *expressionPrompt) drawFault(box screen.Area, start int) {
	style := screen.Warning
	if p.refused {
		style = screen.Error | screen.Bold
	}
	beforeFault := p.fault.Expr[:min(p.fault.Offset, len(p.fault.Expr))]
	caret := max(0, start+screen.Width(beforeFault))
	box.Put(min(caret, box.W-1), 1, '^', style)
	if caret+2+screen.Width(p.fault.Message) <= box.W {
		box.Print(caret+2, 1, style.Text(p.fault.Message))
	} else {
		box.Print(0, 2, style.Text(p.fault.Message))
	}
}
