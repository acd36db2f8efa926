package page

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/explain"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/inspect"
)

// crowdedReport has too much of everything, in the text that grows most when it is escaped.
func crowdedReport(number func() float64) *Report {
	long := strings.Repeat(`"`, 3000)
	r := &Report{Capture: &record.Capture{Source: long, Version: long}, Times: inspect.Between(0, 16)}
	r.Explanation = &explain.Explanation{Wireshark: explain.Wireshark{Filter: long, Note: long}}
	var frames []int64
	for i := range int64(4000) {
		frames = append(frames, i+1)
		head := record.Header{Conn: 1, Frame: i + 1, Time: float64(i) / 250}
		position := func() *record.Position { return &record.Position{number(), number(), number()} }
		snapshot := &record.Snapshot{Header: head, Tick: i, Complete: i%2 == 0, Player: &record.Player{Pos: position()}}
		for id := range int64(maxEntities) {
			snapshot.Entities = append(snapshot.Entities, record.Entity{ID: id + i%2*maxEntities, Pos: position()})
		}
		fate := []record.PacketFate{record.PacketDelivered, record.PacketLostAfter}[i/20%2]
		r.Records = append(r.Records, snapshot,
			&record.Packet{Header: head, Dir: decode.Direction(i % 2), Kind: long, Captured: true, Fate: fate, Size: int(i % 97), RTT: new(number())},
			&record.Input{Header: head, Tick: i, Fate: record.InputDelivered, Margin: new(number())},
			&record.Replay{Header: head, Tick: i, ClientPos: position(), ServerPos: position(), ReplayPos: position(), Correction: new(number())},
			&record.Event{Header: head, Name: long, Text: &long})
	}
	for i := range 200 {
		head := record.Header{Conn: i + 1, Time: 8}
		f := &record.Finding{Header: head, ID: i + 1, Kind: record.Kind(long), Severity: record.Severity(long), Message: long, Frames: frames, EndTime: 9}
		r.Causes = append(r.Causes, f)
		r.Connections = append(r.Connections, &record.Connection{
			Header: record.Header{Conn: i + 1}, EndTime: 16, Player: long, Map: long, Protocol: long, ReplayOff: long, Notes: slices.Repeat([]string{long}, 50),
		})
		r.Explanation.Steps = append(r.Explanation.Steps, explain.Step{Text: long, Basis: explain.Basis(long), Frames: frames})
		r.Series = append(r.Series, &record.Series{Header: record.Header{Time: float64(i)}, Duration: 1, RTT: &record.RoundTrip{Mean: number()}})
	}
	r.Finding = r.Causes[0]
	r.Effects, r.Others = r.Causes, r.Causes
	return r
}

func TestAnyReportGivesASmallPage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, number := range map[string]func() float64{
		"noise":    func() float64 { return 100 * random.Float64() },
		"constant": func() float64 { return 1e18 },
		"extremes": func() float64 { return []float64{-1.7e308, 0, 5e-324, 1.7e308}[random.IntN(4)] },
	} {
		r := crowdedReport(number)
		var page, issue bytes.Buffer
		if err := WriteHTML(&page, r); err != nil {
			t.Fatal(err)
		}
		if err := WriteMarkdown(&issue, r); err != nil {
			t.Fatal(err)
		}
		// GitHub takes 65,536 characters.
		if page.Len() > 1_500_000 || issue.Len() > 30_000 {
			t.Errorf("%s: %d bytes of HTML, and %d of Markdown", name, page.Len(), issue.Len())
		}
		if strings.Contains(page.String(), "NaN") {
			t.Errorf("%s: the page has NaN", name)
		}
	}
}

func TestAnAxisHasRoundEndsCloseToItsValues(t *testing.T) {
	for want, values := range map[string]timeline.Range{
		"60 70 80 90": {Min: 61, Max: 89},
		"-50 0 50":    {Min: -41, Max: 39},
		"0 0.5":       {},
		"0 0.2 0.4":   {Max: 0.35},
	} {
		var got []string
		_, labels := valueAxis(values)
		for _, l := range labels {
			got = append(got, l.Text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%+v is labelled %v, want %s", values, got, want)
		}
	}
}

func TestThinningKeepsASpike(t *testing.T) {
	points := make([]point, 10*maxPoints)
	for i := range points {
		points[i].time = float64(i)
	}
	points[1234].value = 9
	if kept := extremes(points); len(kept) > maxPoints || !slices.Contains(kept, points[1234]) {
		t.Errorf("kept %d points, or lost the spike", len(kept))
	}
}

func TestOnlyPlainWordsStayOutOfCodeSpans(t *testing.T) {
	for text, want := range map[string]string{
		"Inputs 204-210 (5.0%) were lost at 0:06.92.": "Inputs 204-210 (5.0%) were lost at 0:06.92.",
		`sent ("a b") to @all, www.e.test`:            "sent (`\"a b\"`) to `@all`, `www.e.test`",
		"[a](b) [c]: <i> a`b":                         "(`a](b`) (c): `<i>` `` a`b ``",
	} {
		if got := inert(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
