package quic

import (
	"encoding/hex"
	"slices"
	"strconv"

	"github.com/tickscope/tickscope/decode"
)

const (
	longForm, fixedBit, keyPhaseBit       = 0x80, 0x40, 0x04
	protectedLongBits, protectedShortBits = 0x0f, 0x1f

	maxIDSize = 20
	tagSize   = 16
	// A packet has at least 4 bytes of number and payload, and then the sample for header protection.
	leastSealed      = 4 + tagSize
	leastShortPacket = 1 + leastSealed
)

// packetKind is a packet's type. The first four are in the order of version 1.
type packetKind uint8

const (
	initial packetKind = iota
	zeroRTT
	handshake
	retry
	oneRTT
	versionNegotiation
	// padding is the zeros with which some senders fill a datagram.
	padding
)

var kindNames = [...]string{"initial", "0-RTT", "handshake", "retry", "1-RTT", "version negotiation", "padding"}

func (k packetKind) carriesApplication() bool { return k == zeroRTT || k == oneRTT }

// header is the clear part of a packet. Its offsets count bytes from the start of the datagram.
type header struct {
	kind packetKind
	// The rest but end is known only for a long header.
	version             *version
	destination, source []byte
	numberAt, end       int
}

// readHeader reads a long header up to its packet number. Of any other, it reads nothing.
func readHeader(r *decode.Reader) header {
	rest, end := r.Rest(), len(r.Data())
	switch {
	case len(rest) > 0 && rest[0]&longForm != 0:
		return readLongHeader(r)
	case r.Pos() > 0 && (len(rest) < leastShortPacket || !slices.ContainsFunc(rest, func(b byte) bool { return b != 0 })):
		return header{kind: padding, end: end}
	case len(rest) < leastShortPacket:
		r.Field("packet", 8*leastShortPacket)
	}
	return header{kind: oneRTT, end: end}
}

func readLongHeader(r *decode.Reader) (h header) {
	flags := r.Big("flags", 8)
	number := uint32(r.Big("version", 32))
	h.version = versions[number]
	if h.version == nil && number != 0 {
		r.Reject("is %#x, which is neither QUIC 1 nor 2", number)
	}
	h.destination = readID(r, "destination id")
	h.source = readID(r, "source id")
	h.end = len(r.Data())
	if h.version == nil {
		h.kind = versionNegotiation
		return h
	}
	h.kind = h.version.kinds[flags>>4&3]
	if h.kind == retry {
		return h
	}
	if h.kind == initial {
		readSized(r, "token")
	}
	length := readVarint(r, "length")
	if length < leastSealed || length > uint64(r.Left()/8) {
		r.Reject("is %d, and %d bytes are left", length, r.Left()/8)
		return h
	}
	h.numberAt = r.Pos() / 8
	h.end = h.numberAt + int(length)
	return h
}

func readID(r *decode.Reader, name string) []byte {
	size := int(r.Big("id length", 8))
	if size > maxIDSize {
		r.Reject("is %d, and the most is %d", size, maxIDSize)
	}
	return showID(r, name, size)
}

func showID(r *decode.Reader, name string, size int) []byte {
	id := r.Raw(name, size)
	if r.Showing() && size > 0 {
		r.Show(hex.EncodeToString(id))
	}
	return id
}

// varintOf returns the number at the start of data, and its size. That is 0 if it is cut short.
func varintOf(data []byte) (value uint64, size int) {
	if len(data) == 0 || len(data) < 1<<(data[0]>>6) {
		return 0, 0
	}
	size = 1 << (data[0] >> 6)
	value = uint64(data[0] & 0x3f)
	for _, b := range data[1:size] {
		value = value<<8 | uint64(b)
	}
	return value, size
}

func readVarint(r *decode.Reader, name string) uint64 {
	value, size := varintOf(r.Rest())
	r.Field(name, 8*size)
	if size == 0 {
		r.Reject("is cut short")
	}
	if r.Showing() {
		r.Show(strconv.FormatUint(value, 10))
	}
	return value
}

// readSized reads a length, and so many bytes.
func readSized(r *decode.Reader, name string) []byte {
	const beyondAnyDatagram = 1 << 20
	return r.Bytes(name, int(min(readVarint(r, "length"), beyondAnyDatagram)))
}

// divide checks the headers of a datagram. If several packets carry application data it
// returns the sizes of pieces that have one each, since each has a number of its own.
func divide(data []byte) (sizes []int, err error) {
	r := decode.NewReader(data, nil)
	pieceStart := 0
	hasApplication := false
	for first := true; first || r.Left() > 0; first = false {
		start := r.Pos() / 8
		h := readHeader(&r)
		r.Seek(8 * h.end)
		if h.kind.carriesApplication() && hasApplication {
			sizes = append(sizes, start-pieceStart)
			pieceStart = start
		}
		hasApplication = hasApplication || h.kind.carriesApplication()
	}
	if len(sizes) > 0 {
		sizes = append(sizes, len(data)-pieceStart)
	}
	return sizes, r.Err()
}
