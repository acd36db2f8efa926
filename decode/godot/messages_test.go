package godot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/decodetest"
	"github.com/tickscope/tickscope/decode/godot/internal/project"
)

const (
	c2s = decode.ClientToServer
	s2c = decode.ServerToClient
)

// wire joins bytes, strings as they are, and ints as 32 bits. A float64 takes 32 bits too.
func wire(parts ...any) (out []byte) {
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			out = append(out, part...)
		case []byte:
			out = append(out, part...)
		case int:
			out = binary.LittleEndian.AppendUint32(out, uint32(part))
		case float64:
			out = binary.LittleEndian.AppendUint32(out, math.Float32bits(float32(part)))
		}
	}
	return out
}

func double(f float64) []byte { return binary.LittleEndian.AppendUint64(nil, math.Float64bits(f)) }

func announcement(id int, path string) []byte {
	return wire("\x01", project.NoMethods, "\x00", id, path, "\x00")
}

func spawnOf(spawner, id int, name string, synchronizers []int, rest ...any) []byte {
	out := wire([]byte{4, 0}, spawner, id, len(synchronizers), len(name)+1)
	for _, s := range synchronizers {
		out = append(out, wire(s)...)
	}
	return wire(out, name, "\x00", wire(rest...))
}

func syncOf(counter byte, id int, values ...any) []byte {
	return wire([]byte{6, counter, 0}, id, len(wire(values...)), wire(values...))
}

// callWith is method 0 of path 1 with one argument.
func callWith(argument ...any) []byte { return wire("\x00\x01\x00\x01", wire(argument...)) }

// link gives messages to a decoder, with no transport.
type link struct {
	t       *testing.T
	decoder decode.MessageDecoder
	packet  decode.Packet
	tree    *decode.Tree
}

func newLink(t *testing.T, payloads decode.Payloads) *link {
	return &link{t: t, decoder: payloads.NewMessageDecoder()}
}

