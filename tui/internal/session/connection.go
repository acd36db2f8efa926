package session

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
)

// livePackets bounds the index of a connection that has no end: on reaching it,
// the older half goes. It is over two hours of a game at 30 Hz.
const livePackets = 500_000

// progress is how far a connection's index has got.
type progress uint8

const (
	opening progress = iota
	// caughtUp has had all that was read at some time; the connection may still grow.
	caughtUp
	ended
)

// Connection is the one that the cursor is in.
type Connection struct {
	*record.Connection
	Traits decode.Traits
	Index  *timeline.Index
	Seeker *timeline.Seeker
	// Filter is the one whose matches the index has flagged, or nil.
	Filter *filter.Filter
	// Err says why the index stopped growing.
	Err error
	// Detail is the frame that [Session.WantDetail] last had decoded.
	Detail Job[int64, *timeline.Detail]

	loader   *timeline.Loader
	ctx      context.Context
	cancel   context.CancelFunc
	progress progress
	// fetching says that a batch is on its way, and stale that there may be another.
	fetching, stale bool

	placed Memo[placedKey, []timeline.PlacedFinding]
}

type placedKey struct {
	survey  *Survey
	version int
}

// IndexVersion is the key of anything that is worked out from an index.
type IndexVersion struct {
	Index   *timeline.Index
	version int
}

// Version changes whenever the index does.
func (c *Connection) Version() IndexVersion { return IndexVersion{c.Index, c.Index.Version} }

// Recognised reports whether a decoder knows the connection's protocol.
func (c *Connection) Recognised() bool { return c.Protocol != record.UnknownProtocol }

// Loaded reports whether the index has caught up with the capture once.
func (c *Connection) Loaded() bool { return c.progress != opening }

// Ended reports whether the index will grow no more.
func (c *Connection) Ended() bool { return c.progress == ended }

// Stale reports whether the capture may have more for the index than was asked for so far.
func (c *Connection) Stale() bool { return c.stale }

// Choose opens a connection as the user's choice, so that a worse one no longer
// takes its place. The cursor keeps its time, or goes on moving by itself.
func (s *Session) Choose(rec *record.Connection) {
	s.chosen = true
	if s.Conn != nil && s.Conn.Conn != rec.Conn {
		s.CoversAll = false
	}
	s.open(rec)
}

// ChooseAtWorst opens another connection at its worst finding, or live at its newest tick.
func (s *Session) ChooseAtWorst(rec *record.Connection) {
	s.chosen = true
	if rec.Conn != s.Conn.Conn {
		s.open(rec)
		s.Cursor.placed = false
		s.SettleCursor()
	}
}

// open makes a connection the current one, or indexes it anew for another filter.
func (s *Session) open(rec *record.Connection) {
	old := s.Conn
	wanted := s.indexFilter()
	same := old != nil && old.Conn == rec.Conn && old.Protocol == rec.Protocol
	if same && old.Filter == wanted {
		return
	}
	if old != nil {
		old.cancel()
		old.Detail.Cancel()
	}
	if !same {
		s.Cursor.Frame = 0
		s.Cursor.Finding = nil
	}
	s.Conn = s.newConnection(rec, wanted)
}

func (s *Session) newConnection(rec *record.Connection, wanted *filter.Filter) *Connection {
	c := &Connection{Connection: rec, Filter: wanted, Seeker: timeline.NewSeeker(s.Capture, rec.Conn), stale: true}
	c.Traits = s.Capture.Input.Traits(rec)
	c.Index = timeline.New(rec, c.Traits.SparseTicks, s.Survey.Done)
	c.loader = timeline.NewLoader(s.Capture, rec, func(rec record.Record) bool {
		s.Names.Learn(rec)
		return wanted != nil && wanted.Match(rec)
	})
	c.ctx, c.cancel = context.WithCancel(s.ctx)
	return c
}

// refreshConnection follows a new survey.
func (s *Session) refreshConnection() {
	switch rec := s.Survey.Connection(s.Conn.Conn); {
	case rec == nil:
	case rec.Protocol != s.Conn.Protocol:
		s.open(rec)
	default:
		s.Conn.Connection = rec
		s.Conn.stale = true
	}
}

// LoadConnection fetches the next part of the index, if there may be one.
func (s *Session) LoadConnection() {
	c := s.Conn
	if c.fetching || !c.stale || c.Ended() {
		return
	}
	c.fetching = true
	c.stale = false
	s.Start(func() tea.Msg {
		batch, err := c.loader.Next(c.ctx)
		return Finished(func() { s.addBatch(c, batch, err) })
	})
}

func (s *Session) addBatch(c *Connection, batch *timeline.Batch, err error) {
	c.fetching = false
	c.Err = err
	c.Index.Add(batch)
	if c == s.Conn && !c.Loaded() && !batch.More {
		s.reportMatches()
	}
	switch {
	case batch.Done || err != nil:
		c.progress = ended
	case batch.More:
		c.stale = true
	default:
		c.progress = caughtUp
	}
	if packets := c.Index.Packets; s.Capture.Input.Live && len(packets) > livePackets {
		c.Index.DropBefore(packets[len(packets)/2].Time)
	}
}

// WantDetail has a frame of the connection decoded in full.
func (s *Session) WantDetail(frame int64) {
	if c := s.Conn; s.HasBytes() {
		c.Detail.Want(s, frame, func(ctx context.Context) (*timeline.Detail, error) { return c.Seeker.Detail(ctx, frame) })
	}
}
