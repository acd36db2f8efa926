package quic

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/transport"
)

// ackReach is how far below its newest packet an ack is followed. Some receivers repeat all their ranges for good.
const ackReach = 4096

// acker follows the ACK frames of one sender.
type acker struct {
	// delayUnit is zero until the handshake has told it.
	delayUnit time.Duration
	// next is the sender's next packet number, and unacked the lowest of the other end's above all acked.
	next, unacked uint64
	// missedSome says that the capture lacks a packet from the sender since its last ack.
	missedSome bool
}

func (a *acker) setDelayUnit(exponent uint64) {
	const most = 20
	a.delayUnit = time.Microsecond << min(exponent, most)
}

// take gives out the acks and nacks in a packet.
func (a *acker) take(number int64, f *frames, out *transport.Datagram) {
	a.missedSome = a.missedSome || uint64(number) != a.next
	a.next = max(a.next, uint64(number)+1)
	if len(f.acked) == 0 {
		return
	}
	newest := f.acked[0].Last
	floor := newest - min(newest, ackReach)
	lowest := newest + 1
	for _, r := range f.acked {
		if r.Last < floor {
			break
		}
		if lowest <= newest {
			out.Nacks = append(out.Nacks, decode.SeqRange{First: r.Last + 1, Last: lowest - 1})
		}
		lowest = max(r.First, floor)
		out.AckRanges = append(out.AckRanges, decode.SeqRange{First: lowest, Last: r.Last})
	}
	// A receiver drops a range only after it has sent it. So if the capture has all its
	// acks, a packet that they skip did not arrive, though it lies between no two ranges.
	if skipped := max(a.unacked, floor); !a.missedSome && skipped < lowest {
		out.Nacks = append(out.Nacks, decode.SeqRange{First: skipped, Last: lowest - 1})
	}
	a.unacked = max(a.unacked, newest+1)
	a.missedSome = false

	const mostUnits = 1 << 30
	out.Ack.Delay = time.Duration(min(f.delay, mostUnits)) * a.delayUnit
}
