package floorplan

import (
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/statediff"
)

func TestAFlatGameIsPlottedByXAndY(t *testing.T) {
	for second, along := range map[decode.Role]int{decode.RoleY: 1, decode.RoleZ: 2} {
		layout := &decode.Layout{Fields: []decode.Field{{Role: decode.RoleX}, {Role: second}}}
		body := statediff.Body{Pos: &record.Position{}, Fields: decode.Fields{Layout: layout, Raw: []int64{0, 0}}}
		if axes := AxesOf(decode.RoleY, []statediff.Body{body}); axes.Along != along {
			t.Errorf("%+v for the roles x and %d", axes, second)
		}
	}
}
