package bugreport

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/explain"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

func builtIn(_, _ string, _ map[string][]byte) ([]dissect.Game, error) {
	return inspecttest.Games(), nil
}

func write(t testing.TB, capture *inspect.Capture, options Options) []byte {
	t.Helper()
	var out bytes.Buffer
	if saved, err := Write(t.Context(), capture, &out, options); err != nil || saved.Bytes != int64(out.Len()) {
		t.Fatalf("%+v, %v", saved, err)
	}
	return out.Bytes()
}

func open(t testing.TB, data []byte, games Games) *inspect.Capture {
	t.Helper()
	if !IsReport(data[:SniffBytes]) {
		t.Fatalf("%q is not taken for a report", data[:SniffBytes])
	}
	in, err := Open(t.Context(), "bug.json", data, games)
	if err != nil {
		t.Fatal(err)
	}
	return inspecttest.Load(t, in)
}

func byID(capture *inspect.Capture, id int) *record.Finding {
	for _, f := range capture.Overview().Findings {
		if f.ID == id {
			return f
		}
	}
	return nil
}

func explained(t *testing.T, capture *inspect.Capture, id int) string {
	t.Helper()
	e, err := explain.Finding(t.Context(), capture, byID(capture, id))
	if err != nil {
		t.Fatal(err)
	}
	return e.Text(0)
}

// checkReopened demands the finding unchanged, and no other that the capture lacked.
func checkReopened(t *testing.T, original, reopened *inspect.Capture, f *record.Finding) {
	t.Helper()
	if !reopened.HasBytes() {
		t.Fatalf("finding %d (%s) is not recomputed: %v", f.ID, f.Kind, reopened.Input.Notes)
	}
	if again := byID(reopened, f.ID); !reflect.DeepEqual(again, f) {
		t.Errorf("got %+v, want %+v", again, f)
	}
	overview, counted := reopened.Overview(), 0
	for _, other := range overview.Findings {
		if !reflect.DeepEqual(byID(original, other.ID), other) {
			t.Errorf("the report of finding %d invents %+v", f.ID, other)
		}
		if other.Severity != record.SeverityInfo {
			counted++
		}
	}
	for _, c := range overview.Connections {
		counted -= c.Errors + c.Warnings
	}
	if counted != 0 || strings.Contains(strings.Join(reopened.Input.Notes, ""), "did not have") || !overview.Capture.Start.Equal(original.Overview().Capture.Start) {
		t.Errorf("counts off by %d, notes %v, start %v", counted, reopened.Input.Notes, overview.Capture.Start)
	}
}

func TestEveryFindingComesBackFromItsDatagrams(t *testing.T) {
	rough := game.Network{Loss: 0.02, Burst: 10, Jitter: 30 * time.Millisecond, Reorder: 0.02, Duplicate: 0.02, Outages: []game.Outage{
		{Start: 11 * time.Second, Length: 5 * time.Second, Way: game.Uplink, Client: 2},
		{Start: 3 * time.Second, Length: time.Second, Way: game.Uplink, Client: 2},
	}}
	generate := func(config game.Config) []decode.Datagram {
		config.Clients, config.Duration = 2, 20*time.Second
		return inspecttest.Generate(t, config)
	}
	for name, datagrams := range map[string][]decode.Datagram{
		"outage":     generate(game.Config{Scenario: "outage", Tap: game.TapClient}),
		"desync":     generate(game.Config{Scenario: "desync"})[300:],
		"rewrite":    generate(game.Config{Scenario: "rewrite"}),
		"teleport":   generate(game.Config{Scenario: "teleport"}),
		"firefight":  generate(game.Config{Scenario: "firefight"}),
		"speedhack":  generate(game.Config{Scenario: "speedhack"}),
		"pointblank": generate(game.Config{Scenario: "pointblank"}),
		"rough":      generate(game.Config{Network: rough}),
		"quake3":     inspecttest.Sample(t, "quake3.pcap"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			capture := inspecttest.Load(t, inspecttest.Input(datagrams))
			findings := capture.Overview().Findings
			if len(findings) == 0 {
				t.Error("there is no finding")
			}
			for _, f := range findings[:min(len(findings), 4)] {
				checkReopened(t, capture, open(t, write(t, capture, Options{Finding: f}), builtIn), f)
			}
		})
	}
}

