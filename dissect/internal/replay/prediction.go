package replay

import (
	"fmt"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream/world"
	"github.com/tickscope/tickscope/internal/text/words"
)

// prediction is where the client put its player after one input.
type prediction struct {
	Input       decode.InputID
	pos         record.Position
	newestEvent int64
	at          ledger.Moment
}

// AddPrediction takes the client's own state from one of its packets.
func (r *Replayer) AddPrediction(p *decode.Prediction, at ledger.Moment, settings *decode.Settings) {
	if r.takesClaims(settings) {
		r.addClaim(p, at, settings)
	}
	pos, ok := p.State.Position()
	if !ok || !record.Position(pos).Finite() || r.predictionAt(p.Input) != nil {
		return
	}
	if r.predictions.Len() == maxQueued {
		r.predictions.Pop()
	}
	*r.predictions.Insert(r.predictionFrom(p.Input)) = prediction{Input: p.Input, pos: pos, newestEvent: p.NewestEvent, at: at}
}

func (r *Replayer) predictionFrom(id decode.InputID) int {
	return r.predictions.Search(func(p *prediction) bool { return p.Input.Compare(id) >= 0 })
}

func (r *Replayer) predictionAt(id decode.InputID) *prediction {
	if i := r.predictionFrom(id); i < r.predictions.Len() && r.predictions.At(i).Input == id {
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
	if !ok || !record.Position(server).Finite() || r.Tolerance.samePlace(p.pos, s.to.Player) {
		return
	}
	distance := p.pos.Distance(server)
	place := r.effectAfter(p.newestEvent)
	explained := place < r.effects.Len() && r.effects.At(place).ID <= s.to.NewestEvent
	if rec := s.lastRecord(); rec != nil {
		rec.Correction, rec.Explained = new(distance), explained
	}
	unseen := p.newestEvent < s.to.NewestEvent-keptEffects || !r.EventsSeen(p.newestEvent+1, s.to.NewestEvent)
	// Under client authority nothing but an event moves the client.
	// A game whose simulation waits for the settings may turn out to have client authority.
	awaitsSettings := s.to.Settings == nil && r.Simulation != nil && !r.ready && !r.Outcome.failed
	if !explained && !unseen && !byClient(s.to.Settings) && !awaitsSettings {
		r.mispredictions.report(p, s.to, distance)
	}
}

// mispredictions words the misprediction findings. One wrong state stays wrong
// until the correction has reached the client, so a run lasts a round trip.
type mispredictions struct {
	ledger *ledger.Ledger
	run    *ledger.Finding
}

func (m *mispredictions) report(p *prediction, server *Checkpoint, distance float64) {
	if !m.run.Continues(server.At.Time) || m.run.Epoch != p.Input.Epoch {
		m.run = m.ledger.Open(record.KindMisprediction, server.At, 500*time.Millisecond)
		m.run.Tick, m.run.Epoch, m.run.Distance = new(p.Input.Tick), p.Input.Epoch, new(0.0)
		m.run.Extend(p.at)
	}
	f := m.run
	f.Extend(server.At)
	f.Count++
	f.EndTick, f.Distance = new(p.Input.Tick), new(max(*f.Distance, distance))
	f.Message = fmt.Sprintf("The client's prediction was off by %s%s at %s %s, so the player was pulled back to the server's position.",
		words.Plural(f.Count, "", "up to "), words.Quantity(*f.Distance, world.LengthUnit(server.Player.Layout)),
		words.Plural(f.Count, "input", "inputs"), words.Range(*f.Tick, *f.EndTick))
}
