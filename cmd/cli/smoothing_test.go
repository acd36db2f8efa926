package cli

import (
	"encoding/json"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/internal/analysis/smoothing"
)

const quake3Sample = "../../captures/quake3.pcap"

// runInProcess runs a command line without building the binary.
func runInProcess(t *testing.T, args ...string) (stdout, stderr string, err error) {
	t.Helper()
	var out, warnings strings.Builder
	root := newRootCommand(&Config{})
	root.SetArgs(args)
	root.SetOut(&out)
	root.SetErr(&warnings)
	err = root.ExecuteContext(t.Context())
	return out.String(), warnings.String(), err
}

func generatedWith(t *testing.T, flags ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "game.pcapng")
	if _, _, err := runInProcess(t, append([]string{"generate", "--duration", "20s", "-o", path}, flags...)...); err != nil {
		t.Fatal(err)
	}
	return path
}

func firstSmoothingResult(t *testing.T, args ...string) *smoothing.Result {
	t.Helper()
	out, _, err := runInProcess(t, append([]string{"smoothing", "--json", "--conn", "1"}, args...)...)
	var report smoothing.Report
	if err != nil || json.Unmarshal([]byte(out), &report) != nil {
		t.Fatalf("got %v and %s", err, out)
	}
	return report.Connections[0]
}

func TestSmoothingAgreesAtBothTaps(t *testing.T) {
	var means []float64
	for tap, toClient := range map[string]float64{"server": 25, "client": 0} {
		result := firstSmoothingResult(t, generatedWith(t, "--latency", "25ms", "--snapshot-rate", "20", "--tap", tap))
		if times := result.Times; math.Abs(times.Projection-75) > 1 || math.Abs(times.ToClient-toClient) > 1 {
			t.Errorf("at the %s: got %+v", tap, times)
		}
		c := result.Comparison
		if c.Extrapolation.Error.Mean >= c.Interpolation.Error.Mean || c.Extrapolation.Overshoot.Mean <= c.Interpolation.Overshoot.Mean {
			t.Errorf("at the %s: extrapolation should be nearer and overshoot more: %+v", tap, c)
		}
		means = append(means, c.Interpolation.Error.Mean)
	}
	if math.Abs(means[0]/means[1]-1) > 0.02 {
		t.Errorf("the taps give mean errors of %v", means)
	}
}

func TestSmoothingOnQuake3(t *testing.T) {
	whole := firstSmoothingResult(t, quake3Sample)
	if times := whole.Times; math.Abs(times.Tick-1) > 0.001 || math.Abs(times.Interval-50) > 0.1 || !times.IncludesWait {
		t.Errorf("got %+v", times)
	}
	part := firstSmoothingResult(t, quake3Sample, "--from", "10s", "--to", "20s", "--rtt", "40ms", "--delay", "50ms")
	if part.Times.Lag != 70 || part.Times.IncludesWait || part.Comparison.Samples >= whole.Comparison.Samples {
		t.Errorf("got %+v and %+v", part.Times, part.Comparison)
	}
}

func TestSmoothingSaysWhyItCannot(t *testing.T) {
	for want, args := range map[string][]string{
		"no other entity":     {generatedWith(t, "--clients", "1")},
		"no connection 9":     {quake3Sample, "--conn", "9"},
		"between --from and":  {quake3Sample, "--from", "10:00"},
		"no known protocol":   {quake3Sample, "--protocol", "reference"},
		"is not between 0 an": {quake3Sample, "--delay", "-1ms"},
	} {
		if _, _, err := runInProcess(t, append([]string{"smoothing"}, args...)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", args, err, want)
		}
	}
}
