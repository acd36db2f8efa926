package transport

import (
	"hash/crc32"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/session"
)

// hint looks at a datagram's numbers and checksum. A second session may have the
// first one's ids, and without its handshake only these give it away.
func (d *decoder) hint(dir decode.Direction, payload []byte) session.Hint {
	in := &d.in
	underWay := len(d.senders[0].counters)+len(d.senders[1].counters) > 0
	switch {
	case in.Handshake == Request && underWay:
		return session.Opens
	case in.Handshake != NoHandshake:
		return session.Fits
	case in.Checksum == Right:
		return session.Proven
	case in.Checksum != OneBitOff && d.senders[dir].rewinds(in.Parts, payload):
		return session.Foreign
	case in.Checksum != Unchecked:
		return session.OtherKey
	}
	return session.Fits
}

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
	if p.IsFragment || p.Kind == Plain || p.Kind == Ack {
		return false
	}
	c := s.findCounter(p.Counter)
	if c == nil {
		return false
	}
	if p.Kind == Counted {
		return c.reusesCounted(p)
	}
	return s.reusesReliable(c, p)
}

func (c *counter) reusesCounted(p *Part) bool {
	if round := c.reliable.Unwrap(p.Round, p.Bits); round != c.round {
		return round < c.round && c.inRound > session.Reach
	}
	number := c.counted.Unwrap(p.Number, p.Bits)
	if c.counted.Holds(number) {
		return true
	}
	// The newest number may be damaged, unless the one before it is there too.
	newest := c.counted.Newest()
	return newest-number > session.HistoryLength && c.counted.Holds(newest-1)
}

func (s *sender) reusesReliable(c *counter, p *Part) bool {
	number := c.reliable.Unwrap(p.Number, p.Bits)
	if !c.reliable.Started() || number > c.reliable.Newest() {
		return false
	}
	if sent := s.sent.find(p); sent != nil {
		return sent.digest != crc32.ChecksumIEEE(p.Data)
	}
	// Unless it is full, the log drops only what is acked, and resends soon stop then.
	if !c.reliable.Holds(number) || s.sent.parts.Len() >= maxSent {
		return false
	}
	return s.datagrams-s.sent.parts.Front().datagrams[0] > session.Reach
}
