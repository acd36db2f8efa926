package proxy

import (
	"testing"
	"time"
)

func TestFatesFollowTheOptions(t *testing.T) {
	options := Options{Loss: 0.1, Latency: 50 * time.Millisecond, Jitter: 10 * time.Millisecond}
	dice, losses, least, most := newDice(1, 0), 0, time.Hour, time.Duration(0)
	for range 10000 {
		lost, delay := options.fate(dice)
		if least, most = min(least, delay), max(most, delay); lost {
			losses++
		}
	}
	if losses < 900 || losses > 1100 || least.Milliseconds() != 40 || most.Milliseconds() != 59 {
		t.Errorf("%d lost, delays from %v to %v", losses, least, most)
	}
}

func TestDelayLineDeliversByDueTime(t *testing.T) {
	line := newDelayLine()
	for _, c := range []struct {
		payload string
		delay   time.Duration
	}{{"b", -time.Minute}, {"later", time.Hour}, {"c", -time.Minute}, {"a", -time.Hour}} {
		line.add(transit{payload: []byte(c.payload)}, c.delay)
	}
	var got string
	for due, _ := line.next(); due != nil; due, _ = line.next() {
		got += string(due.payload)
	}
	if got != "abc" {
		t.Errorf("got %q", got)
	}
}

func TestDelayLineIsBounded(t *testing.T) {
	for size, want := range map[int]int{0: maxQueued, 1 << 15: maxQueuedBytes >> 15} {
		line, held, payload := newDelayLine(), 0, make([]byte, size)
		for held <= want && line.add(transit{payload: payload}, time.Hour) {
			held++
		}
		if held != want {
			t.Errorf("held %d datagrams of %d bytes", held, size)
		}
	}
}
