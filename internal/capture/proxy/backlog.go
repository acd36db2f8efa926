package proxy

import (
	"bytes"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"
)

// sighting is a datagram at the capture point.
type sighting struct {
	at       time.Time
	src, dst netip.AddrPort
	payload  []byte
}

// backlog passes sightings from the relay to the analysis. When full it drops
// them, so that a slow analysis or disk never holds up the game.
type backlog struct {
	now   func() time.Time
	queue chan *sighting
	bytes atomic.Int64
	drops atomic.Int64
	// mu keeps the queue in order of time.
	mu sync.Mutex
}

func newBacklog(now func() time.Time) *backlog {
	return &backlog{now: now, queue: make(chan *sighting, maxQueued)}
}

func (b *backlog) add(src, dst netip.AddrPort, payload []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.queue) == cap(b.queue) || b.bytes.Load()+int64(len(payload)) > maxQueuedBytes {
		b.drops.Add(1)
		return
	}
	b.bytes.Add(int64(len(payload)))
	b.queue <- &sighting{b.now(), src, dst, bytes.Clone(payload)}
}

// take waits for a sighting. It reports false once closed and empty.
func (b *backlog) take() (*sighting, bool) {
	next, ok := <-b.queue
	if ok {
		b.bytes.Add(-int64(len(next.payload)))
	}
	return next, ok
}

func (b *backlog) close() { close(b.queue) }
