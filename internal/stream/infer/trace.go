package infer

import "time"

// Verdict is what a datagram's number says of it.
type Verdict uint8

// The verdicts.
const (
	// Unnumbered has no sequence, or one that fits nowhere.
	Unnumbered Verdict = iota
	// Numbered has a sequence that no datagram before it had.
	Numbered
	// Restarted is numbered, and begins a new numbering.
	Restarted
	// Duplicate has the number and the bytes of a datagram a moment ago.
	Duplicate
	// Fragment has the number of the full-sized datagram before it.
	Fragment
	// Reused has an earlier datagram's number, which no packet sequence does.
	Reused
	verdicts
)

const (
	// remembered is how many of the latest numbers are kept.
	remembered = 128
	// reach is the longest step that needs no pause to explain it.
	reach = 24
	// The same bytes after duplicateTime are a resend, and not the network's copy.
	duplicateTime = 100 * time.Millisecond
	// fullSize is the least length of a fragment that more follow.
	fullSize = 1000
	// restartRun packets in a row that count on from elsewhere are a new numbering.
	restartRun = 4
)

// Tally counts datagrams by verdict.
type Tally [verdicts]int64

// Total counts all but the duplicates.
func (t *Tally) Total() int64 {
	return t[Unnumbered] + t[Numbered] + t[Restarted] + t[Fragment] + t[Reused]
}

// tracer unwraps a counter and judges each value, first in the sample and then
// in the rest of the flow, so that both are held to the same rules.
type tracer struct {
	counter
	aside    marks
	interval time.Duration

	started       bool
	first, newest int64
	newestAt      time.Duration
	lastLength    uint16
	// stray is the last value that fitted nowhere, and strays how many such have counted on in a row.
	stray  uint64
	strays int
	seen   [remembered]sighting
	tally  Tally
}

type sighting struct {
	// number is the low half of the unwrapped one, and millis the capture's time.
	number, millis, fingerprint uint32
	used                        bool
}

func (t *tracer) add(h *head) (int64, Verdict) {
	number, verdict := t.place(h)
	t.tally[verdict]++
	return number, verdict
}

func (t *tracer) place(h *head) (int64, Verdict) {
	value := t.read(h)
	if !t.in(h) || (t.aside.match(h) && !t.surelyContinues(value)) {
		return 0, Unnumbered
	}
	if !t.started {
		return t.restart(value, h), Numbered
	}
	ahead := t.step(uint64(t.newest), value)
	if ahead < 1 || ahead > nearby {
		return t.placeUnusual(value, ahead, h)
	}
	return t.take(t.newest+ahead, h), Numbered
}

// surelyContinues overrules a mark, whose byte may be the top of another counter that has since reached its value.
func (t *tracer) surelyContinues(value uint64) bool {
	const wide = 14
	ahead := t.step(uint64(t.newest), value)
	return t.started && t.Bits >= wide && ahead >= 1 && ahead <= nearby
}

func (t *tracer) placeUnusual(value uint64, ahead int64, h *head) (int64, Verdict) {
	half := int64(1) << (t.Bits - 1)
	// due is how many packets the pause before this one could hold.
	due := int64(max(h.at-t.newestAt, 0) / t.interval)
	number := t.newest + ahead
	switch {
	case due >= half-half/4:
		// The counter may have wrapped any number of times.
		return t.restart(value, h), Restarted
	case ahead > 0 && ahead <= min(reach+3*due, 1<<15):
		return t.take(number, h), Numbered
	case ahead <= 0 && -ahead < min(remembered, half/2) && number >= t.first-reach:
		return number, t.placeOld(number, h)
	case t.narrows(value):
		return t.take(t.newest+t.step(uint64(t.newest), value), h), Numbered
	}
	step := t.step(t.stray, value)
	t.stray = value
	t.strays++
	if step == 0 || max(step, -step) > nearby {
		t.strays = 1
	}
	if t.strays == restartRun {
		return t.restart(value, h), Restarted
	}
	return 0, Unnumbered
}

// narrows corrects the width of a counter that wraps below its supposed top.
func (t *tracer) narrows(value uint64) bool {
	for bits := max(t.moved, leastBits); bits < t.Bits && !t.wraps; bits++ {
		narrow := t.withBits(bits)
		step := narrow.step(uint64(t.newest), value)
		sameTop := value>>bits == (uint64(t.newest)&t.mask())>>bits
		if sameTop && step > 0 && step <= nearby {
			t.counter = counter{Field: narrow, moved: bits, wraps: true}
			return true
		}
	}
	return false
}

func (t *tracer) placeOld(number int64, h *head) Verdict {
	earlier := &t.seen[uint64(number)%remembered]
	soon := time.Duration(int32(uint32(h.at.Milliseconds())-earlier.millis))*time.Millisecond <= duplicateTime
	switch {
	case !earlier.used || earlier.number != uint32(number):
		t.take(number, h)
		return Numbered
	case soon && earlier.fingerprint == h.fingerprint():
		return Duplicate
	case t.newest-number <= 1 && max(t.lastLength, h.length) >= fullSize:
		t.lastLength = h.length
		return Fragment
	}
	return Reused
}

func (t *tracer) restart(value uint64, h *head) int64 {
	t.started = true
	t.first = int64(value)
	t.newest = t.first
	t.seen = [remembered]sighting{}
	return t.take(t.first, h)
}

func (t *tracer) take(number int64, h *head) int64 {
	if number >= t.newest {
		t.newest = number
		t.newestAt = h.at
	}
	t.strays = 0
	t.lastLength = h.length
	t.seen[uint64(number)%remembered] = sighting{uint32(number), uint32(h.at.Milliseconds()), h.fingerprint(), true}
	return number
}

// doubt says what the tally holds against the counter's being a packet sequence.
// A few numbers may be used again, as a damaged datagram's is.
func (t *tracer) doubt(reusedAllowed int64) Doubt {
	total := t.tally.Total()
	switch {
	case 20*t.tally[Unnumbered] > total:
		return Doubt{t.Field, NotInEveryPacket, t.tally[Unnumbered], total}
	case t.tally[Reused] > reusedAllowed || 10*t.tally[Fragment] > total:
		return Doubt{t.Field, UsedAgain, t.tally[Reused] + t.tally[Fragment], total}
	case t.tally[Restarted] > 1+total/500:
		return Doubt{t.Field, Jumps, t.tally[Restarted], total}
	}
	return Doubt{}
}
