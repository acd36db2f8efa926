package delivery

import "github.com/tickscope/tickscope/decode"

// Order says how a packet's numbers relate to the newest so far.
type Order uint8

// The orders.
const (
	// Unordered has no number that tells.
	Unordered Order = iota
	// Follows comes next, but for a packet or two that may be lost.
	Follows
	// Leaps is further on, or older.
	Leaps
)

func orderOf(ahead int64) Order {
	const mostLost = 2
	if ahead > 0 && ahead <= 1+mostLost {
		return Follows
	}
	return Leaps
}

// OrderOf places an unwrapped sequence, without taking its packet.
func (l *Link) OrderOf(dir decode.Direction, seq int64) Order {
	w := &l.windows[dir]
	if !w.started() {
		return Unordered
	}
	return orderOf(seq - w.newest())
}

// OrderOfCounts places a packet by the first of its messages that goes on a busy series.
func (l *Link) OrderOfCounts(dir decode.Direction, counts []decode.MessageCount) Order {
	for _, count := range counts {
		latest := l.messages[dir].series[count.Series]
		busy := latest != nil && l.windows[dir].lastHeard-latest.at.Time <= ReorderWindow
		if busy && latest.Round == count.Round {
			return orderOf(count.Number - latest.Number)
		}
	}
	return Unordered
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
