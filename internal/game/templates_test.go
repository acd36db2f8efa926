package game

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tickscope/tickscope/internal/corpustest"
	"github.com/tickscope/tickscope/internal/game/sim"
)

const moonFile = "../../examples/templates/moon.yaml"

func TestExampleTemplates(t *testing.T) {
	templates, err := LoadTemplates(moonFile)
	if err != nil {
		t.Fatal(err)
	}
	astronaut, kneeling, wreck := templates[0], templates[1], templates[2]
	if astronaut.Gravity != 1659 || astronaut.Crouched != 1 || astronaut.Radius != sim.StockTemplates()[0].Radius {
		t.Errorf("astronaut = %+v", astronaut)
	}
	if kneeling.Gravity != 1659 || kneeling.Standing != 0 || kneeling.Crouched != 1 || kneeling.Dead != 2 {
		t.Errorf("kneeling = %+v", kneeling)
	}
	if wreck.Flags != 0 || wreck.Physics != sim.PhysicsInert {
		t.Errorf("wreck = %+v", wreck)
	}

	data, err := os.ReadFile(moonFile)
	if err != nil {
		t.Fatal(err)
	}
	windows, err := parseTemplates([]byte("\ufeff" + strings.ReplaceAll(string(data), "\n", "\r\n")))
	if err != nil || !reflect.DeepEqual(windows, templates) {
		t.Errorf("with a BOM and CRLF: %+v, %v", windows, err)
	}
}

func TestTemplatesInUTF16(t *testing.T) {
	data, err := os.ReadFile(moonFile)
	if err != nil {
		t.Fatal(err)
	}
	want, err := parseTemplates(data)
	if err != nil {
		t.Fatal(err)
	}
	for name, order := range map[string]unicode.Endianness{"little-endian": unicode.LittleEndian, "big-endian": unicode.BigEndian} {
		wide, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes(data)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := parseTemplates(wide); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestTheCorpusTemplatesInUTF16(t *testing.T) {
	templates, err := LoadTemplates(corpustest.Path(t, "cases/moon-utf16.yaml"))
	if err != nil || templates[0].Gravity != 1659 {
		t.Errorf("got %+v, %v", templates, err)
	}
}

func TestTemplatesInJSON(t *testing.T) {
	templates, err := parseTemplates([]byte("{\n\t\"version\": 1,\n\t\"templates\": [{\"name\":\"a\",\"speed\":2.5e0,\"flags\":[\"armed\"]}]\n}"))
	if err != nil || templates[0].Speed != 2560 || templates[0].Flags != sim.FlagArmed {
		t.Errorf("got %+v, %v", templates, err)
	}
}

func TestTemplateErrors(t *testing.T) {
	const head = "version: 1\ntemplates:\n  - name: a\n"
	for text, want := range map[string]string{
		"":                              "it is empty",
		"# nothing\n":                   "it is empty",
		"- 1\n":                         "line 1: the file must be a mapping",
		"templates: []\n":               "has no version",
		"version: 2\n":                  `line 1: this build reads version 1 of the templates file, not "2"`,
		"version: 1\n":                  "a list of 1 to 64",
		"version: 1\ntemplates: [\n":    "line 2: not valid YAML",
		head + "    sped: 1\n":          `line 4: "sped" is not known here`,
		head + "    speed: fast\n":      `line 4: speed must be a number from 0 to 64, not "fast"`,
		head + "    speed: NaN\n":       "line 4: speed must be",
		head + "    speed:\n":           "line 4: speed must be",
		head + "    radius: 3\n":        "from 0.0625 to 0.5",
		head + "    health: 1.5\n":      "whole number from 1 to 1000000",
		head + "    dead: b\n":          `line 4: dead must be one of ["a"], not "b"`,
		head + "    like: a\n":          "line 4: like must be one of []",
		head + "    flags: armed\n":     "line 4: flags must be a list",
		head + "    flags: [big]\n":     "line 4: a flag must be",
		head + "    name: b\n":          "line 4: not valid YAML",
		head + "  - name: a\n":          "line 4: a template needs a name of its own",
		strings.Repeat("[", 100_000):    "too large",
		head + "    physics: rolling\n": `one of ["walk" "inert"]`,
	} {
		if _, err := parseTemplates([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzTemplates(f *testing.F) {
	f.Add("version: 1\ntemplates:\n  - name: a\n    flags: [armed]\n  - {name: b, like: a, speed: 1.5}\n")
	f.Fuzz(func(t *testing.T, text string) {
		if templates, err := parseTemplates([]byte(text)); err == nil && templates.Validate() != nil {
			t.Errorf("accepted %+v", templates)
		}
	})
}

func TestTemplatesThatWouldExhaustTheParserAreRefusedFirst(t *testing.T) {
	for body, want := range map[string]string{
		strings.Repeat("- ", 30000): "line 3: the YAML is nested more than",
		strings.Repeat("? ", 30000): "line 3: the YAML is nested more than",
		"  " + strings.Repeat("k", 30000) + ":\n" + strings.Repeat("  - 1\n", 5000): "line 3: a key is longer than",
	} {
		if _, err := parseTemplates([]byte("version: 1\ntemplates:\n" + body)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.10q: got %v", body, err)
		}
	}
}

func TestTemplatesCopiedFromAWebPage(t *testing.T) {
	templates, err := parseTemplates([]byte("version:\u00a01\ntemplates:\n\u00a0\u00a0- {name: a, speed:\u00a02.5}\n"))
	if err != nil || templates[0].Speed != 2560 {
		t.Errorf("got %+v, %v", templates, err)
	}
}
