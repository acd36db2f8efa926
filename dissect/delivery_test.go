package dissect_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/reference"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game"
)

var deliveryKinds = []record.Kind{
	record.KindMTUBlackHole, record.KindTrafficBurst, record.KindEventLost,
	record.KindHeadOfLine, record.KindResendStorm, record.KindAckStuck,
}

// scores has the server raise a small event in every third round.
func scores(dir decode.Direction, _, round int) []int {
	if dir == s2c && round%3 == 0 {
		return []int{5}
	}
	return nil
}

// withBulk adds an event of some size to the scores, in every so many rounds from the 200th to the last.
func withBulk(size, every, last int) func(decode.Direction, int, int) []int {
	const first = 200
	return func(dir decode.Direction, client, round int) []int {
		if dir == s2c && round >= first && round <= last && (round-first)%every == 0 {
			return []int{size}
		}
		return scores(dir, client, round)
	}
}

// eachCourier runs a test on healthy games with various delays, for it to put a fault into.
func eachCourier(t *testing.T, taps []game.Tap, test func(t *testing.T, c courier)) {
	for _, tap := range taps {
		for seed := range seeds(4) {
			t.Run(fmt.Sprint(tap, seed), func(t *testing.T) {
				oneWay := time.Duration(25+seed%4*15) * time.Millisecond
				test(t, courier{seed: seed, atClient: tap == game.TapClient, oneWay: oneWay, resendAfter: 2*oneWay + 3*tick, mail: scores})
			})
		}
	}
}

var (
	atServer = []game.Tap{game.TapServer}
	bothTaps = []game.Tap{game.TapServer, game.TapClient}
)

// onlyKind returns the one finding of a kind, and fails if there is one of the other delivery kinds.
func onlyKind(t *testing.T, got records, kind record.Kind) *record.Finding {
	t.Helper()
	for _, f := range got.findings(deliveryKinds...) {
		if f.Kind != kind {
			t.Errorf("unexpected %s", show(f))
		}
	}
	if len(got.findings(kind)) != 1 {
		t.Fatalf("want one %s among:\n%s", kind, got.allFindings().jsonLines())
	}
	return got.findings(kind)[0]
}

// allFollowFrom checks that there are findings of a kind, and that the given one is the root of each.
func allFollowFrom(t *testing.T, got records, kind record.Kind, root *record.Finding) {
	t.Helper()
	byID := map[int]*record.Finding{}
	for _, f := range all[*record.Finding](got) {
		byID[f.ID] = f
	}
	effects := got.findings(kind)
	if len(effects) == 0 {
		t.Errorf("no %s", kind)
	}
	for _, effect := range effects {
		f := effect
		for byID[f.Cause] != nil {
			f = byID[f.Cause]
		}
		if f != root {
			t.Errorf("%s\ndoes not follow from %s", show(effect), show(root))
		}
	}
}

func (r records) allFindings() records {
	return slices.DeleteFunc(slices.Clone(r), func(rec record.Record) bool { return rec.RecordType() != record.TypeFinding })
}

func within(got, want, share float64) bool { return math.Abs(got-want) <= share*want }

func TestSoundDeliveryOverALossyPathIsNoFinding(t *testing.T) {
	eachCourier(t, bothTaps, func(t *testing.T, c courier) {
		for _, unordered := range []bool{false, true} {
			c.unordered = unordered
			c.loss = 0.02 + 0.02*float64(c.seed%3)
			c.firstSeq = 65300
			c.mail = withBulk(1300, 2, 300)
			s, _ := c.play()
			for _, f := range s.run(t).findings(deliveryKinds...) {
				t.Errorf("unexpected %s", show(f))
			}
		}
	})
}

func TestABlackHoleIsToldFromRandomLoss(t *testing.T) {
	eachCourier(t, atServer, func(t *testing.T, c courier) {
		size := 1150 + 70*int(c.seed%4)
		c.mtu = size - 10
		c.loss = 0.02 * float64(c.seed%3)
		c.unordered = true
		c.mail = withBulk(size, courierRounds, 200)
		s, _ := c.play()
		got := s.run(t)
		hole := onlyKind(t, got, record.KindMTUBlackHole)
		if hole.Time != (200*tick).Seconds() || *hole.Actual != float64(size) || *hole.Expected > 200 {
			t.Errorf("got %s", show(hole))
		}
		allFollowFrom(t, got, record.KindPacketLoss, hole)
		allFollowFrom(t, got, record.KindEventStalled, hole)

		c.atClient = true
		s, _ = c.play()
		if analysis := only(t, all[*record.Connection](s.run(t))).AnalysisOf(record.KindMTUBlackHole); analysis.Conclusive() {
			t.Errorf("the client's capture lacks the sizes, and yet rules a black hole out: %+v", analysis)
		}
	})
}

func TestAnMTUProbeIsNeitherABlackHoleNorOversize(t *testing.T) {
	s, _ := courier{oneWay: tick, mtu: 1400, resendAfter: 6 * tick, unordered: true, mail: withBulk(1450, courierRounds, 200)}.play()
	for _, st := range s.steps {
		st.packet.Probe = st.size > 1400
	}
	for _, f := range s.run(t).findings(record.KindMTUBlackHole, record.KindOversize) {
		t.Errorf("unexpected %s", show(f))
	}
}

