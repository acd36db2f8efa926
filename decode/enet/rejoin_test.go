package enet

import (
	"fmt"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

// traffics are what a session sends as its datagram number i.
var traffics = map[string]func(i int, text string) []byte{
	"reliable":    func(i int, text string) []byte { return timed(i, reliableOf(0, i, text)) },
	"unreliable":  func(i int, text string) []byte { return plain(unreliableOf(0, 0, i, text)) },
	"rounds":      func(i int, text string) []byte { return plain(unreliableOf(0, i/100, i%100+1, text)) },
	"unsequenced": func(i int, text string) []byte { return plain(unsequencedOf(0, i, text)) },
}

func TestRejoinUnderTheSamePeerID(t *testing.T) {
	for name, traffic := range traffics {
		for _, checksums := range []bool{false, true} {
			t.Run(fmt.Sprint(name, checksums), func(t *testing.T) {
				l, seal := carried(t), func(_ int, datagram []byte) []byte { return datagram }
				if checksums {
					seal = summed
				}
				l.send(c2s, seal(0, opening(1)))
				for i := 1; i < 290; i++ {
					l.send(c2s, seal(1, traffic(i, "eold")))
					l.send(s2c, seal(1, plain(ackOf(0, i, i))))
				}
				for i := 1; i < 290; i++ {
					if p := l.send(c2s, seal(1, traffic(i, "eold"))); p.Restarts || p.Unreadable != "" {
						t.Fatalf("late copy %d: %+v", i, p)
					}
				}
				for i := 1; i < 20; i++ {
					p := l.send(c2s, seal(2, traffic(20+i, "enew")))
					if p.Restarts != (i == strayLimit) || (len(p.Events) == 1) != (i >= strayLimit) {
						t.Fatalf("datagram %d: %+v", i, p)
					}
				}
			})
		}
	}
}

func TestRejoinThatOnlyChecksumsReveal(t *testing.T) {
	l := carried(t)
	l.send(c2s, summed(0, opening(1)))
	for i := 1; i < 20; i++ {
		// One datagram is damaged, and later the connect id changes for good.
		id := 1 + i/10
		if i == 5 {
			id = 9
		}
		p, err := l.Decode(c2s, summed(id, timed(i, reliableOf(0, i, fmt.Sprint("e", i*i*i)))))
		if (err != nil) != (i == 5 || i == 10) || p.Restarts != (i == 9+strayLimit) {
			t.Errorf("datagram %d: %v %+v", i, err, p)
		}
	}
}

func TestDirectionsRejoinApart(t *testing.T) {
	l, restarts := bare(t), 0
	for i := 1; i < 40; i++ {
		for dir, switchAt := range []int{10, 20} {
			datagram := timed(i, reliableOf(0, i, "a"))
			if i >= switchAt {
				datagram = withHeader(0x1000, datagram)
			}
			p := l.send(decode.Direction(dir), datagram)
			if p.Restarts {
				restarts++
			}
			if restarts > 0 && (len(p.Events) == 1) != (i >= switchAt) {
				t.Errorf("datagram %d of direction %d: %+v", i, dir, p)
			}
		}
	}
	if restarts != 1 {
		t.Errorf("%d restarts", restarts)
	}
}

func TestADamagedNumberIsNoRejoin(t *testing.T) {
	for name, traffic := range traffics {
		l := carried(t)
		for i := 1; i < 200; i++ {
			number := i
			if i == 20 {
				number += 2048
			}
			if p := l.send(c2s, traffic(number, "eold")); p.Restarts || p.Unreadable != "" {
				t.Fatalf("%s, datagram %d: %+v", name, i, p)
			}
		}
	}
}
