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
