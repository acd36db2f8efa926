package peers

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/internal/deque"
)

const (
	// A peer's last keptTicks inputs and checksums are kept, and as many of its packets.
	keptTicks = 1024
	// An answer may come this much sooner than it usually does.
	quickAnswer = 0.75
)

// input is the first copy of a peer's input for one tick.
type input struct {
	tick   int64
	at     ledger.Moment
	values decode.Fields
}

// carrier is a packet with the inputs from oldest to newest.
type carrier struct {
	seq, oldest, newest int64
	at                  time.Duration
}

// peer is what one end has sent.
type peer struct {
	// inputs is in order of tick, and carriers in order of sequence.
	inputs   deque.Deque[input]
	carriers deque.Deque[carrier]
	// delivered is the tick up to which the other end has all of the inputs, if known.
	delivered ledger.Span
	// deliveredSeq is the packet that brought the last of them, and ackedSeq the newest acked.
	deliveredSeq, ackedSeq int64
	// lost says that a packet with inputs was nacked, and none has been taken in since.
	lost bool

	// sums holds its checksums in order of tick.
	sums deque.Deque[checksum]
	// predicts says that it has sent a checksum of a tick that it had only predicted.
	predicts bool
}

func (p *peer) addInputs(packet *Packet) {
	in := packet.Inputs
	for i, id := range in.IDs {
		if p.inputs.Len() > 0 && id.Tick <= p.inputs.Back().tick {
			continue
		}
		if p.inputs.Len() == keptTicks {
			p.inputs.Pop()
		}
		*p.inputs.Push() = input{tick: id.Tick, at: packet.At, values: in.Row(i).Clone()}
	}
	if p.carriers.Len() == keptTicks {
		p.carriers.Pop()
	}
	place := p.carriers.Search(func(c *carrier) bool { return c.seq > packet.Seq })
	*p.carriers.Insert(place) = carrier{seq: packet.Seq, oldest: in.IDs[0].Tick, newest: in.IDs[len(in.IDs)-1].Tick, at: packet.At.Time}
}

// inputAt returns the input of a tick, or nil.
func (p *peer) inputAt(tick int64) *input {
	i := p.inputs.Search(func(in *input) bool { return in.tick >= tick })
	if i == p.inputs.Len() || p.inputs.At(i).tick != tick {
		return nil
	}
	return p.inputs.At(i)
}

// deliverAcked takes the other end's ack, whose unwrapped sequence is newest.
func (p *peer) deliverAcked(newest int64, ack *decode.Ack) {
	p.ackedSeq = newest
	for p.carriers.Len() > 0 && p.carriers.Front().seq <= newest {
		c := *p.carriers.Front()
		p.carriers.Pop()
		back := newest - c.seq
		switch {
		case back == 0:
			p.deliver(c, nacks(ack, 1))
		case back > int64(min(ack.Width, 64)):
		case nacks(ack, back):
			p.lost = true
		default:
			p.deliver(c, nacks(ack, back+1))
		}
	}
}

// surelyLacks reports whether the other end has not had the input of a tick. An
// acked packet that is not in the capture may have brought it.
func (p *peer) surelyLacks(tick int64) bool {
	return tick > p.delivered.Last && p.ackedSeq == p.deliveredSeq
}

// nacks reports whether an ack denies the packet that many before its newest.
func nacks(ack *decode.Ack, back int64) bool {
	return back <= int64(min(ack.Width, 64)) && ack.Bits>>(back-1)&1 == 0
}

// deliverBefore takes it that what passed the capture point by a time has arrived.
func (p *peer) deliverBefore(at time.Duration) {
	for p.carriers.Len() > 0 && p.carriers.Front().at <= at {
		p.deliver(*p.carriers.Front(), false)
		p.carriers.Pop()
	}
}

// deliver takes a packet that arrived. A gap before its inputs is the capture's
// fault unless a packet was lost; then no later tick is confirmed until the gap is filled.
func (p *peer) deliver(c carrier, afterLoss bool) {
	leavesGap := p.delivered.Known && c.oldest > p.delivered.Last+1
	if leavesGap && (afterLoss || p.lost) {
		p.lost = true
		return
	}
	p.lost = false
	p.delivered.Add(c.oldest, c.newest)
	p.deliveredSeq = c.seq
}
