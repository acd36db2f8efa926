package events

import (
	"encoding/hex"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/deque"
)

// maxOpenBytes bounds the data of the messages that await their ack.
const maxOpenBytes = 32 << 20

// Messages follows the whole messages that a transport carries in one direction.
type Messages struct {
	Ledger *ledger.Ledger
	Dir    decode.Direction

	// open holds the reliable ones in order of id, until no more is expected of them.
	open      deque.Deque[message]
	openBytes int
}

type message struct {
	id  int64
	rec *record.Message
	// lastHeard is the time of its last send or its ack.
	lastHeard time.Duration
}

// Add takes one send of a message. If the message is never resent, Add returns its
// record for the caller to write, since its fate is that of its packet.
func (m *Messages) Add(carried *decode.Carried, at ledger.Moment) *record.Message {
	if carried.Resend {
		if sent := m.find(carried.ID); sent != nil {
			sent.rec.Sends++
			sent.lastHeard = at.Time
		}
		return nil
	}
	rec := &record.Message{
		Header: m.Ledger.Header(record.TypeMessage, at),
		Dir:    m.Dir, Channel: carried.Channel, Reliable: carried.Reliable, Name: carried.Name,
		Size: len(carried.Data), Data: hex.EncodeToString(carried.Data),
		Sends: 1 + carried.EarlierSends, Fate: record.PacketUnknown,
	}
	if carried.Content != nil {
		rec.Content = new(carried.Content.Value())
	}
	if !carried.Reliable {
		return rec
	}
	*m.open.Push() = message{id: carried.ID, rec: rec, lastHeard: at.Time}
	m.openBytes += len(rec.Data)
	return nil
}

// Ack takes the receiver's ack of a reliable message.
func (m *Messages) Ack(id int64, at ledger.Moment) {
	if sent := m.find(id); sent != nil && sent.rec.AckFrame == 0 {
		sent.rec.Fate = record.PacketDelivered
		sent.rec.AckFrame = at.Frame
		sent.lastHeard = at.Time
	}
}

func (m *Messages) find(id int64) *message {
	place := m.open.Search(func(sent *message) bool { return sent.id >= id })
	if place == m.open.Len() || m.open.At(place).id != id {
		return nil
	}
	return m.open.At(place)
}

// Settle writes the messages of which no more is expected, or all if force is set.
func (m *Messages) Settle(force bool) {
	for m.open.Len() > 0 {
		oldest := m.open.Front()
		crowded := m.open.Len() > maxOpen || m.openBytes > maxOpenBytes
		waiting := m.Ledger.Now-oldest.lastHeard < waitAfter(oldest.rec.AckFrame != 0)
		if waiting && !force && !crowded {
			return
		}
		m.Ledger.Emit(oldest.rec)
		m.openBytes -= len(oldest.rec.Data)
		oldest.rec = nil
		m.open.Pop()
	}
}

// OldestOwed returns the earliest time of a message whose record is not yet written.
func (m *Messages) OldestOwed() time.Duration {
	oldest := ledger.Never
	for i := range m.open.Len() {
		oldest = min(oldest, ledger.TimeOf(&m.open.At(i).rec.Header))
	}
	return oldest
}
