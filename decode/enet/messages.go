package enet

import (
	"errors"
	"slices"
	"sort"

	"github.com/tickscope/tickscope/decode"
)

var sizeLayout = &decode.Layout{Fields: []decode.Field{{Name: "size", Unit: "B"}}}

// eventsOf handles the first copy of a command that wants an ack, or of a
// reliable message once it is whole, and returns the events that it adds.
func (v *visit) eventsOf(c command, number int64, data []byte) []decode.Event {
	before := len(v.packet.Events)
	if c.isMessage() {
		v.deliver(c, data)
	}
	if v.session.messages == nil {
		event := decode.Event{Channel: int(c.channel()), ID: number, Name: c.format().name}
		if c.isMessage() {
			v.sizes = append(v.sizes, int64(len(data)))
			event.Name, event.Fields = "message", decode.Fields{Layout: sizeLayout, Raw: v.sizes[len(v.sizes)-1:]}
		}
		v.packet.Events = append(v.packet.Events, event)
	}
	return v.packet.Events[before:]
}

// deliver hands a whole message to the game's decoder. c is the command that completes it.
func (v *visit) deliver(c command, data []byte) {
	start, buffer := 8*(c.at+c.format().size), ""
	if v.datagram.header.compressed() {
		buffer = expandedBuffer
	}
	if c.isFragment() {
		start, buffer = 0, reassembledBuffer
		defer v.tree.Resume(v.tree.Derive(reassembledBuffer, data))
	}
	if v.session.messages == nil {
		showBytes(v.tree, "message", start/8, data)
		return
	}

	packet, before := v.packet, *v.packet
	message := decode.Message{Dir: v.dir, Channel: int(c.channel()), Data: data, First: !v.decoded}
	v.decoded, packet.Kind = true, ""
	var err error
	v.tree.Embed(start, func() { err = v.session.messages.DecodeMessage(message, packet, v.tree) })
	if err != nil {
		*packet = before
		v.reject(relocate(err, buffer, start))
		return
	}
	packet.HasAck, packet.Part = false, 0
	packet.Inputs.Reliable = packet.Inputs.Reliable || c.wantsAck() && len(packet.Inputs.IDs) > len(before.Inputs.IDs)
	packet.Restarts, packet.Confirms, packet.Counts = before.Restarts, before.Confirms, before.Counts
	v.name(packet.Kind, weightMessage)
	for i := len(before.Events); i < len(packet.Events); i++ {
		if event := &packet.Events[i]; event.ID == decode.Unnumbered {
			channel := v.from.channel(c.channel())
			channel.events++
			event.Channel, event.ID = message.Channel, channel.events
		}
	}
}

// relocate moves an error's offset from the message to the bytes that hold it.
func relocate(err error, buffer string, start int) error {
	located, ok := errors.AsType[*decode.Error](err)
	if !ok || located.Buffer != "" {
		return err
	}
	moved := *located
	moved.Buffer, moved.Bit = buffer, located.Bit+start
	return &moved
}

// showRepeat shows a payload that was decoded before, and changes no state.
func (v *visit) showRepeat(c command, what string) {
	if v.tree == nil {
		return
	}
	v.tree.Summarize(c.summary() + ", " + what)
	if v.session.messages == nil || !c.isMessage() || c.isFragment() {
		c.showPayload(v.tree)
		return
	}
	v.tree.Embed(8*(c.at+c.format().size), func() {
		message := decode.Message{Dir: v.dir, Channel: int(c.channel()), Data: c.payload(), First: true}
		// The first copy has reported any error.
		_ = v.session.messages.Clone().DecodeMessage(message, &decode.Packet{}, v.tree)
	})
}

// sortInputs puts the rows of several messages in order. Copies of one input
// all stay, so that a conflict between them shows.
func (v *visit) sortInputs() {
	if in := &v.packet.Inputs; !slices.IsSortedFunc(in.IDs, decode.InputID.Compare) {
		sort.Stable((*inputRows)(in))
	}
}

type inputRows decode.Inputs

func (r *inputRows) Len() int           { return len(r.IDs) }
func (r *inputRows) Less(i, j int) bool { return r.IDs[i].Compare(r.IDs[j]) < 0 }

func (r *inputRows) Swap(i, j int) {
	swapRows(r.IDs, i, j, 1)
	swapRows(r.Raw, i, j, len(r.Layout.Fields))
	if len(r.Missing) > 0 {
		swapRows(r.Missing, i, j, len(r.Layout.Fields))
	}
}

func swapRows[T any](table []T, i, j, width int) {
	for k := range width {
		table[i*width+k], table[j*width+k] = table[j*width+k], table[i*width+k]
	}
}
