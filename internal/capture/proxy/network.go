package proxy

import (
	"bytes"
	"container/heap"
	"encoding/binary"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/tickscope/tickscope/decode"
)

// Each of the two queues, of delayed and of captured datagrams, holds this much.
const (
	maxQueued      = 1 << 17
	maxQueuedBytes = 32 << 20
)

// transit is a datagram in the simulated network.
type transit struct {
	client  *client
	dir     decode.Direction
	payload []byte
	due     time.Time
	// order keeps datagrams that are due together in the order they came.
	order uint64
}

func newDice(seed, stream uint64) *rand.Rand {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	binary.LittleEndian.PutUint64(key[8:], stream)
	return rand.New(rand.NewChaCha8(key))
}

// fate always draws both numbers, so that changing the jitter does not change
// which datagrams are lost.
func (o *Options) fate(dice *rand.Rand) (lost bool, delay time.Duration) {
	lost = dice.Float64() < o.Loss
	return lost, max(o.Latency+time.Duration((2*dice.Float64()-1)*float64(o.Jitter)), 0)
}

func (p *Proxy) impair(t transit) {
	lost, delay := p.options.fate(t.client.dice[t.dir])
	switch {
	case lost:
		p.lost.Add(1)
	case delay == 0:
		p.deliver(t)
	case !p.delayed.add(t, delay):
		p.overflowed.Add(1)
	}
}

// delayLine holds datagrams until they are due.
type delayLine struct {
	mu      sync.Mutex
	waiting byDue
	bytes   int
	added   uint64
	// sooner signals that the next due time has moved up.
	sooner chan struct{}
}

func newDelayLine() *delayLine { return &delayLine{sooner: make(chan struct{}, 1)} }

// add copies the datagram, or reports false if the line is full.
func (l *delayLine) add(t transit, delay time.Duration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == maxQueued || l.bytes+len(t.payload) > maxQueuedBytes {
		return false
	}
	l.added++
	t.payload, t.due, t.order = bytes.Clone(t.payload), time.Now().Add(delay), l.added
	l.bytes += len(t.payload)
	heap.Push(&l.waiting, &t)
	if l.waiting[0] == &t {
		select {
		case l.sooner <- struct{}{}:
		default:
		}
	}
	return true
}

// next takes a datagram that is due, or says how long to wait for one.
func (l *delayLine) next() (due *transit, wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == 0 {
		return nil, time.Hour
	}
	if wait := time.Until(l.waiting[0].due); wait > 0 {
		return nil, wait
	}
	due = heap.Pop(&l.waiting).(*transit)
	l.bytes -= len(due.payload)
	return due, 0
}

func (l *delayLine) run(done <-chan struct{}, deliver func(transit)) {
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for {
		due, wait := l.next()
		if due != nil {
			deliver(*due)
			select {
			case <-done:
				return
			default:
				continue
			}
		}
		timer.Reset(wait)
		select {
		case <-done:
			return
		case <-l.sooner:
		case <-timer.C:
		}
	}
}

// byDue implements [heap.Interface].
type byDue []*transit

func (h byDue) Len() int      { return len(h) }
func (h byDue) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *byDue) Push(t any)   { *h = append(*h, t.(*transit)) }

func (h byDue) Less(i, j int) bool {
	if h[i].due.Equal(h[j].due) {
		return h[i].order < h[j].order
	}
	return h[i].due.Before(h[j].due)
}

func (h *byDue) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return t
}
