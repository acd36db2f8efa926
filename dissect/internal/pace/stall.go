package pace

import (
	"fmt"
	"time"

	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// stallQuiet is the time without a further stall that ends a finding.
	stallQuiet = time.Second
	// After a gap of longGap intervals, even the second of the snapshots that the
	// path held back has a clearly old ack.
	longGap = 6
	// A stall must last echoFactor times the jitter in the age of the server's echo.
	echoFactor = 8
)

// between is what has happened since the last snapshot.
type between struct {
	// absent counts the server's packets that are not in the capture.
	absent int64
	// serverSilence is the server's longest pause, and serverHeard its last packet.
	serverSilence, serverHeard time.Duration
	// clientHeard is the client's first packet since the next snapshot was due, or 0.
	clientHeard time.Duration
	// sent and behind are those of the server's echo at the snapshot.
	sent, behind int64
}

func (b *between) addServerPacket(at time.Duration) {
	b.serverSilence = max(b.serverSilence, at-b.serverHeard)
	b.serverHeard = at
}

func (b *between) addClientPacket(at time.Duration, snapshots *rhythm) {
	if b.clientHeard == 0 && at > snapshots.last+snapshots.longest() {
		b.clientHeard = at
	}
}

// gap is a pause in the snapshots that loss does not explain.
type gap struct {
	from, to Beat
	length   time.Duration
	// caughtUp says that the ticks were back on time at its end.
	caughtUp bool
	// The server's echo is fresh if it is no further behind than this.
	freshBehind int64
}

// stalls makes the server_stall findings.
type stalls struct {
	// suspect is a gap that the next snapshot will decide on, or nil.
	suspect *gap
	run     *ledger.Finding
	// from and to bound the latest stall.
	from, to time.Duration
	longest  gap
}

// watchStall takes a snapshot that is overdue.
func (t *Tracker) watchStall(beat *Beat, overdue time.Duration) {
	b := &t.between
	length := overdue - ticksTime(b.absent, t.snapshots.interval)
	ticksStood := t.rate.period > 0 && t.fellBehind(beat) > t.tolerance()
	if !t.Numbered {
		// The gap may be loss, but for the time that the ticks do not account for.
		length = min(length, t.fellBehind(beat))
	}
	serverStood := ticksStood || (t.Numbered && 2*b.serverSilence > overdue)
	// If the capture or its clock stood still, the client's packets pause too.
	captureRan := b.clientHeard > 0 && b.clientHeard < beat.At.Time-t.snapshots.longest()
	// Some servers send only in answer to a packet, and so fall silent in an outage.
	if length <= t.tolerance() || 2*length < overdue || !serverStood || !captureRan || beat.AfterLoss {
		return
	}

	// On a jittery path, the echo after a short gap can be fresh by chance.
	if length <= echoFactor*t.echoJitter {
		return
	}

	echo := t.serverEcho()
	g := gap{
		from: t.last, to: *beat, length: length,
		caughtUp:    t.rate.period > 0 && !ticksStood,
		freshBehind: b.behind + (echo.sent-b.sent)/3,
	}
	switch {
	case echo.sent == b.sent:
	case echo.behind() <= g.freshBehind:
		t.reportStall(&g)
	case length >= longGap*t.snapshots.interval:
		// The server may have sent this snapshot before it read its socket again.
		t.stalls.suspect = new(g)
	}
}

// reconsiderStall takes the second snapshot after a gap.
func (t *Tracker) reconsiderStall(beat *Beat) {
	g := t.stalls.suspect
	t.stalls.suspect = nil
	// If packets are absent, the path may have dropped the rest of what it held.
	follows := t.Numbered && t.between.absent == 0
	if follows && t.serverEcho().behind() <= g.freshBehind {
		g.to.LastInput = beat.LastInput
		t.reportStall(g)
	}
}

func (t *Tracker) reportStall(g *gap) {
	s := &t.stalls
	if !s.run.Continues(g.from.At.Time) {
		s.run = t.Ledger.Open(record.KindServerStall, g.from.At, stallQuiet)
		s.run.ServerTick = new(g.from.Tick + 1)
		s.run.Inferred = true
		s.longest = gap{}
	}
	if g.length > s.longest.length {
		s.longest = *g
	}
	s.from, s.to = g.from.At.Time, g.to.At.Time
	t.drift.restart()

	f := s.run
	f.Extend(g.to.At)
	f.Count++
	f.EndServerTick = new(g.to.Tick)
	f.Actual = new(words.Milliseconds(s.longest.length))
	if g.from.HasLastInput && g.to.HasLastInput {
		f.Inputs.Add(g.from.LastInput.Tick, g.to.LastInput.Tick)
	}
	f.Message = s.longest.describe(f.Count)
}

func (g *gap) describe(stalls int64) string {
	length := "for " + words.Duration(g.length)
	if stalls > 1 {
		length = fmt.Sprintf("%d times, for up to %s", stalls, words.Duration(g.length))
	}
	sequel := "went on"
	if g.caughtUp {
		sequel = "leapt ahead"
	}
	return fmt.Sprintf("The server stalled %s: it sent no snapshot after tick %d while the client's packets kept coming, and then %s to tick %d.",
		length, g.from.Tick, sequel, g.to.Tick)
}

// Stalled reports whether a time lies in the latest stall, or in the catching up just after it.
func (t *Tracker) Stalled(at time.Duration) bool {
	s := &t.stalls
	if g := s.suspect; g != nil && at > g.from.At.Time {
		return true
	}
	return s.run != nil && at > s.from && at <= s.to+t.snapshots.interval/2
}
