package stream

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

// isSTUN reports whether a datagram is what NAT traversal sends from the game's socket.
func isSTUN(datagram *decode.Datagram) bool {
	const stunHeader, stunCookie = 20, 0x2112A442
	payload := datagram.Payload
	if len(payload) < 8 || binary.BigEndian.Uint32(payload[4:]) != stunCookie {
		return false
	}
	return payload[0] < 0x40 && int(binary.BigEndian.Uint16(payload[2:])) == datagram.Length-stunHeader
}

// WithoutForeign returns the datagrams that may be a game's, for detection.
func WithoutForeign(flow []decode.Datagram) []decode.Datagram {
	foreign := func(d decode.Datagram) bool { return d.Length == 0 || isSTUN(&d) }
	if !slices.ContainsFunc(flow, foreign) {
		return flow
	}
	return slices.DeleteFunc(slices.Clone(flow), foreign)
}

// looksOrdinary reports whether a payload is of a kind that programs send beside a
// game: an empty keepalive, a hole punch of filler or text, a server browser's query, or a DTLS
// record. A game may send the same, so this counts only where its decoder fails.
func looksOrdinary(payload []byte) bool {
	const dtlsHeader = 13
	if len(payload) == 0 {
		return true
	}
	isDTLS := len(payload) >= dtlsHeader && payload[0] >= 20 && payload[0] <= 25 && payload[1] == 0xfe && payload[2] >= 0xfc
	if isDTLS || bytes.HasPrefix(payload, []byte("\xff\xff\xff\xff")) {
		return true
	}
	if !slices.ContainsFunc(payload, func(b byte) bool { return b != payload[0] }) {
		return true
	}
	text := payload
	if last := len(text) - 1; text[last] == 0 {
		text = text[:last]
	}
	return !slices.ContainsFunc(text, func(b byte) bool { return (b < ' ' && b != '\n' && b != '\r') || b > '~' })
}

const (
	// likenessSamples packets show which bits of a header stay the same.
	likenessSamples = 16
	// leastSteadyBits of them are needed to tell the game's bytes from others.
	leastSteadyBits = 12
)

// likeness learns what one end's packets have in common in their first eight
// bytes, such as a magic number, a peer id or the high bits of a sequence.
type likeness struct {
	// first is the start of the first packet, and varied marks where a later one differed.
	first, varied uint64
	samples       int
}

// headOf returns the start of a payload, and a mask of the bits that it has.
func headOf(payload []byte) (head, present uint64) {
	if len(payload) >= 8 {
		return binary.LittleEndian.Uint64(payload), 1<<64 - 1
	}
	var padded [8]byte
	copy(padded[:], payload)
	return binary.LittleEndian.Uint64(padded[:]), 1<<(8*len(payload)) - 1
}

func (l *likeness) learn(payload []byte) {
	head, present := headOf(payload)
	if l.samples == 0 {
		l.first = head
		l.varied = ^present
	}
	l.varied |= (head ^ l.first) & present
	l.samples++
}

func (l *likeness) known() bool {
	return l.samples >= likenessSamples && bits.OnesCount64(^l.varied) >= leastSteadyBits
}

// differences returns the steady bits in which a payload differs, and how many it has.
func (l *likeness) differences(payload []byte) (differ uint64, steady int) {
	head, present := headOf(payload)
	return (head ^ l.first) &^ l.varied & present, bits.OnesCount64(present &^ l.varied)
}

// unlike reports whether a payload is too different to be a damaged packet. Damage
// changes a bit or a byte, where other bytes differ in half of the steady bits.
func (l *likeness) unlike(payload []byte) bool {
	differ, steady := l.differences(payload)
	inOneByte := differ>>(bits.TrailingZeros64(differ)&^7) <= 0xff
	return !inOneByte && 4*bits.OnesCount64(differ) >= steady
}

// startsLikePacket reports whether a payload may start with a packet. A counter
// may have moved into a bit that has been steady so far.
func (l *likeness) startsLikePacket(payload []byte) bool {
	differ, steady := l.differences(payload)
	return steady >= leastSteadyBits && bits.OnesCount64(differ) <= 1
}

// earlyExcuses bounds the datagrams that are excused for coming before the game.
// If more fail, the decoder does not fit, and the user must hear why.
const earlyExcuses = 8

// isOther reports whether a datagram that does not decode is simply not the game's.
func (r *Reader) isOther(dir decode.Direction, datagram *decode.Datagram) bool {
	like := &r.likeness[dir]
	if like.known() {
		return like.unlike(datagram.Payload)
	}
	// Hole punching comes first, and may send anything. A protocol that would
	// claim the header alone has a better idea of its packets than we have.
	header := *datagram
	header.Length++
	if like.samples > 0 || r.excused == earlyExcuses {
		return false
	}
	if _, claimed := r.protocol.Detect([]decode.Datagram{header}); claimed {
		return false
	}
	r.excused++
	return true
}

// screensOut reports whether a datagram looks ordinary and means nothing to the
// decoder. It asks a clone, since a decoder may take such bytes for a packet that
// it cannot read, and learn wrong things from them.
func (r *Reader) screensOut(dir decode.Direction, datagram *decode.Datagram, packet *decode.Packet) bool {
	if !looksOrdinary(datagram.Payload) {
		return false
	}
	// A game that keeps sending such packets is spared the clones.
	if r.ordinaryPackets > likenessSamples {
		return false
	}
	if r.takesForOwn(dir, datagram, packet) {
		r.ordinaryPackets++
		return false
	}
	return !r.mayBeCutShort(dir, datagram)
}

// mayBeCutShort allows for a packet of the game whose start is all zeros, or text.
func (r *Reader) mayBeCutShort(dir decode.Direction, datagram *decode.Datagram) bool {
	return r.likeness[dir].known() && r.likeness[dir].startsLikePacket(datagram.Payload)
}

// escapedScreening reports whether screensOut, had it not been spared, would have taken a datagram that failed to decode.
func (r *Reader) escapedScreening(dir decode.Direction, datagram *decode.Datagram) bool {
	return r.ordinaryPackets > likenessSamples && looksOrdinary(datagram.Payload) && !r.mayBeCutShort(dir, datagram)
}

// takesForOwn reports whether the decoder understands a datagram, or at least its clear header.
func (r *Reader) takesForOwn(dir decode.Direction, datagram *decode.Datagram, packet *decode.Packet) bool {
	packet.Reset()
	err := r.contract.Decode(r.decoder.Clone(), dir, datagram, packet, nil)
	if err != nil {
		return bundleOf(err, datagram) != nil
	}
	understood := packet.Unreadable == "" || (packet.Locked && packet.HasSeq)
	return understood && packet.Rejected == nil && !packet.Stray
}

// readsWell reports whether a decoder takes a datagram for a packet of its session.
func (r *Reader) readsWell(decoder decode.Decoder, dir decode.Direction, datagram *decode.Datagram, packet *decode.Packet) bool {
	packet.Reset()
	err := r.contract.Decode(decoder, dir, datagram, packet, nil)
	return err == nil && r.contract.broken == nil && packet.Rejected == nil && !packet.Stray
}
