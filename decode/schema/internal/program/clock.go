package program

import "github.com/tickscope/tickscope/decode"

const (
	// paceWindow is about how many packets the pace of ticks is measured over.
	paceWindow = 256
	// A sequence that leaps further than longestOutage is damaged or has started again.
	longestOutage = 1 << 13
)

// clock widens the ticks of one direction. An outage can outlast half the range
// of a narrow tick, so it reckons from the sequence how many went by unseen.
type clock struct {
	counter
	// last is the tick that this direction stated last.
	last     int64
	sequence counter
	// unseen counts the packets since then that the capture lacks.
	unseen int64
	// The pace is ticks over packets.
	ticks, packets int64
}

func (s *state) clock(dir decode.Direction) *clock {
	if dir == decode.ServerToClient {
		return &s.serverTick
	}
	return &s.inputTick
}

// pass takes a packet's sequence. One that comes after its tick is too late to help.
func (c *clock) pass(sequence counted, afterTick bool) {
	before := c.sequence
	step := c.sequence.advance(sequence) - before.near
	if before.width != c.sequence.width || c.width == 0 || afterTick || step > longestOutage || step < -longestOutage {
		return
	}
	c.unseen = max(0, c.unseen+step-1)
	if c.packets += step; c.packets < 0 {
		c.ticks, c.packets = 0, 0
	}
}

// tick widens a tick, and makes it the reference for the next.
func (c *clock) tick(n counted) int64 {
	if n.width > c.width {
		c.last, c.unseen, c.ticks, c.packets = c.advance(n), 0, 0, 0
		return c.last
	}
	if seen := c.packets - c.unseen - 1; c.unseen > 0 && seen > 0 {
		// Ticks may pause, so the reckoning is only used where a wrap is in question.
		if ahead := c.unseen * c.ticks / seen; ahead > int64(lowBits(n.width)/4) {
			c.near = max(c.near, c.last+ahead)
		}
	}
	tick := c.advance(n)
	c.ticks, c.last, c.unseen = c.ticks+tick-c.last, tick, 0
	if c.packets > paceWindow {
		c.ticks, c.packets = c.ticks/2, c.packets/2
	}
	return tick
}

// lastInput widens the input tick that a snapshot names. While no inputs reach
// the server, that either sticks or runs on, however far from the newest seen.
func (s *state) lastInput(n counted, full int) (int64, bool) {
	inputs := &s.inputTick
	tick, known := inputs.mention(n, full)
	if !known {
		return 0, false
	}
	width := min(n.width, inputs.width)
	if s.hasApplied && decode.Unwrap(uint64(n.value), width, s.applied) == s.applied {
		return s.applied, true
	}
	if s.hasApplied && tick > inputs.near && uint64(tick-inputs.near) <= lowBits(width)/4 {
		inputs.near = tick
	}
	s.applied, s.hasApplied = tick, true
	return tick, true
}
