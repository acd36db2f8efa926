package decode_test

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

var sample = decode.Fields{
	Layout: &decode.Layout{Fields: []decode.Field{
		{Name: "x", Role: decode.RoleX, Scale: 0.5, Offset: -1},
		{Name: "big", Kind: decode.KindUint},
		{Name: "z", Kind: decode.KindFloat, Role: decode.RoleZ},
		{Name: "say", Kind: decode.KindText},
		{Name: "hidden"},
	}},
	Raw:     []int64{-6, -1, decode.RawFloat(float64(float32(0.1))), 0, 7},
	Text:    []string{3: "a\x1b[2J\u009b\"é", 4: ""},
	Missing: []bool{4: true},
}

func TestFieldsAsJSONKeepOrderAndLeaveOutTheUnknown(t *testing.T) {
	const want = `{"x":-6,"big":18446744073709551615,"z":0.10000000149011612,"say":"a\u001b[2J\u009b\"é"}`
	var read decode.Fields
	if err := json.Unmarshal(sample.AppendJSON(nil), &read); err != nil {
		t.Fatal(err)
	}
	if got, again := string(sample.AppendJSON(nil)), string(read.AppendJSON(nil)); got != want || again != want {
		t.Errorf("got %s\nthen %s", got, again)
	}
}

func TestAFloatThatJSONLacksBecomesText(t *testing.T) {
	fields := sample.Clone()
	fields.Raw[2] = decode.RawFloat(math.Inf(-1))
	var read struct{ Z string }
	if err := json.Unmarshal(fields.AppendJSON(nil), &read); err != nil || read.Z != "-Inf" {
		t.Errorf("z is %q, error %v", read.Z, err)
	}
}

func TestPositionNeedsEveryAxisThatTheLayoutHas(t *testing.T) {
	if pos, ok := sample.Position(); !ok || pos != [3]float64{-4, 0, float64(float32(0.1))} {
		t.Errorf("position %v, %v", pos, ok)
	}
	partial := sample.Clone()
	partial.Missing[2] = true
	if pos, ok := partial.Position(); ok || sample.Missing[2] {
		t.Errorf("position %v", pos)
	}
}

func TestSetBitsNamesEveryBit(t *testing.T) {
	field := decode.Field{BitNames: []string{"Fire", "", "Jump"}}
	if got := field.SetBits(1<<63 | 7); !slices.Equal(got, []string{"Fire", "bit1", "Jump", "bit63"}) {
		t.Errorf("got %v", got)
	}
}

func TestUnwrap(t *testing.T) {
	for _, test := range []struct {
		value      uint64
		bits       int
		near, want int64
	}{
		{2, 16, 65534, 65538}, {65535, 16, 65538, 65535}, {65535, 16, 1, -1}, {3, 8, 1000, 1027}, {5, 64, 1 << 40, 5}, {1, 31, 1<<31 - 1, 1<<31 + 1},
	} {
		if got := decode.Unwrap(test.value, test.bits, test.near); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}
