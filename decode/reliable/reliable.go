// Package reliable decodes the reliable library, which is mostly used within netcode.io.
// It numbers, acks and fragments a game's packets, and leaves any resending to the game.
package reliable

import (
	"fmt"
	"math/bits"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/transport"
)

// New returns the library on plain UDP with opaque messages, as the protocol named
// "reliable". It wants more evidence than a [Transport] that the user has named.
func New() decode.Protocol { return protocol{Protocol: kit().Carry(nil), wary: true} }

// Transport returns the library as a layer beneath a game's own messages. Its Carry also takes nil.
func Transport() decode.Transport { return layer{kit()} }

func kit() decode.Transport {
	return transport.New(transport.Format{
		Name: "reliable", Title: "reliable", SeqBits: 16, NeverResends: true,
		NewParser: func() transport.Parser { return parser{} },
	})
}

const (
	fragmentFlag = 0x01
	// Flags 1 to 4 say which bytes of the ack bits are present.
	firstBitsFlag = 0x02
	distanceFlag  = 0x20
	unusedFlags   = 0xc0
)

// header is that of a whole packet, which the first fragment of one has too.
type header struct {
	flags    byte
	seq, ack uint16
	// received has bit i set if ack-i arrived.
	received uint32
	// wasteful says that the library would have written it shorter.
	wasteful bool
}

func readHeader(r *decode.Reader) (h header) {
	h.flags = byte(r.Little("flags", 8))
	if h.flags&(fragmentFlag|unusedFlags) != 0 {
		r.Reject("are %#02x, which no header has", h.flags)
	}
	h.seq = uint16(r.Little("sequence", 16))
	if h.flags&distanceFlag != 0 {
		h.ack = h.seq - uint16(r.Little("ack", 8))
		if r.Showing() {
			r.Tree.Describe(fmt.Sprintf("%d (%d before the sequence)", h.ack, h.seq-h.ack))
		}
	} else {
		h.ack = uint16(r.Little("ack", 16))
		h.wasteful = h.seq-h.ack <= 0xff
	}

	start := r.Pos()
	for i := range 4 {
		part := uint32(0xff)
		if h.flags&(firstBitsFlag<<i) != 0 && r.Field("ack bits", 8) {
			part = uint32(r.Data()[r.Pos()/8-1])
			h.wasteful = h.wasteful || part == 0xff
		}
		h.received |= part << (8 * i)
	}
	if r.Showing() {
		r.Tree.Add("ack bits", start, r.Pos(), fmt.Sprintf("%032b", h.received))
	}
	return h
}

// acked starts from the newest packet that is whole. The ack itself moves on at a first fragment.
func (h *header) acked() (ack decode.Ack, ok bool) {
	if h.received == 0 {
		return ack, false
	}
	incomplete := bits.TrailingZeros32(h.received)
	return decode.Ack{Seq: uint64(h.ack - uint16(incomplete)), Bits: uint64(h.received) >> (incomplete + 1), Width: 31 - incomplete}, true
}

type parser struct{}

func (parser) Commit(decode.Direction, bool) {}

func (p parser) Clone() transport.Parser { return p }

func (parser) Parse(_ decode.Direction, payload []byte, out *transport.Datagram, tree *decode.Tree) error {
	r := decode.NewReader(payload, tree)
	part := out.Add(transport.Plain, "message")
	r.Open("reliable")
	if len(payload) > 0 && payload[0] == fragmentFlag {
		readFragment(&r, out, part)
	} else {
		h := readHeader(&r)
		h.fill(out)
	}
	r.Close()
	part.Data = r.Bytes(part.Name, r.Left()/8)
	part.Place = transport.PlaceOf(&r, part.Data)
	return r.Err()
}

func (h *header) fill(out *transport.Datagram) {
	out.Seq = transport.LabelOf(uint64(h.seq))
	out.Ack, out.HasAck = h.acked()
	out.Unusual = h.wasteful
}

func readFragment(r *decode.Reader, out *transport.Datagram, part *transport.Part) {
	r.Little("fragment mark", 8)
	seq := r.Little("sequence", 16)
	index := uint32(r.Little("fragment", 8))
	countAt := r.Pos()
	last := uint32(r.Little("last fragment", 8))
	if index > last {
		r.Reject("is %d, below this one's %d", last, index)
	}
	if index == 0 {
		start := r.Pos()
		h := readHeader(r)
		if uint64(h.seq) != seq {
			r.Fail("sequence", start+8, "is %d, but the fragment's is %d", h.seq, seq)
		}
		h.fill(out)
	}
	out.Seq = transport.LabelOf(seq)
	out.SharesSeq = true
	part.Name = "fragment"
	part.Fragment = transport.Fragment{
		Joining: transport.ByIndex, ID: uint32(seq), Index: index, Count: transport.Stated{Value: last + 1, Bit: countAt},
	}
}
