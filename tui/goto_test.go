package tui

import (
	"errors"
	"testing"
	"time"

	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

// datedSource starts just before midnight.
type datedSource struct{ dissect.Source }

func (datedSource) Start() time.Time {
	return time.Date(2026, time.March, 1, 23, 59, 59, 0, time.Local)
}

func TestThePromptTakesNamesAndClockTimes(t *testing.T) {
	in := inspecttest.Input(inspecttest.Generate(t, match("clean")))
	in.Source = datedSource{in.Source}
	capture := inspecttest.Load(t, in)
	overview := capture.Overview()
	first, second := overview.Connections[0], overview.Connections[1]
	after := func(d time.Duration) time.Time { return overview.Capture.Start.Add(d).Local() }
	d := drive(t, capture, size{80, 24})
	for _, test := range []struct {
		text string
		conn int
		time float64
	}{
		{first.Player + " " + after(2*time.Second).Format("@15:04:05.999999999"), 1, 2},
		{second.Player, 2, 2},
		{after(3 * time.Second).Format(time.RFC3339Nano), 2, 3},
		{first.Client.String(), 1, 3},
		{"c2 1.5", 2, 1.5},
	} {
		d.enter(":", "%s", test.text)
		if d.Conn.Conn != test.conn || d.Cursor.Time != test.time {
			t.Errorf("%q went to connection %d at %v:\n%s", test.text, d.Conn.Conn, d.Cursor.Time, d.text())
		}
	}
	for text, want := range map[string]string{
		"nobody":                          "the capture has c1",
		"@12:61":                          "such as @14:32:05",
		after(time.Hour).Format("@15:04"): "outside the capture",
	} {
		d.enter(":", "%s", text)
		d.shows(want)
		d.keys("esc")
	}
}

func TestOptionsNameAConnection(t *testing.T) {
	capture := scenario(t, "clean")
	d := driveWith(t, capture, size{80, 24}, Options{ConnName: capture.Overview().Connections[1].Player})
	if d.Conn.Conn != 2 {
		t.Errorf("connection %d is open", d.Conn.Conn)
	}
	lacking := errors.New("no such player")
	d = driveWith(t, capture, size{80, 24}, Options{Checker: refusal{lacking}})
	if !errors.Is(d.wantedErr, lacking) {
		t.Errorf("the program ends with %v", d.wantedErr)
	}
}

// refusal fails any capture.
type refusal struct{ err error }

func (r refusal) Check(*inspect.Overview) error { return r.err }
