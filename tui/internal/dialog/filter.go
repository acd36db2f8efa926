package dialog

import (
	"errors"

	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// FilterPrompt edits the filter, and checks it as it is typed.
type FilterPrompt struct {
	Editor widget.LineEditor
	fault  *filter.Error
	// refused says that the user tried to apply the faulty text.
	refused bool
	// offer is what can stand at the cursor of base. Tab steps through it.
	offer  filter.Completion
	base   string
	chosen int
}

func NewFilterPrompt(s *session.Session) Dialog {
	p := &FilterPrompt{Editor: widget.NewLineEditor("")}
	if s.Filter != nil {
		p.Editor = widget.NewLineEditor(s.Filter.String())
	}
	p.review(s)
	return p
}

func (p *FilterPrompt) review(s *session.Session) {
	p.base, p.chosen, p.refused = p.Editor.Text(), -1, false
	p.offer = s.Names.Complete(p.base, p.Editor.Cursor())
	p.check()
}

func (p *FilterPrompt) check() {
	p.fault = nil
	_, err := filter.Compile(p.Editor.Text())
	errors.As(err, &p.fault)
}

func (*FilterPrompt) Prepare(*session.Session) bool { return true }

func (p *FilterPrompt) Handle(s *session.Session, msg tea.Msg) Dialog {
	switch key, count := widget.Pressed(msg), len(p.offer.Candidates); key {
	case "esc":
		return nil
	case "enter":
		if p.refused = s.SetFilter(p.Editor.Text()) != nil; !p.refused {
			return nil
		}
	case "tab", "shift+tab":
		if count == 0 {
			break
		}
		p.chosen = widget.Choose(key == "tab", p.chosen+1, max(p.chosen, 0)+count-1) % count
		p.Editor.Set(p.offer.Apply(p.base, p.offer.Candidates[p.chosen]))
		if p.check(); count == 1 {
			p.review(s)
		}
	default:
		p.Editor.Edit(msg)
		p.review(s)
	}
	return p
}

func (*FilterPrompt) Hints() []keymap.Hint {
	return []keymap.Hint{keymap.HintFor("apply", keymap.Open), keymap.HintFor("complete", keymap.NextPane), keymap.HintFor("cancel", keymap.Back)}
}

func (p *FilterPrompt) Draw(_ *session.Session, area screen.Area) {
	box := widget.PromptBox(area, 4, "Filter")
	start := p.Editor.Draw(box.Row(0))
	switch {
	case p.fault != nil:
		style := widget.Choose(p.refused, screen.Error|screen.Bold, screen.Warning)
		caret := max(0, start+screen.Width(p.fault.Expr[:min(p.fault.Offset, len(p.fault.Expr))]))
		box.Put(min(caret, box.W-1), 1, '^', style)
		if caret+2+screen.Width(p.fault.Message) <= box.W {
			box.Print(caret+2, 1, style.Text(p.fault.Message))
		} else {
			box.Print(0, 2, style.Text(p.fault.Message))
		}
	case p.Editor.Text() == "":
		box.Print(0, 1, screen.Dim.Text(`such as  type == "input" && fate == "lost"  or  rtt_ms > 100`))
	}
	var line screen.Line
	for i := max(0, p.chosen-3); i < min(len(p.offer.Candidates), p.chosen+box.W); i++ {
		line = append(line, widget.Choose(i == p.chosen, screen.Accent|screen.Inverse, screen.Accent).Text(p.offer.Candidates[i]), screen.Plain.Text("  "))
	}
	box.Print(0, 3, line...)
}
