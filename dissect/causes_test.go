package dissect_test

import (
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
)

// causeOf returns the cause of the only finding of a kind, or nil.
func causeOf(t *testing.T, got records, kind record.Kind) *record.Finding {
	t.Helper()
	effect := only(t, got.findings(kind))
	for _, f := range all[*record.Finding](got) {
		if f.ID == effect.Cause {
			return f
		}
	}
	return nil
}

func TestAStallIsCausedOnlyByLossOfItsOwnCopies(t *testing.T) {
	for _, copiesAreLost := range []bool{true, false} {
		s := exchange(200)
		for round := 180; round >= 20; round -= 10 {
			s.deny(c2s, round)
			s.deny(s2c, round)
		}
		for _, round := range []int{40, 70, 100} {
			if !copiesAreLost {
				round++
			}
			s.at(s2c, round).packet.Events = []decode.Event{{ID: 1, Name: "score"}}
		}
		cause := causeOf(t, s.run(t), record.KindEventStalled)
		if (cause != nil) != copiesAreLost || (cause != nil && *cause.Dir != s2c) {
			t.Errorf("copies are lost is %v, and the cause is %+v", copiesAreLost, cause)
		}
	}
}

// withPositions gives both ends the same idea of the player, which never moves.
func withPositions(s *script, rounds int) {
	for n := range rounds {
		up, down := &s.at(c2s, n).packet, &s.at(s2c, n).packet.Snapshots[0]
		up.Prediction = decode.Prediction{Input: decode.InputID{Tick: int64(n)}, State: decode.Fields{Layout: placeLayout, Raw: []int64{0}}}
		up.HasPrediction = true
		down.Player = decode.EntityDelta{Layout: placeLayout, Changes: []decode.Change{{Raw: 0}}}
		down.HasPlayer = true
	}
}

func TestAMispredictionIsNotCausedByWhatLeftThePredictionRight(t *testing.T) {
	for wrongAt, linked := range map[int]bool{53: true, 70: false} {
		s := exchange(200)
		withPositions(s, 200)
		for seq := 52; seq >= 50; seq-- {
			s.deny(c2s, seq)
		}
		stickLastInput(s, 49, 52)
		s.at(c2s, wrongAt).packet.Prediction.State.Raw[0] = 5
		if cause := causeOf(t, s.run(t), record.KindMisprediction); (cause != nil) != linked {
			t.Errorf("wrong at input %d, and the cause is %+v", wrongAt, cause)
		}
	}
}

func TestAMissingBaselineIsCausedOnlyByTheGapThatHoldsIt(t *testing.T) {
	s := exchange(200)
	snapshot := &s.at(s2c, 65).packet.Snapshots[0]
	snapshot.Baseline, snapshot.BaselineBy = 60, decode.BaselineBySeq
	for seq := 58; seq >= 48; seq-- {
		s.deny(s2c, seq)
	}
	s.remove(s2c, 60, 60)
	if cause := causeOf(t, s.run(t), record.KindBaselineMissing); cause == nil || cause.Kind != record.KindCaptureGap {
		t.Errorf("the cause is %+v", cause)
	}
}

func TestASnapshotForEverySecondInputProvesBoth(t *testing.T) {
	for lag, wantUnknown := range map[time.Duration]bool{0: false, 4 * tick: true} {
		s := exchange(200)
		withoutAcks(s)
		for round := range 200 {
			down := s.at(s2c, round)
			// Far from the server, later packets may have brought the named input alone.
			down.at += lag
			if round%2 == 1 {
				down.packet.Snapshots = nil
			}
		}
		inputs := only(t, all[*record.Connection](s.run(t))).Inputs
		if (inputs.Unknown > 90) != wantUnknown || (!wantUnknown && inputs.Unknown > 2) {
			t.Errorf("snapshots lag by %v: %+v", lag, inputs)
		}
	}
}

func TestAServerThatDropsPartOfABurstIsCaught(t *testing.T) {
	const first, last, stepped = 100, 115, 8
	s := exchange(200)
	s.simulation = func() dissect.Simulation { return &adder{} }
	var x int64
	for n := range 200 {
		if n < first+stepped || n > last {
			x += int64(n % 4)
		}
		down := &s.at(s2c, n).packet
		down.Snapshots[0].Player = decode.EntityDelta{Layout: placeLayout, Changes: []decode.Change{{Raw: x}}}
		down.Snapshots[0].HasPlayer = true
		if n >= first && n < last {
			s.at(c2s, n).at = last * tick
			down.Ack, down.Snapshots = allAcked(first-1), nil
		}
	}
	if f := only(t, s.run(t).findings(record.KindDesync)); *f.InputTick != last {
		t.Error(show(f))
	}
}
