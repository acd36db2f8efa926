package wire

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/tickscope/tickscope/decode"
)

// Sizes and limits of the header.
const (
	HeaderSize = 29
	// AckWindow is the number of ack bits.
	AckWindow = 32
	// MaxAckDelay stands for itself and all longer delays.
	MaxAckDelay = (1<<24 - 1) * time.Microsecond
)

// The first prefixSize bytes mean the same in every version: magic, checksum,
// version, and the type byte's direction bit.
const (
	magic        = "TKSC"
	checksumAt   = 4
	versionAt    = 8
	typeAt       = 9
	prefixSize   = 10
	typeToClient = 0x80
	typeHasAck   = 0x40
	typeKindMask = 0x3f
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Kind tells which message a datagram holds.
type Kind uint8

// The kinds of message.
const (
	KindConnect Kind = iota + 1
	KindChallenge
	KindResponse
	KindRefuse
	KindWelcome
	KindInput
	KindSnapshot
	KindFragment
	KindDisconnect
)

var kinds = [...]struct {
	name string
	// travels is indexed by direction.
	travels [2]bool
}{
	KindConnect:    {"connect", [2]bool{true, false}},
	KindChallenge:  {"challenge", [2]bool{false, true}},
	KindResponse:   {"response", [2]bool{true, false}},
	KindRefuse:     {"refuse", [2]bool{false, true}},
	KindWelcome:    {"welcome", [2]bool{false, true}},
	KindInput:      {"input", [2]bool{true, false}},
	KindSnapshot:   {"snapshot", [2]bool{false, true}},
	KindFragment:   {"fragment", [2]bool{true, true}},
	KindDisconnect: {"disconnect", [2]bool{true, true}},
}

func (k Kind) String() string {
	if k == 0 || int(k) >= len(kinds) {
		return fmt.Sprintf("kind %d", uint8(k))
	}
	return kinds[k].name
}

// Sequenced reports whether the message belongs to a session. Those of the
// handshake do not, and their sequence and acks mean nothing.
func (k Kind) Sequenced() bool { return k >= KindWelcome }

func (k Kind) travels(dir decode.Direction) bool { return int(k) < len(kinds) && kinds[k].travels[dir] }

// Header starts every datagram.
type Header struct {
	Dir  decode.Direction
	Kind Kind
	// Session is the client's random name for the session.
	Session uint32
	Seq     uint16

	// HasAck is false until the sender has received a sequenced packet.
	HasAck bool
	Ack    uint16
	// AckBits has bit i set if Ack-1-i was received too.
	AckBits  uint32
	AckDelay time.Duration
	// EventAck is the id of the newest event received in order, or 0.
	EventAck int64
}

// Sniff tells the direction of a datagram of any version, or that it is not this
// protocol. Of a truncated one, whose checksum cannot be tested, it asks more:
// this version, and a kind that travels in that direction.
func Sniff(payload []byte, truncated bool) (dir decode.Direction, ok bool) {
	if len(payload) < prefixSize || !bytes.HasPrefix(payload, []byte(magic)) {
		return 0, false
	}
	dir = directionOf(payload[typeAt])
	if truncated {
		return dir, payload[versionAt] == Version && Kind(payload[typeAt]&typeKindMask).travels(dir)
	}
	return dir, binary.BigEndian.Uint32(payload[checksumAt:]) == checksum(payload[versionAt:])
}

func directionOf(typeByte byte) decode.Direction {
	if typeByte&typeToClient != 0 {
		return decode.ServerToClient
	}
	return decode.ClientToServer
}

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

func (h *Header) parse(r *reader, dir decode.Direction) {
	r.Open("header")
	if found := r.Raw("magic", len(magic)); string(found) != magic {
		r.Reject("is not %q, so this is no datagram of the reference game", magic)
	} else if r.Showing() {
		r.Show(magic)
	}
	if stated := uint32(r.hex("checksum", 4)); r.OK() {
		if actual := checksum(r.Rest()); stated != actual {
			r.Reject("is 0x%08x, but the bytes give 0x%08x: the datagram is damaged", stated, actual)
		}
	}
	if version := r.fixed("version", 1); version != Version {
		r.Reject("the datagram has wire version %d, and this build reads only version %d", version, Version)
	}
	h.parseType(r, dir)
	h.Session = uint32(r.hex("session", 4))
	h.Seq = uint16(r.fixed("seq", 2))
	h.Ack = uint16(r.fixed("ack", 2))
	h.AckBits = uint32(r.hex("ack_bits", 4))
	h.AckDelay = time.Duration(r.fixed("ack_delay", 3)) * time.Microsecond
	if r.Describing() {
		r.Tree.Describe(h.AckDelay.String())
	}
	h.EventAck = int64(r.fixed("event_ack", 4))
	r.Close()
}

func (h *Header) parseType(r *reader, dir decode.Direction) {
	typeByte := byte(r.fixed("type", 1))
	h.Dir, h.HasAck, h.Kind = directionOf(typeByte), typeByte&typeHasAck != 0, Kind(typeByte&typeKindMask)
	switch {
	case h.Dir != dir:
		r.Reject("says %s, but the datagram travels %s", h.Dir, dir)
	case !h.Kind.travels(dir):
		r.Reject("%s is no %s message", h.Kind, dir)
	case r.Describing() && h.HasAck:
		r.Tree.Describe(fmt.Sprintf("%s, %s, with ack", h.Kind, dir))
	case r.Describing():
		r.Tree.Describe(fmt.Sprintf("%s, %s, no ack", h.Kind, dir))
	}
}

// Append appends a whole datagram: the header, and the body of its message.
func (h *Header) Append(out, body []byte) []byte {
	start := len(out)
	typeByte := byte(h.Kind)
	if h.Dir == decode.ServerToClient {
		typeByte |= typeToClient
	}
	if h.HasAck {
		typeByte |= typeHasAck
	}
	out = append(append(out, magic...), 0, 0, 0, 0, Version, typeByte)
	out = binary.BigEndian.AppendUint32(out, h.Session)
	out = binary.BigEndian.AppendUint16(out, h.Seq)
	out = binary.BigEndian.AppendUint16(out, h.Ack)
	out = binary.BigEndian.AppendUint32(out, h.AckBits)
	out = appendFixed(out, uint64(min(h.AckDelay, MaxAckDelay).Microseconds()), 3)
	out = binary.BigEndian.AppendUint32(out, uint32(h.EventAck))
	out = append(out, body...)
	binary.BigEndian.PutUint32(out[start+checksumAt:], checksum(out[start+versionAt:]))
	return out
}
