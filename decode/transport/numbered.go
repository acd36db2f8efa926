package transport

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/deque"
)

const (
	// maxClaimed bounds the datagrams that one datagram may ack and nack.
	maxClaimed    = 1 << 14
	tooManyClaims = "An ack or nack that names more than 16384 datagrams is ignored."
)

// carrier says that a datagram which the wire numbers held a reliable part.
type carrier struct {
	seq, number int64
	counter     int
}

func (d *decoder) numbersDatagrams() bool { return d.format.SeqBits > 0 }

// placeDatagram unwraps the number of the datagram at hand.
func (d *decoder) placeDatagram(from *sender) int64 {
	if !from.numbered {
		return int64(d.in.Seq.Value)
	}
	return decode.Unwrap(d.in.Seq.Value, d.format.SeqBits, from.latestSeq)
}

func (s *sender) noteCarrier(seq int64, counter int, number int64) {
	for s.carriers.Len() > 0 {
		oldest := s.carriers.Front()
		_, sent := s.carried(oldest)
		awaitsAck := sent != nil && !sent.acked && max(seq-oldest.seq, oldest.seq-seq) < ackDatagrams
		if awaitsAck && s.carriers.Len() < maxSent {
			break
		}
		s.carriers.Pop()
	}
	place := s.carriers.Search(func(c *carrier) bool { return c.seq > seq })
	*s.carriers.Insert(place) = carrier{seq: seq, counter: counter, number: number}
}

// carried returns the part that a carrier held, or nil if the log no longer has it.
func (s *sender) carried(c *carrier) (*sentLog, *sentPart) {
	log := &s.findCounter(c.counter).sent
	return log, log.find(c.number)
}

// ackDatagrams passes on the ack ranges and nacks, and acks the parts that the ranges cover.
func (v *visit) ackDatagrams() {
	mask := uint64(1)<<v.format.SeqBits - 1
	var claimed uint64
	for _, ranges := range [][]decode.SeqRange{v.in.AckRanges, v.in.Nacks} {
		for _, r := range ranges {
			claimed += min((r.Last-r.First)&mask, maxClaimed) + 1
		}
	}
	if claimed > maxClaimed {
		v.packet.Unreadable = tooManyClaims
		return
	}
	v.packet.AckRanges = append(v.packet.AckRanges, v.in.AckRanges...)
	v.packet.Nacks = append(v.packet.Nacks, v.in.Nacks...)

	other := &v.senders[v.dir.Reverse()]
	// Only ranges that overlap can use this up.
	budget := other.carriers.Len()
	for _, r := range v.in.AckRanges {
		last := decode.Unwrap(r.Last, v.format.SeqBits, other.latestSeq)
		first := last - int64((r.Last-r.First)&mask)
		i := other.carriers.Search(func(c *carrier) bool { return c.seq >= first })
		for ; i < other.carriers.Len() && other.carriers.At(i).seq <= last && budget > 0; i++ {
			budget--
			if log, sent := other.carried(other.carriers.At(i)); sent != nil {
				log.ack(sent, v.packet)
			}
		}
	}
}

func cloneCarriers(carriers *deque.Deque[carrier]) (clone deque.Deque[carrier]) {
	clone.Reserve(carriers.Len())
	for i := range carriers.Len() {
		*clone.Push() = *carriers.At(i)
	}
	return clone
}
