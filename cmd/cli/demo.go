package cli

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/captures"
	"github.com/tickscope/tickscope/internal/capture"
)

// demoName names the built-in capture, and the command that opens it.
const demoName = "demo"

// isDemo reports whether a path stands for the built-in capture. The user's own
// file or folder of that name comes first.
func isDemo(path string) bool {
	if path != demoName {
		return false
	}
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// openFilesOrDemo is like [capture.Open], and also knows the built-in capture.
func openFilesOrDemo(paths ...string) (*capture.Reader, error) {
	if !slices.ContainsFunc(paths, isDemo) {
		return capture.Open(paths...)
	}
	if len(paths) > 1 {
		return nil, errors.New("demo is the built-in capture, and cannot be joined with other files; name it on its own")
	}
	return capture.NewReader(demoName, captures.Demo())
}

func newDemoCommand(config *Config) *cobra.Command {
	var selection selectionFlags
	var traffic capture.Traffic
	cmd := &cobra.Command{
		Use:   demoName,
		Short: "Open a built-in capture whose players each have a different problem",
		Args:  cobra.NoArgs,

		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			in := newInput(config, demoName)
			reader, err := capture.NewReader(in.Name, captures.Demo())
			if err != nil {
				return err
			}
			in.Games = config.games(nil, nil, nil)
			reader.Only(traffic)
			in.setSource(reader)
			defer in.close()
			return view(cmd, in, &selection)
		},
	}
	registerTraffic(cmd, &traffic)
	selection.register(cmd)
	return cmd
}