func TestBulkDataOnASlowPathIsTheCauseOfItsDelay(t *testing.T) {
	eachCourier(t, bothTaps, func(t *testing.T, c courier) {
		c.rate = 12000 + 2000*int(c.seed%4)
		c.resendAfter = 10 * time.Second
		c.mail = withBulk(1000+100*int(c.seed%4), 2, 300)
		s, _ := c.play()
		got := s.run(t)
		burst := onlyKind(t, got, record.KindTrafficBurst)
		if !within(burst.Time, (200*tick).Seconds(), 0.03) || burst.Count != 51 || !strings.Contains(burst.Message, `"chunk"`) {
			t.Errorf("got %s", show(burst))
		}
		allFollowFrom(t, got, record.KindLatencySpike, burst)
		var carried float64
		_, rest, _ := strings.Cut(burst.Message, "carried about ")
		if _, err := fmt.Sscan(rest, &carried); !c.atClient && (err != nil || !within(1000*carried, float64(c.rate), 0.1)) {
			t.Errorf("the path carries %d bytes a second: %s", c.rate, burst.Message)
		}
	})
}

func TestLossOnEveryConnectionIsTracedToTheClientThatFlooded(t *testing.T) {
	eachCourier(t, atServer, func(t *testing.T, c courier) {
		flooder := int(c.seed % 3)
		c.clients, c.rate, c.queue = 3, 20000, 250*time.Millisecond
		c.unordered = c.seed%2 == 0
		c.mail = func(dir decode.Direction, client, round int) []int {
			if dir == c2s && client == flooder && round >= 150 && round < 154 {
				return slices.Repeat([]int{9}, 400)
			}
			return scores(dir, client, round)
		}
		s, _ := c.play()
		got := s.run(t)
		flood := only(t, slices.DeleteFunc(got.findings(record.KindTrafficBurst), func(f *record.Finding) bool { return *f.Dir == s2c }))
		if flood.Conn != flooder+1 || flood.Count != 1600 {
			t.Errorf("got %s", show(flood))
		}
		allFollowFrom(t, got, record.KindPacketLoss, flood)
		for _, connection := range all[*record.Connection](got) {
			own := got.ofClient(connection.Client)
			if len(own.findings(record.KindPacketLoss)) == 0 || connection.Warnings != len(all[*record.Finding](own)) {
				t.Errorf("connection %d counts %d warnings, and has:\n%s", connection.Conn, connection.Warnings, own.allFindings().jsonLines())
			}
		}
	})
}

func TestEventsThatAreNeverResentAreLost(t *testing.T) {
	eachCourier(t, bothTaps, func(t *testing.T, c courier) {
		c.loss, c.resendAfter, c.unordered = 0.1, 0, true
		// In the last seconds, a resend might still come.
		c.mail = func(dir decode.Direction, client, round int) []int {
			if round > courierRounds-100 {
				return nil
			}
			return scores(dir, client, round)
		}
		s, ends := c.play()
		got := s.run(t)
		arrived := ends[0][c2s].got
		var lost int64
		for id := range int64(len(ends[0][s2c].letters)) {
			if arrived[id+1] == 0 {
				lost++
			}
		}
		ids := all[*record.Event](got)
		if c.atClient {
			// Only the ids between two captured ones show as absent.
			lost = ids[len(ids)-1].ID - ids[0].ID + 1 - int64(len(ids))
		}
		if f := onlyKind(t, got, record.KindEventLost); f.Count != lost || f.Inferred != c.atClient {
			t.Errorf("%d were lost: %s", lost, show(f))
		}
		for _, e := range ids {
			if want := map[bool]record.EventFate{true: record.EventLost, false: record.EventDelivered}[arrived[e.ID] == 0]; e.Fate != want {
				t.Errorf("want %s: %s", want, show(e))
			}
		}
	})
}

func TestAResendThatTheCaptureMissedIsNoLostEvent(t *testing.T) {
	s, ends := courier{oneWay: tick, loss: 0.1, resendAfter: 6 * tick, unordered: true, mail: scores}.play()
	resends := map[uint64]bool{}
	for _, l := range ends[0][s2c].letters {
		for _, seq := range l.seqs[1:] {
			resends[seq] = true
		}
	}
	s.steps = slices.DeleteFunc(s.steps, func(st *step) bool { return st.dir == s2c && resends[st.packet.Seq] })
	for _, f := range s.run(t).findings(deliveryKinds...) {
		t.Errorf("unexpected %s", show(f))
	}
}

