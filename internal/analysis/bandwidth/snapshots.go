package bandwidth

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream"
	"github.com/tickscope/tickscope/internal/stream/world"
)

// valueKey names a field of one entity, or of any if entity is left 0.
type valueKey struct {
	owner owner
	name  string
}

// snapshots finds the values that were sent though unchanged, and those that
// deltas left out.
type snapshots struct {
	previous *world.State

	// playerGroup holds the client's own state: the group whose fields have
	// matched the most of a player's changes.
	playerGroup   pathID
	playerMatches int

	// repeated counts the values of the current packet that did not change.
	repeated map[valueKey]int
	// sizes holds each field's bits as sent, and omitted how often deltas left it out.
	sizes   tally[valueKey]
	omitted map[valueKey]int64
	// deltaBits is the size of the entities in delta snapshots.
	deltaBits int64
}

func (s *snapshots) restart() {
	s.previous = nil
	if s.sizes == nil {
		s.repeated = map[valueKey]int{}
		s.sizes = tally[valueKey]{}
		s.omitted = map[valueKey]int64{}
	}
}

// add takes a packet from the server. parts is nil outside the span.
func (s *snapshots) add(reader *stream.Reader, packet *decode.Packet, parts *split, b *breakdowns) {
	clear(s.repeated)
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
			s.countOmitted(snapshot, state)
		}
		if snapshot.HasPlayer {
			s.findPlayer(&snapshot.Player, parts)
		}
		if base != nil {
			s.findRepeated(snapshot, base)
		}
	}
	if parts != nil && len(packet.Snapshots) > 0 {
		s.addPieces(parts, delta, b)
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

func (s *snapshots) findRepeated(snapshot *decode.Snapshot, base *world.State) {
	deltas(snapshot, func(who owner, delta *decode.EntityDelta) {
		before := base.Player(nil)
		if who.kind == ownerEntity {
			before = base.Entity(who.entity)
		}
		for _, change := range delta.Changes {
			i := change.Field
			same := before.Layout == delta.Layout && before.Known(i) && before.Raw[i] == world.Changed(before.Raw[i], &change)
			if same && before.TextAt(i) == change.Text {
				s.repeated[valueKey{who, delta.Layout.Fields[i].Name}]++
			}
		}
	})
}

// countOmitted counts the values, other than zeros, that a full snapshot would add.
func (s *snapshots) countOmitted(snapshot *decode.Snapshot, state *world.State) {
	count := func(kind ownerKind, name string, n int64) { s.omitted[valueKey{owner{kind: kind}, name}] += n }
	countAll := func(kind ownerKind, fields decode.Fields) {
		for i, raw := range fields.Raw {
			if fields.Known(i) && (raw != 0 || fields.TextAt(i) != "") {
				count(kind, fields.Layout.Fields[i].Name, 1)
			}
		}
	}
	countAll(ownerPlayer, state.Player(nil))
	for _, entity := range state.Record(snapshot, nil).Entities {
		countAll(ownerEntity, entity.Fields)
	}
	deltas(snapshot, func(who owner, delta *decode.EntityDelta) {
		after := state.Player(nil)
		if who.kind == ownerEntity {
			after = state.Entity(who.entity)
		}
		for _, change := range delta.Changes {
			if change.Sum.Bits != 0 {
				// What was counted above is the result, if that is known.
				change.Raw = 0
				if after.Layout == delta.Layout && after.Known(change.Field) {
					change.Raw = after.Raw[change.Field]
				}
			}
			if change.Raw != 0 || change.Text != "" {
				count(who.kind, delta.Layout.Fields[change.Field].Name, -1)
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
		if node.Group || parts.owners[i].kind != ownerNone || player.Layout.Index(node.Name) < 0 {
			continue
		}
		for group := parts.parents[i]; group >= 0; group = parts.parents[group] {
			matches[group]++
		}
	}
	// Backwards, so that of two groups that tie the inner one wins.
	for group := len(parts.paths) - 1; group >= 0; group-- {
		if n := min(matches[group], len(player.Changes)); n > s.playerMatches {
			s.playerGroup, s.playerMatches = parts.paths[group], n
		}
	}
}

func (s *snapshots) addPieces(parts *split, delta bool, b *breakdowns) {
	for i := range parts.pieces {
		p := &parts.pieces[i]
		if p.owner.kind == ownerNone && s.isPlayer(parts.table, p.path) {
			p.owner.kind = ownerPlayer
		}
		if p.owner.kind == ownerNone {
			continue
		}
		if delta {
			s.deltaBits += p.bits
		}
		name := parts.table.paths[p.path].name
		s.sizes.add(valueKey{owner{kind: p.owner.kind}, name}, p.bits, 1)
		if key := (valueKey{p.owner, name}); s.repeated[key] > 0 {
			s.repeated[key]--
			b.unchanged.add(parts.table.name(p.path), p.bits, 1)
		}
	}
}

func (s *snapshots) isPlayer(table *fieldTable, field pathID) bool {
	for ; field != 0; field = table.paths[field].parent {
		if field == s.playerGroup {
			return true
		}
	}
	return false
}

func (s *snapshots) finish(t *totals) {
	plain := s.deltaBits
	for key, n := range s.omitted {
		if size := s.sizes[key]; size != nil && n > 0 {
			plain += int64(float64(n) * float64(size.bits) / float64(size.count))
		}
	}
	t.deltas.add(s.deltaBits, plain)
}
