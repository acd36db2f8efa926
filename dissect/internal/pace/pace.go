// Package pace follows the ticks of both ends against the capture's time. It
// reports a server that stalls or runs slow, and a client whose clock drifts.
//
// A path that holds packets back makes their sender look stalled or slow too.
// The acks tell the two apart: a packet that waited on the path carries an old
// ack, and one that was sent late carries a fresh one.
package pace

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
)

const (
	// window is the time over which a pace is measured once.
	window = time.Second
	// smoothing is the weight of the past in a running mean.
	smoothing = 16
	// warmBeats snapshots must have come before their rhythm counts as known.
	warmBeats = 10
	// leastDelay is the shortest hold-up that is reported, however short the ticks are.
	leastDelay = 75 * time.Millisecond
	// jitterFactor times the jitter is more than the jitter itself ever adds up to.
	jitterFactor = 6
)

// Counts is what could be judged on a connection, over all its sessions.
type Counts struct {
	// Beats counts the snapshots with a new tick, and Judged those that could be timed.
	Beats, Judged int64
	// Windows counts the seconds in which the two ends' clocks were compared.
	Windows int64
	// Holes is the time in which the capture missed the packets of both ends.
	Holes time.Duration
	// HasRate says that the server's usual tick rate became known.
	HasRate bool
}

// Config is what a tracker works with.
type Config struct {
	Ledger *ledger.Ledger
	Counts *Counts
	// Numbered says that packets have sequences, which reveal the absent ones.
	Numbered bool
	// StepsByClock says that the server's last input follows its own clock.
	StepsByClock bool
	// Half returns the usual time until a packet's ack passes the capture point, or -1.
	Half func(decode.Direction) time.Duration
}

// Beat is a snapshot, as far as its timing goes.
type Beat struct {
	At           ledger.Moment
	Tick         int64
	LastInput    decode.InputID
	HasLastInput bool
	// AfterLoss says that its ack denies the packets just before the one that it names.
	AfterLoss bool
}

// Tracker follows one session.
type Tracker struct {
	Config
	// stated is the length of an input tick as the game states it, or 0.
	stated time.Duration

	// packets follows the sequences of each direction, and inputs the client's input ticks.
	packets [2]echo
	inputs  echo
	epoch   int
	// heard is the last packet of either end, and holeEnd the first one after the latest hole.
	heard, holeEnd time.Duration

	last              Beat
	snapshots, client rhythm
	between           between
	rate              tickRate

	// echoJitter is how much the age of the server's echo changes from one snapshot to the next.
	echoJitter time.Duration

	stalls stalls
	slow   slowness
	drift  drift
}

// SetTickRate takes the number of input ticks in a second.
func (t *Tracker) SetTickRate(rate float64) {
	if rate > 0 {
		t.stated = time.Duration(float64(time.Second) / rate)
	}
}

// AddPacket takes any packet. seq counts only if numbered is set. It reports
// whether the packet is known to follow on the one captured before it.
func (t *Tracker) AddPacket(dir decode.Direction, at time.Duration, seq int64, numbered bool) (follows bool) {
	if dir == decode.ClientToServer {
		t.between.addClientPacket(at, &t.snapshots)
		t.client.add(at)
	} else {
		t.between.addServerPacket(at)
	}
	sequence := &t.packets[dir]
	follows = numbered && seq == sequence.sent+1
	if pause := at - t.heard; !follows && t.snapshots.count > warmBeats && pause > t.tolerance() {
		t.Counts.Holes += pause
		t.holeEnd = at
	}
	t.heard = at
	if !numbered {
		return false
	}
	if dir == decode.ServerToClient && sequence.hasSent {
		t.between.absent += max(seq-sequence.sent-1, 0)
	}
	sequence.send(seq, at)
	return follows
}

// HoleBetween reports whether the latest hole in the capture lies between two times.
func (t *Tracker) HoleBetween(from, to time.Duration) bool {
	return t.holeEnd > from && t.holeEnd <= to
}

// LacksPackets reports whether packets of the server's are absent since the last snapshot.
func (t *Tracker) LacksPackets() bool { return t.between.absent > 0 }

// AddAck takes the newest sequence of a direction that its receiver has.
func (t *Tracker) AddAck(dir decode.Direction, seq int64) { t.packets[dir].confirm(seq) }

