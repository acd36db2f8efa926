package transport

import (
	"slices"
	"sort"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/text/words"
)

var sizeLayout = &decode.Layout{Fields: []decode.Field{{Name: "size", Unit: "B"}}}

// deliverReliable handles the first send of a reliable part, or a reliable message
// once it is whole, and notes in kept what its resends and its ack will be about.
func (v *visit) deliverReliable(p *Part, number int64, data []byte, earlierSends int, kept *contents) {
	first := len(v.packet.Events)
	if !p.Own {
		kept.message = v.deliver(p, data, earlierSends)
	}
	if v.messages == nil {
		v.packet.Events = append(v.packet.Events, v.opaqueEvent(p, number, data))
	}
	events := v.packet.Events[first:]
	for i := range events {
		events[i].EarlierSends += earlierSends
	}
	kept.addEvents(events)
}

func (v *visit) opaqueEvent(p *Part, number int64, data []byte) decode.Event {
	if p.Own {
		return decode.Event{Channel: p.Counter, ID: number, Name: p.Name}
	}
	v.sizes = append(v.sizes, int64(len(data)))
	size := decode.Fields{Layout: sizeLayout, Raw: v.sizes[len(v.sizes)-1:]}
	return decode.Event{Channel: p.Counter, ID: number, Name: "message", Fields: size}
}

// deliver lists a whole message in the packet, has it decoded, and returns its id.
// p is the part that completes it.
func (v *visit) deliver(p *Part, data []byte, earlierSends int) (id int64) {
	v.from.messages++
	id = v.from.messages
	v.packet.Messages = append(v.packet.Messages, decode.Carried{
		ID: id, Channel: p.Channel, Reliable: p.Kind == Reliable, Data: data,
		Fragmented: p.IsFragment, EarlierSends: earlierSends,
	})
	if v.messages != nil {
		v.decodeMessage(p, data)
	} else if v.tree != nil {
		v.showMessage(p, data, func() { v.tree.Add("message", 0, 8*len(data), words.Count(len(data), "byte")) })
	}
	return id
}

func (v *visit) decodeMessage(p *Part, data []byte) {
	packet := v.packet
	before := *packet
	message := decode.Message{Dir: v.dir, Channel: p.Channel, Data: data, First: !v.decoded}
	v.decoded = true
	packet.Kind = ""
	var err error
	v.showMessage(p, data, func() { err = v.messages.DecodeMessage(message, packet, v.tree) })
	if err != nil {
		*packet = before
		if p.IsFragment {
			v.reject(decode.Relocate(err, reassembledBuffer, 0))
		} else {
			v.reject(decode.Relocate(err, p.Place.buffer, p.Place.bit))
		}
		return
	}

	keepOwn(packet, &before)
	packet.Messages[len(packet.Messages)-1].Name = packet.Kind
	v.name(packet.Kind, weightMessage)
	if p.Kind == Reliable && len(packet.Inputs.IDs) > len(before.Inputs.IDs) {
		packet.Inputs.Reliable = true
	}
	for i := len(before.Events); i < len(packet.Events); i++ {
		if event := &packet.Events[i]; event.ID == decode.Unnumbered {
			event.Channel = p.Channel
			event.ID = v.from.nextEvent(p.Channel)
		}
	}
}

// keepOwn undoes what a message decoder did to the members that the transport owns.
func keepOwn(packet, before *decode.Packet) {
	packet.HasAck = false
	packet.Part = 0
	packet.Restarts = before.Restarts
	packet.AckRanges = before.AckRanges
	packet.Nacks = before.Nacks
	packet.Confirms = before.Confirms
	packet.Counts = before.Counts
	packet.Messages = before.Messages
}

// sortInputs puts the rows of several messages in order. Copies of one input
// all stay, so that a conflict between them shows.
func sortInputs(in *decode.Inputs) {
	if !slices.IsSortedFunc(in.IDs, decode.InputID.Compare) {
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
