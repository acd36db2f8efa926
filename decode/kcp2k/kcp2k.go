// Package kcp2k decodes kcp2k, the default transport of Unity's Mirror. It wraps KCP,
// and adds a handshake and an unreliable channel.
//
// A message's channel is the byte on the wire: 1 is reliable, and 2 unreliable.
package kcp2k

import (
	"fmt"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/segment"
	"github.com/tickscope/tickscope/decode/transport"
)

// New returns kcp2k with opaque messages, as the protocol named "kcp2k". Each
// reliable message, hello and ping is an event.
func New() decode.Protocol { return Transport().Carry(nil) }

// Transport returns kcp2k as a layer beneath a game's own messages.
func Transport() decode.Transport { return transport.New(format()) }

func format() transport.Format {
	return transport.Format{Name: "kcp2k", Title: "kcp2k", NewParser: func() transport.Parser { return &parser{} }}
}

const (
	reliableChannel   = 1
	unreliableChannel = 2
	cookieSize        = 4
	// contentAt is where a channel's content starts, after the cookie.
	contentAt = 1 + cookieSize

	// proofs unreliable datagrams in agreement settle whether they have a kind byte.
	proofs = 8

	unknownVersion = "The first unreliable datagrams are of a kcp2k before 1.40, and cannot be read " +
		"until a reliable one shows whether it has cookies."
)

// The kinds of reliable message. Before 1.40, a pong's number alone was the goodbye.
const (
	kindHello = 1 + iota
	kindPing
	kindData
	kindPong
)

// The kinds of unreliable message, from 1.40 on.
const (
	kindUnreliable = 4
	kindDisconnect = 5
)

var segments = segment.Style{Channel: reliableChannel, ReadHeader: readKind}

// cookies is whether the datagrams have one, as they do from 1.35 on.
type cookies uint8

const (
	cookiesUnknown cookies = iota
	withCookies
	withoutCookies
)

// version is what the datagrams have shown of the library's age. Nothing states it.
type version struct {
	cookies cookies
	// kindVotes rises with each sign that unreliable messages have a kind byte, and falls with each sign against.
	kindVotes int
}

type parser struct {
	// learnt includes the datagram parsed last.
	known, learnt version
}

func (p *parser) Clone() transport.Parser { return &parser{known: p.known} }

func (p *parser) Commit(decode.Direction, bool) { p.known = p.learnt }

func (p *parser) Parse(_ decode.Direction, payload []byte, out *transport.Datagram, tree *decode.Tree) error {
	p.learnt = p.known
	r := decode.NewReader(payload, tree)
	switch channel := r.Little("channel", 8); channel {
	case reliableChannel:
		r.Tree.Describe("1 (reliable)")
		p.readReliable(&r, out)
	case unreliableChannel:
		r.Tree.Describe("2 (unreliable)")
		p.readUnreliable(&r, out)
	default:
		r.Reject("kcp2k has no channel %d", channel)
		out.Unusual = true
	}
	return r.Err()
}

func (p *parser) readCookie(r *decode.Reader, out *transport.Datagram) {
	if p.learnt.cookies == withoutCookies {
		return
	}
	cookie := r.Little("cookie", 8*cookieSize)
	if r.Showing() {
		r.Tree.Describe(fmt.Sprintf("%#08x", cookie))
	}
	// A client sends 0 until it has heard the server.
	out.Connecting = cookie == 0
	if cookie != 0 {
		out.ID = transport.LabelOf(cookie)
	}
}

func (p *parser) readReliable(r *decode.Reader, out *transport.Datagram) {
	// After a cookie comes the conversation, which is 0. Without one, the command is there already.
	p.learnt.cookies = withCookies
	if payload := r.Data(); len(payload) > contentAt && segment.IsCommand(payload[contentAt]) {
		p.learnt.cookies = withoutCookies
	}
	p.readCookie(r, out)
	start := r.Pos()
	sum := segments.Read(r, out)
	if sum.Conversation != 0 {
		r.Fail("conversation", start, "is %#x, but kcp2k's is 0", sum.Conversation)
		out.Unusual = true
	}
	out.Likeness = transport.Conclusive

	hello := sum.First
	hasCookie := len(hello) == 1+cookieSize
	if (len(hello) != 1 && !hasCookie) || hello[0] != kindHello {
		return
	}
	if hasCookie || p.learnt.cookies == withoutCookies {
		p.learnt.kindVotes = -proofs
	}
	// The server's hello answers the client's, so it has received something.
	if sum.Expected == 0 {
		out.Handshake = transport.Request
	} else {
		out.Handshake = transport.Accept
		out.Token = out.ID
	}
}

func (p *parser) readUnreliable(r *decode.Reader, out *transport.Datagram) {
	out.Likeness = transport.Vague
	hasKind := p.learnKind(r.Data())
	if !hasKind && p.learnt.cookies == cookiesUnknown && r.Left() > 0 {
		r.Bytes("content", r.Left()/8)
		out.Opaque = "unreliable"
		out.Note = unknownVersion
		return
	}
	p.readCookie(r, out)
	kind := uint64(kindUnreliable)
	if hasKind {
		kind = r.Little("message kind", 8)
	}
	switch kind {
	case kindUnreliable:
		part := out.Add(transport.Plain, "unreliable")
		part.Channel = unreliableChannel
		part.Data = r.Bytes("payload", r.Left()/8)
		part.Place = transport.PlaceOf(r, part.Data)
	case kindDisconnect:
		r.Tree.Describe("5 (disconnect)")
		out.Add(transport.Plain, "disconnect").Own = true
		out.Closes = true
	default:
		r.Reject("kcp2k has no unreliable message of kind %d", kind)
	}
}

// learnKind reports whether an unreliable datagram has a kind byte. In an older
// version the game's first byte stands there, and may look like one now and then.
func (p *parser) learnKind(payload []byte) bool {
	v := &p.learnt
	if v.cookies == withoutCookies {
		return false
	}
	if v.kindVotes == proofs || v.kindVotes == -proofs {
		return v.kindVotes > 0
	}
	isData := len(payload) > contentAt && payload[contentAt] == kindUnreliable
	isGoodbye := len(payload) == contentAt+1 && payload[contentAt] == kindDisconnect
	if isData || isGoodbye {
		v.kindVotes++
		return v.kindVotes > 0
	}
	v.kindVotes--
	return false
}

// readKind reads the byte that starts each whole reliable message.
func readKind(message []byte) (transport.Header, error) {
	if len(message) == 0 {
		return transport.Header{}, &decode.Error{Field: "message kind", Reason: "the message is empty"}
	}
	header := transport.Header{Size: 1, Own: true}
	switch kind := message[0]; {
	case kind == kindData:
		header.Name, header.Own = "data", false
	case kind == kindHello:
		header.Name = "hello"
	case kind == kindPing:
		header.Name, header.KeepAlive = "ping", true
	case kind == kindPong && len(message) == 1:
		header.Name, header.Closes = "disconnect", true
	case kind == kindPong:
		header.Name, header.KeepAlive = "pong", true
	default:
		return header, &decode.Error{Field: "message kind", Reason: fmt.Sprintf("kcp2k has no reliable message of kind %d", kind)}
	}
	return header, nil
}
