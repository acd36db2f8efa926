package infer

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// tickSlack is how far the network and the sender's timer may move a packet from its tick.
const tickSlack = 150 * time.Millisecond

// tickRates are the rates that games choose. The upper bits of a clock keep time
// as well as a tick does, but at rates such as 62.5 or 30.5 a second.
var tickRates = []float64{10, 12, 15, 16, 20, 24, 25, 30, 32, 100. / 3, 35, 40, 45, 50, 60, 64, 200. / 3, 70, 72, 90, 100, 120, 128}

// Tick is a counter that rises with time.
type Tick struct {
	Field
	PerSecond float64

	// stride counts its lowest bits that never change.
	moved, stride int
	// roughness is how badly its steps match the time between the packets.
	roughness float64
	// packets has its value in each packet, unwrapped.
	packets []numbered
}

// findTicks returns the fields that keep time at a game's rate, but for those that are taken.
func findTicks(s side, places []rising, taken []Field) (ticks []Tick) {
	const most = 48
	var free []Field
	for _, place := range places {
		isTaken := slices.ContainsFunc(taken, func(f Field) bool { return f.overlaps(place.withBits(3)) })
		// Most places are the upper bits of something, and too slow or too uneven.
		likely := place.evenly() || (place.Low%8 == 0 && 4*int(place.steps[0]) <= 3*place.pairs)
		if !isTaken && likely && len(free) < most {
			free = append(free, place.Field)
		}
	}
	for _, c := range measureAll(s, free) {
		tick, ok := keepsTime(s, c)
		// Steps of 8 are as likely those of a tick with three bits of something else below it.
		if !ok || tick.PerSecond*s.interval().Seconds() > nearby-1.5 {
			continue
		}
		// The bits above a tick's lowest keep time too, and so does a flag below it, but more roughly.
		same := slices.IndexFunc(ticks, func(other Tick) bool { return other.withBits(other.moved).overlaps(tick.withBits(tick.moved)) })
		if same < 0 {
			ticks = append(ticks, tick)
		} else if tick.roughness < ticks[same].roughness {
			ticks[same] = tick
		}
	}
	for i := range ticks {
		ticks[i].addConstantBits(s)
	}
	return slices.DeleteFunc(ticks, func(tick Tick) bool {
		// Where it does not start at a byte, it must be slow enough for the bit below to have been tried.
		mayBeUpperBits := tick.Low%8 != 0 && tick.PerSecond*s.interval().Seconds() > nearby/2
		return tick.Bits < 8 || mayBeUpperBits
	})
}

func (q *series) keepsTickRate() bool { return isTickRate(q.rate()) && q.steady() }

func isTickRate(rate float64) bool {
	return slices.ContainsFunc(tickRates, func(usual float64) bool { return math.Abs(rate-usual) < usual/200 })
}

// keepsTime fits a line to a counter's values over time.
func keepsTime(s side, c counter) (Tick, bool) {
	const leastSpan, leastPoints = 2, 32
	fits := inRun(s, c.Field)
	start := firstRun(fits)
	if 2*start > len(s) {
		return Tick{}, false
	}
	type point struct{ x, y float64 }
	points := make([]point, 0, len(s)-start)
	packets := make([]numbered, 0, len(s)-start)
	var sum point
	number := int64(c.read(s[start]))
	for i := start; i < len(s); i++ {
		step := c.step(uint64(number), c.read(s[i]))
		if fits[i] || step == 0 {
			number += step
			p := point{float64(s[i].at-s[start].at) / float64(time.Second), float64(number)}
			points = append(points, p)
			packets = append(packets, numbered{s[i], number})
			sum = point{sum.x + p.x, sum.y + p.y}
		}
	}
	if len(points) < leastPoints || points[len(points)-1].x < leastSpan {
		return Tick{}, false
	}
	mean := point{sum.x / float64(len(points)), sum.y / float64(len(points))}
	var xx, xy float64
	for _, p := range points {
		xx += (p.x - mean.x) * (p.x - mean.x)
		xy += (p.x - mean.x) * (p.y - mean.y)
	}
	tick := Tick{Field: c.Field, PerSecond: xy / xx, moved: c.moved, packets: packets}
	if !(tick.PerSecond > 0) {
		return Tick{}, false
	}
	onTime := 0
	var lastError, spread float64
	for _, p := range points {
		late := p.x - mean.x - (p.y-mean.y)/tick.PerSecond
		if math.Abs(late) <= tickSlack.Seconds() {
			onTime++
		}
		tick.roughness += (late - lastError) * (late - lastError) / float64(len(points))
		spread += late * late / float64(len(points))
		lastError = late
	}
	// A count of messages can keep a steady rate too, but it wanders where a tick only jitters.
	const wanderSquared = 6
	wanders := spread > wanderSquared*tick.roughness && spread*tick.PerSecond*tick.PerSecond > 1
	return tick, !wanders && 10*onTime >= 9*(len(s)-start) && startsAtLowestBit(c, packets)
}

