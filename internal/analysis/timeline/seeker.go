package timeline

import (
	"context"
	"errors"
	"io"
	"slices"
	"sort"
	"sync"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/headers"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/stream"
)

const (
	// Each checkpoint holds some dozens of world states, so their number is
	// capped and their spacing, in datagrams, doubles instead.
	maxCheckpoints = 24
	firstSpacing   = 256
	// recentSpacing and recentCheckpoints keep the last stretch that was decoded
	// finely divided, which makes small steps in either direction quick.
	recentSpacing, recentCheckpoints = 128, 6
)

// ErrNoBytes says that a frame's bytes are not available.
var ErrNoBytes = errors.New("the bytes of this frame are no longer kept")

// Detail is everything about one datagram. It shares nothing with its seeker.
type Detail struct {
	Datagram decode.Datagram
	Dir      decode.Direction
	// Tree always has the payload, and fields as far as they could be decoded.
	Tree   *decode.Tree
	Packet decode.Packet
	// Err says why the datagram does not decode.
	Err error
	// Settings are those known by then, or nil.
	Settings *decode.Settings
	States   []State
	// Inferred is what the sender's datagrams show of their header, in an unrecognised flow.
	Inferred *headers.Side
}

// State is the world after a snapshot, and that snapshot's baseline if it is known.
type State struct {
	Snapshot, Baseline *record.Snapshot
}

// Seeker decodes any datagram of one connection, starting from the nearest
// checkpoint before it. It is safe for concurrent use.
type Seeker struct {
	capture *inspect.Capture
	conn    int

	mu                  sync.Mutex
	checkpoints, recent []*reading
	spacing             int
	study               *headers.Study
}

// NewSeeker returns a seeker for a connection.
func NewSeeker(capture *inspect.Capture, conn int) *Seeker {
	return &Seeker{capture: capture, conn: conn, spacing: firstSpacing}
}

// Detail decodes the datagram of a frame.
func (s *Seeker) Detail(ctx context.Context, frame int64) (*Detail, error) {
	var detail *Detail
	err := s.read(ctx, frame, frame, func(r *reading, dir decode.Direction, datagram *decode.Datagram) {
		detail = r.clone().detail(dir, *datagram)
	}, nil)
	if err == nil && detail == nil {
		return nil, ErrNoBytes
	}
	if err == nil && s.capture.Game(s.conn) == nil {
		err = s.addInferred(ctx, detail)
	}
	return detail, err
}

// addInferred studies an unrecognised flow, and again whenever a live one has grown much longer.
func (s *Seeker) addInferred(ctx context.Context, detail *Detail) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.study == nil || detail.Datagram.Frame > 2*s.study.LastFrame {
		study, err := headers.Read(ctx, s.capture, s.conn)
		if err != nil {
			return err
		}
		s.study = study
	}
	detail.Inferred = &s.study.Sides[detail.Dir]
	detail.Inferred.AddFields(detail.Tree, detail.Datagram.Payload)
	return nil
}

// Snapshots rebuilds the snapshots of the frames from first to last. Of a report
// without bytes it returns those stored.
func (s *Seeker) Snapshots(ctx context.Context, first, last int64) (snapshots []*record.Snapshot, err error) {
	if !s.capture.HasBytes() {
		err = s.capture.Analyse(ctx, s.conn, []record.Type{record.TypeSnapshot}, func(rec record.Record) error {
			if snapshot := rec.(*record.Snapshot); snapshot.Frame >= first && snapshot.Frame <= last && !snapshot.PartsMissing {
				snapshots = append(snapshots, snapshot)
			}
			return nil
		})
		return snapshots, err
	}
	err = s.read(ctx, first, last, nil, func(snapshot *record.Snapshot) { snapshots = append(snapshots, snapshot) })
	return snapshots, err
}

// read decodes up to the frame last. From first on it shows each datagram to
// before, and the snapshots in it to keep. Either may be nil.
func (s *Seeker) read(ctx context.Context, first, last int64, before func(*reading, decode.Direction, *decode.Datagram), keep func(*record.Snapshot)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.nearest(first)
	cursor := s.capture.Cursor(s.conn, r.frame)
	var datagram decode.Datagram
	var packet decode.Packet
	for {
		err := cursor.Next(&datagram)
		if errors.Is(err, io.EOF) || (err == nil && datagram.Frame > last) {
			return nil
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		wanted := keep
		if datagram.Frame < first {
			wanted = nil
		} else if before != nil {
			before(r, cursor.Dir, &datagram)
		}
		r.pass(cursor.Dir, &datagram, &packet, wanted)
		s.remember(r)
	}
}

func (s *Seeker) nearest(frame int64) *reading {
	game := s.capture.Game(s.conn)
	if game == nil {
		return &reading{frame: frame, reader: stream.NewReader(nil)}
	}
	if len(s.checkpoints) == 0 {
		s.checkpoints = append(s.checkpoints, &reading{reader: stream.NewReader(game.Protocol)})
	}
	after := sort.Search(len(s.checkpoints), func(i int) bool { return s.checkpoints[i].frame > frame })
	best := s.checkpoints[max(0, after-1)]
	for _, r := range s.recent {
		if r.frame <= frame && r.frame > best.frame {
			best = r
		}
	}
	return best.clone()
}

func (s *Seeker) remember(r *reading) {
	// An unrecognised flow has no state, and so no checkpoints.
	if len(s.checkpoints) == 0 || r.count%recentSpacing != 0 {
		return
	}
	kept := r.clone()
	s.recent = append(slices.DeleteFunc(s.recent, func(c *reading) bool { return c.count == r.count }), kept)
	s.recent = slices.Delete(s.recent, 0, max(0, len(s.recent)-recentCheckpoints))
	if r.count < s.checkpoints[len(s.checkpoints)-1].count+s.spacing {
		return
	}
	s.checkpoints = append(s.checkpoints, kept)
	if len(s.checkpoints) > maxCheckpoints {
		s.spacing *= 2
		s.checkpoints = slices.DeleteFunc(s.checkpoints, func(c *reading) bool { return c.count%s.spacing != 0 })
	}
}
