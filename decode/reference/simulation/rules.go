package simulation

import (
	"math"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game/referee"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

var _ dissect.Rules = (*simulation)(nil)

func playerOf(fields decode.Fields) (player sim.Player, ok bool) {
	if len(fields.Raw) != wire.PlayerWidth {
		return player, false
	}
	return (*wire.PlayerValues)(fields.Raw).Player(), true
}

func eventOf(event *decode.Event) (effect wire.Event, ok bool) {
	kind, ok := wire.EventKindNamed(event.Name)
	return wire.NewEvent(kind, "", event.Fields.Raw...), ok
}

func (s *simulation) Check(claim *decode.Claim) []record.FailedCheck {
	from, fromOK := playerOf(claim.From)
	to, toOK := playerOf(claim.To)
	if s.rules == nil || !fromOK || !toOK || claim.Ticks < 1 {
		return nil
	}
	own := referee.Claim{From: from, To: to, Ticks: claim.Ticks, Fired: claim.Fired, ShotGaps: claim.ShotGaps}
	for i := range claim.Events {
		effect, ok := eventOf(&claim.Events[i])
		if !ok {
			return nil
		}
		own.Events = append(own.Events, effect)
	}
	return referee.Check(s.rules, &own)
}

func (s *simulation) Hidden(eye [3]float64, fields decode.Fields) bool {
	var from sim.Vec
	for axis, metres := range eye {
		from[axis] = int64(math.Round(metres * sim.Metre))
	}
	// A player who is dead on its own screen has not reached safety.
	player, ok := playerOf(fields)
	return ok && s.rules != nil && player.Health > 0 && s.rules.Hidden(from, player.Body())
}
