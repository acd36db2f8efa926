package jsontext_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/tickscope/tickscope/internal/text/jsontext"
)

func TestIntegersAreWrittenAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	numbers := []int64{math.MinInt64, math.MaxInt64}
	for n := range int64(20_002) {
		numbers = append(numbers, n, -n, int64(random.Uint64())>>(n%64))
	}
	for _, n := range numbers {
		if got := string(jsontext.AppendInt([]byte("x"), n)); got != "x"+strconv.FormatInt(n, 10) {
			t.Fatalf("%d became %s", n, got)
		}
		if got := string(jsontext.AppendUint(nil, uint64(n))); got != strconv.FormatUint(uint64(n), 10) {
			t.Fatalf("%d became %s", uint64(n), got)
		}
	}
}

func TestFloatsAreTheShortestThatReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	numbers := []float64{0, math.Copysign(0, -1), 1e-6, 1e5, math.Nextafter(1e5, 0), 99999.9999999999, 0.1 + 0.2, 100, 1.00000001}
	for i := range 50_000 {
		n := float64(int64(random.Uint64()) >> (10 + i%50))
		numbers = append(numbers, n/1024, n/math.Pow10(i%13), float64(float32(n/1000)))
	}
	for _, f := range numbers {
		format := byte('f')
		if f != 0 && math.Abs(f) < 1e-6 {
			format = 'e'
		}
		if got, want := string(jsontext.AppendFloat(nil, f)), strconv.FormatFloat(f, format, -1, 64); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	if got := string(jsontext.AppendFloat(jsontext.AppendFloat(nil, math.NaN()), math.Inf(-1))); got != `"NaN""-Inf"` {
		t.Errorf("got %s", got)
	}
}

// BenchmarkNumbers compares with strconv, on numbers like those of an export:
// counts, ticks and frames, and times and positions with a few decimals.
func BenchmarkNumbers(b *testing.B) {
	const count = 4096
	random := rand.New(rand.NewPCG(5, 6))
	var ints [count]int64
	var floats [count]float64
	for i := range count {
		ints[i] = random.Int64N(int64(math.Pow10(1 + i%6)))
		floats[i] = float64(random.Int64N(100_000)) / []float64{1e3, 1e6, 1024}[i%3]
	}
	for _, way := range []struct {
		name   string
		append func(out []byte, i int) []byte
	}{
		{"int/table", func(out []byte, i int) []byte { return jsontext.AppendInt(out, ints[i]) }},
		{"int/strconv", func(out []byte, i int) []byte { return strconv.AppendInt(out, ints[i], 10) }},
		{"float/table", func(out []byte, i int) []byte { return jsontext.AppendFloat(out, floats[i]) }},
		{"float/strconv", func(out []byte, i int) []byte { return strconv.AppendFloat(out, floats[i], 'f', -1, 64) }},
	} {
		b.Run(way.name, func(b *testing.B) {
			out := make([]byte, 0, 32)
			for i := 0; b.Loop(); i++ {
				out = way.append(out[:0], i%count)
			}
		})
	}
}
