package infer

import (
	"math/bits"
	"slices"
)

const (
	// leastBits is the narrowest counter. A narrower one wraps within a short outage.
	leastBits = 6
	// leastPackets is the fewest packets that can show a counter.
	leastPackets = 10
	screenPairs  = 32
	// nearby is how far a counter is from its value in the packets next to it.
	nearby = 8
)

// rising is a place whose value goes up in small steps, with what a few pairs of packets showed.
type rising struct {
	Field
	pairs int
	// steps counts the pairs by how far it rose.
	steps [nearby + 1]uint8
}

// byOnes reports whether the field may count packets. Loss and reordering spoil many steps.
func (r rising) byOnes() bool { return 3*int(r.steps[1]) >= r.pairs && 4*int(r.steps[0]) <= r.pairs }

// evenly reports whether it mostly rises by the same step.
func (r rising) evenly() bool { return 5*int(slices.Max(r.steps[1:])) > 3*r.pairs }

// findRising tries every bit as the lowest of a counter, in both orders.
func findRising(s side) (found []rising) {
	var pairs [][2]*head
	for _, i := range s.probes(screenPairs) {
		if s[i-1].padded == s[i].padded && i > 1 {
			i--
		}
		pairs = append(pairs, [2]*head{s[i-1], s[i]})
	}
	for field := range sieve(pairs).fields(leastBits) {
		if r, ok := screen(field, pairs); ok {
			found = append(found, r)
		}
	}
	return found
}

func screen(field Field, pairs [][2]*head) (rising, bool) {
	r := rising{Field: field}
	misses := 0
	for _, pair := range pairs {
		r.pairs++
		present := field.in(pair[0]) || field.in(pair[1])
		switch step := field.step(field.read(pair[0]), field.read(pair[1])); {
		case present && step >= 0 && step <= nearby:
			r.steps[step]++
		case !present || step < -3 || step > nearby:
			misses++
			if 2*misses > r.pairs+3 {
				return r, false
			}
		}
	}
	return r, 4*misses <= r.pairs && 8*int(r.steps[0]) <= 7*r.pairs
}

// counter is a field whose width has been measured.
type counter struct {
	Field
	// moved is how many of its bits were seen to count. Those above stayed the same.
	moved int
	// wraps says that it was seen to wrap, so that the width is certain.
	wraps bool
	// misses counts the steps that its lowest bits did not predict.
	misses int
}

const (
	// stepBits of a counter give each of its steps.
	stepBits = 4
	widest   = 32
)

// carries counts, for each bit of a counter, how well its steps predict that bit.
type carries struct {
	// wrong counts the steps that predict only the bits below it, and dropped those of them that should have carried into it.
	wrong, dropped [widest + 1]int
	// carried counts the carries that went through all the bits below it.
	carried [widest + 1]int
	// foreign marks the bits that changed in mid-count with no carry to change them.
	foreign       [widest + 1]bool
	pairs, uneven int
	// usual is a value from the middle of a count.
	usual uint64
}

func countCarries(s side, wide Field) (c carries) {
	low := wide.withBits(stepBits)
	// run counts the steps in a row that the lowest bits have kept to.
	run := 0
	value := wide.read(s[0])
	for _, h := range s[1:] {
		before := value
		value = wide.read(h)
		step := low.step(before, value)
		if step < 0 || step > 1 {
			c.uneven++
		}
		if step == 0 {
			continue
		}
		c.pairs++
		expected := (before + uint64(step)) & wide.mask()
		firstWrong := min(bits.TrailingZeros64(value^expected), widest)
		reach := bits.Len64(before ^ expected)
		// A handshake's bytes agree in a few bits by chance, which says nothing of those above.
		if firstWrong < leastBits || run >= 2 {
			c.wrong[firstWrong]++
		}
		// A handshake's all-ones before the first number would pass for a carry through every bit.
		if run > 0 {
			c.carried[min(reach, firstWrong)]++
		}
		if run > 0 && firstWrong < reach {
			c.dropped[firstWrong]++
		}
		if run >= 2 && step == 1 && firstWrong >= max(reach, 8) {
			c.foreign[firstWrong] = true
		}
		run++
		if firstWrong < min(leastBits, wide.Bits) {
			run = 0
		}
		if step == 1 && firstWrong == widest {
			c.usual = value
		}
	}
	// A carry that reached a bit also passed those below it.
	for bit := widest - 1; bit >= 0; bit-- {
		c.carried[bit] += c.carried[bit+1]
	}
	return c
}

