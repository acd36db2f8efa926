package delivery

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestAPercentileIsWithinTwoPercent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, most := range []time.Duration{40 * time.Microsecond, 3 * time.Millisecond, 90 * time.Millisecond, time.Minute} {
		var s spread
		samples := make([]time.Duration, 1000)
		for i := range samples {
			samples[i] = time.Duration(random.Int64N(int64(most))).Truncate(time.Microsecond)
			s.add(samples[i])
		}
		slices.Sort(samples)
		if got, want := s.percentile(95), samples[949]; (got - want).Abs() > want/50 {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
