package replay

import (
	"math"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

func TestToleranceOfOneValue(t *testing.T) {
	tolerance := Tolerance{Floats: 1e-3, Fields: map[string]float64{"coarse": 1, "exact": 0}}
	float := decode.RawFloat
	for _, c := range []struct {
		field            decode.Field
		replayed, server int64
		agree            bool
	}{
		{decode.Field{Kind: decode.KindFloat}, float(0.0009), float(0), true},
		{decode.Field{Kind: decode.KindFloat}, float(0.0011), float(0), false},
		{decode.Field{Kind: decode.KindFloat}, float(-1000.9), float(-1000), true},
		{decode.Field{Kind: decode.KindFloat}, float(-1001.1), float(-1000), false},
		{decode.Field{Kind: decode.KindFloat}, float(1), float(math.Inf(1)), false},
		{decode.Field{Kind: decode.KindFloat}, float(math.NaN()), float(1), false},
		{decode.Field{Kind: decode.KindFloat}, float(math.NaN()), float(math.NaN()) + 1, true},
		{decode.Field{Kind: decode.KindFloat, Name: "exact"}, float(math.Copysign(0, -1)), float(0), true},
		{decode.Field{Kind: decode.KindFloat, Name: "exact"}, float(1e-9), float(0), false},
		{decode.Field{}, 1<<60 + 1, 1 << 60, false},
		{decode.Field{Name: "coarse"}, 6, 7, true},
		{decode.Field{Name: "coarse"}, 5, 7, false},
	} {
		layout := &decode.Layout{Fields: []decode.Field{c.field}}
		replayed, server := decode.Fields{Layout: layout, Raw: []int64{c.replayed}}, decode.Fields{Layout: layout, Raw: []int64{c.server}}
		if agree := tolerance.firstDifference(replayed, server) < 0; agree != c.agree {
			t.Errorf("%+v: agree is %v", c, agree)
		}
	}
}

func TestToleranceOfAPrediction(t *testing.T) {
	tolerance := Tolerance{Floats: 1e-3, Fields: map[string]float64{"z": 1}}
	server := decode.Fields{
		Layout: &decode.Layout{Fields: []decode.Field{{Name: "x", Kind: decode.KindFloat, Role: decode.RoleX}, {Name: "z", Role: decode.RoleZ, Scale: 0.25}}},
		Raw:    []int64{decode.RawFloat(10), 8},
	}
	for pos, want := range map[record.Position]bool{{10.009, 0, 2.25}: true, {10.011, 0, 2}: false, {10, 0, 2.5}: false, {10, 1, 2}: false} {
		if tolerance.samePlace(pos, server) != want {
			t.Errorf("%v: want %v", pos, want)
		}
	}
}
