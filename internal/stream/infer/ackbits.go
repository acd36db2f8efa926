package infer

import (
	"math/bits"
	"slices"
)

// AckBits is a field with a bit for each packet before the ack, set if that one arrived.
type AckBits struct {
	Field
	// NewestHighest says that the top bit is for the newest packet, and not the bottom one.
	NewestHighest bool
	// IncludesAck says that the newest bit is for the ack itself.
	IncludesAck bool
}

// history returns the bits with the newest lowest.
func (b AckBits) history(h *head) uint64 {
	value := b.read(h)
	if b.NewestHighest {
		return bits.Reverse64(value) >> (64 - b.Bits)
	}
	return value
}

// byAge returns the place of the bit that is so much older than the newest.
func (b AckBits) byAge(age int) int {
	if b.NewestHighest {
		return b.bit(b.Bits - 1 - age)
	}
	return b.bit(age)
}

// leastKept is how often holes must be seen to move.
const leastKept = 4

// bitsSearch finds ack bits by how they move: each hole shifts along as far as the ack advances.
type bitsSearch struct {
	ack *Ack
	// clear counts the packets in which each bit is clear, up to the end of the search.
	clear [8 * HeadBytes]int
}

// findAckBits looks near an ack. Bits that are always set show nothing, and are not found.
func findAckBits(a *Ack) (best AckBits) {
	const seedBits, farthest, reachBytes = 8, 32, 12
	search := bitsSearch{ack: a}
	start, end := a.Bytes()
	start = max(0, start-reachBytes)
	end = min(HeadBytes, end+reachBytes)
	search.countClear(start, end)
	for low := 8 * start; low < 8*end; low++ {
		if best.covers(low) {
			continue
		}
		for _, big := range []bool{a.Big, !a.Big} {
			seed := Field{Low: low, Bits: seedBits, Big: big}
			if !search.mayHold(seed) {
				continue
			}
			for _, newestHighest := range []bool{false, true} {
				b := AckBits{Field: seed, NewestHighest: newestHighest}
				if !search.shifts(b, b.mask()) {
					continue
				}
				if b = search.growInEitherOrder(b); b.Bits > best.Bits {
					best = b
				}
			}
		}
	}
	// An odd width says that the ends of the field did not show.
	best = search.completeWidth(search.trim(best))
	best = search.cutToBytes(best)
	if !best.Found() || best.Bits%8 != 0 || gap(best.Field, a.extent) > farthest {
		return AckBits{}
	}
	// One bit away from its ack, it has more likely slipped by a bit whose holes did not show.
	if gap(best.Field, a.extent) == 1 && best.Low%8 != 0 {
		return AckBits{}
	}
	best = search.bestOrder(best)
	if search.watch(best, best.mask()).kept < leastKept || !search.endsShow(best) {
		return AckBits{}
	}
	// An ack that advances by a fixed step can hide a single hole from one bit.
	best.IncludesAck = search.clear[best.byAge(0)] == 0 && search.clear[best.byAge(1)] >= leastKept
	return best
}

// endsShow reports whether the holes show where a field begins and ends. Where nothing is lost,
// only the first packets have holes, and those may have left the newest bits before the sample.
func (s *bitsSearch) endsShow(b AckBits) bool {
	unbroken := 0
	for age := range b.Bits {
		if s.clear[b.byAge(age)] == 0 {
			unbroken++
		}
	}
	if 4*unbroken > b.Bits || s.clear[b.byAge(b.Bits-1)] == 0 {
		return false
	}
	if s.clear[b.byAge(0)] == 0 && s.mayHaveSlipped(b) {
		return false
	}
	// A byte that is mostly set may be the field's true start.
	for age := -8; age < 0; age++ {
		place := b.byAge(age)
		if place < 0 || place >= len(s.clear) || 5*s.clear[place] > len(s.ack.acked) || s.ack.extent.covers(place) {
			return true
		}
	}
	return false
}

// mayHaveSlipped reports whether a field whose newest bit had no hole could as well lie one bit further on.
func (s *bitsSearch) mayHaveSlipped(b AckBits) bool {
	older := b
	older.Bits++
	if b.NewestHighest {
		older.Low = b.bit(-1)
	}
	placed := b.Low%8 == 0 || gap(b.Field, s.ack.extent) == 0
	return !placed || (s.mayHold(older.Field) && s.shifts(older, 1<<b.Bits))
}

// bestOrder decides the order of whole bytes, which shows only when a hole passes from one to the next.
func (s *bitsSearch) bestOrder(b AckBits) AckBits {
	if b.Low%8 != 0 {
		return b
	}
	start, end := b.Bytes()
	other := b
	other.Big = !b.Big
	other.Low = 8 * start
	if other.Big {
		other.Low = 8 * (end - 1)
	}
	lead := s.watch(other, other.mask()).kept - s.watch(b, b.mask()).kept
	if lead > 0 || (lead == 0 && other.Big == s.ack.Big) {
		return other
	}
	return b
}

func (s *bitsSearch) countClear(start, end int) {
	// Spreading a byte's bits over a word counts all eight in one addition.
	const lowBits, batch = 0x0101010101010101, 255
	for packets := range slices.Chunk(s.ack.acked, batch) {
		for at := start; at < end; at++ {
			var counts uint64
			for _, p := range packets {
				counts += (uint64(^p.padded[padding+at])*lowBits&0x8040201008040201 + 0x7F*lowBits) >> 7 & lowBits
			}
			for bit := range 8 {
				s.clear[8*at+bit] += int(counts >> (8 * bit) & 0xFF)
			}
		}
	}
}

