// Package link is what both ends of a session do alike: number the packets that
// they send, and ack those that they receive.
//
// Here and in the endpoints, a time is a duration since some fixed start.
package link

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// Timeout is how long either end bears silence.
const Timeout = 10 * time.Second

// TickTime returns how long after tick 0 a tick falls, in whole microseconds.
func TickTime(tick, rate int64) time.Duration {
	return time.Duration(tick*1_000_000/rate) * time.Microsecond
}

// Datagram is a payload to send, valid until its sender's next one.
type Datagram struct {
	Payload []byte
	Label
}

// Label is what the sender knows of a datagram without parsing it.
type Label struct {
	Kind wire.Kind
	Seq  uint16
	// FirstTick to Tick are the inputs that it carries, if Tick is not 0.
	FirstTick, Tick int64
}

// Link is one end of a session. It counts sequences without wrapping.
type Link struct {
	header      wire.Header
	first, next int64

	newest   int64
	newestAt time.Duration
	payload  []byte
}

// New returns the end that sends in the given direction.
func New(dir decode.Direction, session uint32, firstSeq uint16) Link {
	return Link{header: wire.Header{Dir: dir, Session: session}, first: int64(firstSeq), next: int64(firstSeq)}
}

// Session returns the session's token.
func (l *Link) Session() uint32 { return l.header.Session }

// NextSeq returns the sequence that the next packet will have.
func (l *Link) NextSeq() int64 { return l.next }

// Wrap makes a message's body a datagram.
func (l *Link) Wrap(now time.Duration, kind wire.Kind, body []byte) Datagram {
	header := wire.Header{Dir: l.header.Dir, Session: l.header.Session}
	if kind.Sequenced() {
		header = l.header
		header.Seq = uint16(l.next)
		l.next++
	}
	if header.Kind = kind; header.HasAck {
		header.AckDelay = now - l.newestAt
	}
	l.payload = header.Append(l.payload[:0], body)
	return Datagram{Payload: l.payload, Label: Label{Kind: kind, Seq: header.Seq}}
}

// Fresh reports whether a packet is new, and recent enough to be acked. It
// returns the packet's sequence without wrapping.
func (l *Link) Fresh(header *wire.Header) (seq int64, ok bool) {
	if !l.header.HasAck {
		return int64(header.Seq), true
	}
	seq = decode.Unwrap(uint64(header.Seq), 16, l.newest)
	age := l.newest - seq
	return seq, age < 0 || age > 0 && age <= wire.AckWindow && l.header.AckBits&(1<<(age-1)) == 0
}

// Accept acks a fresh packet, once it has been processed.
func (l *Link) Accept(now time.Duration, seq int64) {
	h := &l.header
	switch {
	case h.HasAck && seq < l.newest:
		h.AckBits |= 1 << (l.newest - seq - 1)
		return
	case h.HasAck:
		h.AckBits = (h.AckBits<<1 | 1) << (seq - l.newest - 1)
	}
	h.HasAck, h.Ack, l.newest, l.newestAt = true, uint16(seq), seq, now
}

// Acked returns the newest of this end's packets that a header acks, unless it
// acks none or one that was never sent.
func (l *Link) Acked(header *wire.Header) (seq int64, ok bool) {
	seq = decode.Unwrap(uint64(header.Ack), 16, l.next)
	return seq, header.HasAck && seq >= l.first && seq < l.next
}

// EventsRun returns the id of the newest event that this end has run.
func (l *Link) EventsRun() int64 { return l.header.EventAck }

// NewEvents returns those of a packet's events that come next, and acks them.
func (l *Link) NewEvents(events []wire.Event) []wire.Event {
	if len(events) == 0 {
		return nil
	}
	seen := l.header.EventAck + 1 - events[0].ID
	if seen < 0 || seen >= int64(len(events)) {
		return nil
	}
	l.header.EventAck = events[len(events)-1].ID
	return events[seen:]
}
