// Package otherend matches a capture with one from the other end of the path, by
// the bytes of their datagrams. That shows which were lost and how long each
// took, for any protocol, through NAT and whatever the two clocks say.
//
// Both captures stream through a window of some seconds. In it, four cursors follow
// each other: one pairs the flows, one matches the datagrams, one counts what the
// other end sent in vain, and the last hands out the verdicts.
package otherend

import (
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// A datagram that takes longer than longestDelay counts as lost.
	longestDelay = 4 * time.Second
	// The cursors run so far ahead of the verdicts.
	lossLead  = 500 * time.Millisecond
	matchLead = lossLead + longestDelay + time.Second
	voteLead  = matchLead + 3*time.Second
	readLead  = voteLead + longestDelay
	// They move on by a step at a time, so that each works on a run of entries.
	step = 50 * time.Millisecond
	// A capture that missed a datagram may have missed others within blindReach.
	blindReach = 50 * time.Millisecond
)

// Source gives the datagrams of a capture, and [io.EOF] at its end.
type Source interface {
	Next(datagram *decode.Datagram) error
	io.Closer
}

// Opener opens a capture at its start. It is called several times.
type Opener func() (Source, error)

func openBoth(open [2]Opener) (sources [2]Source, err error) {
	if sources[here], err = open[here](); err != nil {
		return sources, err
	}
	if sources[there], err = open[there](); err != nil {
		_ = sources[here].Close()
	}
	return sources, err
}

func closeBoth(sources [2]Source) {
	for _, source := range sources {
		_ = source.Close() // They are only read.
	}
}

// Matcher gives the sighting of each datagram of one capture in the other.
type Matcher struct {
	sides  [2]*side
	clocks clocks
	lags   lags
	paired bool

	// now is the time of the datagram whose verdict is due. The cursors are the
	// serials done so far: counted is in the other capture, and the rest in this one.
	now                             time.Duration
	voted, matched, counted, judged int64
	// nextStep is the time up to which the cursors have their leads.
	nextStep time.Duration

	// These are storage for candidates.
	ownAlike   []*entry
	otherAlike []int64
}

// New lines up a capture with that of the other end. sameClock says that their clocks agree.
func New(own, other Opener, sameClock bool) (*Matcher, error) {
	open := [2]Opener{own, other}
	aligned, err := align(open, math.MaxInt)
	if err != nil {
		return nil, err
	}
	sources, err := openBoth(open)
	if err != nil {
		return nil, err
	}
	m := &Matcher{sides: [2]*side{newSide(sources[here], aligned.prefix), newSide(sources[there], aligned.prefix)}}
	m.clocks.offset = aligned.offset.Seconds()
	err = errors.Join(m.sides[here].readUntil(math.MinInt64, 1), m.sides[there].readUntil(math.MinInt64, 1))
	if err == nil && sameClock {
		err = m.takeClocksAsSame()
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func (m *Matcher) takeClocksAsSame() error {
	if apart, _ := m.Clocks(); apart.Abs() > longestDelay {
		return fmt.Errorf("the captures' clocks are %s apart, so they are not the same", words.Duration(apart.Abs()))
	}
	m.clocks = clocks{same: true, offset: m.sides[here].start.Sub(m.sides[there].start).Seconds()}
	return nil
}

// Clocks returns how far the other capture's clock is ahead by now, and by what share it runs faster.
func (m *Matcher) Clocks() (ahead time.Duration, drift float64) {
	return m.clocks.offsetAt(m.now) + m.sides[there].start.Sub(m.sides[here].start), m.clocks.drift
}

// Paired reports whether any flow has been found in both captures.
func (m *Matcher) Paired() bool { return m.paired }

// SamePlace reports whether no datagram took any time from one capture to the other, as in a copy.
func (m *Matcher) SamePlace() bool {
	const enough = 20
	return m.lags.count >= enough && !m.lags.differ
}

// Overlap returns the part of this capture that the other covers, once this one has been read.
// whole says that it lacks no more than datagrams can be in flight.
func (m *Matcher) Overlap() (from, to time.Duration, whole bool) {
	own, other := m.sides[here], m.sides[there]
	from = max(own.first, other.first-m.clocks.offsetAt(own.first))
	to = min(own.latest, other.latest-m.clocks.offsetAt(own.latest))
	return from, to, from-own.first <= longestDelay && own.latest-to <= longestDelay
}

// Close closes the captures.
func (m *Matcher) Close() {
	for _, s := range m.sides {
		s.source.close()
	}
}

// Next returns the sighting of this capture's next datagram.
func (m *Matcher) Next() (decode.Sighting, error) {
	own := m.sides[here]
	m.judged++
	if err := own.readUntil(math.MinInt64, m.judged); err != nil || own.count() < m.judged {
		return decode.Sighting{}, err
	}
	m.now = max(m.now, own.entry(m.judged).at)
	if m.now >= m.nextStep || m.judged > m.matched {
		if err := m.advance(); err != nil {
			return decode.Sighting{}, err
		}
	}
	return m.verdict(m.judged), nil
}

// advance moves the cursors to their leads.
func (m *Matcher) advance() error {
	own, other := m.sides[here], m.sides[there]
	m.nextStep = m.now + step
	if err := own.readUntil(m.nextStep+readLead, 0); err != nil {
		return err
	}
	otherNow := m.now + m.clocks.offsetAt(m.now)
	// The other capture may have begun long before, so it is dropped as it is read.
	for !other.ended && other.latest <= otherNow+step+readLead && other.entries.Len() < maxEntries {
		if err := other.readUntil(min(other.latest+time.Second, otherNow+step+readLead), 0); err != nil {
			return err
		}
		m.forget(otherNow)
	}

	due := func(s *side, serial int64, until time.Duration) bool {
		return serial <= s.count() && (s.entry(serial).at <= until || (s == own && serial <= m.judged))
	}
	for due(own, m.voted+1, m.nextStep+voteLead) {
		m.voted++
		if m.voted%prefetchEntries == 0 {
			other.prefetch(own, m.voted)
		}
		m.vote(m.voted)
	}
	for m.matched < m.voted && due(own, m.matched+1, m.nextStep+matchLead) {
		m.matched++
		if m.matched%prefetchEntries == 0 {
			other.prefetch(own, m.matched)
		}
		m.match(m.matched)
	}
	m.clocks.fit(m.now)
	for due(other, m.counted+1, otherNow+step+lossLead) {
		m.counted++
		m.countLoss(m.counted)
	}
	m.forget(otherNow)
	return nil
}

func (m *Matcher) forget(otherNow time.Duration) {
	own, other := m.sides[here], m.sides[there]
	own.dropBefore(m.now-longestDelay-time.Second, m.judged)
	other.dropBefore(otherNow-longestDelay-time.Second, other.count())
	m.counted = max(m.counted, other.dropped)
}
