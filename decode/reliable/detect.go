package reliable

import (
	"net/netip"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/ends"
	"github.com/tickscope/tickscope/internal/stream/session"
)

type layer struct{ decode.Transport }

func (l layer) Carry(payloads decode.Payloads) decode.Protocol {
	return protocol{Protocol: l.Transport.Carry(payloads)}
}

// protocol adds to the kit's detection, for which any header with a counter in second place would do.
type protocol struct {
	decode.Protocol
	wary bool
}

func (p protocol) Layers() []string { return decode.Layers(p.Protocol) }

func (p protocol) Detect(flow []decode.Datagram) (server netip.AddrPort, ok bool) {
	if !p.hasAcksThatFit(flow) {
		return server, false
	}
	return p.Protocol.Detect(flow)
}

func (p protocol) Waits(flow []decode.Datagram) bool {
	waiter, canWait := p.Protocol.(decode.Waiter)
	return canWait && p.hasAcksThatFit(flow) && waiter.Waits(flow)
}

// hasAcksThatFit reports whether each header carries on from its sender's last, and acks what the other end sent.
func (p protocol) hasAcksThatFit(flow []decode.Datagram) bool {
	var latest [2]*header
	var fitting, odd, answers int
	var flags byte
	for i := range flow {
		r := decode.NewReader(flow[i].Payload, nil)
		h := readHeader(&r)
		if !r.OK() {
			// The kit judges fragments, and whatever does not parse.
			continue
		}
		end := ends.Direction(&flow[i], flow[0].Dst)
		before, other := latest[end], latest[end.Reverse()]
		latest[end] = &h
		flags |= h.flags
		switch {
		case before == nil:
		case h.wasteful || !h.follows(before) || (other != nil && !isNear(h.ack, other.seq)):
			odd++
		default:
			fitting++
			if other != nil && h.ack != before.ack {
				answers++
			}
		}
	}
	if p.wary {
		// With no flag ever set, it is a zero, a sequence and an ack, as many games send.
		return fitting >= 16 && answers >= 4 && 16*odd <= fitting && flags != 0
	}
	return fitting >= 4 && 4*odd <= fitting
}

// isNear allows for an outage, through which an ack stands still.
func isNear(a, b uint16) bool { return min(a-b, b-a) <= 4*session.Reach }

// follows reports whether two headers of one sender agree, in whichever order they were sent.
func (h *header) follows(other *header) bool {
	if int16(h.seq-other.seq) < 0 {
		h, other = other, h
	}
	if !isNear(h.seq, other.seq) || int16(h.ack-other.ack) < 0 {
		return false
	}
	// What has arrived stays so.
	return (other.received<<(h.ack-other.ack))&^h.received == 0
}
