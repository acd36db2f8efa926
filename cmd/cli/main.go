// Package cli is the tickscope program: its commands and flags. A module that
// has a decoder or a simulation of its own calls [Main] to get the whole program
// with them built in, as examples/embed does.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/internal/text/words"
)

// The exit statuses, which scripts rely on.
const (
	statusDone    = 0
	statusFound   = 1
	statusFailure = 2
)

// errFound ends `check` with statusFound, after it has said what it found.
var errFound = errors.New("check found something")

// Main runs the command that the process's arguments name, and exits with its status.
func Main(config Config) {
	paceCollector()
	allowDroppedFiles(os.Args[1:])
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A second signal ends a shutdown that hangs.
	context.AfterFunc(ctx, stop)
	// Asking for SIGPIPE turns it into a write error, so that files still get closed.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(run(ctx, config, os.Args[1:], os.Stdout, os.Stderr))
}

// allowDroppedFiles lets Explorer start the program with a capture. Cobra would show
// only its notice to use a terminal, which is right for a plain double click.
func allowDroppedFiles(args []string) {
	if len(args) > 0 {
		cobra.MousetrapHelpText = ""
	}
}

func run(ctx context.Context, config Config, args []string, stdout, stderr io.Writer) int {
	root := newRootCommand(&config)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil, isClosedPipe(err):
		return statusDone
	case errors.Is(err, errFound):
		return statusFound
	case errors.Is(err, context.Canceled):
		tell(stderr, "interrupted before the end")
	default:
		tell(stderr, err.Error())
	}
	return statusFailure
}

// isClosedPipe reports whether the reader of the output has had enough, as head does.
func isClosedPipe(err error) bool {
	const windowsBrokenPipe, windowsNoData = syscall.Errno(109), syscall.Errno(232)
	if errors.Is(err, syscall.EPIPE) {
		return true
	}
	return runtime.GOOS == "windows" && (errors.Is(err, windowsBrokenPipe) || errors.Is(err, windowsNoData))
}

// tell writes a message, which may quote a capture, for the user.
func tell(stderr io.Writer, message string) {
	lines := strings.Split(strings.TrimRight(message, "\n"), "\n")
	for i, line := range lines {
		lines[i] = words.Printable(strings.ReplaceAll(line, "\t", "  "))
	}
	fmt.Fprintln(stderr, "tickscope:", strings.Join(lines, "\n"))
}

func warn(stderr io.Writer, warnings ...string) {
	for _, warning := range warnings {
		tell(stderr, "warning: "+warning)
	}
}
