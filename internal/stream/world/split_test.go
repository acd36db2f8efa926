package world

import (
	"testing"

	"github.com/tickscope/tickscope/decode"
)

// partOf returns one of three parts, which gives the entity of its own number a health.
func partOf(tick int64, number int, health int64) *decode.Snapshot {
	entity := decode.EntityDelta{ID: int64(number), Layout: healthOnly, Changes: []decode.Change{{Raw: health}}}
	return &decode.Snapshot{Tick: tick, Split: true, Part: number, Parts: 3, Entities: []decode.EntityDelta{entity}}
}

var healthOnly = &decode.Layout{Fields: []decode.Field{{Name: "hp"}}}

const allThree = `[{"id":0,"fields":{"hp":7}},{"id":1,"fields":{"hp":7}},{"id":2,"fields":{"hp":7}}]`

func TestPartsJoinInAnyOrder(t *testing.T) {
	for _, order := range [][]int{{0, 1, 2}, {2, 1, 0}, {1, 1, 2, 0}} {
		store := NewStore(16)
		for i, number := range order {
			p := partOf(5, number, 7)
			p.HasLastInput = number == 1
			state := store.Apply(p, int64(10+i))
			// The decoder uses its storage again.
			p.Entities[0].Changes[0].Raw = -1
			if i < len(order)-1 {
				if state.Complete || !state.Progress.Waits() {
					t.Errorf("%v is complete after %d parts", order, i+1)
				}
				continue
			}
			expect(t, state, true, allThree)
			if state.Progress != Joined || state.FirstSeq != 10 || !p.HasLastInput {
				t.Errorf("%v: progress %d from %d, last input %v", order, state.Progress, state.FirstSeq, p.HasLastInput)
			}
		}
		// Each of its packets names it.
		expect(t, store.Apply(on(10), 20), true, allThree)
		expect(t, store.Apply(on(12), 21), true, allThree)
		if state := store.Apply(partOf(5, 0, 7), 22); state.Progress != Repeated {
			t.Errorf("a resent part gives progress %d", state.Progress)
		}
	}
}

func TestASnapshotThatLacksAPartIsNoBaseline(t *testing.T) {
	store := NewStore(16)
	for number := range 3 {
		store.Apply(partOf(5, number, 7), int64(number))
	}
	delta := partOf(6, 1, 8)
	delta.Baseline, delta.BaselineBy = 5, decode.BaselineByTick
	// The baseline's other entities may have changed in the parts that are missing.
	expect(t, store.Apply(delta, 3), false, `[{"id":1,"fields":{"hp":8}}]`)
	expect(t, store.Apply(&decode.Snapshot{Tick: 7, Baseline: 6, BaselineBy: decode.BaselineByTick}, 6), false, `[]`)
	expect(t, store.Apply(&decode.Snapshot{Tick: 8, Baseline: 5, BaselineBy: decode.BaselineByTick}, 7), true, allThree)
}

func TestClonesJoinPartsApart(t *testing.T) {
	store := NewStore(16)
	store.Apply(partOf(5, 0, 7), 0)
	clone := store.Clone()
	store.Apply(partOf(5, 1, 9), 1)
	clone.Apply(partOf(5, 2, 7), 2)
	expect(t, clone.Apply(partOf(5, 1, 7), 1), true, allThree)
}

func TestEndlessPartsAreBounded(t *testing.T) {
	store := NewStore(16)
	for i := range 3 * maxParts {
		store.Apply(&decode.Snapshot{Tick: int64(i), Split: true}, int64(i))
		store.Apply(&decode.Snapshot{Tick: -1, Split: true, Part: i}, int64(i))
	}
	for i := range 2 * maxParts {
		if store.Apply(&decode.Snapshot{Tick: -2, Split: true, Part: i, Parts: 2 * maxParts}, int64(i)).Complete {
			t.Fatal("it is complete, though parts were left out")
		}
	}
	if len(store.splits) > MaxSplits || len(store.splitFor(-2).parts) > maxParts {
		t.Errorf("%d snapshots wait", len(store.splits))
	}
}

func TestTwoSeriesShowTogetherAndBuildApart(t *testing.T) {
	store := NewStore(16)
	whole := func(tick int64, id int, secondary bool) *decode.Snapshot {
		return &decode.Snapshot{Tick: tick, Entities: partOf(tick, id, 7).Entities, Secondary: secondary}
	}
	store.Apply(whole(5, 0, true), 0)
	state := store.Apply(whole(5, 1, false), 1)
	expect(t, state.Own(), true, `[{"id":1,"fields":{"hp":7}}]`)

	next := whole(900, 2, true)
	next.Baseline, next.BaselineBy = 5, decode.BaselineByTick
	state = store.Apply(next, 2)
	expect(t, state, true, allThree)
	expect(t, store.Baseline(state), true, `[{"id":0,"fields":{"hp":7}},{"id":1,"fields":{"hp":7}}]`)
	if state.Tick != 5 {
		t.Errorf("the tick is %d, not the game's", state.Tick)
	}
}
