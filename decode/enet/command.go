package enet

import (
	"bytes"
	"fmt"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/transport"
)

const (
	// controlChannel carries the commands about the connection itself.
	controlChannel = 0xFF
	// groupCounter numbers the unsequenced groups, apart from every channel.
	groupCounter = 256
	numberBits   = 16
	// maxCommands bounds the work for one datagram. A sender stops at 32.
	maxCommands = 128
)

// command is one command as it was read.
type command struct {
	*layout
	kind     commandType
	flags    byte
	channel  int
	sequence uint32
	values   [meanings]transport.Stated
	data     []byte
	place    transport.Place
}

func (c *command) get(m meaning) uint32 { return c.values[m].Value }
func (c *command) wantsAck() bool       { return c.flags&flagWantsAck != 0 }
func (c *command) isFragment() bool     { return c.kind == fragment || c.kind == unreliableFragment }

// readCommands reads to the end of the datagram. If padded is set, zeros may follow the commands.
func readCommands(r *decode.Reader, h *header, out *transport.Datagram, padded bool) {
	if r.Left() == 0 {
		r.Fail("command", r.Pos(), "the datagram has none")
	}
	for count := 0; r.Left() > 0; count++ {
		if count == maxCommands {
			r.Fail("command", r.Pos(), "more than %d in one datagram", maxCommands)
			return
		}
		if padded && count > 0 && len(bytes.TrimLeft(r.Rest(), "\x00")) == 0 {
			r.Bytes("padding", r.Left()/8)
			return
		}
		c := commandOf(r.Rest()[0])
		c.read(r)
		if r.OK() {
			c.addTo(out, h)
		}
	}
}

// commandOf returns what a command's first byte says of it.
func commandOf(first byte) command {
	kind := commandType(first & 0x0F)
	return command{kind: kind, flags: first &^ 0x0F, layout: &layouts[kind]}
}

func (c *command) read(r *decode.Reader) {
	if c.size == 0 {
		r.Fail("command", r.Pos(), "ENet has no command %d", c.kind)
		return
	}
	if left := r.Left() / 8; left < c.size {
		r.Fail(c.name, r.Pos(), "needs %d bytes, and %d are left", c.size, left)
		return
	}

	r.Open(c.name)
	defer r.Close()
	readFlag(r, "wants ack")
	readFlag(r, "unsequenced")
	r.Big("command", 6)
	if r.Showing() {
		r.Tree.Describe(fmt.Sprintf("%d (%s)", c.kind, c.name))
	}
	c.channel = int(r.Big("channel", 8))
	c.sequence = uint32(r.Big("reliable sequence", numberBits))
	for _, f := range c.fields {
		stated := &c.values[f.meaning]
		stated.Bit = r.Pos()
		stated.Value = uint32(r.Big(f.name, 8*f.size))
		if f.meaning == connectID && r.Showing() {
			r.Tree.Describe(fmt.Sprintf("%#08x", stated.Value))
		}
	}
	if r.Showing() {
		r.Tree.Summarize(c.summary())
	}
	if c.hasData {
		c.readData(r)
	}
	c.place = transport.PlaceOf(r, c.data)
}

func (c *command) readData(r *decode.Reader) {
	size := int(c.get(dataLength))
	if left := r.Left() / 8; size > left {
		r.Fail("length", c.values[dataLength].Bit, "is %d, and %d bytes are left", size, left)
	}
	c.data = r.Bytes("payload", size)
	if !c.isFragment() {
		return
	}
	index, count := c.get(fragmentIndex), c.get(fragmentCount)
	end := uint64(c.get(fragmentOffset)) + uint64(size)
	switch {
	case index >= count:
		r.Fail("fragment index", c.values[fragmentIndex].Bit, "is %d in a message of %d fragments", index, count)
	case end > uint64(c.get(messageLength)):
		r.Fail("fragment offset", c.values[fragmentOffset].Bit, "puts the fragment's end at byte %d of a message of %d", end, c.get(messageLength))
	case c.kind == fragment && uint16(c.get(number)+index) != uint16(c.sequence):
		r.Fail("start sequence", c.values[number].Bit, "is %d, but fragment %d has sequence %d", c.get(number), index, c.sequence)
	}
}

