package shots

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// verdict is the server's judgement of a shot, and where the capture has it.
type verdict struct {
	decode.Verdict
	at ledger.Moment
}

// addTo completes a shot's record.
func (v *verdict) addTo(rec *record.Shot, settings *decode.Settings) {
	rec.VerdictFrame = v.at.Frame
	rec.ServerTick = new(v.ServerTick)
	if v.HasPositions {
		rec.TestedPos = finiteOrNil(v.Tested)
		rec.TargetPos = finiteOrNil(v.Current)
	}
	hitOnScreen := rec.Target != nil
	rec.Outcome = v.outcome(hitOnScreen)
	if rec.Outcome == record.ShotHit {
		rec.Victim = new(v.Target)
	}

	serverRewound := !settings.ClientAuthority && v.Result != decode.ShotRefused
	if serverRewound && settings.TickRate > 0 {
		rec.Rewind = new(words.Milliseconds(v.rewind(settings)))
		rec.RewindError = new(words.Milliseconds(durationOf(v.TestedTick-rec.ViewTick, settings)))
	}
}

func (v *verdict) outcome(hitOnScreen bool) record.ShotOutcome {
	switch {
	case v.Result == decode.ShotHit:
		return record.ShotHit
	case v.Result == decode.ShotTargetGone:
		return record.ShotTargetGone
	case v.Result == decode.ShotRefused:
		return record.ShotRefused
	case hitOnScreen:
		return record.ShotDenied
	default:
		return record.ShotMiss
	}
}

// rewind returns how old the world was that the server tested.
func (v *verdict) rewind(settings *decode.Settings) time.Duration {
	return durationOf(float64(v.ServerTick)-v.TestedTick, settings)
}

func durationOf(ticks float64, settings *decode.Settings) time.Duration {
	return time.Duration(ticks / settings.TickRate * float64(time.Second))
}

func finiteOrNil(pos record.Position) *record.Position {
	if !pos.Finite() {
		return nil
	}
	return &pos
}
