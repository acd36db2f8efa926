package transport

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/bytesum"
)

const (
	// A ring of marks grows from leastMarks to mostMarks, which is half of a 16-bit
	// counter. Only a counter with busyCount parts gets the last step.
	leastMarks = 64
	mostMarks  = 1 << 15
	markGrowth = 8
	busyCount  = 512
)

// mark stands for a reliable part: a digest of its data, and a flag. The zero value is none.
type mark uint8

// continued says that the next number belongs to the same message.
const continued mark = 0x80

func markOf(p *Part) mark {
	m := mark(bytesum.Of(p.Data)%uint32(continued-1) + 1)
	if p.Fragment.Joining == ByCountdown && p.Fragment.Index > 0 {
		m |= continued
	}
	return m
}

// seenParts remembers what a counter's numbers were used for. It outlasts their acks,
// since an ack that the capture has may still be lost on its way to the sender.
type seenParts struct {
	// marks is a ring that ends at newest. It is empty until the counter has had a value.
	marks          []mark
	lowest, newest int64
	count          int
}

func (s *seenParts) unwrap(wire uint64, bits int) int64 {
	if len(s.marks) == 0 {
		return int64(wire)
	}
	return decode.Unwrap(wire, bits, s.newest)
}

func (s *seenParts) slot(number int64) *mark { return &s.marks[number&int64(len(s.marks)-1)] }

func (s *seenParts) at(number int64) mark {
	if uint64(s.newest-number) >= uint64(len(s.marks)) {
		return 0
	}
	return *s.slot(number)
}

// reach is how many numbers the ring may grow to hold.
func (s *seenParts) reach() int64 {
	if s.count < busyCount {
		return mostMarks / markGrowth
	}
	return mostMarks
}

func (s *seenParts) forgot(number int64) bool {
	return len(s.marks) > 0 && s.newest-number >= s.reach()
}

// include makes room for a number, whether or not its part is seen.
func (s *seenParts) include(number int64) {
	if len(s.marks) == 0 {
		*s = seenParts{marks: make([]mark, leastMarks), lowest: number, newest: number}
	}
	s.lowest = min(s.lowest, number)
	for int64(len(s.marks)) < min(max(s.newest, number)-s.lowest+1, s.reach()) {
		s.grow()
	}
	if number-s.newest >= int64(len(s.marks)) {
		clear(s.marks)
		s.newest = number
	}
	for s.newest < number {
		s.newest++
		*s.slot(s.newest) = 0
	}
}

func (s *seenParts) grow() {
	old := *s
	s.marks = make([]mark, markGrowth*len(old.marks))
	for age := range int64(len(old.marks)) {
		*s.slot(s.newest - age) = *old.slot(s.newest - age)
	}
}

// add notes a number that is neither seen nor forgotten.
func (s *seenParts) add(number int64, m mark) {
	s.include(number)
	*s.slot(number) = m
	s.count++
}

// startsMessage reports whether a countdown is known to begin at a number.
func (s *seenParts) startsMessage(number int64) bool {
	before := s.at(number - 1)
	if before == 0 {
		return number == 0
	}
	return before&continued == 0
}
