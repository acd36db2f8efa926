package tui

import (
	"context"
	"math"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/tui/internal/dialog"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/view"
)

type model struct {
	session.Session
	views       [session.ViewCount]view.View
	connections *view.ConnectionsView
	dialog      dialog.Dialog
	// wanted is what the options name and the capture has not yet shown.
	wanted Options

	width, height int
	palette       screen.Palette
	fewColours    bool
	noColour      bool
	theme         *screen.Theme
	// drawn is the last frame, which knows what lies under the mouse.
	drawn *screen.Screen
}

func newModel(ctx context.Context, capture *inspect.Capture, options Options) (*model, error) {
	m := &model{wanted: options, theme: screen.NewTheme(screen.DarkBackground), drawn: screen.New(0, 0)}
	m.Ctx, m.Capture = ctx, capture
	m.Timer = func(delay time.Duration, msg tea.Msg) tea.Cmd {
		return tea.Tick(delay, func(time.Time) tea.Msg { return msg })
	}
	m.Survey = session.NewSurvey(&inspect.Overview{Total: -1})
	lanes := &view.TimelineView{Zoom: 1}
	m.connections = &view.ConnectionsView{Preview: lanes}
	m.views = [session.ViewCount]view.View{m.connections, lanes, &view.PacketsView{}, &view.EventsView{}, view.NewWorldView(), &view.BandwidthView{}, &view.FindingsView{}}

	if options.From > 0 || options.To > 0 {
		m.Selection = session.Selection{Anchor: record.Seconds(options.From), Far: math.Inf(1), Active: true}
		if options.To > 0 {
			m.Selection.Far = record.Seconds(options.To)
		}
		m.Cursor = session.Cursor{Time: m.Selection.Anchor, Placed: true}
	}
	return m, m.SetFilter(options.Filter)
}

func (m *model) Init() tea.Cmd {
	m.Start(tea.RequestBackgroundColor)
	return m.settle()
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case session.Finished:
		msg()
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		if m.palette = screen.LightBackground; msg.IsDark() {
			m.palette = screen.DarkBackground
		}
		m.chooseTheme()
	case tea.ColorProfileMsg:
		m.fewColours = msg.Profile < colorprofile.ANSI256
		m.setNoColour(m.noColour || msg.Profile < colorprofile.ANSI)
	case tea.KeyPressMsg:
		m.press(msg)
	case tea.PasteMsg:
		m.tellDialog(msg)
	case tea.MouseMsg:
		m.point(msg)
	}
	return m, m.settle()
}

func (m *model) setNoColour(on bool) {
	m.noColour = on
	m.chooseTheme()
}

func (m *model) chooseTheme() {
	switch {
	case m.noColour:
		m.theme = screen.NewTheme(screen.NoColour)
	case m.fewColours:
		m.theme = screen.NewTheme(screen.BasicColours)
	default:
		m.theme = screen.NewTheme(m.palette)
	}
}

// settle brings everything in line with the last message, and returns the work that this takes.
func (m *model) settle() tea.Cmd {
	m.Poll()
	m.openWanted()
	// The dialog and then the view may each move the cursor, even to another connection.
	m.SettleCursor()
	if m.dialog != nil && !m.dialog.Prepare(&m.Session) {
		m.dialog = nil
	}
	if v := m.current(); v != nil {
		v.Prepare(&m.Session)
		m.Conn.Load(&m.Session)
	}
	cmds := m.Pending
	m.Pending = nil
	return tea.Batch(cmds...)
}

func (m *model) openWanted() {
	if id := m.wanted.Finding; id != 0 {
		if f := m.Survey.ByID[id]; f != nil {
			m.MoveToFinding(f)
			m.Show(session.TimelineID)
			m.wanted = Options{}
		} else if m.Survey.Done {
			m.Say("The capture has no finding %d.", id)
			m.wanted.Finding = 0
		}
	}
	if conn := m.wanted.Conn; conn != 0 {
		if rec := m.Survey.Connection(conn); rec != nil {
			m.OpenConnection(rec)
			m.Show(session.TimelineID)
			m.Chosen, m.wanted.Conn = true, 0
		} else if m.Survey.Done {
			m.Say("The capture has no connection %d.", conn)
			m.wanted.Conn = 0
		}
	}
}

// current returns the view on show, or nil if there is nothing for it to show.
func (m *model) current() view.View {
	if m.Conn == nil {
		return nil
	}
	return m.views[m.Tab]
}

func (m *model) tellDialog(msg tea.Msg) {
	if m.dialog != nil {
		m.dialog = m.dialog.Handle(&m.Session, msg)
	}
}

func (m *model) press(msg tea.KeyPressMsg) {
	m.Notice = nil
	key := msg.String()
	if m.dialog != nil && key != "ctrl+c" {
		m.tellDialog(msg)
		return
	}
	a := keymap.ActionOf(key)
	switch v := m.current(); {
	case a == keymap.SwitchView:
		m.Show(session.ViewID(key[0] - '1'))
	case m.actAnywhere(a), v == nil, v.Act(&m.Session, a):
	default:
		m.actOnConnection(a)
	}
}

// actAnywhere handles the actions that need no connection.
func (m *model) actAnywhere(a keymap.Action) bool {
	switch a {
	case keymap.Quit:
		m.Start(tea.Quit)
	case keymap.ShowHelp:
		m.dialog = dialog.NewHelp()
	case keymap.ShowWarnings:
		m.dialog = dialog.NewWarnings()
	case keymap.Back:
		m.goBack()
	default:
		return false
	}
	return true
}

func (m *model) goBack() {
	switch last := len(m.History) - 1; {
	case m.Selection.Active:
		m.Selection = session.Selection{}
		m.Say("Range dropped.")
	case m.Filter != nil:
		_ = m.SetFilter("") // Only an expression can be at fault.
		m.Say("Filter dropped.")
	case last >= 0:
		m.Tab, m.History = m.History[last], m.History[:last]
	default:
		m.Tab = session.ConnectionsID
	}
}

func (m *model) actOnConnection(a keymap.Action) {
	s := &m.Session
	switch a {
	case keymap.NextConnection:
		m.connections.Step(s, 1)
	case keymap.PreviousConnection:
		m.connections.Step(s, -1)
	case keymap.NextFinding:
		s.StepFinding(1)
	case keymap.PreviousFinding:
		s.StepFinding(-1)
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
		m.dialog = dialog.NewFilterPrompt(s)
	case keymap.GoTo:
		m.dialog = dialog.NewGoToPrompt()
	case keymap.ExplainHere:
		m.dialog = dialog.NewExplainer(s)
	case keymap.SaveReport:
		m.dialog = dialog.NewReportDialog(s)
	case keymap.SavePackets:
		m.dialog = dialog.NewPacketsDialog(s)
	case keymap.CopyText:
		s.Copy(m.current().Selected(s))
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
		p.Gesture, m.Notice = screen.Click, nil
	case mouse.Button == tea.MouseLeft && moved:
		p.Gesture = screen.Drag
	default:
		return
	}
	m.drawn.Point(p)
}

func (m *model) View() tea.View {
	m.drawn = screen.New(m.width, m.height)
	m.draw(m.drawn.Area())
	return tea.View{Content: m.drawn.Render(m.theme), AltScreen: true, MouseMode: tea.MouseModeCellMotion}
}
