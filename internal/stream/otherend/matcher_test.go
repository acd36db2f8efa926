package otherend

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
)

const ms = time.Millisecond

var (
	server  = netip.MustParseAddrPort("192.0.2.1:4000")
	inside  = netip.MustParseAddrPort("192.168.1.7:50000")
	outside = netip.MustParseAddrPort("203.0.113.9:61000")
	epoch   = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
)

// recording is a capture in memory, with true times in Elapsed.
type recording []decode.Datagram

type replay struct{ rest recording }

func (r *replay) Next(d *decode.Datagram) error {
	if len(r.rest) == 0 {
		return io.EOF
	}
	*d, r.rest = r.rest[0], r.rest[1:]
	return nil
}

func (*replay) Close() error { return nil }

func (r recording) open() (Source, error) { return &replay{r}, nil }

// stamped returns the recording as a clock with the given error would stamp it.
func (r recording) stamped(ahead time.Duration, drift float64) recording {
	r = slices.Clone(r)
	slices.SortStableFunc(r, func(a, b decode.Datagram) int { return cmp.Compare(a.Elapsed, b.Elapsed) })
	for i := range r {
		r[i].Frame = int64(i + 1)
		r[i].Time = epoch.Add(ahead + time.Duration(float64(r[i].Elapsed)*(1+drift)))
		r[i].Elapsed = r[i].Time.Sub(r[0].Time)
	}
	return r
}

func (r recording) between(from, to time.Duration) recording {
	return slices.DeleteFunc(slices.Clone(r), func(d decode.Datagram) bool { return d.Elapsed < from || d.Elapsed > to })
}

func datagram(at time.Duration, src, dst netip.AddrPort, payload []byte) decode.Datagram {
	return decode.Datagram{Elapsed: at, Src: src, Dst: dst, Payload: payload, Length: len(payload)}
}

// totals are those of one direction.
type totals struct {
	arrived, lost int
	delay         time.Duration
}

func (t totals) mean() time.Duration { return t.delay / time.Duration(max(t.arrived, 1)) }

// session is a game through a NAT. Every repeatEvery packets have the same bytes.
type session struct {
	length      time.Duration
	loss        float64
	repeatEvery int
}

func (s session) play(random *rand.Rand) (atClient, atServer recording, truth [2]totals) {
	const tick = 20 * ms
	for n := range int(s.length / tick) {
		for dir, least := range []time.Duration{20 * ms, 50 * ms} {
			payload := binary.BigEndian.AppendUint64([]byte{byte(dir)}, random.Uint64())
			if s.repeatEvery > 0 && n%s.repeatEvery == 0 {
				payload = []byte{byte(dir), 'p', 'i', 'n', 'g'}
			}
			payload = append(payload, make([]byte, 40)...)
			sent := time.Duration(n)*tick + time.Duration(dir)*7*ms
			delay := least + time.Duration(random.Int64N(int64(25*ms)))
			// The edges are spared, where a loss cannot be told from a packet in flight.
			lost := random.Float64() < s.loss && sent > time.Second && sent < s.length-time.Second
			if lost {
				truth[dir].lost++
			} else {
				truth[dir].arrived++
				truth[dir].delay += delay
			}
			if dir == 0 {
				atClient = append(atClient, datagram(sent, inside, server, payload))
			} else {
				atServer = append(atServer, datagram(sent, server, outside, payload))
			}
			if dir == 0 && !lost {
				atServer = append(atServer, datagram(sent+delay, outside, server, payload))
			} else if !lost {
				atClient = append(atClient, datagram(sent+delay, server, inside, payload))
			}
		}
	}
	return atClient, atServer, truth
}

func measure(t testing.TB, own, other recording, sameClock bool) (got [2]totals, m *Matcher) {
	t.Helper()
	m, err := New(own.open, other.open, sameClock)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	for _, d := range own {
		s, err := m.Next()
		if err != nil {
			t.Fatal(err)
		}
		dir := 0
		if d.Src == server {
			dir = 1
		}
		got[dir].lost += int(s.LostBefore)
		got[1-dir].lost += int(s.LostBack)
		if s.Lost {
			got[dir].lost++
		}
		if s.Frame != 0 {
			got[dir].arrived++
			got[dir].delay += s.Delay
		}
	}
	return got, m
}

