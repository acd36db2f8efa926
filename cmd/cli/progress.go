package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

const progressInterval = 500 * time.Millisecond

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// canRedraw reports whether w is a terminal that can move its cursor.
func canRedraw(w io.Writer) bool { return isTerminal(w) && os.Getenv("TERM") != "dumb" }

// terminalWidth returns 0 if the output is no terminal.
func terminalWidth(out io.Writer) int {
	if file, ok := out.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			return width
		}
	}
	return 0
}

// showProgress keeps a line on the terminal up to date until stop is called.
func showProgress(cmd *cobra.Command, in *input) (stop func()) {
	stderr := cmd.ErrOrStderr()
	if !in.hasKnownSize() || in.hideProgress || !canRedraw(stderr) {
		return func() {}
	}
	done := make(chan struct{})
	var shown sync.WaitGroup
	shown.Go(func() {
		ticker := time.NewTicker(progressInterval)
		defer ticker.Stop()
		erase := ""
		for {
			select {
			case <-done:
				fmt.Fprint(stderr, erase)
				return
			case <-ticker.C:
				read, total := in.Progress()
				fmt.Fprintf(stderr, "\rreading: %d%%", 100*read/total)
				erase = "\r\x1b[K"
			}
		}
	})
	return func() {
		close(done)
		shown.Wait()
	}
}
