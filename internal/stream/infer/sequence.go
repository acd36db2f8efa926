package infer

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"time"
)

// Reason is why a counter is not taken for the packet sequence.
type Reason uint8

// The reasons.
const (
	noDoubt Reason = iota
	// NotInEveryPacket is typical of a counter for one channel, or for reliable messages.
	NotInEveryPacket
	// UsedAgain is typical of a tick, an ack, or a message that is resent.
	UsedAgain
	// Jumps goes on from elsewhere too often.
	Jumps
	// UnevenSteps has too many gaps for loss to explain.
	UnevenSteps
	// GapsTakeNoTime leaves numbers out without the pause that a lost packet leaves.
	GapsTakeNoTime
	// TopOfCounter is the upper bits of a clock or a tick.
	TopOfCounter
	// Echo only repeats the other end's numbers.
	Echo
	// Lockstep keeps pace with a counter of the other end, as the ticks of a lockstep game do.
	Lockstep
	// SecondCounter counts packets too, but another field fits better.
	SecondCounter
	// Rivalled is one of two counters that could each be the sequence.
	Rivalled
)

// Doubt is a counter that was turned down. Count of Of packets showed the reason, where it can be counted.
type Doubt struct {
	Field     Field
	Reason    Reason
	Count, Of int64
}

// series is a counter that was followed through the sample.
type series struct {
	counter
	aside marks
	// side starts at the first packet after the handshake.
	side  side
	doubt Doubt
	// packets are those that have a number of their own, up to any restart.
	packets []numbered
	// unnumbered counts the packets that lack it, well after any handshake.
	unnumbered int
	// byNumber has the packet of each number from base on, or nil.
	base     int64
	byNumber []*head
	// stride is how many constant bits lie below it, if with them it makes a plausible tick.
	stride int
	// late says that it would be undoubted, had it not begun in the later half.
	late bool
	// skipsUnexplained says that it leaves numbers out, and is a sequence only if it copies the other end's.
	skipsUnexplained bool
}

type numbered struct {
	*head
	number int64
}

// follow traces a counter and looks for what speaks against it. It returns nil
// for one that hardly counts at all.
func follow(s side, c counter) *series {
	fits := inRun(s, c.Field)
	start := firstRun(fits)
	if len(s)-start < leastPackets {
		return nil
	}
	// A handshake's bytes may come near a narrow counter by chance, but hardly ever count up to it.
	for start+leastPackets < len(s) && c.Bits <= 12 && c.step(c.read(s[start]), c.read(s[start+1])) != 1 {
		fits[start] = false
		start++
	}
	q := &series{counter: c, aside: findMarks(s, c.Field, fits)}
	for start+1 < len(s) && c.read(s[start]) == c.mask() {
		start++
	}
	// A handshake may carry the first number again and again.
	for start+1 < len(s) && (q.aside.match(s[start]) || c.read(s[start]) == c.read(s[start+1])) {
		start++
	}
	q.side = s[start:]
	q.packets = make([]numbered, 0, len(q.side))
	t := tracer{counter: c, aside: q.aside, interval: q.side.interval()}
	var longest []numbered
	for i, h := range q.side {
		number, verdict := t.add(h)
		if verdict == Unnumbered && 4*i > len(q.side) {
			q.unnumbered++
		}
		if verdict == Restarted {
			if len(q.packets) > len(longest) {
				longest = q.packets
			}
			q.packets = q.packets[len(q.packets):]
		}
		if verdict == Numbered || verdict == Restarted {
			q.packets = append(q.packets, numbered{h, number})
		}
	}
	if len(longest) > len(q.packets) {
		q.packets = longest
	}
	if len(q.packets) < leastPackets {
		return nil
	}
	q.counter = t.counter
	q.doubt = t.doubt(0)
	if 2*start > len(s) {
		q.late = q.undoubted()
		q.doubt = Doubt{c.Field, NotInEveryPacket, int64(start), int64(len(s))}
	}
	if !q.index() {
		return nil
	}
	q.doubt = cmp.Or(q.doubt, q.doubtSteps())
	q.stride = q.findStride()
	return q
}

// followAgain measures a counter without the handshake before it.
func followAgain(s side, q *series) *series {
	c := measureInEitherOrder(q.side, q.Low)
	if c == nil {
		return nil
	}
	return follow(s, *c)
}

// bitsCrossed returns how many bits differ from the lowest number to the highest.
func (q *series) bitsCrossed() int {
	highest := q.base + int64(len(q.byNumber)) - 1
	return bits.Len64(uint64(q.base ^ highest))
}

