package inputs

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
)

const (
	ms       = time.Millisecond
	interval = 10 * ms
	// subject is the packet that first carries the input under test.
	subject    = 10
	lastPacket = 60
	// Each input travels in depth packets.
	depth = 3
	// The server usually names an input applyLag packets after it was captured.
	applyLag = 2
)

var layout = &decode.Layout{Fields: []decode.Field{{Name: "move"}}}

// scenario is a session in which the client sends a packet every 10 ms. Packet n
// carries the inputs n-2 to n, so input 10 travels in packets 10, 11 and 12, and
// packet 13 is the first without it.
type scenario struct {
	// packets has the fates of packet 10 and those after it. "lost_after/inferred"
	// is an inferred loss, and "delivered/13" arrived after packet 13. The other
	// packets are delivered, or without ack bits unknown.
	packets string
	// The capture starts or ends with this packet, if one is given.
	startsAt, endsAt int64
	// twoPerPacket makes each packet add two inputs. The first of packet 10's is under test.
	twoPerPacket bool
	// rewrittenIn is a packet that has other values for its oldest input.
	rewrittenIn int64
	traits      decode.Traits

	// server is nil if there are no snapshots.
	server *server
}

// server sends a snapshot every 10 ms that names the last input applied. Unless
// hasAckBits is set, that is all that it tells.
type server struct {
	hasAckBits bool
	// overdue, if set, is how long it goes on naming input 9 after it would usually
	// have named input 10. Then it leaps to the input that is due.
	overdue time.Duration
	// goesOnInOrder makes it name input 10 after the wait, instead of leaping.
	goesOnInOrder bool
	// silent keeps its snapshots out of the capture during the wait.
	silent bool
	// acksBehind gives each snapshot an ack that is short of the named input's packet.
	acksBehind bool
}

// result is what the tracker made of a scenario.
type result struct {
	// fate describes the input under test.
	fate     string
	counts   record.InputCounts
	findings []string
}

func (s *scenario) play(t *testing.T) result {
	t.Helper()
	var got result
	var settled Settled
	book := &ledger.Ledger{Wants: ledger.Wanted{Input: true}}
	tick := s.newestInput(subject-1) + s.tickStep()
	tracker := NewTracker(book, &s.traits, true, &got.counts, func(in *Settled) {
		if in.ID.Tick == tick {
			settled = *in
		}
	})
	tracker.HasAckBits = s.hasAckBits()

	slots := s.slots(t)
	for i := range slots {
		slot := &slots[i]
		at := ledger.Moment{Frame: slot.Seq, Time: time.Duration(slot.Seq) * interval}
		if slot.Captured {
			tracker.Add(s.history(slot.Seq), at, &slot.Contents)
		}
		s.sendSnapshot(tracker, slot.Seq, at)
	}
	for i := range slots {
		addPacket(tracker, &slots[i])
		tracker.Settle(false)
	}
	tracker.Settle(true)
	book.ReleaseAll()

	hasRecord := false
	for _, entry := range book.Entries {
		if rec, ok := entry.Record.(*record.Input); ok && rec.Tick == tick {
			hasRecord = true
			if describe(rec.Fate, rec.Inferred, rec.Late, rec.Conflict) != describeSettled(&settled) {
				t.Errorf("the record is %+v, but replay gets %+v", rec, settled)
			}
		}
		if entry.Finding != nil {
			got.findings = append(got.findings, entry.Finding.Message)
		}
	}
	got.fate = describeSettled(&settled)
	if !hasRecord {
		got.fate += ", no record"
	}
	return got
}

// addPacket is Tracker.AddPacket, except that it can mark a packet as overtaken,
// which only the delivery package can do to a slot.
func addPacket(tracker *Tracker, slot *delivery.Slot) {
	if slot.OvertakenBy == 0 {
		tracker.AddPacket(slot)
		return
	}
	packet := carrierOf(slot)
	packet.overtaken = true
	tracker.carriers.addCaptured(packet)
}

func describeSettled(in *Settled) string {
	return describe(in.Fate, in.Inferred, in.Late, in.Conflict)
}

func describe(fate record.InputFate, inferred, late, conflict bool) string {
	text := string(fate)
	if inferred {
		text += ", inferred"
	}
	if late {
		text += ", late"
	}
	if conflict {
		text += ", conflict"
	}
	return text
}

func (s *scenario) hasAckBits() bool { return s.server == nil || s.server.hasAckBits }

// tickStep is the distance between two inputs: 1, or 10 if ticks are timestamps.
func (s *scenario) tickStep() int64 {
	if s.traits.SparseTicks {
		return interval.Milliseconds()
	}
	return 1
}

func (s *scenario) newestInput(packet int64) int64 {
	if s.twoPerPacket {
		packet *= 2
	}
	return packet * s.tickStep()
}

func (s *scenario) history(packet int64) *decode.Inputs {
	history := &decode.Inputs{Layout: layout}
	oldest := s.newestInput(max(packet-depth, 0)) + s.tickStep()
	for tick := oldest; tick <= s.newestInput(packet); tick += s.tickStep() {
		history.IDs = append(history.IDs, decode.InputID{Tick: tick})
		history.Raw = append(history.Raw, 1)
	}
	if packet == s.rewrittenIn {
		history.Raw[0] = 2
	}
	return history
}

func (s *scenario) slots(t *testing.T) []delivery.Slot {
	t.Helper()
	usual := "unknown"
	if s.hasAckBits() {
		usual = "delivered"
	}
	fates := slices.Repeat([]string{usual}, lastPacket+1)
	copy(fates[subject:], strings.Fields(s.packets))
	if s.endsAt != 0 {
		fates = fates[:s.endsAt+1]
	}
	var slots []delivery.Slot
	for seq := max(s.startsAt, 1); seq < int64(len(fates)); seq++ {
		slots = append(slots, parseSlot(t, seq, fates[seq]))
	}
	return slots
}

func parseSlot(t *testing.T, seq int64, text string) delivery.Slot {
	t.Helper()
	fate, detail, _ := strings.Cut(text, "/")
	slot := delivery.Slot{Seq: seq, Fate: record.PacketFate(fate), Inferred: detail == "inferred"}
	if overtakenBy, err := strconv.ParseInt(detail, 10, 64); err == nil {
		slot.OvertakenBy = overtakenBy
	}
	slot.AckedWith = max(seq, slot.OvertakenBy)
	switch slot.Fate {
	case record.PacketDelivered, record.PacketLostAfter, record.PacketUnknown:
		slot.Captured = true
	case record.PacketUncaptured, record.PacketLostBefore, record.PacketMissing:
	default:
		t.Fatalf("%q is not the fate of a packet", text)
	}
	return slot
}

// sendSnapshot gives the tracker the snapshot that is captured just after a packet.
func (s *scenario) sendSnapshot(tracker *Tracker, after int64, at ledger.Moment) {
	named := after - applyLag
	if s.server == nil || named < 1 {
		return
	}
	if s.server.overdue > 0 && named >= subject {
		waitingSnapshots := int64(s.server.overdue/interval) + 1
		waiting := named < subject+waitingSnapshots
		switch {
		case waiting && s.server.silent:
			return
		case waiting:
			named = subject - 1
		case s.server.goesOnInOrder:
			named -= waitingSnapshots
		}
	}
	ack := int64(NoAck)
	if s.server.acksBehind {
		ack = named - 1
	}
	tracker.Applied(decode.InputID{Tick: s.newestInput(named)}, ack, at)
}
