package dialog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

const goToForms = "12s or 1:05.5 (a time), t335 (a tick), f2681 or 2681 (a frame), #3 (a finding), c2 (a connection)"

// goToPrompt moves the cursor to a place that is typed.
type goToPrompt struct {
	editor widget.LineEditor
	err    error
	// frame is being looked for in the whole capture, if it is not 0.
	frame  int64
	search session.Job[int64, framePlace]
}

type framePlace struct {
	conn int
	time float64
}

func NewGoToPrompt() Dialog { return &goToPrompt{editor: widget.NewLineEditor("")} }

func (p *goToPrompt) Handle(s *session.Session, msg tea.Msg) Dialog {
	p.err, p.frame = nil, 0
	switch widget.Pressed(msg) {
	case "esc":
		return nil
	case "enter":
		if p.err = p.goTo(s, strings.ToLower(strings.TrimSpace(p.editor.Text()))); p.err == nil && p.frame == 0 {
			return nil
		}
	default:
		p.editor.Edit(msg)
	}
	return p
}

func (p *goToPrompt) goTo(s *session.Session, text string) error {
	digits := strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyz# ")
	kind := strings.TrimSpace(strings.TrimSuffix(text, digits))
	number, err := strconv.ParseInt(digits, 10, 64)
	switch {
	case text == "":
		return nil
	case kind == "time", kind == "" && err != nil:
		return goToTime(s, digits)
	case err != nil:
	case kind == "", kind == "f", kind == "frame":
		return p.goToFrame(s, number)
	case kind == "t", kind == "tick":
		return goToTick(s, number)
	case kind == "#", kind == "finding":
		if f := s.Survey.ByID[int(number)]; f != nil {
			s.MoveToFinding(f)
			return nil
		}
		return fmt.Errorf("there is no finding %d", number)
	case kind == "c", kind == "conn":
		if c := s.Survey.Connection(int(number)); c != nil {
			s.MoveTo(s.Cursor.Time, 0)
			s.OpenConnection(c)
			return nil
		}
		return fmt.Errorf("there is no connection %d", number)
	}
	return errors.New("that is not a time, tick, frame, finding or connection")
}

func goToTime(s *session.Session, text string) error {
	at, err := words.ParseTime(text)
	if err != nil {
		return err
	}
	time := record.Seconds(at)
	if s.MoveTo(min(max(time, s.Conn.Time), s.Conn.EndTime), 0); s.Cursor.Time != time {
		s.Say("This connection runs from %s to %s.", words.Clock(s.Conn.Time), words.Clock(s.Conn.EndTime))
	}
	return nil
}

// goToTick looks in the cursor's epoch first, and then in the others.
func goToTick(s *session.Session, tick int64) error {
	index := s.Conn.Index
	if len(index.Ticks) == 0 {
		return errors.New("this connection has no input ticks; go to a time or a frame")
	}
	column, ok := index.FindTick(tick, s.Cursor.Time)
	if !ok {
		return fmt.Errorf("this connection has no tick %d; it runs from %d to %d", tick, index.Ticks[0].Tick, index.Ticks[len(index.Ticks)-1].Tick)
	}
	s.MoveToColumn(column)
	return nil
}

func (p *goToPrompt) goToFrame(s *session.Session, frame int64) error {
	packets := s.Conn.Index.Packets
	if i := slices.IndexFunc(packets, func(p timeline.Packet) bool { return p.Captured && p.Frame == frame }); i >= 0 {
		s.MoveTo(packets[i].Time, frame)
		return nil
	}
	if frame <= 0 {
		return errors.New("frames count from 1")
	}
	p.frame = frame
	return nil
}

func (p *goToPrompt) Prepare(s *session.Session) bool {
	frame, connections := p.frame, s.Survey.Connections
	if frame == 0 {
		return true
	}
	p.search.Want(s, frame, func(ctx context.Context) (framePlace, error) { return findFrame(ctx, s.Capture, connections, frame) })
	if !p.search.Has(frame) {
		return true
	}
	if p.frame, p.err, p.search.Done = 0, p.search.Err, false; p.err != nil {
		return true
	}
	if c := s.Survey.Connection(p.search.Value.conn); c != nil {
		s.OpenConnection(c)
		s.MoveTo(p.search.Value.time, frame)
	}
	return false
}

func findFrame(ctx context.Context, capture *inspect.Capture, connections []*record.Connection, frame int64) (framePlace, error) {
	var datagram decode.Datagram
	for _, c := range connections {
		if ctx.Err() == nil && c.Frame <= frame && frame <= c.LastFrame && capture.Cursor(c.Conn, frame).Next(&datagram) == nil && datagram.Frame == frame {
			return framePlace{c.Conn, record.Seconds(datagram.Elapsed)}, nil
		}
	}
	return framePlace{}, fmt.Errorf("no UDP datagram at hand ends in frame %d", frame)
}

func (*goToPrompt) Hints() []keymap.Hint {
	return []keymap.Hint{keymap.HintFor("go", keymap.Open), keymap.HintFor("cancel", keymap.Back)}
}

func (p *goToPrompt) Draw(_ *session.Session, area screen.Area) {
	box := widget.PromptBox(area, 3, "Go to")
	line, rest := box.SplitY(1)
	p.editor.Draw(line)
	if p.err != nil {
		rest.Paragraphs(screen.Line{screen.Error.Text(p.err.Error())})
	} else {
		rest.Paragraphs(screen.Line{screen.Dim.Text(goToForms)})
	}
}
