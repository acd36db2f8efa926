package worlds

import (
	"fmt"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/internal/snapshots"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// dispute is a time in which the clients of a pair disagree about an entity.
type dispute struct {
	entity     int64
	start, end [2]ledger.Moment
	// seenAt is the last tick at which they did, and ticks counts those compared.
	firstTick, seenAt, ticks int64
}

func momentsOf(v views) [2]ledger.Moment { return [2]ledger.Moment{v[0].At, v[1].At} }

func (d *dispute) extend(v views) {
	d.end = momentsOf(v)
	d.seenAt = v[0].Tick
	d.ticks++
}

// verdictSort is what is wrong. A finding is worded after the highest that it has.
type verdictSort uint8

const (
	driftedUnblamed verdictSort = iota
	haunted
	drifted
)

// verdict says that one client's world is wrong.
type verdict struct {
	wrong      *client
	start, end ledger.Moment
	// firstTick to lastTick is its span, in which ticks were compared.
	firstTick, lastTick, ticks int64
	entities                   []int64

	// The rest is about its weightiest dispute: over entity, with the connection right.
	sort     verdictSort
	weight   float64
	entity   int64
	right    int
	evidence []ledger.Moment
	detail   string
	field    string
	distance *float64
}

func (p *pair) verdictOn(d *dispute, side int) *verdict {
	return &verdict{
		wrong: p.clients[side], start: d.start[side], end: d.end[side],
		firstTick: d.firstTick, lastTick: d.seenAt, ticks: d.ticks, entities: []int64{d.entity},
		entity: d.entity, right: p.clients[1-side].ledger.Conn, evidence: []ledger.Moment{d.start[1-side]},
	}
}

// merged returns one verdict for two against the same client, of which the first may be nil.
func merged(a, b *verdict) *verdict {
	if a == nil {
		return b
	}
	both := *a
	if b.sort > a.sort || (b.sort == a.sort && b.weight > a.weight) {
		both = *b
	}
	both.start, both.end = a.start, a.end
	if b.start.Frame < a.start.Frame {
		both.start = b.start
	}
	if b.end.Frame > a.end.Frame {
		both.end = b.end
	}
	both.firstTick = min(a.firstTick, b.firstTick)
	both.lastTick = max(a.lastTick, b.lastTick)
	both.ticks = max(a.ticks, b.ticks)
	ids := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.entities, b.entities))))
	both.entities = ids[:min(len(ids), snapshots.MaxListed)]
	return &both
}

func (v *verdict) finding(l *ledger.Ledger) *ledger.Finding {
	f := l.Joint(record.KindStateMismatch, v.start, append(slices.Clip(v.evidence), v.end)...)
	f.Dir = new(decode.ServerToClient)
	f.ServerTick, f.EndServerTick = new(v.firstTick), new(v.lastTick)
	f.Count = v.ticks
	f.Entities = v.entities
	f.Others = []int{v.right}
	f.Field = v.field
	f.Distance = v.distance
	// That the other client should still see the entity is a conclusion from distances.
	f.Inferred = v.sort == haunted
	f.Message = v.detail
	if v.sort != haunted || len(v.entities) > 1 {
		f.Message = fmt.Sprintf("At ticks %s, this client's %s %s from what connection %d was given. %s", words.Range(v.firstTick, v.lastTick),
			snapshots.NameEntities(v.entities), words.Plural(len(v.entities), "differs", "differ"), v.right, v.detail)
	}
	return f
}
