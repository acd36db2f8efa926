package stream

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/bytesum"
)

const (
	// copyWindow is how soon the same bytes are one datagram that was captured
	// again, where there is no sequence to tell by.
	copyWindow = 2 * time.Millisecond
	// Of a truncated datagram, fewer bytes than this may be the same in the next one.
	leastCopyBytes = 16
)

// Copies remembers the latest unnumbered datagrams of one direction. There are
// several, since a burst may pass one interface whole before it passes the next.
type Copies struct {
	latest [8]passage
	next   int
}

type passage struct {
	Fingerprint
	at time.Duration
}

// Fingerprint is the same for a datagram and its copies. The zero value is that of
// a datagram which is cut too short to tell.
type Fingerprint uint64

// FingerprintOf returns a datagram's fingerprint. Datagrams with different ids are no copies.
func FingerprintOf(datagram *decode.Datagram, id uint16) Fingerprint {
	if datagram.Truncated() && len(datagram.Payload) < leastCopyBytes {
		return 0
	}
	return Fingerprint(datagram.Length+1)<<32 | Fingerprint(bytesum.Of(datagram.Payload)+uint32(id))
}

// Add reports whether a datagram is a copy of one that passed a moment ago.
func (c *Copies) Add(fingerprint Fingerprint, now time.Duration) bool {
	if fingerprint == 0 {
		return false
	}
	for i := range c.latest {
		if old := &c.latest[i]; old.Fingerprint == fingerprint && now-old.at <= copyWindow {
			return true
		}
	}
	c.latest[c.next] = passage{fingerprint, now}
	c.next = (c.next + 1) % len(c.latest)
	return false
}