// eitherOrder measures with each capture as the main one.
func eitherOrder(t *testing.T, atClient, atServer recording, check func(got [2]totals)) {
	t.Helper()
	got, _ := measure(t, atClient, atServer, false)
	check(got)
	got, _ = measure(t, atServer, atClient, false)
	check(got)
}

func TestLossAndDelayWhateverTheClocksSay(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 1))
		s := session{length: 40 * time.Second, loss: 0.2 * random.Float64(), repeatEvery: []int{0, 3, 25}[seed%3]}
		ahead := time.Duration(random.Int64N(int64(48*time.Hour))) - 24*time.Hour
		drift := (random.Float64() - 0.5) * 2e-3
		t.Run(fmt.Sprintf("%+v %v %.5f", s, ahead, drift), func(t *testing.T) {
			atClient, atServer, truth := s.play(random)
			atClient, atServer = atClient.stamped(0, 0), atServer.stamped(ahead, drift)
			eitherOrder(t, atClient, atServer, func(got [2]totals) {
				sumError := got[0].mean() + got[1].mean() - truth[0].mean() - truth[1].mean()
				if got[0].lost != truth[0].lost || got[1].lost != truth[1].lost || sumError.Abs() > ms {
					t.Errorf("got %+v, want %+v; the delays are off by %v", got, truth, sumError)
				}
			})
			_, m := measure(t, atClient, atServer, false)
			if gotAhead, gotDrift := m.Clocks(); math.Abs(gotDrift-drift) > 5e-5 || (gotAhead-ahead).Abs() > 100*ms {
				t.Errorf("the clock is %v ahead and drifts by %g", gotAhead, gotDrift)
			}
		})
	}
}

func TestTheSameClockGivesEachDirectionItsOwnDelay(t *testing.T) {
	atClient, atServer, truth := session{length: 10 * time.Second}.play(rand.New(rand.NewPCG(1, 1)))
	got, _ := measure(t, atClient.stamped(0, 0), atServer.stamped(0, 0), true)
	for dir := range got {
		if (got[dir].mean() - truth[dir].mean()).Abs() > ms/10 {
			t.Errorf("got %v, want %v", got[dir].mean(), truth[dir].mean())
		}
	}
	if _, err := New(atClient.stamped(0, 0).open, atServer.stamped(time.Hour, 0).open, true); err == nil {
		t.Error("clocks that are an hour apart pass for the same")
	}
}

func TestWhatIsNotLoss(t *testing.T) {
	atClient, atServer, _ := session{length: 60 * time.Second, repeatEvery: 10}.play(rand.New(rand.NewPCG(2, 1)))
	cut := slices.Clone(atServer)
	for i := range cut {
		cut[i].Payload = cut[i].Payload[:12]
	}
	for name, c := range map[string][2]recording{
		"captures that only partly overlap": {atClient.between(0, 40*time.Second), atServer.between(25*time.Second, time.Hour)},
		"one capture within the other":      {atClient.between(30*time.Second, 35*time.Second), atServer},
		"a hole in one capture":             {atClient, slices.Concat(atServer.between(0, 20*time.Second), atServer.between(22*time.Second, time.Hour))},
		"every datagram captured twice":     {slices.Concat(atClient, atClient), atServer},
		"a snap length":                     {atClient, cut},
	} {
		eitherOrder(t, c[0].stamped(0, 0), c[1].stamped(time.Hour, 0), func(got [2]totals) {
			if got[0].lost+got[1].lost > 0 || min(got[0].arrived, got[1].arrived) < 200 {
				t.Errorf("%s: %+v", name, got)
			}
		})
	}
}

