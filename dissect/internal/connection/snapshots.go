package connection

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/inputs"
	"github.com/tickscope/tickscope/dissect/internal/replay"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream/world"
)

// splitAck is the oldest ack in the packets of a split snapshot. A later part may
// ack an input that came after the server took the snapshot.
type splitAck struct {
	tick, ack int64
	known     bool
}

func (s *session) addSnapshot(in *incoming, snapshot *decode.Snapshot) {
	state := s.reader.Rebuild(snapshot)
	if contents := in.contents(); contents != nil && state.HasBaselineSeq {
		contents.Baseline, contents.HasBaseline = state.BaselineSeq, true
	}
	if s.Ledger.Wants.Snapshot {
		var rec *record.Snapshot
		if s.Ledger.Wants.Entities {
			rec = state.Record(snapshot, s.settings)
		} else {
			rec = state.Outline(snapshot, s.settings)
		}
		rec.Header = s.Ledger.Header(record.TypeSnapshot, in.at)
		rec.Seq = s.wireSeq(in)
		s.Ledger.Emit(rec)
	}

	ack, hasAck := s.snapshotAck(in, snapshot)
	// A split snapshot counts once, as incomplete until it is whole.
	switch state.Progress {
	case world.Begun:
		s.snapshots.Incomplete++
		return
	case world.Continued, world.Repeated:
		return
	case world.Joined:
		s.snapshots.Incomplete--
	case world.Unsplit:
	}

	s.watchSnapshot(in, snapshot, state)
	s.loading = snapshot.Filler
	switch {
	case snapshot.Filler:
		s.heard = [2]heard{}
	case state.Complete:
		s.snapshots.Complete++
	case snapshot.Partial:
		s.snapshots.Incomplete++
	default:
		s.snapshots.Incomplete++
		s.health.incomplete(in.at, state, s.snapshots.Complete == 0, s.meters[in.dir].Counts.Truncated > 0)
	}
	s.timeSnapshot(in, snapshot, ack, hasAck)
	switch {
	case snapshot.Secondary:
	case snapshot.Filler || !snapshot.HasLastInput:
		s.inputs.NotApplied()
	default:
		s.addCheckpoint(in, snapshot, state.Own(), ack, hasAck)
	}
}

// addCheckpoint takes a snapshot that names the last input applied.
func (s *session) addCheckpoint(in *incoming, snapshot *decode.Snapshot, state *world.State, ack int64, hasAck bool) {
	s.checkpoint = replay.Checkpoint{
		At: in.at, Seq: state.FirstSeq, Tick: snapshot.Tick, Ack: ack, HasAck: hasAck,
		LastInput: decode.InputID{Epoch: snapshot.LastInput.Epoch, Tick: snapshot.LastInput.Tick},
		Player:    state.Player(s.settings), Applied: snapshot.Applied,
		NewestEvent: snapshot.NewestEvent, Settings: s.settings,
	}
	if !hasAck {
		ack = inputs.NoAck
	}
	delay, timed := s.inputs.Applied(snapshot.LastInput, ack, in.at)
	if timed && !s.serverAcks {
		s.roundTrip.AddHalf(decode.ClientToServer, delay, in.at)
	}
	s.replayer.AddCheckpoint(&s.checkpoint)
}

// snapshotAck returns the newest packet that the server had when it took a snapshot.
func (s *session) snapshotAck(in *incoming, snapshot *decode.Snapshot) (ack int64, known bool) {
	if in.HasAck {
		ack, known = s.link.Unwrap(decode.ClientToServer, in.Ack.Seq)
	}
	if !snapshot.Split {
		return ack, known
	}
	i := slices.IndexFunc(s.splitAcks, func(a splitAck) bool { return a.tick == snapshot.Tick })
	if i < 0 {
		if len(s.splitAcks) == world.MaxSplits {
			s.splitAcks = slices.Delete(s.splitAcks, 0, 1)
		}
		s.splitAcks = append(s.splitAcks, splitAck{snapshot.Tick, ack, known})
		return ack, known
	}
	oldest := &s.splitAcks[i]
	oldest.ack = min(oldest.ack, ack)
	oldest.known = oldest.known && known
	return oldest.ack, oldest.known
}
