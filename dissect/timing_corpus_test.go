package dissect_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/corpustest"
)

// timingCase is a planted fault, with what its endpoints recorded about time.
type timingCase struct {
	File, Protocol, Situation, Tap, Client string

	From  float64 `json:"from_s"`
	To    float64 `json:"to_s"`
	Truth struct {
		Late        int64   `json:"late_inputs"`
		FirstLate   int64   `json:"first_late_tick"`
		LastLate    int64   `json:"last_late_tick"`
		Before      float64 `json:"margin_before_ms"`
		Worst       float64 `json:"worst_late_ms"`
		Drift       float64 `json:"clock_error_percent"`
		WaitBefore  float64 `json:"wait_before_ms"`
		WaitAtEnd   float64 `json:"wait_at_end_ms"`
		Stall       float64 `json:"stall_ms"`
		FirstHeld   int64   `json:"first_delayed_tick"`
		NominalRate float64 `json:"nominal_rate"`
		ActualRate  float64 `json:"actual_rate"`
	}
}

var plantedTiming = map[string][]record.Kind{
	"late_inputs":       {record.KindInputLate},
	"client_clock_slow": {record.KindClockDrift, record.KindInputLate},
	"client_clock_fast": {record.KindClockDrift, record.KindInputBacklog},
	"input_backlog":     {record.KindInputBacklog},
	"server_hitch":      {record.KindServerStall},
	"server_tick_slow":  {record.KindServerSlow},
}

func TestPlantedTimingFaultsAreNamedAndNoOthers(t *testing.T) {
	text, err := os.ReadFile(corpustest.Path(t, "planted/cases.json"))
	if err != nil {
		t.Fatal(err)
	}
	var cases []timingCase
	if err := json.Unmarshal(text, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.File, func(t *testing.T) {
			t.Parallel()
			source, err := dissect.Open(corpustest.Path(t, "planted/"+c.File))
			if err != nil {
				t.Fatal(err)
			}
			defer source.Close()
			var got records
			options := dissect.Options{Games: skiffAt(t, c.Protocol, 30), Types: []record.Type{record.TypeFinding, record.TypeConnection}}
			if err := dissect.Run(t.Context(), source, options, got.add); err != nil {
				t.Fatal(err)
			}
			for _, conn := range all[*record.Connection](got) {
				var kinds []record.Kind
				// A client that joins during a stall does not show it.
				if c.Client == conn.Client.String() || (c.Client == "" && conn.Time < c.From-1) {
					kinds = plantedTiming[c.Situation]
				}
				for _, f := range exactly(t, got.ofClient(conn.Client), kinds...) {
					c.check(t, f)
				}
			}
		})
	}
}

func (c *timingCase) check(t *testing.T, f *record.Finding) {
	truth := &c.Truth
	expectNear(t, f, "the end", f.EndTime, c.To, 0.1)
	switch f.Kind {
	case record.KindInputLate:
		if f.Count != truth.Late || *f.Tick != truth.FirstLate || *f.EndTick != truth.LastLate {
			t.Errorf("want %+v: %s", truth, show(f))
		}
		expectNear(t, f, "the margin before", *f.Expected, truth.Before, 2)
		expectNear(t, f, "the margin needed", *f.Needed, truth.Worst, 2.5)
	case record.KindClockDrift:
		expectNear(t, f, "the drift", *f.Actual, truth.Drift, 0.05)
	case record.KindInputBacklog:
		expectNear(t, f, "the wait before", *f.Expected, truth.WaitBefore, 2)
		expectNear(t, f, "the longest wait", *f.Actual, truth.WaitAtEnd, 2)
	case record.KindServerStall:
		expectNear(t, f, "the length", *f.Actual, truth.Stall, 2)
		expectNear(t, f, "the first tick", float64(*f.ServerTick), float64(truth.FirstHeld), 0)
	default:
		expectNear(t, f, "the rate", *f.Actual, truth.ActualRate, 0.1)
		expectNear(t, f, "the usual rate", *f.Expected, truth.NominalRate, 0)
	}
}
