// Package seconds counts a connection's figures second by second. An analysis adds
// to the tally wherever it adds to the connection's totals, so that the two agree.
package seconds

import (
	"math"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/deque"
)

const (
	// settleTime outlasts the wait for an ack, and the verdicts that follow from it.
	settleTime = 20 * time.Second
	// longestHold bounds the wait for a silent end, whose lost packets show only when it is heard again.
	longestHold = 150 * time.Second
	// releaseInterval spreads the cost of summing up the connection over several seconds.
	releaseInterval = 5 * time.Second
)

// Tally holds the seconds that may still change. Adding to a nil tally does nothing.
type Tally struct {
	// open has only the seconds in which something happened, in order.
	open deque.Deque[second]
	// next is the start of the first second that has not been released.
	next time.Duration
	// first and last are the times of the connection's datagrams, and heard that of each end's last.
	first, last time.Duration
	heard       [2]time.Duration
	started     bool
	nextRelease time.Duration
}

type second struct {
	start time.Duration
	frame int64
	// bothHeard is the time up to which both ends had been heard when this second began.
	bothHeard time.Duration

	traffic     [2]counts
	roundTrips  samples
	variations  samples
	clientSide  time.Duration
	margins     samples
	late        int64
	corrections record.Corrections
}

// counts are those of one direction.
type counts struct {
	packets, bytes, wireBytes int64
	fates                     record.PacketCounts
	messages                  record.MessageCounts
	pathSent, pathLost        int64
}

type samples struct {
	count            int64
	sum, least, most time.Duration
}

func (s *samples) add(value time.Duration) {
	if s.count == 0 {
		s.least, s.most = value, value
	}
	s.count++
	s.sum += value
	s.least, s.most = min(s.least, value), max(s.most, value)
}

func (s *samples) mean() time.Duration { return s.sum / time.Duration(max(s.count, 1)) }

// startOf rounds down, also before the capture's first frame.
func startOf(at time.Duration) time.Duration {
	start := at.Truncate(time.Second)
	if start > at {
		start -= time.Second
	}
	return start
}

// at returns the second of a time. What comes too late for its own second goes to
// the oldest that is left, so that the sums still hold.
func (t *Tally) at(when time.Duration) *second {
	start := max(startOf(min(when, t.last)), t.next)
	if t.open.Len() > 0 && t.open.Back().start == start {
		return t.open.Back()
	}
	place := t.open.Search(func(s *second) bool { return s.start >= start })
	if place == t.open.Len() || t.open.At(place).start != start {
		*t.open.Insert(place) = second{start: start, bothHeard: min(t.heard[0], t.heard[1], start)}
	}
	return t.open.At(place)
}

// Advance takes each datagram's frame and time, before anything is counted of it.
func (t *Tally) Advance(dir decode.Direction, frame int64, now time.Duration) {
	if !t.started {
		*t = Tally{next: startOf(now), first: now, last: now, heard: [2]time.Duration{now, now}, started: true}
	}
	t.last = max(t.last, now)
	if s := t.at(now); s.frame == 0 {
		s.frame = frame
	}
	t.heard[dir] = t.last
}

// AddPacket counts a captured packet.
func (t *Tally) AddPacket(dir decode.Direction, datagram *decode.Datagram) {
	if t == nil {
		return
	}
	c := &t.at(datagram.Elapsed).traffic[dir]
	c.packets++
	c.bytes += int64(datagram.Length)
	c.wireBytes += int64(datagram.WireLength)
}

// AddFate counts a numbered packet at the time when it passed, or should have.
func (t *Tally) AddFate(dir decode.Direction, at time.Duration, fate record.PacketFate, captureFault bool) {
	if t == nil {
		return
	}
	fates := &t.at(at).traffic[dir].fates
	fates.Add(fate)
	if captureFault {
		fates.CaptureFault++
	}
}

// AddMessage counts a numbered message that is in the capture.
func (t *Tally) AddMessage(dir decode.Direction, at time.Duration) {
	if t != nil {
		t.at(at).traffic[dir].messages.Captured++
	}
}

// AddMissingMessages spreads a gap in the messages' numbers evenly from one time to another.
func (t *Tally) AddMissingMessages(dir decode.Direction, first, last time.Duration, count int64) {
	if t == nil {
		return
	}
	step := (last - first) / time.Duration(max(count-1, 1))
	at := first
	for count > 0 {
		inSecond := count
		if step > 0 {
			left := startOf(at) + time.Second - at
			inSecond = min(count, int64((left+step-1)/step))
		}
		t.at(at).traffic[dir].messages.Missing += inSecond
		at += step * time.Duration(inSecond)
		count -= inSecond
	}
}

// AddSighting counts what the capture at the other end shows of a datagram.
func (t *Tally) AddSighting(dir decode.Direction, at time.Duration, sighting *decode.Sighting) {
	if t == nil {
		return
	}
	s := t.at(at)
	own, back := &s.traffic[dir], &s.traffic[dir.Reverse()]
	lost := int64(sighting.LostBefore)
	if sighting.Lost {
		lost++
	}
	own.pathLost += lost
	own.pathSent += lost
	if sighting.Frame != 0 {
		own.pathSent++
	}
	back.pathLost += int64(sighting.LostBack)
	back.pathSent += int64(sighting.LostBack)
}

// AddRoundTrip counts a sample, and the part of it that lies towards the client.
func (t *Tally) AddRoundTrip(at, sample, clientSide time.Duration) {
	if t == nil {
		return
	}
	s := t.at(at)
	s.roundTrips.add(sample)
	s.clientSide += clientSide
}

// AddVariation counts the difference between a round trip and the one before.
func (t *Tally) AddVariation(at, difference time.Duration) {
	if t != nil {
		t.at(at).variations.add(difference.Abs())
	}
}

// AddMargin counts an input's margin or wait, at the time of its first copy.
func (t *Tally) AddMargin(at, margin time.Duration) {
	if t != nil {
		t.at(at).margins.add(margin)
	}
}

// AddLateInput counts an input that missed its tick.
func (t *Tally) AddLateInput(at time.Duration) {
	if t != nil {
		t.at(at).late++
	}
}

// AddPrediction counts a prediction that was compared with the server's state.
func (t *Tally) AddPrediction(at time.Duration) {
	if t != nil {
		t.at(at).corrections.Checked++
	}
}

// AddCorrection counts a prediction that was off.
func (t *Tally) AddCorrection(at time.Duration, distance float64, explained bool) {
	if t == nil {
		return
	}
	c := &t.at(at).corrections
	c.Count++
	c.MaxDistance = max(c.MaxDistance, min(distance, math.MaxFloat64))
	if explained {
		c.Explained++
	}
}
