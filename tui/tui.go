// Package tui is tickscope's terminal interface.
package tui

import (
	"context"
	"errors"
	"time"

	"github.com/tickscope/tickscope/internal/inspect"
)

// Options say where to start. Zero values mean none.
type Options struct {
	Conn        int
	Filter      string
	From, To    time.Duration
	Finding     int
	StdinIsData bool
}

// Run shows the capture until the user quits or ctx ends.
func Run(ctx context.Context, capture *inspect.Capture, options Options) error {
	return errors.New("the terminal interface is not built yet")
}
