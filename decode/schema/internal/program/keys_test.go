package program

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

func readDoc(t *testing.T, name string) []byte {
	t.Helper()
	text, err := os.ReadFile("../../../../docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// vocabulary gives the compiler's words, by their definition in the JSON Schema.
func vocabulary() map[string][]string {
	words := map[string][]string{"": topKeys, "keys": fieldKeyNames, "history": historyKeys, "role": roleNames}
	for keyword, keys := range statementKeys {
		words[keyword] = append([]string{keyword}, keys...)
	}
	return words
}

type definition struct {
	Properties  map[string]json.RawMessage
	Enum        []string
	Definitions map[string]definition
}

func TestTheJSONSchemaHasTheCompilersWords(t *testing.T) {
	var root definition
	if err := json.Unmarshal(readDoc(t, "description.schema.json"), &root); err != nil {
		t.Fatal(err)
	}
	root.Definitions[""] = root
	for name, want := range vocabulary() {
		got := append(source.Keys(root.Definitions[name].Properties), root.Definitions[name].Enum...)
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("%q has %v, want %v", name, got, want)
		}
	}
}

func TestTheReferenceHasTheCompilersWords(t *testing.T) {
	page, words := readDoc(t, "reference/description-reference.md"), source.Keys(primitives)
	for _, more := range vocabulary() {
		words = append(words, more...)
	}
	for _, word := range words {
		if !regexp.MustCompile("`" + word + "`|\\b" + word + ":").Match(page) {
			t.Errorf("the reference lacks %s", word)
		}
	}
}
