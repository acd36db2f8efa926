package delivery

import (
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream/session"
)

const (
	maxSeries   = 512
	maxOpenGaps = 256
	// messageBurstTime is shorter than burstTime, since a burst shows in one
	// series only and one series is a part of the traffic.
	messageBurstTime = 150 * time.Millisecond
)

// messageGaps finds loss in one direction from the gaps in its message counts.
// No ack covers such messages, so they are missing rather than lost.
type messageGaps struct {
	loss   lossFinder
	totals *record.MessageCounts

	series map[int]*latestMessage
	// open holds the gaps that a reordered message may still fill, oldest first.
	open []messageGap
	// sent counts the messages of all series, the missing ones included.
	sent int64
	// unreadAt is the last frame that followed an unreadable datagram.
	unreadAt int64
	// lostAt is the last frame before which the other end's capture shows a loss.
	lostAt        int64
	captureMissed func(absent int64, since ledger.Moment) bool
	answers       answers
}

type latestMessage struct {
	decode.MessageCount
	at ledger.Moment
}

// messageGap is a run of absent messages between two captured ones.
type messageGap struct {
	first decode.MessageCount
	count int64
	// place is that of its first message among all that were sent.
	place         int64
	before, after ledger.Moment
	// inCaptureGap says that the other direction was absent too.
	inCaptureGap bool
	// sighted says that the other end's capture shows a loss at that time.
	sighted bool
}

// CountMessages makes the link report the gaps in a direction's message counts, and add to totals.
func (l *Link) CountMessages(dir decode.Direction, totals *record.MessageCounts) {
	l.messages[dir] = messageGaps{loss: lossFinder{ledger: l.ledger, dir: dir, ofMessages: true}, totals: totals}
	l.messages[dir].captureMissed = func(absent int64, since ledger.Moment) bool { return l.captureMissed(dir, absent, since) }
}

// noteMessages takes a packet before it is placed.
func (l *Link) noteMessages(dir decode.Direction, packet *decode.Packet, at ledger.Moment) {
	g, w := &l.messages[dir], &l.windows[dir]
	if g.series == nil && len(packet.Counts) == 0 {
		return
	}
	if w.unread > 0 || packet.Unreadable != "" {
		g.unreadAt = at.Frame
	}
	if packet.CountsMaySkip && g.loss.isLoss == nil {
		g.totals.SenderSkips = true
		g.loss.isLoss = func(f *ledger.Finding, share float64) bool { return l.gapsAreLoss(dir, f, share) }
	}
	for _, count := range packet.Counts {
		g.add(count, at)
	}
}

func (g *messageGaps) add(count decode.MessageCount, at ledger.Moment) {
	latest := g.series[count.Series]
	if latest == nil {
		if g.series == nil {
			g.series = map[int]*latestMessage{}
		}
		if len(g.series) == maxSeries {
			return
		}
		latest = &latestMessage{count, at}
		g.series[count.Series] = latest
		latest.Number--
	}
	g.totals.Captured++
	g.loss.ledger.Seconds.AddMessage(g.loss.dir, at.Time)

	next := latest.Number + 1
	if count.Round > latest.Round {
		// Nothing tells how far the round before had got.
		next = 1
	}
	absent := count.Number - next
	if count.Round < latest.Round || (absent < 0 && session.Plausible(-absent, 0)) {
		g.fill(count)
		return
	}
	// A datagram that could not be read may hold the absent messages.
	allRead := g.unreadAt <= latest.at.Frame
	if absent > 0 && allRead && session.Plausible(absent, at.Time-latest.at.Time) {
		g.open = append(g.open, messageGap{
			first: decode.MessageCount{Series: count.Series, Round: count.Round, Number: next}, count: absent,
			place: g.sent, before: latest.at, after: at,
			inCaptureGap: g.captureMissed(absent, latest.at), sighted: g.lostAt > latest.at.Frame,
		})
		g.sent += absent
	}
	g.sent++
	*latest = latestMessage{count, at}
}

// noteLoss takes the word of the other end's capture that datagrams were lost just before a frame.
func (g *messageGaps) noteLoss(frame int64) {
	g.lostAt = frame
	for i := range g.open {
		if g.open[i].after.Frame == frame {
			g.open[i].sighted = true
		}
	}
}

// fill takes a reordered message out of its gap.
func (g *messageGaps) fill(count decode.MessageCount) {
	for i := range g.open {
		gap := &g.open[i]
		ahead := count.Number - gap.first.Number
		sameCounter := gap.first.Series == count.Series && gap.first.Round == count.Round
		if !sameCounter || ahead < 0 || ahead >= gap.count {
			continue
		}
		rest := *gap
		rest.first.Number = count.Number + 1
		rest.place = gap.place + ahead + 1
		rest.count = gap.count - ahead - 1
		rest.before.Time = gap.due(ahead).Time
		gap.count = ahead
		gap.after.Time = rest.before.Time
		g.open = slices.Insert(g.open, i+1, rest)
		g.open = slices.DeleteFunc(g.open, func(gap messageGap) bool { return gap.count == 0 })
		return
	}
}

// due estimates when one of the absent messages should have passed.
func (gap *messageGap) due(n int64) ledger.Moment {
	step := (gap.after.Time - gap.before.Time) / time.Duration(gap.count+1)
	return ledger.Moment{Frame: gap.after.Frame, Time: gap.before.Time + step*time.Duration(n+1)}
}

func (g *messageGaps) settle(now time.Duration, force bool) {
	settled := 0
	for i := range g.open {
		gap := &g.open[i]
		if !force && now-gap.after.Time < lateWait && len(g.open)-i <= maxOpenGaps {
			break
		}
		g.report(gap)
		settled++
	}
	g.open = slices.Delete(g.open, 0, settled)
}

func (g *messageGaps) report(gap *messageGap) {
	run := losses{missing: gap.count, firstSeq: gap.place, lastSeq: gap.place + gap.count - 1, first: gap.due(0), last: gap.due(gap.count - 1)}
	if gap.sighted {
		run.before = gap.count
		run.missing = 0
	} else if gap.inCaptureGap {
		g.loss.addGap(run.first, 0, inCaptureGap, false)
		g.loss.addGap(run.last, gap.count, inCaptureGap, false)
		return
	}
	g.totals.Missing += gap.count
	g.loss.ledger.Seconds.AddMissingMessages(g.loss.dir, run.first.Time, run.last.Time, gap.count)
	g.loss.run = run
	g.loss.lastGood = gap.before
	g.loss.endRun()
}
