package infer

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"time"
)

const (
	// staleAfter is how long an ack may go on naming a packet once a newer one has passed.
	staleAfter = time.Second
	// leastListened is the fewest packets that can show an ack.
	leastListened = 2 * leastPackets
)

// Ack is a field that names the newest packet received from the other end.
type Ack struct {
	Field
	// NextExpected says that it names the packet after that.
	NextExpected bool
	// Idle is its value until something has arrived, if HasIdle.
	Idle    uint64
	HasIdle bool
	// Hits of Of packets named a packet that had just passed.
	Hits, Of int
	// Far says that its sender is far from the capture point: it seldom names the very newest.
	Far bool
	Map AckBits

	// extent is the field with any constant upper bits that the sequence has too.
	extent Field
	// acked has the number that each packet names, of those that are hits.
	acked []numbered
	// mayBeChance says that a counter of the sender's own could have the same values.
	mayBeChance bool
	// otherOrder is the same place read the other way, if that fits too.
	otherOrder *Ack
	// narrow says that it agrees with the sequence in too few bits for that alone to count.
	narrow bool
	// waits says that it was seen to depend on what had arrived, as no counter of the sender's own does.
	waits bool
	// unevenness is the mean square of the steps between them.
	unevenness float64
}

// listener is one direction's packets, each with the newest number that the other end had sent by then.
type listener struct {
	peer    *series
	packets []numbered
}

func newListener(s side, aside marks, peer *series) *listener {
	l := &listener{peer: peer, packets: make([]numbered, 0, len(s))}
	next := 0
	newest := peer.packets[0].number
	last := peer.packets[len(peer.packets)-1]
	for _, h := range s {
		for ; next < len(peer.packets) && peer.packets[next].frame < h.frame; next++ {
			newest = max(newest, peer.packets[next].number)
		}
		if next > 0 && h.at-last.at < staleAfter/4 && !aside.match(h) {
			l.packets = append(l.packets, numbered{h, newest})
		}
	}
	return l
}

// findAcks returns the fields that follow the other end's counter.
func (l *listener) findAcks(s side) (acks []*Ack) {
	const probes, most = 12, 8
	if len(l.packets) < leastListened {
		return nil
	}
	var tried []numbered
	var changes [HeadBytes]byte
	for i := range probes {
		p := l.packets[len(l.packets)/2+i*len(l.packets)/(2*probes)]
		tried = append(tried, p)
		for at := range changes {
			changes[at] |= p.padded[padding+at] ^ tried[0].padded[padding+at]
		}
	}
	width := min(l.peer.Bits, 8)
	behind := min(int64(l.peer.rate()*staleAfter.Seconds())+2, 3<<width/8)
	restless := restlessBits(s)
	judged := 0
	end := 8 * s.longest()
	for low := 0; low < end && judged < 2*most; low++ {
		if changes[low/8] == 0 && changes[min(low/8+1, HeadBytes-1)] == 0 && changes[max(low/8-1, 0)] == 0 {
			low |= 7
			continue
		}
		var best *Ack
		for _, big := range []bool{l.peer.Big, !l.peer.Big} {
			field := Field{Low: low, Bits: width, Big: big}
			if field.room() < width || restless.bit(field.bit(width-1)) != 0 || !trails(field, tried, behind) {
				continue
			}
			judged++
			best = betterOrder(best, l.judge(s, field))
		}
		if best == nil {
			continue
		}
		// An ack's upper bits with other bits in place of the lowest follow the sequence too, but less closely.
		same := slices.IndexFunc(acks, func(a *Ack) bool { return a.withBits(width).overlaps(best.withBits(width)) })
		if same < 0 {
			acks = append(acks, best)
		} else if best.unevenness < acks[same].unevenness {
			acks[same] = best
		}
	}
	// The low bits of a wider counter are no ack.
	return slices.DeleteFunc(acks, func(a *Ack) bool {
		other := a.Field
		other.Big = !other.Big
		wrapped := a.Bits <= l.peer.moved || l.peer.wraps
		return wrapped && max(measure(s, a.Field).moved, measure(s, other).moved) > a.Bits
	})
}

