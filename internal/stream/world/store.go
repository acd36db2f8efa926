// Package world rebuilds the full state of a game from delta snapshots. What a
// missing baseline would have supplied stays unknown; nothing is guessed.
package world

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/tickscope/tickscope/decode"
)

const (
	// A server builds on ever newer baselines, so of the states before the one
	// in use only those remain that a reordered snapshot may still name.
	olderStates = 12
	// Until a baseline is in use, any recent state may become the first.
	firstStates = 128
	// maxStates bounds those kept while a server sticks to one old baseline.
	maxStates = 512
	// An ack can free several states at once. A store keeps maxSpare of them for
	// itself, since they are the size of its world, and the rest go to spareStates.
	maxSpare = 2
)

var (
	// emptyWorld is the base of a full snapshot, and unknownWorld that of a delta
	// whose baseline is not in the capture.
	emptyWorld   = &State{listKnown: true}
	unknownWorld = &State{}
	spareStates  = sync.Pool{New: func() any { return &State{} }}
)

// Store holds the states of one connection that can still be baselines.
type Store struct {
	// PlayerOnly says that the caller asks a state only for its player and whether
	// it is complete. The other entities' values are then not kept.
	PlayerOnly bool

	seqBits int
	states  []*State // in capture order
	// inUse is the sequence of the newest baseline that was found.
	inUse    int64
	hasInUse bool
	spare    []*State
	sorted   []*decode.EntityDelta // scratch space

	splits []split // oldest first
	// secondary holds the series of that name, once it has a snapshot.
	secondary *Store
	// passing holds the last two results that are no baselines.
	passing [2]*State
}

// NewStore returns an empty store for a protocol with sequences of this width.
func NewStore(seqBits int) *Store { return &Store{seqBits: seqBits} }

// Clone returns a store that goes on independently from the same states.
func (s *Store) Clone() *Store {
	for _, state := range s.states {
		// Another goroutine may be reading a state that is already shared, so leave that unwritten.
		if !state.shared {
			state.shared = true
		}
	}
	clone := &Store{
		PlayerOnly: s.PlayerOnly, seqBits: s.seqBits, states: slices.Clone(s.states), inUse: s.inUse, hasInUse: s.hasInUse,
		splits: slices.Clone(s.splits),
	}
	if s.secondary != nil {
		clone.secondary = s.secondary.Clone()
	}
	return clone
}

// Apply rebuilds the state that a snapshot describes. seq is the unwrapped
// sequence of its packet. The result is valid until the next call. A part of a
// split snapshot is given the baseline and the last input that the others named.
func (s *Store) Apply(snapshot *decode.Snapshot, seq int64) *State {
	if snapshot.Secondary {
		return s.applySecondary(snapshot, seq)
	}
	state := s.applyOwn(snapshot, seq)
	if s.secondary == nil {
		return state
	}
	return s.combine(state, s.secondary.newest())
}

func (s *Store) applyOwn(snapshot *decode.Snapshot, seq int64) *State {
	if snapshot.Split {
		return s.applyPart(snapshot, seq)
	}
	state := s.blank()
	s.rebuild(state, snapshot, seq)
	s.add(state)
	return state
}

// rebuild makes an empty state the result of a snapshot.
func (s *Store) rebuild(state *State, snapshot *decode.Snapshot, seq int64) {
	state.playerOnly = s.PlayerOnly
	state.secondary = snapshot.Secondary
	state.Tick = snapshot.Tick
	state.seq, state.FirstSeq = seq, seq

	var base *State
	switch snapshot.BaselineBy {
	case decode.NoBaseline:
		base = emptyWorld
	case noUsableBaseline:
		base = unknownWorld
	default:
		base = s.resolveBaseline(snapshot, state)
	}
	state.build(base, snapshot, s.sortDeltas(snapshot.Entities))
}

// add keeps a state as a possible baseline.
func (s *Store) add(state *State) {
	s.states = append(s.states, state)
	s.evict()
}

