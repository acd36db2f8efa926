package payload_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/decodetest"
	"github.com/tickscope/tickscope/decode/payload"
)

func read(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func unhex(t testing.TB, text string) []byte {
	t.Helper()
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func load(t testing.TB, name, root string) decode.Payloads {
	t.Helper()
	format, err := payload.Load(os.ReadFile, name, root)
	if err != nil {
		t.Fatal(err)
	}
	return format
}

// files is a folder of schemas.
type files map[string]string

func (f files) read(name string) ([]byte, error) {
	text, ok := f[name]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return []byte(text), nil
}

// content decodes a message under the decoder's contract, and returns its JSON or its error.
func content(t testing.TB, format decode.Payloads, data []byte) string {
	t.Helper()
	packet, err := decodetest.NewPair(t, payload.OverUDP(format)).Decode(decode.ClientToServer, data)
	if err != nil {
		return err.Error()
	}
	if len(data) == 0 {
		return ""
	}
	value := packet.Messages[0].Content.Value()
	return string(value.AppendJSON(nil))
}

var messagePack = [][2]string{
	{"83 a161 01 a162 93 ff cd0100 d1fe00 a163 c0", `{"a":1,"b":[-1,256,-512],"c":null}`},
	{"94 c2 c3 ca3fc00000 cb3fb999999999999a", `[false,true,1.5,0.1]`},
	{"92 cfffffffffffffffff d38000000000000000", `[18446744073709551615,-9223372036854775808]`},
	{"93 c40201ff d903616263 dc0000", `["01ff","abc",[]]`},
	{"83 01 02 c3 03 9101 04", `{"1":2,"true":3,"9101":4}`},
	{"92 d6ff00000001 d7ff0000000400000002", `["1970-01-01T00:00:01Z","1970-01-01T00:00:02.000000001Z"]`},
	{"92 d50501ff c7030301ff02", `[{"extension":5,"data":"01ff"},{"extension":3,"data":"01ff02"}]`},
	{"81 a161 a3 61", `"a" at bit 24: is cut short`},
	{"91 c1", "message at bit 8: is not a MessagePack value"},
	{"90 00", "message at bit 8: 1 of its bytes follow the value"},
	{"dd ffffffff 00", "message at bit 0: has 4294967295 items, and 1 bytes are left"},
	{"c6 ffffffff 00", "message at bit 0: is cut short"},
	{strings.Repeat("91", 5000) + "00", "message at bit 512: is nested more than 64 deep"},
}

func TestMessagePack(t *testing.T) {
	for _, test := range messagePack {
		if got := content(t, payload.MessagePack(), unhex(t, test[0])); got != test[1] {
			t.Errorf("%.60s gives %s, want %s", test[0], got, test[1])
		}
	}
}

func TestMessagePackTreeCountsKeysWithTheirValues(t *testing.T) {
	pair := decodetest.NewPair(t, payload.OverUDP(payload.MessagePack()))
	packet, err := pair.Decode(decode.ClientToServer, unhex(t, "83 a474797065 a26869 a170 920102 a21b5b 91 81 a178 05"))
	if err != nil || packet.Kind != "hi" {
		t.Fatal(packet.Kind, err)
	}
	var got []string
	for _, node := range pair.Tree.Nodes {
		got = append(got, fmt.Sprintf("%s %d-%d %s", node.Name, node.Start/8, node.End/8, node.Value))
	}
	want := []string{"message 0-22 ", `type 1-9 "hi"`, "p 9-14 [1, 2]", `"\x1b[" 14-22 1 item`, "item[0] 18-22 ", "x 19-22 5"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// sink.bin is what flatc makes of sink.json.
func TestFlatBuffersFromTextAndCompiled(t *testing.T) {
	const want = `{"small":-128,"tiny":200,"big":-9223372036854775808,"huge":18446744073709551615,"yes":true,"ratio":0.1,"sure":0,` +
		`"mood":"Calm","held":"Left Fire","pressed":"Left Right",` +
		`"grid":{"flag":true,"cells":[1,-2,3],"corners":[{"a":1,"b":2,"c":3},{"a":4,"b":5,"c":6}],"mood":"Glad","wide":2.5},` +
		`"pads":[{"a":7,"b":8,"c":9},{"a":10,"b":11,"c":12}],"name":"Zoë","names":["a",""],"blob":"01ff","moods":["Sad","Glad"],` +
		`"thing_type":"Second","thing":{"first":0.5,"thing_type":"Parts_Note","thing":{"text":"hi"},"last":-7},"nothing_type":"NONE",` +
		`"inner":{"first":2,"thing_type":"NONE","last":4}}`
	plain := read(t, "testdata/sink.bin")
	prefixed := append(binary.LittleEndian.AppendUint32(nil, uint32(len(plain))), plain...)
	const defaults = `{"first":0.15000000596046448,"thing_type":"NONE","last":-7}`
	for _, name := range []string{"testdata/sink.fbs", "testdata/sink.bfbs"} {
		for _, data := range [][]byte{plain, prefixed} {
			if got := content(t, load(t, name, ""), data); got != want {
				t.Errorf("%s gives\n%s, want\n%s", name, got, want)
			}
		}
		// The root offset of an empty table looks like a size prefix.
		if got := content(t, load(t, name, "Ordered"), unhex(t, "08000000 04000400 04000000")); got != defaults {
			t.Errorf("%s gives %s, want %s", name, got, defaults)
		}
	}
}

func TestFlatBuffersVectorOfUnions(t *testing.T) {
	format, err := payload.Load(files{"a.fbs": "struct P {x:int;} union U {P, S:string} table T {u:[U];} root_type T;"}.read, "a.fbs", "")
	if err != nil {
		t.Fatal(err)
	}
	data := unhex(t, "0c000000 08000c00 04000800 08000000 08000000 0c000000 02000000 01020000 02000000 08000000 08000000 07000000 01000000 61000000")
	if got, want := content(t, format, data), `{"u_type":["P","S"],"u":[{"x":7},"a"]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// tower returns tables that each list the next one so many times.
func tower(levels, width int) []byte {
	data := []byte{12, 0, 0, 0, 6, 0, 8, 0, 4, 0, 0, 0}
	add := func(n int) { data = binary.LittleEndian.AppendUint32(data, uint32(n)) }
	for level := range levels + 1 {
		add(len(data) - 4)
		add(4)
		if level == levels {
			width = 0
		}
		add(width)
		for i := range width {
			add(4 * (width - i))
		}
	}
	return data
}

func TestHostileFlatBuffersAreRefused(t *testing.T) {
	format, err := payload.Load(files{"a.fbs": "table T {next:[T];} root_type T;"}.read, "a.fbs", "")
	if err != nil {
		t.Fatal(err)
	}
	huge := tower(0, 0)
	copy(huge[20:], []byte{255, 255, 255, 255})
	for want, data := range map[string][]byte{
		`{"next":[{"next":[]},{"next":[]}]}`: tower(1, 2),
		"too many values for its size":       tower(25, 4),
		"nested more than 64 deep":           tower(100, 1),
		"needs 17179869180 bytes":            huge,
		"has the offset 0":                   make([]byte, 16),
		"vtable outside the message":         unhex(t, "04000000 00000080"),
	} {
		if got := content(t, format, data); !strings.Contains(got, want) {
			t.Errorf("got %.200s, want %s", got, want)
		}
	}
}

var schemaFaults = []struct{ name, text, want string }{
	{"a.fbs", "table T {\n  a:int\n}", `a.fbs:3:1: expected ";", and found "}"`},
	{"a.fbs", "\n\ntable T { a:Nope; }", `a.fbs:3:13: the type "Nope" is not declared`},
	{"a.fbs", `include "sub/bad.fbs";`, `sub/bad.fbs:2:9: expected a field or "}", and found "5"`},
	{"a.fbs", `include "gone.fbs";`, `a.fbs:1:9: "gone.fbs" is neither beside`},
	{"a.fbs", `include "../../etc/passwd";`, `is not a .proto, .binpb, .fbs or .bfbs file`},
	{"a.fbs", `include "a.fbs"; table T {}`, "a.fbs: it does not say which type a message has"},
	{"a.fbs", "struct A { b:B; } struct B { a:[A:2]; }", `a.fbs:1:8: the struct "A" contains itself`},
	{"a.fbs", "struct A { a:[long:8000]; } struct B { a:[A:60000]; }", "a.fbs:1:40: with this field, the struct has more than 65535 bytes"},
	{"a.fbs", "table T { a:int (id: 0); b:int; }", "a.fbs:1:26: either all fields"},
	{"a.fbs", "table T { a:int (id: 0); b:U (id: 1); } union U { T }", `a.fbs:1:26: the field "b" cannot have the id 0`},
	{"a.fbs", "enum E:byte { A } table T { e:E = B; }", `a.fbs:1:35: E has no member "B"`},
	{"a.fbs", "table T {} /* ", "a.fbs:1:12: this comment does not end"},
	{"a.bfbs", "table T {}", "a.bfbs: this is not a compiled schema"},
	{"a.bfbs", "\xff\x00\x00\x00BFBS", "a.bfbs: it is damaged"},
	{"a.proto", "syntax = \"proto3\";\nmessage M {\n  Nope a = 1;\n}", "a.proto:3:3: field M.a: unknown type Nope"},
	{"a.proto", "syntax = \"proto3\";\nimport \"sub/bad.proto\";", "sub/bad.proto:2:"},
	{"a.proto", "syntax = \"proto3\";\nimport \"gone.proto\";", `a.proto:2:8: "gone.proto" is neither beside`},
	{"a.proto", "syntax = \"proto3\";\nimport \"a.proto\";", "a.proto:2:8: cycle found in imports"},
	{"a.proto", "message A {} message B {}", "name one with --root, or \"root\" in a description: A, B"},
	{"a.proto", strings.Repeat("message M { // }\n", 5000) + strings.Repeat("}", 5000), "this is nested more than 100 deep"},
	{"a.proto", "message " + strings.Repeat("M", 600) + " {}", "a.proto:1:9: this is nested more than 100 deep, or its full name"},
	{"a.proto", strings.Repeat(" ", payload.MaxSchemaSize+1), "more than 1000 files or 4 MiB"},
	{"a.binpb", "message A {}", "a.binpb: this is not a descriptor set"},
}

func TestSchemaFaultsHaveTheirPlace(t *testing.T) {
	for _, test := range schemaFaults {
		folder := files{test.name: test.text, "sub/bad.fbs": "\ntable T{5}", "sub/bad.proto": "\nmessage {"}
		if _, err := payload.Load(folder.read, test.name, ""); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.60s gives %v, want %s", test.text, err, test.want)
		}
	}
}

func TestSchemasSavedOnWindows(t *testing.T) {
	crlf := func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")) }
	for form, save := range map[string]func([]byte) []byte{
		"BOM and CRLF": func(data []byte) []byte { return append([]byte("\uFEFF"), crlf(data)...) },
		"UTF-16": func(data []byte) []byte {
			wide := []byte{0xFF, 0xFE}
			for _, c := range crlf(data) {
				wide = append(wide, c, 0)
			}
			return wide
		},
	} {
		for name, data := range map[string][]byte{"testdata/sink.fbs": read(t, "testdata/sink.bin"), "testdata/sink.proto": {8, 1}} {
			format, err := payload.Load(func(name string) ([]byte, error) {
				data, err := os.ReadFile(name)
				return save(data), err
			}, name, "")
			if err != nil {
				t.Fatalf("%s: %v", form, err)
			}
			if got, want := content(t, format, data), content(t, load(t, name, ""), data); got != want {
				t.Errorf("%s as %s gives %s, want %s", name, form, got, want)
			}
		}
	}
}

func TestIncludesStartAtAFolderAbove(t *testing.T) {
	folder := files{
		"proto/game/net.proto":   `syntax = "proto3"; import "game/point.proto"; message Up { Point p = 1; } message Down { bool on = 1; }`,
		"proto/game/point.proto": `syntax = "proto3"; message Point { int32 x = 1; }`,
	}
	format, err := payload.Load(folder.read, "proto/game/net.proto", "Up,Down")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := content(t, format, unhex(t, "0a020805")), `{"p":{"x":5}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	// Only the types tell which end is the server.
	low, high := netip.MustParseAddrPort("10.0.0.1:80"), netip.MustParseAddrPort("10.0.0.2:50000")
	var flow []decode.Datagram
	for i := range byte(8) {
		flow = append(flow, decode.Datagram{Src: low, Dst: high, Payload: []byte{10, 2, 8, i}}, decode.Datagram{Src: high, Dst: low, Payload: []byte{8, 1}})
	}
	if server, ok := payload.OverUDP(format).Detect(flow); !ok || server != high {
		t.Errorf("the server is %v, %t", server, ok)
	}
}

func TestOtherGamesAreNotTakenForAFormat(t *testing.T) {
	formats := []decode.Payloads{payload.MessagePack(), load(t, "testdata/sink.proto", ""), load(t, "testdata/sink.fbs", "")}
	for _, capture := range []string{"kart/kart", "dungeon/dungeon", "godot/orchard", "mmo-secretbox/mmo-secretbox"} {
		for _, flow := range decodetest.Load(t, "../../examples/"+capture+".pcap") {
			for _, format := range formats {
				for size := 2; size <= min(64, len(flow)); size *= 2 {
					if _, ok := payload.OverUDP(format).Detect(flow[:size]); ok {
						t.Errorf("%s is taken for %s", capture, decode.Layers(format))
					}
				}
			}
		}
	}
}

func TestKeepsTheContract(t *testing.T) {
	flow := decodetest.Load(t, "../../examples/mmo/mmo.pcap")[0]
	decodetest.Check(t, payload.OverUDP(load(t, "../../examples/mmo/envelope.fbs", "")), flow[:100])
}

// Most changes to a schema or a message leave it plausible, which a fuzzer takes long to find.
func TestDamagedSchemasAndMessages(t *testing.T) {
	const rounds = 300
	random := rand.New(rand.NewPCG(3, 4))
	damaged := func(data []byte, changes int) []byte {
		data = slices.Clone(data)
		for range changes {
			data[random.IntN(len(data))] = data[random.IntN(len(data))]
		}
		return data
	}
	buffer, message := read(t, "testdata/sink.bin"), slices.Concat(sinkMessages(t)...)
	parts := read(t, "testdata/shared/parts.fbs")
	for _, test := range []struct {
		name            string
		schema, message []byte
	}{{"a.fbs", read(t, "testdata/sink.fbs"), buffer}, {"a.bfbs", read(t, "testdata/sink.bfbs"), buffer}, {"a.binpb", sinkSet(t), message}} {
		loaded := 0
		for range rounds {
			folder := files{test.name: string(damaged(test.schema, 2)), "shared/parts.fbs": string(damaged(parts, random.IntN(2)))}
			if format, err := payload.Load(folder.read, test.name, ""); err == nil {
				loaded++
				content(t, format, damaged(test.message, random.IntN(4)))
			}
		}
		if loaded == 0 || loaded == rounds {
			t.Errorf("%d of %d damaged copies of %s load", loaded, rounds, test.name)
		}
	}
}

func FuzzMessagePack(f *testing.F) {
	for _, test := range messagePack {
		f.Add(unhex(f, test[0]))
	}
	f.Fuzz(func(t *testing.T, data []byte) { content(t, payload.MessagePack(), data) })
}

func FuzzFlatBuffers(f *testing.F) {
	format := load(f, "testdata/sink.fbs", "")
	f.Add(read(f, "testdata/sink.bin"))
	f.Add(tower(3, 2))
	f.Fuzz(func(t *testing.T, data []byte) { content(t, format, data) })
}

// fuzzSchema reads a message by whatever schema loads. All errors must name the file.
func fuzzSchema(f *testing.F, name string, message []byte, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed, message)
	}
	for _, test := range schemaFaults {
		if test.name == name && len(test.text) < 1000 {
			f.Add([]byte(test.text), message)
		}
	}
	folder := files{"shared/parts.fbs": string(read(f, "testdata/shared/parts.fbs")), "shared/old.proto": string(read(f, "testdata/shared/old.proto"))}
	f.Fuzz(func(t *testing.T, schema, data []byte) {
		folder[name] = string(schema)
		format, err := payload.Load(folder.read, name, "")
		if err == nil {
			content(t, format, data)
		} else if !strings.Contains(err.Error(), ":") {
			t.Fatalf("%v has no place", err)
		}
	})
}

func FuzzFlatBuffersSchema(f *testing.F) {
	fuzzSchema(f, "a.fbs", read(f, "testdata/sink.bin"), read(f, "testdata/sink.fbs"), read(f, "testdata/shared/parts.fbs"))
}

func FuzzCompiledFlatBuffersSchema(f *testing.F) {
	fuzzSchema(f, "a.bfbs", read(f, "testdata/sink.bin"), read(f, "testdata/sink.bfbs"))
}