// restlessBits returns a head with those bits set that often change from one packet
// to the next, as random ones do and the top bit of an ack's lowest byte does not.
func restlessBits(s side) *head {
	const pairs = 20
	places := s.probes(pairs)
	restless := new(head)
	for at := padding; at < padding+HeadBytes; at += 8 {
		// more[n] has the bits that changed more than n times.
		var more [pairs/4 + 1]uint64
		for _, i := range places {
			changed := binary.LittleEndian.Uint64(s[i-1].padded[at:]) ^ binary.LittleEndian.Uint64(s[i].padded[at:])
			for n := len(more) - 1; n > 0; n-- {
				more[n] |= more[n-1] & changed
			}
			more[0] |= changed
		}
		binary.LittleEndian.PutUint64(restless.padded[at:], more[len(more)-1])
	}
	return restless
}

// betterOrder chooses between the two readings of one place, either of which may be nil.
func betterOrder(a, b *Ack) *Ack {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	// A reading within one byte has no upper bits that could be wrong.
	bothWide := min(a.Bits, b.Bits) > 8
	if cmp.Or(prefer(bothWide && b.misses() < a.misses(), bothWide && a.misses() < b.misses()), b.Bits-a.Bits) > 0 {
		a, b = b, a
	}
	if bothWide && b.misses() <= a.misses() {
		a.otherOrder = b
	}
	return a
}

// isExact reports whether nearly every packet was a hit.
func (a *Ack) isExact() bool { return 100*a.Hits >= 97*a.Of }

func (a *Ack) misses() int { return a.Of - a.Hits }

// trails reports whether a field is a little behind the other end's number in nearly all the packets.
func trails(field Field, packets []numbered, behind int64) bool {
	const missesAllowed = 3
	misses := 0
	for _, p := range packets {
		if lag := field.step(field.read(p.head), uint64(p.number)); lag < -1 || lag > behind {
			misses++
			if misses > missesAllowed {
				return false
			}
		}
	}
	return true
}

// width returns how many bits of a field agree with the number that its lowest bits name.
func (l *listener) width(field Field) int {
	wide := field.withBits(min(field.room(), l.peer.Bits))
	var firstWrong [65]int
	later := l.packets[len(l.packets)/4:]
	for _, p := range later {
		value := wide.read(p.head)
		named := p.number - field.step(value, uint64(p.number))
		firstWrong[bits.TrailingZeros64(value^uint64(named))]++
	}
	width := field.Bits
	for width < wide.Bits && firstWrong[width] <= 1+len(later)/8>>(width-field.Bits) {
		width++
	}
	return width
}

// judge returns the ack in a field, or nil if it is none.
func (l *listener) judge(s side, field Field) *Ack {
	// So many bits do not agree by chance.
	const convincing = 12
	field.Bits = l.width(field)
	a := &Ack{Field: field}
	if field.Bits < min(l.peer.Bits, max(l.peer.moved, convincing)) {
		// An ack may be narrower than the sequence, but then it is seen to wrap.
		own := measure(s, field)
		a.narrow = !own.wraps || own.Bits != field.Bits || field.Bits%4 != 0
		if a.narrow && field.Bits < l.peer.moved {
			return nil
		}
	}
	packets := l.packets
	for len(packets) > 0 && field.read(packets[0].head) == field.read(l.packets[0].head) {
		packets = packets[1:]
	}
	if 2*len(packets) < len(l.packets) {
		return nil
	}
	next := &Ack{Field: field, NextExpected: true, narrow: a.narrow}
	fits := l.fill(a, packets)
	unbeatable := fits && 102*a.Hits >= 100*len(packets)
	nextFits := !unbeatable && l.fill(next, packets)
	switch {
	case nextFits && (!fits || 100*next.Hits > 102*a.Hits):
		a = next
	case !fits:
		return nil
	}
	if a.startsTooLow() || hasFinerBits(field, a.acked) {
		return nil
	}
	a.extent = l.extent(a)
	idle := field.read(s[0])
	a.HasIdle = idle == 0 || idle == field.mask()
	a.Idle = idle
	return a
}

