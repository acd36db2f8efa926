package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream/world"
	"github.com/tickscope/tickscope/internal/text/words"
)

// maxListed is how many items a sentence lists before it counts the rest.
const maxListed = 5

func shortList(items []string) string {
	if len(items) == maxListed+1 {
		// "1 more" takes as much room as the item.
		return words.List(items)
	}
	return words.ShortList(items, maxListed)
}

func duration(seconds float64) string {
	return words.Duration(time.Duration(seconds * float64(time.Second)))
}

func position(p *record.Position) string {
	return fmt.Sprintf("(%s, %s, %s)", words.Quantity(p[0], ""), words.Quantity(p[1], ""), words.Quantity(p[2], ""))
}

func (s *scene) length(distance float64) string {
	return words.Quantity(distance, world.LengthUnit(s.playerLayout()))
}

// tickRange returns the like of "tick 7" or "ticks 7-9".
func tickRange(first, last int64) string {
	return words.Plural(last-first+1, "tick", "ticks") + " " + words.Range(first, last)
}

// held says what an input holds: its keys, or its values where it has no bitmap.
func held(in *record.Input) string {
	switch {
	case len(in.Keys) > 0:
		return strings.Join(in.Keys, "+")
	case in.Buttons != nil:
		return "no keys"
	case in.Fields.IsZero():
		return "unreadable values"
	}
	var values []string
	for i := range min(len(in.Fields.Raw), maxListed) {
		values = append(values, in.Fields.Layout.Fields[i].Name+" "+words.Value(in.Fields, i))
	}
	return strings.Join(values, "/")
}

// heldOver says what a row of inputs holds, run by run.
func heldOver(inputs []*record.Input) string {
	var runs []string
	for len(inputs) > 0 {
		what, n := held(inputs[0]), 1
		for n < len(inputs) && held(inputs[n]) == what {
			n++
		}
		runs = append(runs, fmt.Sprintf("%s (%s)", what, tickRange(inputs[0].Tick, inputs[n-1].Tick)))
		inputs = inputs[n:]
	}
	return shortList(runs)
}

// keysOnlyIn returns the keys that some of the inputs hold and none of the others.
func keysOnlyIn(inputs []*record.Input, others ...*record.Input) (keys []string) {
	for _, in := range inputs {
		for _, key := range in.Keys {
			if !slices.Contains(keys, key) && !slices.ContainsFunc(others, func(other *record.Input) bool { return slices.Contains(other.Keys, key) }) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// eventNames returns the like of `"hit" and "jump" (3 times)`.
func eventNames(events []*record.Event) string {
	var names []string
	counts := map[string]int{}
	for _, event := range events {
		counts[event.Name]++
		if counts[event.Name] == 1 {
			names = append(names, event.Name)
		}
	}
	for i, name := range names {
		names[i] = fmt.Sprintf("%q", name)
		if counts[name] > 1 {
			names[i] += fmt.Sprintf(" (%d times)", counts[name])
		}
	}
	return shortList(names)
}
