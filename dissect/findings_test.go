package dissect_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// withoutAcks leaves the server's last input applied as the only sign of arrival.
func withoutAcks(s *script) {
	for _, st := range s.steps {
		st.packet.HasAck = false
	}
}

func stickLastInput(s *script, at, until int) {
	for round := at; round <= until; round++ {
		s.at(s2c, round).packet.Snapshots[0].LastInput.Tick = int64(at)
	}
}

func TestEachFaultGivesItsFindingAndNoOther(t *testing.T) {
	tests := []struct {
		name  string
		plant func(*script)
		// want holds the start of each finding's "kind: message".
		want []string
	}{
		{"nothing", func(*script) {}, nil},
		{"an ack runs backwards", func(s *script) { s.at(s2c, 50).packet.Ack = allAcked(40) },
			[]string{"ack_invalid: The server's ack ran backwards, from 49 in its packet 49 to 40 in its packet 50."}},
		{"an ack names a packet before it is sent", func(s *script) { s.at(s2c, 50).packet.Ack = allAcked(90) },
			[]string{"ack_invalid: The server acked packet 90 before it was sent"}},
		{"acks are reordered on the way", func(s *script) { s.at(c2s, 50).at += 3 * tick; s.at(c2s, 50).packet.Inputs = decode.Inputs{} }, nil},
		{"an ack precedes the only captured copy of its packet", func(s *script) { s.at(c2s, 50).at += 2 * time.Millisecond }, nil},
		{"a delta builds on a lost snapshot", func(s *script) {
			s.deny(s2c, 50)
			snapshot := &s.at(s2c, 55).packet.Snapshots[0]
			snapshot.Baseline, snapshot.BaselineBy = 50, decode.BaselineBySeq
		}, []string{"baseline_invalid: The snapshot in packet 55 is a delta against packet 50"}},
		{"a delta builds on an uncaptured snapshot", func(s *script) {
			snapshot := &s.at(s2c, 55).packet.Snapshots[0]
			snapshot.Baseline, snapshot.BaselineBy = 50, decode.BaselineBySeq
			s.remove(s2c, 50, 50)
		}, []string{"capture_gap: The capture missed 1 packet that the client acked", "baseline_missing: 1 snapshot cannot be rebuilt in full"}},
		{"a copy of an input differs", func(s *script) { s.at(c2s, 50).packet.Inputs.Raw[0] = 9 },
			[]string{"history_conflict: The client changed 1 input that it had already sent (tick 48)"}},
		{"three packets are lost after the capture point", func(s *script) {
			for seq := 52; seq >= 50; seq-- {
				s.deny(c2s, seq)
			}
			stickLastInput(s, 49, 52)
		}, []string{"input_lost: Input 50 never reached the server: 3 packets in a row were lost and the history holds 3. A depth of 4"}},
		{"the last input applied sticks while packets are absent", func(s *script) {
			withoutAcks(s)
			stickLastInput(s, 49, 59)
			s.remove(c2s, 50, 59)
		}, []string{"packet_loss: 10 packets in a row to the server (300 ms) are not in the capture", "input_lost: Inputs 50-57 evidently never reached"}},
		{"the last input applied moves on while packets are absent", func(s *script) { withoutAcks(s); s.remove(c2s, 50, 59) },
			[]string{"packet_loss: 10 packets in a row"}},
		{"the last input applied sticks while packets go by", func(s *script) { withoutAcks(s); stickLastInput(s, 49, 69) },
			[]string{"input_lost: Inputs 50-67 evidently never reached"}},
		{"both ends pause", func(s *script) {
			for _, st := range s.steps[200:] {
				st.at += 2 * time.Second
			}
		}, []string{"silence: Nothing came from the client for 2.0 s, and no packet is missing.", "silence: Nothing came from the server for 2.0 s"}},
		{"the client vanishes", func(s *script) {
			for round := 60; round < 200; round++ {
				s.at(s2c, round).packet.Ack = allAcked(59)
			}
			stickLastInput(s, 59, 199)
			s.remove(c2s, 60, 199)
		}, []string{"silence: Nothing more came from the client"}},
		{"the client's acks fall behind", func(s *script) {
			for round := 100; round < 120; round++ {
				s.at(c2s, round).packet.Ack = allAcked(max(round-10, 97))
			}
		}, []string{"latency_spike: The round trip rose from 60 ms to 300 ms"}},
		{"the client's packets stall and come in a bunch", func(s *script) {
			for round := 100; round < 120; round++ {
				s.at(c2s, round).at, s.at(s2c, round).packet.Ack = 120*tick-time.Millisecond, allAcked(99)
			}
			stickLastInput(s, 99, 119)
		}, []string{"latency_spike: The round trip rose from 60 ms to 629 ms: 16 answers came in a bunch"}},
		{"an event is resent in vain", func(s *script) {
			for round := 20; round < 100; round++ {
				s.at(c2s, round).packet.Events = []decode.Event{{ID: 7, Name: "chat"}}
			}
		}, []string{`event_stalled: The client sent event 7 ("chat") 80 times over 2.4 s`}},
		{"a datagram is too big", func(s *script) { s.at(s2c, 9).size = 1473 }, []string{"oversize: The server sent 1 datagram of 1473 bytes"}},
		{"the client reconnects unannounced", func(s *script) {
			for _, st := range exchange(100).steps {
				st.at += 201 * tick
				s.steps = append(s.steps, st)
			}
		}, nil},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s := exchange(200)
			test.plant(s)
			var got []string
			for _, f := range all[*record.Finding](s.run(t)) {
				got = append(got, string(f.Kind)+": "+f.Message)
			}
			if !slices.EqualFunc(got, test.want, strings.HasPrefix) {
				t.Errorf("got  %q\nwant %q", got, test.want)
			}
		})
	}
}

