// Package netcode decodes netcode.io 1.02, as the C library, renet and lightyear send
// it. It decrypts with the server's private key or with a client's connect token.
package netcode

import (
	"bytes"
	"net/netip"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/tunnel"
	"github.com/tickscope/tickscope/decode/keys"
	"github.com/tickscope/tickscope/internal/stream/ends"
	"github.com/tickscope/tickscope/internal/stream/session"
)

// Tunnel returns netcode.io as a layer beneath a game's messages or another transport.
// Its Carry also takes nil, for opaque messages. The ring may be nil.
func Tunnel(ring *keys.Ring) decode.Tunnel {
	return tunnel.New(tunnel.Format{
		Name: "netcode", Title: "netcode.io",
		NewOpener: func() decode.Opener { return &opener{ring: ring} },
		Detect:    func(flow []decode.Datagram) tunnel.Claim { return detect(ring, flow) },
	})
}

const (
	version = "NETCODE 1.02\x00"
	tagSize = 16
	// A request is a prefix, the version, the protocol id, the expiry, a nonce and the private token.
	protocolAt, nonceAt, privateAt = 14, 30, 54
	nonceSize, privateSize         = 24, 1024
	requestSize                    = privateAt + privateSize
)

type packetType uint8

const (
	request packetType = iota
	denied
	challenge
	response
	keepAlive
	payload
	disconnect
)

var typeNames = [...]string{"request", "denied", "challenge", "response", "keep-alive", "payload", "disconnect"}

// isNumbered reports whether packets of a type count one by one. Requests use up
// numbers without showing them, and challenges are numbered across all clients.
func (t packetType) isNumbered() bool { return t >= keepAlive }

// fits reports whether a packet of the type can have so much plaintext.
func (t packetType) fits(size int) bool {
	const challengeSize, keepAliveSize = 308, 8
	switch t {
	case challenge, response:
		return size == challengeSize
	case keepAlive:
		return size == keepAliveSize
	case payload:
		return size > 0
	case disconnect:
		return size == 0
	default:
		return size >= 0
	}
}

// header is the clear part of any packet but a request.
type header struct {
	prefix byte
	kind   packetType
	seq    uint64
}

// readHeader leaves the reader at the ciphertext of a packet that has size bytes in all.
func readHeader(r *decode.Reader, size int) (h header) {
	h.kind = packetType(r.Little("type", 4))
	if h.kind == request || h.kind > disconnect {
		r.Reject("is %d, which no encrypted packet has", h.kind)
		return h
	}
	r.Tree.Describe(typeNames[h.kind])
	seqSize := int(r.Little("sequence length", 4))
	if seqSize > 8 {
		r.Reject("is %d bytes, and the most is 8", seqSize)
		return h
	}
	h.prefix = byte(seqSize)<<4 | byte(h.kind)
	h.seq = r.Little("sequence", 8*seqSize)
	if sealed := size - 1 - seqSize; !h.kind.fits(sealed - tagSize) {
		r.Fail("ciphertext", r.Pos(), "has %d bytes, which does not fit a %s", sealed, typeNames[h.kind])
	}
	return h
}

func startsAsRequest(data []byte) bool {
	return len(data) > len(version) && data[0] == byte(request) && bytes.HasPrefix(data[1:], []byte(version))
}

func detect(ring *keys.Ring, flow []decode.Datagram) tunnel.Claim {
	for i := range flow {
		if startsAsRequest(flow[i].Payload) && flow[i].Length == requestSize {
			return tunnel.Claim{Server: flow[i].Dst, OK: true}
		}
	}
	var t tally
	for i := range flow {
		t.add(ends.Direction(&flow[i], flow[0].Dst), &flow[i])
	}
	if 8*t.odd > t.fitting {
		return tunnel.Claim{}
	}
	if server, ok := serverByToken(ring, flow); ok {
		return tunnel.Claim{Server: server, OK: true}
	}
	// Without a request there is no magic number.
	const leastSteps = 12
	if t.steps < leastSteps || 4*t.steps < t.fitting || !t.sealed.LooksRandom() {
		return tunnel.Claim{}
	}
	if !t.server.IsValid() {
		t.server = tunnel.GuessServer(flow)
	}
	return tunnel.Claim{Server: t.server, OK: true}
}

// tally is what the clear headers of a flow show.
type tally struct {
	fitting, odd int
	// steps counts the sequences that carry on from the one before.
	steps  int
	latest [2]uint64
	sealed tunnel.Histogram
	server netip.AddrPort
}

func (t *tally) add(end decode.Direction, datagram *decode.Datagram) {
	r := decode.NewReader(datagram.Payload, nil)
	h := readHeader(&r, datagram.Length)
	seqSize := int(h.prefix >> 4)
	padded := seqSize > 1 && h.seq>>(8*seqSize-8) == 0
	if !r.OK() || padded {
		t.odd++
		return
	}
	t.fitting++
	if step := h.seq - t.latest[end]; step > 0 && step <= session.Reach {
		t.steps++
		// A game's own fields would show in the first bytes.
		t.sealed.Add(r.Rest()[:min(len(r.Rest()), 2*tagSize)])
	}
	t.latest[end] = h.seq
	switch h.kind {
	case challenge:
		t.server = datagram.Src
	case response:
		t.server = datagram.Dst
	default:
	}
}

// serverByToken finds the end for which a connect token opens one of the first datagrams.
func serverByToken(ring *keys.Ring, flow []decode.Datagram) (server netip.AddrPort, ok bool) {
	if len(ring.Tokens()) == 0 {
		return server, false
	}
	const mostTries = 4
	for _, datagram := range flow[:min(len(flow), mostTries)] {
		for _, supposed := range []netip.AddrPort{datagram.Src, datagram.Dst} {
			var packet decode.Packet
			o := opener{ring: ring}
			_, err := o.Open(nil, ends.Direction(&datagram, supposed), datagram.Payload, &packet, nil)
			if err == nil && o.keys != nil {
				return supposed, true
			}
		}
	}
	return server, false
}
