package dissect_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture/capturetest"
	"github.com/tickscope/tickscope/internal/game"
)

// healthyGame has two clients, no loss and a round trip of about 60 ms.
func healthyGame(t *testing.T) (datagrams []decode.Datagram, clean []*record.Connection) {
	t.Helper()
	network := game.Network{Latency: 30 * time.Millisecond, Jitter: 2 * time.Millisecond}
	datagrams, _ = generate(t, game.Config{Scenario: "clean", Clients: 2, Duration: 12 * time.Second, Network: network})
	return datagrams, all[*record.Connection](analyseReference(t, datagrams))
}

func TestALeapOfTheClockIsNamedOnceAndChangesNothingElse(t *testing.T) {
	datagrams, clean := healthyGame(t)
	middle, last := len(datagrams)/2, len(datagrams)-1
	for _, row := range []struct {
		first, last int
		by          time.Duration
		says        string
	}{
		{middle, last, -time.Hour, "steps back by 3600.0 s"},
		{middle, last, -400 * time.Millisecond, "steps back by"},
		{middle, last, time.Hour, "leaps by 3600.0 s"},
		{middle, last, 3 * time.Second, "leaps by 3.0 s"},
		{middle, middle, time.Hour, "after the frames on both sides"},
		{middle, middle + 2, 2 * time.Second, "after the frames on both sides"},
		{middle, middle, -time.Hour, "before the frames on both sides"},
		{1, last, -time.Hour, "steps back by"},
	} {
		t.Run(fmt.Sprintf("%+v", row), func(t *testing.T) {
			got := analyseReference(t, capturetest.Shift(datagrams, row.first, row.last, row.by))
			if f := only(t, all[*record.Finding](got)); f.Kind != record.KindCaptureClock || !strings.Contains(f.Message, row.says) {
				t.Error(show(f))
			}
			connections := all[*record.Connection](got)
			if len(connections) != len(clean) {
				t.Fatalf("%d connections", len(connections))
			}
			for i, c := range connections {
				want := clean[i]
				sameTimes := math.Abs(c.EndTime-want.EndTime) < 0.1 && math.Abs(c.RTT.Mean-want.RTT.Mean) < 1
				if !sameTimes || c.Packets != want.Packets || *c.Inputs != *want.Inputs {
					t.Errorf("got  %s\nwant %s", show(c), show(want))
				}
			}
		})
	}
}

func TestATrustedClockIsLeftAlone(t *testing.T) {
	datagrams, _ := healthyGame(t)
	shifted := capturetest.Shift(datagrams, len(datagrams)/2, len(datagrams)-1, time.Hour)
	got := analyse(t, dissect.Options{Games: referenceGame, TrustClock: true}, shifted)
	if len(got.findings(record.KindCaptureClock)) > 0 || len(all[*record.Connection](got)) != 4 {
		t.Error(string(got.jsonLines()[:2000]))
	}
}

func TestNoFigureIsFinerThanTheTimestamps(t *testing.T) {
	datagrams, _ := healthyGame(t)
	for step, resolution := range map[time.Duration]float64{
		10 * time.Millisecond: 10, 15625 * time.Microsecond: 15.625, 100 * time.Millisecond: 0, time.Second: 0,
	} {
		got := analyseReference(t, capturetest.Coarsen(datagrams, step))
		if f := only(t, all[*record.Finding](got)); f.Kind != record.KindCaptureClock {
			t.Errorf("%v: %s", step, show(f))
		}
		for _, c := range all[*record.Connection](got) {
			if resolution == 0 && c.RTT != nil {
				t.Errorf("%v: %+v", step, c.RTT)
			}
			if resolution != 0 && (c.RTT.Resolution != resolution || math.Mod(c.RTT.Mean, resolution) != 0) {
				t.Errorf("%v: %+v", step, c.RTT)
			}
		}
	}
}

func TestWindowsTimestampsInWholeMilliseconds(t *testing.T) {
	datagrams, _ := healthyGame(t)
	got := analyseReference(t, capturetest.Coarsen(capturetest.Coarsen(datagrams, 15600100*time.Nanosecond), time.Millisecond))
	if f := only(t, all[*record.Finding](got)); *f.Actual != 15.6 {
		t.Error(show(f))
	}
}

func TestWhatTheCaptureMissedOrCutIsNotLoss(t *testing.T) {
	datagrams, _ := healthyGame(t)
	for seed := range seeds(12) {
		random := rand.New(rand.NewPCG(seed, 2))
		got := analyseReference(t, pick(random, capturetest.Hole, capturetest.Snap)(random, datagrams))
		for _, c := range all[*record.Connection](got) {
			if c.C2S.LossFigure().Lost+c.S2C.LossFigure().Lost > 0 || c.Errors+c.Warnings > 0 {
				t.Errorf("seed %d: %s", seed, show(c))
			}
		}
	}
}