// startsTooLow reports whether the field is more likely a slower counter with some
// constant bits below it: its steps are all even, and it stalls or a byte starts above those bits.
func (a *Ack) startsTooLow() bool {
	var anyStep uint64
	stalls := 0
	for i := 1; i < a.Hits; i++ {
		step := a.acked[i].number - a.acked[i-1].number
		anyStep |= uint64(step)
		if step == 0 {
			stalls++
		}
	}
	constant := bits.TrailingZeros64(anyStep)
	return constant > 0 && (4*stalls > a.Hits || a.bit(constant)%8 == 0)
}

// extent widens an ack whose constant upper bits match those above the sequence.
func (l *listener) extent(a *Ack) Field {
	const widest = 32
	ack, sequence := a.withBits(min(a.room(), widest)), l.peer.withBits(min(l.peer.room(), widest))
	agreeing := min(ack.Bits, sequence.Bits)
	for _, p := range a.acked[len(a.acked)/2:] {
		agreeing = min(agreeing, bits.TrailingZeros64((ack.read(p.head)^sequence.read(l.peer.packet(p.number)))>>a.Bits)+a.Bits)
	}
	if agreeing < a.Bits+7 {
		return a.Field
	}
	return a.withBits(agreeing)
}

// named returns the number that a packet acks, given the newest that the other end has sent.
func (a *Ack) named(h *head, newest int64) int64 {
	value := a.read(h)
	if a.NextExpected {
		value--
	}
	return newest - a.step(value, uint64(newest))
}

// fill counts the packets whose ack names one that passed a moment before, and
// reports whether they are enough.
func (l *listener) fill(a *Ack, packets []numbered) bool {
	const parts, drift = 3, 150 * time.Millisecond
	freshest := [parts]time.Duration{math.MaxInt64, math.MaxInt64, math.MaxInt64}
	var advances, retreats, stale, early, absent int
	a.acked = make([]numbered, 0, len(packets))
	for i, p := range packets {
		number := a.named(p.head, p.number)
		if number < l.peer.base && len(a.acked) == 0 && number > l.peer.base-remembered {
			// It names what passed before the capture began.
			continue
		}
		a.Of++
		target := l.peer.packet(number)
		if target == nil || !a.in(p.head) {
			absent++
			continue
		}
		age := l.staleness(number, p)
		if target.frame > p.frame {
			early++
			continue
		}
		if age > staleAfter {
			continue
		}
		if count := len(a.acked); count > 0 && number > a.acked[count-1].number {
			advances++
		} else if count > 0 && number < a.acked[count-1].number {
			retreats++
		}
		if number < p.number {
			stale++
		}
		part := parts * i / len(packets)
		freshest[part] = min(freshest[part], age)
		a.acked = append(a.acked, numbered{p.head, number})
	}
	a.Hits = len(a.acked)
	for i := 1; i < a.Hits; i++ {
		step := float64(a.acked[i].number - a.acked[i-1].number)
		a.unevenness += step * step
	}
	a.unevenness /= float64(max(a.Hits, 1))
	avoidsLost := absent+early == 0 && l.hadChancesToErr(a)
	namesNewest := 25*(stale+a.misses()) <= a.Of
	a.waits = avoidsLost || (namesNewest && a.risesUnevenly())
	a.Far = 2*stale > a.Hits
	keepsUp := (freshest[parts-1] - freshest[0]).Abs() <= drift
	return advances >= leastPackets && 3*retreats < advances && 100*a.Hits >= 85*a.Of && 50*early <= a.Of && keepsUp
}

// risesUnevenly reports whether several steps between packets in a row are further from the mean than rounding explains.
func (a *Ack) risesUnevenly() bool {
	const several, rounding = 4, 0.9
	if a.Hits < leastPackets {
		return false
	}
	first, last := a.acked[0], a.acked[a.Hits-1]
	interval := (last.at - first.at) / time.Duration(a.Hits-1)
	mean := float64(last.number-first.number) / float64(a.Hits-1)
	uneven := 0
	for i := 1; i < a.Hits; i++ {
		onTime := (a.acked[i].at - a.acked[i-1].at - interval).Abs() < interval/4
		if step := a.acked[i].number - a.acked[i-1].number; onTime && math.Abs(float64(step)-mean) > rounding {
			uneven++
		}
	}
	return uneven >= several
}

