package schema_test

import (
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/world"
)

func TestDifferencesFromTheBaseline(t *testing.T) {
	either := func(difference, whole string) string {
		return "{if: u8, then: [v: {type: i8, difference: " + difference + "}], else: [v: " + whole + "]}"
	}
	// Each has a player's fields, then their bytes in one snapshot after another, and the result.
	for _, test := range [][]string{
		{either("true", "u16"), "00 fe ff", `{"v":65534}`, "01 03", `{"v":1}`, "01 fe", `{"v":65535}`, "00 07 00", `{"v":7}`},
		{either("true", "i16"), "00 ff 7f", `{"v":32767}`, "01 01", `{"v":-32768}`},
		{either("true", "u64"), "01 ff", `{"v":18446744073709551615}`},
		{either("true", "varint"), "00 01", `{"v":1}`, "01 fd", `{"v":-2}`},
		{either("true", "{type: u8, value: raw - 100}"), "00 00", `{"v":-100}`, "01 ff", `{"v":-101}`},
		{either("true", "{type: u8, scale: 1/2, offset: 3}"), "00 ff", `{"v":255}`, "01 02", `{"v":1}`},
		{either("u4", "u8"), "00 0f", `{"v":15}`, "01 02", `{"v":1}`},
		{either("false", "u8"), "00 0f", `{"v":15}`, "01 02", `{"v":2}`},
		{"{switch: u8, cases: {0: [v: {value: 0}], 1: [v: u8], 2: [v: u16], 3: [v: {type: zigzag, difference: true}]}}",
			"01 ff", `{"v":255}`, "03 02", `{"v":256}`, "00", `{"v":0}`, "03 01", `{"v":65535}`},
		{"v: {type: i8, if: u8, difference: true, initial: 100}", "01 ff", `{"v":99}`, "00", `{"v":99}`, "01 7f", `{"v":226}`},
		{"v: {type: i8, repeat: 2, difference: u8, role: position}", "01 ff", `{"v[0]":1,"v[1]":255}`, "01 02", `{"v[0]":2,"v[1]":1}`},

		{"{if: u8, then: [v: {type: u8, xor: true}], else: [v: i8]}", "00 0f", `{"v":15}`, "01 81", `{"v":-114}`, "01 81", `{"v":15}`},
		{"v: {type: varint, xor: u16}", "ff 01", `{"v":255}`, "0f", `{"v":240}`},
		{"v: {type: f32, xor: true}", "00 00 c0 3f", `{"v":1.5}`, "00 00 00 80", `{"v":-1.5}`},
		{"v: {type: u64, xor: f64, initial: 2}", "00 00 00 00 00 00 00 80", `{"v":-2}`},
		{"{if: u8, then: [v: {type: u8, value: raw << 16, xor: true}], else: [v: f32]}", "00 00 00 80 3f", `{"v":1}`, "01 40", `{"v":1.5}`},
		// 2²⁴ + 1 is no float32.
		{"v: {type: f32, difference: true}", "00 00 80 4b", `{"v":16777216}`, "00 00 80 3f", `{"v":16777216}`},
		{"v: {type: f32, difference: f64}", "00 00 80 4b", `{"v":16777216}`, "00 00 80 3f", `{"v":16777217}`},
		{"{if: u8, then: [v: {type: i8, value: raw / 4, difference: true}], else: [v: f32]}", "00 00 00 80 3f", `{"v":1}`, "01 ff", `{"v":0.75}`},
		{"{if: u8, then: [v: {type: f16, difference: true}], else: [v: f32]}", "00 00 00 80 3f", `{"v":1}`, "01 00 38", `{"v":1.5}`},
	} {
		text := described(snapshot + "b: {value: st > 0, role: baseline_tick_distance}, me: {role: player, fields: [" + test[0] + "]}]}")
		decoder, store := parse(t, text).NewDecoder(), world.NewStore(64)
		for i := 1; i < len(test); i += 2 {
			var p decode.Packet
			if err := decoder.Decode(decode.ServerToClient, append([]byte{byte(i / 2)}, unhex(t, test[i])...), &p, nil); err != nil {
				t.Fatalf("%s: %v", test[0], err)
			}
			if got := string(store.Apply(&p.Snapshots[0], int64(i)).Player(nil).AppendJSON(nil)); got != test[i+1] {
				t.Errorf("%s after %s: got %s, want %s", test[0], test[i], got, test[i+1])
			}
		}
	}
}
