package words

import "strings"

// Closest returns the choice that the fewest edits turn into the word, for a
// "did you mean", or "" if each needs more than maxEdits. It ignores case, and
// prefers the first of equals.
func Closest(word string, choices []string, maxEdits int) (best string) {
	word = strings.ToLower(word)
	for _, choice := range choices {
		lower := strings.ToLower(choice)
		// The lengths rule out most choices without the slow comparison.
		if max(len(word)-len(lower), len(lower)-len(word)) > maxEdits {
			continue
		}
		if edits := editDistance(word, lower); edits <= maxEdits {
			best = choice
			maxEdits = edits - 1
		}
	}
	return best
}

// editDistance counts the insertions, deletions, changes and swaps of
// neighbours that turn a into b.
func editDistance(a, b string) int {
	// row[j] is the distance from the part of a read so far to b[:j].
	row := make([]int, len(b)+1)
	oneBack := make([]int, len(b)+1)
	twoBack := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		copy(twoBack, oneBack)
		copy(oneBack, row)
		row[0] = i + 1
		for j := range len(b) {
			change := oneBack[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, oneBack[j+1]+1, row[j]+1)
			swapped := i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j]
			if swapped {
				row[j+1] = min(row[j+1], twoBack[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