func TestEveryPacketFate(t *testing.T) {
	s := exchange(100)
	s.deny(c2s, 10)
	s.deny(c2s, 20)
	s.remove(c2s, 20, 20)
	s.remove(c2s, 30, 30)
	s.remove(s2c, 98, 98)
	packets := packetsBySeq(s.run(t))
	for key, want := range map[numbered]record.PacketFate{
		{c2s, 5}: record.PacketDelivered, {c2s, 10}: record.PacketLostAfter, {c2s, 20}: record.PacketLostBefore,
		{c2s, 30}: record.PacketUncaptured, {s2c, 98}: record.PacketMissing, {s2c, 99}: record.PacketUnknown,
	} {
		if got := packets[key].Fate; got != want {
			t.Errorf("%v is %s, want %s", key, got, want)
		}
	}
}

func TestAnAckWithoutBitsProvesOnlyItsOwnPacket(t *testing.T) {
	s := exchange(50)
	for _, st := range s.steps {
		st.packet.Ack = decode.Ack{Seq: st.packet.Ack.Seq &^ 1}
	}
	for key, p := range packetsBySeq(s.run(t)) {
		if key.dir == c2s && (p.Fate == record.PacketDelivered) != (key.id%2 == 0) || p.Fate.Lost() {
			t.Errorf("%s", show(p))
		}
	}
}

func TestEventsAreFollowedToTheirAck(t *testing.T) {
	for _, byPacket := range []bool{false, true} {
		s := exchange(50)
		s.traits.EventsAckedByPacket = byPacket
		s.deny(c2s, 10)
		for round := 10; round <= 12; round++ {
			s.at(c2s, round).packet.Events = []decode.Event{{ID: 1, Name: "chat", Text: "hi", HasText: true}}
		}
		if !byPacket {
			s.at(s2c, 11).packet.EventAcks = []decode.EventAck{{ID: 3, Cumulative: true}}
		}
		e := only(t, all[*record.Event](s.run(t)))
		if e.Frame != 21 || e.Sends != 3 || e.AckFrame != 24 || *e.AckDelay != 31 || *e.Text != "hi" {
			t.Errorf("acked by packet %v: %s", byPacket, show(e))
		}
	}
}

func TestAPacketThatShowsUpAfterTheLastAckIsNotLost(t *testing.T) {
	s := exchange(50)
	s.deny(c2s, 38)
	s.at(c2s, 38).at = 51 * tick
	if p := packetsBySeq(s.run(t))[numbered{c2s, 38}]; p.Fate != record.PacketUnknown {
		t.Errorf("%s", show(p))
	}
}
