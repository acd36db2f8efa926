package dissect

import (
	"bytes"
	"fmt"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/connection"
	"github.com/tickscope/tickscope/dissect/internal/replay"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream"
	"github.com/tickscope/tickscope/internal/stream/ends"
)

const (
	// A flow that no protocol claims within detectDatagrams is unrecognised.
	detectDatagrams   = 64
	maxEarlyDatagrams = 512
	// maxEarlyBytes bounds what all undecided flows hold together.
	maxEarlyBytes = 32 << 20
	// earlyOverhead stands for a held datagram's bookkeeping.
	earlyOverhead = 200
)

// holdEarly keeps a datagram of an undecided flow, and tries to detect its
// protocol whenever their number has doubled.
func (t *flowTable) holdEarly(f *flow, datagram *decode.Datagram) {
	held := *datagram
	held.Payload = bytes.Clone(datagram.Payload)
	f.early = append(f.early, held)
	f.earlyBytes += len(held.Payload) + earlyOverhead
	t.earlyBytes += len(held.Payload) + earlyOverhead
	if count := len(f.early); count >= t.leastToDetect() && count&(count-1) == 0 {
		// Setting up a path through NAT can take many datagrams that are not the game's.
		enough := len(stream.WithoutForeign(f.early)) > detectDatagrams/2 || count == maxEarlyDatagrams
		t.decide(f, count >= detectDatagrams && enough)
	}
	if t.earlyBytes <= maxEarlyBytes {
		return
	}
	for _, oldest := range t.ordered {
		if oldest.lane == nil && t.earlyBytes > maxEarlyBytes/2 {
			t.decide(oldest, true)
		}
	}
}

// leastToDetect returns how many datagrams a flow must have before the games are asked.
// Smaller flows wait until they end, since an analysis for each of a flood would cost gigabytes.
func (t *flowTable) leastToDetect() int {
	const usually, inACrowd, crowd = 2, 8, maxFlows / 4
	if len(t.ordered) > crowd {
		return inACrowd
	}
	return usually
}

// decide starts a flow's analysis if a protocol claims it, or in any case if final is set.
func (t *flowTable) decide(f *flow, final bool) {
	t.detect(f, final)
	if f.game == nil && !final {
		return
	}
	config := f.config()
	if t.detailed(f.conn) {
		config.Wants = t.wants
	}
	t.batch.begun++
	f.server = config.Server
	f.lane = &lane{analysis: connection.New(config)}
	for i := range f.early {
		t.dispatch(f, &f.early[i])
	}
	t.earlyBytes -= f.earlyBytes
	f.early = nil
	f.earlyBytes = 0
}

// detect gives a flow to the first game that recognises it. Unless final is set,
// a game may make those after it wait.
func (t *flowTable) detect(f *flow, final bool) {
	sample := stream.WithoutForeign(f.early)
	if len(sample) == 0 {
		return
	}
	game, server := t.claimants.first(sample, final)
	if game == nil {
		return
	}
	if first := &f.early[0]; server != first.Src && server != first.Dst {
		slip := fmt.Errorf("its Detect names %v as the server, which is neither %v nor %v", server, first.Src, first.Dst)
		t.fail(stream.Slip(game.Protocol.Traits().Name, first.Frame, slip))
		return
	}
	f.game = game
	// Following entities gives only findings, and what a connection's record says of them.
	if t.wanted(record.TypeFinding) || t.wanted(record.TypeConnection) {
		f.sampling = t.sample.Join()
	}
	f.server = server
	f.roamer, _ = game.Protocol.(decode.Roamer)
}

func (f *flow) config() connection.Config {
	config := connection.Config{Conn: f.conn, Server: f.server, Sampling: f.sampling}
	if game := f.game; game == nil {
		config.Server = ends.Guess(f.early)
	} else {
		config.Protocol = game.Protocol
		config.Tolerance = replay.Tolerance(game.Tolerance)
		if game.NewSimulation != nil {
			config.NewSimulation = func() replay.Simulation { return game.NewSimulation() }
		}
	}
	config.Client = f.early[0].Src
	if config.Client == config.Server {
		config.Client = f.early[0].Dst
	}
	return config
}

// progress returns the flow's analysis so far, or nil if it has none. An
// undecided flow gets a throwaway one, as if unrecognised.
func (f *flow) progress() *connection.Connection {
	switch {
	case f.ended:
		return nil
	case f.lane != nil:
		return f.lane.analysis
	}
	config := f.config()
	analysis := connection.New(config)
	for i := range f.early {
		// With no decoder, nothing can fail.
		_ = analysis.Add(ends.Direction(&f.early[i], config.Server), &f.early[i], nil)
	}
	return analysis
}