func (c *command) summary() string {
	shown := c.sequence
	if c.kind == acknowledge || c.kind == unreliable || c.kind == unreliableFragment || c.kind == unsequenced {
		shown = c.get(number)
	}
	text := fmt.Sprintf("channel %d, number %d", c.channel, shown)
	if c.isFragment() {
		text += fmt.Sprintf(", part %d of %d", c.get(fragmentIndex)+1, c.get(fragmentCount))
	}
	return text
}

// usual reports whether ENet itself could have made the command.
func (c *command) usual(h *header) bool {
	const leastMTU, mostChannels = 576, 255
	if !c.hasUsualFlags() || (c.wantsAck() && !h.timed) {
		return false
	}
	if c.kind == acknowledge {
		return c.get(number) == c.sequence
	}
	// The game's data never travels on the control channel, and nothing else does elsewhere.
	if c.hasData == (c.channel == controlChannel) {
		return false
	}
	switch c.kind {
	case connect, verifyConnect:
		usualMTU := c.get(mtu) >= leastMTU && c.get(mtu) <= maxDatagram
		usualChannels := c.get(channelCount) >= 1 && c.get(channelCount) <= mostChannels
		return c.sequence == 1 && usualMTU && usualChannels
	case unsequenced:
		return c.sequence == 0
	default:
		return true
	}
}

func (c *command) hasUsualFlags() bool {
	return c.flags == c.layout.flags || (c.kind == disconnect && c.flags == flagUnsequenced)
}

// addTo puts the command into the kit's terms.
func (c *command) addTo(out *transport.Datagram, h *header) {
	out.Unusual = out.Unusual || !c.usual(h)
	part := transport.Part{
		Name: c.name, Own: !c.hasData, KeepAlive: c.kind == ping, Channel: c.channel, Ordered: c.hasData,
		Counter: c.channel, Number: uint64(c.sequence), Bits: numberBits, Stamp: transport.LabelOf(h.sentTime),
		Data: c.data, Place: c.place,
	}
	if c.isFragment() {
		part.Fragment = transport.Fragment{
			Joining: transport.ByOffset, Index: c.get(fragmentIndex),
			Count: c.values[fragmentCount], Length: c.values[messageLength], Offset: c.values[fragmentOffset],
		}
	}
	if c.wantsAck() {
		part.Kind = transport.Reliable
	}
	switch c.kind {
	case acknowledge:
		part.Kind = transport.Ack
		part.Number = uint64(c.get(number))
		part.Stamp = transport.LabelOf(uint64(c.get(echoedTime)))
	case reliable, fragment:
		part.Kind = transport.Reliable
	case unreliable, unreliableFragment:
		part.Kind = transport.Counted
		part.MaySkip = true
		part.Round = uint64(c.sequence)
		part.Number = uint64(c.get(number))
	case unsequenced:
		part.Kind = transport.Counted
		part.MaySkip = true
		part.Counter = groupCounter
		part.Number = uint64(c.get(number))
	case connect, verifyConnect:
		c.addHandshake(out)
	case disconnect:
		out.Closes = true
	default:
	}
	out.Parts = append(out.Parts, part)
}

func (c *command) addHandshake(out *transport.Datagram) {
	out.Token = transport.LabelOf(uint64(c.get(connectID)))
	out.Handshake = transport.Request
	out.ConnectData = c.get(connectData)
	if c.kind == verifyConnect {
		out.Handshake = transport.Accept
		// It stands in for the ack of the connect, but does not say of which send.
		out.Parts = append(out.Parts, transport.Part{Kind: transport.Ack, Counter: controlChannel, Number: 1, Bits: numberBits})
	}
}
