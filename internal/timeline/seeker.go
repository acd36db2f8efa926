package timeline

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/world"
)

const (
	// Each checkpoint holds some dozens of world states, so their number is
	// capped and their spacing, in datagrams, doubles instead.
	maxCheckpoints = 24
	firstSpacing   = 256
	// recentSpacing and recentCheckpoints keep the last stretch that was decoded
	// finely divided, which makes small steps in either direction quick.
	recentSpacing, recentCheckpoints = 128, 3
	// echoWindow is the dissector's: the same bytes this soon are one datagram seen twice.
	echoWindow = 2 * time.Millisecond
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
}

// reading is the state of decoding before a frame.
type reading struct {
	frame    int64
	count    int
	traits   decode.Traits
	decoder  decode.Decoder
	store    *world.Store
	settings *decode.Settings
	// seq is the unwrapped sequence of the server's latest packet.
	seq      int64
	previous [2]decode.Datagram
}

// NewSeeker returns a seeker for a connection.
func NewSeeker(capture *inspect.Capture, conn int) *Seeker {
	return &Seeker{capture: capture, conn: conn, spacing: firstSpacing}
}

// Detail decodes the datagram of a frame.
func (s *Seeker) Detail(ctx context.Context, frame int64) (*Detail, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.nearest(frame)
	cursor := s.capture.Cursor(s.conn, r.frame)
	var datagram decode.Datagram
	var packet decode.Packet
	for {
		err := cursor.Next(&datagram)
		if errors.Is(err, io.EOF) || err == nil && datagram.Frame > frame {
			return nil, ErrNoBytes
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		if datagram.Frame == frame {
			return r.detail(cursor.Dir, datagram), nil
		}
		r.pass(cursor.Dir, &datagram, &packet)
		s.remember(r)
	}
}

func (s *Seeker) nearest(frame int64) *reading {
	game := s.capture.Game(s.conn)
	if game == nil {
		return &reading{frame: frame}
	}
	if len(s.checkpoints) == 0 {
		first := &reading{traits: game.Protocol.Traits(), decoder: game.Protocol.NewDecoder()}
		first.restart()
		s.checkpoints = append(s.checkpoints, first)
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
	if r.count%recentSpacing != 0 {
		return
	}
	kept := r.clone()
	s.recent = append(s.recent, kept)
	s.recent = slices.Delete(s.recent, 0, max(0, len(s.recent)-recentCheckpoints))
	if r.count < s.checkpoints[len(s.checkpoints)-1].count+s.spacing {
		return
	}
	if s.checkpoints = append(s.checkpoints, kept); len(s.checkpoints) > maxCheckpoints {
		s.spacing *= 2
		s.checkpoints = slices.DeleteFunc(s.checkpoints, func(c *reading) bool { return c.count%s.spacing != 0 })
	}
}

func (r *reading) clone() *reading {
	clone := *r
	clone.decoder, clone.store = r.decoder.Clone(), r.store.Clone()
	return &clone
}

func (r *reading) seqBits() int {
	if r.traits.SeqBits == 0 {
		return 64
	}
	return r.traits.SeqBits
}

func (r *reading) restart() { r.store, r.seq = world.NewStore(r.seqBits()), 0 }

// pass decodes a datagram only for what it leaves behind.
func (r *reading) pass(dir decode.Direction, datagram *decode.Datagram, packet *decode.Packet) {
	r.frame, r.count = datagram.Frame+1, r.count+1
	if datagram.Truncated() || r.traits.ImplicitSeq && r.isEcho(dir, datagram) {
		return
	}
	packet.Reset()
	if r.decoder.Decode(dir, datagram.Payload, packet, nil) != nil {
		return
	}
	r.follow(dir, packet)
	for i := range packet.Snapshots {
		r.store.Apply(&packet.Snapshots[i], r.seq)
	}
}

func (r *reading) isEcho(dir decode.Direction, datagram *decode.Datagram) bool {
	before := r.previous[dir]
	r.previous[dir] = decode.Datagram{Frame: datagram.Frame, Elapsed: datagram.Elapsed, Payload: bytes.Clone(datagram.Payload)}
	return before.Frame != 0 && datagram.Elapsed-before.Elapsed <= echoWindow && bytes.Equal(before.Payload, datagram.Payload)
}

func (r *reading) follow(dir decode.Direction, packet *decode.Packet) {
	if packet.Restarts {
		r.restart()
	}
	if packet.Settings != nil {
		r.settings = packet.Settings
	}
	switch {
	case dir != decode.ServerToClient:
	case r.traits.SeqBits == 0:
		r.seq++
	case packet.HasSeq:
		r.seq = decode.Unwrap(packet.Seq, r.seqBits(), r.seq)
	}
}

// detail uses up the reading, whose decoder the result points into.
func (r *reading) detail(dir decode.Direction, datagram decode.Datagram) *Detail {
	datagram.Payload = bytes.Clone(datagram.Payload)
	d := &Detail{Datagram: datagram, Dir: dir, Tree: decode.NewTree(datagram.Payload), Settings: r.settings}
	if r.decoder == nil || datagram.Truncated() {
		return d
	}
	if d.Err = r.decoder.Decode(dir, datagram.Payload, &d.Packet, d.Tree); d.Err != nil {
		d.Packet = decode.Packet{}
		return d
	}
	r.follow(dir, &d.Packet)
	d.Settings = r.settings
	for i := range d.Packet.Snapshots {
		snapshot := &d.Packet.Snapshots[i]
		built := r.store.Apply(snapshot, r.seq)
		state := State{Snapshot: built.Record(snapshot, r.settings)}
		if baseline := r.store.Baseline(built); baseline != nil {
			state.Baseline = baseline.Record(&decode.Snapshot{}, r.settings)
		}
		d.States = append(d.States, state)
	}
	return d
}