func TestAReportEndsOnceTheFindingSettles(t *testing.T) {
	outages := []game.Outage{
		{Start: 2 * time.Second, Length: time.Second, Way: game.Uplink},
		// Cut during this one, the client would seem to have fallen silent.
		{Start: 5500 * time.Millisecond, Length: 8 * time.Second, Way: game.Uplink, Client: 3},
	}
	capture := inspecttest.Play(t, game.Config{Clients: 3, Duration: 30 * time.Second, Network: game.Network{Outages: outages}})
	for _, f := range capture.Overview().Findings {
		if f.Kind != record.KindInputLost || f.Time > 5 {
			continue
		}
		first := open(t, write(t, capture, Options{Finding: f}), builtIn)
		second := open(t, write(t, first, Options{Finding: byID(first, f.ID)}), builtIn)
		for _, reopened := range []*inspect.Capture{first, second} {
			checkReopened(t, capture, reopened, f)
			if c := reopened.Overview().Connections; len(c) != 1 || c[0].Conn != f.Conn || c[0].EndTime > 20 {
				t.Errorf("connections %+v", c[0])
			}
			if got, want := explained(t, reopened, f.ID), explained(t, capture, f.ID); got != want || !strings.Contains(got, "all 3 connections") {
				t.Errorf("got\n%swant\n%s", got, want)
			}
		}
	}
}

func TestAFindingThatTheEndCutsInHalfIsNamedAndNotShown(t *testing.T) {
	capture := inspecttest.Play(t, game.Config{Clients: 1, Duration: 25 * time.Second, Network: game.Network{
		Loss: 0.08, Outages: []game.Outage{{Start: 3 * time.Second, Length: time.Second, Way: game.Uplink}},
	}})
	f := inspecttest.Finding(t, capture, record.KindInputLost)
	reopened := open(t, write(t, capture, Options{Finding: f}), builtIn)
	checkReopened(t, capture, reopened, f)
	i := slices.IndexFunc(capture.Overview().Findings, func(other *record.Finding) bool { return other.Time < 5 && other.EndTime > 20 })
	if i < 0 {
		t.Fatal("no loss lasts")
	}
	lasting := capture.Overview().Findings[i]
	if notes := strings.Join(reopened.Input.Notes, "\n"); !strings.Contains(notes, fmt.Sprintf("%d (packet_loss)", lasting.ID)) {
		t.Errorf("finding %d is not in %s", lasting.ID, notes)
	}
	if e, err := explain.At(t.Context(), reopened, 0, 7*time.Second); err != nil || !strings.Contains(e.Text(0), lasting.Message) {
		t.Errorf("%v: %+v", err, e)
	}
}

func TestOnlyAnAddedSimulationAddsFindings(t *testing.T) {
	in := inspecttest.Input(inspecttest.Generate(t, game.Config{Scenario: "desync", Clients: 1, Duration: 20 * time.Second}))
	in.Games[0].NewSimulation = nil
	capture := inspecttest.Load(t, in)
	f := inspecttest.Finding(t, capture, record.KindMisprediction)
	reopened := open(t, write(t, capture, Options{Finding: f}), builtIn)
	desync := inspecttest.Finding(t, reopened, record.KindDesync)
	if notes := strings.Join(reopened.Input.Notes, "\n"); byID(capture, desync.ID) != nil || byID(reopened, f.ID).Cause != desync.ID || !strings.Contains(notes, "adds finding") {
		t.Errorf("got %+v and %s", desync, notes)
	}
}

func TestAReportCarriesItsTolerance(t *testing.T) {
	in := inspecttest.Input(inspecttest.Generate(t, game.Config{Scenario: "outage", Clients: 1, Duration: 9 * time.Second}))
	in.Games[0].Tolerance.Fields = map[string]float64{"x": 1e9, "y": 1e9, "z": 1e9}
	capture := inspecttest.Load(t, in)
	f := inspecttest.Finding(t, capture, record.KindInputLost)
	data := write(t, capture, Options{Finding: f})
	checkReopened(t, capture, open(t, data, builtIn), f)

	strict := open(t, bytes.ReplaceAll(data, []byte("1000000000"), []byte("0")), builtIn)
	if notes := strings.Join(strict.Input.Notes, "\n"); len(strict.Overview().Findings) != len(capture.Overview().Findings) || !strings.Contains(notes, "1 finding that the original capture did not have") {
		t.Errorf("got %v and %s", strict.Overview().Findings, notes)
	}
}

