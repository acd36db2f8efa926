package delivery

import (
	"math"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Paths adds up what a capture at the other end shows of both directions.
type Paths [2]path

type path struct {
	lost, reordered    int64
	least, most, total time.Duration
	delays             spread
	sameClock          bool
}

// Add takes the sighting of a datagram.
func (p *Paths) Add(dir decode.Direction, s *decode.Sighting) {
	own := &p[dir]
	own.lost += int64(s.LostBefore)
	p[dir.Reverse()].lost += int64(s.LostBack)
	if s.Lost {
		own.lost++
	}
	if s.Reordered {
		own.reordered++
	}
	if s.Frame == 0 {
		return
	}
	if own.delays.total == 0 {
		own.least = s.Delay
	}
	own.least = min(own.least, s.Delay)
	own.most = max(own.most, s.Delay)
	own.total += s.Delay
	own.delays.add(s.Delay)
	own.sameClock = s.SameClock
}

// Record sums up a direction, or returns nil if the other capture shows nothing of it.
func (p *Paths) Record(dir decode.Direction) *record.Path {
	own := &p[dir]
	arrived := own.delays.total
	if arrived+own.lost == 0 {
		return nil
	}
	rec := &record.Path{Sent: arrived + own.lost, Lost: own.lost, Reordered: own.reordered}
	if arrived > 0 {
		rec.SplitAssumed = !own.sameClock
		rec.Delay = &record.Delay{
			Min:  words.Milliseconds(own.least),
			Mean: words.Milliseconds(own.total / time.Duration(arrived)),
			P95:  words.Milliseconds(min(max(own.delays.percentile(95), own.least), own.most)),
			Max:  words.Milliseconds(own.most),
		}
	}
	return rec
}

// otherEnd is what the capture at the other end says of a packet.
type otherEnd uint8

// A packet that spans datagrams has the worst of theirs.
const (
	notSighted otherEnd = iota
	sightedArriving
	sightedLost
)

// AddSighting takes that of a packet which has just been added.
func (l *Link) AddSighting(dir decode.Direction, slot *Slot, s *decode.Sighting) {
	switch {
	case s.Lost:
		slot.otherEnd = sightedLost
	case s.Frame != 0:
		slot.otherEnd = max(slot.otherEnd, sightedArriving)
	}
	if s.LostBefore > 0 {
		l.messages[dir].noteLoss(slot.At.Frame)
	}
	w := &l.windows[dir]
	for n := range int64(s.LostBefore) {
		before := w.slot(slot.Seq - 1 - n)
		if before == nil || before.Captured || before.absence == unread {
			return
		}
		// What looked like a hole in this capture may be an outage in both directions.
		before.absence = unexplained
		before.otherEnd = sightedLost
	}
}

// decideByOtherEnd settles a fate that no ack does.
func (s *Slot) decideByOtherEnd() {
	if s.otherEnd == sightedLost {
		s.setFate(record.PacketLostAfter, record.PacketLostBefore)
		return
	}
	s.Fate = record.PacketDelivered
	// Nothing tells in which order the receiver took it.
	s.AckedWith = math.MaxInt64
}
