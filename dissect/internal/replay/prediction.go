package replay

import (
	"fmt"
	"math"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream/world"
	"github.com/tickscope/tickscope/internal/text/words"
)

// prediction is where the client put its player after one input.
type prediction struct {
	input decode.InputID
	pos   record.Position
	// newestEvent is the id of the newest server event that the client had run.
	newestEvent int64
	at          ledger.Moment
}

// AddPrediction takes the client's own state from one of its packets.
func (r *Replayer) AddPrediction(p *decode.Prediction, at ledger.Moment, settings *decode.Settings) {
	if r.checksClaims(settings) {
		r.claims.add(p, at, settings)
	}
	pos, ok := p.State.Position()
	if !ok || !record.Position(pos).Finite() || r.predictionAt(p.Input) != nil {
		return
	}
	if r.predictions.Len() == maxQueued {
		r.predictions.Pop()
	}
	place := r.predictionPlace(p.Input)
	*r.predictions.Insert(place) = prediction{input: p.Input, pos: pos, newestEvent: p.NewestEvent, at: at}
}

// predictionPlace returns the place that the prediction for an input has, or would have.
func (r *Replayer) predictionPlace(id decode.InputID) int {
	return r.predictions.Search(func(p *prediction) bool { return p.input.Compare(id) >= 0 })
}

// predictionAt returns the prediction for an input, or nil.
func (r *Replayer) predictionAt(id decode.InputID) *prediction {
	if i := r.predictionPlace(id); i < r.predictions.Len() && r.predictions.At(i).input == id {
		return r.predictions.At(i)
	}
	return nil
}

// checkPrediction compares the client's state with the server's at the end of a stretch.
func (r *Replayer) checkPrediction(s *stretch) {
	p := r.predictionAt(s.to.LastInput)
	if p == nil {
		return
	}
	server, ok := s.to.Player.Position()
	if !ok || !record.Position(server).Finite() {
		return
	}
	serverDecides := !r.mayHaveClientAuthority(s.to.Settings)
	if serverDecides {
		r.Outcome.Predictions++
		r.Ledger.Seconds.AddPrediction(s.to.At.Time)
	}
	if r.Tolerance.samePlace(p.pos, s.to.Player) {
		r.mispredictions.agreedFrom, r.mispredictions.hasAgreed = s.from.LastInput, true
		return
	}
	distance := p.pos.Distance(server)
	// The client could not foresee an event that it had not yet seen, such as a hit.
	explained := r.effects.anyBetween(p.newestEvent, s.to.NewestEvent)
	if rec := s.lastRecord(); rec != nil {
		rec.Correction = new(distance)
		rec.Explained = explained
	}
	if !serverDecides {
		return
	}
	r.Ledger.Seconds.AddCorrection(s.to.At.Time, distance, explained)
	if !explained && !r.mayLackExplanation(p, s.to) {
		r.mispredictions.report(p, s.to, distance)
	}
}

// mayLackExplanation reports whether an event that would explain a correction
// may be absent from the capture, or already forgotten.
func (r *Replayer) mayLackExplanation(p *prediction, server *Checkpoint) bool {
	tooOld := p.newestEvent < server.NewestEvent-keptEffects
	return tooOld || !r.EventsSeen(p.newestEvent+1, server.NewestEvent)
}

// mayHaveClientAuthority reports whether the server may take the client's word,
// so that nothing but an event corrects the client. A game whose simulation
// still waits for the settings may turn out to be such a one.
func (r *Replayer) mayHaveClientAuthority(settings *decode.Settings) bool {
	awaitsSettings := settings == nil && r.hasSimulation() && r.configuration != settingsAccepted
	return awaitsSettings || clientAuthority(settings)
}

// mispredictionQuiet is the time without a further misprediction that ends a finding.
const mispredictionQuiet = 500 * time.Millisecond

// mispredictions makes the misprediction findings. One wrong state stays wrong
// until the correction has reached the client, so a run lasts a round trip.
type mispredictions struct {
	ledger *ledger.Ledger
	run    *ledger.Finding
	// agreedFrom starts the last stretch that ended where the client predicted. What
	// went wrong within it, such as a speed, may show in the position only later.
	agreedFrom decode.InputID
	hasAgreed  bool
}

func (m *mispredictions) report(p *prediction, server *Checkpoint, distance float64) {
	if !m.run.Continues(server.At.Time) || m.run.Epoch != p.input.Epoch {
		m.run = m.ledger.Open(record.KindMisprediction, server.At, mispredictionQuiet)
		m.run.Tick = new(p.input.Tick)
		m.run.Epoch = p.input.Epoch
		m.run.Distance = new(0.0)
		m.run.Extend(p.at)
		m.run.Inputs.Add(math.MinInt64, p.input.Tick)
		if m.hasAgreed && m.agreedFrom.Epoch == p.input.Epoch {
			m.run.Inputs.First = m.agreedFrom.Tick
		}
	}
	f := m.run
	f.Extend(server.At)
	f.Count++
	f.EndTick = new(p.input.Tick)
	f.Distance = new(max(*f.Distance, distance))
	f.Message = fmt.Sprintf("The client's prediction was off by %s%s at %s %s, so the player was pulled back to the server's position.",
		words.Plural(f.Count, "", "up to "), words.Quantity(*f.Distance, world.LengthUnit(server.Player.Layout)),
		words.Plural(f.Count, "input", "inputs"), words.Range(*f.Tick, *f.EndTick))
}
