package delivery

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
)

// maxEarlyRanges bounds the ranges that wait for their packets.
const maxEarlyRanges = 256

// ackRange says that the packets from first to last arrived. They are unwrapped.
type ackRange struct {
	first, last int64
	at          ledger.Moment
}

func (w *window) unwrapRange(wire decode.SeqRange, bits int, at ledger.Moment) ackRange {
	last := w.unwrap(wire.Last, bits)
	length := Wire(int64(wire.Last-wire.First), bits)
	// A range can claim millions of packets, of which the window holds few.
	return ackRange{first: last - int64(min(length, 2*maxPending)), last: last, at: at}
}

// receiveRanges takes a packet's ack ranges and nacks of the direction dir.
func (l *Link) receiveRanges(dir decode.Direction, packet *decode.Packet, carrier int64, at ledger.Moment) {
	w := &l.windows[dir]
	var newest *Slot
	for _, wire := range packet.AckRanges {
		r := w.unwrapRange(wire, l.seqBits, at)
		if slot := w.slot(r.last); slot != nil && !slot.acked && (!w.acks.seen || r.last > w.acks.newest) {
			newest = slot
		}
		w.applyRange(&r)
		if r.last > w.newest() && len(w.earlyRanges) < maxEarlyRanges {
			w.earlyRanges = append(w.earlyRanges, r)
		}
	}
	// Older packets in the ranges have also waited for the ack to be sent.
	if newest != nil && newest.Captured {
		l.RoundTrip.AddHalf(dir, at.Time-newest.At.Time-packet.Ack.Delay, at)
	}
	for _, wire := range packet.Nacks {
		r := w.unwrapRange(wire, l.seqBits, at)
		for seq := max(r.first, w.firstOpen()); seq <= min(r.last, w.newest()); seq++ {
			if slot := w.slot(seq); !slot.acked {
				slot.nack(at, carrier, r.last+1)
			}
		}
	}
}

// applyRange marks those of a range's packets that the window holds.
func (w *window) applyRange(r *ackRange) {
	last := min(r.last, w.newest())
	if r.first > last {
		return
	}
	if !w.acks.seen || last > w.acks.newest {
		w.pass(last, r.at)
	}
	for seq := max(r.first, w.firstOpen()); seq <= last; seq++ {
		if slot := w.slot(seq); !slot.acked {
			w.confirm(slot, r.at, last)
		}
	}
}

// applyEarlyRanges runs once a packet has been captured after the early ranges. One
// that names a sequence beyond that packet is false, and is dropped.
func (w *window) applyEarlyRanges() {
	for i := range w.earlyRanges {
		r := &w.earlyRanges[i]
		if r.last <= w.newest() {
			w.applyRange(r)
		}
	}
	w.earlyRanges = slices.Delete(w.earlyRanges, 0, len(w.earlyRanges))
}
