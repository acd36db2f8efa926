package otherend

import (
	"time"

	"github.com/tickscope/tickscope/decode"
)

// verdict returns the sighting of an entry of this capture.
func (m *Matcher) verdict(serial int64) (s decode.Sighting) {
	e := m.sides[here].entry(serial)
	w := e.way
	if w == nil {
		return s
	}
	sentHere, known := m.sentHere(w)
	if !known {
		return s
	}
	if serial == max(w.last, w.reverse.last) {
		for _, partner := range w.reverse.partners {
			s.LostBack += partner.lost
			partner.lost = 0
		}
	}
	other := m.sides[there].entry(e.match)
	if other == nil {
		s.Lost = sentHere && m.wouldShow(there, e, w)
		return s
	}
	s.Frame = other.frame
	s.SameClock = m.clocks.same
	s.Delay = other.at - e.at - m.clocks.offsetAt(e.at)
	s.Reordered = e.overtaken
	if !sentHere {
		s.Delay = -s.Delay
		s.Reordered = e.overtakes
		s.LostBefore = other.lostBefore
	}
	s.Delay = max(s.Delay, 0)
	return s
}

// countLoss takes the entries of the other capture in order, and notes on each that
// came here how many before it did not.
func (m *Matcher) countLoss(serial int64) {
	e := m.sides[there].entry(serial)
	if e.way == nil || len(e.way.partners) == 0 {
		return
	}
	own := e.way.partners[len(e.way.partners)-1]
	if sentHere, known := m.sentHere(own); sentHere || !known {
		return
	}
	switch {
	case e.match != 0:
		e.lostBefore = e.way.lost
		e.way.lost = 0
	case m.wouldShow(here, e, own):
		e.way.lost++
	}
}

// wouldShow reports whether the receiver's capture would have a datagram, had it
// arrived. own is the datagram's way in this capture.
func (m *Matcher) wouldShow(receiver int, sent *entry, own *way) bool {
	s := m.sides[receiver]
	// A lag is the time there minus the time here.
	sign := time.Duration(1)
	if receiver == here {
		sign = -1
	}
	lag, spread := own.usualLag, own.spread
	if own.matches == 0 {
		lag = 2*m.clocks.offsetAt(m.now) - own.reverse.usualLag
	}
	due := sent.at + sign*lag
	atHere := sent.at
	if receiver == here {
		atHere = due - jitterSpreads*spread - blindReach
	}
	if own.untried && atHere <= own.lastUntried {
		return false
	}
	inFlight := s.ended && due+jitterSpreads*spread > s.latest
	return due-jitterSpreads*spread >= s.first && !inFlight && !m.isBlind(receiver, due, sent.way)
}

// isBlind reports whether the receiver's capture missed the receiver's own datagrams
// around a time. It may then have missed others. way is the sender's.
func (m *Matcher) isBlind(receiver int, at time.Duration, w *way) bool {
	sender := m.sides[1-receiver]
	own, sign := w.reverse, time.Duration(1)
	if receiver == here {
		own, sign = w.partners[len(w.partners)-1].reverse, -1
	}
	for _, partner := range w.partners {
		if partner.wasCutNear(at) {
			return true
		}
	}
	// What the receiver sent at that time came to the sender a lag later.
	came := at - sign*own.usualLag
	reach := blindReach + jitterSpreads*own.spread
	first := sender.entries.Search(func(e *entry) bool { return e.at >= came-reach })
	for i := first; i < sender.entries.Len() && sender.entries.At(i).at <= came+reach; i++ {
		if e := sender.entries.At(i); e.way == w.reverse && e.match == 0 && !m.isDuplicate(sender, e) {
			return true
		}
	}
	return false
}

// isDuplicate reports whether another entry of the way has the same bytes, and a match.
func (m *Matcher) isDuplicate(s *side, e *entry) bool {
	if s.isOnly(e) {
		return false
	}
	for _, other := range s.alike(e.hash) {
		if other.way == e.way && other.match != 0 {
			return true
		}
	}
	return false
}

func (w *way) addCut(at time.Duration) {
	const kept = 1024
	*w.cut.Push() = at
	if w.cut.Len() > kept {
		w.cut.Pop()
	}
}

func (w *way) wasCutNear(at time.Duration) bool {
	i := w.cut.Search(func(cut *time.Duration) bool { return *cut >= at-blindReach })
	return i < w.cut.Len() && *w.cut.At(i) <= at+blindReach
}
