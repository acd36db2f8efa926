package connection

import (
	"fmt"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/internal/traffic"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream"
	"github.com/tickscope/tickscope/internal/stream/infer"
	"github.com/tickscope/tickscope/internal/text/words"
)

// maxUnsettled bounds the packets between two sweeps, whatever the timestamps say.
const maxUnsettled = 16

// inferred measures an unrecognised flow by the header that it seems to have.
type inferred struct {
	connection *Connection
	flow       infer.Flow
	sampling   bool
	// measured is nil until a sequence is found.
	measured *measured
}

// measured is the delivery of the packets that an inferred header numbers.
type measured struct {
	// ledger takes the link's findings, which are thrown away: nobody is accused on a guess.
	ledger             ledger.Ledger
	link               *delivery.Link
	roundTrip          *delivery.RoundTrip
	packet             decode.Packet
	since              time.Duration
	nextSweep          time.Duration
	unsettled          int
	fates              [2]record.PacketCounts
	reordered, skipped [2]int64
}

func (c *Connection) infer(dir decode.Direction, datagram *decode.Datagram, outcome stream.Outcome) {
	if c.inferred == nil {
		if c.Sampling != infer.Begin {
			return
		}
		c.inferred = &inferred{connection: c}
		c.inferred.flow.OnPacket = c.inferred.add
		c.inferred.flow.Server = c.SameServer
	}
	if outcome == stream.Duplicate {
		datagram = nil
	}
	c.inferred.flow.Take(c.Sampling, dir, datagram)
	ends := c.Sampling == infer.End || c.Sampling == infer.Drop
	c.inferred.sampling = c.Sampling == infer.Begin || (c.inferred.sampling && !ends)
}

func (in *inferred) add(p *infer.Packet) {
	if in.measured == nil {
		in.measured = newMeasured(in.flow.Headers(), p.Time)
		in.measured.ledger.Seconds = in.connection.Ledger.Seconds
	}
	in.measured.ledger.CoarseStep = in.connection.Ledger.CoarseStep
	in.measured.add(p)
}

func newMeasured(headers [2]infer.Header, since time.Duration) *measured {
	m := &measured{since: since}
	m.roundTrip = delivery.NewRoundTrip(&m.ledger)
	m.restart()
	// If only the far end acks, the way to it and back is all that can be timed.
	for _, dir := range []decode.Direction{decode.ClientToServer, decode.ServerToClient} {
		if !headers[dir].Ack.Found() && headers[dir.Reverse()].Ack.Far {
			m.roundTrip.AddHalf(dir.Reverse(), 0, ledger.Moment{})
		}
	}
	return m
}

func (m *measured) restart() {
	const unwrapped = 64
	m.link = delivery.NewLink(&m.ledger, unwrapped, m.roundTrip, func(dir decode.Direction, slot *delivery.Slot) {
		countFate(&m.fates[dir], m.ledger.Seconds, dir, slot)
		if slot.Skipped {
			m.skipped[dir]++
		}
	})
	m.link.FatesOnly = true
}

func (m *measured) add(p *infer.Packet) {
	at := ledger.Moment{Frame: p.Frame, Time: p.Time}
	m.ledger.Now = max(m.ledger.Now, p.Time)
	m.packet.Ack = p.Ack
	m.packet.HasAck = p.HasAck
	if p.Verdict == infer.Restarted {
		m.link.Settle(true)
		m.restart()
	}
	switch {
	case p.Verdict == infer.Numbered || p.Verdict == infer.Restarted:
		if _, arrival := m.link.Add(p.Dir, p.Seq, &m.packet, at); arrival != delivery.InOrder {
			m.reordered[p.Dir]++
		}
	case p.HasAck:
		m.link.AddUnnumbered(p.Dir, &m.packet, at)
	case p.Verdict == infer.Unnumbered:
		m.link.Unread(p.Dir, at)
	}
	// No record waits for a packet's fate, so they are settled in batches.
	m.unsettled++
	if m.ledger.Now >= m.nextSweep || m.unsettled >= maxUnsettled {
		m.nextSweep = m.ledger.Now + sweepInterval
		m.unsettled = 0
		m.link.Settle(false)
		m.ledger.Release()
		m.ledger.Entries = nil
	}
}

func (in *inferred) finish() {
	if in == nil {
		return
	}
	in.flow.Finish()
	if in.measured != nil {
		in.measured.link.Settle(true)
		in.measured.link = nil
	}
}

// addTo adds the header to a flow's record, and the figures that rest on what still holds of it.
func (in *inferred) addTo(rec *record.Connection) {
	if in == nil {
		return
	}
	headers := in.flow.Headers()
	rec.C2S.Header = headers[decode.ClientToServer].Record()
	rec.S2C.Header = headers[decode.ServerToClient].Record()
	m := in.measured
	if m == nil || !rec.HasInferredSequence() {
		return
	}
	for _, dir := range []decode.Direction{decode.ClientToServer, decode.ServerToClient} {
		sequence, counts := &headers[dir].Sequence, rec.Traffic(dir)
		if !sequence.Found() {
			continue
		}
		counts.Reordered = m.reordered[dir]
		if !sequence.Skips {
			counts.Fates = new(m.fates[dir])
			// A peer that only answers falls silent in an outage, as it would in a hole of
			// the capture. After a hole, though, some of its absent packets are acked.
			if reverse := dir.Reverse(); headers[reverse].Sequence.Skips && m.fates[reverse].Uncaptured == 0 {
				counts.Fates.CaptureFault = 0
			}
			traffic.AllowForSkipped(counts, m.skipped[dir])
			traffic.StateLoss(counts)
		}
	}
	if in.flow.Since() > in.connection.first.Frame {
		rec.Notes = append(rec.Notes, fmt.Sprintf("The inferred figures start at %s.", words.Clock(record.Seconds(m.since))))
	}
	in.addRoundTrip(rec, headers[decode.ClientToServer].Ack, headers[decode.ServerToClient].Ack)
}

func (in *inferred) addRoundTrip(rec *record.Connection, fromClient, fromServer infer.Ack) {
	both := fromClient.Found() && fromServer.Found()
	if !both && !fromClient.Far && !fromServer.Far {
		return
	}
	rec.RTT = in.measured.roundTrip.Record()
	if rec.RTT == nil || fromClient.Found() == fromServer.Found() {
		return
	}
	acker := "server"
	if fromClient.Found() {
		acker = "client"
	}
	rec.Notes = append(rec.Notes, fmt.Sprintf("Only the %s's acks were found, so the round trip is from the capture point to the %[1]s and back.", acker))
}
