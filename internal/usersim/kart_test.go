package usersim

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode/schema"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/corpustest"
)

const kartRecording = "own-protocols/kart/kart.pcap"

// The recording's server has one bug: after input 450 of one client, x gains 96.
func TestKartShowsItsOneDesync(t *testing.T) {
	recording := corpustest.Path(t, kartRecording)
	p, err := Start(t.Context(), "go run ../../examples/kart/simulate", Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	// Replay records make the dissector ask for the state after every step.
	for _, detail := range [][]record.Type{nil, {record.TypeReplay}} {
		var desyncs []string
		for _, r := range analyseKart(t, recording, p, append(detail, record.TypeFinding, record.TypeConnection)) {
			switch r := r.(type) {
			case *record.Finding:
				if r.Kind == record.KindDesync {
					desyncs = append(desyncs, fmt.Sprint(r.Client, " ", *r.Tick, " ", r.Field, " ", r.Count))
				}
			case *record.Connection:
				t.Logf("%v: %d ticks verified, %d not", r.Client, r.VerifiedTicks, r.UnverifiedTicks)
				if r.VerifiedTicks < 500 || r.UnverifiedTicks > r.VerifiedTicks/20 || r.ReplayOff != "" {
					t.Errorf("%v: too little is verified. %s", r.Client, r.ReplayOff)
				}
			}
		}
		if !slices.Equal(desyncs, []string{"127.0.0.3:51003 9467 x 1"}) || p.Err() != nil {
			t.Errorf("desyncs %q, %v", desyncs, p.Err())
		}
	}
}

func analyseKart(t *testing.T, recording string, p *Program, types []record.Type) (records []record.Record) {
	t.Helper()
	text, err := os.ReadFile("../../examples/kart/kart.yaml")
	if err != nil {
		t.Fatal(err)
	}
	kart, err := schema.Parse("kart.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	source, err := capture.Open(recording)
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	options := dissect.Options{Games: []dissect.Game{{Protocol: kart, NewSimulation: p.NewSimulation}}, Types: types}
	err = dissect.Run(t.Context(), source, options, func(r record.Record) error {
		records = append(records, r)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return records
}
