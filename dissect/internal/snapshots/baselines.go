package snapshots

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
)

const (
	// A server follows the acks once it has moved its baseline on this often in a row.
	promptAdvances = 8
	// It is stuck when it has ignored the acks of leastIgnored snapshots, sent over
	// at least stuckRoundTrips.
	leastIgnored    = 10
	stuckRoundTrips = 3
	// Any other server may build on keyframes, which are at most keyframeLimit apart.
	keyframeLimit = 10 * time.Second
	// An ack that has not shown at the server after staleAck is no proof any more.
	staleAck = 5 * time.Second
)

// BaselineCounts add up over the sessions of a connection.
type BaselineCounts struct {
	// Deltas counts the snapshots that have a baseline. Judged counts those of them
	// that were sent while acks were seen to reach the server.
	Deltas, Judged int64
}

// Basis is what a snapshot builds on.
type Basis struct {
	// Full says that it has no baseline. Otherwise Tick is the baseline's, if Found.
	Full, Found bool
	Tick        int64
}

// Baselines finds a server that does not build on what its client has acked.
type Baselines struct {
	Ledger *ledger.Ledger
	Counts *BaselineCounts

	trail ackTrail
	// last is the newest snapshot, and acked the newest whose ack the server has.
	last, acked       Sent
	started, hasAcked bool
	lastWasFull       bool
	// lastSeq is that of the server's newest packet.
	lastSeq int64

	// baseline is the newest in use. oldestAge is the greatest age that one has had.
	baseline, oldestAge int64
	hasBaseline         bool
	// usualAge is the age when the baseline last moved on.
	usualAge int64
	// prompt counts the advances in a row that followed an ack at once, up to promptAdvances.
	prompt int

	hold hold
	run  run
}

// hold is the time since the baseline last moved on.
type hold struct {
	// age is that of the baseline when it was last used again, or 0.
	age int64
	// ignored counts the newer snapshots whose acks the server had, starting with first.
	ignored int64
	first   Sent
	// since is when the server first had one of those acks. After a loss, many come at once.
	since time.Duration
	// newlyTwice says that first lists an entity twice, and the snapshot before did not.
	newlyTwice bool
	// reported is how many of them a finding has counted.
	reported int64
	// fulls counts the full snapshots that no finding has counted.
	fulls int64
}

// AddServerPacket takes the unwrapped sequence of each packet of the server's.
func (b *Baselines) AddServerPacket(seq int64, at ledger.Moment) {
	if b.started && seq != b.lastSeq && seq != b.lastSeq+1 {
		b.trail.noteLoss(at.Time)
	}
	b.lastSeq = seq
}

// AddAck takes an ack of the client's. newest is its sequence, unwrapped.
func (b *Baselines) AddAck(newest int64, ack *decode.Ack, by Carrier, at ledger.Moment) {
	b.trail.ack(newest, ack, by, at.Time)
}

// Restart forgets the snapshots so far, as when the client leaves play.
func (b *Baselines) Restart() {
	if b.started {
		*b = Baselines{Ledger: b.Ledger, Counts: b.Counts}
	}
}

// Add takes a whole snapshot. roundTrip is the usual one, or 0 if that is not known.
func (b *Baselines) Add(sent *Sent, basis Basis, heard *Heard, roundTrip time.Duration) {
	if b.started && sent.Seq < b.last.Seq {
		return
	}
	if b.started && sent.Tick < b.last.Tick {
		b.Restart()
	}
	step := sent.Tick - b.last.Tick
	if basis.Found {
		b.useBaseline(basis.Tick, sent.Tick-basis.Tick)
	}
	b.takeAcks(heard, sent.At.Time)

	if !basis.Full {
		b.Counts.Deltas++
	}
	judged := b.hasAcked && sent.At.Time-b.acked.At.Time < staleAck
	switch {
	case !basis.Full && !basis.Found:
		// The baseline is not in the capture, so it may be the newest.
		b.hold = hold{}
	case !judged || !b.hasBaseline:
	case basis.Full:
		b.addFull(sent, step, roundTrip)
	default:
		b.Counts.Judged++
		b.judgeHold(sent, roundTrip)
	}
	b.trail.add(sent)
	b.last = *sent
	b.lastWasFull = basis.Full
	b.started = true
}

func (b *Baselines) useBaseline(tick, age int64) {
	b.oldestAge = max(b.oldestAge, age)
	if b.hasBaseline && tick <= b.baseline {
		b.hold.age = age
		return
	}
	switch {
	case b.prompt == promptAdvances:
	case b.hold.ignored < leastIgnored/2:
		b.prompt++
	default:
		b.prompt = 0
	}
	b.baseline = tick
	b.hasBaseline = true
	b.usualAge = age
	b.hold = hold{}
}

func (b *Baselines) takeAcks(heard *Heard, now time.Duration) {
	for {
		acked, found := b.trail.next(heard)
		if !found {
			return
		}
		if b.hasBaseline && acked.Tick > b.baseline {
			if b.hold.ignored == 0 {
				b.hold.first = acked
				b.hold.since = now
				b.hold.newlyTwice = acked.HasListedTwice && !b.acked.HasListedTwice
			}
			b.hold.ignored++
		}
		b.acked = acked
		b.hasAcked = true
	}
}

// judgeHold reports whether the baseline is stuck, and if so adds the snapshot to the finding.
func (b *Baselines) judgeHold(sent *Sent, roundTrip time.Duration) bool {
	limit := keyframeLimit
	if b.prompt == promptAdvances {
		limit = stuckRoundTrips * roundTrip
	}
	held := min(b.acked.At.Time-b.hold.first.At.Time, sent.At.Time-b.hold.since)
	if b.hold.ignored < leastIgnored || held < limit {
		return false
	}
	b.run.addStuck(b, sent, roundTrip)
	return true
}

func (b *Baselines) addFull(sent *Sent, step int64, roundTrip time.Duration) {
	b.hold.fulls++
	// The server may keep no state as old as the one acked.
	usable := sent.Tick-b.acked.Tick <= b.oldestAge
	if !usable {
		b.hold = hold{}
		return
	}
	if b.judgeHold(sent, roundTrip) {
		return
	}
	// A client may ask for a full snapshot after a loss, and gets them until it has acked one.
	wait := sent.At.Time - b.acked.At.Time
	afterLoss := b.trail.hasLoss && sent.At.Time-b.trail.lossAt <= stuckRoundTrips*max(roundTrip, wait)
	b.run.addFull(b, sent, step, afterLoss, roundTrip)
}
