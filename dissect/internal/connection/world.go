package connection

import (
	"fmt"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/peers"
	"github.com/tickscope/tickscope/dissect/internal/snapshots"
	"github.com/tickscope/tickscope/dissect/internal/worlds"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream/world"
	"github.com/tickscope/tickscope/internal/text/words"
)

// worldAnalyses are those of a session that judge the state of the game's world.
type worldAnalyses struct {
	baselines snapshots.Baselines
	// entities is nil outside the sample, and checksums until a packet shows a game between peers.
	entities  *snapshots.Entities
	checksums *peers.Checksums
}

// worldCounts is what they covered, over all sessions.
type worldCounts struct {
	baselines snapshots.BaselineCounts
	entities  snapshots.EntityCounts
	checksums peers.Counts
}

func newWorldAnalyses(c *Connection) worldAnalyses {
	w := worldAnalyses{baselines: snapshots.Baselines{Ledger: &c.Ledger, Counts: &c.world.baselines}}
	if c.config.Sampling != snapshots.NotSampled {
		w.entities = &snapshots.Entities{Ledger: &c.Ledger, Counts: &c.world.entities, Sampling: c.config.Sampling}
	}
	return w
}

// ackOf returns the newest sequence that a packet acks, unwrapped.
func (s *session) ackOf(in *incoming) (newest int64, ok bool) {
	if !in.HasAck {
		return 0, false
	}
	return s.link.Unwrap(in.dir.Reverse(), in.Ack.Seq)
}

func (s *session) addToWorld(in *incoming) {
	ids := in.Inputs.IDs
	if in.dir == decode.ServerToClient {
		if in.HasSeq {
			s.baselines.AddServerPacket(in.seq, in.at)
		}
	} else if newest, ok := s.ackOf(in); ok && in.HasSeq {
		by := snapshots.Carrier{Seq: in.seq, HasInput: len(ids) > 0}
		if by.HasInput {
			by.Input = ids[len(ids)-1]
		}
		s.baselines.AddAck(newest, &in.Ack, by, in.at)
	}

	ofPeer := len(in.Checksums) > 0 || (in.dir == decode.ServerToClient && len(ids) > 0)
	if s.checksums == nil && ofPeer {
		s.checksums = &peers.Checksums{Ledger: &s.Ledger, Counts: &s.world.checksums}
	}
	if s.checksums != nil {
		s.addToPeers(in)
	}
}

func (s *session) addToPeers(in *incoming) {
	packet := peers.Packet{Dir: in.dir, At: in.at, Inputs: &in.Inputs, Checksums: in.Checksums, Seq: in.seq, Answer: s.roundTrip.Half(in.dir.Reverse())}
	if newest, ok := s.ackOf(in); ok && s.numbered() {
		packet.Acked, packet.Ack = newest, &in.Ack
	}
	s.checksums.Add(&packet)
}

// watchSnapshot takes a snapshot that is whole.
func (s *session) watchSnapshot(in *incoming, snapshot *decode.Snapshot, state *world.State) {
	if snapshot.Secondary {
		return
	}
	if snapshot.Filler {
		s.baselines.Restart()
		return
	}
	state = state.Own()
	if in.HasSeq && !snapshot.Partial {
		s.watchBaseline(in, snapshot, state)
	}
	if s.entities != nil && state.Complete {
		s.entities.Add(&snapshots.Rebuilt{At: in.at, Snapshot: snapshot, State: state, Baseline: s.reader.Baseline(state), Settings: s.settings})
	}
}

func (s *session) watchBaseline(in *incoming, snapshot *decode.Snapshot, state *world.State) {
	sent := snapshots.Sent{
		At: in.at, Tick: snapshot.Tick, FirstSeq: state.FirstSeq, Seq: in.seq,
		ListedTwice: state.ListedTwice, HasListedTwice: state.HasListedTwice,
	}
	basis := snapshots.Basis{Full: snapshot.BaselineBy == decode.NoBaseline}
	basis.Tick, basis.Found = state.BaselineTick()
	heard := snapshots.Heard{Input: snapshot.LastInput, HasInput: snapshot.HasLastInput && !s.traits.StepsByClock}
	heard.Seq, heard.HasSeq = s.ackOf(in)
	s.baselines.Add(&sent, basis, &heard, s.roundTrip.Usual())
}

func (c *Connection) baselineAgeCoverage(rec *record.Connection) coverage {
	counts := c.world.baselines
	reason := fmt.Sprintf("for %d of %s, the capture lacks the baseline or does not show which snapshots the server knew to have arrived",
		counts.Deltas-counts.Judged, words.Count(counts.Deltas, "delta"))
	return worst(
		c.snapshotCoverage(rec),
		needs(counts.Deltas > 0, "no numbered packet has a delta against a baseline"),
		share(counts.Judged, counts.Deltas, reason),
	)
}

func (c *Connection) entityCoverage(rec *record.Connection) coverage {
	if rec.Snapshots == nil {
		return c.snapshotCoverage(rec)
	}
	complete, total := rec.Snapshots.Complete, rec.Snapshots.Complete+rec.Snapshots.Incomplete
	return worst(
		needs(c.config.Sampling != snapshots.NotSampled, fmt.Sprintf("entities are followed on only %d connections at a time", snapshots.SampleSize)),
		share(complete, total, fmt.Sprintf("%d of %s do not give the whole world", total-complete, words.Count(total, "snapshot"))),
		needs(c.world.entities.Followed > 0, "the snapshots have no entities"),
	)
}

func (c *Connection) worldCoverage(rec *record.Connection) coverage {
	return worst(c.entityCoverage(rec), needs(c.world.entities.Placed > 0, "no entity has a position"))
}

// JudgeWorlds completes a connection's analyses with how many of its ticks another client had too.
func JudgeWorlds(rec *record.Connection, compared worlds.Compared) {
	i := slices.IndexFunc(rec.Analyses, func(a record.Analysis) bool { return slices.Contains(a.Kinds, record.KindStateMismatch) })
	if i < 0 {
		return
	}
	reason := "the capture has no other client of the same match"
	if compared.Matched > 0 {
		reason = fmt.Sprintf("no other client of the same match has %d of %s", compared.Total-compared.Matched, words.Count(compared.Total, "sampled tick"))
	}
	analysis := &rec.Analyses[i]
	covered := worst(coverage{analysis.Status, analysis.Reason}, share(compared.Matched, compared.Total, reason))
	analysis.Status = covered.status
	analysis.Reason = covered.reason
}

func (c *Connection) checksumCoverage(*record.Connection) coverage {
	counts := &c.world.checksums
	both := [2]bool{true, true}
	reason := fmt.Sprintf("for %d of %s, a peer is not shown to have had the other's input when it sent its checksum",
		counts.Paired()-counts.Confirmed(), words.Count(counts.Paired(), "tick"))
	return worst(
		needs(counts.Sent != [2]bool{}, "no checksums were decoded"),
		needs(counts.Paired() > 0, "no tick has a checksum from both ends"),
		needs(counts.Inputs == both, "it needs the inputs of both ends"),
		share(counts.Confirmed(), counts.Paired(), reason),
	)
}