func TestAFindingAboutTwoConnectionsKeepsBoth(t *testing.T) {
	capture := inspecttest.Play(t, game.Config{Scenario: "firefight", Clients: 4, Duration: 12 * time.Second})
	f := inspecttest.Finding(t, capture, record.KindHitBehindCover)
	for _, anonymize := range []bool{false, true} {
		reopened := open(t, write(t, capture, Options{Finding: f, Anonymize: anonymize}), builtIn)
		if c := reopened.Overview().Connections; len(c) != 2 || c[0].Conn != f.Conn || c[1].Conn != f.Others[0] {
			t.Errorf("got %+v", c)
		}
		if got, want := explained(t, reopened, f.ID), explained(t, capture, f.ID); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
}

func TestStoredRecordsStandInAndSayWhy(t *testing.T) {
	in := inspecttest.Input(inspecttest.Generate(t, game.Config{Scenario: "desync", Clients: 2, Duration: 20 * time.Second}))
	in.Description = "name: mine\r\n# \x1b é\n"
	capture := inspecttest.Load(t, in)
	f := inspecttest.Finding(t, capture, record.KindDesync)
	data := write(t, capture, Options{Finding: f})
	for want, c := range map[string]struct {
		data  []byte
		games Games
	}{
		"which a report never starts": {data, func(_, description string, _ map[string][]byte) ([]dissect.Game, error) {
			if description != in.Description {
				t.Errorf("the description is %q", description)
			}
			return []dissect.Game{{Protocol: in.Games[0].Protocol}}, nil
		}},
		"cannot be used: line 3":          {data, func(_, _ string, _ map[string][]byte) ([]dissect.Game, error) { return nil, errors.New("line 3") }},
		`"reference" is not among`:        {data, func(_, _ string, _ map[string][]byte) ([]dissect.Game, error) { return nil, nil }},
		"no longer give the same finding": {bytes.Replace(data, []byte(`"field": "`), []byte(`"field": "v`), 1), builtIn},
		"not those of its connections":    {bytes.Replace(data, []byte(`"begins_conn":`), []byte(`"begins_conn":7`), 1), builtIn},
	} {
		stored := open(t, c.data, c.games)
		again := open(t, write(t, stored, Options{Finding: byID(stored, f.ID)}), builtIn)
		if notes := stored.Input.Notes; stored.HasBytes() || len(notes) != 1 || !strings.Contains(notes[0], want) {
			t.Errorf("want %q, got %v", want, notes)
		}
		for _, reopened := range []*inspect.Capture{stored, again} {
			if got := explained(t, reopened, f.ID); got != explained(t, capture, f.ID) {
				t.Errorf("%s: got\n%s", want, got)
			}
		}
	}

	snapshotAt := func(capture *inspect.Capture) (text []byte) {
		_ = capture.Analyse(t.Context(), f.Conn, []record.Type{record.TypeSnapshot}, func(rec record.Record) error {
			if headOf(rec).Frame == f.Frame {
				text = export.AppendJSON(nil, rec)
			}
			return nil
		})
		return text
	}
	stored := open(t, data, func(_, _ string, _ map[string][]byte) ([]dissect.Game, error) { return nil, nil })
	if got, want := snapshotAt(stored), snapshotAt(capture); len(want) == 0 || !bytes.Equal(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
	if e, err := explain.At(t.Context(), stored, 0, 18*time.Second); err != nil || !strings.Contains(e.Text(0), "Not all the records") {
		t.Errorf("outside the window: %+v, %v", e, err)
	}
}

func TestSave(t *testing.T) {
	capture := inspecttest.Load(t, inspecttest.Input(inspecttest.Sample(t, "quake3.pcap")))
	path, f := filepath.Join(t.TempDir(), "bug.json"), capture.Overview().Findings[0]
	if _, err := Save(t.Context(), capture, path, Options{Finding: &record.Finding{}}); err == nil {
		t.Error("saved a finding that the capture lacks")
	}
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) > 0 {
		t.Errorf("a failure left %v", left)
	}
	saved, err := Save(t.Context(), capture, path, Options{Finding: f})
	if err != nil || len(saved.Warnings) > 0 || saved.Datagrams == 0 {
		t.Fatalf("%+v, %v", saved, err)
	}
	if data, _ := os.ReadFile(path); !json.Valid(data) || !bytes.Equal(data, write(t, capture, Options{Finding: f})) {
		t.Error("the file is not the same JSON every time")
	}
}
