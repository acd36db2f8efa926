package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/internal/outfile"
)

const (
	outputBuffer = 256 << 10
	// flushDelay is how long a record may wait in the buffer when no more follow.
	flushDelay = 50 * time.Millisecond
)

// writeOutput gives write a buffered output: the named file, which appears only
// if write succeeds, or standard output for "" and "-".
func writeOutput(cmd *cobra.Command, path string, write func(io.Writer) error) error {
	buffered := func(w io.Writer) error {
		out := &promptWriter{buffer: bufio.NewWriterSize(w, outputBuffer)}
		writeErr := write(out)
		flushErr := out.flush()
		if isClosedPipe(writeErr) && flushErr == nil {
			// Another output's reader has had enough, but this one is left unfinished.
			return fmt.Errorf("stopped before the end, since another output was closed: %s", writeErr.Error())
		}
		return cmp.Or(writeErr, flushErr)
	}
	if isStdout(path) {
		return buffered(cmd.OutOrStdout())
	}
	return outfile.Write(path, buffered)
}

func isStdout(path string) bool { return path == "" || path == "-" }

// refuseToReplace fails if writing to output would destroy one of the others.
func refuseToReplace(output string, others ...string) error {
	if isStdout(output) {
		return nil
	}
	for _, other := range others {
		if sameFile(output, other) {
			return fmt.Errorf("%s is also used by this command and would be overwritten; choose another name", output)
		}
	}
	return nil
}

func sameFile(path, other string) bool {
	info, err := os.Stat(path)
	otherInfo, otherErr := stat(other)
	if err != nil || otherErr != nil {
		absolute, _ := filepath.Abs(path)
		otherAbsolute, _ := filepath.Abs(other)
		return absolute == otherAbsolute
	}
	return info.Mode().IsRegular() && os.SameFile(info, otherInfo)
}

// promptWriter buffers, yet passes everything on soon, so that whoever reads
// records from live traffic gets them as they settle.
type promptWriter struct {
	mu     sync.Mutex
	buffer *bufio.Writer
	timer  *time.Timer
}

func (w *promptWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer == nil {
		// The buffer keeps an error for the next write.
		w.timer = time.AfterFunc(flushDelay, func() { _ = w.flush() })
	}
	return w.buffer.Write(p)
}

func (w *promptWriter) flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
		w.timer = nil
	}
	return w.buffer.Flush()
}
