package world

import (
	"cmp"
	"math"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

const (
	// MaxSplits is the number of split snapshots that can wait for parts at once.
	MaxSplits = 32
	// A snapshot with more than maxParts parts, or maxSplitSize entities and values, never becomes whole.
	maxParts     = 1024
	maxSplitSize = 1 << 17
)

// noUsableBaseline marks a joined snapshot that must be built on the unknown world.
const noUsableBaseline = decode.BaselineNaming(math.MaxUint8)

// Progress is what a snapshot did for the whole that it is part of.
type Progress uint8

// The kinds of progress.
const (
	Unsplit Progress = iota
	// Begun and Continued leave parts missing.
	Begun
	Continued
	// Joined made it whole. A snapshot of one part is Unsplit instead.
	Joined
	// Repeated is another copy of a part of a snapshot that is whole already.
	Repeated
)

// Waits reports whether parts are missing.
func (p Progress) Waits() bool { return p == Begun || p == Continued }

// split is a snapshot that comes in parts. Cloned stores share its slices, so
// they are replaced and never changed.
type split struct {
	tick int64
	// count is the number of parts, once one has said it.
	count int
	parts []*part // in order of number
	size  int
	// seqs are those of all the packets that brought a part.
	seqs []int64
	// overflowed says that a part was left out for lack of room.
	overflowed bool
}

type part = decode.Snapshot

func (sp *split) whole() bool { return len(sp.parts) == sp.count && !sp.overflowed }

// add keeps a copy of a part, unless it has come before.
func (sp *split) add(p *part, seq int64) {
	if len(sp.seqs) < 2*maxParts {
		sp.seqs = append(slices.Clip(sp.seqs), seq)
	}
	place, seen := slices.BinarySearchFunc(sp.parts, p.Part, func(p *part, number int) int { return cmp.Compare(p.Part, number) })
	if seen {
		return
	}
	sp.count = max(sp.count, p.Parts)
	sp.size += len(p.Entities) + len(p.Player.Changes)
	for i := range p.Entities {
		sp.size += len(p.Entities[i].Changes)
	}
	if len(sp.parts) == maxParts || sp.size > maxSplitSize {
		sp.overflowed = true
		return
	}
	sp.parts = slices.Insert(slices.Clip(sp.parts), place, clonePart(p))
}

func clonePart(p *part) *part {
	clone := *p
	clone.Applied = p.Applied.Clone()
	clone.Player.Changes = slices.Clone(p.Player.Changes)
	clone.Entities = slices.Clone(p.Entities)
	for i := range clone.Entities {
		clone.Entities[i].Changes = slices.Clone(p.Entities[i].Changes)
	}
	return &clone
}

// join returns the parts so far as one snapshot. agreed is false if they name different baselines.
func (sp *split) join() (all decode.Snapshot, agreed bool) {
	all.Tick = sp.tick
	agreed = true
	for _, p := range sp.parts {
		if p.BaselineBy != decode.NoBaseline {
			agreed = agreed && (all.BaselineBy == decode.NoBaseline || all.Baseline == p.Baseline)
			all.Baseline, all.BaselineBy = p.Baseline, p.BaselineBy
		}
		if p.HasLastInput {
			all.LastInput, all.HasLastInput = p.LastInput, true
			all.Applied = p.Applied
		}
		if p.HasPlayer {
			changes := p.Player.Changes
			if all.Player.Layout == p.Player.Layout {
				changes = slices.Concat(all.Player.Changes, changes)
			}
			all.Player, all.HasPlayer = p.Player, true
			all.Player.Changes = changes
		}
		all.NewestEvent = max(all.NewestEvent, p.NewestEvent)
		all.Partial = all.Partial || p.Partial
		all.Secondary = p.Secondary
		all.Entities = append(all.Entities, p.Entities...)
	}
	return all, agreed
}

// splitFor returns the split snapshot of a tick, and makes room for it if it is new.
func (s *Store) splitFor(tick int64) *split {
	for i := range s.splits {
		if s.splits[i].tick == tick {
			return &s.splits[i]
		}
	}
	held := 0
	for i := range s.splits {
		held += min(s.splits[i].size, maxSplitSize)
	}
	for len(s.splits) == MaxSplits || held > 2*maxSplitSize {
		held -= min(s.splits[0].size, maxSplitSize)
		s.splits = slices.Delete(s.splits, 0, 1)
	}
	s.splits = append(s.splits, split{tick: tick})
	return &s.splits[len(s.splits)-1]
}

// applyPart returns what the parts so far give. Only the whole can be a baseline.
func (s *Store) applyPart(p *part, seq int64) *State {
	sp := s.splitFor(p.Tick)
	first := len(sp.seqs) == 0
	wasWhole := !first && sp.whole()
	sp.add(p, seq)

	all, agreed := sp.join()
	p.Baseline, p.BaselineBy = all.Baseline, all.BaselineBy
	p.LastInput, p.HasLastInput = all.LastInput, all.HasLastInput
	p.Applied, p.NewestEvent = all.Applied, all.NewestEvent
	if !agreed {
		// Nothing says which baseline an entity that no part lists is to come from.
		all.BaselineBy = noUsableBaseline
		p.Partial = true
	}

	if !sp.whole() {
		state := s.blankInPassing()
		s.rebuild(state, &all, seq)
		state.keepListed(&all, s.sorted)
		state.Progress = Continued
		if first {
			state.Progress = Begun
		}
		return state
	}
	state := s.blank()
	s.rebuild(state, &all, seq)
	state.partSeqs = sp.seqs
	state.FirstSeq = slices.Min(sp.seqs)
	switch {
	case wasWhole:
		state.Progress = Repeated
	case !first:
		state.Progress = Joined
	}
	s.add(state)
	return state
}

// keepListed drops what came from the baseline alone, since a missing part may
// change it. deltas is in order of id.
func (s *State) keepListed(snapshot *decode.Snapshot, deltas []*decode.EntityDelta) {
	s.Complete = false
	if !snapshot.HasPlayer {
		s.player = entity{}
	}
	s.entities = slices.DeleteFunc(s.entities, func(e entity) bool {
		_, listed := slices.BinarySearchFunc(deltas, e.id, func(d *decode.EntityDelta, id int64) int { return cmp.Compare(d.ID, id) })
		return !listed
	})
}
