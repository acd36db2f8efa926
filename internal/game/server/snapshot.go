package server

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// refreshInterval is how often a client's chain of baselines starts again, so
// that a capture which begins mid-game soon holds the whole state.
const refreshInterval = 1500 * time.Millisecond

// baselines remembers the snapshots lately sent to one client.
type baselines struct {
	// sent is a ring, whose length is a power of two.
	sent []sentSnapshot
	// floor is the oldest sequence that may serve as a baseline. All later
	// snapshots rest on it or on later ones, never on what came before.
	floor       int64
	nextRefresh time.Duration
}

type sentSnapshot struct {
	seq, tick int64
	acked     bool
	entities  []wire.Entity
}

// newBaselines makes room for the oldest baseline, and for the longest rewind.
func newBaselines(snapshotRate int) baselines {
	size := wire.MaxBaselineAge + 1
	for size < snapshotRate*maxRewindMillis/1000+2 {
		size *= 2
	}
	return baselines{sent: make([]sentSnapshot, size)}
}

func (b *baselines) slot(seq int64) *sentSnapshot { return &b.sent[seq&int64(len(b.sent)-1)] }

func (b *baselines) ack(newest int64, bits uint32) {
	for seq, acked := newest, uint64(bits)<<1|1; acked != 0 && seq >= b.floor; seq, acked = seq-1, acked>>1 {
		if sent := b.slot(seq); acked&1 != 0 && sent.seq == seq && sent.entities != nil {
			sent.acked = true
			return
		}
	}
}

// choose returns the newest acked snapshot that packet seq may rest on, and its
// age. The age is 0 if there is none.
func (b *baselines) choose(now time.Duration, seq int64) (entities []wire.Entity, age int) {
	if now >= b.nextRefresh {
		b.floor, b.nextRefresh = seq, now+refreshInterval
	}
	for older := seq - 1; older >= max(b.floor, seq-wire.MaxBaselineAge); older-- {
		if sent := b.slot(older); sent.acked && sent.seq == older {
			return sent.entities, int(seq - older)
		}
	}
	return nil, 0
}

func (s *Server) sendSnapshots() {
	for _, p := range s.players {
		if p.stepped && s.opts.Corrupt != nil {
			s.opts.Corrupt(p.address, s.tick, p.lastInput, &p.state)
		}
		p.stepped = false
	}
	s.grid.fill(s.players)
	for _, p := range s.players {
		// The next tick drops such a client; until then it must not miss events.
		if !s.ring.overtook(p) {
			s.sendSnapshot(p)
		}
	}
}

func (s *Server) sendSnapshot(p *player) {
	seq := p.link.NextSeq()
	baseline, age := p.baselines.choose(s.now, seq)
	sent := p.baselines.slot(seq)
	if sent.entities == nil {
		sent.entities = []wire.Entity{}
	}
	sent.seq, sent.tick, sent.acked, sent.entities = seq, s.tick, false, sent.entities[:0]
	s.near = s.grid.nearest(s.near[:0], p)
	for _, other := range s.near {
		sent.entities = append(sent.entities, wire.EntityOf(other.entity, &other.state))
	}
	s.advanceCursor(p)
	events, firstSent := p.outbox.Next(decode.ServerToClient)

	m := &s.snapshot
	m.Tick, m.BaselineAge, m.HasSettings = s.tick, age, age == 0
	if m.HasSettings {
		m.Settings = s.settingsFor(p)
	}
	m.LastInput, m.Applied, m.Player = p.lastInput, wire.ValuesOfInput(p.applied), wire.ValuesOfPlayer(&p.state)
	m.NewestEvent, m.Events = p.outbox.Newest(), events
	m.Diff(baseline, sent.entities)
	s.body = m.Append(s.body[:0])
	s.send(p, wire.KindSnapshot, s.body)

	if witness := s.opts.Witness; witness != nil {
		witness.SentSnapshot(p.address, uint16(seq), m, sent.entities)
		for i := range firstSent {
			witness.SentEvent(p.address, decode.ServerToClient, &firstSent[i])
		}
	}
}
