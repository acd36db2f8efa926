package snapshots

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// A value jitters once it has flipped in this many snapshots in a row, and for
	// leastJitter. A body that settles against a wall stops sooner.
	leastFlips  = 20
	leastJitter = time.Second
	jitterQuiet = 2 * time.Second
	// MaxListed bounds the entities that a finding lists.
	MaxListed = 16
)

// instant is the snapshot at hand.
type instant struct {
	at   ledger.Moment
	tick int64
	// consecutive says that no snapshot is missing between the one before and this.
	consecutive bool
}

// value is one field of one entity.
type value struct {
	// last is its raw value, and other the one that it had before.
	last, other int64
	// flips counts its changes between just those two, of which the first was at since.
	flips     int64
	since     ledger.Moment
	sinceTick int64
}

// add takes the value in the next snapshot, and reports whether it jitters.
func (v *value) add(raw int64, now *instant) bool {
	switch {
	case raw == v.last && now.consecutive:
		v.flips = 0
		return false
	case raw == v.last:
		// It may have flipped and come back in the snapshots that are missing.
		return false
	case raw != v.other || v.flips == 0:
		v.flips = 0
		v.since = now.at
		v.sinceTick = now.tick
	}
	v.last, v.other = raw, v.last
	v.flips++
	return v.flips >= leastFlips && now.at.Time-v.since.Time >= leastJitter
}

// jitter is the entity_jitter finding of a connection.
type jitter struct {
	finding *ledger.Finding
}

// isQuantity leaves out flags, counters and animation frames, which may alternate by design.
func isQuantity(field *decode.Field) bool {
	return field.Role >= decode.RoleX || field.Kind == decode.KindFloat || field.Scale != 0 || field.Unit != ""
}

func (j *jitter) add(l *ledger.Ledger, t *track, index int, now *instant) {
	field, v := &t.Layout.Fields[index], &t.values[index]
	amplitude := math.Abs(field.Scaled(v.last) - field.Scaled(v.other))
	if !isQuantity(field) || amplitude == 0 || math.IsNaN(amplitude) || math.IsInf(amplitude, 0) {
		return
	}
	if !j.finding.Continues(v.since.Time) {
		j.open(l, t.ID, field, v, amplitude)
	}
	f := j.finding
	if f.EndServerTick == nil || *f.EndServerTick != now.tick {
		f.Count++
		f.EndServerTick = new(now.tick)
		f.Extend(now.at)
	}
	if len(f.Entities) < MaxListed && !slices.Contains(f.Entities, t.ID) {
		f.Entities = append(slices.Clip(f.Entities), t.ID)
	}
}

func (j *jitter) open(l *ledger.Ledger, id int64, field *decode.Field, v *value, amplitude float64) {
	f := l.Open(record.KindEntityJitter, v.since, jitterQuiet)
	f.Dir = new(decode.ServerToClient)
	f.ServerTick = new(v.sinceTick)
	f.Count = v.flips - 1
	f.Field = field.Name
	f.Expected, f.Actual = record.Number(field, v.other), record.Number(field, v.last)
	if field.Role >= decode.RoleX {
		f.Distance = new(amplitude)
	}
	flipping := fmt.Sprintf("The %q of entity %d flips between two values, %s apart,", field.Name, id, words.Quantity(amplitude, field.Unit))
	f.Word = func() string {
		text := fmt.Sprintf("%s in every snapshot: %d times in %s.", flipping, f.Count, words.Duration(f.End-f.Start))
		if others := f.Entities[1:]; len(others) > 0 {
			text += fmt.Sprintf(" Values of %s flip too.", NameEntities(others))
		}
		return text
	}
	j.finding = f
}

// NameEntities returns the like of "entity 7" or "entities 7 and 9".
func NameEntities(ids []int64) string {
	const most = 5
	return words.Plural(len(ids), "entity ", "entities ") + words.ShortList(words.Strings(ids...), most)
}
