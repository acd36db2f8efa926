package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/internal/capture/container"
	"github.com/tickscope/tickscope/internal/export/bugreport"
)

// maxSniffed is more than the first block of any compression.
const maxSniffed = 16 << 20

// sniff looks at the start of the input. It returns the content of a bug report,
// or of a pipe, which cannot be opened again. Whatever it cannot read is left for
// the capture reader to complain about.
func (in *input) sniff(ctx context.Context) (stream io.Reader, isReport bool, err error) {
	for _, path := range in.paths {
		info, err := stat(path)
		if err != nil {
			continue
		}
		isPipe := info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0
		if isPipe && len(in.paths) == 1 {
			return in.sniffPipe(ctx, path)
		}
		if !info.Mode().IsRegular() || !startsAsReport(path) {
			continue
		}
		if len(in.paths) > 1 {
			return nil, false, fmt.Errorf("%s is not a capture; if it is a bug report, open it on its own", path)
		}
		file, err := in.openFile(ctx, path)
		return file, true, err
	}
	return nil, false, nil
}

// stat is like [os.Stat], and takes "-" for standard input.
func stat(path string) (os.FileInfo, error) {
	if path == "-" {
		return os.Stdin.Stat()
	}
	return os.Stat(path)
}

func startsAsReport(path string) bool {
	file := os.Stdin
	if path != "-" {
		opened, err := os.Open(path)
		if err != nil {
			return false
		}
		defer opened.Close()
		file = opened
	}
	isReport := holdsReport(io.NewSectionReader(file, 0, maxSniffed))
	if path == "-" {
		// Windows moves the offset even so.
		_, _ = file.Seek(0, io.SeekStart)
	}
	return isReport
}

// holdsReport reads no more than it must, so that a live pipe is not held up.
func holdsReport(r io.Reader) bool {
	content, err := container.Decompress(r)
	if err != nil {
		return false
	}
	start, _ := content.Peek(bugreport.SniffBytes) // A short file gives what it has.
	return bugreport.IsReport(start)
}

func (in *input) sniffPipe(ctx context.Context, path string) (stream io.Reader, isReport bool, err error) {
	pipe, err := in.openFile(ctx, path)
	if err != nil {
		return nil, false, err
	}
	var start bytes.Buffer
	isReport, err = unlessCancelled(ctx, func() (bool, error) {
		return holdsReport(io.TeeReader(io.LimitReader(pipe, maxSniffed), &start)), nil
	})
	return io.MultiReader(&start, pipe), isReport, err
}

func readReport(stream io.Reader) ([]byte, error) {
	content, err := container.Decompress(stream)
	if err != nil {
		return nil, err
	}
	whole, err := io.ReadAll(io.LimitReader(content, bugreport.MaxBytes+1))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("it is cut short; copy it again")
	}
	return whole, err
}

// openFile returns a file that is closed with the input.
func (in *input) openFile(ctx context.Context, path string) (*os.File, error) {
	if path == "-" {
		return os.Stdin, nil
	}
	file, err := unlessCancelled(ctx, func() (*os.File, error) { return os.Open(path) })
	if err != nil {
		return nil, err
	}
	in.onClose(func() { _ = file.Close() })
	return file, nil
}

// openReport decodes by the report's own description and tolerance, unless flags
// say otherwise. Only --sim starts a program.
func (in *input) openReport(ctx context.Context, stream io.Reader, games *gameFlags) error {
	content, err := unlessCancelled(ctx, func() ([]byte, error) { return readReport(stream) })
	if err != nil {
		return fmt.Errorf("%s cannot be read: %w", in.Name, err)
	}
	// A fault in the flags is the user's to mend, not a reason to use the stored records.
	var flagErr error
	opened, err := bugreport.Open(ctx, in.Name, content, func(protocol, description string, schemas map[string][]byte) ([]dissect.Game, error) {
		protocolGiven := games.protocol != "" && !defaultsOf(ctx).gave("protocol")
		if description != "" && !protocolGiven {
			flagErr = games.loadEngines(in)
			if flagErr != nil {
				return nil, flagErr
			}
			if _, err := in.describe(protocol+".yaml", []byte(description), storedSchemas(schemas)); err != nil {
				return nil, err
			}
			flagErr = games.sim.apply(in)
		} else {
			flagErr = games.apply(in)
		}
		if games.sim.tolerance == defaultTolerance {
			// A game with no tolerance gets the report's.
			for i := range in.Games {
				in.Games[i].Tolerance = dissect.Tolerance{}
			}
		}
		return in.Games, flagErr
	})
	if err := cmp.Or(flagErr, err); err != nil {
		return err
	}
	opened.Version = in.Version
	opened.Description = cmp.Or(in.Description, opened.Description)
	if in.Schemas != nil {
		opened.Schemas = in.Schemas
	}
	in.Input = *opened
	return nil
}
