package wire

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game/sim"
)

// The numbers of fields in the layouts.
const (
	InputWidth  = 3
	PlayerWidth = 12
	EntityWidth = 9
)

// entityAngleShift drops the bits of an angle that nobody could see.
const entityAngleShift = 16

var (
	position = []decode.Field{
		{Name: "x", Role: decode.RoleX, Scale: 1.0 / sim.Metre, Unit: "m"},
		{Name: "y", Role: decode.RoleY, Scale: 1.0 / sim.Metre, Unit: "m"},
		{Name: "z", Role: decode.RoleZ, Scale: 1.0 / sim.Metre, Unit: "m"},
	}
	keys = decode.Field{Name: "keys", Kind: decode.KindUint, Role: decode.RoleButtons, BitNames: sim.KeyNames}

	// InputLayout describes one tick's input.
	InputLayout = layoutOf([]decode.Field{keys}, angles(32))
	// PlayerLayout describes a player's whole simulation state.
	PlayerLayout = layoutOf(position, speeds("vx", "vy", "vz"), angles(32), counts("template", "health", "reload", "grounded"))
	// EntityLayout describes what a client learns of another player.
	EntityLayout = layoutOf(position, speeds("vx", "vy", "vz"), angles(32-entityAngleShift), counts("template"))
)

func layoutOf(groups ...[]decode.Field) *decode.Layout {
	return &decode.Layout{Fields: slices.Concat(groups...)}
}

func angles(bits int) []decode.Field {
	scale := 360 / float64(uint64(1)<<bits)
	return []decode.Field{
		{Name: "yaw", Kind: decode.KindUint, Scale: scale, Unit: "°"},
		{Name: "pitch", Scale: scale, Unit: "°"},
	}
}

func speeds(names ...string) []decode.Field {
	return named(decode.Field{Scale: 1.0 / sim.Metre, Unit: "m/s"}, names)
}

// place is a second position, which has no role.
func place(name string) []decode.Field {
	return named(decode.Field{Scale: 1.0 / sim.Metre, Unit: "m"}, []string{name + "_x", name + "_y", name + "_z"})
}

func counts(names ...string) []decode.Field { return named(decode.Field{Kind: decode.KindUint}, names) }

func named(like decode.Field, names []string) (fields []decode.Field) {
	for _, like.Name = range names {
		fields = append(fields, like)
	}
	return fields
}

// InputValues is an input in the order of [InputLayout].
type InputValues [InputWidth]int64

// ValuesOfInput lays out an input.
func ValuesOfInput(in sim.Input) InputValues {
	return InputValues{int64(in.Keys), int64(in.Yaw), int64(in.Pitch)}
}

// Input undoes [ValuesOfInput].
func (v *InputValues) Input() sim.Input {
	return sim.Input{Keys: sim.Keys(v[0]), Yaw: uint32(v[1]), Pitch: int32(v[2])}
}

// Fields returns a view of the values.
func (v *InputValues) Fields() decode.Fields { return decode.Fields{Layout: InputLayout, Raw: v[:]} }

// PlayerValues is a player in the order of [PlayerLayout].
type PlayerValues [PlayerWidth]int64

// ValuesOfPlayer lays out a player.
func ValuesOfPlayer(p *sim.Player) PlayerValues {
	var grounded int64
	if p.Grounded {
		grounded = 1
	}
	return PlayerValues{
		p.Pos[sim.X], p.Pos[sim.Y], p.Pos[sim.Z], p.Vel[sim.X], p.Vel[sim.Y], p.Vel[sim.Z],
		int64(p.Yaw), int64(p.Pitch), int64(p.Template), p.Health, p.Reload, grounded,
	}
}

// Player undoes [ValuesOfPlayer].
func (v *PlayerValues) Player() sim.Player {
	return sim.Player{
		Pos: sim.Vec(v[0:3]), Vel: sim.Vec(v[3:6]), Yaw: uint32(v[6]), Pitch: int32(v[7]),
		Template: uint32(v[8]), Health: v[9], Reload: v[10], Grounded: v[11] != 0,
	}
}

// Fields returns a view of the values.
func (v *PlayerValues) Fields() decode.Fields { return decode.Fields{Layout: PlayerLayout, Raw: v[:]} }

func (v *PlayerValues) parse(r *reader) {
	r.values(PlayerLayout, v[:])
	if grounded := v[PlayerWidth-1]; grounded > 1 {
		r.Reject("is %d, not 0 or 1", grounded)
	}
}

// Entity is another player, with its values in the order of [EntityLayout].
type Entity struct {
	ID     int64
	Values [EntityWidth]int32
}

// EntityOf returns what others learn of a player.
func EntityOf(id int64, p *sim.Player) Entity {
	return Entity{ID: id, Values: [EntityWidth]int32{
		int32(p.Pos[sim.X]), int32(p.Pos[sim.Y]), int32(p.Pos[sim.Z]),
		int32(p.Vel[sim.X]), int32(p.Vel[sim.Y]), int32(p.Vel[sim.Z]),
		int32(p.Yaw >> entityAngleShift), p.Pitch >> entityAngleShift, int32(p.Template),
	}}
}

// Body returns the entity's position and template.
func (e *Entity) Body() sim.Body {
	return sim.Body{Pos: e.vec(0), Template: uint32(e.Values[8])}
}

// Velocity returns the entity's velocity.
func (e *Entity) Velocity() sim.Vec { return e.vec(3) }

func (e *Entity) vec(first int) sim.Vec {
	return sim.Vec{int64(e.Values[first]), int64(e.Values[first+1]), int64(e.Values[first+2])}
}

func appendValues(out []byte, layout *decode.Layout, raw []int64) []byte {
	for i := range layout.Fields {
		out = appendValue(out, &layout.Fields[i], raw[i])
	}
	return out
}
