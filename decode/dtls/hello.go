package dtls

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

const (
	clientHello        = 1
	serverHello        = 2
	helloVerifyRequest = 3
	clientKeyExchange  = 16

	// Both hellos start with a version and a random. The server's goes on with a session id and the suite.
	randomAt, sessionIDAt = 2, 34
	helloStartSize        = sessionIDAt + 1 + 32 + 2
)

var messageNames = map[uint64]string{
	clientHello: "ClientHello", serverHello: "ServerHello", helloVerifyRequest: "HelloVerifyRequest",
	4: "NewSessionTicket", 11: "Certificate", 12: "ServerKeyExchange", 13: "CertificateRequest",
	14: "ServerHelloDone", 15: "CertificateVerify", clientKeyExchange: "ClientKeyExchange",
}

type random [32]byte

// helloStart collects the first bytes of a hello, whose fragments may come in any order.
type helloStart struct {
	data [helloStartSize]byte
	have [helloStartSize]bool
}

func (h *helloStart) add(offset int, fragment []byte) {
	for i := offset; i < min(offset+len(fragment), helloStartSize); i++ {
		h.data[i] = fragment[i-offset]
		h.have[i] = true
	}
}

func (h *helloStart) has(size int) bool {
	return size <= helloStartSize && !slices.Contains(h.have[:size], false)
}

func (h *helloStart) random() random { return random(h.data[randomAt:sessionIDAt]) }

// suite returns the cipher suite of a ServerHello, once it has come.
func (h *helloStart) suite() (id uint16, ok bool) {
	at := sessionIDAt + 1 + int(h.data[sessionIDAt])
	if !h.has(at + 2) {
		return 0, false
	}
	return binary.BigEndian.Uint16(h.data[at:]), true
}

// readHandshake reads the messages of a clear record, up to the reader's end.
func (o *opener) readHandshake(r *decode.Reader, packet *decode.Packet) {
	for r.Left() > 0 {
		kind := r.Big("message", 8)
		r.Tree.Describe(cmp.Or(messageNames[kind], "other"))
		r.Big("message length", 24)
		r.Big("message number", 16)
		offset := int(r.Big("fragment offset", 24))
		fragment := r.Bytes("fragment", int(r.Big("fragment length", 24)))
		switch kind {
		case clientHello:
			o.addClientHello(offset, fragment)
		case serverHello:
			o.addServerHello(offset, fragment, packet)
		}
	}
}

func (o *opener) addClientHello(offset int, fragment []byte) {
	o.clientHello.add(offset, fragment)
	if o.clientHello.has(sessionIDAt) {
		o.offered = o.clientHello.random()
		o.clientHello = helloStart{}
	}
}

// addServerHello starts a session, unless the hello is a copy. A ClientHello alone starts none, since it may go unanswered.
func (o *opener) addServerHello(offset int, fragment []byte, packet *decode.Packet) {
	o.serverHello.add(offset, fragment)
	suite, ok := o.serverHello.suite()
	if !ok {
		return
	}
	answer := o.serverHello.random()
	o.serverHello = helloStart{}
	if answer == o.session.server || answer == o.earlier {
		return
	}
	// The same ClientHello does not begin a second session, so this answer is damaged.
	if o.session.proven && o.offered == o.session.client {
		return
	}
	packet.Restarts = o.session.inPlay
	o.earlier = o.session.server
	o.session = session{client: o.offered, server: answer, suite: suite}
}
