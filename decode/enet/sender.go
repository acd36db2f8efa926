package enet

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
)

// sender is what one end has sent in a session.
type sender struct {
	// datagrams counts the captured ones, which ENet does not number.
	datagrams uint64

	identity, stray header
	hasIdentity     bool
	strays          int
	// past is the identity in the session before, if hasPast.
	past    header
	hasPast bool
	// rewound counts the datagrams that used a number again, since the last new number.
	rewound int
	digests [keptDigests]uint32

	channels []channel
	groups   window
	sent     sentLog
	partial  assemblies
}

// channel holds the counters of one channel in one direction.
type channel struct {
	id       uint8
	reliable window
	// unreliable holds the numbers that follow the reliable number round.
	unreliable window
	round      int64
	// inRound counts the messages since round rose.
	inRound int
	// events counts the events that the game does not number.
	events int64
}

func (s *sender) clone() sender {
	clone := *s
	clone.channels, clone.sent, clone.partial = slices.Clone(s.channels), s.sent.clone(), s.partial.clone()
	return clone
}

// channel returns a channel's counters, which are valid until the next call.
func (s *sender) channel(id uint8) *channel {
	for i := range s.channels {
		if s.channels[i].id == id {
			return &s.channels[i]
		}
	}
	s.channels = append(s.channels, channel{id: id})
	return &s.channels[len(s.channels)-1]
}

func (s *sender) noteIdentity(h header, stray bool) {
	switch {
	case h.peer() == noPeer:
	case !stray:
		s.identity, s.hasIdentity, s.strays = h.identity(), true, 0
	case h.identity() == s.stray:
		s.strays++
	default:
		s.stray, s.strays = h.identity(), 1
	}
}

// place widens the two numbers of an unreliable message or fragment.
func (c *channel) place(round, number uint32) decode.MessageCount {
	count := decode.MessageCount{Series: int(c.id), Round: c.reliable.widen(round), Number: int64(number)}
	c.reliable.advance(count.Round)
	if count.Round > c.round {
		c.round, c.unreliable, c.inRound = count.Round, window{}, 0
	}
	if count.Round == c.round {
		c.inRound++
		count.Number = c.unreliable.widen(number)
	}
	return count
}

// addUnreliable reports whether a message is new, as far as can be told.
func (c *channel) addUnreliable(count decode.MessageCount) bool {
	return count.Round != c.round || c.unreliable.add(count.Number)
}

// windowSize is ENet's own reliable window.
const windowSize = 4096

// window follows a 16-bit counter, and remembers which of its latest values were seen.
type window struct {
	newest  int64
	started bool
	seen    [windowSize / 64]uint64
}

func (w *window) widen(wire uint32) int64 {
	if !w.started {
		return int64(wire)
	}
	return decode.Unwrap(uint64(wire), 16, w.newest)
}

func (w *window) bit(number int64) (word *uint64, mask uint64) {
	place := uint64(number) % windowSize
	return &w.seen[place/64], 1 << (place % 64)
}

// advance notes that the counter has reached a number.
func (w *window) advance(number int64) {
	if !w.started || number-w.newest >= windowSize {
		*w = window{newest: number, started: true}
	}
	for w.newest < number {
		w.newest++
		word, mask := w.bit(w.newest)
		*word &^= mask
	}
}

// add reports whether a number is new.
func (w *window) add(number int64) bool {
	if w.newest-number >= windowSize {
		// No sender lags so far, so the newest number was damaged.
		*w = window{}
	}
	w.advance(number)
	word, mask := w.bit(number)
	fresh := *word&mask == 0
	*word |= mask
	return fresh
}
