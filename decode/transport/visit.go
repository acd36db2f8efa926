package transport

import (
	"github.com/tickscope/tickscope/decode"
)

// visit applies the parts of one intact datagram to the session.
type visit struct {
	*decoder
	dir  decode.Direction
	from *sender
	// seq is the datagram's number on the wire, or else among those captured from its sender.
	seq    uint64
	packet *decode.Packet
	tree   *decode.Tree

	// decoded says that the message decoder has been called for this packet.
	decoded bool
	// resent says that the last reliable part was seen before.
	resent bool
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
	v.packet.Locked = v.in.Locked
	v.packet.Probe, v.packet.AckOnly = v.in.Probe, v.in.AckOnly
	v.packet.Closes, v.packet.Reason = v.in.Closes, v.in.Reason
	if v.in.Seq.Known {
		v.arbiter.Advanced(v.dir)
	}
	if len(v.in.AckRanges)+len(v.in.Nacks) > 0 {
		v.ackDatagrams()
	}
	if owed := &v.senders[v.dir.Reverse()].owed; len(*owed) > 0 {
		owed.report(v.packet)
	}
	for i := range v.in.Parts {
		p := &v.in.Parts[i]
		v.apply(p)
		v.name(p.Name, weightOf(p))
		if p.MaySkip {
			v.packet.CountsMaySkip = true
		}
		if p.Kind == Reliable && p.Stamp.Known {
			v.packet.WantsAck = true
		}
	}
	v.packet.Kind = v.kind
	v.packet.Ack, v.packet.HasAck = v.in.Ack, v.in.HasAck
	v.opening.closed = v.opening.closed || v.packet.Closes
	sortInputs(&v.packet.Inputs)
}

func (v *visit) apply(p *Part) {
	switch p.Kind {
	case Plain:
		v.unreliable(p, decode.MessageCount{Series: p.Counter, Number: int64(p.Fragment.ID)}, nil)
	case Counted:
		c := v.from.counter(p.Counter)
		v.unreliable(p, c.place(p), c)
	case Reliable, Ping:
		v.reliable(p)
	case Ack:
		v.ack(p)
	}
}

// unreliable takes a part that is never resent. c is nil unless it is counted.
func (v *visit) unreliable(p *Part, count decode.MessageCount, c *counter) {
	message := whole{data: p.Data}
	if p.Fragment.Joining != Whole {
		a := v.collect(p, messageKey{MessageCount: count, joining: p.Fragment.Joining}, 0)
		if a == nil || !a.hasAll() {
			return
		}
		message.data, message.joined = v.join(p, a)
		// It stays in the list, so that copies of its fragments are known.
		a.close()
		if !message.joined {
			return
		}
	}
	if c != nil {
		if !c.addCounted(count, p) {
			v.showRepeat(p, "duplicate")
			return
		}
		v.arbiter.Advanced(v.dir)
		v.packet.Counts = append(v.packet.Counts, count)
	}
	if v.readHeader(p, &message) && !p.Own {
		v.deliver(p, &message)
	}
}

// reject keeps the first error about a message. err may be nil.
func (v *visit) reject(err error) {
	if v.packet.Rejected == nil {
		v.packet.Rejected = err
	}
}
