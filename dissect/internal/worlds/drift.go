package worlds

import (
	"fmt"
	"math"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/internal/snapshots"
	"github.com/tickscope/tickscope/internal/stream/world"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// Two new values are far apart beyond this many steps. Rounding to a coarser
	// grid, or a value that is one update old, comes to a step at most.
	farSteps = 2
	// They must be so at leastFar ticks, without agreeing in between.
	leastFar = 5
	// One path is rougher than the other if its steps vary this many times as much.
	rougher = 2
)

// drift is a time in which two clients have one entity in different places.
type drift struct {
	dispute
	// far counts the ticks at which the difference was more than rounding or delay can explain.
	far   int
	worst struct {
		distance float64
		tick     int64
		at       [2]ledger.Moment
		layout   *decode.Layout
		axis     int
	}

	// The rest is evidence of which client is wrong. last has the entity at the last tick compared.
	last [2]ledger.Placed
	// summed says that a client got positions as differences.
	summed [2]bool
	// backed counts the ticks at which a third client had exactly the same.
	backed    [2]int
	roughness [2]float64
	// jump is how the dispute ended, if one client leapt to where the other had the entity.
	jump *jump
}

type jump struct {
	side int
	tick int64
	full bool
}

func movesAlike(e [2]*ledger.Placed) bool {
	return e[0].Pos == e[1].Pos && e[0].Step != [3]float64{} && e[1].Step != [3]float64{}
}

// farApart compares the axes on which both clients have just got a new value.
func farApart(e [2]*ledger.Placed) (axis int, far bool) {
	var pace float64
	for _, placed := range e {
		pace = max(pace, snapshots.Distance(placed.Step, [3]float64{}))
	}
	for axis := range e[0].Pos {
		bothNew := e[0].Step[axis] != 0 && e[1].Step[axis] != 0
		if bothNew && math.Abs(e[0].Pos[axis]-e[1].Pos[axis]) > farSteps*pace {
			return axis, true
		}
	}
	return 0, false
}

func (p *pair) trackDrift(e [2]*ledger.Placed, v views) {
	id := e[0].ID
	d := p.drifts[id]
	if e[0].Pos == e[1].Pos {
		if d != nil {
			d.noteJump(e, v)
		}
		return
	}
	if d == nil {
		if !p.shares(id) {
			return
		}
		d = &drift{dispute: dispute{entity: id, start: momentsOf(v), firstTick: v[0].Tick}, last: [2]ledger.Placed{*e[0], *e[1]}}
		p.drifts[id] = d
	}
	d.extend(v)
	for side, placed := range e {
		d.summed[side] = d.summed[side] || v[side].Summed
		d.roughness[side] += snapshots.Distance(placed.Step, d.last[side].Step)
		d.last[side] = *placed
	}
	axis, far := farApart(e)
	if far {
		d.far++
		for side, placed := range e {
			if p.clients[side].isBacked(placed, v[side]) {
				d.backed[side]++
			}
		}
	}
	if distance := snapshots.Distance(e[0].Pos, e[1].Pos); far && distance > d.worst.distance {
		d.worst.distance = distance
		d.worst.tick = v[0].Tick
		d.worst.at = momentsOf(v)
		d.worst.layout = e[0].Layout
		d.worst.axis = axis
	}
}

// isBacked reports whether another client has an entity exactly where this one has.
func (cl *client) isBacked(e *ledger.Placed, view *ledger.View) bool {
	for _, p := range cl.pairs {
		if other := p.partnerOf(cl).viewAt(view.Tick, view.At.Time); other != nil {
			if same := entityOf(other.View, e.ID); same != nil && same.Pos == e.Pos {
				return true
			}
		}
	}
	return false
}

// noteJump takes the first tick at which the two agree again.
func (d *drift) noteJump(e [2]*ledger.Placed, v views) {
	var moved [2]float64
	for side, placed := range e {
		moved[side] = snapshots.Distance(placed.Pos, d.last[side].Pos)
	}
	const clearly = 3
	for side := range moved {
		if moved[side] > clearly*moved[1-side] {
			d.jump = &jump{side: side, tick: v[side].Tick, full: v[side].Full}
		}
	}
}

// blame returns the client that is wrong, and why. The reason is empty if nothing tells.
func (d *drift) blame() (side int, reason string) {
	if j := d.jump; j != nil && j.full {
		return j.side, fmt.Sprintf("The full snapshot at tick %d puts it right, with a jump.", j.tick)
	}
	for side := range d.backed {
		if d.backed[side] > 0 && d.backed[1-side] == 0 {
			return 1 - side, "A third client agrees with the other connection."
		}
	}
	for side := range d.summed {
		if d.summed[side] && !d.summed[1-side] {
			return side, "Only this connection adds up its positions from differences."
		}
	}
	if j := d.jump; j != nil {
		return j.side, fmt.Sprintf("At tick %d it jumps to where the other connection has it.", j.tick)
	}
	for side := range d.roughness {
		if d.roughness[side] > rougher*d.roughness[1-side] {
			return side, "Its path is much rougher here, so this connection is likely the wrong one."
		}
	}
	return 1, ""
}

// judgeDrift returns one verdict or none.
func (p *pair) judgeDrift(d *drift) []*verdict {
	if d.far < leastFar || p.relation == strangers {
		return nil
	}
	side, reason := d.blame()
	v := p.verdictOn(&d.dispute, side)
	v.sort = drifted
	v.weight = d.worst.distance
	v.distance = new(d.worst.distance)
	v.evidence = append(v.evidence, d.worst.at[:]...)
	if i := d.worst.layout.WithRole(decode.RoleX + decode.Role(d.worst.axis)); i >= 0 {
		v.field = d.worst.layout.Fields[i].Name
	}
	if reason == "" {
		v.sort = driftedUnblamed
		reason = "The capture does not show which of the two is wrong."
	}
	v.detail = fmt.Sprintf("Entity %d is %s off at tick %d. %s", d.entity, words.Quantity(d.worst.distance, world.LengthUnit(d.worst.layout)), d.worst.tick, reason)
	return []*verdict{v}
}