func TestOrderedEventsWaitForASlowResend(t *testing.T) {
	eachCourier(t, bothTaps, func(t *testing.T, c courier) {
		c.loss = 0.06
		c.resendAfter = time.Duration(800+100*(c.seed%4)) * time.Millisecond
		s, ends := c.play()
		got := s.run(t)
		waits := map[int64]time.Duration{}
		var front time.Duration
		client := ends[0][c2s]
		for id := int64(1); id <= client.handed; id++ {
			front = max(front, client.got[id])
			waits[id] = front - client.got[id]
		}
		var blocked int64
		for _, e := range all[*record.Event](got) {
			var wait float64
			if e.Blocked != nil {
				wait = *e.Blocked
				blocked++
			}
			if want, handed := waits[e.ID]; handed && wait != float64(want.Milliseconds()) {
				t.Errorf("it waited %s: %s", want, show(e))
			}
		}
		if f := onlyKind(t, got, record.KindHeadOfLine); f.Count != blocked || f.Cause != 0 {
			t.Errorf("%d waited: %s", blocked, show(f))
		}
	})
}

func TestResendsBeforeAnyAckAreAStormUnlessByDesign(t *testing.T) {
	eachCourier(t, bothTaps, func(t *testing.T, c courier) {
		c.oneWay += 30 * time.Millisecond
		c.resendAfter = tick
		s, _ := c.play()
		storm := onlyKind(t, s.run(t), record.KindResendStorm)
		if *storm.Actual != 30 || !within(float64(storm.Count), courierRounds/3, 0.02) {
			t.Errorf("got %s", show(storm))
		}
		s.traits.RepeatsEvents = true
		for _, f := range s.run(t).findings(deliveryKinds...) {
			t.Errorf("unexpected %s", show(f))
		}
	})
}

func TestAnAckThatSticksAtAWrap(t *testing.T) {
	eachCourier(t, bothTaps, func(t *testing.T, c courier) {
		before := 300 + 20*(c.seed%8)
		c.firstSeq, c.refusesWrap = 65536-before, true
		s, _ := c.play()
		got := s.run(t)
		stuck := onlyKind(t, got, record.KindAckStuck)
		if *stuck.Actual != 65535 || !within(float64(stuck.Count), float64(courierRounds-before), 0.03) || !strings.Contains(stuck.Message, "wraps") {
			t.Errorf("got %s", show(stuck))
		}
		allFollowFrom(t, got, record.KindEventStalled, stuck)
	})
}

func TestAHoleInTheCaptureHidesNoStuckAck(t *testing.T) {
	eachCourier(t, atServer, func(t *testing.T, c courier) {
		const before = 300
		c.firstSeq, c.refusesWrap = 65536-before, true
		s, _ := c.play()
		s.steps = slices.DeleteFunc(s.steps, func(step *step) bool { return (step.at - before*tick).Abs() < time.Second/2 })
		if stuck := onlyKind(t, s.run(t), record.KindAckStuck); *stuck.Actual != 65535 {
			t.Errorf("got %s", show(stuck))
		}
	})
}

func TestAnOutageBeyondTheCapturePointIsNoStuckAckOrBurst(t *testing.T) {
	for seed := range seeds(4) {
		config := game.Config{Seed: seed, Clients: 6, Duration: 12 * time.Second, Tap: bothTaps[seed%2]}
		config.Network.Outages = []game.Outage{{Start: 5 * time.Second, Length: 2500 * time.Millisecond, Way: []game.Way{game.Downlink, game.Uplink}[seed%2]}}
		datagrams, _ := generate(t, config)
		for _, f := range analyseReference(t, datagrams).findings(deliveryKinds...) {
			t.Errorf("seed %d: unexpected %s", seed, show(f))
		}
	}
}

// A bot that turns a lot doubles its traffic, and here a row of losses happens to follow.
func TestBusyPlayIsNotBlamedForTheLossOfWifi(t *testing.T) {
	for _, seed := range []uint64{17, 23} {
		datagrams, _ := generate(t, game.Config{Scenario: "wifi", Seed: seed, Clients: 22, Duration: 25 * time.Second})
		options := dissect.Options{Games: []dissect.Game{{Protocol: reference.New()}}, Types: []record.Type{record.TypeFinding}}
		for _, f := range analyse(t, options, datagrams).findings(deliveryKinds...) {
			t.Errorf("seed %d: unexpected %s", seed, show(f))
		}
	}
}

// checkBlackHole takes the victim of the scenario.
func checkBlackHole(t *testing.T, got, truth records) {
	want := only(t, truth.findings(record.KindMTUBlackHole))
	if lost := only(t, all[*record.Connection](got)).S2C.Fates; lost.LostBefore > 0 {
		// A capture at the client lacks the large packets.
		if found := got.findings(deliveryKinds...); len(found) > 0 {
			t.Errorf("unexpected %s", show(found[0]))
		}
		return
	}
	hole := onlyKind(t, got, record.KindMTUBlackHole)
	bounds := *hole.Expected <= *want.Expected && *hole.Actual == *want.Actual
	// The fate of the last two may be open.
	if hole.Time != want.Time || !bounds || hole.Count > want.Count || hole.Count < want.Count-2 {
		t.Errorf("got   %s\ntruth %s", show(hole), show(want))
	}
	allFollowFrom(t, got, record.KindPacketLoss, hole)
}
