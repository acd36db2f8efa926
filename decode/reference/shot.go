package reference

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// translateShot adds what an event says about a shot. What earlier events of the
// packet point to stays valid if the storage moves.
func (d *decoder) translateShot(dir decode.Direction, event *wire.Event, out *decode.Event) {
	switch {
	case event.Kind == wire.EventShoot && dir == decode.ClientToServer:
		shot := event.Shot()
		d.shots = append(d.shots, decode.Shot{
			Tick: shot.Tick, Eye: wire.InMetres(shot.Eye), View: shot.Mode.String(), ViewTick: shot.View.Ticks(),
			Target: shot.Target, Seen: wire.InMetres(shot.Seen.Pos), HasTarget: shot.Target != 0,
		})
		out.Shot = &d.shots[len(d.shots)-1]
	case event.Kind == wire.EventHit:
		hit := event.Hit()
		out.Verdict = d.verdict(decode.Verdict{Shooter: hit.Shooter, Tick: hit.Shot, Target: hit.Victim, Result: decode.ShotHit}, &hit.Test)
	case event.Kind == wire.EventMiss:
		miss := event.Miss()
		out.Verdict = d.verdict(decode.Verdict{Shooter: miss.Shooter, Tick: miss.Shot, Target: miss.Target, Result: resultOf(miss.Reason)}, &miss.Test)
	}
}

func resultOf(reason wire.MissReason) decode.ShotResult {
	switch reason {
	case wire.MissAim:
		return decode.ShotMissed
	case wire.MissGone:
		return decode.ShotTargetGone
	default:
		return decode.ShotRefused
	}
}

func (d *decoder) verdict(v decode.Verdict, test *wire.Test) *decode.Verdict {
	v.ServerTick, v.TestedTick = test.ServerTick, test.View.Ticks()
	v.Tested, v.Current, v.HasPositions = wire.InMetres(test.Pos), wire.InMetres(test.Now), test.Pos != sim.Vec{}
	d.verdicts = append(d.verdicts, v)
	return &d.verdicts[len(d.verdicts)-1]
}
