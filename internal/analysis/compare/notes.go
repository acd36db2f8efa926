package compare

import (
	"fmt"
	"slices"

	"github.com/tickscope/tickscope/internal/text/words"
)

func notesOn(before, after *Run) (notes []string) {
	for _, run := range []*Run{before, after} {
		if run.slices < leastSlices {
			notes = append(notes, fmt.Sprintf("%s is too short to tell a change from noise, which takes %d s at the least.", run.Capture.Source, leastSlices))
		}
		if run.breakdown == nil {
			notes = append(notes, fmt.Sprintf("The messages in %s cannot be read, so the bandwidth is not broken down.", run.Capture.Source))
		}
	}
	if absent := absentFromBoth(before, after); len(absent) > 0 {
		notes = append(notes, "Neither capture can tell "+words.List(absent)+".")
	}
	if !slices.Equal(before.Protocols, after.Protocols) {
		notes = append(notes, fmt.Sprintf("The protocols differ: %s before, and %s after.", words.List(before.Protocols), words.List(after.Protocols)))
	}
	if before.Players != after.Players {
		notes = append(notes, "The numbers of players differ, and with more players each may have more to be told about.")
	}
	if before.Players == 1 && after.Players == 1 {
		notes = append(notes, "With one player in each run, a change may be that of the player or the path, and not of the game.")
	}
	return slices.Compact(notes)
}

// absentFromBoth names the figures that get no row, so that their absence is not taken for no change.
func absentFromBoth(before, after *Run) (titles []string) {
	known := func(i int) bool { return before.figures[i] != nil || after.figures[i] != nil }
	// A game has an input margin or an input wait, and either will do.
	timed := false
	for i, m := range &measures {
		timed = timed || (m.followsPhase && known(i))
	}
	for i, m := range &measures {
		if !known(i) && (!m.followsPhase || !timed) {
			titles = append(titles, m.title)
		}
	}
	return titles
}
