package transport

import (
	"slices"
	"sort"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/text/words"
)

var sizeLayout = &decode.Layout{Fields: []decode.Field{{Name: "size", Unit: "B"}}}

// whole is a message with all its bytes.
type whole struct {
	data []byte
	// joined says that data is reassembled, and does not lie in the part at hand.
	joined bool
	// header is the number of bytes that the transport's own header takes of data.
	header int
	// A reliable one has the number of its first part, and counts the resends of its parts so far.
	number       int64
	earlierSends int
}

func (m *whole) payload() []byte { return m.data[m.header:] }

// locate moves an error from a byte of the message to where that lies.
func (m *whole) locate(err error, p *Part, offset int) error {
	if m.joined {
		return decode.Relocate(err, reassembledBuffer, 8*offset)
	}
	return decode.Relocate(err, p.Place.buffer, p.Place.bit+8*offset)
}

// readHeader lets the transport look into a whole message, and reports whether that went well.
func (v *visit) readHeader(p *Part, m *whole) bool {
	if p.ReadHeader == nil {
		return true
	}
	header, err := p.ReadHeader(m.data)
	if err != nil {
		v.reject(m.locate(err, p, 0))
		return false
	}
	m.header = header.Size
	p.Name = header.Name
	p.Own, p.KeepAlive = header.Own, header.KeepAlive
	v.packet.Closes = v.packet.Closes || header.Closes
	if p.Own && v.tree != nil {
		v.showMessage(p, m, func() { v.tree.Add(p.Name, 0, 8*len(m.payload()), words.Count(len(m.payload()), "byte")) })
	}
	return true
}

// deliverReliable handles the first send of a reliable part, or a reliable message
// once it is whole, and notes in kept what its resends and its ack will be about.
func (v *visit) deliverReliable(p *Part, m whole, kept *contents) {
	if !v.readHeader(p, &m) {
		return
	}
	first := len(v.packet.Events)
	if !p.Own {
		kept.addMessage(v.deliver(p, &m))
	}
	if v.messages == nil {
		v.addOpaqueEvent(p, &m)
	}
	events := v.packet.Events[first:]
	for i := range events {
		events[i].EarlierSends += m.earlierSends
		if p.Ordered {
			events[i].Queue = 1 + p.Channel
		}
	}
	kept.addEvents(events)
}

// addOpaqueEvent makes one event of all that travels under a number.
func (v *visit) addOpaqueEvent(p *Part, m *whole) {
	size := int64(len(m.payload()))
	events := v.packet.Events
	event := decode.Event{Channel: p.Counter, ID: m.number, Name: p.Name}
	if !m.joined {
		event.Bits = 8 * len(m.data)
	}
	if p.SharesNumber {
		if last := len(events) - 1; last >= 0 && len(events[last].Fields.Raw) > 0 {
			events[last].Fields.Raw[0] += size
		}
		return
	}
	if !p.Own {
		v.sizes = append(v.sizes, size)
		event.Name = "message"
		event.Fields = decode.Fields{Layout: sizeLayout, Raw: v.sizes[len(v.sizes)-1:]}
	}
	v.packet.Events = append(v.packet.Events, event)
}

// deliver lists a whole message in the packet, has it decoded, and returns its id.
// p is the part that completes it.
func (v *visit) deliver(p *Part, m *whole) (id int64) {
	v.from.messages++
	id = v.from.messages
	data := m.payload()
	v.packet.Messages = append(v.packet.Messages, decode.Carried{
		ID: id, Channel: p.Channel, Reliable: p.Kind == Reliable, Data: data,
		Fragmented: m.joined, EarlierSends: m.earlierSends,
	})
	if v.messages != nil {
		v.decodeMessage(p, m)
	} else if v.tree != nil {
		v.showMessage(p, m, func() { v.tree.Add("message", 0, 8*len(data), words.Count(len(data), "byte")) })
	}
	return id
}

func (v *visit) decodeMessage(p *Part, m *whole) {
	packet := v.packet
	before := *packet
	message := decode.Message{Dir: v.dir, Channel: p.Channel, Data: m.payload(), First: !v.decoded, ConnectData: v.connectData}
	v.decoded = true
	packet.Kind = ""
	var err error
	v.showMessage(p, m, func() { err = decodeAsCall(v.messages, message, packet, v.tree) })
	if err != nil {
		*packet = before
		v.reject(m.locate(err, p, m.header))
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
			event.Once = p.Kind != Reliable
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
