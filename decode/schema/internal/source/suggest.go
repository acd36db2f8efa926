package source

import (
	"fmt"
	"maps"
	"slices"
	"strings"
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
	return "choose from " + strings.Join(choices[:min(len(choices), mostListed)], ", ")
}

// Closest returns the choice of which word is likely a misspelling, or "".
func Closest(word string, choices []string) string {
	word = strings.ToLower(word)
	best, least := "", (len(word)+2)/3+1
	for _, choice := range choices {
		if d := distance(word, strings.ToLower(choice)); d < least && d < len(word) {
			best, least = choice, d
		}
	}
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

// distance counts the edits between two words; swapping neighbours is one.
func distance(a, b string) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range len(b) {
			replace := old[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}

// Keys returns the keys of a map in order, as choices.
func Keys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