// startsAtLowestBit reports whether a counter's lowest bit is as often set as
// not, unlike a flag, and the bit below it does not count on while it stands still.
func startsAtLowestBit(c counter, packets []numbered) bool {
	odd := 0
	for _, p := range packets {
		odd += int(p.number & 1)
	}
	balanced := 4*odd > len(packets) && 4*odd < 3*len(packets)
	goesOnBelow := func(big bool) bool {
		field := Field{Low: c.Low, Big: big}
		return hasFinerBits(field, packets) || countsInStalls(field.bit(-1), packets)
	}
	return balanced && !goesOnBelow(c.Big) && (c.moved > 8 || !goesOnBelow(!c.Big))
}

// countsInStalls reports whether a bit mostly rises, and seldom falls, between packets of the same number.
func countsInStalls(bit int, packets []numbered) bool {
	var stalls, rises, falls int
	for i := 1; i < len(packets); i++ {
		if packets[i].number != packets[i-1].number {
			continue
		}
		stalls++
		before, now := packets[i-1].bit(bit), packets[i].bit(bit)
		rises += int(now &^ before)
		falls += int(before &^ now)
	}
	return 2*rises > stalls && rises >= 2*falls && rises >= leastPackets
}

// addConstantBits starts a tick at its byte if the bits below it never change,
// as they do not when every second or fourth tick is sent.
func (t *Tick) addConstantBits(s side) {
	const widestStride = 2
	stride := t.Low % 8
	if stride == 0 || stride > widestStride {
		return
	}
	below := Field{Low: t.Low - stride, Bits: stride}
	later := s[len(s)/2:]
	changed := 0
	for _, h := range later {
		if below.read(h) != below.read(later[0]) {
			changed++
		}
	}
	if 10*changed <= len(later) {
		t.stride = stride
		t.Low -= stride
		t.Bits = max(8, (t.Bits+stride)/8*8)
		t.PerSecond *= float64(int(1) << stride)
	}
}

// follows reports whether a tick only repeats, a little later, what the other end sent in a field.
func (t Tick) follows(own side, peer side, field Field) bool {
	common := t.withBits(min(t.Bits, field.Bits))
	next, trailing := 0, 0
	probes := own.probes(screenPairs)
	for _, i := range probes {
		for next+1 < len(peer) && peer[next+1].frame < own[i].frame {
			next++
		}
		lag := common.step(t.read(own[i]), field.read(peer[next]))
		if float64(lag) >= -1-t.PerSecond/25 && float64(lag) <= t.PerSecond/2 {
			trailing++
		}
	}
	return 4*trailing >= 3*len(probes)
}

// echoes reports whether a tick's values are those that the other end has just sent in some field.
func (t Tick) echoes(own, peer side, places []rising) bool {
	const probes, lookBack, comparedBits = 16, 64, 12
	tried := own.probes(probes)
	return slices.ContainsFunc(places, func(place rising) bool {
		mine := Field{Low: t.Low + t.stride, Bits: min(t.Bits-t.stride, comparedBits, place.room()), Big: t.Big}
		theirs := place.withBits(mine.Bits)
		misses := 0
		for _, i := range tried {
			end, _ := slices.BinarySearchFunc(peer, own[i].frame, func(h *head, frame int64) int { return cmp.Compare(h.frame, frame) })
			value := mine.read(own[i])
			if !slices.ContainsFunc(peer[max(0, end-lookBack):end], func(h *head) bool { return theirs.read(h) == value }) {
				misses++
			}
			if 4*misses > len(tried) {
				return false
			}
		}
		return true
	})
}

// keepsItsRate reports whether a tick that was found in another flow rises as fast in these packets.
func (t Tick) keepsItsRate(s side) bool {
	const apart = 16
	var pairs, onTime int
	for i := len(s)/2 + apart; i < len(s); i++ {
		expected := t.PerSecond * (s[i].at - s[i-apart].at).Seconds()
		step := t.step(t.read(s[i-apart]), t.read(s[i]))
		pairs++
		if math.Abs(float64(step)-expected) <= expected/4 {
			onTime++
		}
	}
	return 4*onTime > 3*pairs
}

// keepsStep reports whether the tick rises by the same whole number with nearly every packet.
func (t Tick) keepsStep(q *series) bool {
	perPacket := int64(math.Round(t.PerSecond / q.rate()))
	inStep := 0
	for i, p := range q.packets[1:] {
		before := q.packets[i]
		if t.step(t.read(before.head), t.read(p.head)) == perPacket*(p.number-before.number) {
			inStep++
		}
	}
	return 50*inStep >= 49*len(q.packets)
}

