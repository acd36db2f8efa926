package connection

import (
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
)

func TestEachKindOfFindingHasOneAnalysis(t *testing.T) {
	raisedBy := map[record.Kind]int{}
	for _, analysis := range analyses {
		for _, kind := range analysis.kinds {
			raisedBy[kind]++
		}
	}
	for _, kind := range record.Kinds() {
		if raisedBy[kind] != 1 {
			t.Errorf("%s is in %d entries of the table in analyses.go, and should be in one", kind, raisedBy[kind])
		}
	}
}

func TestReplayCoverageGoesByTheShareOfTicks(t *testing.T) {
	for _, test := range []struct {
		rec  record.Connection
		want record.AnalysisStatus
	}{
		{record.Connection{}, record.AnalysisOff},
		{record.Connection{VerifiedTicks: 5, UnverifiedTicks: 5000}, record.AnalysisInsufficient},
		{record.Connection{VerifiedTicks: 50, UnverifiedTicks: 50}, record.AnalysisPartial},
		{record.Connection{VerifiedTicks: 95, UnverifiedTicks: 5}, record.AnalysisRan},
		{record.Connection{VerifiedTicks: 95, ReplayOff: "it broke"}, record.AnalysisPartial},
	} {
		got := new(Connection).replayCoverage(&test.rec)
		if got.status != test.want || (got.reason == "") != (test.want == record.AnalysisRan) {
			t.Errorf("%d checked and %d not: got %+v, want %s", test.rec.VerifiedTicks, test.rec.UnverifiedTicks, got, test.want)
		}
	}
}
