package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/decode/reference"
	"github.com/tickscope/tickscope/decode/schema"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/internal/game/wire"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/internal/usersim"
)

// defaultTolerance is about a hundred roundings of a 32-bit float.
const defaultTolerance = "1e-5"

// simFlags plug in the user's own simulation.
type simFlags struct {
	cmd                *cobra.Command
	command, tolerance string
}

func (f *simFlags) register(cmd *cobra.Command) {
	f.cmd = cmd
	cmd.Flags().StringVar(&f.command, "sim", "", "replay with your own simulation: start `COMMAND`, which speaks JSON Lines (see docs/guides/own-simulation.md)")
	cmd.Flags().StringVar(&f.tolerance, "sim-tolerance", defaultTolerance,
		"how far replay and predictions may differ from the server: a `LIST` of one number for all floats, and FIELD=AMOUNT for single fields")
}

// apply gives the input's games the tolerance and the program.
func (f *simFlags) apply(in *input) error {
	tolerance, err := parseTolerance(f.tolerance)
	if err != nil {
		return err
	}
	if advice := commaAdvice(doubtfulComma, f.tolerance); advice != "" {
		warn(f.cmd.ErrOrStderr(), advice)
	}
	for i := range in.Games {
		own := in.Games[i].Tolerance
		hasOwn := own.Floats != 0 || len(own.Fields) > 0
		if !hasOwn || f.cmd.Flags().Changed("sim-tolerance") {
			in.Games[i].Tolerance = tolerance
		}
	}
	// Nothing lists the fields of a decoder that another module has added.
	if len(in.config.Games) == 0 || in.Description != "" {
		warn(f.cmd.ErrOrStderr(), unusedTolerances(tolerance, in.Games)...)
	}
	if !f.cmd.Flags().Changed("sim") {
		return nil
	}
	program, err := usersim.Start(f.cmd.Context(), f.command, usersim.Options{
		Folder: defaultsOf(f.cmd.Context()).folderOf("sim"),
		Slow:   func() { tell(f.cmd.ErrOrStderr(), "still waiting for the simulation to answer hello") },
	})
	if errors.Is(err, context.Canceled) {
		return err
	}
	if err != nil {
		return fmt.Errorf("--sim: %w", err)
	}
	in.onClose(program.Close)
	in.failures = append(in.failures, program.Err)
	for i := range in.Games {
		in.Games[i].NewSimulation = program.NewSimulation
	}
	return nil
}

// unusedTolerances warns of each name that is no field of the games.
func unusedTolerances(tolerance dissect.Tolerance, games []dissect.Game) (warnings []string) {
	fields := comparedFields(games)
	hint := "this protocol has no state to compare"
	if len(fields) > 0 {
		hint = "the fields are " + words.List(fields)
	}
	for _, name := range slices.Sorted(maps.Keys(tolerance.Fields)) {
		if !slices.Contains(fields, name) {
			warnings = append(warnings, fmt.Sprintf("--sim-tolerance: there is no field %q, so its amount does nothing; %s", name, hint))
		}
	}
	return warnings
}

// comparedFields names what a replay or a prediction can be compared in. Of the
// built-in protocols, only the reference game has either.
func comparedFields(games []dissect.Game) (names []string) {
	for _, game := range games {
		if description, ok := game.Protocol.(*schema.Description); ok {
			for _, analysis := range description.Analyses() {
				if analysis.Name == "snapshots" {
					names = append(names, analysis.Fields...)
				}
			}
		} else if game.Protocol.Traits().Name == reference.New().Traits().Name {
			for _, field := range wire.PlayerLayout.Fields {
				names = append(names, field.Name)
			}
		}
	}
	return names
}

// decimalCommas find a comma that can only be a decimal point, with the digits around it.
var decimalCommas = []*regexp.Regexp{
	// Between two bare numbers, as in 0,001 or 1,5e-3, a list would ignore the first.
	regexp.MustCompile(`(?:^|,)\s*(\+?\d+,\s*\d+(?:[eE][-+]?\d+)?)\s*(?:,|$)`),
	// No item starts with a needless zero, as it would in x=1,05.
	regexp.MustCompile(`(?:^|=)\s*(\+?\d*,0\d+)\s*(?:,|$)`),
	// As a list, x=0,5 would want x exact while it lets every other float be off by 500%.
	regexp.MustCompile(`=\s*(\+?0,[1-9]\d*)\s*(?:,|$)`),
}

// doubtfulComma finds the like of x=1,5, which is a list but may be meant as a fraction.
var doubtfulComma = regexp.MustCompile(`(?:^|=)\s*(\+?\d*,[1-9]\d*)\s*(?:,|$)`)

// commaAdvice returns advice on the comma that pattern finds in list, or "".
func commaAdvice(pattern *regexp.Regexp, list string) string {
	found := pattern.FindStringSubmatch(list)
	if found == nil {
		return ""
	}
	fraction := strings.NewReplacer(",", ".", " ", "").Replace(found[1])
	return fmt.Sprintf("--sim-tolerance: the comma in %s separates two items of the list; for a fraction write %s", found[1], fraction)
}

func parseTolerance(list string) (dissect.Tolerance, error) {
	tolerance := dissect.Tolerance{Fields: map[string]float64{}}
	tolerance.Floats, _ = strconv.ParseFloat(defaultTolerance, 64)
	for _, pattern := range decimalCommas {
		if advice := commaAdvice(pattern, list); advice != "" {
			return tolerance, errors.New(advice)
		}
	}
	for item := range strings.SplitSeq(list, ",") {
		if item == "" {
			continue
		}
		name, text, named := strings.Cut(item, "=")
		name = strings.TrimSpace(name)
		if !named {
			text = item
		}
		amount, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		usable := err == nil && amount >= 0 && !math.IsInf(amount, 0)
		if !usable || name == "" {
			return tolerance, fmt.Errorf("--sim-tolerance: %q is neither a number from 0 up nor FIELD=AMOUNT; try 0.001 or 1e-4,x=1", item)
		}
		if named {
			tolerance.Fields[name] = amount
		} else {
			tolerance.Floats = amount
		}
	}
	return tolerance, nil
}
