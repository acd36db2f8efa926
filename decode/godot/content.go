package godot

import (
	"encoding/hex"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/godot/internal/variant"
)

// maxContent bounds the numbers and values in one message's content, which takes
// some twenty times their size on the wire.
const maxContent = 1 << 17

// Value implements [decode.Content]. Godot's own housekeeping gives an empty list.
func (m *message) Value() decode.Value {
	c := content{message: m, room: maxContent}
	var items []decode.Value
	if m.command == commandRaw {
		items = append(items, c.item("raw", decode.Text(hex.EncodeToString(m.raw)).Named("bytes")))
	}
	for i := range m.entries {
		e := &m.entries[i]
		switch m.command {
		case commandCall:
			items = append(items, c.call(e))
		case commandSync, commandDelta:
			delta := decode.Bool(m.command == commandDelta).Named("delta")
			items = append(items, c.item("sync", nodeOf(e, "net_id"), delta, c.properties(e)))
		case commandSet:
			items = append(items, c.item("sync", nodeOf(e, "path_id"), c.properties(e)))
		case commandSpawn:
			items = append(items, c.spawned(e))
		case commandDespawn:
			items = append(items, c.item("despawn", nodeOf(e, "net_id")))
		default:
		}
	}
	return decode.List(items...)
}

// content builds the value of one message.
type content struct {
	*message
	room int
}

func (c *content) item(kind string, members ...decode.Value) decode.Value {
	all := make([]decode.Value, 0, len(members)+4)
	all = append(all, decode.Text(kind).Named("type"))
	all = append(all, members...)
	if c.from != 0 {
		all = append(all, decode.Int(int64(c.from)).Named("from"))
	}
	if c.relayed {
		all = append(all, decode.Bool(true).Named("relayed"))
	}
	if c.hasTo {
		all = append(all, decode.Int(int64(c.to)).Named("to"))
	}
	return decode.Object(all...)
}

// nodeOf gives an entry's path, or else its id under the given key.
func nodeOf(e *entry, idKey string) decode.Value {
	switch {
	case e.path != "":
		return decode.Text(e.path).Named("node")
	case e.id&topBit != 0:
		idKey = "path_id"
	}
	return decode.Int(int64(e.id &^ topBit)).Named(idKey)
}

func (c *content) call(e *entry) decode.Value {
	members := []decode.Value{nodeOf(e, "path_id")}
	if c.name != "" {
		members = append(members, decode.Text(c.name).Named("name"))
	}
	if c.hasMethod {
		members = append(members, decode.Int(int64(c.method)).Named("method"))
	}
	args := make([]decode.Value, e.end-e.first)
	for i, v := range c.valuesOf(e) {
		args[i] = c.build(v.Encoded)
	}
	return c.item("call", append(members, decode.List(args...).Named("args"))...)
}

func (c *content) spawned(e *entry) decode.Value {
	s := &c.spawn
	members := []decode.Value{nodeOf(e, "net_id")}
	if e.path == "" {
		members = append(members, decode.Text(s.name).Named("node_name"))
	}
	if s.spawnerPath != "" {
		members = append(members, decode.Text(s.spawnerPath).Named("spawner"))
	}
	members = append(members, decode.Int(int64(s.scene)).Named("scene"))
	if s.scene == customScene {
		members = append(members, c.build(s.argument).Named("argument"))
	}
	return c.item("spawn", append(members, c.properties(e))...)
}

func (c *content) properties(e *entry) decode.Value {
	members := make([]decode.Value, e.end-e.first)
	for i, v := range c.valuesOf(e) {
		members[i] = c.build(v.Encoded).Named(v.key)
	}
	return decode.Object(members...).Named("values")
}

func (c *content) build(encoded variant.Encoded) decode.Value {
	if encoded.Count > c.room {
		return decode.Object(decode.Text(encoded.String()).Named("Omitted"))
	}
	c.room -= encoded.Count
	return encoded.Value()
}