// measure finds how far up the carries of a counter go. Its lowest bits give
// each step. A higher bit is the counter's if adding that step predicts it.
func measure(s side, field Field) counter {
	wide := field.withBits(min(field.room(), widest))
	seen := countCarries(s, wide)
	c := counter{Field: field, moved: stepBits, misses: seen.uneven}
	for c.Bits = stepBits; c.Bits < wide.Bits; c.Bits++ {
		// Long gaps and other kinds of packet spoil the low bits, and seldom reach the high ones.
		noisy := seen.wrong[c.Bits] > 1+seen.pairs/8>>(c.Bits-stepBits)
		c.wraps = seen.dropped[c.Bits] > seen.carried[c.Bits+1]
		if noisy || c.wraps || seen.foreign[c.Bits] {
			break
		}
		if seen.carried[c.Bits+1] > 0 {
			c.moved = c.Bits + 1
		}
	}
	for _, count := range seen.wrong[:min(c.Bits, 10)] {
		c.misses += count
	}
	if c.wraps {
		c.moved = c.Bits
	} else {
		c.Bits = c.likelyWidth(seen.usual & c.mask())
	}
	return c
}

// likelyWidth decides how many of the unchanging bits above a counter are its own.
func (c counter) likelyWidth(value uint64) int {
	const flagsAtTop = 4
	switch {
	case c.moved > 16, value>>16 == 0 && c.Bits >= 32-flagsAtTop && c.Low%8 == 0:
		return c.Bits
	case c.moved <= 8 && c.Low%8 == 0 && value>>8&0xFF != 0:
		return min(c.Bits, 8)
	}
	return min(c.Bits, 16)
}

// measureAll measures each place, and keeps the better order of each.
func measureAll(s side, places []Field) (counters []counter) {
	for _, field := range places {
		c := measure(s, field)
		if c.Bits < leastBits {
			continue
		}
		same := slices.IndexFunc(counters, func(other counter) bool { return other.Low == c.Low })
		switch {
		case same < 0:
			counters = append(counters, c)
		case c.carriesOut() && counters[same].carriesOut() && c.misses == counters[same].misses && c.fitsAbove() && counters[same].fitsAbove():
			// The field next to it carries at the same moments, so only the first byte is certain.
			c.Bits = 8 - c.Low%8
			c.moved = c.Bits
			counters[same] = c
		case c.misses != counters[same].misses && c.carriesOut() && counters[same].carriesOut():
			// Both orders seem to carry out of the first byte, so one does by chance.
			if c.misses < counters[same].misses {
				counters[same] = c
			}
		case c.moved > counters[same].moved, c.moved == counters[same].moved && c.Bits >= counters[same].Bits:
			counters[same] = c
		}
	}
	return slices.DeleteFunc(counters, func(c counter) bool { return c.Bits < leastBits })
}

// measureInEitherOrder returns the counter whose lowest bit is at a place, or nil.
func measureInEitherOrder(s side, low int) *counter {
	counters := measureAll(s, []Field{{Low: low, Bits: leastBits}, {Low: low, Bits: leastBits, Big: true}})
	if len(counters) == 0 {
		return nil
	}
	return &counters[0]
}

// carriesOut reports whether the counter was seen to go on beyond its first byte, which shows its order.
func (c counter) carriesOut() bool { return c.moved > 8-c.Low%8 }

// fitsAbove reports whether the bits that moved have others above them that stayed the same.
func (c counter) fitsAbove() bool { return c.Bits > c.moved }

