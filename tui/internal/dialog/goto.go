package dialog

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

const goToForms = "12s, 1:05.5 or @14:32:05 (a time), t335 (a tick), f2681 or 2681 (a frame), #3 (a finding), " +
	"c2, a player or an address (a connection)"

// goToPrompt moves the cursor to a place that is typed.
type goToPrompt struct {
	editor widget.LineEditor
	err    error
	// frame is being looked for in the whole capture, if it is not 0.
	frame  int64
	search session.Job[int64, timeline.FramePlace]
}

// GoTo asks for a time, a tick, a frame, a finding or a connection.
func GoTo() Dialog { return &goToPrompt{editor: widget.NewLineEditor("")} }

func (p *goToPrompt) Handle(s *session.Session, msg tea.Msg) Dialog {
	p.err = nil
	p.frame = 0
	switch pressed(msg) {
	case "esc":
		return nil
	case "enter":
		p.err = p.goTo(s, strings.TrimSpace(p.editor.Text()))
		if p.err == nil && p.frame == 0 {
			return nil
		}
	default:
		p.editor.Edit(msg)
	}
	return p
}

func (p *goToPrompt) goTo(s *session.Session, text string) error {
	if text == "" {
		return nil
	}
	lower := strings.ToLower(text)
	digits := strings.TrimLeft(lower, "abcdefghijklmnopqrstuvwxyz# ")
	prefix := strings.TrimSpace(strings.TrimSuffix(lower, digits))
	if prefix == "time" {
		return goToTime(s, s.Conn.Connection, digits)
	}
	if number, err := strconv.ParseInt(digits, 10, 64); err == nil {
		switch prefix {
		case "", "f", "frame":
			return p.goToFrame(s, number)
		case "t", "tick":
			return goToTick(s, number)
		case "#", "finding":
			return goToFinding(s, int(number))
		case "c", "conn":
			return goToConnection(s, inspect.ConnName(digits))
		}
	}
	return goToNameOrTime(s, text)
}

// goToNameOrTime takes a time, a connection's name, or the name and then a time.
func goToNameOrTime(s *session.Session, text string) error {
	if _, err := inspect.ParseWhen(strings.ToLower(text)); err == nil {
		return goToTime(s, s.Conn.Connection, strings.ToLower(text))
	}
	nameErr := goToConnection(s, inspect.ConnName(text))
	if nameErr == nil {
		return nil
	}
	lastSpace := strings.LastIndex(text, " ")
	lastWord := text[lastSpace+1:]
	if !looksLikeTime.MatchString(lastWord) {
		return nameErr
	}
	if lastSpace < 0 {
		return goToTime(s, s.Conn.Connection, lastWord)
	}
	c, err := inspect.ConnName(strings.TrimSpace(text[:lastSpace])).Find(s.Survey.Connections)
	if err != nil {
		return err
	}
	return goToTime(s, c, lastWord)
}

// looksLikeTime tells a time, even a mistyped one, from a name or an address.
var looksLikeTime = regexp.MustCompile(`^(@|\d{4}-|\d+(\.\d*)?[a-z]|\d+\.\d*$|\d+(:[\d.]*){1,2}$)`)

func goToTime(s *session.Session, c *record.Connection, text string) error {
	when, err := inspect.ParseWhen(text)
	if err != nil {
		return err
	}
	start := s.Survey.Capture.Start
	if err := when.Within(start, s.Survey.Length(), 0, 0); err != nil {
		return err
	}
	time := record.Seconds(when.Since(start))
	s.Choose(c)
	s.MoveTo(min(max(time, c.Time), c.EndTime), 0)
	if s.Cursor.Time != time {
		s.Say("This connection runs from %s to %s.", words.Clock(c.Time), words.Clock(c.EndTime))
	}
	return nil
}

// goToTick looks in the cursor's epoch first, and then in the others.
func goToTick(s *session.Session, tick int64) error {
	ticks := s.Conn.Index.Ticks
	if len(ticks) == 0 {
		return errors.New("this connection has no input ticks; go to a time or a frame")
	}
	column, ok := s.Conn.Index.FindTick(tick, s.Cursor.Time)
	if !ok {
		return fmt.Errorf("this connection has no tick %d; it runs from %d to %d", tick, ticks[0].Tick, ticks[len(ticks)-1].Tick)
	}
	s.MoveToColumn(column)
	return nil
}

func goToFinding(s *session.Session, id int) error {
	f := s.Survey.ByID[id]
	if f == nil {
		return fmt.Errorf("there is no finding %d", id)
	}
	s.MoveToFinding(f)
	return nil
}

func goToConnection(s *session.Session, name inspect.ConnName) error {
	c, err := name.Find(s.Survey.Connections)
	if err != nil {
		return err
	}
	s.HoldCursor()
	s.Choose(c)
	return nil
}

// goToFrame leaves a frame of another connection for Prepare to find.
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
	frame := p.frame
	if frame == 0 {
		return true
	}
	connections := s.Survey.Connections
	p.search.Want(s, frame, func(ctx context.Context) (timeline.FramePlace, error) {
		return timeline.FindFrame(ctx, s.Capture, connections, frame)
	})
	if !p.search.Has(frame) {
		return true
	}
	place := p.search.Value
	p.frame = 0
	p.err = p.search.Err
	p.search.Forget()
	if p.err != nil {
		return true
	}
	if c := s.Survey.Connection(place.Conn); c != nil {
		s.Choose(c)
		s.MoveTo(place.Time, frame)
	}
	return false
}

func (*goToPrompt) Hints() []keymap.Hint {
	return []keymap.Hint{keymap.HintFor("go", keymap.Open), keymap.HintFor("cancel", keymap.Back)}
}

func (p *goToPrompt) Draw(_ *session.Session, area screen.Area) {
	rows := 3
	if p.err != nil {
		// It may list the connections.
		rows = 7
	}
	line, rest := promptBox(area, rows, "Go to").SplitY(1)
	p.editor.Draw(line)
	if p.err != nil {
		rest.Paragraphs(screen.Error.Line(p.err.Error()))
	} else {
		rest.Paragraphs(screen.Dim.Line(goToForms))
	}
}
