package source

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/internal/text/words"
)

// Choices words a hint for a word that is none of the choices: the one it
// resembles, or else all of them.
func Choices(word string, choices []string) string {
	const mostListed = 40
	if closest := Closest(word, choices); closest != "" {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	if len(choices) == 0 {
		return ""
	}
	return "choose from " + words.Join(choices[:min(len(choices), mostListed)])
}

// Closest returns the choice of which word is likely a misspelling, or "".
func Closest(word string, choices []string) string {
	word = strings.ToLower(word)
	// A third of the letters may be wrong, but not all of them.
	maxEdits := min((len(word)+2)/3, len(word)-1)
	best := words.Closest(word, choices, maxEdits)
	if best != "" || len(word) < 3 {
		return best
	}
	for _, choice := range choices {
		if strings.HasPrefix(choice, word) {
			return choice
		}
	}
	return ""
}

// Keys returns the keys of a map in order, as choices.
func Keys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
