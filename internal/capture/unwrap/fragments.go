package unwrap

import (
	"bytes"
	"container/list"
	"net/netip"
	"slices"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
)

// The limits of reassembly. The age is Linux's, by the capture's clock.
const (
	MaxFragmentAge   = 30 * time.Second
	MaxPartials      = 4096
	MaxFragmentBytes = 16 << 20

	// idReuseTime is how soon a sender can run through IPv4's 65,536 IDs. A
	// packet whose fragments are further apart must prove itself by its checksum.
	idReuseTime = 100 * time.Millisecond

	maxPacket = 65535
	// maxPieces is enough for the largest packet over a 128-byte link.
	maxPieces = 1024
	// pieceOverhead is charged for bookkeeping, so that tiny pieces count.
	pieceOverhead = 128
)

// FragmentStats count the IP packets that were not put together.
type FragmentStats struct {
	// Incomplete packets lack a fragment.
	Incomplete int64
	// Evicted ones are those among them that were given up at a limit.
	Evicted int64
}

type fragmentKey struct {
	ends
	id uint32
	// protocol is zero for IPv6, where it is no part of a packet's identity.
	protocol layers.IPProtocol
}

type piece struct {
	body
	offset     int
	last       bool
	wireLength int
	snapped    bool
	arrived    time.Time
}

func (p *piece) end() int { return p.offset + p.size }

// partial is a packet that waits for fragments.
type partial struct {
	key    fragmentKey
	since  time.Time
	pieces []piece // by offset
	size   int     // zero until the last piece is seen
	cost   int
	queued *list.Element
	// copies says that the pieces only repeat those of a packet that was joined.
	copies bool
}

type reassembler struct {
	partials map[fragmentKey]*partial
	byAge    list.List
	joined   joinedFragments
	cost     int
	stats    FragmentStats
	// wanted is nil if all traffic counts in the stats.
	wanted func(src, dst netip.AddrPort) bool
}

// add returns the whole packet if p completes it, and otherwise what p was.
func (r *reassembler) add(key fragmentKey, p piece, now time.Time) (whole piece, instead Content) {
	if p.end() > maxPacket || p.size == 0 && !p.last {
		return piece{}, Broken
	}
	waiting := r.partials[key]
	isCopy := r.joined.has(key, &p)
	if waiting != nil && (waiting.expired(now) || waiting.contradicts(&p) || (waiting.copies && !isCopy)) {
		// The sender has used the same ID for another packet.
		r.abandon(waiting)
		waiting = nil
	}
	if waiting == nil {
		waiting = r.begin(key, now)
		waiting.copies = isCopy
	}
	p.arrived = now
	r.cost += waiting.insert(p)
	if waiting.complete() {
		whole = waiting.join()
		if now.Sub(waiting.since) < idReuseTime || !failsChecksum(key.ends, whole.body) {
			r.remove(waiting)
			r.joined.add(waiting, now)
			return whole, ""
		}
		// The pieces fit but belong to two packets; the recent ones may yet complete.
		r.abandon(waiting)
		pieces := waiting.pieces
		waiting = r.begin(key, now)
		for _, held := range pieces {
			if now.Sub(held.arrived) < idReuseTime {
				r.cost += waiting.insert(held)
			}
		}
	}
	if len(waiting.pieces) == maxPieces {
		r.evict(waiting)
	}
	r.trim(now)
	return piece{}, Fragment
}

func (r *reassembler) begin(key fragmentKey, now time.Time) *partial {
	if r.partials == nil {
		r.partials = map[fragmentKey]*partial{}
	}
	added := &partial{key: key, since: now}
	added.queued = r.byAge.PushBack(added)
	r.partials[key] = added
	return added
}

func (r *reassembler) trim(now time.Time) {
	for r.byAge.Len() > 0 {
		oldest := r.byAge.Front().Value.(*partial)
		switch {
		case oldest.expired(now):
			r.abandon(oldest)
		case len(r.partials) > MaxPartials || r.cost > MaxFragmentBytes:
			r.evict(oldest)
		default:
			return
		}
	}
}

