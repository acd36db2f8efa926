package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/semaphore"

	"github.com/tickscope/tickscope/internal/analysis/digest"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

// The files that are read at once add up to bytesAtOnce, which bounds the memory.
// A larger file is read alone, and keeps the cores busy by itself.
const (
	bytesAtOnce = 64 << 20
	filesAtOnce = 4
)

func summarizeEach(cmd *cobra.Command, names []string, games *gameFlags, selection *selectionFlags, flags summaryFlags) error {
	if err := checkFlagsOfEach(games, selection, flags); err != nil {
		return err
	}
	captures := findCaptures(names)
	digests := make(export.Digests, len(captures))
	room := semaphore.NewWeighted(bytesAtOnce)
	var readers sync.WaitGroup
	for i, file := range captures {
		weight := weightOf(file.path)
		if room.Acquire(cmd.Context(), weight) != nil {
			break
		}
		readers.Go(func() {
			defer room.Release(weight)
			digests[i] = digestOf(cmd, file, games, selection)
		})
	}
	readers.Wait()
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	slices.SortFunc(digests, digest.Compare)
	err := writeOutput(cmd, "", func(out io.Writer) error {
		if flags.json {
			return digests.WriteJSON(out)
		}
		return digests.WriteText(out, terminalWidth(cmd.OutOrStdout()))
	})
	return cmp.Or(reportProblems(cmd.ErrOrStderr(), digests), err)
}

// checkFlagsOfEach finds the mistakes that would otherwise be blamed on every file.
func checkFlagsOfEach(games *gameFlags, selection *selectionFlags, flags summaryFlags) error {
	if flags.bandwidth {
		return errors.New("--each gives one row for each capture, which has no room for --bandwidth")
	}
	if games.otherEnd.path != "" {
		return errors.New("--other-end belongs to one capture, and --each reads many")
	}
	selected, err := selection.compile()
	if err != nil {
		return err
	}
	if err := selected.forSummary(); err != nil {
		return err
	}
	return games.chooseGames(newInput(games.config, ""))
}

// weightOf returns a file's share of bytesAtOnce.
func weightOf(path string) int64 {
	const expansion = 5
	info, err := stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return bytesAtOnce
	}
	size := info.Size()
	if slices.Contains([]string{".gz", ".zst", ".lz4"}, strings.ToLower(filepath.Ext(path))) {
		size *= expansion
	}
	least := bytesAtOnce / int64(min(runtime.GOMAXPROCS(0), filesAtOnce))
	return min(max(size, least), bytesAtOnce)
}

func digestOf(parent *cobra.Command, file found, games *gameFlags, selection *selectionFlags) digest.Digest {
	// A command of its own keeps this file's warnings apart from the others'.
	var notes messageList
	cmd := &cobra.Command{}
	cmd.SetContext(parent.Context())
	cmd.SetErr(&notes)

	d := digest.Digest{Source: file.path}
	err := file.err
	if err == nil {
		d.Totals, err = totalsOf(cmd, file.path, games, selection)
	}
	if lacksSelection(err) {
		d.Skipped = err.Error()
	} else if err != nil {
		d.Error = err.Error()
	}
	d.Notes = notes
	return d
}

func lacksSelection(err error) bool {
	return errors.As(err, new(inspect.AbsentError)) || errors.Is(err, capture.ErrNoMatch)
}

func totalsOf(cmd *cobra.Command, path string, games *gameFlags, selection *selectionFlags) (*digest.Totals, error) {
	selected, err := selection.compile()
	if err != nil {
		return nil, err
	}
	in, err := selected.open(cmd, []string{path}, games)
	if err != nil {
		return nil, err
	}
	defer in.close()
	summary, err := collectInRange(cmd, in, selected)
	if err != nil {
		return nil, err
	}
	return digest.Of(in.Record(), summary), nil
}

// messageList keeps the messages that [tell] writes to it.
type messageList []string

func (l *messageList) Write(line []byte) (int, error) {
	message := strings.TrimPrefix(strings.TrimSpace(string(line)), "tickscope: ")
	*l = append(*l, strings.TrimPrefix(message, "warning: "))
	return len(line), nil
}

// reportProblems fails if a capture could not be read, or if all were skipped.
func reportProblems(stderr io.Writer, digests export.Digests) error {
	unread := 0
	for _, d := range digests {
		for _, note := range d.Notes {
			warn(stderr, naming(d.Source, note))
		}
		if d.Error != "" {
			tell(stderr, naming(d.Source, d.Error))
			unread++
		}
	}
	if unread > 0 {
		return fmt.Errorf("%d of %s could not be read", unread, words.Count(len(digests), "capture"))
	}
	anySelected := slices.ContainsFunc(digests, func(d digest.Digest) bool { return d.Skipped == "" })
	if len(digests) > 0 && !anySelected {
		return fmt.Errorf("every capture was skipped; %s", naming(digests[0].Source, digests[0].Skipped))
	}
	return nil
}

// naming makes sure that a message says which file it is about.
func naming(path, message string) string {
	if strings.Contains(message, path) {
		return message
	}
	return path + ": " + message
}