// sortDeltas returns the deltas in order of id. The result is valid until the next call.
func (s *Store) sortDeltas(deltas []decode.EntityDelta) []*decode.EntityDelta {
	s.sorted = s.sorted[:0]
	inOrder := true
	for i := range deltas {
		s.sorted = append(s.sorted, &deltas[i])
		if i > 0 && deltas[i].ID < deltas[i-1].ID {
			inOrder = false
		}
	}
	if !inOrder {
		slices.SortStableFunc(s.sorted, func(a, b *decode.EntityDelta) int { return cmp.Compare(a.ID, b.ID) })
	}
	return s.sorted
}

// Baseline returns the state that the newest one was built on, or nil.
func (s *Store) Baseline(state *State) *State {
	if !state.hasBaselineTick {
		return nil
	}
	series, other := s, s.secondary
	if state.secondary {
		series, other = other, series
	}
	base := series.find(func(base *State) bool { return base.cameIn(state.BaselineSeq) && base.Tick == state.baselineTick })
	if base == nil || state.own == nil {
		return base
	}
	// The other series has not changed, so its entities must not look new.
	return combined(&State{}, base, other.newest())
}

// resolveBaseline finds a snapshot's baseline, and notes on its state what is known of it.
func (s *Store) resolveBaseline(snapshot *decode.Snapshot, state *State) *State {
	var base *State
	if snapshot.BaselineBy == decode.BaselineByTick {
		base = s.find(func(other *State) bool { return other.Tick == snapshot.Baseline })
	} else {
		// A baseline always lies in the past, so its sequence unwraps backwards.
		seqMask := uint64(math.MaxUint64) >> (64 - s.seqBits)
		distance := (uint64(state.seq) - uint64(snapshot.Baseline)) & seqMask
		state.BaselineSeq, state.HasBaselineSeq = state.seq-int64(distance), true
		base = s.find(func(other *State) bool { return other.cameIn(state.BaselineSeq) })
	}
	if base == nil {
		return unknownWorld
	}
	if !state.HasBaselineSeq {
		state.BaselineSeq, state.HasBaselineSeq = base.seq, true
	}
	state.baselineTick, state.hasBaselineTick = base.Tick, true
	if !s.hasInUse || base.seq > s.inUse {
		s.inUse, s.hasInUse = base.seq, true
	}
	return base
}

// find returns the newest state that matches, or nil.
func (s *Store) find(match func(*State) bool) *State {
	for _, state := range slices.Backward(s.states) {
		if match(state) {
			return state
		}
	}
	return nil
}

// evict drops the states that are unlikely to be baselines any more.
func (s *Store) evict() {
	for len(s.states) > olderStates {
		switch {
		case s.oldestIsObsolete():
			s.remove(0)
		case len(s.states) > maxStates:
			// The server sticks to an old baseline, which is among the first states. Spare those.
			s.remove(olderStates + 1)
		default:
			return
		}
	}
}

func (s *Store) oldestIsObsolete() bool {
	if !s.hasInUse {
		return len(s.states) > firstStates
	}
	return s.states[olderStates].seq < s.inUse
}

// remove drops the state at an index, and keeps its storage for reuse.
func (s *Store) remove(i int) {
	state := s.states[i]
	s.states = slices.Delete(s.states, i, i+1)
	switch {
	case state.shared:
		// A clone may still use it.
	case len(s.spare) < maxSpare:
		s.spare = append(s.spare, state)
	default:
		spareStates.Put(state)
	}
}

// blank returns an empty state, with used storage if there is any.
func (s *Store) blank() *State {
	var state *State
	if last := len(s.spare) - 1; last >= 0 {
		state = s.spare[last]
		s.spare = s.spare[:last]
	} else {
		state, _ = spareStates.Get().(*State)
	}
	state.reset()
	return state
}

// blankInPassing returns an empty state for a result that is no baseline.
func (s *Store) blankInPassing() *State {
	state := s.passing[0]
	if state == nil {
		state = &State{}
	}
	s.passing = [2]*State{s.passing[1], state}
	state.reset()
	return state
}
