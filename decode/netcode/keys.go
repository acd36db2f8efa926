package netcode

import (
	"bytes"
	"crypto/cipher"
	"encoding/binary"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/keys"
)

// sessionKeys open the packets of one client. They never change, so clones share them.
type sessionKeys struct {
	ciphers  [2]cipher.AEAD
	protocol [8]byte
	// order is that of the sequence in a nonce, which lightyear writes big-endian.
	order binary.ByteOrder
}

// readKeys reads what a token has from its list of addresses on, or returns nil.
func readKeys(list, protocol []byte) *sessionKeys {
	const maxAddresses, ipv4, ipv6 = 32, 1, 2
	k := &sessionKeys{protocol: [8]byte(protocol), order: binary.LittleEndian}
	r := decode.NewReader(list, nil)
	count := r.Little("count", 32)
	if count > maxAddresses {
		k.order = binary.BigEndian
		count = uint64(k.order.Uint32(list))
	}
	if count == 0 || count > maxAddresses {
		return nil
	}
	for range count {
		switch r.Little("type", 8) {
		case ipv4:
			r.Raw("address", 4+2)
		case ipv6:
			r.Raw("address", 16+2)
		default:
			return nil
		}
	}
	for dir := range k.ciphers {
		aead, err := chacha20poly1305.New(r.Raw("key", chacha20poly1305.KeySize))
		if err != nil {
			return nil
		}
		k.ciphers[dir] = aead
	}
	return k
}

// connectToken is the part of a connect token from its version on.
type connectToken []byte

func tokenOf(secret keys.Secret) connectToken {
	// renet puts the client's id first.
	data := secret.Reveal()
	return data[max(bytes.Index(data, []byte(version)), 0):]
}

func (t connectToken) nonce() []byte {
	const at = 37
	return t[at : at+nonceSize]
}

func (t connectToken) keys() *sessionKeys {
	const listAt = 1089
	return readKeys(t[listAt:], t[len(version):])
}

// keysOfRequest finds the keys by the request's own connect token, or else decrypts
// them from it with a private key. It returns nil if neither is in the ring.
func keysOfRequest(ring *keys.Ring, data []byte) *sessionKeys {
	nonce := data[nonceAt:privateAt]
	for _, secret := range ring.Tokens() {
		if token := tokenOf(secret); bytes.Equal(token.nonce(), nonce) {
			return token.keys()
		}
	}
	for _, secret := range ring.ByID("", decode.ClientToServer) {
		if k := openPrivateToken(secret.Reveal(), data); k != nil {
			return k
		}
	}
	// This is no secret: renet's unsecure mode and lightyear's default use a key of zeros.
	return openPrivateToken(make([]byte, chacha20poly1305.KeySize), data)
}

func openPrivateToken(key, data []byte) *sessionKeys {
	aead, err := chacha20poly1305.NewX(key)
	if err != nil {
		return nil
	}
	private, err := aead.Open(nil, data[nonceAt:privateAt], data[privateAt:], data[1:nonceAt])
	if err != nil {
		return nil
	}
	// The client's id and the timeout come first.
	const listAt = 12
	return readKeys(private[listAt:], data[protocolAt:])
}

// scratch is the storage for decrypting one packet, which would otherwise be allocated each time.
type scratch struct {
	nonce      [chacha20poly1305.NonceSize]byte
	associated [len(version) + 8 + 1]byte
}

func (k *sessionKeys) open(dst []byte, dir decode.Direction, h header, sealed []byte, s *scratch) (plain []byte, ok bool) {
	k.order.PutUint64(s.nonce[4:], h.seq)
	associated := append(s.associated[:0], version...)
	associated = append(associated, k.protocol[:]...)
	associated = append(associated, h.prefix)
	plain, err := k.ciphers[dir].Open(dst, s.nonce[:], sealed, associated)
	return plain, err == nil
}
