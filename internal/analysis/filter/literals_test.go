package filter

import (
	"math"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

func TestLiteralsMatchWhatWasOnTheWire(t *testing.T) {
	id := uint64(0xF123456789ABCDEF)
	event := &record.Event{Header: header(record.TypeEvent), Fields: decode.Fields{
		Layout: &decode.Layout{Fields: []decode.Field{
			{Name: "id", Kind: decode.KindUint}, {Name: "signed"}, {Name: "least"},
			{Name: "single", Kind: decode.KindFloat}, {Name: "double", Kind: decode.KindFloat}, {Name: "half", Kind: decode.KindFloat},
		}},
		Raw: []int64{int64(id), -(1<<53 + 1), math.MinInt64, decode.RawFloat(float64(float32(0.1))), decode.RawFloat(0.1), decode.RawFloat(0.5)},
	}}
	for expr, want := range map[string]bool{
		"fields.id == 0xF123456789ABCDEF":                             true,
		"fields.id == 0xf123_4567_89ab_cdef":                          true,
		"fields.id == 17375808098319191535":                           true,
		"fields.id == 0xF123456789ABCDEE":                             false,
		"fields.id > 0xF123456789ABCDEE":                              true,
		"fields.id in [1, 0xF123456789ABCDEF]":                        true,
		"fields.id in 0xF123456789ABCDF0..0xFFFFFFFFFFFFFFFF":         false,
		"fields.id & 0xFF00000000000000 == 0xF100000000000000":        true,
		"fields.id - 0xF123456789ABCDE0 == 15":                        true,
		"fields.id % 16 == 15":                                        true,
		"has(fields.id) && 9223372036854775808 > 9223372036854775807": true,
		"fields.signed == -9007199254740993":                          true,
		"fields.signed == -9007199254740992":                          false,
		"fields.least == -9223372036854775808":                        true,
		"fields.single == 0.1":                                        true,
		"fields.single == 0.10000000149011612":                        true,
		"fields.single in [0.1]":                                      true,
		"fields.single <= 0.1":                                        true,
		"fields.single > 0.1":                                         false,
		"fields.single != 0.1":                                        false,
		"fields.single == 0.1000001":                                  false,
		"fields.double == 0.1":                                        true,
		"fields.double == 0.100000001":                                false,
		"fields.half < 0.50000001":                                    true,
		"fields.half < 100000000000000000000.5":                       true,
	} {
		if got := compile(t, expr).Match(event); got != want {
			t.Errorf("%s is %v", expr, got)
		}
	}
	if _, err := Compile("fields.id == 0x1F123456789ABCDEF"); err == nil || !strings.Contains(err.Error(), "more than 64 bits") {
		t.Errorf("got %v", err)
	}
}
