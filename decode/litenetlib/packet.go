package litenetlib

import (
	"fmt"
	"math/bits"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/transport"
)

const (
	sequenceBits = 15
	sequenceMask = 1<<sequenceBits - 1
	// windowSize is how many packets an ack has bits for, and ackBitsSize the bytes that hold them.
	windowSize  = 64
	ackBitsSize = 9
	// maxParts bounds the work for one datagram. The largest MTU has room for fewer.
	maxParts = 1024
)

// reader reads the packets of one datagram.
type reader struct {
	decode.Reader
	properties *numbering
	out        *transport.Datagram
}

// refuse fails on the field read last, for a fault that a snap length cannot explain.
func (r *reader) refuse(format string, args ...any) {
	r.out.Unusual = r.out.Unusual || r.OK()
	r.Reject(format, args...)
}

func (r *reader) shows(likeness transport.Likeness) {
	if r.out.Likeness != transport.Conclusive {
		r.out.Likeness = likeness
	}
}

// readPacket reads a packet that ends at a bit, which is beyond the data if that is cut.
func (r *reader) readPacket(end int, isInner bool) {
	start := r.Pos()
	if !r.Field("property", 8) {
		return
	}
	first := r.Data()[start/8]
	kind := r.properties[first&propertyMask]
	isFragment := first&fragmentFlag != 0
	switch {
	case kind == noProperty:
		r.refuse("LiteNetLib has no property %d", first&propertyMask)
	case isFragment && kind != channeled:
		r.refuse("only a channeled packet can be a fragment, not %s", propertyNames[kind])
	case isInner && kind > pong:
		r.refuse("a merged packet cannot hold %s", propertyNames[kind])
	}
	if !r.OK() {
		return
	}
	if r.Showing() {
		r.Tree.Open(propertyNames[kind], start)
		defer r.Close()
		showFirstByte(r.Tree, start, first)
	}
	// The library leaves the connection number out of some of its own packets.
	if !isInner && (kind <= ack || kind == merged) {
		r.out.ID = transport.LabelOf(uint64(first >> connectionShift & connectionMask))
	}

	switch kind {
	case unreliable:
		r.readPayload(r.out.Add(transport.Plain, "unreliable"), end)
	case channeled:
		r.readChanneled(end, isFragment)
	case reliableMerged:
		r.readReliableMerged(end)
	case ack:
		r.readAck(end)
	case merged:
		r.readMerged()
	default:
		r.readControl(kind, end)
	}
	if r.Pos() != end {
		r.refuse("%s is %d bytes long, and its fields take %d", propertyNames[kind], (end-start)/8, (r.Pos()-start)/8)
	}
}

func showFirstByte(tree *decode.Tree, start int, first byte) {
	tree.Add("property", start, start+connectionShift, fmt.Sprint(first&propertyMask))
	tree.Add("connection number", start+connectionShift, start+7, fmt.Sprint(first>>connectionShift&connectionMask))
	tree.Add("fragment", start+7, start+8, fmt.Sprint(first&fragmentFlag != 0))
}

func (r *reader) readMerged() {
	count := 0
	for ; count == 0 || r.Left() > 0; count++ {
		end := r.readLength()
		r.readPacket(end, true)
		if !r.OK() {
			return
		}
	}
	if count > 1 {
		r.shows(transport.Telling)
	}
}

// readLength reads the length of an inner packet or message, and returns the bit at which that ends.
func (r *reader) readLength() (end int) {
	// longest is above any MTU, and tells most wrong lengths from those that a snap length cuts.
	const longest = 1500
	length := int(r.Little("length", 16))
	switch {
	case length > r.Left()/8 && length > longest:
		r.refuse("is %d, and %d bytes are left", length, r.Left()/8)
	case len(r.out.Parts) >= maxParts:
		r.refuse("more than %d packets in one datagram", maxParts)
	}
	return r.Pos() + 8*length
}

func (r *reader) readPayload(part *transport.Part, end int) {
	if end < r.Pos() {
		r.refuse("lies beyond the end of its packet")
	}
	part.Data = r.Bytes("payload", (end-r.Pos())/8)
	part.Place = transport.PlaceOf(&r.Reader, part.Data)
}

