package bot

import (
	"testing"

	"github.com/tickscope/tickscope/internal/game/sim"
)

func TestBearingUndoesSineAndCosine(t *testing.T) {
	for degrees := range uint32(360) {
		angle := degrees * degree
		if off := int32(bearing(sim.Sin(angle), sim.Cos(angle)) - angle); max(off, -off) > degree/50 {
			t.Errorf("%d° is off by %d", degrees, off)
		}
	}
}
