package dtls

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"encoding/binary"
	"hash"
	"slices"

	"github.com/pion/dtls/v3/pkg/crypto/ccm"
	"github.com/pion/dtls/v3/pkg/crypto/prf"
	"golang.org/x/crypto/chacha20poly1305"

	"github.com/tickscope/tickscope/decode"
)

const nonceSize = 12

// suite is how a cipher suite protects records. Its key exchange does not matter, given the master secret.
type suite struct {
	ids     []uint16
	keySize int
	// saltSize bytes of a nonce come from the keys, and the rest from the record.
	saltSize int
	hash     func() hash.Hash
	cipher   func(key []byte) (cipher.AEAD, error)
}

var suites = []suite{
	{[]uint16{0xc02b, 0xc02f, 0x009c, 0x009e, 0x00a8, 0x00aa, 0xd001}, 16, 4, sha256.New, newGCM},
	{[]uint16{0xc02c, 0xc030, 0x009d, 0x009f, 0x00a9, 0x00ab, 0xd002}, 32, 4, sha512.New384, newGCM},
	{[]uint16{0xcca8, 0xcca9, 0xccaa, 0xccab, 0xccac, 0xccad}, 32, nonceSize, sha256.New, chacha20poly1305.New},
	{[]uint16{0xc0ac, 0xc09c, 0xc09e, 0xc0a4}, 16, 4, sha256.New, ccmWithTag(16)},
	{[]uint16{0xc0ad, 0xc09d, 0xc09f, 0xc0a5}, 32, 4, sha256.New, ccmWithTag(16)},
	{[]uint16{0xc0ae, 0xc0a0, 0xc0a2, 0xc0a8}, 16, 4, sha256.New, ccmWithTag(8)},
	{[]uint16{0xc0af, 0xc0a1, 0xc0a3, 0xc0a9}, 32, 4, sha256.New, ccmWithTag(8)},
}

// suiteOf returns nil for a suite that is not supported.
func suiteOf(id uint16) *suite {
	for i := range suites {
		if slices.Contains(suites[i].ids, id) {
			return &suites[i]
		}
	}
	return nil
}

func newGCM(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCM(block)
}

func ccmWithTag(size int) func(key []byte) (cipher.AEAD, error) {
	return func(key []byte) (cipher.AEAD, error) {
		block, err := aes.NewCipher(key)
		if err != nil {
			return nil, err
		}
		return ccm.NewCCM(block, size, nonceSize)
	}
}

// sessionKeys never change, so clones share them.
type sessionKeys struct {
	ciphers [2]cipher.AEAD
	salts   [2][]byte
}

// derive returns nil if the keys cannot be made.
func (s *suite) derive(master []byte, client, server random) *sessionKeys {
	block, err := prf.GenerateEncryptionKeys(master, client[:], server[:], 0, s.keySize, s.saltSize, s.hash)
	if err != nil {
		return nil
	}
	k := &sessionKeys{salts: [2][]byte{block.ClientWriteIV, block.ServerWriteIV}}
	for dir, key := range [][]byte{block.ClientWriteKey, block.ServerWriteKey} {
		k.ciphers[dir], err = s.cipher(key)
		if err != nil {
			return nil
		}
	}
	return k
}

// scratch is the storage for decrypting one record, which would otherwise be allocated each time.
type scratch struct {
	nonce      [nonceSize]byte
	associated [headerSize]byte
}

// framing returns the number of bytes in a record's body before and after the ciphertext.
func (k *sessionKeys) framing() (nonce, tag int) {
	return nonceSize - len(k.salts[0]), k.ciphers[0].Overhead()
}

func (k *sessionKeys) open(dst []byte, dir decode.Direction, rec *record, body []byte, s *scratch) (plain []byte, ok bool) {
	explicit, tag := k.framing()
	if len(body) < explicit+tag {
		return nil, false
	}
	associated := binary.BigEndian.AppendUint64(s.associated[:0], uint64(rec.epoch)<<48|rec.number)
	associated = append(associated, byte(rec.kind))
	associated = binary.BigEndian.AppendUint16(associated, rec.version)
	associated = binary.BigEndian.AppendUint16(associated, uint16(len(body)-explicit-tag))

	nonce := append(append(s.nonce[:0], k.salts[dir]...), body[:explicit]...)
	if explicit == 0 {
		subtle.XORBytes(nonce[4:], nonce[4:], associated[:8])
	}
	plain, err := k.ciphers[dir].Open(dst, nonce, body[explicit:], associated)
	return plain, err == nil
}
