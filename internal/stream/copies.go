package stream

import (
	"hash/crc32"
	"time"

	"github.com/tickscope/tickscope/decode"
)

const (
	// copyWindow is how soon the same bytes are one datagram that was captured
	// again, where there is no sequence to tell by.
	copyWindow = 2 * time.Millisecond
	// Of a truncated datagram, fewer bytes than this may be the same in the next one.
	leastCopyBytes = 16
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum stands for a payload. Processors have an instruction for this CRC.
func Checksum(payload []byte) uint32 { return crc32.Checksum(payload, castagnoli) }

// Copies remembers the latest unnumbered datagrams of one direction. There are
// several, since a burst may pass one interface whole before it passes the next.
type Copies struct {
	latest [8]fingerprint
	next   int
}

type fingerprint struct {
	at       time.Duration
	checksum uint32
	// length is one more than the datagram's, so that the zero value is none.
	length int32
}

// Add reports whether a datagram is a copy of one that passed a moment ago.
// Datagrams with different ids are no copies.
func (c *Copies) Add(datagram *decode.Datagram, id uint16, now time.Duration) bool {
	if datagram.Truncated() && len(datagram.Payload) < leastCopyBytes {
		return false
	}
	added := fingerprint{at: now, checksum: Checksum(datagram.Payload) + uint32(id), length: int32(datagram.Length) + 1}
	for i := range c.latest {
		old := &c.latest[i]
		if old.checksum == added.checksum && old.length == added.length && now-old.at <= copyWindow {
			return true
		}
	}
	c.latest[c.next] = added
	c.next = (c.next + 1) % len(c.latest)
	return false
}
