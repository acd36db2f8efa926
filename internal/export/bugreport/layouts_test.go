package bugreport

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/explain"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
	"github.com/tickscope/tickscope/internal/text/words"
)

// shown returns every known number of the records as a person would read it.
func shown(records []record.Record) (all []string) {
	for _, fields := range ownedFields(records...) {
		for i := range fields.Raw {
			if field := fields.Layout.Fields[i]; fields.Known(i) && field.Kind != decode.KindText {
				all = append(all, fmt.Sprint(field.Name, " ", field.Role, " ", words.Value(*fields, i)))
			}
		}
	}
	return all
}

func TestStoredRecordsKeepScalesUnitsKeysAndTraits(t *testing.T) {
	for _, name := range []string{"outage.pcapng", "quake3.pcap"} {
		capture := inspecttest.Load(t, inspecttest.Input(inspecttest.Sample(t, name)))
		f := capture.Overview().Findings[0]
		original, err := gather(t.Context(), capture, capture.Overview(), Options{Finding: f})
		if err != nil {
			t.Fatal(err)
		}
		stored := open(t, write(t, capture, Options{Finding: f, Anonymize: true}), builtIn).Input
		if got, want := shown(stored.Stored), shown(original.window); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got[:min(len(got), 20)], want[:min(len(want), 20)])
		}
		got, want := stored.Games[0].Protocol.Traits(), capture.Game(f.Conn).Protocol.Traits()
		if got.Name != want.Name || got.Up != want.Up || got.SparseTicks != want.SparseTicks || got.MissingInput != want.MissingInput {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestStoredFloatsStayFloatsAndAmbiguousFieldsSayThatTheyAreRaw(t *testing.T) {
	head := func(t record.Type) record.Header { return record.Header{Type: t, Conn: 1, Frame: 1} }
	entity := func(scale, heat float64) record.Entity {
		layout := &decode.Layout{Fields: []decode.Field{{Name: "size", Scale: scale, Unit: "m"}, {Name: "heat", Kind: decode.KindFloat}}}
		return record.Entity{Fields: decode.Fields{Layout: layout, Raw: []int64{8, decode.RawFloat(heat)}}}
	}
	f := &record.Finding{Header: head(record.TypeFinding), ID: 1, Kind: record.KindSilence}
	capture := inspecttest.Load(t, &inspect.Input{Name: "x", Stored: []record.Record{
		f, &record.Connection{Header: head(record.TypeConnection)},
		&record.Snapshot{Header: head(record.TypeSnapshot), Entities: []record.Entity{entity(0.5, 2), entity(0.25, math.Inf(1)), entity(0.5, 2)}},
	}})
	stored := open(t, write(t, capture, Options{Finding: f, Anonymize: true}), builtIn).Input.Stored
	want := []string{"size 0 8 (raw)", "heat 0 2", "size 0 8 (raw)", "heat 0 +Inf", "size 0 8 (raw)", "heat 0 2"}
	if got := shown(stored); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, fields := range ownedFields(stored...) {
		if kind := fields.Layout.Fields[1].Kind; kind != decode.KindFloat {
			t.Errorf("a float came back as kind %d", kind)
		}
	}
}

func TestStoredRecordsExplainATimeAsTheCaptureDoes(t *testing.T) {
	capture := inspecttest.Load(t, inspecttest.Input(inspecttest.Sample(t, "outage.pcapng")))
	f := capture.Overview().Findings[0]
	var texts []string
	for _, c := range []*inspect.Capture{capture, open(t, write(t, capture, Options{Finding: f, Anonymize: true}), builtIn)} {
		e, err := explain.At(t.Context(), c, f.Conn, 8*time.Second)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, e.Text(0))
	}
	if texts[0] != texts[1] {
		t.Errorf("got\n%s\nwant\n%s", texts[1], texts[0])
	}
}