func (r *reassembler) evict(p *partial) {
	r.abandon(p)
	if r.counts(p) {
		r.stats.Evicted++
	}
}

func (r *reassembler) abandon(p *partial) {
	r.remove(p)
	if r.counts(p) {
		r.stats.Incomplete++
	}
}

// counts reports whether giving up on a packet may lose a datagram that is wanted.
func (r *reassembler) counts(p *partial) bool {
	if p.copies {
		return false
	}
	if r.wanted == nil || len(p.pieces) == 0 {
		return true
	}
	first := &p.pieces[0]
	var src, dst uint16
	if first.offset == 0 && len(first.data) >= udpHeader {
		src, dst = be.Uint16(first.data), be.Uint16(first.data[2:])
	}
	// A tunnel can carry anyone's traffic.
	mayBeTunnel := first.protocol != layers.IPProtocolUDP || isTunnelPort(src) || isTunnelPort(dst)
	return mayBeTunnel || r.wanted(netip.AddrPortFrom(p.key.src, src), netip.AddrPortFrom(p.key.dst, dst))
}

func (r *reassembler) remove(p *partial) {
	delete(r.partials, p.key)
	r.byAge.Remove(p.queued)
	r.cost -= p.cost
}

func (w *partial) expired(now time.Time) bool { return now.Sub(w.since).Abs() > MaxFragmentAge }

// contradicts reports whether p cannot belong with the pieces held.
func (w *partial) contradicts(p *piece) bool {
	for i := range w.pieces {
		held := &w.pieces[i]
		if held.last && p.end() > held.end() || p.last && held.end() > p.end() {
			return true
		}
		from, to := max(held.offset, p.offset), min(held.offset+len(held.data), p.offset+len(p.data))
		if from < to && !bytes.Equal(held.data[from-held.offset:to-held.offset], p.data[from-p.offset:to-p.offset]) {
			return true
		}
	}
	return false
}

// insert keeps a copy of p, unless it is a duplicate, and returns its cost.
func (w *partial) insert(p piece) int {
	if p.last {
		w.size = p.end()
	}
	at, found := slices.BinarySearchFunc(w.pieces, &p, func(held piece, p *piece) int {
		if held.offset != p.offset {
			return held.offset - p.offset
		}
		return held.size - p.size
	})
	if found {
		return 0
	}
	p.data = bytes.Clone(p.data)
	w.pieces = slices.Insert(w.pieces, at, p)
	cost := len(p.data) + pieceOverhead
	w.cost += cost
	return cost
}

func (w *partial) complete() bool {
	if w.size == 0 {
		return false
	}
	covered := 0
	for i := range w.pieces {
		if w.pieces[i].offset > covered {
			return false
		}
		covered = max(covered, w.pieces[i].end())
	}
	return covered == w.size
}

// join returns the packet, as far as the first byte that was not captured.
func (w *partial) join() piece {
	whole := piece{body: body{protocol: w.pieces[0].protocol, data: make([]byte, 0, min(w.size, w.cost)), size: w.size}}
	for _, p := range w.pieces {
		if have := len(whole.data) - p.offset; have >= 0 && have < len(p.data) {
			whole.data = append(whole.data, p.data[have:]...)
		}
		whole.wireLength += p.wireLength
		whole.snapped = whole.snapped || p.snapped
	}
	return whole
}

// failsChecksum reports whether b is a whole UDP datagram with a wrong checksum.
func failsChecksum(hosts ends, b body) bool {
	if b.protocol != layers.IPProtocolUDP || len(b.data) < max(b.size, udpHeader) || be.Uint16(b.data[6:]) == 0 {
		return false
	}
	sum := uint32(b.protocol) + uint32(b.size)
	for _, part := range [][]byte{hosts.src.AsSlice(), hosts.dst.AsSlice(), b.data} {
		sum = gopacket.ComputeChecksum(part, sum)
	}
	return gopacket.FoldChecksum(sum) != 0
}
