package tui

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/tui/internal/session"
)

type size struct{ width, height int }

var small, large = size{80, 24}, size{200, 50}

func (s size) String() string { return fmt.Sprintf("%dx%d", s.width, s.height) }

// driver stands in for Bubble Tea's loop. It runs jobs on the test's goroutine
// and fires timers only when told to, so nothing depends on timing.
type driver struct {
	testing.TB
	*model
	jobs   []tea.Cmd
	timers []tea.Msg
	// holding leaves jobs waiting, as if they were slow.
	holding, quit bool
	// others are the messages for Bubble Tea itself, as text.
	others []string
}

func drive(t testing.TB, capture *inspect.Capture, s size) *driver {
	t.Helper()
	return driveWith(t, capture, s, Options{})
}

func driveWith(t testing.TB, capture *inspect.Capture, s size, options Options) *driver {
	t.Helper()
	m, err := newModel(t.Context(), capture, options)
	if err != nil {
		t.Fatal(err)
	}
	d := &driver{TB: t, model: m}
	m.Timer = func(_ time.Duration, msg tea.Msg) tea.Cmd {
		d.timers = append(d.timers, msg)
		return nil
	}
	d.jobs = append(d.jobs, m.Init())
	d.resize(s)
	return d
}

func atBothSizes(t *testing.T, capture *inspect.Capture, test func(d *driver)) {
	t.Helper()
	for _, s := range []size{small, large} {
		t.Run(s.String(), func(t *testing.T) { test(drive(t, capture, s)) })
	}
}

func (d *driver) resize(s size) { d.send(tea.WindowSizeMsg{Width: s.width, Height: s.height}) }

// send delivers a message and all that follows from it, and checks the frame.
func (d *driver) send(msg tea.Msg) {
	d.Helper()
	d.update(msg)
	d.View()
	for !d.holding && len(d.jobs) > 0 {
		d.runJob(0)
	}
	d.checkFrame()
}

func (d *driver) update(msg tea.Msg) {
	if _, cmd := d.Update(msg); cmd != nil {
		d.jobs = append(d.jobs, cmd)
	}
}

func (d *driver) runJob(i int) {
	job := d.jobs[i]
	d.jobs = append(d.jobs[:i], d.jobs[i+1:]...)
	switch msg := job().(type) {
	case tea.BatchMsg:
		d.jobs = append(d.jobs, msg...)
	case session.Finished:
		d.update(msg)
	case tea.QuitMsg:
		d.quit = true
	default:
		d.others = append(d.others, fmt.Sprint(msg))
	}
}

func (d *driver) fireTimers() {
	d.Helper()
	timers := d.timers
	d.timers = nil
	for _, msg := range timers {
		d.send(msg)
	}
}

// until polls a capture that is being read, for as long as that takes.
func (d *driver) until(done func() bool) {
	d.Helper()
	for !done() {
		if len(d.timers) == 0 {
			d.Fatalf("nothing more will happen:\n%s", d.text())
		}
		time.Sleep(time.Millisecond)
		d.fireTimers()
	}
}

var namedKeys = map[string]rune{
	"up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight, "pgup": tea.KeyPgUp, "pgdown": tea.KeyPgDown,
	"home": tea.KeyHome, "end": tea.KeyEnd, "tab": tea.KeyTab, "enter": tea.KeyEnter, "esc": tea.KeyEscape, "space": tea.KeySpace,
	"backspace": tea.KeyBackspace,
}

func keyPress(name string) tea.KeyPressMsg {
	var key tea.KeyPressMsg
	for prefix, modifier := range map[string]tea.KeyMod{"shift+": tea.ModShift, "ctrl+": tea.ModCtrl} {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			name, key.Mod = rest, modifier
		}
	}
	key.Code = namedKeys[name]
	if key.Code == 0 {
		key.Code, _ = utf8.DecodeRuneInString(name)
		if key.Mod == 0 {
			key.Text = name
		}
	}
	return key
}

// keys presses keys whose names are set apart by spaces.
func (d *driver) keys(names string) {
	d.Helper()
	for name := range strings.FieldsSeq(names) {
		d.send(keyPress(name))
	}
}

// enter opens a prompt with a key, and gives it a text.
func (d *driver) enter(key, format string, args ...any) {
	d.Helper()
	d.keys(key + " ctrl+u")
	d.send(tea.PasteMsg{Content: fmt.Sprintf(format, args...)})
	d.keys("enter")
}

func (d *driver) text() string { return ansi.Strip(d.View().Content) }

// prose is the screen as running text, without the borders and breaks that wrapping adds.
func (d *driver) prose() string {
	return strings.Join(strings.Fields(strings.NewReplacer("│", " ", "┃", " ").Replace(d.text())), " ")
}

func (d *driver) shows(wanted ...string) {
	d.Helper()
	for _, text := range wanted {
		if !strings.Contains(d.prose(), text) {
			d.Fatalf("no %q on the screen:\n%s", text, d.text())
		}
	}
}

func (d *driver) lacks(unwanted string) {
	d.Helper()
	if strings.Contains(d.prose(), unwanted) {
		d.Fatalf("%q is on the screen:\n%s", unwanted, d.text())
	}
}

// lane returns the cells of the timeline's row of that name.
func (d *driver) lane(name string) string {
	d.Helper()
	const gutter = 13
	for line := range strings.Lines(d.text()) {
		if cells := []rune(strings.TrimSuffix(line, "\n") + strings.Repeat(" ", gutter)); strings.TrimSpace(string(cells[1:gutter])) == name {
			return strings.TrimRight(string(cells[gutter:]), " ")
		}
	}
	d.Fatalf("no lane %q:\n%s", name, d.text())
	return ""
}

// find returns the cell at which a text starts.
func (d *driver) find(text string) tea.Mouse {
	d.Helper()
	for y, line := range strings.Split(d.text(), "\n") {
		if before, _, ok := strings.Cut(line, text); ok {
			return tea.Mouse{X: ansi.StringWidth(before), Y: y, Button: tea.MouseLeft}
		}
	}
	d.Fatalf("no %q on the screen:\n%s", text, d.text())
	return tea.Mouse{}
}

var styleSequence = regexp.MustCompile("\x1b\\[[0-9;]*m")

// checkFrame fails if the frame does not fit the window, or could control the terminal.
func (d *driver) checkFrame() {
	d.Helper()
	frame := styleSequence.ReplaceAllString(d.View().Content, "")
	lines := strings.Split(frame, "\n")
	if len(lines) != max(d.height, 1) {
		d.Fatalf("%d lines in a window of %d:\n%s", len(lines), d.height, frame)
	}
	for y, line := range lines {
		if width := max(ansi.StringWidth(line), ansi.StringWidthWc(line)); width > d.width {
			d.Fatalf("line %d takes %d of %d cells:\n%s", y, width, d.width, frame)
		}
		if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }) {
			d.Fatalf("line %d holds a control character: %q", y, line)
		}
	}
}
