package project

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func build(files map[string]string) *Project {
	b := newBuilder()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		b.add(name, files[name])
	}
	return b.finish()
}

func checksumOf(names ...string) string { return newMethods(names, nil).Checksum }

func TestScripts(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"annotations": {map[string]string{"a.gd": `@tool
extends Node
@rpc(
	"any_peer", # func no(): pass
	"call_local",
)

## Documentation.
@warning_ignore("unused_parameter")
func horn2(at: Vector2 = Vector2(1, 2),
		names: Dictionary[String, int] = {"a": 1, ")": 2},) -> void:
	var f = func(x): return "@rpc"
func plain(): pass
@warning_ignore("x") @rpc func horn10(): pass
const TEXT = """
@rpc
func quoted(): pass
"""
@rpc(any_peer) func Żółw(): pass
@rpc \
	("reliable")
func _aim(): print('#"')
# @rpc
func commented(): pass
class Helper extends Node:
	@rpc func inner(): pass
@rpc
func Pick(): pass`}, "[{Pick []} {_aim []} {horn10 []} {horn2 [at names]} {Żółw []}]"},

		"bases": {map[string]string{
			"x/a.gd":       "extends '../lib/b.gd'\n@rpc func hit(mine): pass\n@rpc func a(): pass",
			"lib/b.gd":     "extends Base\n@rpc func hit(theirs): pass\n@rpc func b(): pass",
			"lib/c.gd":     "class_name Base extends \"uid://d\"\n@rpc func c(): pass",
			"lib/d.gd":     "extends Outer.Inner\n@rpc func d(): pass",
			"lib/e.gd":     "class_name Outer\nclass Inner extends Node:\n\t@rpc func e(): pass\n@rpc func other(): pass",
			"lib/d.gd.uid": "uid://d\r\n",
		}, "[{a []} {b []} {c []} {d []} {e []} {hit [mine]}]"},

		"a circle": {map[string]string{
			"a.gd": "extends \"b.gd\"\n@rpc func a(): pass", "b.gd": "extends \"a.gd\"\n@rpc func b(): pass",
		}, "[{a []} {b []}]"},

		"built in": {map[string]string{"a.tscn": `[sub_resource type="GDScript" id="GDScript_1"]
script/source = "extends Node

[node name=\"no\"]
@rpc(\"any_peer\")
func say(text = \"\\\"\"):
	pass
"`}, "[{say [text]}]"},

		"C#": {map[string]string{
			"Player.cs": `using Godot;
namespace Game.Actors;
#region Don't
[GlobalClass]
public partial class Player : Game.Actor<int>, IHurt {
	private string a = @"c:\", b = $"{a} [Rpc]"; char c = '"';
	// [Rpc] void No() {}
	/* [Rpc] void No() {} */
	[Rpc(MultiplayerApi.RpcMode.AnyPeer,
		CallLocal = true)]
	[Obsolete("x")]
	public async void Move(Godot.Collections.Dictionary<string, int> keys, float[] axes, int speed = 3) { var x = axes[0]; }
	class Nested { [Rpc] void Inner() {} }
	[Obsolete, Godot.Rpc] void jump() => Rpc(MethodName.Move);
}`,
			"Player.Net.cs": "namespace Game.Actors { partial class Player : IMore { [RpcAttribute] void Chat(string @text) {} } }",
			"Actor.cs":      "namespace Game; public partial class Actor<T> : Node where T : class { [Rpc] public virtual void Die() {} }",
		}, "[{Chat [text]} {Die []} {Move [keys axes speed]} {jump []}]"},
	} {
		var names []string
		for _, method := range strings.Split(c.want, "{")[1:] {
			names = append(names, strings.Fields(method)[0])
		}
		methods := build(c.files).MethodsWith(checksumOf(names...), Place{})
		if methods == nil || fmt.Sprint(methods.declared) != c.want {
			t.Errorf("%s: got %v, want %s", name, methods, c.want)
		}
	}
}

