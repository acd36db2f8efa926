package enet

import (
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
)

var client, server = netip.MustParseAddrPort("192.0.2.2:50000"), netip.MustParseAddrPort("192.0.2.1:60000")

// recording is a capture in memory.
type recording []decode.Datagram

func (r *recording) add(milliseconds int, dir decode.Direction, payload []byte) {
	ends := [2]netip.AddrPort{client, server}
	*r = append(*r, decode.Datagram{
		Elapsed: time.Duration(milliseconds) * time.Millisecond, Src: ends[dir], Dst: ends[dir.Reverse()], Payload: payload, Length: len(payload),
	})
}

func (r *recording) Next(datagram *decode.Datagram) error {
	if len(*r) == 0 {
		return io.EOF
	}
	*datagram, *r = (*r)[0], (*r)[1:]
	return nil
}

type analysis struct {
	findings    []*record.Finding
	events      []*record.Event
	connections []*record.Connection
}

func analyse(t *testing.T, protocol decode.Protocol, source dissect.Source) (a analysis) {
	t.Helper()
	err := dissect.Run(t.Context(), source, dissect.Options{Games: []dissect.Game{{Protocol: protocol}}}, func(r record.Record) error {
		switch r := r.(type) {
		case *record.Finding:
			a.findings = append(a.findings, r)
		case *record.Event:
			a.events = append(a.events, r)
		case *record.Connection:
			a.connections = append(a.connections, r)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// play analyses 200 ticks of 30 ms, each of which script adds to the capture.
func play(t *testing.T, script func(r *recording, tick, at int)) analysis {
	t.Helper()
	var r recording
	r.add(0, c2s, opening(1))
	for tick := 1; tick <= 200; tick++ {
		script(&r, tick, 30*tick)
	}
	slices.SortStableFunc(r, func(a, b decode.Datagram) int { return int(a.Elapsed.Milliseconds() - b.Elapsed.Milliseconds()) })
	for i := range r {
		r[i].Frame = int64(i + 1)
	}
	return analyse(t, Transport().Carry(game{}), &r)
}

func (a analysis) expect(t *testing.T, starts ...string) {
	t.Helper()
	var got []string
	for _, f := range a.findings {
		got = append(got, string(f.Kind)+": "+f.Message)
	}
	if !slices.EqualFunc(got, starts, strings.HasPrefix) {
		t.Fatalf("findings %q, want %q", got, starts)
	}
}

func inputAt(tick int) []byte {
	return plain(unreliableOf(0, 0, tick, string([]byte{'i', byte(tick)})))
}

func snapshotAt(tick, lastInput int) []byte {
	return plain(unreliableOf(0, 0, tick, string([]byte{'s', byte(lastInput)})))
}

func inOutage(tick int) bool { return tick >= 100 && tick < 110 }

func TestBurstOfMissingMessagesCausesLostInputs(t *testing.T) {
	applied := 0
	a := play(t, func(r *recording, tick, at int) {
		if !inOutage(tick) {
			r.add(at, c2s, inputAt(tick))
			applied = tick
		}
		r.add(at+5, s2c, snapshotAt(tick, applied))
	})
	a.expect(t, "packet_loss: 10 messages in a row to the server (300 ms) are not in the capture, and no ack tells whether the network or the capture",
		"input_lost: Inputs 100-109")
	if got := a.connections[0].C2S.Messages; a.findings[1].Cause != a.findings[0].ID || got != (record.MessageCounts{Captured: 190, Missing: 10, SenderSkips: true}) {
		t.Errorf("cause %d, counts %+v", a.findings[1].Cause, got)
	}
}

func TestWhatIsNotLoss(t *testing.T) {
	for name, c := range map[string]struct {
		// instead adds what there is of the client's message during the outage.
		instead  func(r *recording, tick, at int)
		findings []string
	}{
		"reordering": {instead: func(r *recording, tick, _ int) { r.add(3400+5*(tick*7%10), c2s, inputAt(tick)) }},
		"another compressor": {instead: func(r *recording, _, at int) {
			r.add(at, c2s, withHeader(flagCompressed, plain([]byte("noise"))))
		}},
		"damage": {func(r *recording, tick, at int) { r.add(at, c2s, inputAt(tick)[:9]) }, []string{"malformed"}},
	} {
		t.Run(name, func(t *testing.T) {
			a := play(t, func(r *recording, tick, at int) {
				if inOutage(tick) {
					c.instead(r, tick, at)
				} else {
					r.add(at, c2s, inputAt(tick))
				}
				r.add(at+5, s2c, plain(unsequencedOf(0, tick, "e!")))
			})
			a.expect(t, c.findings...)
			if missing := a.connections[0].C2S.Messages.Missing; missing != 0 {
				t.Errorf("%d missing", missing)
			}
		})
	}
}

func TestSilenceInBothDirectionsBlamesTheCapture(t *testing.T) {
	play(t, func(r *recording, tick, at int) {
		if !inOutage(tick) {
			r.add(at, c2s, inputAt(tick))
			r.add(at+5, s2c, snapshotAt(tick, tick))
		}
	}).expect(t, "capture_gap: The capture probably missed 10 messages to the server", "capture_gap: The capture probably missed 10 messages to the client")
}

func TestScatteredLossAcrossRounds(t *testing.T) {
	// A reliable message every 20 ticks starts the count again, and its first is absent.
	play(t, func(r *recording, tick, at int) {
		if tick%20 != 0 {
			r.add(at, c2s, plain(unreliableOf(0, tick/20, tick%20+1, "e!")))
		}
	}).expect(t, "packet_loss: 9 of 161 messages to the server")
}

func TestInputsOnAReliableChannelAreNeverLost(t *testing.T) {
	play(t, func(r *recording, tick, at int) {
		input := func(tick int) []byte { return timed(at, reliableOf(0, tick, string([]byte{'i', byte(tick)}))) }
		r.add(at, c2s, input(tick))
		applied := tick
		if tick >= 100 && tick < 120 {
			// The server holds the later ones back until input 100 is resent.
			applied = 99
		} else if tick == 120 {
			r.add(at+3, c2s, input(100))
		}
		r.add(at+4, s2c, plain(ackOf(0, tick, at)))
		r.add(at+5, s2c, snapshotAt(tick, applied))
	}).expect(t)
}

func TestRoundTripAndResends(t *testing.T) {
	a := play(t, func(r *recording, tick, at int) {
		if tick == 50 {
			r.add(at-15, c2s, timed(at-15, reliableOf(1, tick, "e!")))
		}
		r.add(at, c2s, timed(at, reliableOf(1, tick, "e!")))
		r.add(at+4, s2c, timed(at, ackOf(1, tick, at), pingOf(tick)))
		r.add(at+24, c2s, plain(ackOf(255, tick, at)))
	})
	a.expect(t)
	if rtt := a.connections[0].RTT; rtt.Min != 24 || rtt.Max != 24 {
		t.Errorf("%+v", rtt)
	}
	if len(a.events) != 200 || a.events[49].Sends != 2 || *a.events[49].AckDelay != 19 || a.events[50].Sends != 1 {
		t.Errorf("%d events; %+v", len(a.events), a.events[49])
	}
}

func TestRejectedMessageIsMalformed(t *testing.T) {
	a := play(t, func(r *recording, tick, at int) {
		if tick == 1 {
			r.add(at, c2s, timed(at, reliableOf(1, 1, "??"), reliableOf(1, 2, "e!")))
		}
	})
	a.expect(t, "malformed: A datagram from the client does not decode: body at bit 88")
	if len(a.events) != 1 {
		t.Errorf("%d events", len(a.events))
	}
}

// Changing single bytes of real traffic reaches states that noise never does.
func TestDamagedTrafficKeepsTreeAndCloneInStep(t *testing.T) {
	for seed := range uint64(20) {
		random, l := rand.New(rand.NewPCG(seed, 0)), carried(t)
		var r recording
		for tick, pair := range traffic(100) {
			for dir, payload := range pair {
				payload[random.IntN(len(payload))] += byte(random.IntN(3) - 1)
				_, _ = l.Decode(decode.Direction(dir), payload)
				r.add(30*tick, decode.Direction(dir), payload)
				r[len(r)-1].Frame = int64(len(r))
			}
		}
		c := analyse(t, Transport().Carry(game{}), &r).connections[0]
		if c.Packets+c.C2S.Other+c.S2C.Other != 200 {
			t.Errorf("seed %d: %+v", seed, c)
		}
	}
}

func TestMessageRecords(t *testing.T) {
	parts := fragmentsOf(2, "e:in pieces")
	var r recording
	for i, step := range []struct {
		dir     decode.Direction
		payload []byte
	}{
		{c2s, opening(1)},
		{c2s, timed(1, reliableOf(1, 1, "e1"), unreliableOf(0, 0, 1, "s2"))},
		{c2s, timed(2, reliableOf(1, 1, "e1"), parts[0], unreliableOf(0, 0, 2, "s3"))},
		{s2c, plain(ackOf(1, 1, 1))},
		{c2s, timed(3, parts...)},
	} {
		r.add(10*i, step.dir, step.payload)
		r[i].Frame = int64(i + 1)
	}
	var got []string
	options := dissect.Options{Games: []dissect.Game{{Protocol: Transport().Carry(game{})}}, Types: []record.Type{record.TypeMessage}}
	err := dissect.Run(t.Context(), &r, options, func(rec record.Record) error {
		m := rec.(*record.Message)
		data, err := hex.DecodeString(m.Data)
		got = append(got, fmt.Sprintf("frame %d channel %d %t %q %s, %d bytes, %d sends, %s", m.Frame, m.Channel, m.Reliable, m.Name, data, m.Size, m.Sends, m.Fate))
		return err
	})
	slices.Sort(got)
	want := []string{
		`frame 2 channel 0 false "" s2, 2 bytes, 1 sends, delivered`,
		`frame 2 channel 1 true "event" e1, 2 bytes, 2 sends, delivered`,
		`frame 3 channel 0 false "" s3, 2 bytes, 1 sends, unknown`,
		`frame 5 channel 1 true "event" e:in pieces, 11 bytes, 2 sends, unknown`,
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%v\n%s", err, strings.Join(got, "\n"))
	}
}
