package unwrap

import (
	"time"

	"github.com/tickscope/tickscope/internal/bytesum"
)

// copyTime is how long, at least, a fragment is remembered once its packet is whole.
const copyTime = time.Second

// fingerprint is the same for every copy of a fragment.
type fingerprint struct {
	key          fragmentKey
	offset, size int
	checksum     uint32
}

func fingerprintOf(key fragmentKey, p *piece) fingerprint {
	return fingerprint{key, p.offset, p.size, bytesum.Of(p.data)}
}

// joinedFragments remembers the fragments of the latest whole packets. A bridge
// or a mirror port shows each fragment twice, and the last copy comes after its
// packet is complete. It must not be taken for a packet that lacks the rest.
type joinedFragments struct {
	// When newer is full or old, it replaces older.
	newer, older map[fingerprint]bool
	since        time.Time
}

func (j *joinedFragments) add(packet *partial, now time.Time) {
	if j.newer == nil || len(j.newer) >= MaxPartials || now.Sub(j.since).Abs() > copyTime {
		j.older = j.newer
		j.newer = map[fingerprint]bool{}
		j.since = now
	}
	for i := range packet.pieces {
		j.newer[fingerprintOf(packet.key, &packet.pieces[i])] = true
	}
}

func (j *joinedFragments) has(key fragmentKey, p *piece) bool {
	wanted := fingerprintOf(key, p)
	return j.newer[wanted] || j.older[wanted]
}
