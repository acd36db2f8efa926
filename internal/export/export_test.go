package export_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/captures"
	"github.com/tickscope/tickscope/decode/reference"
	"github.com/tickscope/tickscope/decode/reference/simulation"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/jsontext"
)

func TestJSONIsWhatTheStandardLibraryWritesAndReadsBack(t *testing.T) {
	reader, err := capture.NewReader("demo", captures.Demo())
	if err != nil {
		t.Fatal(err)
	}
	options := dissect.Options{Games: []dissect.Game{{Protocol: reference.New(), NewSimulation: simulation.New}}, Types: record.Types()}
	counts := map[record.Type]int{}
	err = dissect.Run(t.Context(), reader, options, func(rec record.Record) error {
		if counts[rec.RecordType()]++; counts[rec.RecordType()] > 500 {
			return nil
		}
		ours := export.AppendJSON(nil, rec)
		theirs, err := json.Marshal(rec)
		if err != nil {
			return err
		}
		var a, b any
		again := record.New(rec.RecordType())
		if json.Unmarshal(ours, &a) != nil || json.Unmarshal(theirs, &b) != nil || !reflect.DeepEqual(a, b) ||
			json.Unmarshal(ours, again) != nil || !bytes.Equal(export.AppendJSON(nil, again), ours) {
			t.Fatalf("ours   %s\ntheirs %s", ours, theirs)
		}
		return nil
	})
	if err != nil || len(counts) < 8 {
		t.Errorf("compared %v, error %v", counts, err)
	}
}

func chat(text string) *record.Event {
	return &record.Event{Header: record.Header{Type: record.TypeEvent, Conn: 1, Time: -0.5}, Name: "chat", Text: &text}
}

func TestTextStaysTextInJSON(t *testing.T) {
	const text = "\x1b]0;title\a\u009b2J\u202e\u2028\x7f \"日本\" 🙂\\"
	line := export.AppendJSON(nil, chat(text))
	var read record.Event
	if err := json.Unmarshal(line, &read); err != nil || *read.Text != text || bytes.ContainsFunc(line, jsontext.Steers) {
		t.Errorf("%q, error %v", line, err)
	}
}

func TestTextStaysTextInCSV(t *testing.T) {
	for text, want := range map[string]string{
		"=HYPERLINK(1)": "'=HYPERLINK(1)", "+1": "'+1", "-2+3": "'-2+3", "@SUM(A1)": "'@SUM(A1)", " =1": "' =1",
		"a;=1": "a;'=1", "\t=1": `\t=1`, "1+1, \"two\"": "1+1, \"two\"", "\x1b[2J": `\x1b[2J`,
	} {
		var out bytes.Buffer
		writer := export.NewCSV(&out, []record.Type{record.TypeEvent})
		if err := writer.Write(chat(text)); err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(&out).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		cell := func(column string) string { return rows[1][slices.Index(rows[0], column)] }
		if cell("text") != want || cell("time") != "-0.5" || cell("ack_frame") != "" || cell("dir") != "c2s" {
			t.Errorf("%q: got %q", text, rows[1])
		}
	}
}

func TestAnEmptyExportIsStillWellFormed(t *testing.T) {
	var array, table bytes.Buffer
	if err := export.NewJSON(&array).Close(); err != nil || !json.Valid(array.Bytes()) {
		t.Errorf("%q, error %v", array.String(), err)
	}
	if err := export.NewCSV(&table, []record.Type{record.TypeSnapshot}).Close(); err != nil || !strings.Contains(table.String(), ",player.pos.x,") {
		t.Errorf("%q, error %v", table.String(), err)
	}
}

func TestTextStaysTextInTheSummary(t *testing.T) {
	const hostile = "\x1b[2J\n"
	summary := export.Summary{
		Capture:     &record.Capture{Source: hostile},
		Connections: []*record.Connection{{Protocol: "game", Player: hostile, Map: "a\tb", Notes: []string{hostile}, ReplayOff: hostile}},
		Findings:    []*record.Finding{{Message: hostile}},
	}
	var out strings.Builder
	if err := summary.WriteText(&out); err != nil || strings.ContainsAny(out.String(), "\x1b\t") || strings.Count(out.String(), `\x1b[2J\n`) != 5 {
		t.Errorf("%s\nerror %v", out.String(), err)
	}
}

func TestTheHeadlineCountsFlowsThatAreLeftOut(t *testing.T) {
	var collected inspect.Summary
	for conn := range 25_000 {
		flow := &record.Connection{Header: record.Header{Conn: conn + 1}, Protocol: record.UnknownProtocol, Packets: 2, EndTime: float64(conn % 15_001)}
		if err := collected.Add(flow); err != nil {
			t.Fatal(err)
		}
	}
	summary := export.Summary{Capture: &record.Capture{Source: "scan"}, Connections: collected.Connections, LeftOut: collected.LeftOut, MaxRows: 1}
	var out strings.Builder
	const want = "scan: 0 connections, 15000 unrecognised flows and 10000 smaller flows, 50000 packets in 4:10:00"
	if err := summary.WriteText(&out); err != nil || !strings.HasPrefix(out.String(), want) {
		t.Errorf("%s\nerror %v", out.String(), err)
	}
}
