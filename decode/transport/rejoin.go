package transport

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/session"
)

// settlingDatagrams from a client after its request, a late copy of that is no longer expected.
const settlingDatagrams = 16

// opening follows a session's handshake, to tell a repeated request from a new one.
type opening struct {
	seen, closed bool
	// since counts the client's other datagrams.
	since int
}

func (o *opening) note(dir decode.Direction, in *Datagram) {
	if in.Handshake != NoHandshake {
		o.seen = true
	} else if dir == decode.ClientToServer {
		o.since++
	}
}

func (o *opening) mayRepeat() bool { return o.seen && !o.closed && o.since < settlingDatagrams }

// hint looks at a datagram's numbers and checksum. A second session may have the
// first one's ids, and without its handshake only these give it away.
func (d *decoder) hint(dir decode.Direction, payload []byte) session.Hint {
	in := &d.in
	from := &d.senders[dir]
	recall := session.Unseen
	if in.Seq.Known && !in.SharesSeq {
		recall = from.history.Recall(uint32(d.placeDatagram(from)), payload)
	}
	underWay := d.senders[0].hasNumbers() || d.senders[1].hasNumbers()
	switch {
	case in.Handshake == Request && underWay && !d.opening.mayRepeat():
		return session.Opens
	case recall == session.SameBytes:
		return session.Copy
	case recall == session.OtherBytes:
		return session.Foreign
	case in.Handshake != NoHandshake:
		return session.Fits
	case in.Checksum == Right:
		return session.Proven
	case in.Checksum != OneBitOff && from.rewinds(in.Parts, payload):
		return session.Foreign
	case in.Checksum != Unchecked:
		return session.OtherKey
	}
	return session.Fits
}

func (s *sender) hasNumbers() bool { return len(s.counters) > 0 || s.numbered }

// rewinds reports whether a datagram uses a number again, and is neither a
// duplicate nor a resend.
func (s *sender) rewinds(parts []Part, payload []byte) bool {
	for i := range parts {
		if s.reuses(&parts[i]) {
			return !s.history.Holds(payload)
		}
	}
	return false
}

func (s *sender) reuses(p *Part) bool {
	countedWhole := p.Kind == Counted && p.Fragment.Joining == Whole
	if !countedWhole && (p.Kind != Reliable || p.SharesNumber) {
		return false
	}
	c := s.findCounter(p.Counter)
	if c == nil {
		return false
	}
	if p.Kind == Counted {
		return c.reusesCounted(p)
	}
	return c.reusesReliable(p)
}

func (c *counter) reusesCounted(p *Part) bool {
	if round := c.reliable.unwrap(p.Round, p.Bits); round != c.round {
		return round < c.round && c.inRound > session.Reach
	}
	number := c.counted.Unwrap(p.Number, p.Bits)
	if c.counted.Holds(number) {
		// Some senders repeat their newest message until another follows.
		return number != c.counted.Newest() || markOf(p) != c.newestMark
	}
	// The newest number may be damaged, unless the one before it is there too.
	newest := c.counted.Newest()
	return newest-number > session.HistoryLength && c.counted.Holds(newest-1)
}

func (c *counter) reusesReliable(p *Part) bool {
	seen := &c.reliable
	number := seen.unwrap(p.Number, p.Bits)
	if before := seen.at(number); before != 0 {
		return before != markOf(p)
	}
	// The newest number may be damaged, unless the one before it is there too.
	return seen.newest-number >= mostMarks && seen.at(seen.newest-1) != 0
}
