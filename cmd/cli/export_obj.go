package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/internal/export/scene"
)

// exportScene writes the arena and the selected connections' paths as a 3D model.
func exportScene(cmd *cobra.Command, in *input, selected *selection, named typeFlag, output string) error {
	if len(named) > 0 || selected.Filter != nil {
		return errors.New("a scene is not made of records, so --type and --filter do not apply; use --conn, --from and --to")
	}
	loaded, overview, err := in.load(cmd)
	if err != nil {
		return err
	}
	if _, err := selected.games(in, overview); err != nil {
		return err
	}
	built, buildNotes, err := scene.Build(in.context(cmd), loaded, selected.Selection)
	if err != nil {
		return err
	}
	return writeOutput(cmd, output, func(out io.Writer) error {
		writeNotes, err := built.WriteOBJ(out)
		if errors.Is(err, scene.ErrEmpty) {
			return fmt.Errorf("%s: %w%s", in.Name, err, selected.inRange())
		}
		warn(cmd.ErrOrStderr(), slices.Concat(buildNotes, writeNotes)...)
		return err
	})
}
