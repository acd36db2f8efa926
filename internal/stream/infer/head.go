package infer

import (
	"encoding/binary"
	"math/bits"
	"time"

	"github.com/tickscope/tickscope/decode"
)

const (
	// HeadBytes is how far into a payload a header is looked for.
	HeadBytes = 64
	// padding on both sides of a head lets any field be read as one word.
	padding = 8
)

// head is the start of a datagram.
type head struct {
	at    time.Duration
	frame int64
	// length is the whole payload's, and size how much of it is here.
	length uint16
	size   uint8
	dir    decode.Direction
	padded [padding + HeadBytes + padding]byte
}

func (h *head) set(dir decode.Direction, datagram *decode.Datagram) {
	h.at = datagram.Elapsed
	h.frame = datagram.Frame
	h.length = uint16(datagram.Length)
	h.dir = dir
	room := (*[HeadBytes]byte)(h.padded[padding:])
	*room = [HeadBytes]byte{}
	h.size = uint8(copy(room[:], datagram.Payload))
}

func headOf(payload []byte) *head {
	h := new(head)
	h.set(decode.ClientToServer, &decode.Datagram{Payload: payload})
	return h
}

func (h *head) bytes() []byte { return h.padded[padding : padding+int(h.size)] }

func (h *head) bit(place int) byte { return h.padded[padding+place>>3] >> (place & 7) & 1 }

// fingerprint tells a duplicate from another datagram that has the same number.
func (h *head) fingerprint() uint32 {
	sum := uint64(h.length)
	for at := padding; at < padding+int(h.size); at += 8 {
		sum = bits.RotateLeft64(sum, 7) + binary.LittleEndian.Uint64(h.padded[at:])
	}
	return uint32(sum * 0x9E3779B97F4A7C15 >> 32)
}

// side is the sampled datagrams of one direction, in capture order.
type side []*head

// probes returns up to count places in the later half, where a handshake is likely to be over.
func (s side) probes(count int) []int {
	first := max(1, len(s)/2)
	if len(s) < count {
		first = 1
	}
	span := len(s) - first
	places := make([]int, max(0, min(count, span)))
	for i := range places {
		// Even spacing would miss what alternates from one packet to the next.
		scatter := uint32(i) * 0x9E3779B9 >> 24
		places[i] = first + i*span/len(places) + int(scatter)%(span/len(places))
	}
	return places
}

// interval returns the mean time from one datagram to the next.
func (s side) interval() time.Duration {
	return max(time.Microsecond, (s[len(s)-1].at-s[0].at)/time.Duration(len(s)))
}

// longest returns the most bytes that any head has.
func (s side) longest() (size int) {
	for _, h := range s {
		size = max(size, int(h.size))
	}
	return size
}
