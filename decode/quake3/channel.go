package quake3

import (
	"encoding/binary"

	"github.com/tickscope/tickscope/decode"
)

// format is one of the two wire formats.
type format uint8

const (
	formatUnknown format = iota
	formatLegacy         // messages are masked
	formatIOQ3           // headers have a checksum
)

const (
	sequenceSize = 4
	qportSize    = 2
	checksumSize = 4
	sequenceBits = 31

	// maskedProof is how many messages in a row must make no sense as ioq3, and
	// show sensible legacy acks, to settle the format with no key to check it.
	maskedProof = 16
)

// channel is what is known of the packet headers.
type channel struct {
	format       format
	maskedRun    int
	challenge    uint32
	hasChallenge bool
	// solved is the challenge that the checksum of sequence solvedSeq implies.
	solved, solvedSeq uint32
	// newest is the highest sequence of each direction.
	newest [2]uint32
}

type header struct {
	dir           decode.Direction
	format        format
	seq, checksum uint32
	qport         uint16
	fragment      bool
	part          int
	// size is the header's length in bytes.
	size int
}

func (c *channel) hasTraffic() bool { return c.newest != [2]uint32{} }

func (c *channel) readHeader(r *reader, dir decode.Direction, format format) header {
	head := header{dir: dir, format: format}
	r.open("header")
	head.seq = r.plain("sequence", sequenceBits)
	head.fragment = r.flag("fragmented")
	if dir == decode.ClientToServer {
		head.qport = uint16(r.plain("qport", 8*qportSize))
	}
	if format == formatIOQ3 {
		start := r.Pos()
		head.checksum = r.plain("checksum", 8*checksumSize)
		if c.hasChallenge && head.checksum != checksum(c.challenge, head.seq) {
			r.Fail("checksum", start, "it does not match the connection's challenge")
		}
	}
	if head.fragment {
		head.part = readFragmentHeader(r)
	} else if length := r.Left() / 8; length > maxMessage {
		r.Fail("message", r.Pos(), "%d bytes are above the limit of %d", length, maxMessage)
	}
	head.size = r.Pos() / 8
	r.close()
	return head
}

// learn draws conclusions from a message that was read without error.
func (c *channel) learn(head header, masked bool) {
	if masked {
		c.maskedRun++
	}
	if !masked || c.maskedRun >= maskedProof {
		c.format = head.format
	}
	if head.format != formatIOQ3 || c.hasChallenge || head.seq%2 != 0 {
		return
	}
	// Two packets must agree, or one damaged checksum would condemn all others.
	challenge := solveChallenge(head.seq, head.checksum)
	if c.solvedSeq != 0 && c.solvedSeq != head.seq && c.solved == challenge {
		c.challenge, c.hasChallenge = challenge, true
	}
	c.solved, c.solvedSeq = challenge, head.seq
}

func checksum(challenge, seq uint32) uint32 { return challenge ^ seq*challenge }

// solveChallenge inverts the checksum of an even sequence. Each bit of the
// product then depends on lower bits of the challenge alone.
func solveChallenge(seq, sum uint32) (challenge uint32) {
	for bit := uint32(1); bit != 0; bit <<= 1 {
		challenge |= (checksum(challenge, seq) ^ sum) & bit
	}
	return challenge
}

func sequenceOf(payload []byte) (seq uint32, ok bool) {
	if len(payload) < sequenceSize {
		return 0, false
	}
	return binary.LittleEndian.Uint32(payload) & (1<<sequenceBits - 1), true
}

func checksumOffset(dir decode.Direction) int {
	if dir == decode.ClientToServer {
		return sequenceSize + qportSize
	}
	return sequenceSize
}

// checksumOf returns what would be the checksum if the packet were ioq3.
func checksumOf(dir decode.Direction, payload []byte) (seq, sum uint32, ok bool) {
	offset := checksumOffset(dir)
	if len(payload) < offset+checksumSize || isConnectionless(payload) {
		return 0, 0, false
	}
	seq, _ = sequenceOf(payload)
	return seq, binary.LittleEndian.Uint32(payload[offset:]), true
}
