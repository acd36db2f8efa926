package figures

import (
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

func packets(counts record.PacketCounts) record.Traffic {
	return record.Traffic{Packets: counts.Delivered + counts.LostAfter + counts.Unknown, Fates: &counts}
}

func TestLoss(t *testing.T) {
	for name, test := range map[string]struct {
		traffic record.Traffic
		want    string
	}{
		"nothing sent":       {record.Traffic{}, ""},
		"nothing numbered":   {record.Traffic{Packets: 9}, CannotTell},
		"no loss":            {packets(record.PacketCounts{Delivered: 100}), "0%"},
		"one in very many":   {packets(record.PacketCounts{Delivered: 9999, LostAfter: 1}), "<0.1%"},
		"every kind of loss": {packets(record.PacketCounts{Delivered: 90, Uncaptured: 4, LostAfter: 1, LostBefore: 2, Missing: 3}), "6.0%"},
		"many unknown":       {packets(record.PacketCounts{Delivered: 93, LostAfter: 1, Unknown: 6}), "≥1.0%"},
		"a bound of nothing": {packets(record.PacketCounts{Delivered: 50, Unknown: 50}), CannotTell},
	} {
		if got := Loss(&test.traffic); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
	c := &record.Connection{C2S: packets(record.PacketCounts{Delivered: 95, LostAfter: 5}), S2C: packets(record.PacketCounts{Delivered: 50})}
	if got := LossUpAndDown(c); got != "5.0% / 0%" || WorstLoss(c) != 0.05 {
		t.Errorf("the directions are not kept apart: %q, %v", got, WorstLoss(c))
	}
}

func TestInputsLost(t *testing.T) {
	for want, inputs := range map[string]*record.InputCounts{
		"":         nil,
		"3/100":    {Delivered: 95, Lost: 3, Unknown: 2},
		"≥3/100":   {Arrived: 60, Lost: 3, Unknown: 37},
		CannotTell: {Arrived: 60, Unknown: 40},
	} {
		if got := InputsLost(&record.Connection{Inputs: inputs}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	for want, rtt := range map[string]*record.RoundTrip{
		"":          nil,
		"49 ±3 ms":  {Mean: 48.6, Jitter: 3.2},
		"≤49 ±3 ms": {Mean: 48.6, Jitter: 3.2, IncludesWait: true},
		"~47 ms":    {Mean: 51, Jitter: 3.2, Resolution: 15.6},
	} {
		if got := RoundTrip(rtt); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestReplayCoverage(t *testing.T) {
	for _, test := range []struct {
		c               record.Connection
		share, sentence string
	}{
		{record.Connection{}, "", "verified no ticks, so desyncs are unknown"},
		{record.Connection{VerifiedTicks: 9999, UnverifiedTicks: 1}, "99.9%", "verified 9999 of 10000 ticks"},
		{record.Connection{VerifiedTicks: 100, DesyncTicks: 10}, "90.0%", "checked 100 of 100 ticks: 90 agree, 10 differ"},
		// A record of the first release does not say how many differ.
		{record.Connection{VerifiedTicks: 100, Errors: 1}, "≤100%", "checked 100 of 100 ticks"},
	} {
		if got := ReplayCoverage(&test.c); got.Verified() != test.share || got.String() != test.sentence {
			t.Errorf("got %q and %q, want %q and %q", got.Verified(), got, test.share, test.sentence)
		}
	}
}

func TestALongWindowKeepsBoundedRoundTrips(t *testing.T) {
	var all samples
	for i := range 10 * maxSamples {
		all.add(float64(i), float64(50+i%7))
	}
	if rtt := all.record(&record.RoundTrip{}, nil); len(all.kept) >= maxSamples || RoundTrip(rtt) != "53 ±2 ms" {
		t.Errorf("%d samples give %s", len(all.kept), RoundTrip(rtt))
	}
}

func TestCountSeverities(t *testing.T) {
	findings := []*record.Finding{
		{Severity: record.SeverityWarning}, {Severity: record.SeverityError}, {Severity: record.SeverityInfo}, {Severity: record.SeverityWarning},
	}
	if errors, warnings := CountSeverities(findings); errors != 1 || warnings != 2 {
		t.Errorf("%d errors and %d warnings", errors, warnings)
	}
}

func TestSizeOfHistory(t *testing.T) {
	got := SizeOfHistory(decode.CompressionKey{Key: 0b1001, Ticks: 16, KeyBits: 16, ValueBits: 8})
	if want := (HistorySize{ValuesSent: 2, SentBits: 32, RawBits: 128}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestInputsOfUnknownFateMayBeLost(t *testing.T) {
	ran := []record.Analysis{{Kinds: []record.Kind{record.KindInputLost}, Status: record.AnalysisRan}}
	// A minute has 3,600 inputs, of which 120 are at its edges.
	for unknown, most := range map[int64]float64{0: 0, 120: 0, 150: 30} {
		c := &record.Connection{Protocol: "game", EndTime: 60, Analyses: ran}
		c.Inputs = &record.InputCounts{Delivered: 3600 - unknown, Unknown: unknown}
		if f := Of(c, "inputs.lost", new(0.0)); !f.Known || f.Least != 0 || f.Most != most {
			t.Errorf("with %d unknown: got %+v", unknown, f)
		}
	}
}
