package transport

import (
	"maps"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/deque"
	"github.com/tickscope/tickscope/internal/stream/session"
)

// sender is what one end has sent in a session.
type sender struct {
	// datagrams counts the captured ones, and messages the game's whole messages.
	datagrams uint64
	messages  int64

	counters []counter
	// events counts, by channel, the events that the game does not number.
	events map[int]int64
	// logged counts the parts in the logs of all counters.
	logged  int
	partial assemblies
	owed    owedAcks
	history session.History

	// The rest serves a wire that numbers its datagrams. carriers is in order of number.
	numbered  bool
	latestSeq int64
	carriers  deque.Deque[carrier]
}

// counter follows one of a sender's counters.
type counter struct {
	id       int
	reliable seenParts
	sent     sentLog
	// counted holds the numbers that follow the reliable number round.
	counted session.Window
	round   int64
	// inRound counts the parts since round rose.
	inRound int
	// newestMark stands for the part with the newest counted number.
	newestMark mark
}

func (s *sender) clone() sender {
	clone := *s
	clone.counters = slices.Clone(s.counters)
	clone.events = maps.Clone(s.events)
	for i := range clone.counters {
		c := &clone.counters[i]
		c.reliable.marks = slices.Clone(c.reliable.marks)
		c.sent = c.sent.clone()
	}
	clone.owed = slices.Clone(s.owed)
	clone.carriers = cloneCarriers(&s.carriers)
	clone.partial = s.partial.clone()
	return clone
}

func (s *sender) findCounter(id int) *counter {
	for i := range s.counters {
		if s.counters[i].id == id {
			return &s.counters[i]
		}
	}
	return nil
}

// counter returns a counter, new if need be, that is valid until the next call.
func (s *sender) counter(id int) *counter {
	if c := s.findCounter(id); c != nil {
		return c
	}
	s.counters = append(s.counters, counter{id: id})
	return &s.counters[len(s.counters)-1]
}

func (s *sender) nextEvent(channel int) int64 {
	if s.events == nil {
		s.events = map[int]int64{}
	}
	s.events[channel]++
	return s.events[channel]
}

// place unwraps the two numbers of a Counted part.
func (c *counter) place(p *Part) decode.MessageCount {
	count := decode.MessageCount{Series: c.id, Round: c.reliable.unwrap(p.Round, p.Bits), Number: int64(p.Number)}
	c.reliable.include(count.Round)
	if count.Round > c.round {
		c.round = count.Round
		c.counted = session.Window{}
		c.inRound = 0
	}
	if count.Round == c.round {
		c.inRound++
		count.Number = c.counted.Unwrap(p.Number, p.Bits)
	}
	return count
}

// addCounted reports whether a message is new, as far as can be told.
func (c *counter) addCounted(count decode.MessageCount, p *Part) bool {
	if count.Round != c.round {
		return true
	}
	isNew := c.counted.Add(count.Number)
	if isNew && count.Number == c.counted.Newest() {
		c.newestMark = markOf(p)
	}
	return isNew
}
