package schema_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tickscope/tickscope/decode/schema"
)

const (
	head      = "version: 1\nlayout:\n"
	overGodot = "transport: enet\npayload: godot4\n" + head
	inPlayer  = head + "  - " + snapshot + "me: {role: player, fields: ["
)

// faults gives a description with » before the fault, and words of the error.
var faults = [][2]string{
	{"»", "the file is empty"},
	{"»layout: []", `add the line "version: 1"`},
	{"version: »2\nnovelty: 1", "update tickscope"},
	{"version: 1\n»layuot: []", `did you mean "layout"?`},
	{"version: 1\ntransport: »enett\nlayout: []", `did you mean "enet"?`},
	{"version: 1\nbit_order: »msb\nlayout: []", `did you mean "msb_first"?`},
	{head + "»\t- a: u8", "indent with spaces"},
	{head + "  - a: »{type: u8\n", "invalid YAML"},
	{head + "  - a: u8\n»version: 1", "already defined"},
	{head + "  - »a:u8", "a space after the colon"},
	{head + "  - a: u8\n    »role: ack", "indent the keys further"},
	{head + "  »a: u8\n  b: u8", `start each with "- "`},
	{head + "  - a: {type: u8, »rloe: ack}", `did you mean "role"?`},
	{head + "  - a: »uint16_t", `did you mean "u16"?`},
	{head + "  - a: »float", `did you mean "f32"?`},
	{head + "  - a: »u65", "1 to 64 bits"},
	{head + "  - a: »vectr\ntypes: {vector: []}", `did you mean "vector"?`},
	{head + "  - a: {type: u8, role: »seqence}", `did you mean "sequence"?`},
	{head + "  - count: u8\n  - a: {type: u8, repeat: 1 + »cuont}", `did you mean "count"?`},
	{head + "  - a: {type: u8, if: »later}\n  - later: u8", "the fields before it"},
	{head + "  - k: {type: u8, enum: [chat]}\n  - check: k == »caht", `did you mean "chat"?`},
	{head + "  - k: u8\n  - check: k »= 1", `did you mean "=="?`},
	{head + "  - k: u8\n  - a: {type: u8, repeat: »k / 2}", `"//" divides`},
	{head + "  - k: u8\n  - check: »!k", `write "not"`},
	{"»```yaml\n" + head, "Markdown fence"},
	{head + "  - »check: u16", "give it another name"},
	{head + "  - »skip: {type: varint}", "give it another name"},
	{head + "  - a: {type: varint, role: »ack_bits}", `"wrap: 32"`},
	{head + "  - a: u8\n  - »a: u8", "already a field"},
	{head + "  - a: {type: u8, »length: 2}", "does not apply to an integer"},
	{head + "  - a: »string", `"terminator: 0"`},
	{head + "  - a: {type: u8, const: »256}", "from 0 to 255"},
	{head + "  - a: {type: u8, default: »1}", "always sent"},
	{head + "  - »swich: u8\n    cases: {}", `did you mean "switch"?`},
	{head + "  - switch: u8\n    cases: {1..3: [], »2: []}", "overlaps"},
	{head + "  - mask: »u1\n    fields: [a: u8, b: u8]", "cannot cover 2 fields"},
	{head + "  - a: {type: u8, role: »entity_id}", "a group with the role entity"},
	{head + "  - a: {type: u8, role: »buttons}", `give the field a "history"`},
	{head + "  - a: {type: u8, role: »snapshot}", "put it on a group"},
	{head + "  - a: {type: u8, role: »last_input}", "before a group with the role snapshot"},
	{head + "  - a: {type: u8, role: »ack}", "needs the role sequence"},
	{head + "  - a: {role: »snapshot}", "has no tick"},
	{head + "  - t: {type: u8, role: input_tick}\n  - a: {role: »input, repeat: 2}", "the same tick"},
	{"transport: enet\n" + head + "  - a: {type: u8, role: »sequence}", "the transport numbers"},
	{head + "  - a: node\ntypes: {node: [next: {type: »node, if: bool}]}", "max_depth"},
	{head + "  - a: p\ntypes: {p: q, q: »p}", "contains itself"},
	{head + "  - a: {type: i8, difference: »true}", "only a field of an entity or a player"},
	{inPlayer + "a: {type: i8, difference: »f32}]}]}", "such as u16"},
	{inPlayer + "a: {type: i8, value: raw / 2, difference: »u8}]}]}", "must be a whole number"},
	{inPlayer + "a: {type: i8, xor: true, difference: »true}]}]}", "both"},
	{inPlayer + "a: {type: f16, xor: »true}]}]}", "neither true, false, f32, f64"},
	{inPlayer + "{if: bool, then: [»a: {type: u16, xor: true}], else: [a: f16]}]}]}", "it is an f16"},
	{inPlayer + "{if: bool, then: [»a: {type: f32, difference: true}], else: [a: u8]}]}]}", "or both not"},
	{head + "  - " + snapshot + "p: {type: u8, role: »snapshot_part}]}", "snapshot_parts or last_part"},
	{head + "  - " + snapshot + "p: {type: u8, role: »last_part}]}", "needs the role snapshot_part"},
	{head + "  - a: node\ntypes: {node: {max_depth: »65, fields: [b: node]}}", "from 1 to 64"},
	{head + "  - a: n\ntypes: {n: {max_depth: 2, fields: [e: {role: event, fields: [b: »n]}]}}", "inside itself"},
	{head + "  - s: {type: string, length: 1}\n  - check: »s == 1", `"switch: s"`},
	{"payload: »godot4\n" + head + "  - a: u8", "transport: enet"},
	{"transport: enet\npayload: »godot\n" + head + "  - a: u8", `did you mean "godot4"?`},
	{head + "  - a: {type: u8, »at: args.0}", "payload: godot4"},
	{overGodot + "  - a: {at: »args..0}", "empty step"},
	{overGodot + "  - a: {type: string, at: name, »length: u8}", "bytes_at"},
	{overGodot + "  - a: {bytes_at: b, fields: [c: {type: u8, »at: d}]}", "read from bytes"},
	{overGodot + "  - a: {at: args, repeat: »u8}", "{at: PATH}"},
	{overGodot + "  - a: {where: »send_input}", "{name: send_input}"},
	{overGodot + "  - a: {where: {node: »$me/$me}}", "only once"},
	{overGodot + "  - »skip: 8", "bytes_at"},
	{inPlayer + "a: {type: i8, repeat: u8, difference: »true}]}]}", "a constant count"},
	{inPlayer + "a: {type: u8, repeat: {type: u8, difference: »true}}]}]}", "a named field"},
	{inPlayer + "a: {type: i8, role: player_entity, difference: »true}]}]}", "no role but position"},
	{inPlayer + "a: {type: i8, wrap: 16, difference: »true}]}]}", `"difference: u16"`},
	{inPlayer + "»a: {type: i8, difference: true}, b: {type: u8, if: a}]}]}", "no expression can know"},
	{inPlayer + "{if: bool, then: [a: {type: i8, difference: true}], else: [»a: {type: u8, default: 0}]}]}]}", "cannot have a default"},
	{inPlayer + "{if: bool, then: [»a: {type: i8, difference: true}], else: [a: f32]}]}]}", "raw / 64"},
	{inPlayer + "{if: bool, then: [a: {type: i8, scale: 2, difference: true}], else: [»a: u8]}]}]}", "differs in type, scale or offset"},
	{head + "  - a: &x [b: »*x]", "unknown alias"},
}

