package quake3

import (
	"slices"
	"strconv"

	"github.com/tickscope/tickscope/decode"
)

const maxUsercmds = 32

var usercmdFields = [...]wireField{
	{name: "pitch", bits: 16},
	{name: "yaw", bits: 16},
	{name: "roll", bits: 16},
	{name: "forward", bits: 8, signed: true},
	{name: "right", bits: 8, signed: true},
	{name: "up", bits: 8, signed: true},
	{name: "buttons", bits: 16},
	{name: "weapon", bits: 8},
}

const degreesPerUnit = 360.0 / 65536

var inputLayout = &decode.Layout{Fields: []decode.Field{
	{Name: "pitch", Scale: degreesPerUnit, Unit: "°"},
	{Name: "yaw", Scale: degreesPerUnit, Unit: "°"},
	{Name: "roll", Scale: degreesPerUnit, Unit: "°"},
	{Name: "forward"},
	{Name: "right"},
	{Name: "up"},
	{Name: "buttons", Role: decode.RoleButtons, BitNames: []string{
		"Attack", "Talk", "UseItem", "Gesture", "Walk", "Yes", "No",
		"Order1", "Order2", "Order3", "Order4", "AnyKey",
	}},
	{Name: "weapon"},
}}

// usercmdValues holds the fields at their wire widths, without sign.
type usercmdValues [len(usercmdFields)]uint16

// usercmd is one client frame of input.
type usercmd struct {
	tick   int32
	values usercmdValues
	// changed says that its values differ from those before it in the message.
	changed bool
}

// usercmdMask returns the part of the mask that a message's usercmds share, or
// else why it is not known.
func (d *decoder) usercmdMask() (mask uint32, unreadable string) {
	m := &d.message
	level := d.levels.byServerID(m.serverID)
	if level == nil || !level.stated {
		return 0, noFeed
	}
	key, ok := d.commands[decode.ServerToClient].key(m.commandAck)
	if !ok {
		return 0, noKeyCommand
	}
	return level.feed ^ uint32(m.messageAck) ^ key.hash, ""
}

func (d *decoder) readMove() {
	r, m := &d.reader, &d.message
	if len(m.usercmds) > 0 {
		r.Fail("move", r.mark, "the message has one already")
		return
	}
	mask, unreadable := d.usercmdMask()
	m.kind, m.unreadable = "move", unreadable
	var cmd usercmd
	for range r.within("count", 8, 1, maxUsercmds) {
		r.open("usercmd")
		cmd.read(r, mask, unreadable == "")
		if r.Showing() {
			r.Tree.Summarize("tick " + strconv.Itoa(int(cmd.tick)))
		}
		r.close()
		m.usercmds = append(m.usercmds, cmd)
	}
}

// read turns a usercmd into the next one.
func (cmd *usercmd) read(r *reader, mask uint32, readable bool) {
	if r.takeBit("tick") {
		cmd.tick += int32(r.take("tick", 8))
	} else {
		cmd.tick = int32(r.take("tick", 32))
	}
	r.noteNumber("tick", int64(cmd.tick))
	if cmd.changed = r.flag("changed"); !cmd.changed {
		return
	}
	mask ^= uint32(cmd.tick)
	const count = len(usercmdFields)
	for i := r.unchanged(count); i < count; i += 1 + r.unchanged(count-i-1) {
		field := &usercmdFields[i]
		r.takeBit(field.name)
		value := (r.take(field.name, field.bits) ^ mask) & (1<<field.bits - 1)
		cmd.values[i] = uint16(value)
		if readable {
			r.noteNumber(field.name, field.extend(value))
		} else {
			r.note(field.name, "unreadable")
		}
	}
}

func (d *decoder) commitUsercmds(head header, inputs *decode.Inputs) {
	m := &d.message
	epoch := d.levels.enter(m, head.seq > d.newest[head.dir]).epoch
	readable := m.unreadable == ""
	inputs.Layout = inputLayout
	run := 0
	for i := range m.usercmds {
		cmd := &m.usercmds[i]
		if i == 0 || cmd.tick != m.usercmds[i-1].tick {
			run = 0
		} else if cmd.changed {
			run++
		}
		seen := seenInput{epoch: int32(epoch), tick: cmd.tick, serverID: m.serverID, readable: readable}
		if readable {
			seen.values = cmd.values
		} else {
			// With no values to compare, only its place in the message tells it apart.
			seen.ordinal = int32(run)
		}
		id := decode.InputID{Epoch: epoch, Tick: int64(cmd.tick), Ordinal: int(d.inputs.identify(seen))}
		if slices.Contains(inputs.IDs, id) {
			continue
		}
		inputs.IDs = append(inputs.IDs, id)
		for j, value := range seen.values {
			inputs.Raw = append(inputs.Raw, usercmdFields[j].extend(uint32(value)))
			if !readable {
				inputs.Missing = append(inputs.Missing, true)
			}
		}
	}
}