// readChannel reads a sequence and a channel byte into a new part.
func (r *reader) readChannel(kind transport.Kind) (*transport.Part, method) {
	sequence := r.Little("sequence", 16)
	if sequence > sequenceMask {
		r.refuse("is %d, but sequences wrap at %d", sequence, sequenceMask+1)
	}
	counter := int(r.Little("channel", 8))
	m := method(counter & 3)
	if r.Showing() {
		r.Tree.Describe(fmt.Sprintf("%d (channel %d, %s)", counter, counter>>2, methodNames[m]))
		r.Tree.Summarize(fmt.Sprintf("channel %d, %s, number %d", counter>>2, methodNames[m], sequence))
	}
	part := r.out.Add(kind, methodNames[m])
	part.Channel, part.Counter = counter>>2, counter
	part.Ordered = m == reliableOrdered
	part.Number, part.Bits = sequence, sequenceBits
	return part, m
}

func (r *reader) readChanneled(end int, isFragment bool) {
	part, m := r.readChannel(transport.Reliable)
	if m == sequenced {
		part.Kind = transport.Counted
	}
	if isFragment {
		if !m.hasWindow() {
			r.refuse("a %s packet cannot be a fragment", methodNames[m])
		}
		f := &part.Fragment
		f.Joining = transport.ByIndex
		f.ID = uint32(r.Little("message id", 16))
		f.Index = uint32(r.Little("fragment index", 16))
		f.Count.Bit = r.Pos()
		f.Count.Value = uint32(r.Little("fragment count", 16))
		if f.Index >= f.Count.Value {
			r.refuse("is %d, but the fragment's index is %d", f.Count.Value, f.Index)
		}
		r.shows(transport.Ordinary)
	}
	r.readPayload(part, end)
}

func (r *reader) readReliableMerged(end int) {
	part, m := r.readChannel(transport.Reliable)
	if !m.hasWindow() {
		r.refuse("%s messages are never merged under one number", methodNames[m])
	}
	for {
		messageEnd := r.readLength()
		// On its own, a packet seems to end where a snap length cut it.
		if messageEnd > end && end < 8*len(r.Data()) {
			r.refuse("reaches beyond the end of its packet")
		}
		r.readPayload(part, messageEnd)
		// The ack bits of an older version would pass for empty messages.
		if r.OK() && len(part.Data) == 0 {
			r.out.Unusual = true
		}
		if !r.OK() || r.Pos() >= end {
			break
		}
		r.out.Parts = append(r.out.Parts, *part)
		part = &r.out.Parts[len(r.out.Parts)-1]
		part.SharesNumber = true
	}
	if r.OK() {
		r.shows(transport.Telling)
	}
}

func (r *reader) readAck(end int) {
	part, m := r.readChannel(transport.Ack)
	part.Name = "ack"
	if !m.hasWindow() {
		return
	}
	if size := (end - r.Pos()) / 8; size != ackBitsSize {
		r.refuse("a %s channel's ack has %d bytes of bits, and this has %d", methodNames[m], ackBitsSize, size)
	}
	ring := r.Little("ack bits", windowSize)
	if r.Showing() {
		r.Tree.Describe(fmt.Sprintf("%#016x", ring))
	}
	if r.Little("unused", 8) == 0 && ring != 0 {
		r.shows(transport.Telling)
	}

	// Each run of set bits becomes one ack, with bit 0 at the start of the window.
	template := *part
	r.out.Parts = r.out.Parts[:len(r.out.Parts)-1]
	next := template.Number
	for window := bits.RotateLeft64(ring, -int(next%windowSize)); window != 0; {
		gap := bits.TrailingZeros64(window)
		run := bits.TrailingZeros64(^(window >> gap))
		window >>= gap + run
		next += uint64(gap + run)
		template.Number = (next - 1) & sequenceMask
		template.Earlier = uint64(run - 1)
		r.out.Parts = append(r.out.Parts, template)
	}
	if ring == 0 {
		r.out.Add(transport.Plain, "ack").Own = true
	}
}
