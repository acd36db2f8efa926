package words

import (
	"fmt"
	"slices"
	"strings"
)

// Strings returns each item as fmt prints it.
func Strings[T any](items ...T) (texts []string) {
	for _, item := range items {
		texts = append(texts, fmt.Sprint(item))
	}
	return texts
}

// Join returns "a, b, c", for names or numbers of any type.
func Join[T any](items []T) string { return strings.Join(Strings(items...), ", ") }

// List returns "a", "a and b" or "a, b and c".
func List(items []string) string {
	if len(items) < 2 {
		return Join(items)
	}
	last := len(items) - 1
	return Join(items[:last]) + " and " + items[last]
}

// ShortList is like [List], but only counts the items beyond the first few:
// "a, b and 7 more".
func ShortList(items []string, most int) string {
	if len(items) <= most {
		return List(items)
	}
	rest := fmt.Sprintf("%d more", len(items)-most)
	return List(append(slices.Clip(items[:most]), rest))
}
