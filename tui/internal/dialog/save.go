package dialog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// SaveDialog asks for a file's name and for one of two forms, then writes it.
// It never replaces a file.
type SaveDialog struct {
	title, subject string
	forms          [2]saveForm
	form           int

	editor  widget.LineEditor
	name    session.Job[string, string]
	offered string
	// attempt numbers the tries, and is 0 while none is under way.
	attempt, attempts int
	write             session.Job[int, []string]
	err               error
}

type saveForm struct {
	name, about string
	// sensitive says that the file holds raw bytes.
	sensitive bool
	// write runs on another goroutine.
	write func(ctx context.Context, path string) (warnings []string, err error)
}

const rawBytesWarning = "Raw bytes can hold passwords, tokens and chat. Check before you share the file."

func newSaveDialog(title, subject, name string, forms [2]saveForm) *SaveDialog {
	return &SaveDialog{title: title, subject: subject, forms: forms, editor: widget.NewLineEditor(name), offered: name}
}

func (d *SaveDialog) Prepare(s *session.Session) bool {
	if offered := d.offered; offered != "" {
		d.name.Want(s, offered, func(context.Context) (string, error) { return unusedName(offered), nil })
		if d.name.Done && d.editor.Text() == offered {
			d.editor, d.offered = widget.NewLineEditor(d.name.Value), ""
		}
		if !d.name.Done {
			return true
		}
	}
	if d.attempt == 0 {
		return true
	}
	path, write := strings.TrimSpace(d.editor.Text()), d.forms[d.form].write
	d.write.Want(s, d.attempt, func(ctx context.Context) ([]string, error) {
		s.Saving.Lock()
		defer s.Saving.Unlock()
		return writeNew(ctx, path, write)
	})
	if !d.write.Has(d.attempt) {
		return true
	}
	if d.attempt, d.err = 0, d.write.Err; d.err == nil {
		s.Notice = screen.Line{screen.Good.Textf("✔ Saved %s  ", path), screen.Warning.Text(strings.Join(d.write.Value, "; "))}
	}
	return d.err != nil
}

func unusedName(name string) string {
	extension := filepath.Ext(name)
	for n, candidate := 2, name; ; n++ {
		if _, err := os.Lstat(candidate); err != nil {
			return candidate
		}
		candidate = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, extension), n, extension)
	}
}

func writeNew(ctx context.Context, path string, write func(context.Context, string) ([]string, error)) (warnings []string, err error) {
	if path == "" {
		return nil, errors.New("type a name for the file")
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, err
		}
		path = filepath.Join(home, rest)
	}
	switch _, err := os.Lstat(path); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil:
		return nil, fmt.Errorf("%s exists already; choose another name", path)
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	}
	return write(ctx, path)
}

func (d *SaveDialog) Handle(_ *session.Session, msg tea.Msg) Dialog {
	switch key := widget.Pressed(msg); {
	case key == "esc":
		d.write.Abandon(func(int) bool { return true })
		return nil
	case d.attempt != 0:
	case key == "enter":
		d.attempts++
		d.attempt, d.err = d.attempts, nil
	case key == "tab", key == "shift+tab", key == "up", key == "down":
		d.form = 1 - d.form
	default:
		d.editor.Edit(msg)
		d.err = nil
	}
	return d
}

func (*SaveDialog) Hints() []keymap.Hint {
	return []keymap.Hint{keymap.HintFor("save", keymap.Open), keymap.HintFor("other form", keymap.NextPane), keymap.HintFor("cancel", keymap.Back)}
}

func (d *SaveDialog) Draw(_ *session.Session, area screen.Area) {
	const width = 88
	lines := []screen.Line{nil}
	for i, form := range d.forms {
		style := widget.Choose(i == d.form, screen.Accent|screen.Bold, screen.Dim)
		lines = append(lines, screen.Line{style.Textf("(%s) %-15s  ", widget.Choose(i == d.form, "•", " "), form.name), widget.Choose(i == d.form, screen.Plain, screen.Dim).Text(form.about)})
	}
	status := widget.CellIf(d.forms[d.form].sensitive, screen.Warning, "▲ %s", rawBytesWarning)
	switch {
	case d.attempt != 0:
		status = screen.Line{screen.Accent.Text("Saving…")}
	case d.err != nil:
		status = screen.Line{screen.Error.Text("✖ " + d.err.Error())}
	}
	lines = screen.WrapAll(append(lines, nil), min(width, area.W)-4)
	box := popUp(area, width, len(lines)+4, screen.Bold.Text(d.title))
	box.Print(0, 0, screen.Plain.Text(d.subject))
	d.editor.Draw(box.Sub(box.Print(0, 1, screen.Dim.Text("file  ")), 1, box.W, 1))
	forms, bottom := box.SplitY(max(2, box.H-2))
	forms.Sub(0, 2, box.W, box.H).Lines(lines)
	bottom.Paragraphs(status)
}
