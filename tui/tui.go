// Package tui is tickscope's terminal interface. It draws records and computes
// nothing that an export could not show.
//
// This package has the Bubble Tea model and the frame around a view. Under
// internal, view and dialog fill the frame, session holds the state that they
// share, widget has their parts, keymap the keys, and screen the cells. Slow work
// runs in jobs, so that Update and View only ever touch what is at hand.
package tui

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/internal/inspect"
)

// Options say where to start. Zero values mean none.
type Options struct {
	// Conn is the connection to open.
	Conn int
	// ConnName names it by its player or address instead.
	ConnName string
	// Filter is an expression as typed after "/".
	Filter string
	// From and To select a range, in time from the start of the capture.
	From, To time.Duration
	// Finding is the id of the finding to open.
	Finding int
	// Checker, if set, is given the capture once it is read.
	Checker Checker
	// StdinIsData says that the capture comes from standard input, so that keys
	// must be read from the terminal device.
	StdinIsData bool
	// Advice tells the user how to get traffic flowing, until some arrives.
	Advice string
}

// Checker holds a capture against what the user asked of it. An error ends [Run].
type Checker interface {
	Check(overview *inspect.Overview) error
}

// Run shows the capture until the user quits or ctx ends, and then restores the
// terminal. It installs no signal handlers.
func Run(ctx context.Context, capture *inspect.Capture, options Options) error {
	jobs, cancel := context.WithCancel(ctx)
	defer cancel()
	m, err := newModel(jobs, capture, options)
	if err != nil {
		return err
	}
	if os.Getenv("NO_COLOR") != "" {
		m.colours.setDepth(noColour)
	}

	programOptions := []tea.ProgramOption{tea.WithoutSignalHandler()}
	if options.StdinIsData {
		keyboard, display, err := tea.OpenTTY()
		if err != nil {
			return fmt.Errorf("the capture comes from standard input, and there is no terminal to read keys from (try `tickscope summary -`): %w", err)
		}
		defer keyboard.Close()
		defer display.Close()
		programOptions = append(programOptions, tea.WithInput(keyboard))
	}
	program := tea.NewProgram(m, programOptions...)
	defer context.AfterFunc(jobs, program.Quit)()
	_, err = program.Run()

	// A file being saved must be finished or removed before the process ends.
	cancel()
	m.Saving.Lock()
	defer m.Saving.Unlock()
	return cmp.Or(err, m.wantedErr)
}