// index sorts the packets by number, unless most numbers are absent.
func (q *series) index() bool {
	const sparse = 8
	lowest, highest := q.packets[0].number, q.packets[0].number
	for _, p := range q.packets {
		lowest = min(lowest, p.number)
		highest = max(highest, p.number)
	}
	if highest-lowest > sparse*int64(len(q.packets)) {
		return false
	}
	q.base = lowest
	q.byNumber = make([]*head, highest-lowest+1)
	for _, p := range q.packets {
		q.byNumber[p.number-lowest] = p.head
	}
	return true
}

// packet returns the packet that has a number, or nil.
func (q *series) packet(number int64) *head {
	if place := uint64(number - q.base); place < uint64(len(q.byNumber)) {
		return q.byNumber[place]
	}
	return nil
}

// inOrder returns the packets as they were sent.
func (q *series) inOrder() []numbered {
	packets := make([]numbered, 0, len(q.packets))
	for i, h := range q.byNumber {
		if h != nil {
			packets = append(packets, numbered{h, q.base + int64(i)})
		}
	}
	return packets
}

func (q *series) missing() int { return len(q.byNumber) - len(q.packets) }

// doubtSteps asks whether the gaps look like loss.
func (q *series) doubtSteps() Doubt {
	const shortGap, shortSample = 4, 32
	var ones, gaps, inShortGaps, carriesInOnes, carriesInGaps int64
	var oneTime, oneSquares, shortGapTime float64
	below := q.bit(-1)
	last := 0
	for i, h := range q.byNumber {
		if h == nil || i == 0 {
			continue
		}
		before := q.byNumber[last]
		step := int64(i - last)
		last = i
		pause := float64(h.at - before.at)
		falls := int64(before.bit(below) &^ h.bit(below))
		if step > 1 {
			gaps++
			carriesInGaps += falls
			if step <= shortGap {
				inShortGaps += step
				shortGapTime += pause
			}
			continue
		}
		ones++
		oneTime += pause
		oneSquares += pause * pause
		carriesInOnes += falls
	}
	steps := ones + gaps
	if 3*gaps > steps || (steps < shortSample && 10*gaps > steps) {
		return Doubt{q.Field, UnevenSteps, gaps, steps}
	}
	// If the bit below is a finer one of the same counter, it falls only with the carry that makes a gap.
	enough := int64(3)
	if q.Low%8 != 0 && 10*gaps < steps {
		enough = 1
	}
	carries := carriesInGaps >= enough && 4*carriesInOnes < carriesInGaps
	if carries || (gaps >= 2 && hasFinerBits(q.Field, q.inOrder())) {
		return Doubt{Field: q.Field, Reason: TopOfCounter}
	}
	// A lost packet was sent, and so took its turn. A number that was left out took none.
	mean := oneTime / float64(ones)
	deviation := math.Sqrt(max(0, oneSquares/float64(ones)-mean*mean))
	expected := mean * float64(inShortGaps)
	beyondChance := expected-shortGapTime > 3*deviation*math.Sqrt(float64(inShortGaps))
	if gaps >= 3 && beyondChance && shortGapTime < 0.8*expected {
		return Doubt{q.Field, GapsTakeNoTime, gaps, steps}
	}
	return Doubt{}
}

// rate returns how fast the counter rises, in a second.
func (q *series) rate() float64 {
	span := q.byNumber[len(q.byNumber)-1].at - q.byNumber[0].at
	return float64(len(q.byNumber)-1) / max(span, time.Microsecond).Seconds()
}

// steady reports whether the counter keeps time.
func (q *series) steady() bool {
	interval := float64(time.Second) / q.rate()
	allowed := max(2*interval, float64(tickSlack))
	astray := 0
	for _, p := range q.packets {
		if math.Abs(float64(p.at-q.byNumber[0].at)-interval*float64(p.number-q.base)) > allowed {
			astray++
		}
	}
	return 10*astray <= len(q.packets)
}

// strayOf returns how widely other numbers of the same packets stray from a straight line over the counter.
func (q *series) strayOf(other []numbered) float64 {
	type point struct{ x, y float64 }
	points := make([]point, 0, len(other))
	next := 0
	for _, p := range q.packets {
		for next < len(other) && other[next].frame < p.frame {
			next++
		}
		if next < len(other) && other[next].head == p.head {
			points = append(points, point{float64(p.number), float64(other[next].number)})
		}
	}
	if len(points) < 2 {
		return math.Inf(1)
	}
	first, last := points[0], points[len(points)-1]
	slope := (last.y - first.y) / (last.x - first.x)
	low, high := math.Inf(1), math.Inf(-1)
	for _, p := range points {
		low = min(low, p.y-slope*p.x)
		high = max(high, p.y-slope*p.x)
	}
	return high - low
}

