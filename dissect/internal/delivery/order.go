package delivery

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/session"
)

// Order says how a packet's numbers relate to the newest so far.
type Order uint8

// The orders.
const (
	// Unordered has no number that tells.
	Unordered Order = iota
	// Follows comes next, but for some that may be lost.
	Follows
	// Leaps is further on, or much older.
	Leaps
)

func orderOf(ahead, reach int64) Order {
	switch {
	case ahead > 0 && ahead <= reach:
		return Follows
	case ahead < 0 && ahead > -firmNack:
		// It was overtaken.
		return Unordered
	}
	return Leaps
}

// OrderOf places an unwrapped sequence, without taking its packet. It follows if it is at most reach ahead.
func (l *Link) OrderOf(dir decode.Direction, seq, reach int64) Order {
	w := &l.windows[dir]
	if !w.started() {
		return Unordered
	}
	return orderOf(seq-w.newest(), reach)
}

// OrderOfCounts places a packet by the first of its messages that goes on a busy series.
func (l *Link) OrderOfCounts(dir decode.Direction, counts []decode.MessageCount, reach int64) Order {
	for _, count := range counts {
		latest := l.messages[dir].series[count.Series]
		busy := latest != nil && l.windows[dir].lastHeard-latest.at.Time <= ReorderWindow
		if busy && latest.Round == count.Round {
			return orderOf(count.Number-latest.Number, reach)
		}
	}
	return Unordered
}

// AckFits reports whether a packet's ack of the given direction, if it has one,
// goes on from the acks so far and names a packet that may have been sent.
func (l *Link) AckFits(dir decode.Direction, packet *decode.Packet) bool {
	w := &l.windows[dir]
	if !packet.HasAck || !w.acks.seen {
		return true
	}
	acked := w.unwrap(packet.Ack.Seq, l.seqBits)
	return acked >= w.acks.newest-firmNack && acked <= w.newest()+session.Reach
}

// ArrivesInOrder reports whether the receiver can be taken to get the packets in
// the order of the capture: it is at the capture point, and none has been overtaken.
func (l *Link) ArrivesInOrder(dir decode.Direction) bool {
	w := &l.windows[dir]
	if w.reordered || w.acks.reordering > 0 {
		return false
	}
	// A receiver at the capture point acks with its very next packet.
	half, otherHalf := l.RoundTrip.Half(dir), l.RoundTrip.Half(dir.Reverse())
	return half >= 0 && half < otherHalf && half <= l.windows[dir.Reverse()].interval+stampError
}
