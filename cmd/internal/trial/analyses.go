package trial

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream/world"
)

const roundTrip = "round trip"

// findingOf names, for each analysis that raises findings, one of them. A
// connection's record says whether it was looked for.
var findingOf = map[string]record.Kind{
	"packet loss":       record.KindPacketLoss,
	roundTrip:           record.KindLatencySpike,
	"lost inputs":       record.KindInputLost,
	"events":            record.KindEventStalled,
	"snapshots":         record.KindBaselineMissing,
	"checksums":         record.KindChecksumMismatch,
	"misprediction":     record.KindMisprediction,
	"replay with --sim": record.KindDesync,
}

var bestFirst = []record.AnalysisStatus{record.AnalysisRan, record.AnalysisPartial, record.AnalysisInsufficient, record.AnalysisOff}

// results is what the analyses made of the recognised connections.
type results struct {
	// best has each analysis as on the connection where it covered the most.
	best map[string]record.Analysis
	// These say that some record had what the remaining analyses give.
	inputs, eventAcks, positions bool
	// parts and wholes count the snapshot records that lack parts, and the others.
	parts, wholes int
}

func (r *results) add(rec record.Record) {
	switch rec := rec.(type) {
	case *record.Event:
		r.eventAcks = r.eventAcks || rec.AckFrame != 0
	case *record.Snapshot:
		placed := func(e record.Entity) bool { return e.Pos != nil }
		r.positions = r.positions || (rec.Player != nil && rec.Player.Pos != nil) || slices.ContainsFunc(rec.Entities, placed)
		if rec.PartsMissing {
			r.parts++
		} else {
			r.wholes++
		}
		world.Recycle(rec)
	}
}

func (r *results) addConnection(c *record.Connection) {
	r.inputs = r.inputs || c.Inputs != nil
	if r.best == nil {
		r.best = map[string]record.Analysis{}
	}
	for name, kind := range findingOf {
		analysis := c.AnalysisOf(kind)
		old, seen := r.best[name]
		if !seen || slices.Index(bestFirst, analysis.Status) < slices.Index(bestFirst, old.Status) {
			r.best[name] = analysis
		}
	}
}

func (r *results) of(name string) record.Analysis {
	gave := func(something bool, otherwise string) record.Analysis {
		if something {
			return record.Analysis{Status: record.AnalysisRan}
		}
		return record.Analysis{Status: record.AnalysisOff, Reason: otherwise}
	}
	switch name {
	case "inputs":
		return gave(r.inputs, "no inputs were decoded")
	case "event acks":
		return gave(r.eventAcks, "no event was acked")
	case "world view":
		return gave(r.positions, "no snapshot has a position")
	}
	return r.best[name]
}

// Analyses lists what a description's roles allow, and what the rest would need.
func Analyses(description *schema.Description) string {
	list := listAnalyses(description, func(a schema.Analysis) record.Analysis {
		if a.Lacks != "" {
			return record.Analysis{Status: record.AnalysisOff}
		}
		return record.Analysis{Status: record.AnalysisRan}
	})
	return list + "\nThis goes by the roles alone. Give a capture to see what each analysis makes of it.\n"
}

// analyses lists what ran on the capture.
func (t *Trial) analyses() string {
	return listAnalyses(t.description, func(a schema.Analysis) record.Analysis {
		switch {
		case t.connections == 0:
			return record.Analysis{Status: record.AnalysisOff, Reason: "no flow is recognised"}
		case a.Name == roundTrip && t.strayAcks != "":
			return record.Analysis{Status: record.AnalysisInsufficient, Reason: "not to be trusted; see the warning"}
		}
		return t.results.of(a.Name)
	})
}

func listAnalyses(description *schema.Description, outcome func(schema.Analysis) record.Analysis) string {
	var out strings.Builder
	out.WriteString("Analyses\n")
	for _, a := range description.Analyses() {
		result := outcome(a)
		state, detail := "on", result.Reason
		switch result.Status {
		case record.AnalysisRan, record.AnalysisPartial:
		case record.AnalysisInsufficient:
			state = "low"
		default:
			state = "off"
		}
		switch {
		case !result.Conclusive() && a.Lacks != "":
			state, detail = "off", "needs "+a.Lacks
		case detail == "" && len(a.Fields) > 0:
			detail = "fields: " + strings.Join(a.Fields, ", ")
		}
		out.WriteString(strings.TrimRight(fmt.Sprintf("  %-3s  %-17s  %s", state, a.Name, detail), " ") + "\n")
	}
	return out.String()
}

// Game returns the game to run the trial with. Its simulation does nothing, which
// is enough for replay to tell how much a real one could check.
func (t *Trial) Game() dissect.Game {
	return dissect.Game{Protocol: t.description, NewSimulation: func() dissect.Simulation { return &standIn{} }}
}

type standIn struct{ player decode.Fields }

func (*standIn) Configure(decode.Settings) error { return nil }
func (s *standIn) SetState(player decode.Fields) { s.player.CopyFrom(player) }
func (*standIn) Step(decode.Fields)              {}
func (*standIn) Apply(decode.Event)              {}
func (s *standIn) State() (decode.Fields, error) { return s.player, nil }
