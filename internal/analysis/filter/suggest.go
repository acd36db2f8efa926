package filter

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// maxChoices is how many choices a message lists.
const maxChoices = 24

// advice continues a problem's message.
func (p *problem) advice(meant []record.Type) string {
	if p.choices == nil {
		return ""
	}
	if p.member {
		if advice := memberAdvice(p.word, meant); advice != "" {
			return advice
		}
	}
	return suggest(p.word, p.choices, !p.member)
}

// memberAdvice covers a word that is spelt right, but stands in the wrong place.
func memberAdvice(word string, meant []record.Type) string {
	var owners []string
	for _, t := range record.Types() {
		if recordShapes()[t].member(word) != nil {
			owners = append(owners, string(t))
		}
	}
	if len(owners) > 0 {
		return fmt.Sprintf(" in %s records, only in %s records", words.List(words.Strings(meant...)), words.List(owners))
	}
	for _, values := range enumerations {
		if slices.Contains(values, word) {
			return fmt.Sprintf("; for the text write %q", word)
		}
	}
	var all, paths []string
	for _, t := range meant {
		for _, m := range recordShapes()[t].members {
			all = append(all, m.name)
			if path := m.name + "." + word; m.shape.member(word) != nil && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	if len(paths) > 0 {
		return "; did you mean " + strings.Join(paths, " or ") + "?"
	}
	if closest(word, all) == "" {
		return fmt.Sprintf("; a protocol's own value is written fields.%s, and text %q", word, word)
	}
	return ""
}

// suggest names the choice that a word is nearest to, or else lists them if asked to.
func suggest(word string, choices []string, list bool) string {
	if near := closest(word, choices); near != "" {
		return "; did you mean " + near + "?"
	}
	if !list || len(choices) == 0 {
		return ""
	}
	if len(choices) > maxChoices {
		choices = append(choices[:maxChoices:maxChoices], "...")
	}
	return "; the choices are " + words.Join(choices)
}

// closest returns the choice that a slip of the fingers would turn into the word, or "".
func closest(word string, choices []string) string {
	maxEdits := min(2, (len(word)+1)/4)
	return words.Closest(word, choices, maxEdits)
}
