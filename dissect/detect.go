package dissect

import (
	"bytes"
	"net/netip"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/connection"
	"github.com/tickscope/tickscope/dissect/internal/replay"
)

const (
	// A flow that no protocol claims within detectDatagrams is unrecognised.
	detectDatagrams = 64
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
	// A lone datagram waits, since an analysis for each of a flood would cost gigabytes.
	if count := len(f.early); count > 1 && count&(count-1) == 0 {
		t.decide(f, count == detectDatagrams)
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

// decide starts a flow's analysis if a protocol claims it, or in any case if final is set.
func (t *flowTable) decide(f *flow, final bool) {
	for i := range t.options.Games {
		game := &t.options.Games[i]
		if server, ok := game.Protocol.Detect(f.early); ok {
			f.game, f.server = game, server
			f.roamer, _ = game.Protocol.(decode.Roamer)
			break
		}
	}
	if f.game == nil && !final {
		return
	}
	config := f.config()
	config.Wants = t.wants
	t.batch.begun++
	f.server, f.lane = config.Server, &lane{analysis: connection.New(config)}
	for i := range f.early {
		t.dispatch(f, &f.early[i])
	}
	t.earlyBytes -= f.earlyBytes
	f.early, f.earlyBytes = nil, 0
}

func (f *flow) config() connection.Config {
	first := &f.early[0]
	config := connection.Config{Conn: f.conn, Client: first.Src, Server: first.Dst}
	if f.game == nil && looksLikeServer(first.Src, first.Dst) || f.game != nil && f.server == first.Src {
		config.Client, config.Server = first.Dst, first.Src
	}
	if game := f.game; game != nil {
		config.Protocol, config.Tolerance = game.Protocol, replay.Tolerance(game.Tolerance)
		if game.NewSimulation != nil {
			config.NewSimulation = func() replay.Simulation { return game.NewSimulation() }
		}
	}
	return config
}

// looksLikeServer guesses whether the end that spoke first is the server all the
// same, as when a capture starts mid-game: its port is of a more fixed class.
func looksLikeServer(first, other netip.AddrPort) bool {
	class := func(port uint16) int {
		const firstRegistered, firstEphemeral = 1024, 32768
		switch {
		case port < firstRegistered:
			return 0
		case port < firstEphemeral:
			return 1
		}
		return 2
	}
	return class(first.Port()) < class(other.Port())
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
	analysis, asDecided := connection.New(config), flow{server: config.Server}
	for i := range f.early {
		analysis.Add(asDecided.direction(&f.early[i]), &f.early[i], nil)
	}
	return analysis
}
