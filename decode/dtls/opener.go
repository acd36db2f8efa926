package dtls

import (
	"fmt"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/tunnel"
	"github.com/tickscope/tickscope/decode/keys"
)

const (
	logLabel = "CLIENT_RANDOM"

	noHandshake = "The capture lacks the DTLS handshake, without which no key can decrypt it: capture from before the client connects."
	hasIDs      = "DTLS records with connection ids cannot be decrypted: turn that extension off in the game."
	noKey       = "The DTLS key is missing: give --keys a key log that has " + logLabel + " for the client random %q."
	wrongKey    = "The DTLS key is wrong: the key log's " + logLabel + " for the client random %q does not decrypt the records."
	otherSuite  = "The DTLS cipher suite %#04x cannot be decrypted: let the game choose one with AES-GCM, AES-CCM or ChaCha20."
)

type opener struct {
	ring                     *keys.Ring
	clientHello, serverHello helloStart
	// offered is the random of the latest ClientHello, and earlier the server's of the session before.
	offered, earlier random
	session          session
	scratch          scratch
}

// session is what one handshake agreed on. A random that is not known is zero.
type session struct {
	client, server random
	suite          uint16
	// keys is nil until the key log has the session, and proven says that they have opened a record.
	keys   *sessionKeys
	proven bool
	// inPlay says that there has been an encrypted record.
	inPlay bool
}

func (o *opener) Clone() decode.Opener { return new(*o) }

func (o *opener) Open(dst []byte, dir decode.Direction, data []byte, packet *decode.Packet, tree *decode.Tree) ([]byte, error) {
	sizes, err := divide(data)
	if err == nil && sizes != nil {
		return dst, &decode.BundleError{Sizes: sizes}
	}
	before := *o
	r := decode.NewReader(data, tree)
	content := dst
	for first := true; first || r.Left() > 0; first = false {
		r.Open("dtls")
		rec := readRecord(&r)
		if rec.length > r.Left()/8 {
			r.Reject("is %d, and %d bytes are left", rec.length, r.Left()/8)
		}
		if r.OK() && rec.isEncrypted() {
			content = o.openRecord(dst, dir, &rec, &r, packet)
		} else if r.OK() {
			o.readClear(&rec, &r, packet)
		}
		r.Close()
	}
	if !r.OK() {
		*o = before
	}
	return content, r.Err()
}

func (o *opener) readClear(rec *record, r *decode.Reader, packet *decode.Packet) {
	if packet.Kind == "" {
		packet.Kind = rec.kind.String()
	}
	defer r.Limit(r.Limit(r.Pos() + 8*rec.length))
	if rec.kind == handshake {
		o.readHandshake(r, packet)
		return
	}
	body := r.Bytes("body", rec.length)
	if rec.kind == alert && !o.session.inPlay {
		noteAlert(body, packet)
	}
}

func noteAlert(body []byte, packet *decode.Packet) {
	const fatal, closeNotify = 2, 0
	if len(body) != 2 {
		return
	}
	level, description := body[0], body[1]
	packet.Closes = level == fatal || description == closeNotify
	if level == fatal && description != closeNotify {
		packet.Reason = fmt.Sprintf("DTLS alert %d", description)
	}
}

// openRecord appends the record's content to dst, if it is application data that decrypts.
func (o *opener) openRecord(dst []byte, dir decode.Direction, rec *record, r *decode.Reader, packet *decode.Packet) []byte {
	s := &o.session
	s.inPlay = true
	packet.Kind = rec.kind.String()
	packet.Seq, packet.HasSeq = rec.number, true
	if s.keys == nil {
		s.keys = o.findKeys()
	}
	var plain []byte
	var ok bool
	if s.keys != nil {
		plain, ok = s.keys.open(dst, dir, rec, r.Rest()[:rec.length], &o.scratch)
	}
	if !ok {
		r.Bytes("ciphertext", rec.length)
		packet.Locked = true
		packet.Unreadable = s.whyLocked(rec)
		// Nearly every alert ends the session.
		packet.Closes = rec.kind == alert && !s.proven
		return dst
	}

	s.proven = true
	nonce, tag := s.keys.framing()
	if nonce > 0 {
		r.Bytes("nonce", nonce)
	}
	r.Bytes("ciphertext", rec.length-nonce-tag)
	r.Bytes("tag", tag)
	if rec.kind == alert {
		noteAlert(plain[len(dst):], packet)
	}
	if rec.kind != applicationData {
		return dst
	}
	return plain
}

// findKeys returns nil if the handshake, the suite or the key log falls short.
func (o *opener) findKeys() *sessionKeys {
	s := &o.session
	if s.client == (random{}) {
		// The ClientHello may have been captured after its answer.
		s.client = o.offered
	}
	suite := suiteOf(s.suite)
	if suite == nil {
		return nil
	}
	master, ok := o.ring.Logged(logLabel, s.client)
	if !ok {
		return nil
	}
	return suite.derive(master.Reveal(), s.client, s.server)
}

func (s *session) whyLocked(rec *record) string {
	switch {
	case rec.kind == withConnectionID:
		return hasIDs
	case s.proven:
		return tunnel.Damaged
	case s.client == random{} || s.server == random{}:
		return noHandshake
	case suiteOf(s.suite) == nil:
		return fmt.Sprintf(otherSuite, s.suite)
	case s.keys == nil:
		return fmt.Sprintf(noKey, tunnel.Abridge(s.client))
	}
	return fmt.Sprintf(wrongKey, tunnel.Abridge(s.client))
}
