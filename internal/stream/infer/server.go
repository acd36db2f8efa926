package infer

import (
	"cmp"
	"slices"
	"sync"
)

const (
	// pilots is how many searches must agree for a server's other flows to take their word.
	pilots = 16
	// leastPilotSample is the smallest sample whose search counts as one.
	leastPilotSample = 128
)

// Server is what the flows of one server have shown. They play one game, so once enough
// searches agree, the other flows only check that header. That takes less time and
// a shorter sample, and gives all of them the same fields.
type Server struct {
	// samples counts those that have been scheduled to end.
	samples int
	agreed  *[2]Header

	// Flows that are analysed in parallel add to searches.
	mu       sync.Mutex
	searches []search
}

// search is the result of one flow's sample.
type search struct {
	since   int64
	headers [2]Header
}

// CountSample counts a sample that is to end, and reports whether [Server.Agree] is then due.
func (s *Server) CountSample() bool {
	s.samples++
	return s.agreed == nil && s.samples%pilots == 0
}

func (s *Server) add(result search) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.searches = append(s.searches, result)
}

// header returns the agreed header, or nil.
func (s *Server) header() *[2]Header {
	if s == nil {
		return nil
	}
	return s.agreed
}

// Agree compares the searches so far. For the result to be the same on any number of
// cores, every datagram that has been scheduled must have been taken by then.
func (s *Server) Agree() {
	if len(s.searches) < pilots {
		return
	}
	slices.SortFunc(s.searches, func(a, b search) int { return cmp.Compare(a.since, b.since) })
	var both [2][]Header
	for _, result := range s.searches {
		both[0] = append(both[0], result.headers[0])
		both[1] = append(both[1], result.headers[1])
	}
	s.searches = nil
	up, upAgrees := commonHeader(both[0])
	down, downAgrees := commonHeader(both[1])
	if upAgrees && downAgrees {
		s.agreed = &[2]Header{up, down}
	}
}

// commonHeader returns what the headers of one direction agree on. They must on the sequence and the ack.
func commonHeader(headers []Header) (common Header, agrees bool) {
	sequence, sameSequence := vote(headers, func(h *Header) Field { return h.Sequence.Field })
	ack, sameAck := vote(headers, func(h *Header) Field { return h.Ack.Field })
	bits, _ := vote(headers, func(h *Header) Field { return h.Ack.Map.Field })
	tick, _ := vote(headers, func(h *Header) Field { return h.Tick.Field })
	common = Header{Sequence: sequence.Sequence, Ack: ack.Ack, Tick: tick.Tick}
	common.Ack.Map = bits.Ack.Map
	for i := range headers {
		common.counting |= headers[i].counting
	}
	return common, sameSequence && sameAck
}

// vote returns a header that has a field in its most usual form. The headers agree if
// none has the field, or if half of them do and all of those at the same place.
func vote(headers []Header, field func(*Header) Field) (winner Header, agrees bool) {
	counts := map[Field]int{}
	found := 0
	for i := range headers {
		own, leading := field(&headers[i]), field(&winner)
		if !own.Found() {
			continue
		}
		if leading.Found() && own.Low != leading.Low {
			return Header{}, false
		}
		found++
		counts[own]++
		if counts[own] > counts[leading] {
			winner = headers[i]
		}
	}
	if found > 0 && 2*found < len(headers) {
		return Header{}, false
	}
	return winner, true
}

// confirm checks an agreed header against a flow's own sample.
func confirm(both *[2]direction, agreed *[2]Header) bool {
	up, down := &both[0], &both[1]
	return up.confirmSequence(&agreed[0].Sequence) && down.confirmSequence(&agreed[1].Sequence) &&
		up.confirmAck(&agreed[0].Ack) && down.confirmAck(&agreed[1].Ack) &&
		up.confirmAbsence(&agreed[0]) && down.confirmAbsence(&agreed[1])
}

// confirmAbsence makes sure of a header that lacks the sequence or the ack. A flow
// that counts in other bytes is another kind of traffic, and may have them.
func (d *direction) confirmAbsence(agreed *Header) bool {
	complete := agreed.Sequence.Found() && agreed.Ack.Found()
	if complete || len(d.side) < leastPackets {
		return true
	}
	return countingBytes(findRising(d.side))&^agreed.counting == 0
}

// countingBytes has a bit for each byte in which something rises steadily.
func countingBytes(places []rising) (bytes uint64) {
	for _, place := range places {
		if place.byOnes() || place.evenly() {
			bytes |= 1 << (place.Low / 8)
		}
	}
	return bytes
}

func (d *direction) confirmSequence(agreed *Sequence) bool {
	if !agreed.Found() {
		return true
	}
	q := follow(d.side, counter{Field: agreed.Field, moved: agreed.Moved, wraps: agreed.Wraps})
	if q == nil || q.Field != agreed.Field || q.carriesElsewhere() {
		return false
	}
	d.sequence = q
	d.skips = agreed.Skips
	return q.undoubted() || (agreed.Skips && q.doubt.Reason == GapsTakeNoTime)
}

// carriesElsewhere reports whether the counter is seen to go on beyond its field, or in the other order.
func (q *series) carriesElsewhere() bool {
	own := measureInEitherOrder(q.side, q.Low)
	return own == nil || (own.carriesOut() && (own.Big != q.Big || own.moved > q.Bits))
}

func (d *direction) confirmAck(agreed *Ack) bool {
	if !agreed.Found() {
		return true
	}
	var aside marks
	if d.sequence != nil {
		aside = d.sequence.aside
	}
	l := newListener(d.side, aside, d.peer.sequence)
	if len(l.packets) < leastListened {
		return false
	}
	a := l.judge(d.side, agreed.withBits(min(agreed.Bits, 8)))
	if a == nil || a.Bits < min(agreed.Bits, d.peer.sequence.Bits) {
		return false
	}
	a.NextExpected = agreed.NextExpected
	a.Map = agreed.Map
	if !a.Map.Found() || !a.bearsOut(a.Map) {
		// This flow may have other ack bits, or the loss that shows them.
		a.Map = findAckBits(a)
	}
	d.ack = a
	return true
}
