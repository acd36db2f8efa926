// Package shots follows each shot from the shooter's report to the server's
// verdict, and each hit to the moment at which it showed on the victim's screen.
package shots

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream/world"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// verdictWait is as long as an event waits for its ack.
	verdictWait = 15 * time.Second
	maxOpen     = 256
	// deniedQuiet joins the denied shots of one exchange of fire.
	deniedQuiet = time.Second
)

type shot struct {
	decode.Shot
	at   ledger.Moment
	unit string
}

type verdict struct {
	decode.Verdict
	at ledger.Moment
}

// Tracker follows the shots of one session's player.
type Tracker struct {
	Ledger *ledger.Ledger

	open []shot
	// verdicts holds those that may be about this player's shots.
	verdicts []verdict

	denied      *ledger.Finding
	firstDenied string
}

func playerOf(settings *decode.Settings) (entity int64, known bool) {
	if settings == nil {
		return 0, false
	}
	return settings.PlayerEntity, settings.HasPlayerEntity
}

// AddShot takes the first copy of a client's event that reports a shot.
func (t *Tracker) AddShot(event *decode.Event, at ledger.Moment, settings *decode.Settings) {
	if len(t.open) == maxOpen {
		t.settle(&t.open[0], settings, true)
		t.open = slices.Delete(t.open, 0, 1)
	}
	t.open = append(t.open, shot{*event.Shot, at, world.LengthUnit(event.Fields.Layout)})
	if entity, known := playerOf(settings); known {
		t.Ledger.Tell(&ledger.Fact{Shooter: entity, Shot: event.Shot.Tick, At: at, Eye: event.Shot.Eye})
	}
}

// AddVerdict takes the first copy of a server's event that judges anyone's shot.
func (t *Tracker) AddVerdict(v *decode.Verdict, at ledger.Moment, settings *decode.Settings) {
	if entity, known := playerOf(settings); known && entity != v.Shooter {
		return
	}
	if len(t.verdicts) == maxOpen {
		t.verdicts = slices.Delete(t.verdicts, 0, 1)
	}
	t.verdicts = append(t.verdicts, verdict{*v, at})
}

// Settle writes the shots that have a verdict or have waited long enough, or all if force is set.
func (t *Tracker) Settle(settings *decode.Settings, force bool) {
	t.open = slices.DeleteFunc(t.open, func(s shot) bool {
		return t.settle(&s, settings, force || t.Ledger.Now-s.at.Time > verdictWait)
	})
	t.verdicts = slices.DeleteFunc(t.verdicts, func(v verdict) bool { return t.Ledger.Now-v.at.Time > verdictWait })
}

func (t *Tracker) settle(s *shot, settings *decode.Settings, force bool) (settled bool) {
	entity, known := playerOf(settings)
	i := slices.IndexFunc(t.verdicts, func(v verdict) bool { return known && v.Shooter == entity && v.Tick == s.Tick })
	if i < 0 && !force {
		return false
	}
	rec := &record.Shot{
		Header: t.Ledger.Header(record.TypeShot, s.at), Tick: s.Tick, Eye: position(s.Eye, true), Outcome: record.ShotUnknown,
		View: s.View, ViewTick: s.ViewTick, SeenPos: position(s.Seen, s.HasTarget),
	}
	if s.HasTarget {
		rec.Target = new(s.Target)
	}
	if i >= 0 {
		v := t.verdicts[i]
		t.verdicts = slices.Delete(t.verdicts, i, i+1)
		if v.complete(rec, settings); rec.Outcome == record.ShotDenied {
			t.reportDenied(rec, s, v.at)
		}
	}
	if t.Ledger.Wants.Shot {
		t.Ledger.Emit(rec)
	}
	return true
}

func position(pos record.Position, known bool) *record.Position {
	if !known || !pos.Finite() {
		return nil
	}
	return &pos
}

// complete adds the verdict to a shot's record.
func (v *verdict) complete(rec *record.Shot, settings *decode.Settings) {
	rec.VerdictFrame, rec.ServerTick = v.at.Frame, new(v.ServerTick)
	rec.TestedPos, rec.TargetPos = position(v.Tested, v.HasPositions), position(v.Current, v.HasPositions)
	switch {
	case v.Result == decode.ShotHit:
		rec.Outcome, rec.Victim = record.ShotHit, new(v.Target)
	case v.Result == decode.ShotTargetGone:
		rec.Outcome = record.ShotTargetGone
	case v.Result == decode.ShotRefused:
		rec.Outcome = record.ShotRefused
	case rec.Target != nil:
		rec.Outcome = record.ShotDenied
	default:
		rec.Outcome = record.ShotMiss
	}
	if !settings.ClientAuthority && settings.TickRate > 0 && v.Result != decode.ShotRefused {
		rec.Rewind = new(words.Milliseconds(v.age(settings)))
		rec.RewindError = new(words.Milliseconds(lasting(v.TestedTick-rec.ViewTick, settings)))
	}
}

// age returns how old the world was that the server tested.
func (v *verdict) age(settings *decode.Settings) time.Duration {
	return lasting(float64(v.ServerTick)-v.TestedTick, settings)
}

func lasting(ticks float64, settings *decode.Settings) time.Duration {
	return time.Duration(ticks / settings.TickRate * float64(time.Second))
}

func (t *Tracker) reportDenied(rec *record.Shot, s *shot, judged ledger.Moment) {
	if !t.denied.Continues(s.at.Time) {
		f := t.Ledger.Open(record.KindHitDenied, s.at, deniedQuiet)
		f.Tick, f.EndTick, f.RewindError = new(rec.Tick), new(rec.Tick), rec.RewindError
		t.denied = f
		t.firstDenied = fmt.Sprintf("The shot of input %d hit entity %d on the shooter's screen and missed on the server%s", rec.Tick, *rec.Target, describeRewind(rec))
		if rec.SeenPos != nil && rec.TestedPos != nil {
			f.Distance = new(rec.SeenPos.Distance(*rec.TestedPos))
			t.firstDenied += fmt.Sprintf("; it had the target %s from where the shooter saw it", words.Quantity(*f.Distance, s.unit))
		}
	}
	f := t.denied
	f.Extend(s.at)
	f.Extend(judged)
	f.Count++
	f.Tick, f.EndTick = new(min(*f.Tick, rec.Tick)), new(max(*f.EndTick, rec.Tick))
	f.Message = t.firstDenied + words.More(f.Count-1) + "."
}

func describeRewind(rec *record.Shot) string {
	if rec.Rewind == nil {
		return ""
	}
	rewound := fmt.Sprintf(", which rewound %.0f ms", *rec.Rewind)
	switch off := math.Round(*rec.RewindError); {
	case off > 0:
		return fmt.Sprintf("%s, %.0f ms short of the shooter's view", rewound, off)
	case off < 0:
		return fmt.Sprintf("%s, to %.0f ms before the shooter's view", rewound, -off)
	}
	return rewound + ", right to the shooter's view"
}
