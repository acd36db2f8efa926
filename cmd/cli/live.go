package cli

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/text/words"
)

func newLiveCommand(config *Config) *cobra.Command {
	var flags watchFlags
	var options capture.SniffOptions
	var ports []int
	var list bool
	cmd := &cobra.Command{
		Use:     "live -i INTERFACE",
		Short:   "Watch the traffic on a network interface (Linux)",
		Example: "  tickscope live -i eth0 --port 27960 -w match.pcapng\n  tickscope live -i lo --json --type finding",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if list {
				return listInterfaces(cmd.OutOrStdout())
			}
			if options.Interface == "" {
				return errors.New("name an interface with -i; `tickscope live -D` lists them")
			}
			for _, port := range ports {
				if port < 1 || port > math.MaxUint16 {
					return fmt.Errorf("--port %d is not from 1 to 65535", port)
				}
				options.Ports = append(options.Ports, uint16(port))
			}
			return flags.watch(cmd, options.Interface, func(recorder *capture.Recorder) (closingSource, error) {
				options.Recorder = recorder
				sniffer, err := capture.Sniff(options)
				if err == nil {
					tell(cmd.ErrOrStderr(), "capturing on "+options.Interface)
				}
				return sniffer, err
			})
		},
	}
	cmd.Flags().StringVarP(&options.Interface, "interface", "i", "", "the `INTERFACE`, or any")
	cmd.Flags().BoolVarP(&list, "list-interfaces", "D", false, "list the interfaces")
	cmd.Flags().IntSliceVar(&ports, "port", nil, "capture only UDP from or to these `PORTS`")
	cmd.Flags().BoolVar(&options.Promiscuous, "promiscuous", false, "also take frames for other hosts, as on a mirror port")
	_ = cmd.RegisterFlagCompletionFunc("interface", completeInterfaces)
	flags.register(cmd, config)
	return cmd
}

func completeInterfaces(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	interfaces, _ := capture.Interfaces() // Where there are none, none are offered.
	for _, device := range interfaces {
		names = append(names, device.Name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func listInterfaces(out io.Writer) error {
	interfaces, err := capture.Interfaces()
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, device := range interfaces {
		state := "down"
		if device.Up {
			state = "up"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", device.Name, state, strings.Join(words.Strings(device.Addresses...), " "))
	}
	return table.Flush()
}