// chooseTick returns a direction's own tick, if just one does not repeat the other end's.
func (d *direction) chooseTick() Tick {
	if tick := d.lockstepTick(); tick.Found() {
		return tick
	}
	ticks := slices.DeleteFunc(d.ticks(), func(tick Tick) bool {
		// Almost anything that grows has upper bits that keep time, so one inside a byte must keep step with the packets too.
		unproven := tick.Low%8 != 0 && (d.sequence == nil || !tick.keepsStep(d.sequence))
		return unproven || !isTickRate(tick.PerSecond) || tick.echoes(d.side, d.peer.side, d.peer.places)
	})
	if len(ticks) != 1 || d.mayBeOtherCounter(ticks[0]) {
		return Tick{}
	}
	return ticks[0]
}

// mayBeOtherCounter reports whether a tick could be something else that was turned down: a sequence or an ack,
// perhaps with constant flags below it, or a count of bytes or messages, which strays from a steady sequence.
func (d *direction) mayBeOtherCounter(tick Tick) bool {
	const roundingAndTimer = 3
	oncePerPacket := math.Abs(tick.PerSecond*d.side.interval().Seconds()-1) < 0.15
	if d.sequence == nil && (tick.stride > 0 || oncePerPacket) {
		return true
	}
	if tick.countsBytes() {
		return true
	}
	if d.sequence != nil && d.sequence.strayOf(tick.packets) > roundingAndTimer && d.sequence.steady() {
		return true
	}
	return slices.ContainsFunc(d.counters, func(q *series) bool {
		mayBeSequence := d.sequence == nil && (q.doubt.Reason == SecondCounter || (q.doubt.Count > 0 && 20*q.doubt.Count <= q.doubt.Of))
		return q.Low == tick.Low && (mayBeSequence || d.resends(q) || q.doubt.Reason == GapsTakeNoTime)
	})
}

// countsBytes reports whether the tick, with some bits below it, rises by each packet's length.
func (t Tick) countsBytes() bool {
	for below := range 8 {
		wider := Field{Low: t.bit(-below), Bits: 8, Big: t.Big}
		if wider.Low < 0 || wider.Low >= 8*HeadBytes {
			break
		}
		var changes, followed int
		for i := 2; i < len(t.packets); i++ {
			first, second, third := t.packets[i-2], t.packets[i-1], t.packets[i]
			if second.length == third.length {
				continue
			}
			changes++
			// Lengths may be counted with or without a header, so only how they differ is compared.
			stepChange := uint8(wider.read(third.head) - 2*wider.read(second.head) + wider.read(first.head))
			if stepChange == uint8(third.length-second.length) || stepChange == uint8(second.length-first.length) {
				followed++
			}
		}
		if changes >= leastPackets && 2*followed > changes {
			return true
		}
	}
	return false
}

// lockstepTick returns a counter that both ends count together, one to a packet, and that is no sequence.
func (d *direction) lockstepTick() Tick {
	isTick := func(q *series) bool {
		fewResends := q.doubt.Reason == UsedAgain && 20*q.doubt.Count <= q.doubt.Of
		return fewResends || q.doubt.Reason == Lockstep
	}
	if d.sequence != nil || d.peer.sequence != nil {
		return Tick{}
	}
	for _, q := range d.counters {
		for _, other := range d.peer.counters {
			// An 8-bit sequence and its ack count together too, but neither goes back.
			resent := d.resends(q) || d.peer.resends(other)
			if resent && isTick(q) && isTick(other) && q.Low%8 == 0 && countTogether(q, other) {
				return q.asTick()
			}
		}
	}
	return Tick{}
}

func (q *series) asTick() Tick { return Tick{Field: q.Field, PerSecond: q.rate()} }

// countTogether reports whether a counter of each end has the other's numbers, and neither waits as an ack does.
func countTogether(a, b *series) bool {
	shared := a.asTick().follows(a.side, b.side, b.Field) || b.asTick().follows(b.side, a.side, a.Field)
	oneToAPacket := 5*a.missing() <= len(a.packets) && 5*b.missing() <= len(b.packets)
	return shared && oneToAPacket && a.asTick().risesEvenly(a.side) && b.asTick().risesEvenly(b.side)
}

// risesEvenly reports whether the tick hardly ever stands still from one packet to the next.
func (t Tick) risesEvenly(s side) bool {
	later := s[len(s)/2:]
	still := 0
	for i := 1; i < len(later); i++ {
		if t.read(later[i]) == t.read(later[i-1]) {
			still++
		}
	}
	return 100*still <= len(later)
}
