// Package shots follows each shot from the shooter's report to the server's
// verdict, and each hit to the moment at which it showed on the victim's screen.
package shots

import (
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream/world"
)

const (
	// verdictWait is as long as an event waits for its ack.
	verdictWait = 15 * time.Second
	// maxOpen bounds the shots and the verdicts that wait for each other.
	maxOpen = 256
)

// shot is the client's account of a shot, and where the capture has it.
type shot struct {
	decode.Shot
	at         ledger.Moment
	lengthUnit string
}

// Tracker follows the shots of one session's player.
type Tracker struct {
	Ledger *ledger.Ledger

	open []shot
	// verdicts holds those that may be about this player's shots.
	verdicts []verdict
	denied   deniedHits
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
		oldest := &t.open[0]
		t.conclude(oldest, t.findVerdict(oldest, settings), settings)
		t.open = slices.Delete(t.open, 0, 1)
	}
	t.open = append(t.open, shot{Shot: *event.Shot, at: at, lengthUnit: world.LengthUnit(event.Fields.Layout)})
	if player, known := playerOf(settings); known {
		t.Ledger.Tell(&ledger.Fact{Shooter: player, Shot: event.Shot.Tick, At: at, Eye: event.Shot.Eye})
	}
}

// AddVerdict takes the first copy of a server's event that judges anyone's shot.
func (t *Tracker) AddVerdict(v *decode.Verdict, at ledger.Moment, settings *decode.Settings) {
	if player, known := playerOf(settings); known && player != v.Shooter {
		return
	}
	t.verdicts = appendBounded(t.verdicts, verdict{Verdict: *v, at: at}, maxOpen)
}

// Settle writes the shots that have a verdict or have waited long enough, or all if force is set.
func (t *Tracker) Settle(settings *decode.Settings, force bool) {
	stillOpen := t.open[:0]
	for i := range t.open {
		s := &t.open[i]
		place := t.findVerdict(s, settings)
		if place >= 0 || force || t.timedOut(s.at) {
			t.conclude(s, place, settings)
		} else {
			stillOpen = append(stillOpen, *s)
		}
	}
	t.open = stillOpen
	t.verdicts = slices.DeleteFunc(t.verdicts, func(v verdict) bool { return t.timedOut(v.at) })
}

// OldestOwed returns the earliest time of a shot that waits for its verdict.
func (t *Tracker) OldestOwed() time.Duration {
	oldest := ledger.Never
	for i := range t.open {
		oldest = min(oldest, t.open[i].at.Time)
	}
	return oldest
}

func (t *Tracker) timedOut(since ledger.Moment) bool { return t.Ledger.Now-since.Time > verdictWait }

// findVerdict returns the place of the verdict on a shot, or -1 if there is none so far.
func (t *Tracker) findVerdict(s *shot, settings *decode.Settings) int {
	player, known := playerOf(settings)
	if !known {
		return -1
	}
	return slices.IndexFunc(t.verdicts, func(v verdict) bool { return v.Shooter == player && v.Tick == s.Tick })
}

// conclude writes a shot's record, and uses up its verdict if it has one.
func (t *Tracker) conclude(s *shot, verdictPlace int, settings *decode.Settings) {
	rec := &record.Shot{
		Header: t.Ledger.Header(record.TypeShot, s.at), Tick: s.Tick, Eye: finiteOrNil(s.Eye),
		View: s.View, ViewTick: s.ViewTick, Outcome: record.ShotUnknown,
	}
	if s.HasTarget {
		rec.Target = new(s.Target)
		rec.SeenPos = finiteOrNil(s.Seen)
	}
	if verdictPlace >= 0 {
		v := t.verdicts[verdictPlace]
		t.verdicts = slices.Delete(t.verdicts, verdictPlace, verdictPlace+1)
		v.addTo(rec, settings)
		if rec.Outcome == record.ShotDenied {
			t.denied.report(t.Ledger, rec, s, v.at)
		}
	}
	if t.Ledger.Wants.Shot {
		t.Ledger.Emit(rec)
	}
}
