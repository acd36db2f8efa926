package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/tui/internal/dialog"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/view"
)

// model hands Bubble Tea's messages to the dialog, the view or the session.
type model struct {
	*session.Session
	views  *view.Set
	dialog dialog.Dialog
	// wanted is what the options name and the capture has not yet shown.
	wanted Options
	advice string
	// wantedErr says that the capture lacks it, and ends the program.
	wantedErr error

	width, height int
	colours       colours
	// drawn is the last frame, which knows what lies under the mouse.
	drawn *screen.Screen
}

func newModel(ctx context.Context, capture *inspect.Capture, options Options) (*model, error) {
	m := &model{Session: session.New(ctx, capture), views: view.NewSet(), wanted: options, advice: options.Advice, drawn: screen.New(0, 0)}
	m.colours.setDepth(fullColour)
	m.StartInRange(options.From, options.To)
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
		m.colours.setBackground(msg.IsDark())
	case tea.ColorProfileMsg:
		m.colours.setProfile(msg.Profile)
	case tea.KeyPressMsg:
		m.press(msg)
	case tea.PasteMsg:
		m.tellDialog(msg)
	case tea.MouseMsg:
		m.point(msg)
	}
	return m, m.settle()
}

func (m *model) View() tea.View {
	m.drawn = screen.New(m.width, m.height)
	m.draw(m.drawn.Area())
	return tea.View{Content: m.drawn.Render(m.colours.theme), AltScreen: true, MouseMode: tea.MouseModeCellMotion}
}

// settle brings everything in line with the last message, and returns the work that this takes.
func (m *model) settle() tea.Cmd {
	m.Poll()
	m.openWantedFinding()
	m.findWantedName()
	m.openWantedConnection()
	m.checkWanted()
	// The dialog and then the view may each move the cursor, even to another connection.
	m.SettleCursor()
	if m.dialog != nil {
		needed := m.dialog.Prepare(m.Session)
		if !needed {
			m.dialog = nil
		}
	}
	if v := m.current(); v != nil {
		v.Prepare(m.Session)
		m.LoadConnection()
	}
	return m.TakeCommands()
}

func (m *model) openWantedFinding() {
	id := m.wanted.Finding
	if id == 0 {
		return
	}
	if f := m.Survey.ByID[id]; f != nil {
		m.MoveToFinding(f)
		m.Show(session.TimelineTab)
		m.wanted = Options{}
	} else if m.Survey.Done {
		m.Say("The capture has no finding %d.", id)
		m.wanted.Finding = 0
	}
}

// findWantedName does not wait for the end, which live traffic does not have.
func (m *model) findWantedName() {
	if m.wanted.ConnName == "" {
		return
	}
	if rec, err := inspect.ConnName(m.wanted.ConnName).Find(m.Survey.Connections); err == nil {
		m.wanted.Conn = rec.Conn
		m.wanted.ConnName = ""
	}
}

func (m *model) checkWanted() {
	if m.wanted.Checker == nil || !m.Survey.Done {
		return
	}
	m.wantedErr = m.wanted.Checker.Check(m.Survey.Overview)
	m.wanted.Checker = nil
	if m.wantedErr != nil {
		m.Start(tea.Quit)
	}
}

func (m *model) openWantedConnection() {
	conn := m.wanted.Conn
	if conn == 0 {
		return
	}
	if rec := m.Survey.Connection(conn); rec != nil {
		m.Choose(rec)
		m.Show(session.TimelineTab)
		m.wanted.Conn = 0
	} else if m.Survey.Done {
		m.Say("The capture has no connection %d.", conn)
		m.wanted.Conn = 0
	}
}

// current returns the view on show, or nil if there is nothing for it to show.
func (m *model) current() view.View {
	if m.Conn == nil {
		return nil
	}
	return m.views.Of(m.Tab)
}
