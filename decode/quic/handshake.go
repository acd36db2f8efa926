package quic

import (
	"bytes"

	"golang.org/x/crypto/cryptobyte"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/transport"
)

// application is what the client's ALPN says that the connection is for.
type application uint8

const (
	unknownApplication application = iota
	webApplication
	ownApplication
)

// handshakeStart collects the first TLS message of a level from CRYPTO frames.
type handshakeStart struct {
	assembler
	done bool
}

// add returns the message's body, once, when it is whole.
func (h *handshakeStart) add(pieces []piece) (body cryptobyte.String, ok bool) {
	const most = 16 << 10
	for _, p := range pieces {
		if !h.done && p.stream == cryptoStream && p.end() <= most && h.held() <= 4*most {
			h.assembler.add(p.offset, p.data)
		}
	}
	message := cryptobyte.String(h.data)
	if !message.Skip(1) || !message.ReadUint24LengthPrefixed(&body) {
		return nil, false
	}
	*h = handshakeStart{done: true}
	return body, true
}

// randomAt is past a handshake message's type and length, and the hello's version.
const randomAt = 6

// readHandshake takes an Initial or Handshake packet.
func (p *parser) readHandshake(dir decode.Direction, h *header, opened openedPacket, out *transport.Datagram, tree *decode.Tree) {
	// Its acks are of another number space, and it has no messages.
	var own transport.Datagram
	mark := tree.Mark()
	if err := p.frames.read(opened.frames, &own, tree); err != nil {
		tree.Rewind(mark)
		return
	}
	// Anyone can write an Initial, and a late one may be of an earlier attempt.
	if own.Closes && !p.conn.proven {
		out.Closes, out.Reason = true, own.Reason
	}
	switch {
	case h.kind == initial && dir == decode.ClientToServer:
		p.readClientHello(h.version)
	case h.kind == handshake && dir == decode.ServerToClient:
		if encryptedExtensions, ok := p.conn.serverFlight.add(p.frames.pieces); ok {
			p.conn.readExtensions(dir, encryptedExtensions)
		}
	}
}

func (p *parser) readClientHello(v *version) {
	const versionSize, randomSize = 2, 32
	hello, whole := p.clientHello.add(p.frames.pieces)
	var random []byte
	if whole && hello.Skip(versionSize) {
		hello.ReadBytes(&random, randomSize)
	} else if start := p.clientHello.data; len(start) >= randomAt+randomSize {
		random = start[randomAt:][:randomSize]
	}
	if random == nil {
		return
	}
	if p.conn.version != v || !bytes.Equal(random, p.conn.random[:]) {
		p.conn = connection{version: v, random: [randomSize]byte(random)}
	}
	var sessionID, suites, compression cryptobyte.String
	if hello.ReadUint8LengthPrefixed(&sessionID) && hello.ReadUint16LengthPrefixed(&suites) && hello.ReadUint8LengthPrefixed(&compression) {
		p.conn.readExtensions(decode.ClientToServer, hello)
	}
}

func (c *connection) readExtensions(dir decode.Direction, message cryptobyte.String) {
	const alpn, transportParameters = 16, 57
	var list, body cryptobyte.String
	var kind uint16
	message.ReadUint16LengthPrefixed(&list)
	for list.ReadUint16(&kind) && list.ReadUint16LengthPrefixed(&body) {
		switch kind {
		case alpn:
			c.application = applicationOf(body)
		case transportParameters:
			c.senders[dir].acks.setDelayUnit(ackDelayExponent(body))
		}
	}
}

// applicationOf goes by the first protocol that is offered.
func applicationOf(alpn cryptobyte.String) application {
	var name cryptobyte.String
	if !alpn.Skip(2) || !alpn.ReadUint8LengthPrefixed(&name) {
		return unknownApplication
	}
	for _, prefix := range []string{"h3", "hq", "doq"} {
		if bytes.HasPrefix(name, []byte(prefix)) {
			return webApplication
		}
	}
	return ownApplication
}

func ackDelayExponent(parameters []byte) uint64 {
	const id, usual = 0x0a, 3
	r := decode.NewReader(parameters, nil)
	for r.Left() > 0 {
		kind := readVarint(&r, "id")
		value, size := varintOf(readSized(&r, "value"))
		if kind == id && size > 0 {
			return value
		}
	}
	return usual
}
