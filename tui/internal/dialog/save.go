package dialog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/internal/outfile"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

const rawBytesWarning = "Raw bytes can hold passwords, tokens and chat. Check before you share the file."

// saveDialog asks for a file's name and for one of several forms, then writes it.
// It never replaces a file.
type saveDialog struct {
	title, subject string
	forms          []saveForm
	form           int

	editor widget.LineEditor
	// offered is the usual name for the form. suggested is the name that was last put
	// into the editor: the same, or one like it that is not taken.
	offered, suggested string
	unused             session.Job[string, string]

	writing bool
	// attempt numbers the tries, so that each one is a new job.
	attempt int
	write   session.Job[int, []string]
	err     error
}

type saveForm struct {
	name, about string
	// extension is that of its files, if the forms differ in that.
	extension string
	// caution says what the file gives away, if anything.
	caution string
	write   writeFunc
}

// writeFunc writes a file. It runs on another goroutine.
type writeFunc func(ctx context.Context, path string) (warnings []string, err error)

func newSaveDialog(title, subject, name string, forms ...saveForm) *saveDialog {
	return &saveDialog{title: title, subject: subject, forms: forms, editor: widget.NewLineEditor(name), offered: name, suggested: name}
}

func (d *saveDialog) Prepare(s *session.Session) bool {
	if offered := d.offered; d.editor.Text() == d.suggested && d.suggested == offered {
		d.unused.Want(s, offered, func(context.Context) (string, error) { return unusedName(offered), nil })
		if !d.unused.Has(offered) {
			return true
		}
		if d.unused.Value != offered {
			d.suggested = d.unused.Value
			d.editor = widget.NewLineEditor(d.suggested)
		}
	}
	if !d.writing {
		return true
	}
	path := strings.TrimSpace(d.editor.Text())
	write := d.forms[d.form].write
	d.write.Want(s, d.attempt, func(ctx context.Context) ([]string, error) {
		s.Saving.Lock()
		defer s.Saving.Unlock()
		return writeNew(ctx, path, write)
	})
	if !d.write.Has(d.attempt) {
		return true
	}
	d.writing = false
	d.err = d.write.Err
	if d.err != nil {
		return true
	}
	s.Notice = screen.Line{screen.Good.Textf("✔ Saved %s  ", path), screen.Warning.Text(strings.Join(d.write.Value, "; "))}
	return false
}

func unusedName(name string) string {
	extension := filepath.Ext(name)
	candidate := name
	for n := 2; ; n++ {
		if _, err := os.Lstat(candidate); err != nil {
			return candidate
		}
		candidate = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, extension), n, extension)
	}
}

func writeNew(ctx context.Context, path string, write writeFunc) (warnings []string, err error) {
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

func (d *saveDialog) Handle(_ *session.Session, msg tea.Msg) Dialog {
	key := pressed(msg)
	if key == "esc" {
		d.write.Cancel()
		return nil
	}
	if d.writing {
		return d
	}
	switch key {
	case "enter":
		d.attempt++
		d.writing = true
		d.err = nil
	case "tab", "down":
		d.choose((d.form + 1) % len(d.forms))
	case "shift+tab", "up":
		d.choose((d.form + len(d.forms) - 1) % len(d.forms))
	default:
		d.editor.Edit(msg)
		d.followName()
		d.err = nil
	}
	return d
}

// choose picks a form, and gives the file's name its extension.
func (d *saveDialog) choose(form int) {
	from, to := d.forms[d.form].extension, d.forms[form].extension
	d.form = form
	d.err = nil
	stem, named := strings.CutSuffix(d.editor.Text(), from)
	if !named || from == to {
		return
	}
	if d.editor.Text() == d.suggested {
		d.offered = strings.TrimSuffix(d.offered, from) + to
		stem = strings.TrimSuffix(d.offered, to)
		d.suggested = d.offered
	}
	d.editor = widget.NewLineEditor(stem + to)
}

// followName picks the form that a typed extension asks for. Forms with the same
// extension come in the same order, so an anonymized one stays anonymized.
func (d *saveDialog) followName() {
	withExtension := func(extension string) (places []int) {
		for i, form := range d.forms {
			if form.extension == extension {
				places = append(places, i)
			}
		}
		return places
	}
	if named := withExtension("." + outfile.Format(strings.TrimSpace(d.editor.Text()))); named != nil {
		d.form = named[slices.Index(withExtension(d.forms[d.form].extension), d.form)]
	}
}

func (*saveDialog) Hints() []keymap.Hint {
	return []keymap.Hint{
		keymap.HintFor("save", keymap.Open),
		keymap.HintFor("other form", keymap.NextPane),
		keymap.HintFor("cancel", keymap.Back),
	}
}

func (d *saveDialog) Draw(_ *session.Session, area screen.Area) {
	const width = 88
	lines := make([]screen.Line, len(d.forms)+2)
	for i := range d.forms {
		lines[i+1] = d.formLine(i)
	}
	lines = screen.WrapAll(lines, min(width, area.W)-4)
	box := popUp(area, width, len(lines)+4, screen.Bold.Text(d.title))
	box.Print(0, 0, screen.Plain.Text(d.subject))
	x := box.Print(0, 1, screen.Dim.Text("file  "))
	d.editor.Draw(box.Sub(x, 1, box.W, 1))
	forms, bottom := box.SplitY(max(2, box.H-2))
	forms.Sub(0, 2, box.W, box.H).Lines(lines)
	bottom.Paragraphs(d.status())
}

func (d *saveDialog) formLine(i int) screen.Line {
	form := d.forms[i]
	if i == d.form {
		return screen.Line{(screen.Accent | screen.Bold).Textf("(•) %-15s  ", form.name), screen.Plain.Text(form.about)}
	}
	return screen.Line{screen.Dim.Textf("( ) %-15s  ", form.name), screen.Dim.Text(form.about)}
}

func (d *saveDialog) status() screen.Line {
	switch {
	case d.writing:
		return screen.Accent.Line("Saving…")
	case d.err != nil:
		return screen.Error.Line("✖ " + d.err.Error())
	case d.forms[d.form].caution != "":
		return screen.Warning.Line("▲ " + d.forms[d.form].caution)
	}
	return nil
}
