package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tickscope/tickscope/internal/text/words"
)

func newRootCommand(config *Config) *cobra.Command {
	var games gameFlags
	var selection selectionFlags
	var files []string
	root := &cobra.Command{
		Use:   "tickscope FILE...",
		Short: "Inspect captures of game netcode, tick by tick",
		Long: "tickscope shows what each player pressed, whether the server got it, what the server\n" +
			"answered, and where the two parted.\n\n" +
			"FILE is a pcap or pcapng capture, compressed or not, or a bug report; - is standard input.\n" +
			"Every command also takes the name demo, for a built-in capture. Several files are read as\n" +
			"one capture. When the output is not a terminal, tickscope prints the summary.",
		Example: "  tickscope demo\n  tickscope match.pcapng\n  tcpdump -U -w - udp port 27960 | tickscope -\n" +
			"  tickscope game.pcap --protocol game.yaml",
		Version: config.version(),
		Args:    cobra.ArbitraryArgs,
		// A command with subcommands completes no file names unless it is told to.
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
		SilenceErrors:     true,
		SilenceUsage:      true,
		RunE: func(cmd *cobra.Command, args []string) error {
			paths := slices.Concat(files, args)
			if len(paths) == 0 {
				cmd.PrintErr(cmd.UsageString())
				return errors.New("name a capture, or try `tickscope demo`")
			}
			in, err := openInput(cmd, paths, &games)
			if err != nil {
				return suggestCommand(cmd, paths[0], err)
			}
			defer in.close()
			return view(cmd, in, &selection)
		},
	}
	root.Flags().StringArrayVarP(&files, "read", "r", nil, "read this `FILE`, as with tshark")
	games.registerForFiles(root, config)
	selection.register(root)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		newDemoCommand(config), newSummaryCommand(config), newExportCommand(config), newCheckCommand(config),
		newCompareCommand(config), newSmoothingCommand(config), newTryCommand(config), newInferCommand(config), newExplainCommand(config), newReportCommand(config),
		newLiveCommand(config), newProxyCommand(config), newServeCommand(), newBotsCommand(), newGenerateCommand(),
	)
	takeDefaults(root, config)
	for _, cmd := range append(root.Commands(), root) {
		completeFilesOnlyForPaths(cmd)
	}
	return root
}

// completeFilesOnlyForPaths keeps the shell from offering file names for a number or a time.
func completeFilesOnlyForPaths(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if value, _ := pflag.UnquoteUsage(flag); value != "FILE" && value != "COMMAND" {
			// This fails for a flag that has its own completion, which stays.
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.NoFileCompletions)
		}
	})
}

// suggestCommand allows for a missing file being a misspelt command.
func suggestCommand(root *cobra.Command, name string, err error) error {
	root.SuggestionsMinimumDistance = 2
	similar := root.SuggestionsFor(name)
	if errors.Is(err, fs.ErrNotExist) && len(similar) > 0 {
		return fmt.Errorf("%w, or did you mean `tickscope %s`?", err, similar[0])
	}
	return err
}

// needFiles is the argument check of the commands that read captures.
func needFiles(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("%s needs a capture, as in `%s match.pcapng`; - is standard input", cmd.Name(), cmd.CommandPath())
	}
	return nil
}

// choices completes a flag with a fixed list.
func choices[S ~string](cmd *cobra.Command, flag string, values ...S) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words.Strings(values...), cobra.ShellCompDirectiveNoFileComp))
}
