package session

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
)

// livePackets bounds the index of a connection that has no end: on reaching it,
// the older half goes. It is over two hours of a game at 30 Hz.
const livePackets = 500_000

// Connection is the one that the cursor is in.
type Connection struct {
	*record.Connection
	Traits decode.Traits
	Index  *timeline.Index
	Seeker *timeline.Seeker
	Filter *filter.Filter

	loader *timeline.Loader
	ctx    context.Context
	cancel context.CancelFunc
	// stale says that the loader may have more, and loaded that it has caught up once.
	busy, Stale, Loaded, Ended bool
	Err                        error

	spans  Memo[spansKey, []FindingSpan]
	Detail Job[int64, *timeline.Detail]
}

type spansKey struct {
	survey  *Survey
	version int
}

// FindingSpan is a finding's place on the axis.
type FindingSpan struct {
	*record.Finding
	First, Last int
}

// OpenConnection makes a connection the current one. The cursor keeps its time.
func (s *Session) OpenConnection(rec *record.Connection) {
	old, wanted := s.Conn, s.indexFilter()
	same := old != nil && old.Conn == rec.Conn && old.Protocol == rec.Protocol
	if same && old.Filter == wanted {
		return
	}
	c := &Connection{Connection: rec, Filter: wanted, Stale: true, Seeker: timeline.NewSeeker(s.Capture, rec.Conn)}
	for _, game := range s.Capture.Input.Games {
		if traits := game.Protocol.Traits(); traits.Name == rec.Protocol {
			c.Traits = traits
		}
	}
	match := func(rec record.Record) bool {
		s.Names.Learn(rec)
		return wanted != nil && wanted.Match(rec)
	}
	c.Index, c.loader = timeline.New(rec, c.Traits.SparseTicks, s.Survey.Done), timeline.NewLoader(s.Capture, rec, match)
	c.ctx, c.cancel = context.WithCancel(s.Ctx)
	if old != nil {
		old.cancel()
		old.Detail.Abandon(func(int64) bool { return true })
	}
	if !same {
		s.Cursor.Frame, s.Cursor.Finding = 0, nil
	}
	s.Conn = c
}

func (c *Connection) Recognised() bool { return c.Protocol != record.UnknownProtocol }

// refresh follows a new overview.
func (c *Connection) refresh(s *Session) {
	rec := s.Survey.Connection(c.Conn)
	switch {
	case rec == nil:
	case rec.Protocol != c.Protocol:
		s.OpenConnection(rec)
	default:
		c.Connection, c.Stale = rec, true
	}
}

// Load fetches the next part of the index, if there may be one.
func (c *Connection) Load(s *Session) {
	if c.busy || !c.Stale || c.Ended {
		return
	}
	c.busy, c.Stale = true, false
	s.Start(func() tea.Msg {
		batch, err := c.loader.Next(c.ctx)
		return Finished(func() {
			if c.Index.Add(batch); c == s.Conn && !c.Loaded && !batch.More {
				s.reportMatches()
			}
			c.busy, c.Stale, c.Loaded = false, c.Stale || batch.More, c.Loaded || !batch.More
			c.Err, c.Ended = err, batch.Done || err != nil
			if packets := c.Index.Packets; s.Capture.Input.Live && len(packets) > livePackets {
				c.Index.DropBefore(packets[len(packets)/2].Time)
			}
		})
	})
}

// Findings returns the connection's findings by rank, with their places.
func (c *Connection) Findings(s *Session) []FindingSpan {
	return c.spans.Get(spansKey{s.Survey, c.Index.Version}, func() (spans []FindingSpan) {
		for _, f := range s.Survey.ByConn[c.Conn] {
			first, last := c.Index.Span(f)
			spans = append(spans, FindingSpan{f, first, last})
		}
		return spans
	})
}

// FindingOver returns the most pressing finding that touches the columns, or nil.
func (c *Connection) FindingOver(s *Session, first, last int) *record.Finding {
	spans := c.Findings(s)
	if i := slices.IndexFunc(spans, func(f FindingSpan) bool { return f.First <= last && f.Last >= first }); i >= 0 {
		return spans[i].Finding
	}
	return nil
}

// WantDetail has a frame decoded in full.
func (c *Connection) WantDetail(s *Session, frame int64) {
	if s.HasBytes() {
		c.Detail.Want(s, frame, func(ctx context.Context) (*timeline.Detail, error) { return c.Seeker.Detail(ctx, frame) })
	}
}

func (s *Session) HasBytes() bool { return s.Capture.Input.Source != nil }

type IndexVersion struct {
	Index   *timeline.Index
	version int
}

func (c *Connection) Version() IndexVersion { return IndexVersion{c.Index, c.Index.Version} }
