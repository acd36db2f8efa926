package filter

import (
	"math"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
)

func TestALimitIsDecidedOnlyByWhatIsKnown(t *testing.T) {
	c := &record.Connection{Player: "ash", Packets: 100, C2S: record.Traffic{LossPercent: new(2.0)}}
	ranges := map[string]Range{"packets": {100, 100}, "c2s.loss_percent": {2, math.Inf(1)}, "bytes": {10, 20}}
	for expr, want := range map[string]Truth{
		"packets <= 100":                       True,
		"packets < 100":                        False,
		"packets == 100":                       True,
		"packets % 2 == 0":                     True,
		"c2s.loss_percent < 1":                 False,
		"c2s.loss_percent < 2":                 False,
		"c2s.loss_percent <= 2":                Undecided,
		"c2s.loss_percent < 5":                 Undecided,
		"5 > c2s.loss_percent":                 Undecided,
		"c2s.loss_percent in [2, 3]":           Undecided,
		"-c2s.loss_percent > -5":               Undecided,
		"c2s.loss_percent > 1":                 True,
		"rtt.p95_ms < 80":                      Undecided,
		"rtt.p95_ms != 80":                     Undecided,
		"!(rtt.p95_ms > 80)":                   Undecided,
		"rtt.p95_ms < 80 && packets < 5":       False,
		"rtt.p95_ms < 80 && packets > 5":       Undecided,
		"rtt.p95_ms < 80 || packets > 5":       True,
		"!has(rtt) || rtt.p95_ms < 80":         True,
		`player != "ash" || rtt.p95_ms < 80`:   Undecided,
		`player != "birch" || rtt.p95_ms < 80`: True,
		"bytes / packets <= 0.2":               True,
		"bytes / packets < 0.15":               Undecided,
		"packets - bytes < 80":                 False,
	} {
		limit, err := CompileLimit(expr, record.TypeConnection)
		if err != nil {
			t.Errorf("%s: %v", expr, err)
		} else if got := limit.Judge(c, ranges); got != want {
			t.Errorf("%s is %d, want %d", expr, got, want)
		}
	}
}

func TestALimitMustBeAConditionOnAFigure(t *testing.T) {
	for expr, want := range map[string]string{
		" ":                  "empty",
		"1 < 2":              "any figure",
		`player == "ash"`:    "any figure",
		"rtt.p96_ms < 80":    "p95_ms",
		"s2c.kbit_per_s":     "compare",
		"s2c.kbit_per_s - 1": "compare",
	} {
		if _, err := CompileLimit(expr, record.TypeConnection); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want a mention of %q", expr, err, want)
		}
	}
}
