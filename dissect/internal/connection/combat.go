package connection

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/replay"
	"github.com/tickscope/tickscope/dissect/internal/shots"
)

// sighted is a simulation with lines of sight; see the dissect package's Rules.
type sighted interface {
	replay.Simulation
	Hidden(eye [3]float64, player decode.Fields) bool
}

// newVictim returns nil if the game cannot tell who is in cover.
func (s *session) newVictim(simulation replay.Simulation) *shots.Victim {
	if _, ok := simulation.(sighted); !ok {
		return nil
	}
	newSimulation := s.config.NewSimulation
	return &shots.Victim{
		Ledger: &s.Ledger, EventsSeen: s.events[decode.ServerToClient].Seen,
		// The session's own simulation has moved on by the time of the call.
		Hidden: func(settings *decode.Settings, eye [3]float64, player decode.Fields) bool {
			fresh, ok := newSimulation().(sighted)
			if !ok || fresh.Configure(*settings) != nil {
				return false
			}
			return fresh.Hidden(eye, player)
		},
	}
}

// addCombat takes the first copy of an event, in case it reports or judges a shot.
func (s *session) addCombat(in *incoming, event *decode.Event) {
	switch {
	case in.dir == decode.ClientToServer && event.Shot != nil:
		s.shots.AddShot(event, in.at, s.settings)
		if in.HasPrediction {
			s.replayer.AddShot(event.ID, min(event.Shot.Tick, in.Prediction.Input.Tick), s.settings)
		}
	case in.dir == decode.ServerToClient && event.Verdict != nil:
		s.shots.AddVerdict(event.Verdict, in.at, s.settings)
		if s.victim != nil && event.AffectsPlayer && event.Verdict.Result == decode.ShotHit {
			s.victim.AddHit(event, in.at, s.settings)
		}
	}
}
