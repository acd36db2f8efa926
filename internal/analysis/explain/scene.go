package explain

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
)

const (
	// margin is how many seconds of records are read on each side of a finding.
	margin = 4.0
	// longest is how many seconds of a lasting finding are looked into.
	longest = 600.0
	// settled is how many seconds after its subject a record is surely written.
	settled = 120.0
	// maxRecords bounds a scene, whatever the rate of packets.
	maxRecords = 500_000
)

func spanOf(f *record.Finding) inspect.TimeRange {
	return inspect.Between(f.Time-margin, min(f.EndTime, f.Time+longest)+margin)
}

// scene is one connection's records around some findings, each kind in order of time.
type scene struct {
	conn int
	// connection is nil if the overview has dropped it.
	connection *record.Connection
	traits     decode.Traits
	// overview has the other connections, and all findings.
	overview *inspect.Overview
	// findings are those of the whole capture.
	findings []*record.Finding
	// spans are the times for which no record is left out.
	spans []inspect.TimeRange

	packets   [2][]*record.Packet
	inputs    []*record.Input
	events    []*record.Event
	snapshots []*record.Snapshot
	replays   []*record.Replay
	shots     []*record.Shot
}

var errEnough = errors.New("the scene is complete")

func (n *narrator) loadScene(ctx context.Context, conn int, spans []inspect.TimeRange) (*scene, error) {
	s := &scene{conn: conn, spans: spans, overview: n.overview, connection: n.overview.Connection(conn), findings: n.overview.Findings}
	if s.connection != nil {
		s.traits = n.capture.Input.Traits(s.connection)
	}
	end := slices.MaxFunc(spans, func(a, b inspect.TimeRange) int { return cmp.Compare(a.To, b.To) }).To
	kept := 0
	types := []record.Type{record.TypePacket, record.TypeInput, record.TypeEvent, record.TypeSnapshot, record.TypeReplay, record.TypeShot}
	follower := n.capture.Follow(conn, types, func(rec record.Record) error {
		at := timeOf(rec)
		switch {
		case at > end+settled:
			return errEnough
		case kept == maxRecords:
			s.spans = nil
			return errEnough
		case s.covers(inspect.Between(at, at)):
			kept++
			s.add(rec)
		}
		return nil
	})
	// Only the player matters here, and the entities are most of the cost.
	follower.OmitEntities = true
	err := follower.Finish(ctx)
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	// A shot is written when its verdict comes, which need not be in order.
	slices.SortStableFunc(s.shots, byTime)
	for i := range s.spans {
		s.spans[i] = s.spans[i].Intersect(n.capture.Covered())
	}
	return s, nil
}

// timeOf returns when a record's subject passed the capture point, or should have.
func timeOf(rec record.Record) float64 { return inspect.TimesOf(rec).From }

func byTime[R record.Record](a, b R) int { return cmp.Compare(timeOf(a), timeOf(b)) }

func (s *scene) add(rec record.Record) {
	switch rec := rec.(type) {
	case *record.Packet:
		s.packets[rec.Dir] = append(s.packets[rec.Dir], rec)
	case *record.Input:
		s.inputs = append(s.inputs, rec)
	case *record.Event:
		s.events = append(s.events, rec)
	case *record.Snapshot:
		if !rec.PartsMissing {
			s.snapshots = append(s.snapshots, rec)
		}
	case *record.Replay:
		s.replays = append(s.replays, rec)
	case *record.Shot:
		s.shots = append(s.shots, rec)
	}
}

// covers reports whether the scene has every record of a span, without which
// the absence of one proves nothing.
func (s *scene) covers(wanted inspect.TimeRange) bool {
	return slices.ContainsFunc(s.spans, func(have inspect.TimeRange) bool { return have.Covers(wanted) })
}

func where[R any](all []R, keep func(R) bool) (kept []R) {
	for _, rec := range all {
		if keep(rec) {
			kept = append(kept, rec)
		}
	}
	return kept
}

func during[R record.Record](all []R, s inspect.TimeRange) []R {
	return where(all, func(rec R) bool { return s.Holds(timeOf(rec)) })
}

func first[R any](all []*R, match func(*R) bool) *R {
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i]
	}
	return nil
}

func last[R any](all []*R, match func(*R) bool) *R {
	for _, rec := range slices.Backward(all) {
		if match(rec) {
			return rec
		}
	}
	return nil
}

// ends returns the frames of the first and the last of some records.
func ends[R record.Located](all []R) []int64 {
	if len(all) == 0 {
		return nil
	}
	return []int64{all[0].Head().Frame, all[len(all)-1].Head().Frame}
}

// ticks is a range of input ticks in one epoch, inclusive.
type ticks struct {
	epoch       int
	first, last int64
}

func (t ticks) holds(epoch int, tick int64) bool {
	return epoch == t.epoch && tick >= t.first && tick <= t.last
}

func (s *scene) inputsOf(t ticks) []*record.Input {
	return where(s.inputs, func(in *record.Input) bool { return t.holds(in.Epoch, in.Tick) })
}

func (s *scene) replaysOf(t ticks) []*record.Replay {
	return where(s.replays, func(r *record.Replay) bool { return t.holds(r.Epoch, r.Tick) })
}

func withStatus(replays []*record.Replay, status record.ReplayStatus) []*record.Replay {
	return where(replays, func(r *record.Replay) bool { return r.Status == status })
}

func allVerified(replays []*record.Replay) bool {
	return len(replays) > 0 && len(withStatus(replays, record.ReplayVerified)) == len(replays)
}

func withFate(inputs []*record.Input, fate record.InputFate) []*record.Input {
	return where(inputs, func(in *record.Input) bool { return in.Fate == fate })
}

func (s *scene) playerLayout() *decode.Layout {
	if found := first(s.snapshots, hasPlayer); found != nil {
		return found.Player.Fields.Layout
	}
	return &decode.Layout{}
}

func hasPlayer(s *record.Snapshot) bool { return s.Player != nil && !s.Player.Fields.IsZero() }
