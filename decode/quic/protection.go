package quic

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"encoding/binary"
	"hash"

	"golang.org/x/crypto/chacha20"
	"golang.org/x/crypto/chacha20poly1305"

	"github.com/tickscope/tickscope/decode"
)

// version is what differs between RFC 9001 and RFC 9369.
type version struct {
	salt, label string
	kinds       [4]packetKind
}

var versions = map[uint32]*version{
	1: {
		salt:  "\x38\x76\x2c\xf7\xf5\x59\x34\xb3\x4d\x17\x9a\xe6\xa4\xc8\x0c\xad\xcc\xbb\x7f\x0a",
		label: "quic", kinds: [4]packetKind{initial, zeroRTT, handshake, retry},
	},
	0x6b3343cf: {
		salt:  "\x0d\xed\xe3\xde\xf7\x00\xa6\xdb\x81\x93\x81\xbe\x6e\x26\x9d\xcb\xf9\xbd\x2e\xd9",
		label: "quicv2", kinds: [4]packetKind{retry, initial, zeroRTT, handshake},
	},
}

type suite struct {
	hash    func() hash.Hash
	keySize int
	chacha  bool
}

var (
	aes128 = &suite{hash: sha256.New, keySize: 16}
	// suitesBySecret lists the suites whose secrets have a size. Trying them spares the need for a ServerHello.
	suitesBySecret = map[int][]*suite{
		sha256.Size:    {aes128, {hash: sha256.New, keySize: 32, chacha: true}},
		sha512.Size384: {{hash: sha512.New384, keySize: 32}},
	}
)

// must serves the calls that fail only for sizes other than the suites' own.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// expand is HKDF-Expand-Label of TLS 1.3, with no context.
func (s *suite) expand(secret []byte, label string, size int) []byte {
	label = "tls13 " + label
	info := append([]byte{0, byte(size), byte(len(label))}, label...)
	return must(hkdf.Expand(s.hash, secret, string(append(info, 0)), size))
}

// packetKeys protect the packets of one sender at one level. They never change, so clones share them.
type packetKeys struct {
	version *version
	suite   *suite
	secret  []byte
	aead    cipher.AEAD
	iv      []byte
	// Header protection uses headerBlock with AES, and headerKey with ChaCha20.
	headerKey   []byte
	headerBlock cipher.Block
	// phase is the key phase bit of the packets that they protect.
	phase byte
}

func (v *version) initialKeys(destination []byte) [2]*packetKeys {
	secret := must(hkdf.Extract(sha256.New, destination, []byte(v.salt)))
	return [2]*packetKeys{
		decode.ClientToServer: v.newKeys(aes128, aes128.expand(secret, "client in", sha256.Size)),
		decode.ServerToClient: v.newKeys(aes128, aes128.expand(secret, "server in", sha256.Size)),
	}
}

func (v *version) newKeys(s *suite, secret []byte) *packetKeys {
	k := &packetKeys{version: v, suite: s, headerKey: s.expand(secret, v.label+" hp", s.keySize)}
	if !s.chacha {
		k.headerBlock = must(aes.NewCipher(k.headerKey))
	}
	k.setSecret(secret)
	return k
}

func (k *packetKeys) setSecret(secret []byte) {
	k.secret = secret
	k.iv = k.suite.expand(secret, k.version.label+" iv", chacha20poly1305.NonceSize)
	key := k.suite.expand(secret, k.version.label+" key", k.suite.keySize)
	if k.suite.chacha {
		k.aead = must(chacha20poly1305.New(key))
	} else {
		k.aead = must(cipher.NewGCM(must(aes.NewCipher(key))))
	}
}

// updated returns the keys after a key update, which keeps the header key.
func (k *packetKeys) updated() *packetKeys {
	next := *k
	next.phase ^= keyPhaseBit
	next.setSecret(k.suite.expand(k.secret, k.version.label+" ku", len(k.secret)))
	return &next
}

// sealedPacket is one packet as on the wire, and where its number starts.
type sealedPacket struct {
	data     []byte
	numberAt int
}

// openedPacket points into a scratch.
type openedPacket struct {
	number     int64
	numberSize int
	frames     []byte
}

// scratch is the storage for decrypting, which would otherwise be allocated each time.
type scratch struct {
	mask          [aes.BlockSize]byte
	nonce         [chacha20poly1305.NonceSize]byte
	header, plain []byte
}

// open takes the highest number so far in the packet's space. What it returns stays valid until s.plain is emptied.
func (k *packetKeys) open(p sealedPacket, largest int64, s *scratch) (opened openedPacket, ok bool) {
	if len(p.data) < p.numberAt+leastSealed {
		return opened, false
	}
	k.makeMask(p.data[p.numberAt+4:][:aes.BlockSize], &s.mask)
	s.header = append(s.header[:0], p.data[:p.numberAt+4]...)
	if p.data[0]&longForm != 0 {
		s.header[0] ^= s.mask[0] & protectedLongBits
	} else {
		s.header[0] ^= s.mask[0] & protectedShortBits
		if s.header[0]&keyPhaseBit != k.phase {
			return opened, false
		}
	}
	opened.numberSize = int(s.header[0]&3) + 1
	s.header = s.header[:p.numberAt+opened.numberSize]
	var truncated uint64
	for i := range opened.numberSize {
		s.header[p.numberAt+i] ^= s.mask[1+i]
		truncated = truncated<<8 | uint64(s.header[p.numberAt+i])
	}
	opened.number = decode.Unwrap(truncated, 8*opened.numberSize, largest+1)
	if opened.number < 0 {
		opened.number = int64(truncated)
	}

	clear(s.nonce[:4])
	binary.BigEndian.PutUint64(s.nonce[4:], uint64(opened.number))
	subtle.XORBytes(s.nonce[:], s.nonce[:], k.iv)
	plain, err := k.aead.Open(s.plain, s.nonce[:], p.data[len(s.header):], s.header)
	if err != nil {
		return opened, false
	}
	opened.frames = plain[len(s.plain):]
	s.plain = plain
	return opened, true
}

func (k *packetKeys) makeMask(sample []byte, mask *[aes.BlockSize]byte) {
	if !k.suite.chacha {
		k.headerBlock.Encrypt(mask[:], sample)
		return
	}
	stream := must(chacha20.NewUnauthenticatedCipher(k.headerKey, sample[4:]))
	stream.SetCounter(binary.LittleEndian.Uint32(sample))
	clear(mask[:])
	stream.XORKeyStream(mask[:], mask[:])
}

// keyChain is what opens one sender's packets at one level. A copy goes on independently.
type keyChain struct {
	// candidates has keys for each suite that the logged secret may be for. One becomes current by opening a packet.
	candidates []*packetKeys
	// previous serves the late packets after a key update.
	current, previous *packetKeys
}

func (c *keyChain) open(p sealedPacket, largest int64, s *scratch) (opened openedPacket, ok bool) {
	if c.current == nil {
		for _, k := range c.candidates {
			opened, ok = k.open(p, largest, s)
			if ok {
				c.current = k
				break
			}
		}
		return opened, ok
	}
	opened, ok = c.current.open(p, largest, s)
	if !ok && c.previous != nil {
		opened, ok = c.previous.open(p, largest, s)
	}
	if ok || p.data[0]&longForm != 0 {
		return opened, ok
	}
	// A hole in the capture may hide a few updates.
	const mostUpdates = 4
	before := c.current
	for range mostUpdates {
		next := before.updated()
		opened, ok = next.open(p, largest, s)
		if ok {
			c.previous, c.current = before, next
			break
		}
		before = next
	}
	return opened, ok
}
