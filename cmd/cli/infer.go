package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/analysis/headers"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

func newInferCommand(config *Config) *cobra.Command {
	var conn connValue
	var output string
	var traffic capture.Traffic
	cmd := &cobra.Command{
		Use:   "infer FILE...",
		Short: "Work out the header of an unknown protocol",
		Long: "infer looks for the sequence, ack, ack bits and tick of a UDP flow, with every decoder turned\n" +
			"off. It shows the evidence, the counters that it turned down, and a map of the first bytes.\n" +
			"\"Cannot tell\" is a normal answer: many games number no packets.\n\n" +
			"It takes the busiest flow that has a sequence, or else the busiest of all.",
		Example: "  tickscope infer game.pcap\n  tickscope infer game.pcap -o draft.yaml && tickscope try draft.yaml game.pcap",
		Args:    needFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			paths := expandPatterns(args)
			if err := cmp.Or(refuseToReplace(output, paths...), refuseToLoseDescription(output)); err != nil {
				return err
			}
			in := newInput(config, sourceName(paths))
			defer in.close()
			reader, err := openCapture(cmd.Context(), paths)
			if err != nil {
				return err
			}
			reader.Only(traffic)
			in.setSource(reader)
			return inferHeader(cmd, in, inspect.ConnName(conn), output)
		},
	}
	cmd.Flags().Var(&conn, "conn", "look at this `FLOW`, by number or address")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the draft of a description to this `FILE`; - is standard output")
	registerTraffic(cmd, &traffic)
	return cmd
}

// refuseToLoseDescription keeps a draft from replacing what its user has made of an earlier one.
func refuseToLoseDescription(output string) error {
	if info, err := os.Stat(output); !isStdout(output) && err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		return fmt.Errorf("%s exists, and may hold your own work; remove it or choose another name", output)
	}
	return nil
}

// searchAlone returns a flow's record as its own header makes it, and not that of its server's other flows.
func searchAlone(ctx context.Context, loaded *inspect.Capture, flow *record.Connection) (*record.Connection, error) {
	err := loaded.Analyse(ctx, flow.Conn, []record.Type{record.TypeConnection}, func(rec record.Record) error {
		if alone, ok := rec.(*record.Connection); ok {
			flow = alone
		}
		return nil
	})
	return flow, err
}

func inferHeader(cmd *cobra.Command, in *input, name inspect.ConnName, output string) error {
	loaded, overview, err := in.load(cmd)
	if err != nil {
		return err
	}
	conn, err := findConn(name, overview)
	if err != nil {
		return err
	}
	flow, err := chooseFlow(overview.Connections, conn)
	if err != nil {
		return fmt.Errorf("%s: %w", in.Name, err)
	}
	flow, err = searchAlone(in.context(cmd), loaded, flow)
	if err != nil {
		return err
	}
	study, err := headers.Read(in.context(cmd), loaded, flow.Conn)
	if err != nil {
		return err
	}
	if output != "-" {
		if _, err := io.WriteString(cmd.OutOrStdout(), inferenceText(flow, study, &overview.Summary)); err != nil {
			return err
		}
	}
	if output == "" {
		return nil
	}
	return writeOutput(cmd, output, func(w io.Writer) error {
		_, err := io.WriteString(w, study.Draft(flow.Server.Port()))
		return err
	})
}

func chooseFlow(flows []*record.Connection, conn int) (*record.Connection, error) {
	if len(flows) == 0 {
		return nil, errors.New("there is no UDP traffic")
	}
	if conn != 0 {
		i := slices.IndexFunc(flows, func(c *record.Connection) bool { return c.Conn == conn })
		if i < 0 {
			return nil, fmt.Errorf("there is no flow %d; `tickscope summary` lists them", conn)
		}
		return flows[i], nil
	}
	busiestFirst := slices.SortedStableFunc(slices.Values(flows), func(a, b *record.Connection) int { return cmp.Compare(b.Packets, a.Packets) })
	return busiestFirst[max(0, slices.IndexFunc(busiestFirst, (*record.Connection).HasInferredSequence))], nil
}

func inferenceText(flow *record.Connection, study *headers.Study, all *inspect.Summary) string {
	var out strings.Builder
	fmt.Fprintf(&out, "conn %d: client %s, server %s (guessed), %s\n", flow.Conn, flow.Client, flow.Server, words.Count(flow.Packets, "packet"))
	for _, dir := range []decode.Direction{decode.ClientToServer, decode.ServerToClient} {
		fmt.Fprintf(&out, "\nFrom the %s, %s\n%s", words.Sender(dir), words.Count(flow.Traffic(dir).Packets, "packet"), study.Sides[dir].Text())
	}
	out.WriteString("\n" + headers.Legend() + "\n")
	if flow.HasInferredSequence() {
		fmt.Fprintf(&out, "Inferred, up / down: loss %s; reordered %s; round trip %s\n",
			figures.LossUpAndDown(flow), figures.InferredReordering(flow), cmp.Or(figures.RoundTrip(flow.RTT), figures.CannotTell))
	}
	for _, note := range flow.Notes {
		out.WriteString(words.Printable(note) + "\n")
	}
	if others := len(all.Connections) + all.LeftOut.Flows - 1; others > 0 {
		fmt.Fprintf(&out, "The capture has %s; --conn chooses one.\n", words.Count(others, "other flow"))
	}
	return out.String()
}