func TestFaults(t *testing.T) {
	for _, test := range faults {
		before, after, _ := strings.Cut(test[0], "»")
		place := fmt.Sprintf("game.yaml:%d:%d: ", 1+strings.Count(before, "\n"), len(before)-strings.LastIndex(before, "\n"))
		_, err := layers.Parse("game.yaml", []byte(before+after))
		if _, ours := errors.AsType[*schema.Error](err); !ours || !strings.HasPrefix(err.Error(), place) || !strings.Contains(err.Error(), test[1]) {
			t.Errorf("%s\ngot  %v\nwant %s... %s", test[0], err, place, test[1])
		}
	}
}

func TestBombsAreRefused(t *testing.T) {
	aliases, types := "version: 1\ntypes:\n  t0: &t0 [a: u8]\n", "version: 1\ntypes:\n  t0: [a: u8]\n"
	for i := range 30 {
		aliases += fmt.Sprintf("  t%d: &t%d [a: *t%d, b: *t%[3]d]\n", i+1, i+1, i)
		types += fmt.Sprintf("  t%d: [a: t%d, b: t%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		aliases + "layout: t30":                             "more than 20000 parts",
		types + "layout: t30":                               "more than 20000 parts",
		head + strings.Repeat("[", 50000):                   "nested more than",
		head + strings.Repeat("- ", 20000):                  "nested more than",
		strings.Repeat("#", schema.MaxSize+1):               "larger than",
		head + "- check: " + strings.Repeat("(", 9000):      "longer than",
		head + "- a: t\ntypes: {t: {type: uint, width: t}}": "nested too deeply",
	} {
		if _, err := schema.Parse("game.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestFilesSavedOnWindows(t *testing.T) {
	plain := readFile(t, kartYAML)
	windows := strings.ReplaceAll(plain, "\n", "\r\n")
	wide := func(order binary.AppendByteOrder, text string) (data []byte) {
		for _, unit := range utf16.Encode([]rune(text)) {
			data = order.AppendUint16(data, unit)
		}
		return data
	}
	for name, data := range map[string][]byte{
		"CRLF": []byte(windows), "BOM": []byte("\uFEFF" + windows), "ANSI": []byte(strings.ReplaceAll(windows, "°", "\xb0")),
		"UTF-16LE": wide(binary.LittleEndian, "\uFEFF"+windows), "UTF-16BE": wide(binary.BigEndian, "\uFEFF"+windows),
		"UTF-16 without a mark": wide(binary.LittleEndian, windows),
	} {
		if d, err := schema.Parse("kart.yaml", data); err != nil || d.Text() != plain {
			t.Errorf("%s does not read as the original: %v", name, err)
		}
	}
}
