package raknet

import (
	"fmt"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/transport"
)

// The flags in a datagram's first byte. In an ack, flagNack says that a rate follows.
const (
	flagConnected = 0x80
	flagAck       = 0x40
	flagNack      = 0x20
	unusedFlags   = 0x03
)

const (
	flagSplit       = 0x10
	unusedFrameBits = 0x0F
	channels        = 32
	// maxFrames bounds the work for one datagram. The largest MTU has room for fewer.
	maxFrames = 1024
	// largestMTU tells most wrong lengths from those that a snap length cuts.
	largestMTU = 1500
)

// reliability says which numbers a frame has.
type reliability struct {
	name                         string
	reliable, sequenced, ordered bool
}

// The library writes the last three as the plain ones, but some rewrites do not.
var reliabilities = [8]reliability{
	{name: "unreliable"},
	{name: "unreliable sequenced", sequenced: true, ordered: true},
	{name: "reliable", reliable: true},
	{name: "reliable ordered", reliable: true, ordered: true},
	{name: "reliable sequenced", reliable: true, sequenced: true, ordered: true},
	{name: "unreliable"},
	{name: "reliable", reliable: true},
	{name: "reliable ordered", reliable: true, ordered: true},
}

func (r *reader) readConnected(timed bool) {
	flags := r.Big("flags", 8)
	if r.Showing() {
		r.Tree.Describe(fmt.Sprintf("%#02x", flags))
	}
	if flags&flagConnected == 0 {
		r.refuse("%#02x starts neither a connection's datagram nor an offline message with RakNet's magic", flags)
	}
	r.out.Unusual = r.out.Unusual || flags&unusedFlags != 0
	isNack := flags&(flagAck|flagNack) == flagNack
	if timed && !isNack {
		r.Big("time", 32)
	}
	switch {
	case isNack:
		r.out.Nacks = r.readRanges("nack", r.out.Nacks)
	case flags&flagAck != 0:
		if flags&flagNack != 0 {
			r.Bytes("arrival rate", 4)
		}
		r.out.AckRanges = r.readRanges("ack", r.out.AckRanges)
	default:
		r.readFrames()
	}
}

func (r *reader) readRanges(name string, ranges []decode.SeqRange) []decode.SeqRange {
	const leastSize = 4
	count := int(r.Big("ranges", 16))
	if count == 0 || count > r.Left()/8/leastSize {
		r.Reject("is %d, and %d bytes are left", count, r.Left()/8)
	}
	for i := 0; i < count && r.OK(); i++ {
		r.Open(name)
		single := r.Big("single", 8)
		if single > 1 {
			r.refuse("is %d, and not 0 or 1", single)
		}
		first := r.Little("first", numberBits)
		last := first
		if single == 0 {
			last = r.Little("last", numberBits)
		}
		if r.Showing() {
			r.Tree.Summarize(fmt.Sprintf("datagrams %d to %d", first, last))
		}
		r.Close()
		ranges = append(ranges, decode.SeqRange{First: first, Last: last})
	}
	if r.Left() > 0 {
		r.refuse("is followed by %d bytes that no range accounts for", r.Left()/8)
	}
	if r.OK() {
		r.out.Add(transport.Plain, name).Own = true
		r.out.Likeness = transport.Telling
	}
	return ranges
}

func (r *reader) readFrames() {
	seq := r.Little("datagram number", numberBits)
	if !r.OK() {
		return
	}
	r.out.Seq = transport.LabelOf(seq)
	for r.Left() > 0 {
		r.readFrame()
	}
	if len(r.out.Parts) == 0 {
		r.out.Add(transport.Plain, "padding").Own = true
		r.out.Unusual = true
	}
}

func (r *reader) readFrame() {
	rest := r.Rest()
	// A length of 0, or zeros too few for a frame, pad the datagram to its end.
	fewZeros := len(rest) < 3 && rest[0] == 0
	noLength := len(rest) >= 3 && rest[1]|rest[2] == 0
	if fewZeros || noLength {
		r.Bytes("padding", len(rest))
		return
	}
	kind := &reliabilities[rest[0]>>5]
	r.Open(kind.name)
	defer r.Close()
	flags := r.Big("frame flags", 8)
	r.out.Unusual = r.out.Unusual || flags&unusedFrameBits != 0
	size := int(r.Big("length in bits", 16)+7) / 8
	switch {
	case size > largestMTU && size > r.Left()/8:
		r.refuse("makes %d bytes, and %d are left", size, r.Left()/8)
	case len(r.out.Parts) == maxFrames:
		r.refuse("more than %d frames in one datagram", maxFrames)
	}

	// The datagram's number shows loss and duplicates, so an unreliable frame needs none.
	part := r.out.Add(transport.Plain, kind.name)
	part.ReadHeader = readID
	if kind.reliable {
		part.Kind = transport.Reliable
		part.Number, part.Bits = r.Little("reliable number", numberBits), numberBits
	}
	if kind.sequenced {
		r.Little("sequence number", numberBits)
	}
	if kind.ordered {
		part.Ordered = !kind.sequenced
		r.Little("order number", numberBits)
		part.Channel = int(r.Big("channel", 8))
		if part.Channel >= channels {
			r.refuse("is %d, and RakNet has %d", part.Channel, channels)
		}
	}
	if flags&flagSplit != 0 {
		r.readSplit(&part.Fragment)
	}
	if r.Showing() {
		r.Tree.Summarize(summarize(part))
	}
	part.Data = r.Bytes("payload", size)
	part.Place = transport.PlaceOf(&r.Reader, part.Data)
}

func (r *reader) readSplit(f *transport.Fragment) {
	f.Joining = transport.ByIndex
	f.Count.Bit = r.Pos()
	f.Count.Value = uint32(r.Big("fragment count", 32))
	f.ID = uint32(r.Big("split id", 16))
	f.Index = uint32(r.Big("fragment index", 32))
	if f.Index >= f.Count.Value {
		r.refuse("is %d in a message of %d fragments", f.Index, f.Count.Value)
	}
}

func summarize(part *transport.Part) string {
	text := fmt.Sprintf("channel %d", part.Channel)
	if part.Kind == transport.Reliable {
		text += fmt.Sprintf(", number %d", part.Number)
	}
	if f := &part.Fragment; f.Joining != transport.Whole {
		text += fmt.Sprintf(", part %d of %d", uint64(f.Index)+1, f.Count.Value)
	}
	return text
}

const (
	firstGameID = 0x86
	// idTimestamp is followed by a time, and then by the real message.
	idTimestamp   = 0x1B
	timestampSize = 9
)

var ownMessages = [firstGameID]transport.Header{
	0x00: {Name: "ping", KeepAlive: true},
	0x03: {Name: "pong", KeepAlive: true},
	0x04: {Name: "keep-alive", KeepAlive: true},
	0x09: {Name: "connection request"},
	0x10: {Name: "request accepted"},
	0x13: {Name: "new connection"},
	0x15: {Name: "disconnect", Closes: true},
	0x18: {Name: "wrong password", Closes: true},
}

// readID tells the library's messages from the game's. No frame is empty.
func readID(message []byte) (transport.Header, error) {
	id := message[0]
	if id == idTimestamp && len(message) > timestampSize {
		id = message[timestampSize]
	}
	if id >= firstGameID {
		return transport.Header{Name: "data"}, nil
	}
	header := ownMessages[id]
	header.Own = true
	if header.Name == "" {
		header.Name = "library message"
	}
	return header, nil
}