// hasFinerBits reports whether the bits below a field are a fraction of it, as those
// of a clock or a count of bytes are: they even out its unusual steps, and spoil no others.
func hasFinerBits(field Field, packets []numbered) bool {
	const fractionBits, half = 3, 4
	var steps [nearby + 1]int
	for i := 1; i < len(packets); i++ {
		if step := packets[i].number - packets[i-1].number; step >= 0 && step <= nearby {
			steps[step]++
		}
	}
	usual := int64(slices.Index(steps[:], slices.Max(steps[:])))
	fraction := Field{Low: field.bit(-fractionBits), Bits: fractionBits, Big: field.Big}
	if fraction.Low < 0 || fraction.Low >= 8*HeadBytes {
		return false
	}
	var evened, spoilt, high int
	for i := 1; i < len(packets); i++ {
		high += int(fraction.read(packets[i].head) / half)
		excess := packets[i].number - packets[i-1].number - usual
		rise := int64(fraction.read(packets[i].head)) - int64(fraction.read(packets[i-1].head))
		switch {
		case max(rise, -rise) < half:
		case excess == 0:
			spoilt++
		case (excess == 1 && rise < 0) || (excess == -1 && rise > 0):
			evened++
		}
	}
	// Ack bits also change with the unusual steps of their ack, but they are mostly set.
	balanced := 4*high < 3*len(packets)
	return evened >= 2 && evened > 4*spoilt && balanced
}

// inRun says of each packet whether the field goes on from one of the packets next to it.
func inRun(s side, field Field) []bool {
	const neighbours = 3
	fits := make([]bool, len(s))
	var recent [neighbours + 1]uint64
	for i, h := range s {
		value := field.read(h)
		recent[i%len(recent)] = value
		for back := 1; back <= min(neighbours, i) && field.in(h); back++ {
			step := field.step(recent[(i-back)%len(recent)], value)
			if step != 0 && max(step, -step) <= nearby && field.in(s[i-back]) {
				fits[i] = true
				fits[i-back] = true
				break
			}
		}
	}
	return fits
}

// firstRun returns where the fitting packets begin to come in a row.
func firstRun(fits []bool) int {
	const row = 6
	length := 0
	for i, fit := range fits {
		length++
		if !fit {
			length = 0
		}
		if length == row {
			return i + 1 - row
		}
	}
	return len(fits)
}

// Mark tells the datagrams that lack the header, such as a handshake's: one byte has one of a few values.
type Mark struct {
	Byte   int
	Values []byte
}

type marks []Mark

func (m marks) match(h *head) bool {
	for _, mark := range m {
		if mark.Byte < int(h.size) && slices.Contains(mark.Values, h.padded[padding+mark.Byte]) {
			return true
		}
	}
	return false
}

// isBlankElsewhere reports whether a wide field is all ones wherever it does not
// count, which needs no other byte to tell.
func isBlankElsewhere(s side, field Field, fits []bool) bool {
	for i, h := range s {
		if !fits[i] && field.in(h) && field.read(h) != field.mask() {
			return false
		}
	}
	return field.Bits > 16
}

// findMarks looks for a byte, such as a type, that sets apart the packets which do not fit.
func findMarks(s side, field Field, fits []bool) marks {
	const markBytes, fewValues = 24, 8
	if !slices.Contains(fits, false) || isBlankElsewhere(s, field, fits) {
		return nil
	}
	var best marks
	bestCount := 0
	start, end := field.Bytes()
	for at := range markBytes {
		if at >= start && at < end {
			continue
		}
		var fitting, others [256]uint16
		kinds := 0
		for i, h := range s {
			value := h.padded[padding+at]
			switch {
			case at >= int(h.size):
			case !fits[i]:
				others[value]++
			default:
				if fitting[value] == 0 {
					kinds++
				}
				fitting[value]++
			}
			if kinds > fewValues {
				break
			}
		}
		mark, count := Mark{Byte: at}, 0
		for value := 0; value < len(others) && kinds <= fewValues; value++ {
			if others[value] > fitting[value] {
				mark.Values = append(mark.Values, byte(value))
				count += int(others[value] - fitting[value])
			}
		}
		if count > bestCount && len(mark.Values) <= fewValues {
			best = marks{mark}
			bestCount = count
		}
	}
	return best
}
