package enet

import (
	"testing"
)

// pingBothWays has each end ping the other twice a second, at a capture point beside
// the server. reaches tells whether a datagram to the client gets there.
func pingBothWays(r *recording, tick, at int, reaches bool) {
	if tick%16 != 0 {
		return
	}
	n := tick / 16
	r.add(at+1, s2c, timed(at, pingOf(n)))
	if reaches {
		r.add(at+41, c2s, plain(ackOf(255, n, at)))
	}
	r.add(at+2, c2s, timed(at, pingOf(n+1)))
	r.add(at+3, s2c, plain(ackOf(255, n+1, at)))
}

func TestNumbersThatTheThrottleSkipsAreNotLoss(t *testing.T) {
	a := play(t, func(r *recording, tick, at int) {
		// ENet drops a message if a counter that steps by 7 is above the throttle.
		const throttle = 16
		if 7*tick%32 <= throttle {
			r.add(at, c2s, inputAt(tick))
		}
		r.add(at+5, s2c, plain(unsequencedOf(0, tick, "e!")))
		pingBothWays(r, tick, at, true)
	})
	a.expect(t)
	if up := a.connections[0].C2S; up.Messages.Missing == 0 || up.LossPercent != nil {
		t.Errorf("%+v", up)
	}
}

func TestGapsAreLossIfAcksVanishToo(t *testing.T) {
	play(t, func(r *recording, tick, at int) {
		if tick%4 != 1 {
			r.add(at, c2s, plain(unsequencedOf(0, tick, "e!")))
		}
		r.add(at+5, s2c, plain(unsequencedOf(0, tick, "e!")))
		pingBothWays(r, tick, at, tick%64 != 0)
	}).expect(t, "packet_loss: 49 of 193 messages to the server")
}

func TestAHoleInTheCaptureIsNoSilence(t *testing.T) {
	play(t, func(r *recording, tick, at int) {
		if tick < 60 || tick >= 130 {
			r.add(at, c2s, plain(unsequencedOf(0, tick, "e!")))
			r.add(at+5, s2c, plain(unsequencedOf(0, tick, "e!")))
		}
	}).expect(t, "capture_gap", "capture_gap")
}

func TestAnOutageBeforeTheCapturePointIsOneFinding(t *testing.T) {
	play(t, func(r *recording, tick, at int) {
		r.add(at, c2s, plain(unsequencedOf(0, tick, "e!")))
		if tick < 60 || tick >= 110 {
			r.add(at+5, s2c, plain(unreliableOf(0, 0, tick, "e!"), unreliableOf(1, 0, tick, "e!")))
		}
	}).expect(t, "packet_loss: 100 messages in a row to the client")
}

func TestAnOutageBeyondTheCapturePointIsTheCauseOfAStall(t *testing.T) {
	// The server backs off as it resends, and only its last copy gets through.
	resends := map[int]bool{64: true, 68: true, 76: true, 92: true, 124: true, 188: true}
	a := play(t, func(r *recording, tick, at int) {
		r.add(at, c2s, plain(unsequencedOf(0, tick, "e!")))
		r.add(at+5, s2c, plain(unsequencedOf(0, tick, "e!")))
		if tick < 64 {
			pingBothWays(r, tick, at, true)
		}
		if resends[tick] {
			r.add(at+1, s2c, timed(at, reliableOf(1, 1, "e!")))
		}
		if tick == 188 {
			r.add(at+41, c2s, plain(ackOf(1, 1, at)))
		}
	})
	a.expect(t, "packet_loss: Packets to the client were evidently lost after the capture point for at least 1.8 s", "event_stalled: The server sent event")
	if a.findings[1].Cause != a.findings[0].ID {
		t.Errorf("%+v", a.findings[1])
	}
}

func TestAcksThatAreOnlySlowShowNoOutage(t *testing.T) {
	a := play(t, func(r *recording, tick, at int) {
		r.add(at, c2s, plain(unsequencedOf(0, tick, "e!")))
		r.add(at+5, s2c, timed(at, reliableOf(1, tick, "e!")))
		delay := 40
		if tick >= 60 && tick < 100 {
			delay = 1600
		}
		r.add(at+delay, c2s, plain(ackOf(1, tick, at)))
	})
	for _, f := range a.findings {
		if f.Kind == "packet_loss" {
			t.Error(f.Message)
		}
	}
}
