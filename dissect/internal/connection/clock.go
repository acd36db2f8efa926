package connection

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream"
	"github.com/tickscope/tickscope/internal/stream/ends"
)

// ClockFault is a leap in the capture's timestamps, which has been taken out.
type ClockFault struct {
	At      ledger.Moment
	Leap    time.Duration
	Message string
}

// AddClockFault reports a fault that concerns the whole capture.
func (c *Connection) AddClockFault(fault *ClockFault) {
	f := c.Ledger.Open(record.KindCaptureClock, fault.At, 0)
	f.Actual = new(float64(fault.Leap.Milliseconds()))
	f.Message = fault.Message
}

// Due returns when the next datagram in a direction is to be expected.
func (c *Connection) Due(dir decode.Direction) time.Duration { return c.meters[dir].Due() }

// SteppedBack reports whether the next datagrams, which are the connection's, have
// a newer packet with an older timestamp. The clock then ran backwards.
func (c *Connection) SteppedBack(next []decode.Datagram) bool {
	for dir, resumed := range c.lookAhead(next) {
		if resumed.order == delivery.Follows && resumed.at < c.meters[dir].Last() {
			return true
		}
	}
	return false
}

// RunsOn reports whether the next datagrams go on as if no time had passed since
// the given one: in both directions, with no packet missing and none to catch up.
func (c *Connection) RunsOn(since time.Duration, next []decode.Datagram) bool {
	if c.session.idle() || c.stamps.step == 0 || c.stamps.step >= uselessStep {
		return false
	}
	follows := false
	for dir, resumed := range c.lookAhead(next) {
		meter := &c.meters[dir]
		span := next[len(next)-1].Elapsed - next[0].Elapsed
		catchesUp := float64(resumed.packets) > 2*meter.Rate()*span.Seconds()+2
		if resumed.packets == 0 || resumed.order == delivery.Leaps || catchesUp || !meter.IsPrompt(since) {
			return false
		}
		follows = follows || resumed.order == delivery.Follows
	}
	return follows
}

// resumption is how one direction goes on.
type resumption struct {
	packets int
	// order is that of the first packet whose numbers tell, and at its timestamp.
	order delivery.Order
	at    time.Duration
}

// lookAhead reads datagrams with a clone of the reader, so that nothing changes.
func (c *Connection) lookAhead(next []decode.Datagram) (resumed [2]resumption) {
	reader := c.reader.Clone()
	var packet decode.Packet
	for i := range next {
		dir := ends.Direction(&next[i], c.config.Server)
		reading := reader.Read(dir, &next[i], &packet, nil)
		if reading.Restarts {
			return [2]resumption{}
		}
		if reading.Outcome != stream.Decoded {
			continue
		}
		r := &resumed[dir]
		r.packets++
		if r.order != delivery.Unordered {
			continue
		}
		r.at = next[i].Elapsed
		const mostLost = 2
		r.order = c.session.orderOf(dir, &reading, &packet, 1+mostLost)
	}
	return resumed
}

// orderOf places a packet that is read ahead, by its sequence or else by its messages' numbers.
func (s *session) orderOf(dir decode.Direction, reading *stream.Reading, packet *decode.Packet, reach int64) delivery.Order {
	if s.numbered() && reading.HasSeq {
		return s.link.OrderOf(dir, reading.Seq, reach)
	}
	return s.link.OrderOfCounts(dir, packet.Counts, reach)
}