func linkTo(t *testing.T, files map[string]string) *link {
	t.Helper()
	folder, all := t.TempDir(), fstest.MapFS{"project.godot": {}}
	for name, text := range files {
		all[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(folder, all); err != nil {
		t.Fatal(err)
	}
	return newLink(t, Version4(loadProject(t, folder)))
}

func (l *link) decode(dir decode.Direction, data []byte) error {
	l.packet = decode.Packet{Messages: []decode.Carried{{Reliable: true}}}
	l.tree = decode.NewTree(data)
	return l.decoder.DecodeMessage(decode.Message{Dir: dir, Channel: 1, Data: data, First: true, ConnectData: 77}, &l.packet, l.tree)
}

// expect sends a message, whose content must hold want.
func (l *link) expect(dir decode.Direction, data []byte, want string) {
	l.t.Helper()
	if err := l.decode(dir, data); err != nil {
		l.t.Fatal(err)
	}
	content := l.packet.Messages[0].Content.Value()
	if got := string(content.AppendJSON(nil)); !strings.Contains(got, want) {
		l.t.Errorf("got %.500s, want %s", got, want)
	}
}

// world spells out the last packet's snapshots.
func (l *link) world() string {
	var all []string
	for _, snapshot := range l.packet.Snapshots {
		for _, e := range snapshot.Entities {
			text := fmt.Sprint(e.ID)
			for _, change := range e.Changes {
				field := &e.Layout.Fields[change.Field]
				if field.Kind == decode.KindText {
					text += " " + change.Text
				} else {
					text += fmt.Sprintf(" %s%s=%v", field.Name, []string{"", "", "(x)", "(y)", "(z)"}[field.Role], field.Number(change.Raw))
				}
			}
			all = append(all, text)
		}
	}
	return strings.Join(all, "; ")
}

func TestValuesThatTheRecordingsLack(t *testing.T) {
	const wide = 1 << 16
	for want, data := range map[string][]byte{
		`{"Vector2":[0.1,-2]}`:                              wire(wide|5, double(0.1), double(-2)),
		`{"PackedVector2Array":[[0.1,-2]]}`:                 wire(wide|35, 1, double(0.1), double(-2)),
		`{"Object":null}`:                                   wire(24, 0),
		`{"Object":{"class":"Node","properties":{"hp":5}}}`: wire(24, 4, "Node", 1, 2, "hp\xff\xff", 2, 5),
		`[null]`:                    wire(3<<16|28, 10, "res://a.gd\x00\x00", 1, 0),
		`{"Dictionary":[[1,null]]}`: wire(3<<18|1<<16|27, 2, 4, "a.gd", 1<<31|1, 2, 1, 0),
		`"NaN"`:                     wire(3, math.NaN()),
	} {
		newLink(t, Version4(nil)).expect(s2c, callWith(data), `"args":[`+want+`]`)
	}
	newLink(t, Version3()).expect(c2s, wire(9, 1, "\x00", 1, "f\x00\x01", 17, 4, "Node", 0), `[{"Object":{"class":"Node","properties":{}}}]`)
}

func TestMessagesThatTheRecordingsLack(t *testing.T) {
	l := newLink(t, Version4(nil))
	l.expect(c2s, wire("\x07\x03", -5, "\x03ab"), `{"type":"raw","bytes":"6162","from":77,"relayed":true,"to":-5}`)
	l.expect(s2c, wire("\xa0", 1<<31|6, "\x02.\x00"), `"node":".","method":2,"args":[]`)
	l.expect(s2c, wire("\x07\x03", 9, "\xa0", 1<<31|6, "\x02Hud\x00"), `"node":"Hud","method":2,"args":[],"from":9`)

	l = newLink(t, Version4(nil))
	l.expect(c2s, wire("\x02\x00Hud\x00"), `[]`)
	if note := l.packet.Unreadable; !strings.Contains(note, "different RPC methods on Hud") {
		t.Errorf("a confirmation by path gives %q", note)
	}
}

func TestEachPeerHasItsOwnPathIDs(t *testing.T) {
	l := newLink(t, Version4(nil))
	l.expect(s2c, announcement(1, "OfServer"), `[]`)
	l.expect(c2s, announcement(1, "OfClient"), `[]`)
	l.expect(s2c, wire("\x07\x03", 9, announcement(1, "OfOther")), `[]`)
	l.expect(s2c, callWith(0), "OfServer")
	l.expect(c2s, wire("\x07\x03", 9, callWith(0)), "OfClient")
	l.expect(s2c, wire("\x07\x03", 9, callWith(0)), "OfOther")
	l.expect(s2c, wire("\x07\x03", 10, callWith(0)), `"path_id":1`)
}

const (
	mainScene = `[gd_scene format=3]
[node name="Main" type="Node"]
[node name="Spawner" type="MultiplayerSpawner" parent="."]
_spawnable_scenes = PackedStringArray("res://ship.tscn")
spawn_path = NodePath("..")`
	shipScene = `[gd_scene format=3]
[ext_resource type="Script" path="res://ship.gd" id="1"]
[sub_resource type="SceneReplicationConfig" id="a"]
properties/0/path = NodePath(".:position")
[sub_resource type="SceneReplicationConfig" id="b"]
properties/0/path = NodePath(".:fuel")
[node name="Ship" type="Node3D"]
script = ExtResource("1")
[node name="Move" type="MultiplayerSynchronizer" parent="."]
replication_config = SubResource("a")
[node name="Tank" type="MultiplayerSynchronizer" parent="."]
replication_config = SubResource("b")`
)

var ships = map[string]string{"main.tscn": mainScene, "ship.tscn": shipScene, "ship.gd": "@rpc\nfunc fire(at): pass"}

func TestASpawnWithTwoSynchronizers(t *testing.T) {
	l := linkTo(t, ships)
	l.expect(s2c, announcement(1, "Main/Spawner"), `[]`)
	l.expect(s2c, spawnOf(1, 1, "77", []int{2, 3}, 9, 1.0, 2.0, 3.0, "\x02\x09"), `"values":{".:position":{"Vector3":[1,2,3]},".:fuel":9}`)
	if got := l.world(); got != "1 Main/77 position.x(x)=1 position.y(y)=2 position.z(z)=3 fuel=9" || l.packet.Settings.PlayerEntity != 1 {
		t.Error(got)
	}
	l.expect(s2c, syncOf(8, 3, "\x02\x05"), `"node":"Main/77/Tank"`)
	l.expect(s2c, syncOf(7, 3, "\x02\x06"), `".:fuel":6`)
	if got := l.world(); !strings.HasSuffix(got, "fuel=5") || l.packet.Snapshots[0].Tick != 8 {
		t.Errorf("a late sync gives %s", got)
	}

	// This call has overtaken its announcement.
	l.expect(c2s, wire("\x20", 1<<31|8, "\x00\x01\x81Main/77\x00"), `"name":"fire"`)
	var groups []string
	for _, node := range l.tree.Nodes {
		if node.Group {
			groups = append(groups, node.Name)
		}
	}
	if !slices.Equal(groups, []string{"fire", "Main/77", "at"}) {
		t.Error(groups)
	}

	l.expect(s2c, wire("\x05", 1), `{"type":"despawn","node":"Main/77"`)
	if !l.packet.Snapshots[0].Entities[0].Removed {
		t.Error("the entity stays")
	}
	l.expect(s2c, syncOf(9, 3, "\x02\x04"), `"node":"Main/77/Tank"`)
	if got := l.world(); got != "" {
		t.Errorf("a sync after the despawn brings back %s", got)
	}
}

func TestTheClientsOwnSynchronizer(t *testing.T) {
	l := linkTo(t, ships)
	l.expect(s2c, announcement(1, "Main/Spawner"), `[]`)
	// Either synchronizer may be the one that is listed, until the client announces the other.
	l.expect(s2c, spawnOf(1, 1, "77", []int{2}, "\x02\x09"), `"values":{"0":9}`)
	l.expect(c2s, announcement(1, "Main/77/Move"), `[]`)
	l.expect(c2s, syncOf(1, 1<<31|1, 9, 1.0, 2.0, 3.0), `".:position"`)
	l.expect(s2c, syncOf(1, 2, "\x02\x08"), `"node":"Main/77/Tank","delta":false,"values":{".:fuel":8}`)
	if got := l.world(); !strings.HasSuffix(got, "position.x(x)=1 position.y(y)=2 position.z(z)=3 fuel=8") {
		t.Error(got)
	}
}

func TestASpawnMayComeBeforeItsSpawner(t *testing.T) {
	l := linkTo(t, ships)
	l.expect(s2c, spawnOf(1, 1, "Foe", []int{2, 3}, 9, 1.0, 2.0, 3.0, "\x02\x09"), `"node_name":"Foe"`)
	l.expect(s2c, announcement(1, "Main/Spawner"), `[]`)
	l.expect(s2c, syncOf(1, 3, "\x02\x08"), `"node":"Main/Foe/Tank"`)
}

func TestALostSpawnLeavesNoGhost(t *testing.T) {
	l := newLink(t, Version4(nil))
	l.expect(s2c, syncOf(1, 2, 5, 1.0, 2.0), `"net_id":2`)
	l.expect(s2c, wire("\x05", 1), `"net_id":1`)
	l.expect(s2c, spawnOf(1, 1, "Bullet", []int{2}), `"node_name":"Bullet"`)
	if changes := l.packet.Snapshots[0].Entities; len(changes) != 1 || !changes[0].Removed {
		t.Errorf("%+v", changes)
	}
}

func TestAPropertyMayChangeItsType(t *testing.T) {
	l := newLink(t, Version3())
	set := func(name string, value ...any) []byte { return wire(1, 0, "\x01", 1, name, "\x00", wire(value...)) }
	l.expect(s2c, wire(1, 0, "\x02", 1, "Car\x00"), `[]`)
	l.expect(s2c, set("goal", 0), `"goal":null`)
	l.expect(s2c, set("puppet_pos", 5, 1.0, 2.0), `"node":"Car"`)
	l.expect(s2c, set("goal", 5, 3.0, 4.0), `"goal":{`)
	if got := l.world(); got != "1 Car puppet_pos.x(x)=1 puppet_pos.y(y)=2 goal.x=3 goal.y=4" {
		t.Error(got)
	}
}

func TestWhichFieldsAreThePosition(t *testing.T) {
	for names, want := range map[string]string{
		"velocity.x velocity.y global_position.x global_position.y":                   "[2 3]",
		"Gun.position.x Gun.position.y SyncedPos.x SyncedPos.z":                       "[2 3]",
		"transform.x.x transform.x.y Body.transform.origin.x Body.transform.origin.y": "[2 3]",
		"mouse_position.x mouse_position.y position.x":                                "[]",
	} {
		var fields []decode.Field
		for name := range strings.FieldsSeq(names) {
			fields = append(fields, decode.Field{Name: name})
		}
		if got := fmt.Sprint(namedPosition(fields)); got != want {
			t.Errorf("%s: got %s, want %s", names, got, want)
		}
	}
}

func TestBadMessagesNameTheirFault(t *testing.T) {
	for want, data := range map[string][]byte{
		"count at bit 64: is 2147483647, which":  callWith(28, -1),
		"count at bit 64: is 1000000, which":     callWith(36, 1_000_000, 0),
		"length at bit 64: is 99, which":         callWith(4, 99, "text"),
		"nested more than 1024 deep":             callWith(bytes.Repeat(wire(28, 1), 100_000), 0),
		"Godot has no type 63":                   callWith(63),
		"1 bytes follow the last field":          callWith(0, "x"),
		"outside the message's body":             wire("\x20", -1, "\x00\x00"),
		"synchronizers at bit 80: is 4294967295": wire("\x04\x00", 1, 1, -1, 2, "a\x00"),
		"names 2 properties, but 1 values":       wire("\x16", 1, 3, 0, 1, "\x81"),
		"size at bit 56: is 9, and 1 bytes":      wire("\x06\x00\x00", 1, 9, "\x81"),
		"more than 32768 in one message":         syncOf(0, 1, bytes.Repeat([]byte{1}, 1<<20)),
		"cannot have flags or be relayed":        wire("\x07\x03", 9, "\x07\x03"),
		"command at bit 0: needs 1 bytes":        {},
	} {
		err := newLink(t, Version4(nil)).decode(s2c, data)
		if _, located := errors.AsType[*decode.Error](err); !located || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAHugeValueIsLeftOutOfTheContent(t *testing.T) {
	const count = 2_000_000
	l := newLink(t, Version4(nil))
	l.expect(s2c, callWith(28, count, make([]byte, 4*count)), `"args":[{"Omitted":"Array, `)
	if len(l.tree.Nodes) > 1000 {
		t.Errorf("the tree has %d nodes", len(l.tree.Nodes))
	}
}

func TestEndlessNodesTakeBoundedMemory(t *testing.T) {
	decoder := Version4(nil).NewMessageDecoder()
	var notes string
	held := decodetest.Held(nil, func() {
		name := strings.Repeat("n", 2000)
		for id := 1; id < 24_000; id += 2 {
			for _, data := range [][]byte{announcement(id, fmt.Sprint(name, id)), spawnOf(id, id, name, []int{id + 1}), syncOf(0, id+1, 19, make([]byte, 64))} {
				var packet decode.Packet
				if err := decoder.DecodeMessage(decode.Message{Dir: s2c, Data: data, First: true}, &packet, nil); err != nil {
					t.Fatal(err)
				}
				notes += packet.Unreadable
			}
		}
	})
	if held > 2*maxHeld || !strings.Contains(notes, noteTexts[noteFull]) || decoder.Clone() == nil {
		t.Errorf("%d bytes are held, with the notes %s", held, notes)
	}
}

func TestNamesAreInert(t *testing.T) {
	l := newLink(t, Version3())
	l.expect(s2c, wire(1, 0, "\x02", 1, "\x1b[2J\x00"), `[]`)
	l.expect(s2c, wire(1, 0, "\x00", 1, "\x1b[H\x00\x00"), `"name":"\u001b[H"`)
	if shown := fmt.Sprint(l.packet.Kind, l.packet.Events, l.tree.Nodes); strings.Contains(shown, "\x1b") {
		t.Errorf("%q", shown)
	}
}

func TestWhatParsesByChanceIsNotRecognised(t *testing.T) {
	for _, data := range []string{"\x03any bytes", "\x80\x01\x02any bytes", "\x00\x01\x02\x00", "\x05\x01\x00\x00\x00", "\x06\x01\x00", "\x07\x00hello", string(make([]byte, 15))} {
		messages := slices.Repeat([]decode.Message{{Channel: 1, Data: []byte(data)}}, 64)
		for _, v := range []version{version3, version4} {
			if (payloads{version: v}).Recognize(messages) == decode.Recognized {
				t.Errorf("%q is taken for %s", data, v)
			}
		}
	}
}

// FuzzMessages reaches further than the targets that must get past ENet first.
func FuzzMessages(f *testing.F) {
	f.Add(announcement(1, "Orchard/ActorSpawner"), spawnOf(1, 1, "Crow", []int{2}, 3, 1.0, "\x02\x09"), syncOf(1, 2, 3, 1.0))
	f.Add(callWith(27, 1, 4, 1, "a\x00\x00\x00", 28, 1, 0), wire("\x16", 1, 1, 0, 1, "\x81"), wire("\x05", 1))
	f.Add(wire(1, 0, "\x02", 1, "Car\x00"), wire(1, 0, "\x01", 1, "pos\x00", 5, 1.0, 2.0), wire(1, 0, "\x00", 1, "f\x00\x01", 0))
	formats := []decode.Payloads{Version4(loadProject(f, sampleProject)), Version4(nil), Version3()}
	f.Fuzz(func(t *testing.T, first, second, third []byte) {
		for _, format := range formats {
			l := newLink(t, format)
			for i, data := range [][]byte{first, second, third, third, second, first} {
				if l.decode(decode.Direction(1-i/4), data) == nil {
					l.packet.Messages[0].Content.Value()
					l.world()
				}
			}
		}
	})
}
