package enet

import (
	"fmt"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/corpustest"
)

func TestResendsOfWhatTheCaptureSawAcked(t *testing.T) {
	// 6000 is also more than a window of 4096 holds.
	for _, count := range []int{300, 6000} {
		d := New().NewDecoder()
		var packet decode.Packet
		messages := 0
		send := func(dir decode.Direction, payload []byte) {
			packet.Reset()
			if err := d.Decode(dir, payload, &packet, nil); err != nil || packet.Restarts || packet.Stray {
				t.Fatalf("%d in flight: %v, %+v", count, err, packet)
			}
			for _, m := range packet.Messages {
				messages += score(!m.Resend)
			}
		}
		for round := range 2 {
			for i := 1; i <= count; i++ {
				send(s2c, timed(round, reliableOf(0, i, fmt.Sprint(i))))
				send(c2s, plain(ackOf(0, i, round)))
			}
		}
		if messages != count {
			t.Errorf("%d messages, want %d", messages, count)
		}
	}
}

func TestRecordedResends(t *testing.T) {
	for name, c := range map[string]struct {
		dirs [2]bool
		want int
	}{
		"enet-ack-outage.pcap": {[2]bool{true, true}, 480},
		"enet-burst-6000.pcap": {[2]bool{s2c: true}, 6000},
	} {
		a := analyse(t, New(), new(load(t, corpustest.Path(t, "cases/"+name))))
		events := 0
		for _, e := range a.events {
			events += score(e.Name == "message" && c.dirs[e.Dir])
		}
		if events != c.want || len(a.connections) != 1 || len(a.connections[0].Notes) > 0 {
			t.Errorf("%s: %d events, want %d; %+v", name, events, c.want, a.connections[0])
		}
	}
}
