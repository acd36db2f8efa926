package delivery

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
)

// story is what a capture shows of the client's packets, and of the server's word on them.
type story struct {
	ledger ledger.Ledger
	link   *Link
	at     ledger.Moment
	// replies numbers the server's packets.
	replies int64
	fates   map[int64]string
}

func newStory() *story {
	s := &story{fates: map[int64]string{}}
	s.link = NewLink(&s.ledger, 16, NewRoundTrip(&s.ledger), func(dir decode.Direction, slot *Slot) {
		if dir != decode.ClientToServer {
			return
		}
		s.fates[slot.Seq] = string(slot.Fate)
		if slot.Inferred {
			s.fates[slot.Seq] += ", inferred"
		}
	})
	return s
}

// span reads "7" or "7-9".
func span(text string) (first, last uint64) {
	from, to, isRange := strings.Cut(text, "-")
	first, _ = strconv.ParseUint(from, 10, 64)
	last = first
	if isRange {
		last, _ = strconv.ParseUint(to, 10, 64)
	}
	return first, last
}

// tell plays one step, in which packets are 10 ms apart:
//
//	captured 1-9     those of the client's packets pass the capture point
//	ack 9            the server acks packet 9, without ack bits
//	bits 9 but 4-5   it acks packet 9, and its 32 ack bits are set but for 4 and 5
//	range 1-3        it acks a range
//	nack 4           it nacks a range
//
// The server's packet has no sequence of its own if the step starts with "bare".
func (s *story) tell(step string) {
	step, bare := strings.CutPrefix(step, "bare ")
	words := strings.Fields(step)
	first, last := span(words[1])
	var packet decode.Packet
	switch words[0] {
	case "captured":
		for seq := first; seq <= last; seq++ {
			s.link.Add(decode.ClientToServer, int64(seq), &packet, s.next())
		}
		return
	case "ack":
		packet.Ack, packet.HasAck = decode.Ack{Seq: last}, true
	case "bits":
		packet.Ack, packet.HasAck = decode.Ack{Seq: last, Bits: 1<<32 - 1, Width: 32}, true
		if len(words) > 2 {
			from, to := span(words[3])
			for seq := from; seq <= to; seq++ {
				packet.Ack.Bits &^= 1 << (last - 1 - seq)
			}
		}
	case "range":
		packet.AckRanges = []decode.SeqRange{{First: first, Last: last}}
	case "nack":
		packet.Nacks = []decode.SeqRange{{First: first, Last: last}}
	}
	if bare {
		s.link.AddUnnumbered(decode.ServerToClient, &packet, s.next())
		return
	}
	s.replies++
	s.link.Add(decode.ServerToClient, s.replies, &packet, s.next())
}

func (s *story) next() ledger.Moment {
	s.link.Settle(false)
	s.at.Frame++
	s.at.Time += 10 * time.Millisecond
	s.ledger.Now = s.at.Time
	return s.at
}

func TestTheFateOfPacket4(t *testing.T) {
	stuck := "captured 1; ack 1; captured 2; ack 2; captured 3; ack 3; "
	for _, test := range []struct{ rule, story, want string }{
		{"captured and acked", "captured 1-20; bits 20", "delivered"},
		{"captured, and the acks say no", "captured 1-20; bits 20 but 4", "lost_after"},
		{"absent, and the acks say no", "captured 1-3; captured 5-20; bits 20 but 4", "lost_before"},
		{"absent, yet acked", "captured 1-3; captured 5-20; bits 20", "uncaptured"},
		{"absent, and no ack covers it", "captured 1-3; captured 5-50; bits 50", "missing"},
		{"captured, and no ack covers it", "captured 1-50; bits 50", "unknown"},

		{"an ack without bits proves the packet that it names", "captured 1-9; ack 4", "delivered"},
		{"and no other", "captured 1-9; ack 5", "unknown"},

		{"reordering is not loss", "captured 1-20; bits 19 but 4; bits 20", "delivered"},
		{"where the acks break off, seven later packets prove no loss", "captured 1-11; bits 11 but 4", "unknown"},
		{"eight do", "captured 1-12; bits 12 but 4", "lost_after"},
		{"unless the path has reordered deeply", "captured 1-20; bits 12 but 2-4; bits 13 but 4", "unknown"},
		{"or the packet showed up since", "captured 1-3; captured 5-20; bits 20 but 4; captured 4", "unknown"},

		{"an outage that outruns the ack bits is inferred", stuck + "captured 4;" + strings.Repeat("ack 3;", 15) + "captured 5-50; bits 50 but 18-49", "lost_after, inferred"},
		{"but not if the ack stuck for under 100 ms", stuck + "captured 4;" + strings.Repeat("ack 3;", 5) + "captured 5-50; bits 50 but 18-49", "unknown"},
		{"nor if the packets arrived in a bunch", stuck + "captured 4;" + strings.Repeat("ack 3;", 15) + "captured 5-50; bits 50", "unknown"},

		{"a packet needs no sequence to ack", "captured 1-20; bare bits 20", "delivered"},
		{"nor to say no", "captured 1-20; bare bits 20 but 4", "lost_after"},
		{"a range acks all that is in it", "captured 1-9; bare range 2-6", "delivered"},
		{"and says nothing of the gap between two", "captured 1-9; bare range 1-3; bare range 5-9", "unknown"},
		{"a range may wrap, and be huge", "captured 1-9; bare range 40000-6", "delivered"},
		{"a range may come before the capture has a later packet", "captured 1-3; bare range 4-5; captured 6", "uncaptured"},
		{"a nack says no", "captured 1-9; bare nack 4; bare range 5-9", "lost_after"},
		{"also of an absent packet", "captured 1-3; captured 5-9; bare nack 4", "lost_before"},
		{"an ack overrules it", "captured 1-9; bare nack 4; bare range 4", "delivered"},
		{"on a path that reorders, that ack may be lost", "captured 1-9; bare nack 2; bare range 2; bare nack 4", "lost_after, inferred"},
	} {
		s := newStory()
		for step := range strings.SplitSeq(test.story, ";") {
			s.tell(strings.TrimSpace(step))
		}
		s.link.Settle(true)
		if got := s.fates[4]; got != test.want {
			t.Errorf("%s: got %s, want %s", test.rule, got, test.want)
		}
	}
}

func TestAcksThatCannotBeTrue(t *testing.T) {
	for _, test := range []struct {
		rule, story string
		invalid     bool
	}{
		{"an ack may stay", "captured 1-9; ack 5; ack 5", false},
		{"it may not run backwards", "captured 1-9; ack 5; ack 4", true},
		{"without sequences, that may be reordering", "captured 1-9; bare ack 5; bare ack 4", false},
		{"an ack may name a packet that the capture missed", "captured 1-9; ack 10; captured 11", false},
	} {
		s := newStory()
		for step := range strings.SplitSeq(test.story, "; ") {
			s.tell(step)
		}
		s.link.Settle(true)
		invalid := false
		for _, finding := range s.ledger.Held() {
			invalid = invalid || finding.Kind == record.KindAckInvalid
		}
		if invalid != test.invalid {
			t.Errorf("%s: ack_invalid is %t", test.rule, invalid)
		}
	}
}
