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
	// Acks move the baseline in leaps. Up to maxSpare states wait for reuse by
	// their own store, whose worlds they fit, and the rest by any.
	maxSpare = 2
)

var (
	emptyWorld   = &State{listKnown: true}
	unknownWorld = &State{}
	spareStates  = sync.Pool{New: func() any { return &State{} }}
)

// Store holds the states of one connection that can still be baselines.
type Store struct {
	seqBits int
	states  []*State // in capture order
	// inUse is the sequence of the newest baseline that was found.
	inUse    int64
	hasInUse bool
	spare    []*State
	sorted   []*decode.EntityDelta
}

// NewStore returns an empty store for a protocol with sequences of this width.
func NewStore(seqBits int) *Store { return &Store{seqBits: seqBits} }

// Clone returns a store that goes on independently from the same states.
func (s *Store) Clone() *Store {
	for _, state := range s.states {
		if !state.shared {
			state.shared = true
		}
	}
	return &Store{seqBits: s.seqBits, states: slices.Clone(s.states), inUse: s.inUse, hasInUse: s.hasInUse}
}

// Apply rebuilds the state that a snapshot describes. seq is the unwrapped
// sequence of its packet. The result is valid until the next call.
func (s *Store) Apply(snapshot *decode.Snapshot, seq int64) *State {
	state := s.blank()
	state.Tick, state.seq = snapshot.Tick, seq

	base := emptyWorld
	if snapshot.BaselineBy != decode.NoBaseline {
		base = s.baseline(snapshot, state)
	}
	s.sorted = s.sorted[:0]
	inOrder := true
	for i := range snapshot.Entities {
		s.sorted = append(s.sorted, &snapshot.Entities[i])
		inOrder = inOrder && (i == 0 || snapshot.Entities[i-1].ID <= snapshot.Entities[i].ID)
	}
	if !inOrder {
		slices.SortStableFunc(s.sorted, func(a, b *decode.EntityDelta) int { return cmp.Compare(a.ID, b.ID) })
	}
	state.build(base, snapshot, s.sorted)

	s.states = append(s.states, state)
	s.evict()
	return state
}

// Baseline returns the state that the newest one was built on, or nil.
func (s *Store) Baseline(state *State) *State {
	if !state.hasBaselineTick {
		return nil
	}
	return s.find(func(other *State) bool { return other.seq == state.BaselineSeq && other.Tick == state.baselineTick })
}

// baseline finds a snapshot's baseline, and notes on its state what is known of it.
func (s *Store) baseline(snapshot *decode.Snapshot, state *State) *State {
	var base *State
	if snapshot.BaselineBy == decode.BaselineByTick {
		base = s.find(func(other *State) bool { return other.Tick == snapshot.Baseline })
	} else {
		// A baseline lies in the past, however far.
		distance := (uint64(state.seq) - uint64(snapshot.Baseline)) & (math.MaxUint64 >> (64 - s.seqBits))
		state.BaselineSeq, state.HasBaselineSeq = state.seq-int64(distance), true
		base = s.find(func(other *State) bool { return other.seq == state.BaselineSeq })
	}
	if base == nil {
		return unknownWorld
	}
	state.BaselineSeq, state.HasBaselineSeq = base.seq, true
	state.baselineTick, state.hasBaselineTick = base.Tick, true
	if !s.hasInUse || base.seq > s.inUse {
		s.inUse, s.hasInUse = base.seq, true
	}
	return base
}

func (s *Store) find(match func(*State) bool) *State {
	for _, state := range slices.Backward(s.states) {
		if match(state) {
			return state
		}
	}
	return nil
}

func (s *Store) evict() {
	for len(s.states) > olderStates {
		var victim int
		switch {
		case !s.hasInUse && len(s.states) > firstStates, s.hasInUse && s.states[olderStates].seq < s.inUse:
		case len(s.states) > maxStates:
			victim = olderStates + 1
		default:
			return
		}
		switch state := s.states[victim]; {
		case state.shared:
		case len(s.spare) < maxSpare:
			s.spare = append(s.spare, state)
		default:
			spareStates.Put(state)
		}
		s.states = slices.Delete(s.states, victim, victim+1)
	}
}

func (s *Store) blank() *State {
	var state *State
	if last := len(s.spare) - 1; last >= 0 {
		state, s.spare = s.spare[last], s.spare[:last]
	} else {
		state, _ = spareStates.Get().(*State)
	}
	*state = State{entities: state.entities[:0], raw: state.raw[:0], missing: state.missing[:0], text: state.text[:0]}
	return state
}
