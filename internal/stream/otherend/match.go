package otherend

import (
	"cmp"
	"slices"
	"time"
)

const (
	// A flow is paired once leastVotes of its payloads, and a leastShare of all, are
	// in one flow of the other capture and nowhere else. Two sessions of a game
	// share a few payloads too.
	leastVotes, leastShare = 3, 0.1
	maxPartners            = 8
	// smoothing is the weight of the usual lag against one new sample.
	smoothing = 16
	// Jitter reaches jitterSpreads times the spread of the lags. An equal payload
	// that is worstMisfit off is another datagram.
	jitterSpreads = 3
	worstMisfit   = 300 * time.Millisecond
	// maxOvertaken is how many datagrams one can be seen to overtake.
	maxOvertaken = 256
)

// matching is what the matches of one way have shown so far. Only the ways of this capture have any.
type matching struct {
	matches int64
	// usualLag is a running mean, and spread that of how far lags differ from it.
	usualLag, spread time.Duration
	// foreseen says that usualLag is set, though nothing may have been matched yet.
	foreseen bool
	lastLag  time.Duration
	// inOrder has the serials of the latest matches that nothing has overtaken.
	inOrder []int64
	// untried says that datagrams came up for matching before the way was paired, the last of them at lastUntried.
	untried     bool
	lastUntried time.Duration
	// furthest is the highest serial matched in the other capture.
	furthest int64
}

// vote lets a payload that each capture has once speak for pairing their flows.
func (m *Matcher) vote(serial int64) {
	e := m.sides[here].entry(serial)
	if e.way == nil || !m.sides[here].isOnly(e) {
		return
	}
	other := m.sides[there].entry(m.sides[there].newest(e.hash))
	if other == nil || !m.sides[there].isOnly(other) || !m.inReach(e, other) {
		return
	}
	own, partner := e.way, other.way
	if own.matches == 0 {
		// The first datagrams to be matched may be ambiguous, and need a lag to go by.
		own.usualLag, own.foreseen = other.at-e.at, true
	}
	if slices.Contains(own.partners, partner) || len(own.partners) == maxPartners || len(partner.partners) == maxPartners {
		return
	}
	if own.votes == nil || len(own.votes) > maxAlike {
		own.votes = map[*way]int{}
	}
	own.votes[partner]++
	votes := own.votes[partner] + own.reverse.votes[partner.reverse]
	all := min(own.inWindow+own.reverse.inWindow, partner.inWindow+partner.reverse.inWindow)
	if votes >= min(leastVotes, max(all, 2)) && float64(votes) >= leastShare*float64(all) {
		pair(own, partner)
		pair(own.reverse, partner.reverse)
		m.paired = true
	}
}

func pair(a, b *way) {
	a.partners = append(a.partners, b)
	b.partners = append(b.partners, a)
	a.votes = nil
}

func (m *Matcher) inReach(own, other *entry) bool {
	return (other.at - own.at - m.clocks.offsetAt(own.at)).Abs() <= longestDelay
}

// match finds an entry in the other capture.
func (m *Matcher) match(serial int64) {
	e := m.sides[here].entry(serial)
	if e.way == nil {
		return
	}
	if len(e.way.partners) == 0 {
		e.way.untried = true
		e.way.lastUntried = e.at
		return
	}
	own, others := m.candidates(serial)
	if len(others) == 0 {
		return
	}
	unique := len(own)+len(others) == 1 && !m.isDuplicate(m.sides[here], e)
	match := others[0]
	if !unique {
		match = m.choose(e, own, others)
	}
	other := m.sides[there].entry(match)
	if other == nil {
		return
	}
	e.match, other.match = match, serial
	m.noteOrder(serial)
	// Only a match that is certain may teach the lag, or one mistake would lead to the next.
	if !unique && e.way.matches > 0 {
		return
	}
	m.lags.add(other.at - e.at)
	e.way.addLag(other.at - e.at)
	if sentHere, known := m.sentHere(e.way); known {
		m.clocks.add(e.at, other.at-e.at, sentHere)
	}
}

