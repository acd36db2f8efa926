package tui

import (
	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/tui/internal/dialog"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/view"
)

func (m *model) tellDialog(msg tea.Msg) {
	if m.dialog != nil {
		m.dialog = m.dialog.Handle(m.Session, msg)
	}
}

// press gives a key to the dialog, or else to the first that has a use for it.
func (m *model) press(msg tea.KeyPressMsg) {
	m.Notice = nil
	key := msg.String()
	forTerminal := key == "ctrl+c" || key == "ctrl+z"
	if m.dialog != nil && !forTerminal {
		m.tellDialog(msg)
		return
	}
	switch a := keymap.ActionOf(key); a {
	case keymap.SwitchView:
		if place := keymap.ViewOf(key); place < len(m.views.All) {
			m.Show(m.views.All[place].Tab())
		}
	case keymap.Quit:
		m.Start(tea.Quit)
	case keymap.Suspend:
		m.Start(tea.Suspend)
	case keymap.ShowHelp:
		m.dialog = dialog.Help(keymap.Groups(len(m.views.All)), view.SymbolHelp())
	case keymap.ShowWarnings:
		m.dialog = dialog.Warnings()
	case keymap.Back:
		m.GoBack()
	default:
		m.actOnConnection(a)
	}
}

// actOnConnection offers an action to the view, and otherwise gives it the
// meaning that it has in all views.
func (m *model) actOnConnection(a keymap.Action) {
	s, v := m.Session, m.current()
	if v == nil {
		return
	}
	taken := v.Act(s, a)
	if taken {
		return
	}
	switch a {
	case keymap.NextConnection, keymap.PreviousConnection:
		m.views.StepConnection(s, a == keymap.NextConnection)
	case keymap.NextFinding, keymap.PreviousFinding:
		s.StepFinding(a == keymap.NextFinding)
	case keymap.NextMatch, keymap.PreviousMatch:
		s.StepMatch(a == keymap.NextMatch)
	case keymap.NextShot, keymap.PreviousShot:
		s.StepShot(a == keymap.NextShot)
	case keymap.SetMark:
		s.ToggleMark()
	case keymap.NextMark:
		s.StepMark()
	case keymap.SelectRange:
		s.ToggleRange()
	case keymap.Play:
		s.TogglePlay()
	case keymap.EditFilter:
		m.dialog = dialog.Filter(s)
	case keymap.PlotField:
		m.dialog = dialog.Plot(s)
	case keymap.GoTo:
		m.dialog = dialog.GoTo()
	case keymap.ExplainHere:
		m.dialog = dialog.Explanation(s)
	case keymap.SaveReport:
		m.dialog = dialog.SaveReport(s)
	case keymap.SavePackets:
		m.dialog = dialog.SavePackets(s)
	case keymap.CopyText:
		s.Copy(v.Selected(s))
	default:
	}
}

func (m *model) point(msg tea.MouseMsg) {
	mouse := msg.Mouse()
	p := screen.Pointer{X: mouse.X, Y: mouse.Y}
	_, clicked := msg.(tea.MouseClickMsg)
	_, moved := msg.(tea.MouseMotionMsg)
	switch {
	case mouse.Button == tea.MouseWheelUp || mouse.Button == tea.MouseWheelLeft:
		p.Gesture = screen.WheelUp
	case mouse.Button == tea.MouseWheelDown || mouse.Button == tea.MouseWheelRight:
		p.Gesture = screen.WheelDown
	case mouse.Button == tea.MouseLeft && clicked:
		p.Gesture = screen.Click
		m.Notice = nil
	case mouse.Button == tea.MouseLeft && moved:
		p.Gesture = screen.Drag
	default:
		return
	}
	m.drawn.Point(p)
}