func TestOtherTrafficIsCountedApart(t *testing.T) {
	datagrams, clean := healthyGame(t)
	faulty := capturetest.AddStrays(rand.New(rand.NewPCG(1, 1)), datagrams)
	// Bytes of no known kind are other traffic too, if they are nothing like the game's.
	last := faulty[len(faulty)-1]
	faulty = append(faulty, capturetest.WithPayload(last, []byte("\x9c\x31\xe7\x5a\x08\xd4\x66\xb2\x41")))

	got := analyseReference(t, faulty)
	var others int64
	for i, c := range all[*record.Connection](got) {
		others += c.C2S.Other + c.S2C.Other
		if c.Packets != clean[i].Packets || c.Bytes != clean[i].Bytes || c.Errors+c.Warnings > 0 {
			t.Error(show(c))
		}
	}
	if want := len(faulty) - len(datagrams); others != int64(want) {
		t.Errorf("%d others, want %d", others, want)
	}
}

func TestAGameIsFoundAfterALongSetupThroughNAT(t *testing.T) {
	datagrams, clean := healthyGame(t)
	stun := capturetest.WithPayload(datagrams[0], capturetest.STUN(rand.New(rand.NewPCG(1, 1))))
	got := analyseReference(t, append(slices.Repeat([]decode.Datagram{stun}, 100), datagrams...))
	if c := all[*record.Connection](got)[0]; c.Protocol != clean[0].Protocol || c.C2S.Other != 100 {
		t.Error(show(c))
	}
}

func TestCoalescedDatagramsAreSplit(t *testing.T) {
	datagrams, clean := healthyGame(t)
	var faulty []decode.Datagram
	// A client's packets pile up for a tenth of a second, and come as one.
	var pile []byte
	for _, d := range datagrams {
		if d.Src == clean[0].Client && d.Elapsed > 5*time.Second && d.Elapsed < 5100*time.Millisecond {
			pile = append(pile, d.Payload...)
			continue
		}
		if d.Src == clean[0].Client && pile != nil {
			d = capturetest.WithPayload(d, append(pile, d.Payload...))
			pile = nil
		}
		faulty = append(faulty, d)
	}
	c := all[*record.Connection](analyseReference(t, faulty))[0]
	if c.Packets != clean[0].Packets || c.Errors > 0 || !strings.Contains(strings.Join(c.Notes, ""), "UDP offload") {
		t.Error(show(c))
	}
}

func TestBothSidesOfANATAreTheSameTraffic(t *testing.T) {
	datagrams, _ := healthyGame(t)
	outside := func(end netip.AddrPort) netip.AddrPort {
		if end == game.ServerAddress {
			return end
		}
		return netip.AddrPortFrom(netip.MustParseAddr("203.0.113.9"), end.Port()+1000)
	}
	var both []decode.Datagram
	for _, d := range datagrams {
		twin := d
		twin.Src, twin.Dst = outside(d.Src), outside(d.Dst)
		both = append(both, d, twin)
	}
	var sameAs []int
	for _, c := range all[*record.Connection](analyseReference(t, both)) {
		sameAs = append(sameAs, c.SameAs)
	}
	if want := []int{0, 1, 0, 3}; !slices.Equal(sameAs, want) {
		t.Errorf("same_as is %v, want %v", sameAs, want)
	}
}

func TestCopiesOfAnUnknownFlowCountOnceButResendsCount(t *testing.T) {
	datagrams, clean := healthyGame(t)
	for _, sentAgain := range []bool{false, true} {
		var twice []decode.Datagram
		for _, d := range datagrams {
			again := d
			if sentAgain {
				again.IPID++
			}
			twice = append(twice, d, again)
		}
		want := clean[0].Packets
		if sentAgain {
			want *= 2
		}
		if c := all[*record.Connection](analyse(t, dissect.Options{}, twice))[0]; c.Packets != want {
			t.Errorf("sent again is %v: %d packets, want %d", sentAgain, c.Packets, want)
		}
	}
}

func TestAnOutageStaysOneFindingUnderASnapLength(t *testing.T) {
	network := game.Network{Latency: 20 * time.Millisecond, Outages: []game.Outage{{Start: 3 * time.Second, Length: time.Second, Way: game.Downlink}}}
	datagrams, _ := generate(t, game.Config{Scenario: "clean", Clients: 1, Duration: 8 * time.Second, Network: network})
	for i := range datagrams {
		if d := &datagrams[i]; d.Src == game.ServerAddress && i%9 == 0 && d.Elapsed > time.Second {
			d.Payload = d.Payload[:8]
		}
	}
	got := analyseReference(t, datagrams)
	if f := only(t, got.findings(record.KindPacketLoss)); f.Count < 29 {
		t.Error(show(f))
	}
	for _, f := range got.findings(record.KindBaselineMissing) {
		if !strings.Contains(f.Message, "snap length") {
			t.Error(f.Message)
		}
	}
}
