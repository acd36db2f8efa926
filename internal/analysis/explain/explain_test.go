package explain

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

func scenario(name string) game.Config {
	return game.Config{Scenario: name, Seed: 1, Clients: 2, Duration: 20 * time.Second}
}

func explainKind(t *testing.T, capture *inspect.Capture, kind record.Kind) *Explanation {
	t.Helper()
	e, err := Finding(t.Context(), capture, inspecttest.Finding(t, capture, kind))
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// says checks that steps, each written "basis: part of its text", come in this order.
func says(t *testing.T, e *Explanation, wanted ...string) {
	t.Helper()
	rest := e.Steps
	for _, want := range wanted {
		basis, text, _ := strings.Cut(want, ": ")
		i := slices.IndexFunc(rest, func(s Step) bool { return s.Basis == Basis(basis) && strings.Contains(s.Text, text) })
		if i < 0 {
			t.Fatalf("no step %q in its place:\n%s", want, e.Text(0))
		}
		rest = rest[i+1:]
	}
}

func TestAnOutageIsOneChainFromEitherEnd(t *testing.T) {
	capture := inspecttest.Play(t, scenario("outage"))
	for _, kind := range []record.Kind{record.KindPacketLoss, record.KindInputLost, record.KindMisprediction} {
		says(t, explainKind(t, capture, kind), "observed: packets in a row to the server", "observed: never reached the server",
			"observed: what they held is not known", "observed: made up for 23 inputs",
			"observed: the server repeated tick", "observed: a correction of", "observed: agree again")
	}
}

func TestLostInputsAreSpeltOutWhereTheyWereCaptured(t *testing.T) {
	config := scenario("outage")
	config.Tap = game.TapClient
	var truth []*record.Input
	err := game.Generate(config, func(*decode.Datagram) error { return nil }, func(rec record.Record) error {
		if in, ok := rec.(*record.Input); ok {
			truth = append(truth, in)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	lost := withFate(truth, record.InputLost)
	before := first(truth, func(in *record.Input) bool { return in.Tick == lost[0].Tick-1 })
	says(t, explainKind(t, inspecttest.Play(t, config), record.KindInputLost),
		"observed: They held "+heldOver(lost), fmt.Sprintf("observed: repeated tick %d (%s), without ", before.Tick, held(before)))
}

func TestWithoutReplayTheServersRuleIsOnlyInferred(t *testing.T) {
	in := inspecttest.Input(inspecttest.Generate(t, scenario("outage")))
	in.Games[0].NewSimulation = nil
	capture := inspecttest.Load(t, in)
	says(t, explainKind(t, capture, record.KindInputLost), "inferred: replay could not confirm it")
	e, err := At(t.Context(), capture, 2, 3*time.Second)
	if err != nil {
		t.Fatal(err)
	}
	says(t, e, "observed: a desync would go unnoticed")
}

func TestADesyncAtASequenceWrapIsACoincidence(t *testing.T) {
	config := scenario("desync")
	config.ServerSeq = new(uint16(1000))
	capture := inspecttest.Play(t, config)
	e := explainKind(t, capture, record.KindDesync)
	says(t, e, "observed: but replaying", "observed: 0.5 m apart", "inferred: points to the server", "observed: a correction of 0.5 m")
	if strings.Contains(e.Text(0), "wrapping") {
		t.Errorf("there is no wrap:\n%s", e.Text(0))
	}

	f := inspecttest.Finding(t, capture, record.KindDesync)
	s, err := newNarrator(capture, *capture.Overview()).loadScene(t.Context(), f.Conn, []inspect.TimeRange{spanOf(f)})
	if err != nil {
		t.Fatal(err)
	}
	*config.ServerSeq -= uint16(*first(s.snapshots, func(s *record.Snapshot) bool { return s.Frame == f.Frame }).Seq)
	says(t, explainKind(t, inspecttest.Play(t, config), record.KindDesync), "coincidence: the server's packet sequence wrapping from 65535 to 0")
}

func TestCheatsAndShotsAreFollowedStepByStep(t *testing.T) {
	for _, c := range []struct {
		scenario string
		kind     record.Kind
		steps    []string
	}{
		{"teleport", record.KindTamper, []string{"observed: It begins at input", "inferred: not who or what", "observed: The score passes 100"}},
		{"firefight", record.KindHitBehindCover, []string{
			"observed: Connection 2 fired", "observed: By then the target was at", "observed: ms for the shooter", "inferred: what the shooter saw",
		}},
		{"pointblank", record.KindHitDenied, []string{"observed: The player fired", "observed: tested the target at", "inferred: The server went back to"}},
	} {
		capture := inspecttest.Play(t, scenario(c.scenario))
		e := explainKind(t, capture, c.kind)
		says(t, e, c.steps...)
		checkOrder(t, e, capture.Overview().Findings)
	}
}

func TestCoincidences(t *testing.T) {
	layout := &decode.Layout{Fields: []decode.Field{{Name: "x", Role: decode.RoleX, Scale: 0.25, Unit: "m"}, {Name: "template"}}}
	// Snapshot 9 shows the desync.
	quiet := func() *scene {
		s := &scene{conn: 1}
		for i := range int64(10) {
			head := record.Header{Frame: 10 * i, Time: float64(i) / 10}
			s.snapshots = append(s.snapshots, &record.Snapshot{
				Header: head, Tick: 300 + i, Baseline: new(i), LastInput: new(700 + i),
				Player: &record.Player{Fields: decode.Fields{Layout: layout, Raw: []int64{300 + i, 1}}},
			})
			s.inputs = append(s.inputs, &record.Input{Header: head, Tick: 700 + i})
			s.replays = append(s.replays, &record.Replay{Header: head, Tick: 700 + i})
		}
		return s
	}
	for want, change := range map[string]func(*scene){
		"":                                    func(s *scene) { s.snapshots[2].Baseline, s.inputs[3].Fate = nil, record.InputRecovered },
		"server's tick reaching 2^16 (65536)": func(s *scene) { s.snapshots[8].Tick, s.snapshots[9].Tick = 65535, 65536 },
		"2^15 on the wire is 8192 m": func(s *scene) {
			s.snapshots[8].Player.Fields.Raw[0], s.snapshots[9].Player.Fields.Raw[0] = 32760, 32770
		},
		"5 inputs that came at once after a pause of 500 ms": func(s *scene) {
			s.snapshots[8].LastInput = new(int64(704))
			for _, in := range s.inputs[5:] {
				in.Time, in.Fate = 0.9, record.InputDelivered
			}
		},
		"x changing sign":                func(s *scene) { s.snapshots[9].Player.Fields.Raw[0] = -290 },
		"template changing from 1 to 4":  func(s *scene) { s.snapshots[9].Player.Fields.Raw[1] = 4 },
		"a full snapshot":                func(s *scene) { s.snapshots[8].Baseline = nil },
		`the event "respawn"`:            func(s *scene) { s.events = []*record.Event{{Header: record.Header{Frame: 85}, Name: "respawn"}} },
		"1 input recovered":              func(s *scene) { s.inputs[9].Fate = record.InputRecovered },
		"the server had to do without":   func(s *scene) { s.replays[8].Substituted = true },
		"starting again, as on a map ch": func(s *scene) { s.inputs[9].Epoch, s.inputs[9].Tick = 1, 0 },
	} {
		s := quiet()
		change(s)
		telling := &telling{scene: s, finding: &record.Finding{Header: s.snapshots[9].Header, Kind: record.KindDesync}}
		telling.noteCoincidences()
		if steps := telling.steps; want == "" && len(steps) > 0 || want != "" && (len(steps) != 1 || !strings.Contains(steps[0].Text, want) || steps[0].Basis != Coincidence) {
			t.Errorf("want %q, got %+v", want, steps)
		}
	}
}

func TestAnIncidentIsToldOnce(t *testing.T) {
	outage := game.Outage{Start: 5 * time.Second, Length: time.Second, Way: game.Uplink}
	capture := inspecttest.Play(t, game.Config{Clients: 8, Duration: 10 * time.Second, Network: game.Network{Outages: []game.Outage{outage}}})
	says(t, explainKind(t, capture, record.KindInputLost), "inferred: all 8 connections")
	e, err := At(t.Context(), capture, 0, 6*time.Second)
	if text := e.Text(0); err != nil || strings.Count(text, "was not alone") != 1 || !strings.Contains(text, "2 more connections had trouble") {
		t.Errorf("%v:\n%s", err, text)
	}
}

func TestAt(t *testing.T) {
	capture := inspecttest.Play(t, scenario("outage"))
	felt := inspecttest.Finding(t, capture, record.KindMisprediction)
	e, err := At(t.Context(), capture, 0, time.Duration((felt.Time+1.5)*float64(time.Second)))
	if err != nil || slices.ContainsFunc(e.Steps, func(s Step) bool { return s.Conn != felt.Conn }) {
		t.Fatalf("%v: %+v", err, e)
	}
	says(t, e, "observed: packets in a row", "observed: never reached", "observed: a correction of")

	if e, err = At(t.Context(), capture, 0, 3*time.Second); err != nil || !strings.Contains(e.Title, "no finding on 2 connections") {
		t.Fatalf("%v: %+v", err, e)
	}
	says(t, e, "observed: the client sent 90 packets (90 acked)", "observed: 90 delivered", "observed: Replay verified 90 of 90 ticks")

	if _, err := At(t.Context(), capture, 0, time.Hour); err == nil || !strings.Contains(err.Error(), "runs from 0:00.00 to 0:19") {
		t.Errorf("after the end: %v", err)
	}
	if _, err := At(t.Context(), capture, 7, time.Second); err == nil {
		t.Error("explained a connection that is not there")
	}
}

func TestEveryKindGetsMoreThanItsMessage(t *testing.T) {
	config := scenario("wifi")
	config.Network.Outages = []game.Outage{{Start: 5 * time.Second, Length: 2500 * time.Millisecond, Way: game.Downlink}}
	for _, capture := range []*inspect.Capture{
		inspecttest.Play(t, config), inspecttest.Play(t, scenario("rewrite")),
		inspecttest.Load(t, inspecttest.Input(inspecttest.Sample(t, "quake3.pcap"))),
	} {
		findings := capture.Overview().Findings
		// A finding that lacks every optional member must do too, of a kind added later as well.
		for _, kind := range append(record.Kinds(), "novel") {
			findings = append(findings, &record.Finding{Header: record.Header{Conn: 1, Time: 9}, EndTime: 9, Kind: kind, Message: "\x1b[2J", Others: []int{2}})
		}
		for _, f := range findings {
			e, err := Finding(t.Context(), capture, f)
			if err != nil {
				t.Fatal(err)
			}
			text := e.Text(80)
			if len(e.Steps) < 2 || strings.Contains(text, "\x1b") || strings.Contains(text, "%!") || f.Kind == "novel" && !strings.Contains(text, "the client sent") {
				t.Errorf("got\n%s", text)
			}
			for line := range strings.Lines(text) {
				if ansi.StringWidth(line) > 80 && !strings.HasPrefix(line, "Wireshark filter: ") {
					t.Errorf("too wide: %s", line)
				}
			}
		}
	}
}

func checkOrder(t *testing.T, e *Explanation, findings []*record.Finding) {
	t.Helper()
	stated := func(id int) int {
		return slices.IndexFunc(e.Steps, func(s Step) bool { return s.Finding == id && s.Kind != "" })
	}
	for i, step := range e.Steps {
		if i > 0 && step.Conn == e.Steps[i-1].Conn && step.Time < e.Steps[i-1].Time || step.Finding != 0 && stated(step.Finding) > i {
			t.Fatalf("step %d is too early:\n%s", i, e.Text(0))
		}
	}
	for _, f := range findings {
		if f.Cause != 0 && stated(f.ID) >= 0 && stated(f.Cause) > stated(f.ID) {
			t.Fatalf("finding %d comes before its cause:\n%s", f.ID, e.Text(0))
		}
	}
}

func TestStepsAreInOrderOfTimeAndCause(t *testing.T) {
	rough := game.Config{Clients: 1, Duration: 12 * time.Second, Tap: game.TapClient, Network: game.Network{
		Loss: 0.1, Burst: 12, Jitter: 40 * time.Millisecond,
		Outages: []game.Outage{{Start: 3 * time.Second, Length: 2 * time.Second, Way: game.Uplink}},
	}}
	for _, config := range []game.Config{rough, scenario("desync"), scenario("rewrite")} {
		capture := inspecttest.Play(t, config)
		findings := capture.Overview().Findings
		for _, f := range findings {
			e, err := Finding(t.Context(), capture, f)
			if err != nil {
				t.Fatal(err)
			}
			checkOrder(t, e, findings)
			if e, err = At(t.Context(), capture, f.Conn, time.Duration((f.EndTime+1)*float64(time.Second))); err != nil {
				t.Fatal(err)
			}
			checkOrder(t, e, findings)
		}
	}
}

func TestAnEffectSeenFirstStillFollowsItsCause(t *testing.T) {
	effect, cause := &record.Finding{ID: 2, Cause: 1, Header: record.Header{Time: 4.9}}, &record.Finding{ID: 1, Header: record.Header{Time: 5}}
	if story := inOrder([]*record.Finding{effect, cause}); story[0].Finding != cause || story[1].at != 5 {
		t.Errorf("got %+v", story)
	}
}

func TestChainSurvivesACycle(t *testing.T) {
	findings := []*record.Finding{{ID: 1, Cause: 2}, {ID: 2, Cause: 1}, {Cause: 1}}
	if causes, effects := Chain(findings, findings[0]); len(causes) != 1 || len(effects) != 1 {
		t.Errorf("got %v and %v", causes, effects)
	}
}
