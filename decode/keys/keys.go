// Package keys holds a developer's keys, for the layers that decrypt traffic.
// No value of this package prints or marshals a key, and no error quotes a key file.
package keys

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"

	"github.com/tickscope/tickscope/decode"
)

// Secret is a key, or a token that holds keys.
type Secret struct {
	// Printing by reflection skips Format for an unexported field, but cannot see into a function.
	reveal func() []byte
}

func newSecret(data []byte) Secret {
	data = bytes.Clone(data)
	return Secret{reveal: func() []byte { return data }}
}

// Reveal returns the bytes, to be given to a cipher and not changed.
func (s Secret) Reveal() []byte {
	if s.reveal == nil {
		return nil
	}
	return s.reveal()
}

// Format implements [fmt.Formatter], and hides the bytes from every verb.
func (Secret) Format(w fmt.State, _ rune) { _, _ = io.WriteString(w, "(secret)") }

// Ring is a set of keys. The zero value and nil are both empty. Its methods may
// be called concurrently, so keys may be added while traffic is decoded.
type Ring struct {
	mutex   sync.RWMutex
	byOwner map[owner][]Secret
	logged  map[logEntry]Secret
	tokens  []Secret
	logs    []*logFile
}

// owner is whom a key is for. Its id is empty for a key that was given with none.
type owner struct {
	id  string
	dir decode.Direction
}

// logEntry names a secret of a TLS key log.
type logEntry struct {
	label  string
	random [32]byte
}

// ByID returns the keys that were given for an id and a direction, in the order
// given. A number is looked up in decimal. The empty id has the keys that were
// given with none, such as a server's private key. The caller must not change the list.
func (r *Ring) ByID(id string, dir decode.Direction) []Secret {
	if r == nil {
		return nil
	}
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	return r.byOwner[owner{id, dir}]
}

// ByNumber is like [Ring.ByID], for an id that is a number.
func (r *Ring) ByNumber(id uint64, dir decode.Direction) []Secret {
	return r.ByID(strconv.FormatUint(id, 10), dir)
}

// Tokens returns the netcode.io connect tokens. The caller must not change the list.
func (r *Ring) Tokens() []Secret {
	if r == nil {
		return nil
	}
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	return r.tokens
}

// Logged returns a secret of a TLS key log, by its label and the random of the
// ClientHello. If it is missing, it reads what a running game has since logged.
func (r *Ring) Logged(label string, random [32]byte) (Secret, bool) {
	if r == nil {
		return Secret{}, false
	}
	entry := logEntry{label, random}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if _, ok := r.logged[entry]; !ok {
		r.followLogs()
	}
	secret, ok := r.logged[entry]
	return secret, ok
}

func (r *Ring) addKey(who owner, key []byte) {
	if r.byOwner == nil {
		r.byOwner = make(map[owner][]Secret)
	}
	r.byOwner[who] = withSecret(r.byOwner[who], key)
}

func withSecret(list []Secret, data []byte) []Secret {
	if slices.ContainsFunc(list, func(s Secret) bool { return bytes.Equal(s.Reveal(), data) }) {
		return list
	}
	return append(list, newSecret(data))
}
