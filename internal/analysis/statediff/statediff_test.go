package statediff

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

var layout = &decode.Layout{Fields: []decode.Field{{Name: "health"}, {Name: "ammo"}}}

const unknown = -1

func entity(id, health, ammo int64) record.Entity {
	return record.Entity{ID: id, Fields: decode.Fields{
		Layout: layout, Raw: []int64{health, ammo}, Missing: []bool{health == unknown, ammo == unknown},
	}}
}

func TestCompare(t *testing.T) {
	type entities = []record.Entity
	reshaped := entity(1, 9, 5)
	reshaped.Fields.Layout = &decode.Layout{Fields: layout.Fields}
	for _, test := range []struct {
		name        string
		before, now entities
		want        []string
	}{
		{"the same", entities{entity(1, 9, 5)}, entities{entity(1, 9, 5)}, nil},
		{"one field", entities{entity(1, 9, 5)}, entities{entity(1, 9, 4)}, []string{"entity 1 changed [1]"}},
		{"a value becomes known", entities{entity(1, unknown, 5)}, entities{entity(1, 9, 5)}, []string{"entity 1 changed [0]"}},
		{"a value becomes unknown", entities{entity(1, 9, 5)}, entities{entity(1, unknown, 5)}, nil},
		{"another layout", entities{entity(1, 9, 5)}, entities{reshaped}, []string{"entity 1 added []"}},
		{"the removed come last", entities{entity(1, 9, 5)}, entities{entity(2, 9, 5)}, []string{"entity 2 added []", "entity 1 removed []"}},
	} {
		kinds := map[Kind]string{Added: "added", Changed: "changed", Removed: "removed"}
		var got []string
		for _, d := range Compare(&record.Snapshot{Entities: test.before}, &record.Snapshot{Entities: test.now}) {
			got = append(got, fmt.Sprintf("%s %s %v", d.Name, kinds[d.Kind], d.Fields))
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestThePlayerComesFirstAndIsKnownAmongTheEntities(t *testing.T) {
	here, there := &record.Position{1, 2, 3}, &record.Position{4, 5, 6}
	got := Bodies(&record.Snapshot{Player: &record.Player{Pos: here}, Entities: []record.Entity{{ID: 1, Pos: there}, {ID: 2, Pos: here}}})
	want := []Body{
		{Name: "player", Player: true, Pos: here}, {Name: "entity 1", ID: 1, Pos: there}, {Name: "entity 2", Own: true, ID: 2, Pos: here},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestThePlayerIsListedOnce(t *testing.T) {
	here, there := &record.Position{1, 2, 3}, &record.Position{4, 5, 6}
	own, other := &decode.Layout{Fields: []decode.Field{{Name: "hp"}}}, &decode.Layout{Fields: []decode.Field{{Name: "model"}}}
	entity := func(id int64, pos *record.Position, layout *decode.Layout, value int64) record.Entity {
		return record.Entity{ID: id, Pos: pos, Fields: decode.Fields{Layout: layout, Raw: []int64{value}}}
	}
	for want, entities := range map[string][]record.Entity{
		"player (entity 2), entity 1": {entity(1, here, own, 50), entity(2, here, own, 100)},
		"player (entity 1), entity 2": {entity(1, here, other, 7), entity(2, there, other, 7)},
		"player, entity 1, entity 2":  {entity(1, here, other, 7), entity(2, here, other, 7)},
		"player, entity 1":            {entity(1, there, own, 100)},
	} {
		player := &record.Player{Pos: here, Fields: decode.Fields{Layout: own, Raw: []int64{100}}}
		var names []string
		for _, body := range Distinct(&record.Snapshot{Player: player, Entities: entities}) {
			names = append(names, body.Name)
		}
		if got := strings.Join(names, ", "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
