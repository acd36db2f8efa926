// Package statediff lists what is in a snapshot, and what differs between two.
package statediff

import (
	"fmt"
	"path"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/smoothing"
)

// Body is the client's own player, or an entity.
type Body struct {
	// Name is "player", or the like of "entity 3".
	Name string
	// Player is set on the player, and Own on an entity that lists it again.
	Player, Own bool
	ID          int64
	Pos         *record.Position
	Fields      decode.Fields
	// Entity is the one that [Distinct] has folded into the player, or nil.
	Entity *Body
}

// Bodies returns a snapshot's player, and then its entities.
func Bodies(snapshot *record.Snapshot) []Body {
	var bodies []Body
	if p := snapshot.Player; p != nil {
		bodies = append(bodies, Body{Name: "player", Player: true, Pos: p.Pos, Fields: p.Fields})
	}
	for _, e := range snapshot.Entities {
		bodies = append(bodies, Body{
			Name: nameOf(e), Own: smoothing.IsOwn(snapshot, &e), ID: e.ID, Pos: e.Pos, Fields: e.Fields,
		})
	}
	return bodies
}

// Distinct is like [Bodies], but folds the player's own entity into the player.
// Of several that stand on the player's spot, only an exact copy is taken for it.
func Distinct(snapshot *record.Snapshot) []Body {
	bodies := Bodies(snapshot)
	if snapshot.Player == nil {
		return bodies
	}
	var copies, onTheSpot []int
	for i := 1; i < len(bodies); i++ {
		if bodies[i].Own {
			onTheSpot = append(onTheSpot, i)
		}
		if isCopy(bodies[i], bodies[0]) {
			copies = append(copies, i)
		}
	}
	candidates := copies
	if len(copies) == 0 {
		candidates = onTheSpot
	}
	if len(candidates) != 1 {
		return bodies
	}
	place := candidates[0]
	own := bodies[place]
	bodies[0].Name += " (" + own.Name + ")"
	bodies[0].Entity = &own
	return slices.Delete(bodies, place, place+1)
}

func isCopy(entity, player Body) bool {
	sameSpot := entity.Own || player.Pos == nil
	return sameSpot && entity.Fields.Layout == player.Fields.Layout && slices.Equal(entity.Fields.Raw, player.Fields.Raw)
}

// nameOf gives an entity's number, and its node's name where an engine has one.
func nameOf(e record.Entity) string {
	if e.Fields.IsZero() || e.Fields.Layout.Fields[0].Name != "node" || e.Fields.TextAt(0) == "" {
		return fmt.Sprintf("entity %d", e.ID)
	}
	return fmt.Sprintf("%d %s", e.ID, path.Base(e.Fields.TextAt(0)))
}

// Kind is how a body differs.
type Kind uint8

// The kinds. A body that has changed its layout counts as added.
const (
	Added Kind = iota
	Changed
	Removed
)

// Difference is one body that differs.
type Difference struct {
	Name string
	Kind Kind
	// Fields holds the places of a changed body's fields that differ.
	Fields      []int
	Before, Now decode.Fields
}

// Compare returns the bodies that were added or changed, and then the removed ones.
func Compare(before, now *record.Snapshot) []Difference {
	oldBodies := Bodies(before)
	unmatched := map[string]decode.Fields{}
	for _, body := range oldBodies {
		unmatched[body.Name] = body.Fields
	}

	var differences []Difference
	for _, body := range Bodies(now) {
		old, existed := unmatched[body.Name]
		delete(unmatched, body.Name)
		if !existed || old.Layout != body.Fields.Layout {
			differences = append(differences, Difference{Name: body.Name, Kind: Added, Now: body.Fields})
		} else if fields := changedFields(old, body.Fields); fields != nil {
			differences = append(differences, Difference{Name: body.Name, Kind: Changed, Fields: fields, Before: old, Now: body.Fields})
		}
	}
	for _, body := range oldBodies {
		if _, gone := unmatched[body.Name]; gone {
			differences = append(differences, Difference{Name: body.Name, Kind: Removed, Before: body.Fields})
		}
	}
	return differences
}

// changedFields counts a value that has become known, but not one that has become unknown.
func changedFields(before, now decode.Fields) []int {
	var changed []int
	for i := range now.Raw {
		same := before.Known(i) && now.Raw[i] == before.Raw[i] && now.TextAt(i) == before.TextAt(i)
		if now.Known(i) && !same {
			changed = append(changed, i)
		}
	}
	return changed
}
