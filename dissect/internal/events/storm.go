package events

import (
	"fmt"
	"time"

	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// A storm has stormEvents that are sent stormSends times each on average, and they are most of the events.
	stormEvents = 10
	stormSends  = 2.5
	// A library resends too soon until it has measured the round trip, which takes less than stormTime.
	stormTime  = 3 * time.Second
	stormQuiet = 10 * time.Second
)

// storm is the events that were resent before an ack could have come.
type storm struct {
	finding *ledger.Finding
	// events counts all since the first, the others included.
	events int64
	// needless counts the copies beyond one that were not lost, and needlessBits their size.
	sends, needless, needlessBits int64
	// unsized says that the size of some is not known.
	unsized              bool
	intervals, roundTrip time.Duration
}

// watchResends takes each event as it settles.
func (t *Tracker) watchResends(e *event) {
	if t.traits.RepeatsEvents {
		return
	}
	if t.storm != nil {
		t.storm.events++
	}
	// A timer that is set to the round trip fires a little early now and then.
	roundTrip := t.roundTrip.Usual()
	soonestAck := roundTrip*2/3 - t.roundTrip.Jitter()
	needless := int64(e.sends - 1 - e.lostCopies)
	if e.firstResend <= 0 || e.firstResend >= soonestAck || needless <= 0 || e.stalled {
		return
	}
	if t.storm == nil || !t.storm.finding.Continues(e.first.Time) {
		t.storm = &storm{finding: t.ledger.Open(record.KindResendStorm, e.first, stormQuiet), events: 1}
		t.storm.finding.Dir = new(t.dir)
		t.storm.finding.Word = t.storm.describe
	}
	s, f := t.storm, t.storm.finding
	f.Extend(e.last)
	f.Count++
	s.sends += int64(e.sends)
	s.needless += needless
	s.needlessBits += needless * int64(e.bits)
	s.unsized = s.unsized || e.bits == 0
	s.intervals += e.firstResend
	s.roundTrip = roundTrip
	f.Expected, f.Actual = new(words.Milliseconds(roundTrip)), new(words.Milliseconds(s.interval()))
	lasting := f.Count >= stormEvents && f.End-f.Start >= stormTime
	f.Draft = !lasting || 2*f.Count < s.events || s.meanSends() < stormSends
}

func (s *storm) interval() time.Duration { return s.intervals / time.Duration(s.finding.Count) }

func (s *storm) meanSends() float64 { return float64(s.sends) / float64(s.finding.Count) }

func (s *storm) describe() string {
	f := s.finding
	size := ""
	if !s.unsized {
		size = " (" + words.Bytes(s.needlessBits/8) + ")"
	}
	return fmt.Sprintf("The %s resends events after %s, though an ack takes %s: %d events were sent %.1f times each, and %d copies%s were needless.",
		words.Sender(*f.Dir), words.Duration(s.interval()), words.Duration(s.roundTrip), f.Count, s.meanSends(), s.needless, size)
}
