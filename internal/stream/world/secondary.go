package world

import (
	"cmp"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

func (s *Store) applySecondary(snapshot *decode.Snapshot, seq int64) *State {
	if s.secondary == nil {
		s.secondary = &Store{PlayerOnly: s.PlayerOnly, seqBits: s.seqBits}
	}
	return s.combine(s.secondary.applyOwn(snapshot, seq), s.newest())
}

// newest returns the last whole state, or nil.
func (s *Store) newest() *State {
	if len(s.states) == 0 {
		return nil
	}
	return s.states[len(s.states)-1]
}

// combine returns a state together with the newest of the other series, which may be nil.
func (s *Store) combine(own, other *State) *State {
	if other == nil {
		return own
	}
	return combined(s.blankInPassing(), own, other)
}

// combined fills an empty state. Its tick and its player are the game's, and
// all else that it says of the snapshot is own's.
func combined(both, own, other *State) *State {
	storage := *both
	*both = *own
	both.entities, both.raw = storage.entities, storage.raw
	both.missing, both.text = storage.missing, storage.text
	both.sameOffsets = false
	both.own = own

	game := own
	if own.secondary {
		game = other
	}
	both.Tick = game.Tick
	both.player = entity{}
	if game.player.exists() {
		both.player = both.keep(game, game.player)
	}
	for _, source := range []*State{own, other} {
		for _, e := range source.entities {
			both.entities = append(both.entities, both.keep(source, e))
		}
	}
	slices.SortFunc(both.entities, func(a, b entity) int { return cmp.Compare(a.id, b.id) })
	return both
}

// Own returns the state without the other series, whose values are of another moment.
func (s *State) Own() *State { return cmp.Or(s.own, s) }
