// Package segment reads KCP's segments, which several transports wrap.
package segment

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/transport"
)

const (
	commandData = 81 + iota
	commandAck
	commandAsk
	commandAnswer
)

var commandNames = [...]string{"data", "ack", "window question", "window answer"}

// The offsets of the fields that follow the conversation, and their size in all.
const (
	atCommand   = 0
	atFragments = 1
	atWindow    = 2
	atTime      = 4
	atNumber    = 8
	atExpected  = 12
	atLength    = 16
	fieldsSize  = 20

	wordSize   = 4
	numberBits = 32
)

var fields = []struct {
	name     string
	from, to int
}{
	{"command", atCommand, atFragments}, {"fragments to come", atFragments, atWindow}, {"window", atWindow, atTime},
	{"time", atTime, atNumber}, {"sequence", atNumber, atExpected}, {"next expected", atExpected, atLength},
	{"length", atLength, fieldsSize},
}

// IsCommand reports whether a byte is one of KCP's commands.
func IsCommand(b byte) bool { return b >= commandData && b <= commandAnswer }

// Style is how a transport uses segments.
type Style struct {
	// HasToken says that four more bytes follow the conversation.
	HasToken bool
	// Channel and ReadHeader go into the parts.
	Channel    int
	ReadHeader func(message []byte) (transport.Header, error)
}

// Summary is what all the segments of a datagram say.
type Summary struct {
	// Conversation has any token in its upper half.
	Conversation uint64
	// Expected is the lowest number that the sender has not received.
	Expected uint32
	// HasFirst says that one of them is the data segment numbered 0, which holds First.
	HasFirst bool
	First    []byte
}

// Read reads segments to the end of the datagram.
func (s *Style) Read(r *decode.Reader, out *transport.Datagram) (sum Summary) {
	s.readOne(r, out, &sum, true)
	for r.Left() > 0 {
		s.readOne(r, out, &sum, false)
	}
	if r.OK() {
		// It comes last, since only the acks before it tell which copy arrived.
		ack := s.add(out, transport.Ack, sum.Expected-1)
		ack.Earlier = math.MaxUint64
	}
	return sum
}

func (s *Style) add(out *transport.Datagram, kind transport.Kind, number uint32) *transport.Part {
	part := out.Add(kind, "")
	part.Channel, part.Counter = s.Channel, s.Channel
	part.Number, part.Bits = uint64(number), numberBits
	return part
}

func (s *Style) readOne(r *decode.Reader, out *transport.Datagram, sum *Summary, isFirst bool) {
	idSize := wordSize
	if s.HasToken {
		idSize += wordSize
	}
	start := r.Pos()
	// Detection can still use the start of a header that a snap length has cut.
	var padded [2*wordSize + fieldsSize]byte
	captured := copy(padded[:], r.Rest())
	conversation := binary.LittleEndian.Uint64(padded[:]) & (math.MaxUint64 >> (64 - 8*idSize))
	header := padded[idSize:]
	command := header[atCommand]
	length := binary.LittleEndian.Uint32(header[atLength:])
	bitOf := func(offset int) int { return start + 8*(idSize+offset) }

	switch {
	case captured <= idSize:
		r.Raw("segment header", idSize+fieldsSize)
		return
	case !IsCommand(command):
		r.Fail("command", bitOf(atCommand), "KCP has no command %d", command)
	case !isFirst && conversation != sum.Conversation:
		r.Fail("conversation", start, "is %#x, but the segment before had %#x", conversation, sum.Conversation)
	case command != commandData && length != 0:
		r.Fail("length", bitOf(atLength), "is %d in a segment that holds no data", length)
	}
	if !r.OK() {
		out.Unusual = true
		return
	}

	sum.Conversation = conversation
	sum.Expected = binary.LittleEndian.Uint32(header[atExpected:])
	part := s.addSegment(out, header)
	if !r.Field("segment header", 8*(idSize+fieldsSize)) {
		return
	}
	if r.Showing() {
		r.Tree.Open(part.Name, start)
		defer r.Close()
		showHeader(r.Tree, start, r.Data()[start/8:], idSize)
		r.Tree.Summarize(summarize(part))
	}
	if command != commandData {
		return
	}
	if left := r.Left() / 8; uint64(length) > uint64(left) {
		r.Fail("length", bitOf(atLength), "is %d, and %d bytes are left", length, left)
		return
	}
	part.Data = r.Bytes("payload", int(length))
	part.Place = transport.PlaceOf(r, part.Data)
	if part.Number == 0 {
		sum.HasFirst, sum.First = true, part.Data
	}
}

func (s *Style) addSegment(out *transport.Datagram, header []byte) *transport.Part {
	command := header[atCommand]
	part := s.add(out, transport.Plain, binary.LittleEndian.Uint32(header[atNumber:]))
	part.Name = commandNames[command-commandData]
	part.Stamp = transport.LabelOf(uint64(binary.LittleEndian.Uint32(header[atTime:])))
	switch command {
	case commandData:
		part.Kind = transport.Reliable
		part.Ordered = true
		part.Fragment.Joining = transport.ByCountdown
		part.Fragment.Index = uint32(header[atFragments])
		part.ReadHeader = s.ReadHeader
	case commandAck:
		part.Kind = transport.Ack
	default:
		part.Own = true
	}
	return part
}

func showHeader(tree *decode.Tree, start int, header []byte, idSize int) {
	for i, name := range []string{"conversation", "token"}[:idSize/wordSize] {
		at := start + 8*wordSize*i
		tree.Add(name, at, at+8*wordSize, fmt.Sprintf("%#08x", binary.LittleEndian.Uint32(header[wordSize*i:])))
	}
	start += 8 * idSize
	for _, f := range fields {
		var padded [8]byte
		copy(padded[:], header[idSize+f.from:idSize+f.to])
		tree.Add(f.name, start+8*f.from, start+8*f.to, strconv.FormatUint(binary.LittleEndian.Uint64(padded[:]), 10))
	}
}

func summarize(part *transport.Part) string {
	switch {
	case part.Own:
		return ""
	case part.Fragment.Index > 0:
		return fmt.Sprintf("number %d, %d more to come", part.Number, part.Fragment.Index)
	}
	return fmt.Sprintf("number %d", part.Number)
}
