package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/outfile"
	"github.com/tickscope/tickscope/internal/stream/world"
	"github.com/tickscope/tickscope/internal/text/words"
)

// format is an output format of `export`.
type format string

const (
	formatJSONLines format = "jsonl"
	formatJSON      format = "json"
	formatCSV       format = "csv"
	formatTSV       format = "tsv"
	formatPcapng    format = "pcapng"
	formatPcap      format = "pcap"
	formatOBJ       format = "obj"
)

var formats = []format{formatJSONLines, formatJSON, formatCSV, formatTSV, formatPcapng, formatPcap, formatOBJ}

func newExportCommand(config *Config) *cobra.Command {
	var games gameFlags
	var selection selectionFlags
	var types typeFlag
	var formatName, output string
	var plaintext bool
	cmd := &cobra.Command{
		Use:   "export FILE...",
		Short: "Write records as JSON Lines, JSON, CSV or TSV, packets as pcapng, or the scene as OBJ",
		Example: "  tickscope export match.pcapng --type input,event\n" +
			"  tickscope export match.pcapng -Y 'type == \"input\" && fate == \"recovered\"' -o inputs.csv\n" +
			"  tickscope export match.pcapng --conn 3 --to 1:00 -o player3.pcapng",
		Args: needFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			selected, err := selection.compile()
			if err != nil {
				return err
			}
			chosen, err := chooseFormat(formatName, output)
			if err != nil {
				return err
			}
			if plaintext && chosen != formatPcapng {
				return fmt.Errorf("--plaintext is for the comments of a pcapng, and this export is %s", chosen)
			}
			in, err := selected.open(cmd, args, &games)
			if err != nil {
				return err
			}
			defer in.close()
			if err := refuseToReplace(output, in.paths...); err != nil {
				return err
			}
			in.hideProgress = isStdout(output) && isTerminal(cmd.OutOrStdout())
			switch chosen {
			case formatOBJ:
				return exportScene(cmd, in, selected, types, output)
			case formatPcapng:
				return exportPackets(cmd, in, selected, types, packetFile{output, capture.Pcapng, plaintext})
			case formatPcap:
				return exportPackets(cmd, in, selected, types, packetFile{output, capture.Pcap, false})
			default:
				return exportRecords(cmd, in, selected, types, chosen, output)
			}
		},
	}
	types.register(cmd)
	cmd.Flags().StringVar(&formatName, "format", "", "`FORMAT`: "+words.Join(formats)+" (default: by the output's extension, or else jsonl)")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to this `FILE` instead of standard output")
	cmd.Flags().BoolVar(&plaintext, "plaintext", false, "let the comments of a pcapng say what was decrypted")
	choices(cmd, "format", formats...)
	games.registerForFiles(cmd, config)
	selection.register(cmd)
	return cmd
}

func chooseFormat(name, output string) (format, error) {
	if name == "" {
		return cmp.Or(format(outfile.Format(output)), formatJSONLines), outfile.Check(output, formats...)
	}
	chosen := format(name)
	if !slices.Contains(formats, chosen) {
		return "", fmt.Errorf("--format %q is not one of %s", name, words.Join(formats))
	}
	return chosen, nil
}

// typeFlag is a list of record types. Empty means the default ones.
type typeFlag []record.Type

func (t *typeFlag) register(cmd *cobra.Command) {
	cmd.Flags().Var(t, "type", "only records of these types: "+words.Join(record.Types())+" (default: all but datagram, replay, message and series)")
	choices(cmd, "type", record.Types()...)
}

func (t *typeFlag) Type() string { return "TYPES" }

func (t *typeFlag) String() string { return words.Join(*t) }

func (t *typeFlag) Set(text string) error {
	for name := range strings.SplitSeq(text, ",") {
		added := record.Type(strings.TrimSpace(name))
		if !slices.Contains(record.Types(), added) {
			return fmt.Errorf("%q is not one of %s", name, words.Join(record.Types()))
		}
		if !slices.Contains(*t, added) {
			*t = append(*t, added)
		}
	}
	return nil
}

func exportRecords(cmd *cobra.Command, in *input, selected *selection, named typeFlag, chosen format, output string) error {
	types, err := selected.types(named)
	if err != nil {
		return err
	}
	return writeOutput(cmd, output, func(out io.Writer) error {
		writer := newRecordWriter(out, chosen, types)
		// The capture record waits for the first frame's time.
		headOwed := slices.Contains(types, record.TypeCapture)
		writeHead := func() error {
			if !headOwed {
				return nil
			}
			headOwed = false
			return writer.Write(in.Record())
		}
		// Connection records tell whether --conn names one that exists.
		options := dissect.Options{Types: append(slices.Clone(types), record.TypeConnection), Conns: selected.Conns}
		if selected.mayStopEarly(in) && !slices.ContainsFunc(types, restsOnWholeConnection) {
			options.Enough = func(settled time.Duration) bool { return settled > selected.to && len(selected.unseen) == 0 }
		}
		err := in.stream(cmd, options, func(rec record.Record) error {
			selected.see(rec)
			if err := writeHead(); err != nil {
				return err
			}
			wanted := selected.Matches(rec) && slices.Contains(types, rec.RecordType())
			if !wanted {
				world.Recycle(rec)
				return nil
			}
			return writer.Write(rec)
		})
		if err != nil {
			// Without its end, a JSON array cannot pass for a whole one.
			return cmp.Or(err, writer.Flush())
		}
		return cmp.Or(writeHead(), writer.Close(), selected.check())
	})
}

func restsOnWholeConnection(t record.Type) bool { return slices.Contains(inspect.SummaryTypes(), t) }

func newRecordWriter(out io.Writer, chosen format, types []record.Type) export.Writer {
	switch chosen {
	case formatJSON:
		return export.NewJSON(out)
	case formatCSV, formatTSV:
		// A table has no place for a heading of another shape.
		if len(types) > 1 {
			types = slices.DeleteFunc(slices.Clone(types), func(t record.Type) bool { return t == record.TypeCapture })
		}
		if chosen == formatTSV {
			return export.NewTSV(out, types)
		}
		return export.NewCSV(out, types)
	default:
		return export.NewJSONLines(out)
	}
}
