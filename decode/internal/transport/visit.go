package transport

import (
	"hash/crc32"

	"github.com/tickscope/tickscope/decode"
)

// visit applies the parts of one intact datagram to the session.
type visit struct {
	*decoder
	dir  decode.Direction
	from *sender
	// seq numbers the datagram among those captured from its sender.
	seq    uint64
	packet *decode.Packet
	tree   *decode.Tree

	// decoded says that the message decoder has been called for this packet.
	decoded bool
	// kind names the weightiest part so far.
	kind   string
	weight weight
	// nodesAdded is how far the parser's nodes have moved in the tree.
	nodesAdded int
}

// weight ranks the parts of a packet, which is named after the first of the weightiest.
type weight uint8

const (
	weightAck weight = iota + 1
	weightKeepAlive
	weightCommand
	weightMessage
)

func weightOf(p *Part) weight {
	switch {
	case p.Kind == Ack:
		return weightAck
	case p.KeepAlive:
		return weightKeepAlive
	}
	return weightCommand
}

func (v *visit) name(kind string, w weight) {
	if w > v.weight && kind != "" {
		v.kind, v.weight = kind, w
	}
}

func (v *visit) run() {
	v.sizes = v.sizes[:0]
	v.joined = v.joined[:0]
	if cap(v.joined) > keptBuffer {
		v.joined = nil
	}
	v.kind = v.in.Opaque
	v.packet.Unreadable = v.in.Note
	v.packet.Closes = v.in.Closes
	for i := range v.in.Parts {
		p := &v.in.Parts[i]
		v.apply(p)
		v.name(p.Name, weightOf(p))
	}
	v.packet.Kind = v.kind
	sortInputs(&v.packet.Inputs)
}

func (v *visit) apply(p *Part) {
	switch p.Kind {
	case Plain:
		if !p.Own {
			v.deliver(p, p.Data, 0)
		}
	case Counted:
		v.counted(p)
	case Reliable:
		v.reliable(p)
	case Ack:
		v.ack(p)
	}
}

func (v *visit) counted(p *Part) {
	counter := v.from.counter(p.Counter)
	count := counter.place(p)
	data := p.Data
	if p.IsFragment {
		var message *assembly
		message, data = v.collect(p, messageKey{MessageCount: count})
		if message == nil {
			return
		}
	}
	if !counter.addCounted(count) {
		v.showRepeat(p, "duplicate")
		return
	}
	v.arbiter.Advanced(v.dir)
	v.packet.Counts = append(v.packet.Counts, count)
	v.deliver(p, data, 0)
}

func (v *visit) reliable(p *Part) {
	window := &v.from.counter(p.Counter).reliable
	number := window.Unwrap(p.Number, p.Bits)
	if !window.Add(number) {
		v.resend(p)
		return
	}
	v.arbiter.Advanced(v.dir)
	sent := v.from.sent.add(p.Counter, number, v.seq)
	sent.digest = crc32.ChecksumIEEE(p.Data)
	sent.addSend(v.seq, p)
	if !p.IsFragment {
		v.deliverReliable(p, number, p.Data, 0, &sent.contents)
		return
	}
	sent.isFragment = true
	sent.start = number - int64(p.Fragment.Index)
	if message, data := v.collect(p, sent.messageKey()); message != nil {
		v.deliverReliable(p, sent.start, data, message.resends, &message.contents)
	}
}

func (v *visit) resend(p *Part) {
	v.showRepeat(p, "resend")
	sent := v.from.sent.find(p)
	if sent == nil {
		return
	}
	sent.addSend(v.seq, p)
	sent.reportResend(v.packet)
	if message := v.from.messageOf(sent); message != nil {
		message.resends++
		message.reportResend(v.packet)
	}
	v.name("resend", weightCommand)
}

func (v *visit) ack(p *Part) {
	other := &v.senders[v.dir.Reverse()]
	sent := other.sent.find(p)
	if sent == nil {
		return
	}
	if datagram, ok := sent.sendAckedBy(p); ok {
		v.packet.Confirms = append(v.packet.Confirms, datagram)
	}
	if sent.acked {
		return
	}
	sent.acked = true
	sent.reportAck(v.packet)
	if message := other.messageOf(sent); message != nil {
		message.acked++
		if message.acked == int(message.count) {
			message.reportAck(v.packet)
		}
	}
}

// messageOf returns the message that a part is a fragment of, or nil.
func (s *sender) messageOf(sent *sentPart) *assembly {
	if !sent.isFragment {
		return nil
	}
	return s.partial.find(sent.messageKey())
}

// reject keeps the first error about a message. err may be nil.
func (v *visit) reject(err error) {
	if v.packet.Rejected == nil {
		v.packet.Rejected = err
	}
}