// candidates returns the later entries of the same way that have an entry's bytes,
// and the serials of those in the other capture that are free. They are valid until the next call.
func (m *Matcher) candidates(serial int64) (own []*entry, others []int64) {
	e := m.sides[here].entry(serial)
	own, others = m.ownAlike[:0], m.otherAlike[:0]
	if e.repeated {
		for laterSerial, later := range m.sides[here].alike(e.hash) {
			if laterSerial > serial && later.way == e.way {
				own = append(own, later)
			}
		}
	}
	for otherSerial, other := range m.sides[there].alike(e.hash) {
		if other.match == 0 && slices.Contains(e.way.partners, other.way) && m.inReach(e, other) {
			others = append(others, otherSerial)
		}
	}
	m.ownAlike, m.otherAlike = own, others
	return own, others
}

// choose picks among equal payloads the one whose lag is nearest the way's, or 0.
func (m *Matcher) choose(e *entry, later []*entry, others []int64) int64 {
	w := e.way
	usual := w.usualLag
	if !w.foreseen && w.matches == 0 {
		usual = m.clocks.offsetAt(e.at)
	}
	// The last lag follows a sudden change, and the usual one averages the jitter out.
	misfit := func(own *entry, other int64) time.Duration {
		lag := m.sides[there].entry(other).at - own.at
		if (w.lastLag-usual).Abs() > jitterSpreads*w.spread && w.matches > 0 {
			return min((lag - usual).Abs(), (lag - w.lastLag).Abs())
		}
		return (lag - usual).Abs()
	}
	best := slices.MinFunc(others, func(a, b int64) int { return cmp.Or(cmp.Compare(misfit(e, a), misfit(e, b)), cmp.Compare(a, b)) })
	if misfit(e, best) > max(worstMisfit, 2*jitterSpreads*w.spread) {
		return 0
	}
	if len(later) == 0 {
		return best
	}
	rival := slices.MinFunc(later, func(a, b *entry) int { return cmp.Compare(misfit(a, best), misfit(b, best)) })
	if misfit(rival, best) >= misfit(e, best) {
		return best
	}
	// Within the jitter either could be right, so both get a match if there are enough.
	jitter := jitterSpreads * w.spread
	rivalHasAnother := slices.ContainsFunc(others, func(other int64) bool { return other != best && misfit(rival, other) <= jitter })
	if misfit(e, best) <= jitter && rivalHasAnother {
		return best
	}
	return 0
}

// lags tells whether any two matches took different times.
type lags struct {
	count  int64
	first  time.Duration
	differ bool
}

func (l *lags) add(lag time.Duration) {
	if l.count == 0 {
		l.first = lag
	}
	l.count++
	l.differ = l.differ || lag != l.first
}

func (w *matching) addLag(lag time.Duration) {
	w.matches++
	w.lastLag = lag
	weight := time.Duration(min(w.matches, smoothing))
	if w.matches > 1 {
		w.spread += ((lag - w.usualLag).Abs() - w.spread) / weight
	}
	w.usualLag += (lag - w.usualLag) / weight
}

// noteOrder marks the matches that are in one order here and in another there.
func (m *Matcher) noteOrder(serial int64) {
	own := m.sides[here]
	e := own.entry(serial)
	w := e.way
	e.overtakes = e.match < w.furthest
	w.furthest = max(w.furthest, e.match)
	for len(w.inOrder) > 0 {
		before := own.entry(w.inOrder[len(w.inOrder)-1])
		if before == nil || before.match < e.match {
			break
		}
		before.overtaken = true
		w.inOrder = w.inOrder[:len(w.inOrder)-1]
	}
	if len(w.inOrder) == maxOvertaken {
		w.inOrder = slices.Delete(w.inOrder, 0, maxOvertaken/2)
	}
	w.inOrder = append(w.inOrder, serial)
}

// sentHere tells at which capture a way of this one starts. Outward datagrams lag
// more than those that come back, whatever the clocks say.
func (m *Matcher) sentHere(w *way) (sentHere, known bool) {
	switch {
	case w.matches > 0 && w.reverse.matches > 0:
		return w.usualLag > w.reverse.usualLag, true
	case w.matches == 0 && w.reverse.matches == 0:
		return false, false
	case w.matches == 0:
		back, known := m.sentHere(w.reverse)
		return !back, known
	case m.clocks.same || m.clocks.twoWay:
		return w.usualLag > m.clocks.offsetAt(m.now), true
	}
	// With one direction and unrelated clocks, the sender is the end that has more.
	return w.inWindow >= w.partners[0].inWindow, w.reverse.total == 0
}
