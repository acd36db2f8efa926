package cli

import (
	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/captures"
	"github.com/tickscope/tickscope/internal/capture"
)

func newDemoCommand(config *Config) *cobra.Command {
	var selection selectionFlags
	var traffic capture.Traffic
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Open a built-in capture whose players each have a different problem",
		Args:  cobra.NoArgs,

		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			in := newInput(config, "demo")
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
