package world

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

var layout = &decode.Layout{Fields: []decode.Field{{Name: "x", Role: decode.RoleX}, {Name: "hp"}, {Name: "name", Kind: decode.KindText}}}

func delta(id int64, changes ...decode.Change) decode.EntityDelta {
	return decode.EntityDelta{ID: id, Layout: layout, Changes: changes}
}

func on(baseline int64, entities ...decode.EntityDelta) *decode.Snapshot {
	return &decode.Snapshot{Baseline: baseline, BaselineBy: decode.BaselineBySeq, Entities: entities}
}

func expect(t *testing.T, state *State, complete bool, entities string) {
	t.Helper()
	got, err := json.Marshal(state.Record(&decode.Snapshot{}, nil).Entities)
	if err != nil || string(got) != entities || state.Complete != complete {
		t.Errorf("got  %s, complete %v\nwant %s", got, state.Complete, entities)
	}
}

func TestDeltasChangeAddAndRemoveAcrossAWrap(t *testing.T) {
	store := NewStore(16)
	store.Apply(&decode.Snapshot{Entities: []decode.EntityDelta{
		delta(5, decode.Change{Raw: 1}, decode.Change{Field: 2, Text: "imp"}), delta(2, decode.Change{Field: 1, Raw: 9}),
	}}, 65535)
	added := delta(7)
	added.Initial = []int64{4, 100, 0}
	state := store.Apply(on(65535, added, decode.EntityDelta{ID: 2, Removed: true}, delta(5, decode.Change{Field: 1, Raw: 3})), 65538)
	expect(t, state, true, `[{"id":5,"pos":[1,0,0],"fields":{"x":1,"hp":3,"name":"imp"}},{"id":7,"pos":[4,0,0],"fields":{"x":4,"hp":100,"name":""}}]`)
}

func TestWithoutItsBaselineOnlyWhatWasSentIsKnown(t *testing.T) {
	store := NewStore(16)
	expect(t, store.Apply(on(9, delta(1, decode.Change{Field: 1, Raw: 3})), 10), false, `[{"id":1,"fields":{"hp":3}}]`)
	expect(t, store.Apply(on(10, delta(1, decode.Change{Raw: 2})), 11), false, `[{"id":1,"pos":[2,0,0],"fields":{"x":2,"hp":3}}]`)
	expect(t, store.Apply(&decode.Snapshot{}, 12), true, `[]`)
}

func TestABaselineInUseOutlivesTheRecentOnes(t *testing.T) {
	store := NewStore(16)
	store.Apply(&decode.Snapshot{Entities: []decode.EntityDelta{delta(1, decode.Change{Raw: 8})}}, 0)
	for seq := int64(1); seq < 3*maxStates; seq++ {
		if state := store.Apply(on(0), seq); !state.Complete || len(store.states) > maxStates {
			t.Fatalf("sequence %d: complete %v with %d states", seq, state.Complete, len(store.states))
		}
	}
}

func TestACloneIsNotDisturbedByItsOriginal(t *testing.T) {
	store := NewStore(16)
	store.Apply(&decode.Snapshot{Entities: []decode.EntityDelta{delta(1, decode.Change{Raw: 8})}}, 0)
	clone := store.Clone()
	for seq := int64(1); seq < 2*firstStates; seq++ {
		store.Apply(on(seq-1, delta(1, decode.Change{Raw: seq})), seq)
	}
	expect(t, clone.Apply(on(0), 1), true, `[{"id":1,"pos":[8,0,0],"fields":{"x":8,"hp":0,"name":""}}]`)
}

func TestDifferencesWrapAndLeaveTheUnknownUnknown(t *testing.T) {
	x := func(by int64) decode.Change { return decode.Change{Raw: by, Sum: decode.Sum{Bits: 8, Signed: true}} }
	hp := func(by int64) decode.Change { return decode.Change{Field: 1, Raw: by, Sum: decode.Sum{Bits: 4}} }
	store, created := NewStore(16), delta(1, x(7), hp(-1))
	created.Initial = []int64{120, 0, 0}
	expect(t, store.Apply(&decode.Snapshot{Entities: []decode.EntityDelta{created}}, 1), true, `[{"id":1,"pos":[127,0,0],"fields":{"x":127,"hp":15,"name":""}}]`)
	expect(t, store.Apply(on(1, delta(1, x(1), hp(2))), 2), true, `[{"id":1,"pos":[-128,0,0],"fields":{"x":-128,"hp":1,"name":""}}]`)
	expect(t, store.Apply(on(1, delta(1, x(-2))), 3), true, `[{"id":1,"pos":[125,0,0],"fields":{"x":125,"hp":15,"name":""}}]`)

	expect(t, store.Apply(on(9, delta(1, x(1), decode.Change{Field: 1, Raw: 3})), 10), false, `[{"id":1,"fields":{"hp":3}}]`)
	expect(t, store.Apply(on(10, delta(1, x(1), hp(1))), 11), false, `[{"id":1,"fields":{"hp":4}}]`)
}

func TestKeepingOnlyThePlayerChangesNeitherItNorCompleteness(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	randomDelta := func(id int64) decode.EntityDelta {
		d := delta(id, decode.Change{Field: random.IntN(3), Raw: random.Int64N(9)}, decode.Change{Field: random.IntN(3)})
		d.Removed = id > 0 && random.IntN(6) == 0
		d.InitialUnknown = random.IntN(12) == 0
		return d
	}
	settings := &decode.Settings{PlayerEntity: 2, HasPlayerEntity: true}
	whole, lean := NewStore(16), NewStore(16)
	lean.PlayerOnly = true
	complete := 0
	for seq := range int64(5000) {
		snapshot := on(seq-1-random.Int64N(2), randomDelta(1+random.Int64N(4)), randomDelta(1+random.Int64N(4)))
		if random.IntN(10) == 0 {
			snapshot.BaselineBy = decode.NoBaseline
		}
		snapshot.Player, snapshot.HasPlayer = randomDelta(0), random.IntN(2) == 0
		want, got := whole.Apply(snapshot, seq), lean.Apply(snapshot, seq)
		if got.Complete != want.Complete || !bytes.Equal(got.Player(settings).AppendJSON(nil), want.Player(settings).AppendJSON(nil)) {
			t.Fatalf("snapshot %d differs", seq)
		}
		if got.Complete {
			complete++
		}
	}
	if complete < 500 || complete > 4500 {
		t.Errorf("%d states are complete, so one case is hardly tried", complete)
	}
}
