package inspect_test

import (
	"testing"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

// desyncs is a filter that is about findings only.
type desyncs struct{}

func (desyncs) Types() []record.Type { return []record.Type{record.TypeFinding} }

func (desyncs) Match(rec record.Record) bool {
	f, ok := rec.(*record.Finding)
	return ok && f.Kind == record.KindDesync
}

func TestSelection(t *testing.T) {
	finding := func(conn int, kind record.Kind, from, to float64) record.Record {
		return &record.Finding{Header: record.Header{Type: record.TypeFinding, Conn: conn, Time: from}, EndTime: to, Kind: kind}
	}
	selected := inspect.Selection{Conns: []int{2, 3}, Times: &inspect.TimeRange{From: 10, To: 20}, Filter: desyncs{}}
	type answers struct{ inScope, matches, inSummary bool }
	for name, test := range map[string]struct {
		rec  record.Record
		want answers
	}{
		"within":             {finding(2, record.KindDesync, 12, 13), answers{true, true, true}},
		"ends at the start":  {finding(2, record.KindDesync, 1, 10), answers{true, true, true}},
		"starts at the end":  {finding(3, record.KindDesync, 20, 30), answers{true, true, true}},
		"too late":           {finding(2, record.KindDesync, 21, 30), answers{}},
		"another connection": {finding(1, record.KindDesync, 12, 13), answers{}},
		"fails the filter":   {finding(2, record.KindTamper, 12, 13), answers{inScope: true}},
		"a type that the filter is not about": {
			&record.Connection{Header: record.Header{Type: record.TypeConnection, Conn: 2}, EndTime: 60},
			answers{inScope: true, inSummary: true},
		},
		"a lost packet that was due within": {
			&record.Packet{Header: record.Header{Type: record.TypePacket, Conn: 2, Time: 21}, Due: new(19.0)},
			answers{inScope: true, inSummary: true},
		},
	} {
		got := answers{selected.InScope(test.rec), selected.Matches(test.rec), selected.MatchesInSummary(test.rec)}
		if got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
		if !(inspect.Selection{}).Matches(test.rec) {
			t.Errorf("%s: the zero selection leaves it out", name)
		}
	}
}

func TestALimitOfZeroLeavesTheEndOpen(t *testing.T) {
	if got := inspect.OptionalRange(0, 0); got != nil {
		t.Errorf("with no limits, got %v", got)
	}
	if got := inspect.OptionalRange(0, time.Second); !got.Holds(-5) || got.Holds(1.5) || got.String() != "0:00.00-0:01.00" {
		t.Errorf("up to a second, got %v", got)
	}
	if got := inspect.OptionalRange(time.Second, 0); got.Holds(0.5) || !got.Holds(1e9) || got.String() != "from 0:01.00" {
		t.Errorf("from a second on, got %v", got)
	}
}

func TestOnlyStoredRecordsAreLimitedToTheReportsWindow(t *testing.T) {
	report := &inspect.Report{Window: inspect.TimeRange{From: 3, To: 8}}
	stored := inspecttest.Load(t, &inspect.Input{Report: report})
	if stored.HasBytes() || stored.Covered() != report.Window {
		t.Errorf("stored records: bytes %v, covering %v", stored.HasBytes(), stored.Covered())
	}
	in := inspecttest.Input(nil)
	in.Report = report
	analysed := inspecttest.Load(t, in)
	if !analysed.HasBytes() || analysed.Covered() != inspect.AllTime() {
		t.Errorf("analysed again: bytes %v, covering %v", analysed.HasBytes(), analysed.Covered())
	}
}