func TestMethodsConfiguredByCode(t *testing.T) {
	p := build(map[string]string{"a.gd": `func _ready():
	rpc_config(&"show", {})
	$Lamp.rpc_config("hide", {})
@rpc func own(): pass`})
	for want, checksum := range map[string]string{
		"show own": checksumOf("show", "own"), "hide own": checksumOf("hide", "show", "own"), "hide ": checksumOf("hide"),
	} {
		methods := p.MethodsWith(checksum, Place{})
		got := methods.ByNumber(configuredFlag).Name + " "
		if own := methods.ByNumber(0); own != nil {
			got += own.Name
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

var scenes = map[string]string{
	"project.godot": `; Engine configuration file.
[application]
config/features=PackedStringArray("4.4", "C#")
run/main_scene="uid://main"
[autoload]
Net="*uid://script"
Hub="*res://level.tscn"
[input]
jump={
"deadzone": 0.5,
"events": [Object(InputEventKey,"keycode":0)
]
}`,
	"net.gd":     "@rpc func hello(): pass",
	"net.gd.uid": "uid://script\n",
	"main.tscn": `[gd_scene load_steps=2 format=3 uid="uid://main"]
[ext_resource type="PackedScene" uid="uid://level" path="res://moved.tscn" id="1_a"]
[node name="Main" type="Node" unique_id=1234]
[node name="The [first] level" parent="." groups=["a", "b"] instance=ExtResource("1_a")]
[node name="Spawner" parent="The [first] level" index="0"]
spawn_path = NodePath("/root/Main")
[connection signal="x" from="." to="." method="y"]
[editable path="The [first] level"]`,
	"level.tscn": `[gd_scene format=3 uid="uid://level"]
[node name="Level" type="Node"]
[node name="Spawner" type="MultiplayerSpawner" parent="."]
_spawnable_scenes = PackedStringArray("uid://knight", "res://unit.tscn")
spawn_path = NodePath("../Units")`,
	"unit.tscn": `[gd_scene format=3]
[ext_resource type="SceneReplicationConfig" path="unit.tres" id="1"]
[node name="Unit" type="Node2D"]
[node name="Sync" type="MultiplayerSynchronizer" parent="."]
replication_config = ExtResource("1")`,
	"unit.tres": `[gd_resource type="SceneReplicationConfig" format=3]
[resource]
properties/0/path = NodePath(".:position")
properties/1/path = NodePath(".:hp")
properties/1/spawn = false
properties/1/sync = false
properties/1/watch = true`,
	"knight.tscn": `[gd_scene format=3 uid="uid://knight"]
[ext_resource type="PackedScene" path="res://unit.tscn" id="1"]
[sub_resource type="SceneReplicationConfig" id="1"]
properties/0/path = NodePath(".:armour")
properties/0/replication_mode = 0
[node name="Knight" instance=ExtResource("1")]
[node name="First" type="MultiplayerSynchronizer" parent="." index="0"]
replication_config = SubResource("1")`,
}

func TestSpawns(t *testing.T) {
	p := build(scenes)
	const custom = 255
	for _, c := range []struct {
		spawner string
		spawn   Spawn
		want    string
	}{
		{"Main/The [first] level/Spawner", Spawn{"K", 0, 2, 2}, "Main/K [.:armour .:position]"},
		{"Hub/Spawner", Spawn{"U", 1, 1, 1}, "Hub/Units/U [.:position]"},
		{"Main/Level2/Spawner", Spawn{"Unit3", custom, 1, 1}, "Main/Level2/Units/Unit3 [.:position]"},
		{"Main/Renamed/Spawner", Spawn{"5", custom, 2, 2}, "Main/Renamed/Units/5 [.:armour .:position]"},
		{"Hub/Spawner", Spawn{"K", 0, 1, 1}, "Hub/Units/K [.:armour] [.:position]"},
		{"Hub/Spawner", Spawn{"U", 1, 1, 5}, "Hub/Units/U"},
		{"Made/By/Code", Spawn{"5", custom, 0, 0}, ""},
	} {
		got, fits := p.Explain(Place{Path: c.spawner}, c.spawn)
		for _, fit := range fits {
			got += fmt.Sprint(" ", fit.SpawnProperties())
		}
		if got != c.want {
			t.Errorf("%s %v: got %q, want %q", c.spawner, c.spawn, got, c.want)
		}
	}
}

func TestPlaces(t *testing.T) {
	p := build(scenes)
	if method := p.MethodsAt(Place{Path: "Net"}).ByNumber(0); method == nil || method.Name != "hello" {
		t.Errorf("the autoload has %v", method)
	}
	found := p.SynchronizersAt(Place{Path: "Main/Players/1234/Sync"})
	if len(found) != 1 || found[0].Root != "Main/Players/1234" || fmt.Sprint(*found[0].Config) != "{[.:position] [.:position] [.:hp]}" {
		t.Errorf("%+v", found)
	}
}

func TestInstancesThatMultiplyStayCheap(t *testing.T) {
	files := map[string]string{"0.tscn": `[node name="S" type="MultiplayerSynchronizer"]`}
	for i := 1; i < 31; i++ {
		files[fmt.Sprint(i, ".tscn")] = fmt.Sprintf(`[ext_resource path="%d.tscn" id=1]
[ext_resource path="%d.tscn" id=2]
[node name="N%d"]
[node name="A" parent="." instance=ExtResource(1)]
[node name="B" parent="." instance=ExtResource(1)]
[node name="Itself" parent="." instance=ExtResource(2)]`, i-1, i, i)
	}
	if found := build(files).SynchronizersAt(Place{Path: "N30" + strings.Repeat("/B", 30)}); len(found) != 1 {
		t.Error(found)
	}
}

func TestLoad(t *testing.T) {
	folder := t.TempDir()
	script := func(name string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte("@rpc func " + name + "(): pass")}
	}
	err := os.CopyFS(folder, fstest.MapFS{
		"game/project.godot": {}, "game/a.gd": script("a"), "game/.godot/b.gd": script("b"),
		"game/old/.gdignore": {}, "game/old/c.gd": script("c"), "game/sub/d.gd": script("d"), "far/away/x": {},
	})
	if err != nil {
		t.Fatal(err)
	}
	// Where links cannot be made, the rest still holds.
	_ = os.Symlink("..", filepath.Join(folder, "game", "sub", "circle"))

	p, err := Load(filepath.Join(folder, "game", "project.godot"))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"a": true, "b": false, "c": false, "d": true} {
		if found := p.MethodsWith(checksumOf(name), Place{}) != nil; found != want {
			t.Errorf("%s.gd is read: %v", name, found)
		}
	}
	for path, want := range map[string]string{
		".": "game has", "game/sub": "game has", "far/away": "is not a Godot project", "none": "does not exist", "game/a.gd": "is not a folder",
	} {
		if _, err := Load(filepath.Join(folder, path)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
}

func FuzzFiles(f *testing.F) {
	for _, text := range scenes {
		f.Add(text, "Main/Spawner")
	}
	f.Add("class_name A extends \"main.gd\"\n@rpc(1) func f(a, b = [1]): rpc_config(&\"g\")", "Net")
	f.Add("namespace N { class A<T> : B { [Rpc] void F(int a = 1) { RpcConfig(nameof(F)); } } }", "Net")
	f.Fuzz(func(t *testing.T, text, path string) {
		for _, name := range []string{"project.godot", "main.tscn", "unit.tscn", "unit.tres", "net.gd", "A.cs"} {
			files := maps.Clone(scenes)
			files[name] = text
			p := build(files)
			_, fits := p.Explain(Place{Path: path}, Spawn{Name: "Unit", Synchronizers: 1, Values: 1})
			for _, fit := range fits {
				if len(fit.Synchronizers) != 1 {
					t.Errorf("%+v", fit)
				}
				fit.Allows(path, NoMethods)
			}
			place := Place{Path: "Unit/" + path, Spawned: "Unit", Fits: fits}
			p.MethodsAt(place)
			p.SynchronizersAt(place)
		}
	})
}