// mayHold reports whether every bit of a field is set in most packets, and some are not in all.
func (s *bitsSearch) mayHold(field Field) bool {
	if field.Low < 0 || field.Low >= 8*HeadBytes || field.Bits > field.room() {
		return false
	}
	holes := 0
	for n := range field.Bits {
		place := field.bit(n)
		if 5*s.clear[place] > 2*len(s.ack.acked) || s.ack.covers(place) {
			return false
		}
		holes += s.clear[place]
	}
	return holes > 0
}

// holes counts what became of the clear bits when the ack advanced.
type holes struct {
	// A late packet fills a hole, but nothing opens one for a packet that arrived.
	kept, filled int
	opened       bool
}

// watch follows the holes that leave or reach the bits in focus.
func (s *bitsSearch) watch(b AckBits, focus uint64) (h holes) {
	acked := s.ack.acked
	opened := 0
	before := b.history(acked[0].head)
	for i := 1; i < len(acked) && !h.opened; i++ {
		now := b.history(acked[i].head)
		if advance := acked[i].number - acked[i-1].number; advance > 0 && advance < int64(b.Bits) && before|now != 0 {
			common := b.mask() >> advance
			watched := ^before & common & (focus | focus>>advance)
			h.kept += bits.OnesCount64(watched &^ (now >> advance))
			h.filled += bits.OnesCount64(watched & (now >> advance))
			if before&^(now>>advance)&common != 0 {
				opened++
			}
			h.opened = opened > len(acked)/200
		}
		before = now
	}
	return h
}

// shifts reports whether the holes of a field move with the ack.
func (s *bitsSearch) shifts(b AckBits, focus uint64) bool {
	h := s.watch(b, focus)
	if focus == 1 {
		// The newest holes are often only packets that are late.
		h.filled /= 8
	}
	return !h.opened && h.kept > 0 && h.filled <= h.kept
}

// growInEitherOrder widens a seed. One that lies within a byte does not show its order.
func (s *bitsSearch) growInEitherOrder(seed AckBits) AckBits {
	grown := s.grow(seed)
	if seed.Low%8 == 0 {
		seed.Big = !seed.Big
		if other := s.grow(seed); other.Bits > grown.Bits {
			return other
		}
	}
	return grown
}

// grow adds the bits at both ends that belong.
func (s *bitsSearch) grow(b AckBits) AckBits {
	for _, downwards := range []bool{true, false} {
		// Most fields are whole bytes, so long steps come first.
		for _, step := range []int{8, 1} {
			for {
				wider := b
				wider.Bits += step
				if downwards {
					wider.Low = b.bit(-step)
				}
				outermost := uint64(1)
				if downwards == b.NewestHighest {
					outermost <<= (wider.Bits - 1) & 63
				}
				if !s.mayHold(wider.Field) || !s.alike(wider.Field) || !s.shifts(wider, outermost) {
					break
				}
				b = wider
			}
		}
	}
	return b
}

// alike reports whether the bits at a field's ends have holes, about as often as those next to them.
func (s *bitsSearch) alike(field Field) bool {
	for _, pair := range [][2]int{{0, 1}, {field.Bits - 1, field.Bits - 2}} {
		outer, inner := s.clear[field.bit(pair[0])], s.clear[field.bit(pair[1])]
		if (outer == 0 && inner > 2) || 5*(outer-inner) > len(s.ack.acked) {
			return false
		}
	}
	return true
}

// cutToBytes shortens a field that starts right after its ack and whose oldest end has run a little into the next.
func (s *bitsSearch) cutToBytes(b AckBits) AckBits {
	extra := b.Bits % 8
	afterAck := s.ack.Big == b.Big && b.Offset() == s.ack.extent.Offset()+s.ack.extent.Bits
	endsWithOldest := b.Big == b.NewestHighest
	if extra > 3 || b.Bits < 16 || !afterAck || !endsWithOldest {
		return b
	}
	if b.Big {
		b.Low = b.bit(extra)
	}
	b.Bits -= extra
	return b
}

// trim takes off an outermost bit that never had a hole.
func (s *bitsSearch) trim(b AckBits) AckBits {
	if b.Found() && s.clear[b.Low] == 0 {
		b.Low = b.bit(1)
		b.Bits--
	}
	if b.Bits%8 != 7 && b.Found() && s.clear[b.bit(b.Bits-1)] == 0 {
		b.Bits--
	}
	return b
}

// completeWidth adds the one bit by which a field falls short of a whole byte or
// of its ack. That bit had no hole, as the bit of the ack itself never has.
func (s *bitsSearch) completeWidth(b AckBits) AckBits {
	if b.Bits%8 != 7 {
		return b
	}
	for _, low := range []int{b.Low, b.bit(-1)} {
		wider := b
		wider.Low = low
		wider.Bits++
		if s.mayHold(wider.Field) && (low%8 == 0 || gap(wider.Field, s.ack.Field) == 0) {
			return wider
		}
	}
	return b
}

// borrowBits gives an ack the bits that the other direction has in the same
// place, if they are always set here because nothing was lost.
func borrowBits(a, other *Ack) {
	if a == nil || other == nil || a.Map.Found() || a.Field != other.Field || !other.Map.Found() {
		return
	}
	if a.alwaysSets(other.Map) {
		a.Map = other.Map
	}
}

func (a *Ack) alwaysSets(b AckBits) bool {
	return !slices.ContainsFunc(a.acked, func(p numbered) bool { return b.read(p.head) != b.mask() })
}

// bearsOut reports whether ack bits that were found elsewhere behave as such beside this ack.
func (a *Ack) bearsOut(b AckBits) bool {
	if a.alwaysSets(b) {
		return true
	}
	search := bitsSearch{ack: a}
	search.countClear(b.Bytes())
	return search.mayHold(b.Field) && search.shifts(b, b.mask())
}
