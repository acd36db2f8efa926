package traffic

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
)

func TestATickRateIsClaimedOnlyForASteadyBeat(t *testing.T) {
	const tick = time.Second / 35
	for unevenness, want := range map[float64]float64{0: 35, 0.1: 35, 0.7: 0} {
		random := rand.New(rand.NewPCG(1, 1))
		var m Meter
		var now time.Duration
		for range 1000 {
			now += time.Duration(float64(tick) * (1 + unevenness*(2*random.Float64()-1)))
			m.Add(&decode.Datagram{}, now)
		}
		if got := m.Record().LikelyTickRate; math.Round(got) != want {
			t.Errorf("pauses that vary by %g give %g Hz, want %g", unevenness, got, want)
		}
	}
}