// findStride notices that a tick which rises by 2 or 4 with each packet looks
// like a sequence that starts 1 or 2 bits up.
func (q *series) findStride() int {
	const fastestTick, millis = 135, 1000
	const widestStride = 2
	stride := 0
	for stride < q.Low%8 && standsStill(q.packets, q.Low-stride-1) {
		stride++
	}
	// Constant bits that stop short of the byte's end may belong to the field before.
	if stride < q.Low%8 && stride > widestStride {
		return 0
	}
	rate := q.rate() * float64(int(1)<<stride)
	plausible := rate <= fastestTick || math.Abs(rate-millis) < millis/100
	if stride == 0 || !plausible || !q.steady() {
		return 0
	}
	return stride
}

// startsNearZero reports whether the counter began with the flow, as any other of either end may have.
// The bits above its lowest twelve may be constants of another field.
func (q *series) startsNearZero() bool { return q.base%(1<<12) < remembered }

// standsStill reports whether a bit is constant, or stays long at either value. The
// lowest bit of a number that rises by two does that, and a flag goes back at once.
func standsStill(packets []numbered, bit int) bool {
	changes, blips := 0, 0
	for i := 2; i < len(packets); i++ {
		if packets[i].bit(bit) != packets[i-1].bit(bit) {
			changes++
			blips += int(packets[i-1].bit(bit) ^ packets[i-2].bit(bit))
		}
	}
	// Each blip is two changes.
	lasting := changes - 2*blips
	return changes <= 2 || (8*changes < len(packets) && lasting > 0 && 2*lasting >= blips)
}

// sharesNumbers reports whether another field of the same packets keeps a small
// and fixed distance, and returns how far the series is ahead of it.
func (q *series) sharesNumbers(other Field) (lead int64, alike bool) {
	common := q.withBits(min(q.Bits, other.Bits))
	middle := q.packets[len(q.packets)/2]
	lead = common.step(other.read(middle.head), uint64(middle.number))
	// The bits above those that moved may belong to another field.
	if counting := max(q.moved, 8); counting < common.Bits && lead%(1<<counting) == 0 {
		return 0, q.keepsStepWith(other.withBits(counting))
	}
	if max(lead, -lead) > reach {
		return lead, false
	}
	return lead, q.keepsStepWith(other)
}

// keepsStepWith reports whether another field rises just as the series does, in nearly all its packets.
func (q *series) keepsStepWith(other Field) bool {
	common := q.withBits(min(q.Bits, other.Bits))
	middle := q.packets[len(q.packets)/2]
	lead := common.step(other.read(middle.head), uint64(middle.number))
	return 20*q.countOff(other, lead) <= len(q.packets)
}

// countOff counts the packets in which the series is not ahead of another field by lead.
func (q *series) countOff(other Field, lead int64) (count int) {
	common := q.withBits(min(q.Bits, other.Bits))
	for _, p := range q.packets {
		if common.step(other.read(p.head), uint64(p.number)) != lead {
			count++
		}
	}
	return count
}

// candidates returns the counters of one direction that rise by one.
func candidates(s side, places []rising) (all []*series) {
	// A payload full of counters must not cost more than a header does.
	const most = 12
	var byOnes []Field
	for _, place := range places {
		if place.byOnes() && len(byOnes) < 2*most {
			byOnes = append(byOnes, place.Field)
		}
	}
	for _, c := range measureAll(s, byOnes) {
		q := follow(s, c)
		if q != nil && q.moved > q.bitsCrossed() {
			// The bytes of a handshake passed for a carry.
			q = followAgain(s, q)
		}
		if q != nil {
			all = append(all, q)
		}
	}
	for _, q := range all {
		// A server that numbers its answer as the request has that number twice: as its sequence, and as its ack.
		isTwin := func(other *series) bool {
			lead, alike := q.sharesNumbers(other.Field)
			return other != q && alike && lead == 0
		}
		if q.doubt.Reason == GapsTakeNoTime && slices.ContainsFunc(all, isTwin) {
			q.doubt = Doubt{}
			q.skipsUnexplained = true
		}
	}
	// The bits above a counter's lowest are no counter of their own.
	whole := slices.Clone(all)
	return slices.DeleteFunc(all, func(q *series) bool {
		return slices.ContainsFunc(whole, func(other *series) bool {
			return other != q && other.doubt.Reason == noDoubt && other.withBits(other.moved).covers(q.Low)
		})
	})
}
