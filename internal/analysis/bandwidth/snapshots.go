package bandwidth

import (
	"cmp"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream"
	"github.com/tickscope/tickscope/internal/stream/world"
)

// repeatedValue is a value that a snapshot sent though it had not changed.
type repeatedValue struct {
	owner owner
	name  string
	// found says that its bits have been counted.
	found bool
}

func compareOwners(a, b owner) int {
	return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.entity, b.entity))
}

// snapshots finds the values that were sent though unchanged, and those that
// deltas left out.
type snapshots struct {
	previous *world.State

	// playerGroup holds the client's own state: the group whose fields have
	// matched the most of a player's changes.
	playerGroup   pathID
	playerMatches int

	// repeated holds those of the current packet.
	repeated []repeatedValue
	omitted  omitted
	// deltaBits is the size of the entities in delta snapshots.
	deltaBits int64
}

// add takes a packet from the server. parts is nil outside the span.
func (s *snapshots) add(reader *stream.Reader, packet *decode.Packet, parts *split) {
	s.repeated = s.repeated[:0]
	delta := false
	for i := range packet.Snapshots {
		snapshot := &packet.Snapshots[i]
		base := s.previous
		state := reader.Rebuild(snapshot)
		s.previous = state
		if parts == nil {
			continue
		}
		if snapshot.BaselineBy != decode.NoBaseline {
			base = reader.Baseline(state)
			delta = true
			s.omitted.add(snapshot, state)
		}
		if snapshot.HasPlayer {
			s.findPlayer(&snapshot.Player, parts)
		}
		if base != nil {
			s.findRepeated(snapshot, base)
		}
	}
	if parts != nil && len(packet.Snapshots) > 0 {
		s.addPieces(parts, delta)
	}
}

// deltas calls visit for the player and for each entity that a snapshot changes.
func deltas(snapshot *decode.Snapshot, visit func(owner, *decode.EntityDelta)) {
	if snapshot.HasPlayer {
		visit(owner{kind: ownerPlayer}, &snapshot.Player)
	}
	for i := range snapshot.Entities {
		if delta := &snapshot.Entities[i]; !delta.Removed {
			visit(owner{ownerEntity, delta.ID}, delta)
		}
	}
}

// valuesOf returns the player's or an entity's values in a state.
func valuesOf(state *world.State, who owner) decode.Fields {
	if who.kind == ownerPlayer {
		return state.Player(nil)
	}
	return state.Entity(who.entity)
}

func (s *snapshots) findRepeated(snapshot *decode.Snapshot, base *world.State) {
	deltas(snapshot, func(who owner, delta *decode.EntityDelta) {
		before := valuesOf(base, who)
		if before.Layout != delta.Layout {
			return
		}
		for c := range delta.Changes {
			change := &delta.Changes[c]
			i := change.Field
			same := before.Known(i) && before.Raw[i] == world.Changed(before.Raw[i], change)
			if same && before.TextAt(i) == change.Text {
				s.repeated = append(s.repeated, repeatedValue{owner: who, name: delta.Layout.Fields[i].Name})
			}
		}
	})
}

func (s *snapshots) findPlayer(player *decode.EntityDelta, parts *split) {
	if len(player.Changes) <= s.playerMatches {
		return
	}
	matches := map[int]int{}
	for i := range parts.tree.Nodes {
		node := &parts.tree.Nodes[i]
		if node.Group || parts.places[i].owner.kind != ownerNone || player.Layout.Index(node.Name) < 0 {
			continue
		}
		for group := parts.places[i].parent; group >= 0; group = parts.places[group].parent {
			matches[int(group)]++
		}
	}
	// Backwards, so that of two groups that tie the inner one wins.
	for group := len(parts.places) - 1; group >= 0; group-- {
		if n := min(matches[group], len(player.Changes)); n > s.playerMatches {
			s.playerGroup, s.playerMatches = parts.places[group].path, n
		}
	}
}

func (s *snapshots) addPieces(parts *split, delta bool) {
	slices.SortFunc(s.repeated, func(a, b repeatedValue) int { return compareOwners(a.owner, b.owner) })
	var current owner
	var repeated []repeatedValue
	for i := range parts.pieces {
		p := &parts.pieces[i]
		if p.owner.kind == ownerNone && s.isPlayer(parts.table, p.path) {
			p.owner.kind = ownerPlayer
		}
		f := &parts.table.fields[p.path]
		switch p.owner.kind {
		case ownerNone:
			continue
		case ownerPlayer:
			f.ofPlayer.add(p.bits, 1)
		case ownerEntity:
			f.ofEntity.add(p.bits, 1)
		}
		if delta {
			s.deltaBits += p.bits
		}
		if p.owner != current {
			current = p.owner
			repeated = s.repeatedBy(current)
		}
		if claim(repeated, f.name) {
			f.unchanged.add(p.bits, 1)
		}
	}
}

func (s *snapshots) repeatedBy(who owner) []repeatedValue {
	first, _ := slices.BinarySearchFunc(s.repeated, who, func(v repeatedValue, who owner) int { return compareOwners(v.owner, who) })
	end := first
	for end < len(s.repeated) && s.repeated[end].owner == who {
		end++
	}
	return s.repeated[first:end]
}

// claim reports whether a value of this name is still to be found, and marks it.
func claim(values []repeatedValue, name string) bool {
	for i := range values {
		if value := &values[i]; !value.found && value.name == name {
			value.found = true
			return true
		}
	}
	return false
}

func (s *snapshots) isPlayer(table *fieldTable, field pathID) bool {
	for ; field != 0; field = table.fields[field].parent {
		if field == s.playerGroup {
			return true
		}
	}
	return false
}

func (s *snapshots) finish(table *fieldTable, t *totals) {
	t.deltas.add(s.deltaBits, s.deltaBits+s.omitted.bits(table))
}
