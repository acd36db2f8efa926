package enet

import (
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

// A second session may have the first one's session and peer id. Without its
// handshake, only its counters and its checksums give it away.

const (
	// reorderReach is how many datagrams can overtake one.
	reorderReach = 64
	// keptDigests datagrams are remembered, to tell late copies.
	keptDigests = 512
)

// continuing judges a datagram that has the session's ids.
func (d *decoder) continuing(dir decode.Direction, checksum checksumState) belonging {
	from := &d.session.senders[dir]
	switch {
	case checksum == checksumCorrect:
		d.session.otherKey = otherKey{}
	case from.rewinds(&d.datagram) && (checksum != checksumWrong || !d.datagram.oneBitOff(d.session.connectID)):
		if from.rewound++; from.rewound >= strayLimit {
			return newSession
		}
		return straySession
	case checksum == checksumWrong:
		return d.judgeChecksum(dir)
	}
	return sameSession
}

// rewinds reports whether a datagram uses a number again, and is neither a copy
// nor a resend.
func (s *sender) rewinds(in *datagram) bool {
	return slices.ContainsFunc(in.commands, s.reuses) && !slices.Contains(s.digests[:], crc32.ChecksumIEEE(in.payload))
}

func (s *sender) reuses(c command) bool {
	i := slices.IndexFunc(s.channels, func(known channel) bool { return known.id == c.channel() })
	switch kind := c.kind(); {
	case kind == unsequenced:
		return s.groups.passed(c.get(group))
	case i < 0:
		return false
	case kind == unreliable:
		channel := &s.channels[i]
		if round := channel.reliable.widen(c.get(sequenceField)); round != channel.round {
			return round < channel.round && channel.inRound > reorderReach
		}
		return channel.unreliable.passed(c.get(unreliableSeq))
	case kind == reliable, kind == ping:
		window := &s.channels[i].reliable
		if !window.started || window.widen(c.get(sequenceField)) > window.newest {
			return false
		}
		if sent := s.sent.find(c.channel(), c.get(sequenceField)); sent != nil {
			return sent.digest != crc32.ChecksumIEEE(c.payload())
		}
		// Unless it is full, the log drops only what is acked, and resends soon stop then.
		return window.holds(window.widen(c.get(sequenceField))) && s.sent.commands.Len() < maxSent &&
			s.datagrams-s.sent.commands.Front().datagrams[0] > reorderReach
	}
	return false
}

// passed reports whether a number that is sent only once has had its turn.
func (w *window) passed(wire uint32) bool {
	number := w.widen(wire)
	// The newest number may be damaged, unless the one before it is there too.
	return w.holds(number) || w.newest-number > keptDigests && w.holds(w.newest-1)
}

func (w *window) holds(number int64) bool {
	word, mask := w.bit(number)
	return number <= w.newest && w.newest-number < windowSize && *word&mask != 0
}

// otherKey counts the datagrams in a row whose checksums fit one other connect id.
type otherKey struct {
	id    uint32
	count int
}

// judgeChecksum takes a datagram whose checksum is wrong. The first is damaged,
// but damage does not keep pointing to the same connect id.
func (d *decoder) judgeChecksum(dir decode.Direction) belonging {
	key, id := &d.session.otherKey, d.datagram.impliedConnectID()
	if id != key.id {
		*key = otherKey{id: id}
	}
	key.count++
	switch {
	case key.count >= strayLimit:
		return newSession
	case key.count > 1, d.session.senders[dir].rewound+d.session.senders[dir.Reverse()].rewound > 0:
		return straySession
	}
	return sameSession
}

// oneBitOff reports whether a single flipped bit explains a wrong checksum.
func (d *datagram) oneBitOff(connectID uint32) bool {
	difference := d.checksum() ^ d.stockChecksum(connectID)
	for range 8 * (d.bodyStart() + len(d.body) + 1) {
		if bits.OnesCount32(difference) == 1 {
			return true
		}
		difference = unshift(difference)
	}
	return false
}

// unshift runs the CRC backwards by one bit.
func unshift(sum uint32) uint32 {
	if sum>>31 == 0 {
		return sum << 1
	}
	return (sum^crc32.IEEE)<<1 | 1
}

// impliedConnectID returns the id, byte-swapped, with which the checksum would be right.
func (d *datagram) impliedConnectID() uint32 {
	difference := d.checksum() ^ d.stockChecksum(0)
	for range 8 * (len(d.body) + checksumSize) {
		difference = unshift(difference)
	}
	return difference
}