// AddInput takes the newest input of a packet.
func (t *Tracker) AddInput(id decode.InputID, at ledger.Moment) {
	if id.Epoch > t.epoch {
		t.epoch = id.Epoch
		t.inputs = echo{}
		t.Interrupt()
	}
	isNew := id.Epoch == t.epoch && (!t.inputs.hasSent || id.Tick > t.inputs.sent)
	if isNew {
		t.inputs.send(id.Tick, at.Time)
		t.watchDrift(id.Tick, at)
	}
}

// Interrupt notes that the game is not in play, so that the server owes no ticks.
func (t *Tracker) Interrupt() {
	t.last = Beat{}
	t.snapshots = rhythm{}
	t.rate = tickRate{}
	t.stalls.suspect = nil
	t.slow = slowness{}
	t.drift.restart()
}

// AddBeat takes a snapshot, after its packet.
func (t *Tracker) AddBeat(beat *Beat) {
	if beat.HasLastInput && beat.LastInput.Epoch == t.epoch {
		t.inputs.confirm(beat.LastInput.Tick)
	}
	if t.snapshots.count > 0 && beat.Tick <= t.last.Tick {
		// Older ticks that keep coming are not reordered: the server counts afresh.
		if beat.Tick < t.last.Tick && beat.At.Time-t.last.At.Time > window {
			t.Interrupt()
		}
		return
	}
	t.Counts.Beats++
	timed := t.Ledger.CoarseStep == 0 && t.serverEcho().known()
	if timed {
		t.Counts.Judged++
	}
	if timed && t.snapshots.count > warmBeats {
		t.judge(beat)
	}
	t.snapshots.add(beat.At.Time)
	t.addEchoJitter()
	t.last = *beat
	t.between = between{serverHeard: beat.At.Time, sent: t.serverEcho().sent, behind: t.serverEcho().behind()}
}

func (t *Tracker) judge(beat *Beat) {
	if t.stalls.suspect != nil {
		t.reconsiderStall(beat)
	}
	overdue := beat.At.Time - t.last.At.Time - t.snapshots.interval
	if overdue > t.tolerance() {
		// One long gap says nothing about the pace on either side of it.
		t.watchStall(beat, overdue)
		t.rate.skip()
		t.drift.addGap(t.fellBehind(beat) > t.tolerance()/2)
		return
	}
	t.measureRate(beat)
	if t.rate.period > 0 {
		t.Counts.HasRate = true
		t.watchSlowness(beat)
		t.drift.addBeat(beat, t.rate.period)
	}
}

func (t *Tracker) addEchoJitter() {
	if t.snapshots.count == 1 {
		return
	}
	echo := t.serverEcho()
	change := ticksTime(echo.behind()-t.between.behind, echo.unit()).Abs()
	t.echoJitter += (change - t.echoJitter) / time.Duration(min(t.snapshots.count-1, 4*smoothing))
}

// tolerance is the longest hold-up of a snapshot that is still ordinary.
func (t *Tracker) tolerance() time.Duration {
	return max(leastDelay, 2*t.snapshots.interval, jitterFactor*t.snapshots.jitter)
}

// fellBehind returns how much longer the ticks since the last snapshot took than they should.
func (t *Tracker) fellBehind(beat *Beat) time.Duration {
	return beat.At.Time - t.last.At.Time - ticksTime(beat.Tick-t.last.Tick, t.rate.period)
}

// serverEcho returns the best sign of what the server has received.
func (t *Tracker) serverEcho() *echo {
	if acks := &t.packets[decode.ClientToServer]; acks.known() {
		return acks
	}
	return &t.inputs
}

// Interval returns the usual time between snapshots.
func (t *Tracker) Interval() time.Duration { return t.snapshots.interval }

// Jitter returns the mean deviation from [Tracker.Interval].
func (t *Tracker) Jitter() time.Duration { return t.snapshots.jitter }

// InputTick returns the length of an input tick, or 0 if it is not known.
func (t *Tracker) InputTick() time.Duration {
	if t.stated > 0 {
		return t.stated
	}
	return t.inputs.unit()
}

// ticksTime multiplies without overflow, whatever ticks a packet claims.
func ticksTime(ticks int64, period time.Duration) time.Duration {
	const longest = float64(1000 * time.Hour)
	return time.Duration(max(min(float64(ticks)*float64(period), longest), -longest))
}

// near reports whether a is within a share of b.
func near(a, b time.Duration, share float64) bool {
	return float64((a - b).Abs()) <= share*float64(b)
}
