package trial

import (
	"fmt"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// ackPace follows how far one end's acks move, and the other end's sequence
// meanwhile. Whatever is lost, an ack of packets keeps up. One of events does not.
type ackPace struct {
	started bool
	ack     int64
	// acked and sent are the two advances so far; sequence is the other end's at the last ack.
	acked, sent int64
	sequence    int64
}

// acks watches both directions of a flow.
type acks struct {
	paces [2]ackPace
	// newest is each direction's highest sequence, if it is heard.
	newest [2]int64
	heard  [2]bool
}

func (a *acks) add(dir decode.Direction, packet *decode.Packet, seq int64, bits int) {
	if !packet.HasSeq {
		return
	}
	if !a.heard[dir] || seq > a.newest[dir] {
		a.newest[dir], a.heard[dir] = seq, true
	}
	if !packet.HasAck || !a.heard[dir.Reverse()] {
		return
	}
	p := &a.paces[dir]
	ack := decode.Unwrap(packet.Ack.Seq, bits, p.ack)
	sequence := a.newest[dir.Reverse()]
	if p.started {
		p.acked += ack - p.ack
		p.sent += sequence - p.sequence
	}
	p.started = true
	p.ack, p.sequence = ack, sequence
}

// restart keeps the totals, and forgets the numbers of the session before.
func (a *acks) restart() {
	a.heard = [2]bool{}
	a.paces[0].started, a.paces[1].started = false, false
}

// doubt says why the acks seem not to name packets, or returns "". rtt may be nil.
func (a *acks) doubt(rtt *record.RoundTrip) string {
	// That many packets may be in flight, and a game is unplayable long before that many milliseconds.
	const inFlight, slowestMS = 32, 3000
	for dir, p := range a.paces {
		if behind := p.sent - p.acked; behind > inFlight && 2*behind > p.sent {
			dir := decode.Direction(dir)
			return fmt.Sprintf("the %s's ack moved by %d while the %s sent %s", words.Sender(dir), p.acked,
				words.Sender(dir.Reverse()), words.Count(p.sent, "packet"))
		}
	}
	if rtt != nil && rtt.Mean > slowestMS && (a.paces[0].started || a.paces[1].started) {
		return fmt.Sprintf("the acks name packets that are %.0f s old", rtt.Mean/1000)
	}
	return ""
}
