package netcode

import (
	"fmt"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/tunnel"
	"github.com/tickscope/tickscope/decode/keys"
)

const (
	noKey     = "The netcode.io key is missing: give --keys the server's private key, or this client's connect token."
	wrongKey  = "The netcode.io key is wrong: none of those given is the server's private key, or this client's connect token."
	noRequest = "The capture lacks the netcode.io handshake, so only this client's connect token can decrypt it: " +
		"give that to --keys, or capture from before the client connects."
)

// tokenID tells connect tokens apart. It is the nonce of a request, and zero for none.
type tokenID [nonceSize]byte

type opener struct {
	ring *keys.Ring
	// keys is nil while the session cannot be decrypted.
	keys *sessionKeys
	// token is the session's, and earlier that of the session before, whose requests may come late.
	token, earlier tokenID
	// rival is that of a request with no key in the midst of a session that has one. The request is
	// damaged, or the next packets will show that it began a session.
	rival tokenID
	// inPlay says that the session has got past its handshake, and closed that an end has left it.
	inPlay, closed bool
	scratch        scratch
}

func (o *opener) Clone() decode.Opener { return new(*o) }

func (o *opener) Open(dst []byte, dir decode.Direction, data []byte, packet *decode.Packet, tree *decode.Tree) ([]byte, error) {
	r := decode.NewReader(data, tree)
	r.Open("netcode")
	defer r.Close()
	if len(data) > 0 && data[0] == byte(request) {
		o.readRequest(&r, packet)
		return dst, r.Err()
	}
	h := readHeader(&r, len(data))
	if !r.OK() {
		return dst, r.Err()
	}
	sealed := r.Rest()
	packet.Kind = typeNames[h.kind]
	if h.kind.isNumbered() {
		packet.Seq, packet.HasSeq = h.seq, true
	}
	plain, ok := o.decrypt(dst, dir, h, sealed, packet)
	if len(sealed) > tagSize {
		r.Bytes("ciphertext", len(sealed)-tagSize)
	}
	r.Bytes("tag", tagSize)

	// While the key works, a packet that fails under it proves nothing.
	if ok || o.keys == nil {
		o.note(h.kind, packet)
	}
	if !ok {
		packet.Locked = true
		packet.Unreadable = o.whyLocked()
	}
	if !ok || h.kind != payload {
		return dst, nil
	}
	return plain, nil
}

func (o *opener) note(kind packetType, packet *decode.Packet) {
	o.inPlay = o.inPlay || kind.isNumbered()
	packet.Closes = kind == disconnect || kind == denied
	o.closed = o.closed || packet.Closes
	if kind == denied {
		packet.Reason = "the connection was denied"
	}
}

func (o *opener) readRequest(r *decode.Reader, packet *decode.Packet) {
	data := r.Data()
	r.Little("type", 8)
	r.Tree.Describe(typeNames[request])
	if string(r.Raw("version", len(version))) != version {
		r.Reject("is not %s", strings.TrimSuffix(version, "\x00"))
	}
	r.Show(strings.TrimSuffix(version, "\x00"))
	protocol := r.Little("protocol id", 64)
	if r.Showing() {
		r.Tree.Describe(fmt.Sprintf("%#016x", protocol))
	}
	r.Little("expires", 64)
	nonce := r.Bytes("nonce", nonceSize)
	r.Bytes("private token", privateSize)
	if r.Left() > 0 {
		r.Reject("is followed by %d bytes", r.Left()/8)
	}
	if !r.OK() {
		return
	}

	packet.Kind = typeNames[request]
	token := tokenID(nonce)
	if token == o.earlier || (token == o.token && !o.closed) {
		return
	}
	found := keysOfRequest(o.ring, data)
	if found == nil && o.keys != nil && !o.closed {
		o.rival = token
		return
	}
	o.begin(token, found, packet)
}

func (o *opener) begin(token tokenID, found *sessionKeys, packet *decode.Packet) {
	packet.Restarts = o.inPlay
	next := opener{ring: o.ring, keys: found, token: token}
	if o.token != token {
		next.earlier = o.token
	}
	*o = next
}

// decrypt tries the session's keys, and then those of each token, since the capture may lack its request.
func (o *opener) decrypt(dst []byte, dir decode.Direction, h header, sealed []byte, packet *decode.Packet) (plain []byte, ok bool) {
	if o.keys != nil {
		if plain, ok := o.keys.open(dst, dir, h, sealed, &o.scratch); ok {
			return plain, true
		}
	}
	for _, secret := range o.ring.Tokens() {
		token := tokenOf(secret)
		id := tokenID(token.nonce())
		tried := token.keys()
		if tried == nil || id == o.earlier {
			continue
		}
		if plain, ok := tried.open(dst, dir, h, sealed, &o.scratch); ok {
			o.begin(id, tried, packet)
			return plain, true
		}
	}
	if o.rival != (tokenID{}) && !h.kind.isNumbered() {
		o.begin(o.rival, nil, packet)
	}
	return nil, false
}

func (o *opener) whyLocked() string {
	switch {
	case o.keys != nil:
		return tunnel.Damaged
	case o.token == tokenID{}:
		return noRequest
	case len(o.ring.Tokens())+len(o.ring.ByID("", decode.ClientToServer)) > 0:
		return wrongKey
	}
	return noKey
}
