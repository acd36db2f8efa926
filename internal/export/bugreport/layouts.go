package bugreport

import (
	"iter"
	"math"
	"slices"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// layouts keeps what the JSON of records leaves out: the meaning of each field,
// by the field's owner ("input", "player", "entity" or "event NAME") and name.
type layouts map[string]map[string]meaning

// meaning is a [decode.Field] as a report has it.
type meaning struct {
	Float    bool     `json:"float,omitzero"`
	Role     string   `json:"role,omitzero"`
	Scale    float64  `json:"scale,omitzero"`
	Offset   float64  `json:"offset,omitzero"`
	Unit     string   `json:"unit,omitzero"`
	BitNames []string `json:"bit_names,omitempty"`
}

// rawUnit marks a field whose name has several meanings in one owner.
const rawUnit = "(raw)"

var roleNames = []string{decode.RoleNone: "", decode.RoleButtons: "buttons", decode.RoleX: "x", decode.RoleY: "y", decode.RoleZ: "z"}

// nameIn and valueIn convert an enumeration. What they do not know is its zero.
func nameIn[E ~uint8](names []string, value E) string {
	if int(value) < len(names) {
		return names[value]
	}
	return names[0]
}

func valueIn[E ~uint8](names []string, name string) E { return E(max(0, slices.Index(names, name))) }

func meaningOf(f *decode.Field) meaning {
	return meaning{f.Kind == decode.KindFloat, nameIn(roleNames, f.Role), f.Scale, f.Offset, f.Unit, f.BitNames}
}

func (m meaning) equals(other meaning) bool {
	return m.Float == other.Float && m.Role == other.Role && m.Scale == other.Scale && m.Offset == other.Offset &&
		m.Unit == other.Unit && slices.Equal(m.BitNames, other.BitNames)
}

// ownedFields yields every set of fields in the records, with its owner.
func ownedFields(records ...record.Record) iter.Seq2[string, *decode.Fields] {
	return func(yield func(string, *decode.Fields) bool) {
		more := true
		give := func(owner string, fields *decode.Fields) { more = more && (fields.IsZero() || yield(owner, fields)) }
		for _, rec := range records {
			switch rec := rec.(type) {
			case *record.Input:
				give("input", &rec.Fields)
			case *record.Event:
				give("event "+rec.Name, &rec.Fields)
			case *record.Snapshot:
				if rec.Player != nil {
					give("player", &rec.Player.Fields)
				}
				for i := range rec.Entities {
					give("entity", &rec.Entities[i].Fields)
				}
			}
		}
	}
}

// layoutsOf leaves out the fields that are plain integers or text.
func layoutsOf(records []record.Record) layouts {
	type ownedName struct{ owner, name string }
	all := map[ownedName]meaning{}
	for owner, fields := range ownedFields(records...) {
		for i := range fields.Raw {
			field := &fields.Layout.Fields[i]
			key, m := ownedName{owner, field.Name}, meaningOf(field)
			if earlier, ok := all[key]; ok && !earlier.equals(m) {
				m = meaning{Unit: rawUnit}
			}
			all[key] = m
		}
	}
	l := layouts{}
	for key, m := range all {
		if m.equals(meaning{}) {
			continue
		}
		if l[key.owner] == nil {
			l[key.owner] = map[string]meaning{}
		}
		l[key.owner][key.name] = m
	}
	return l
}

// restore gives records that were read from JSON, each of which has layouts of
// its own, the meanings of their fields.
func (l layouts) restore(records ...record.Record) {
	for owner, fields := range ownedFields(records...) {
		for i := range fields.Raw {
			field := &fields.Layout.Fields[i]
			m, ok := l[owner][field.Name]
			if !ok {
				continue
			}
			field.Role, field.BitNames = valueIn[decode.Role](roleNames, m.Role), m.BitNames
			field.Scale, field.Offset, field.Unit = m.Scale, m.Offset, m.Unit
			if m.Float {
				restoreFloat(fields, i)
			}
		}
	}
}

// restoreFloat undoes JSON's writing a whole float as an integer, and one that
// is not finite as a string.
func restoreFloat(fields *decode.Fields, i int) {
	field := &fields.Layout.Fields[i]
	value := field.Number(fields.Raw[i])
	if field.Kind == decode.KindText {
		var err error
		if value, err = strconv.ParseFloat(fields.Text[i], 64); err != nil || !math.IsNaN(value) && !math.IsInf(value, 0) {
			return
		}
		fields.Text[i] = ""
	}
	field.Kind, fields.Raw[i] = decode.KindFloat, decode.RawFloat(value)
}