func TestTheStartOfASlowFlowIsNotLoss(t *testing.T) {
	atClient, atServer, _ := session{length: 60 * time.Second}.play(rand.New(rand.NewPCG(2, 1)))
	browser := netip.MustParseAddrPort("203.0.113.5:1234")
	for at := time.Second; at < 55*time.Second; at += 3300 * ms {
		query, answer := []byte("query "+at.String()), []byte("answer "+at.String())
		atClient = append(atClient, datagram(at, browser, server, query), datagram(at+70*ms, server, browser, answer))
		atServer = append(atServer, datagram(at+20*ms, browser, server, query), datagram(at+21*ms, server, browser, answer))
	}
	eitherOrder(t, atClient.stamped(0, 0), atServer.stamped(time.Hour, 0), func(got [2]totals) {
		if got[0].lost+got[1].lost > 0 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAnOutageInBothDirectionsIsLoss(t *testing.T) {
	atClient, atServer, _ := session{length: 20 * time.Second}.play(rand.New(rand.NewPCG(3, 1)))
	arrivesInOutage := func(receiver netip.AddrPort) func(decode.Datagram) bool {
		return func(d decode.Datagram) bool {
			return d.Dst == receiver && d.Elapsed > 8*time.Second && d.Elapsed < 10*time.Second
		}
	}
	atClient, atServer = slices.DeleteFunc(atClient, arrivesInOutage(inside)), slices.DeleteFunc(atServer, arrivesInOutage(server))
	eitherOrder(t, atClient.stamped(0, 0), atServer.stamped(0, 0), func(got [2]totals) {
		if min(got[0].lost, got[1].lost) < 98 || max(got[0].lost, got[1].lost) > 102 {
			t.Errorf("%+v", got)
		}
	})
}

func TestOnePlayerAmongManyWhoGetTheSameBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 1))
	atClient, atServer, truth := session{length: 10 * time.Second, loss: 0.1}.play(random)
	for _, d := range slices.Clone(atServer) {
		for port := range uint16(20) {
			another := netip.AddrPortFrom(outside.Addr(), port+1)
			if d.Src == server {
				atServer = append(atServer, datagram(d.Elapsed, server, another, d.Payload))
			} else {
				atServer = append(atServer, datagram(d.Elapsed, another, server, binary.BigEndian.AppendUint64(nil, random.Uint64())))
			}
		}
	}
	eitherOrder(t, atClient.stamped(0, 0), atServer.stamped(time.Minute, 0), func(got [2]totals) {
		if got[0].lost != truth[0].lost || got[1].lost != truth[1].lost || got[1].arrived != truth[1].arrived {
			t.Errorf("got %+v, want %+v", got, truth)
		}
	})
}

func TestTwoSessionsOfAGameShareNoTraffic(t *testing.T) {
	s := session{length: 10 * time.Second, repeatEvery: 5}
	atClient, _, _ := s.play(rand.New(rand.NewPCG(5, 1)))
	_, atServer, _ := s.play(rand.New(rand.NewPCG(6, 1)))
	if _, err := New(atClient.stamped(0, 0).open, atServer.stamped(0, 0).open, false); !errors.Is(err, ErrNothingShared) {
		t.Errorf("the error is %v", err)
	}
}

func TestTheWindowDoesNotGrowWithTheCapture(t *testing.T) {
	atClient, atServer, _ := session{length: 5 * time.Minute}.play(rand.New(rand.NewPCG(7, 1)))
	_, m := measure(t, atClient.between(4*time.Minute, time.Hour).stamped(0, 0), atServer.stamped(0, 0), false)
	for _, s := range m.sides {
		if s.entries.Len() > 2000 || len(s.buckets) > 1<<14 {
			t.Errorf("%d entries and %d buckets remain of %d", s.entries.Len(), len(s.buckets), s.count())
		}
	}
}

func BenchmarkMatcher(b *testing.B) {
	const sessions = 300
	random := rand.New(rand.NewPCG(1, 2))
	var atClients, atServer recording
	for range sessions {
		client, server, _ := session{length: 20 * time.Second, loss: 0.01}.play(random)
		atClients = append(atClients, client...)
		atServer = append(atServer, server...)
	}
	atClients, atServer = atClients.stamped(0, 0), atServer.stamped(time.Hour, 0)
	for _, prefetches = range []bool{false, true} {
		b.Run(fmt.Sprint("prefetch=", prefetches), func(b *testing.B) {
			for b.Loop() {
				measure(b, atServer, atClients, false)
			}
		})
	}
}