// hadChancesToErr reports whether a counter that runs blindly beside the other
// end's would have named several of the packets that were lost.
func (l *listener) hadChancesToErr(a *Ack) bool {
	const several = 6
	if a.Hits == 0 {
		return false
	}
	first, last := a.acked[0].number, a.acked[a.Hits-1].number
	var lost int64
	for number := first; number < last; number++ {
		if l.peer.packet(number) == nil {
			lost++
		}
	}
	span := last - first + 1
	return lost*min(int64(a.Hits), span) >= several*span
}

// staleness returns how long before a packet the number after the one that it acks had passed.
func (l *listener) staleness(number int64, p numbered) time.Duration {
	for next := number + 1; next <= p.number; next++ {
		if newer := l.peer.packet(next); newer != nil {
			return max(0, p.at-newer.at)
		}
	}
	return 0
}

// bestAck chooses among the fields that follow the other end's sequence, or returns nil if none stands out.
func bestAck(acks []*Ack, own *series) *Ack {
	acks = slices.DeleteFunc(acks, func(a *Ack) bool {
		return own != nil && own.withBits(min(own.moved, 8)).overlaps(a.withBits(min(a.Bits, 8)))
	})
	better := func(a, b *Ack) int {
		order := cmp.Or(
			b.gapToBits()-a.gapToBits(),
			prefer(!a.mayBeChance, !b.mayBeChance),
			prefer(100*a.Hits > 105*b.Hits, 100*b.Hits > 105*a.Hits),
		)
		if order != 0 || own == nil {
			return order
		}
		// An ack lies beside the sequence, and more often after it.
		besideA, besideB := gap(a.extent, own.Field) < 8, gap(b.extent, own.Field) < 8
		return cmp.Or(prefer(besideA, besideB), prefer(besideA && a.Offset() > own.Offset(), besideB && b.Offset() > own.Offset()))
	}
	slices.SortStableFunc(acks, func(a, b *Ack) int { return better(b, a) })
	contested := len(acks) > 1 && (acks[0].mayBeChance || better(acks[0], acks[1]) == 0)
	if len(acks) == 0 || contested {
		return nil
	}
	return acks[0]
}

// gap returns how many bits lie between two fields.
func gap(a, b Field) int { return max(0, b.Offset()-a.Offset()-a.Bits, a.Offset()-b.Offset()-b.Bits) }

// gapToBits returns how many bits lie between an ack and its ack bits, or more than any header has.
func (a *Ack) gapToBits() int {
	if !a.Map.Found() {
		return 8 * HeadBytes
	}
	if a.Map.Offset() < a.Offset() {
		// Ack bits more often come after their ack, so those before it count as a byte further.
		return gap(a.extent, a.Map.Field) + 8
	}
	return gap(a.extent, a.Map.Field)
}

// risesWith reports whether the ack stays within one of a straight line over a counter of the same packets.
func (a *Ack) risesWith(q *series) bool {
	const roundingAndSlope = 2
	return q.strayOf(a.acked) < roundingAndSlope
}

// holdsAboveLowest reports whether a bit is one of the upper bits of a convincing ack of a counter.
func (a *Ack) holdsAboveLowest(bit int, acked *series) bool {
	agreesWidely := a.Bits >= 12 && a.isExact() && acked.stride == 0 && !acked.startsNearZero()
	return (!a.mayBeChance || agreesWidely) && bit != a.Low && a.withBits(min(a.Bits, 8)).covers(bit)
}

// copiesStride reports whether the constant bits below a counter are below its ack too.
func (a *Ack) copiesStride(q *series) bool {
	for n := 1; n <= q.stride; n++ {
		below := a.bit(-n)
		if below < 0 || !standsStill(a.acked, below) || a.acked[0].bit(below) != q.packets[0].bit(q.Low-n) {
			return false
		}
	}
	return true
}
