// Package kcp decodes KCP directly on UDP, with the usual 24-byte header or with
// the 28-byte one that adds a token and a handshake.
package kcp

import (
	"encoding/binary"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/segment"
	"github.com/tickscope/tickscope/decode/transport"
)

// New returns KCP with opaque messages, as the protocol named "kcp". Each message is an event.
func New() decode.Protocol { return Transport().Carry(nil) }

// Transport returns KCP as a layer beneath a game's own messages.
func Transport() decode.Transport { return transport.New(format()) }

func format() transport.Format {
	return transport.Format{Name: "kcp", Title: "KCP", NewParser: func() transport.Parser { return &parser{} }}
}

// controlSize is that of the 28-byte variant's handshake, which is shorter than any segment.
const controlSize = 20

// control is a datagram of the handshake, which its first and last words identify.
type control struct {
	first, last uint32
	name        string
	handshake   transport.Handshake
}

var controls = []control{
	{0x000000FF, 0xFFFFFFFF, "connect", transport.Request},
	{0x00000145, 0x14514545, "accept", transport.Accept},
	{0x00000194, 0x19419494, "disconnect", transport.NoHandshake},
}

const notKCP = "Some datagrams between these ports are not KCP's, and are counted but not read."

type parser struct {
	// conversation is the session's, and latest that of the datagram parsed last.
	conversation, latest transport.Label
}

func (p *parser) Clone() transport.Parser { return &parser{conversation: p.conversation} }

func (p *parser) Commit(decode.Direction, bool) { p.conversation = p.latest }

func (p *parser) Parse(_ decode.Direction, payload []byte, out *transport.Datagram, tree *decode.Tree) error {
	p.latest = p.conversation
	r := decode.NewReader(payload, tree)
	if c := controlOf(payload); c != nil {
		c.read(&r, out)
		return r.Err()
	}
	if p.isForeign(payload) {
		r.Bytes("other traffic", len(payload))
		out.Opaque = "other"
		out.Note = notKCP
		return nil
	}
	style := segment.Style{HasToken: hasToken(payload, out)}
	sum := style.Read(&r, out)
	out.ID = transport.LabelOf(sum.Conversation)
	p.latest = out.ID
	if r.OK() {
		out.Likeness = transport.Telling
	}
	// With no handshake, the end that speaks before it has heard anything is likely the client.
	out.Connecting = sum.HasFirst && sum.Expected == 0
	return r.Err()
}

// The command is at usualAt, or after a token at laterAt.
const usualAt, laterAt = 4, 8

func hasCommand(payload []byte, at int) bool {
	return at < len(payload) && segment.IsCommand(payload[at])
}

// isForeign reports whether a datagram has neither the conversation nor a command.
// KCP has no unreliable messages, so games send those beside it, in a form of their own.
func (p *parser) isForeign(payload []byte) bool {
	if !p.conversation.Known || hasCommand(payload, usualAt) || hasCommand(payload, laterAt) {
		return false
	}
	return len(payload) < usualAt || binary.LittleEndian.Uint32(payload) != uint32(p.conversation.Value)
}

// hasToken tells the size of the header by where the command is. A token or a
// timestamp can look like one, and then the size with which the segments add up wins.
func hasToken(payload []byte, scratch *transport.Datagram) bool {
	if !hasCommand(payload, laterAt) {
		return false
	}
	if !hasCommand(payload, usualAt) {
		return true
	}
	return !addsUp(payload, segment.Style{}, scratch) && addsUp(payload, segment.Style{HasToken: true}, scratch)
}

func addsUp(payload []byte, style segment.Style, scratch *transport.Datagram) bool {
	defer scratch.Reset()
	r := decode.NewReader(payload, nil)
	style.Read(&r, scratch)
	return r.OK()
}

func controlOf(payload []byte) *control {
	if len(payload) != controlSize {
		return nil
	}
	first, last := binary.BigEndian.Uint32(payload), binary.BigEndian.Uint32(payload[controlSize-4:])
	for i := range controls {
		if c := &controls[i]; c.first == first && c.last == last {
			return c
		}
	}
	return nil
}

func (c *control) read(r *decode.Reader, out *transport.Datagram) {
	r.Open(c.name)
	defer r.Close()
	r.Big("opening mark", 32)
	conversation := r.Big("conversation", 32)
	token := r.Big("token", 32)
	r.Big("data", 32)
	r.Big("closing mark", 32)

	out.Add(transport.Plain, c.name).Own = true
	out.Handshake = c.handshake
	out.Closes = c.handshake == transport.NoHandshake
	if c.handshake == transport.Accept {
		out.Token = transport.LabelOf(token<<32 | conversation)
	}
}
