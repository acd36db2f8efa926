package godot

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/godot/internal/variant"
)

const (
	// maxFields bounds the fields of an entity or an event.
	maxFields = 256
	// lateReach is how far a sync's counter can be behind by reordering. Further back, it has wrapped.
	lateReach = 1024
)

// entity is a node with the properties that have been sent of it. Their types show
// only in their values, so its layout grows as they come. The first field is its label.
type entity struct {
	id    int64
	key   entityKey
	label string
	// peer is the first to send it, as in [ref].
	peer int32
	// changed says that the next snapshot is to list it, and reported that one has.
	changed, reported bool

	properties []property
	layout     *decode.Layout
	raw        []int64
}

// list is one of a node's lists of properties, within which unnamed values have their numbers.
type list struct {
	command      command
	synchronizer int
}

type property struct {
	key string
	// list is zero where the key is a name.
	list list
	kind *variant.Type
	// offset is its first field, and text its value unless that is made of numbers.
	offset int
	text   string
	// counter is that of the last sync which had it.
	counter    uint16
	hasCounter bool
}

func (e *entity) clone() *entity {
	clone := *e
	clone.properties = slices.Clone(e.properties)
	clone.raw = slices.Clone(e.raw)
	return &clone
}

// update takes values, as far as they fit into room fields.
func (e *entity) update(values []value, from list, counter uint16, room int) {
	if e.raw == nil {
		e.raw = []int64{0}
	}
	for i := range values {
		v := &values[i]
		p := e.property(v, from, room)
		if p == nil {
			continue
		}
		if from.command == commandSync {
			// Godot too ignores a sync that a newer one has overtaken.
			if behind := p.counter - counter; p.hasCounter && behind > 0 && behind < lateReach {
				continue
			}
			p.counter, p.hasCounter = counter, true
		}
		p.text = store(e.raw[p.offset:], v.Encoded)
	}
}

// store writes a value's numbers to raw, or else returns it as text.
func store(raw []int64, v variant.Encoded) (text string) {
	if v.Type.Kind() == decode.KindText {
		return v.Text()
	}
	for i := range v.Type.Width() {
		raw[i] = v.Number(i)
	}
	return ""
}

// property returns where a value goes, or nil if there is no room.
func (e *entity) property(v *value, from list, room int) *property {
	if v.named {
		from = list{}
	}
	i := slices.IndexFunc(e.properties, func(p property) bool { return p.key == v.key && p.list == from })
	if i >= 0 && e.properties[i].kind == v.Type {
		return &e.properties[i]
	}
	if i >= 0 {
		e.remove(i)
	}
	if len(e.raw)+v.Type.Width() > room || len(v.key) > maxLabel {
		return nil
	}
	e.layout = nil
	e.properties = append(e.properties, property{key: v.key, list: from, kind: v.Type, offset: len(e.raw)})
	e.raw = append(e.raw, make([]int64, v.Type.Width())...)
	return &e.properties[len(e.properties)-1]
}

// remove drops a property whose type has changed.
func (e *entity) remove(i int) {
	offset, width := e.properties[i].offset, e.properties[i].kind.Width()
	e.layout = nil
	e.raw = slices.Delete(e.raw, offset, offset+width)
	e.properties = slices.Delete(e.properties, i, i+1)
	for ; i < len(e.properties); i++ {
		e.properties[i].offset -= width
	}
}

// appendChanges gives every field, since under a new layout the entity starts afresh.
func (e *entity) appendChanges(changes []decode.Change) []decode.Change {
	if e.layout == nil {
		e.layout = e.newLayout()
	}
	first := len(changes)
	for i, raw := range e.raw {
		changes = append(changes, decode.Change{Field: i, Raw: raw})
	}
	changes[first].Text = e.label
	for i := range e.properties {
		changes[first+e.properties[i].offset].Text = e.properties[i].text
	}
	return changes
}

func (e *entity) newLayout() *decode.Layout {
	fields := append(make([]decode.Field, 0, len(e.raw)), decode.Field{Name: "node", Kind: decode.KindText})
	for i := range e.properties {
		fields = appendFields(fields, e.properties[i].name(), e.properties[i].kind)
	}
	e.markPosition(fields)
	return &decode.Layout{Fields: fields}
}

// name turns ".:position:x" into "position.x", and "Hand:modulate" into "Hand.modulate".
func (p *property) name() string {
	switch {
	case p.list.synchronizer > 0:
		return string(p.list.command) + strconv.Itoa(p.list.synchronizer+1) + "." + p.key
	case p.list.command != "":
		return string(p.list.command) + "." + p.key
	}
	name := labelOf(strings.ReplaceAll(strings.TrimPrefix(strings.TrimPrefix(p.key, ".:"), ":"), ":", "."))
	if name == "node" {
		// The label has that name.
		return ".node"
	}
	return name
}

func appendFields(fields []decode.Field, name string, t *variant.Type) []decode.Field {
	if t.Width() == 1 {
		return append(fields, decode.Field{Name: name, Kind: t.Kind()})
	}
	for _, part := range t.Parts {
		fields = append(fields, decode.Field{Name: name + "." + part, Kind: t.Kind()})
	}
	return fields
}

// argumentFields returns a call's arguments as the fields of an event.
func argumentFields(args []value) decode.Fields {
	size := 0
	for _, arg := range args {
		size = min(size+arg.Type.Width(), maxFields)
	}
	fields := decode.Fields{
		Layout: &decode.Layout{Fields: make([]decode.Field, 0, size)}, Raw: make([]int64, 0, size), Text: make([]string, 0, size),
	}
	for _, arg := range args {
		offset, width := len(fields.Raw), arg.Type.Width()
		if offset+width > maxFields {
			break
		}
		fields.Layout.Fields = appendFields(fields.Layout.Fields, arg.key, arg.Type)
		fields.Raw = append(fields.Raw, make([]int64, width)...)
		fields.Text = append(fields.Text, make([]string, width)...)
		fields.Text[offset] = store(fields.Raw[offset:], arg.Encoded)
	}
	return fields
}
