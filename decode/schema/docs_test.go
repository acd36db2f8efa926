package schema_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	jsonSchemaPath = "../../docs/description.schema.json"
	referencePath  = "../../docs/reference/description-reference.md"
)

var (
	yamlBlock  = regexp.MustCompile("(?s)```yaml\n(.*?)```")
	protoBlock = regexp.MustCompile("(?s)```proto\n(.*?)```")
)

// referenceExamples makes a whole description of each YAML block in the reference.
func referenceExamples(t testing.TB) (examples []string) {
	for _, block := range yamlBlock.FindAllStringSubmatch(readFile(t, referencePath), -1) {
		switch text := block[1]; {
		case strings.HasPrefix(text, "version:"):
			examples = append(examples, text)
		case strings.HasPrefix(text, "- "):
			examples = append(examples, head+text)
		default:
			examples = append(examples, "version: 1\n"+text)
		}
	}
	if len(examples) == 0 {
		t.Fatal("the reference has no examples")
	}
	return examples
}

func howToExamples(t *testing.T) (examples []string) {
	for _, block := range yamlBlock.FindAllStringSubmatch(readFile(t, "../../docs/guides/describe-calls.md"), -1) {
		text := block[1]
		if !strings.HasPrefix(text, "version:") {
			// It goes on from the one before.
			text = examples[len(examples)-1] + text
		}
		examples = append(examples, text)
	}
	return examples
}

func editorCheck(t *testing.T) func(text string) error {
	compiled, err := jsonschema.NewCompiler().Compile(jsonSchemaPath)
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error {
		asJSON, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
		if err != nil {
			t.Fatalf("%v\n%s", err, asJSON)
		}
		return compiled.Validate(value)
	}
}

func TestEditorsAcceptWhatCompiles(t *testing.T) {
	texts := append(referenceExamples(t), readFile(t, kartYAML), readFile(t, dungeonYAML), readFile(t, skirmishYAML), readFile(t, orchardYAML), godotRunner, mirrorRunner)
	texts = append(texts, howToExamples(t)...)
	texts = append(texts, readFile(t, "../../examples/mmo/mmo.yaml"), readFile(t, "../../examples/mmo-secretbox/mmo-secretbox.yaml"))
	guide := readFile(t, "../../docs/protocols/schemas.md")
	for _, block := range yamlBlock.FindAllStringSubmatch(guide, -1) {
		texts = append(texts, block[1])
	}
	withSchemas := layers
	withSchemas.ReadFile = func(name string) ([]byte, error) {
		if name == "game.proto" {
			return []byte(`syntax = "proto3";` + protoBlock.FindStringSubmatch(guide)[1]), nil
		}
		return os.ReadFile("../../examples/mmo/" + name)
	}
	for _, test := range layouts {
		texts = append(texts, described(test.fields))
	}
	for _, test := range meanings {
		texts = append(texts, described(test[0]))
	}
	check := editorCheck(t)
	for _, text := range texts {
		if _, err := withSchemas.Parse("game.yaml", []byte(text)); err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		if err := check(text); err != nil {
			t.Errorf("%s\n%v", text, err)
		}
	}
}

func TestEditorsMarkMistakes(t *testing.T) {
	check := editorCheck(t)
	for _, short := range []string{
		"layuot: []\n|\n", "a: {type: u8, rloe: ack}", "a: {type: u8, role: seqence}", "{a: u8, b: u8}", "switch: u8",
		"a: {type: u8, history: {depth: 3}}", "a: [b: {type: u8, repeat: {tpye: u8}}]",
	} {
		if check(described(short)) == nil {
			t.Errorf("%s passes", short)
		}
	}
}

// The compiler lists a key's choices when it meets a word like none of them.
func TestTheDocsHaveEveryChoice(t *testing.T) {
	type properties struct {
		Properties map[string]struct{ Enum []string }
	}
	var root struct {
		properties
		Definitions map[string]properties
	}
	if err := json.Unmarshal([]byte(readFile(t, jsonSchemaPath)), &root); err != nil {
		t.Fatal(err)
	}
	root.Definitions["top"] = root.properties
	reference := readFile(t, referencePath)
	for definition, forms := range map[string][]string{
		"top":     {"?\n|\n", "transport: enet\n?\n|\n"},
		"keys":    {"a: {type: varint, wrap: 8, role: ack_bits, ?}", "a: {type: string, length: 1, ?}"},
		"history": {"a: {type: u8, history: {?}}", "a: {type: u8, history: {order: newest_first, ?}}"},
		"decrypt": {"n: u8, a: {decrypt: {nonce: n, ?}}"},
		"mask":    {"{mask: u8, fields: [], ?}"},
	} {
		for key, property := range root.Definitions[definition].Properties {
			if property.Enum == nil {
				continue
			}
			var choices string
			for _, form := range forms {
				_, err := layers.Parse("game.yaml", []byte(described(strings.Replace(form, "?", key+": qqqq", 1))))
				if _, listed, found := strings.Cut(fmt.Sprint(err), `"qqqq"; choose from `); found {
					choices = listed
				}
			}
			// The program supplies the transports, and its own test compares them.
			if want := strings.Join(property.Enum, ", "); choices != want && key != "transport" {
				t.Errorf("%s: the compiler takes %q, and the JSON Schema %q", key, choices, want)
			}
			for _, choice := range property.Enum {
				if !strings.Contains(reference, choice+"`") {
					t.Errorf("the reference lacks %s: %s", key, choice)
				}
			}
		}
	}
}
