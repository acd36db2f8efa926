package cli

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/text/words"
)

// registerTraffic adds the flags that choose which traffic of a file is read at all.
func registerTraffic(cmd *cobra.Command, traffic *capture.Traffic) {
	cmd.Flags().Var(listOf(&traffic.Hosts, capture.ParseHost), "host", "read only the traffic from or to these `ADDRESSES`, each with or without a port")
	cmd.Flags().Var(listOf(&traffic.Ports, parsePort), "port", "read only the traffic from or to these `PORTS`")
}

func parsePort(text string) (uint16, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, errors.New("a port is a number from 1 to 65535")
	}
	return uint16(port), nil
}

// listValue is a flag that may repeat, and takes several items between commas.
type listValue[T any] struct {
	items *[]T
	parse func(string) (T, error)
}

func listOf[T any](items *[]T, parse func(string) (T, error)) *listValue[T] {
	return &listValue[T]{items, parse}
}

func (v *listValue[T]) Type() string { return "list" }

func (v *listValue[T]) String() string { return words.Join(*v.items) }

func (v *listValue[T]) Set(text string) error {
	for part := range strings.SplitSeq(text, ",") {
		item, err := v.parse(strings.TrimSpace(part))
		if err != nil {
			return err
		}
		*v.items = append(*v.items, item)
	}
	return nil
}
