package program

import (
	"crypto/aes"
	"crypto/cipher"
	"errors"

	"golang.org/x/crypto/chacha20poly1305"
	"golang.org/x/crypto/nacl/secretbox"
)

const fullTagSize = 16

// opener checks and decrypts, as a [cipher.AEAD] does.
type opener interface {
	Open(dst, nonce, sealed, associated []byte) ([]byte, error)
}

// cipherKind is one of the ciphers that a description may name.
type cipherKind struct {
	name string
	// nonceSize is 0 where any will do.
	nonceSize int
	// tagFirst says where its libraries put the tag, and where its opener wants it.
	tagFirst bool
	// newOpener fails for a key of another size.
	newOpener func(key []byte, nonceSize, tagSize int) (opener, error)
}

const (
	secretboxName = "secretbox"
	gcmName       = "aes-gcm"
)

var cipherKinds = []cipherKind{
	{name: secretboxName, nonceSize: 24, tagFirst: true, newOpener: newSecretbox},
	{name: "chacha20-poly1305", nonceSize: chacha20poly1305.NonceSize, newOpener: func(key []byte, _, _ int) (opener, error) {
		return chacha20poly1305.New(key)
	}},
	{name: "xchacha20-poly1305", nonceSize: chacha20poly1305.NonceSizeX, newOpener: func(key []byte, _, _ int) (opener, error) {
		return chacha20poly1305.NewX(key)
	}},
	{name: gcmName, newOpener: newGCM},
}

func newGCM(key []byte, nonceSize, tagSize int) (opener, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	if tagSize != fullTagSize {
		return cipher.NewGCMWithTagSize(block, tagSize)
	}
	return cipher.NewGCMWithNonceSize(block, nonceSize)
}

var errDoesNotOpen = errors.New("the key does not open the box")

// box is a secretbox, as a function so that nothing can print its key.
type box func(dst, nonce, sealed []byte) ([]byte, bool)

func newSecretbox(key []byte, _, _ int) (opener, error) {
	const keySize = 32
	if len(key) != keySize {
		return nil, errDoesNotOpen
	}
	return box(func(dst, nonce, sealed []byte) ([]byte, bool) {
		return secretbox.Open(dst, sealed, (*[24]byte)(nonce), (*[keySize]byte)(key))
	}), nil
}

func (b box) Open(dst, nonce, sealed, _ []byte) ([]byte, error) {
	plain, ok := b(dst, nonce, sealed)
	if !ok {
		return nil, errDoesNotOpen
	}
	return plain, nil
}
