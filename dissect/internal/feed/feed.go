// Package feed reads a source ahead in a goroutine of its own. Its reader takes
// whatever has come so far: large batches from a file, and single datagrams at
// once from a pipe or an interface, with no timer to tell the two apart.
package feed

import (
	"context"
	"sync"

	"github.com/tickscope/tickscope/decode"
)

// Source yields datagrams whose payload is valid until the next call.
type Source interface {
	Next(*decode.Datagram) error
}

// Feed is a source being read ahead. The goroutine fills one buffer while the
// reader works on the other, and [Feed.Next] swaps them.
type Feed struct {
	mu sync.Mutex
	// hasRoom wakes the goroutine when it may go on, or should stop.
	hasRoom *sync.Cond
	filling Buffer
	err     error
	stopped bool
	// ready holds a token once there is something to take.
	ready chan struct{}
	taken Buffer
}

// Start begins to read.
func Start(source Source) *Feed {
	f := &Feed{ready: make(chan struct{}, 1)}
	f.hasRoom = sync.NewCond(&f.mu)
	go f.readAll(source)
	return f
}

func (f *Feed) readAll(source Source) {
	var datagram decode.Datagram
	for readOn := true; readOn; {
		err := source.Next(&datagram)
		readOn = f.put(&datagram, err)
	}
}

// put stores the result of one read, and reports whether to read on.
func (f *Feed) put(datagram *decode.Datagram, err error) (readOn bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for !f.stopped && f.filling.Full() {
		f.hasRoom.Wait()
	}
	if err != nil {
		f.err = err
		f.wakeReader()
		return false
	}
	f.filling.Add(datagram)
	// One token serves a whole batch.
	if f.filling.Len() == 1 {
		f.wakeReader()
	}
	return !f.stopped
}

func (f *Feed) wakeReader() {
	select {
	case f.ready <- struct{}{}:
	default:
	}
}

// Next waits for datagrams, which are valid until the next call. With the last
// of them it returns the source's error, or that of ctx.
func (f *Feed) Next(ctx context.Context) (*Buffer, error) {
	select {
	case <-f.ready:
	case <-ctx.Done():
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.taken.Reset()
	f.taken, f.filling = f.filling, f.taken
	f.hasRoom.Signal()
	if f.err != nil {
		return &f.taken, f.err
	}
	return &f.taken, ctx.Err()
}

// Stop ends the goroutine, at the latest when its current read returns.
func (f *Feed) Stop() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stopped = true
	f.hasRoom.Signal()
}
