// Package load finds the jumps in traffic that delay or loss followed, and says
// who sent what in them.
package load

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
)

const (
	// headerBytes is what IPv4 and UDP add to a payload, and moreForIPv6 what IPv6 adds to that.
	headerBytes = 28
	moreForIPv6 = 20

	// The usual rate is the mean over the first smoothing periods, and a moving
	// average from then on. It counts after warmPeriods.
	period      = 500 * time.Millisecond
	smoothing   = 8
	warmPeriods = 2

	// A burst would fill a queue that drains at headroom times the usual rate, with
	// leastBacklog bytes and with what is usually sent in backlogTime.
	headroom     = 1.5
	leastBacklog = 2400
	backlogTime  = 250 * time.Millisecond
	// It ends when that queue has not grown for burstQuiet. After longestBurst it is the new normal.
	burstQuiet   = 500 * time.Millisecond
	longestBurst = 20 * time.Second
)

// Meter follows the traffic of one session.
type Meter struct {
	Ledger *ledger.Ledger
	Link   *delivery.Link

	flows [2]flow
}

// flow is one direction.
type flow struct {
	// usual is in bytes a second, and usualSize in bytes a packet.
	usual, usualSize float64
	periods          int
	periodStart      time.Duration
	// bytes and packets are those of the present period.
	bytes, packets int64

	last time.Duration
	// backlog is what the queue holds, and rise the traffic since it was last empty.
	backlog float64
	rise    rise

	// latest is the last burst, which may still go on.
	latest *burst
	// calm has the fates of the packets outside bursts.
	calm fates
}

// rise is the traffic since some moment.
type rise struct {
	first ledger.Moment
	bytes int64
	tally tally
}

// KnowsUsual reports whether there is a usual rate to compare with.
func (m *Meter) KnowsUsual() bool { return max(m.flows[0].periods, m.flows[1].periods) >= warmPeriods }

func (m *Meter) onWire(payload int) int64 {
	if m.Ledger.Server.Addr().Is4() {
		return int64(payload + headerBytes)
	}
	return int64(payload + headerBytes + moreForIPv6)
}

// Add takes a packet, before its events.
func (m *Meter) Add(dir decode.Direction, packet *decode.Packet, payload int, at ledger.Moment) {
	f := &m.flows[dir]
	now, size := m.Ledger.Now, m.onWire(payload)
	if f.latest.goesOn() {
		m.endIfOver(dir, false)
	}
	if !f.latest.goesOn() {
		f.learn(size, now)
	}
	if f.periods < warmPeriods || m.Ledger.CoarseStep > 0 {
		return
	}

	f.backlog -= headroom * f.usual * (now - f.last).Seconds()
	f.last = now
	if f.backlog <= 0 {
		f.backlog = 0
		if !f.latest.goesOn() {
			f.rise = rise{first: at}
		}
	}
	f.backlog += float64(size)
	f.rise.bytes += size
	f.rise.tally.addPacket(packet, size, float64(size) > 2*f.usualSize)

	switch {
	case f.latest.goesOn():
		f.latest.add(f, at)
	case f.backlog >= max(leastBacklog, f.usual*backlogTime.Seconds()):
		f.latest = m.begin(dir, at)
		// The period holds the start of the burst.
		f.packets = 0
	}
}

// AddEvent takes the first copy of an event.
func (m *Meter) AddEvent(dir decode.Direction, name string) {
	f := &m.flows[dir]
	f.rise.tally.addEvent(name)
	if b := f.latest; b.goesOn() && b.bytes == f.rise.bytes {
		// The packet that carries it is the last of the burst so far.
		b.tally.addEvent(name)
	}
}

func (f *flow) learn(size int64, now time.Duration) {
	if length := now - f.periodStart; f.packets > 0 && length >= period {
		f.periods++
		weight := 1 / float64(min(f.periods, smoothing))
		if f.periods == warmPeriods {
			// The first period holds the handshake.
			weight = 1
		}
		f.usual += weight * (float64(f.bytes)/length.Seconds() - f.usual)
		f.usualSize += weight * (float64(f.bytes)/float64(f.packets) - f.usualSize)
		f.packets = 0
	}
	if f.packets == 0 {
		f.periodStart = now
		f.bytes = 0
	}
	f.bytes += size
	f.packets++
}

// AddFate takes the packets as they settle.
func (m *Meter) AddFate(dir decode.Direction, slot *delivery.Slot) {
	f := &m.flows[dir]
	if b := f.latest; b != nil && b.holds(slot.Due) {
		b.addFate(slot, m.onWire(int(slot.Size)))
		return
	}
	f.calm.add(slot)
}

// Settle ends the bursts that are over, or all if force is set.
func (m *Meter) Settle(force bool) {
	for dir := range m.flows {
		if m.flows[dir].latest.goesOn() {
			m.endIfOver(decode.Direction(dir), force)
		}
	}
}

func (m *Meter) endIfOver(dir decode.Direction, force bool) {
	f := &m.flows[dir]
	b := f.latest
	tooLong := b.finding.End-b.finding.Start >= longestBurst
	if !force && !tooLong && m.Ledger.Now-b.finding.End < burstQuiet {
		return
	}
	b.ended = true
	f.backlog = 0
	f.rise = rise{}
	if tooLong {
		f.usual = b.rate()
	}
	b.measure()
	if dir == decode.ClientToServer && b.finding.Burst.Events > 0 {
		m.Ledger.TellFlood(b.finding)
	}
}
