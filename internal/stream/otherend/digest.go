package otherend

import (
	"context"
	"io"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/bytesum"
	"github.com/tickscope/tickscope/internal/stream"
	"github.com/tickscope/tickscope/internal/stream/ends"
)

const (
	batchDigests = 1024
	batchesAhead = 8
)

// digest is all that matching needs of a datagram.
type digest struct {
	ends  ends.Pair
	at    time.Duration
	frame int64
	hash  uint64
	copy  stream.Fingerprint
	// cut says that it is too short to match.
	cut bool
}

// hashOf goes by the length and the first bytes, which is all that a snap length leaves.
func hashOf(d *decode.Datagram, prefix int) uint64 {
	return uint64(d.Length)<<32 | uint64(bytesum.Of(d.Payload[:min(len(d.Payload), prefix)]))
}

func (g *digest) set(d *decode.Datagram, prefix int) {
	g.ends = ends.PairOf(d)
	g.at = d.Elapsed
	g.frame = d.Frame
	g.hash = hashOf(d, prefix)
	g.copy = stream.FingerprintOf(d, d.IPID)
	g.cut = len(d.Payload) < min(d.Length, prefix)
}

// digester reads a capture ahead, in a goroutine of its own.
type digester struct {
	// filled is closed after the last batch, and used takes the batches back.
	filled, used chan []digest
	stop         context.CancelFunc
	// batch is the one in use, of which taken are handed out.
	batch []digest
	taken int

	// start is the time from which the digests count. It is set before the first
	// batch is sent, and err before filled is closed.
	start   time.Time
	started bool
	err     error
}

// startDigester closes the source when it is done.
func startDigester(source Source, prefix int) *digester {
	ctx, stop := context.WithCancel(context.Background())
	g := &digester{filled: make(chan []digest, batchesAhead), used: make(chan []digest, batchesAhead), stop: stop}
	for range batchesAhead {
		g.used <- make([]digest, batchDigests)
	}
	go func() {
		defer close(g.filled)
		defer source.Close()
		for g.err == nil {
			select {
			case batch := <-g.used:
				g.filled <- g.fill(batch, source, prefix)
			case <-ctx.Done():
				g.err = io.EOF
			}
		}
	}()
	return g
}

func (g *digester) fill(batch []digest, source Source, prefix int) []digest {
	var d decode.Datagram
	for i := range batch {
		g.err = source.Next(&d)
		if g.err != nil {
			return batch[:i]
		}
		if !g.started {
			g.started = true
			g.start = d.Time.Add(-d.Elapsed)
		}
		batch[i].set(&d, prefix)
	}
	return batch
}

// next returns a digest that is valid until the next call.
func (g *digester) next() (*digest, error) {
	for g.taken == len(g.batch) {
		if g.batch != nil {
			g.used <- g.batch
		}
		g.taken = 0
		g.batch = <-g.filled
		if g.batch == nil {
			return nil, g.err
		}
	}
	g.taken++
	return &g.batch[g.taken-1], nil
}

// close waits until the source is closed.
func (g *digester) close() {
	g.stop()
	for range g.filled {
		// The batches that are under way are not needed.
	}
}
