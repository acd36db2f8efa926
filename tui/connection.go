package tui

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

// connection is the one that the cursor is in.
type connection struct {
	*record.Connection
	traits decode.Traits
	index  *timeline.Index
	seeker *timeline.Seeker
	filter *filter.Filter

	loader *timeline.Loader
	ctx    context.Context
	cancel context.CancelFunc
	// stale says that the loader may have more, and loaded that it has caught up once.
	busy, stale, loaded, ended bool
	err                        error

	spans  memo[spansKey, []findingSpan]
	detail job[int64, *timeline.Detail]
}

type spansKey struct {
	survey  *survey
	version int
}

// findingSpan is a finding's place on the axis.
type findingSpan struct {
	*record.Finding
	first, last int
}

// openConnection makes a connection the current one. The cursor keeps its time.
func (s *session) openConnection(rec *record.Connection) {
	old, wanted := s.conn, s.indexFilter()
	same := old != nil && old.Conn == rec.Conn && old.Protocol == rec.Protocol
	if same && old.filter == wanted {
		return
	}
	c := &connection{Connection: rec, filter: wanted, stale: true, seeker: timeline.NewSeeker(s.capture, rec.Conn)}
	for _, game := range s.capture.Input.Games {
		if traits := game.Protocol.Traits(); traits.Name == rec.Protocol {
			c.traits = traits
		}
	}
	match := func(rec record.Record) bool {
		s.names.Learn(rec)
		return wanted != nil && wanted.Match(rec)
	}
	c.index, c.loader = timeline.New(rec, c.traits.SparseTicks, s.survey.Done), timeline.NewLoader(s.capture, rec, match)
	c.ctx, c.cancel = context.WithCancel(s.ctx)
	if old != nil {
		old.cancel()
		old.detail.abandon(func(int64) bool { return true })
	}
	if !same {
		s.cursor.frame, s.cursor.finding = 0, nil
	}
	s.conn = c
}

func (c *connection) recognised() bool { return c.Protocol != record.UnknownProtocol }

// refresh follows a new overview.
func (c *connection) refresh(s *session) {
	rec := s.survey.connection(c.Conn)
	switch {
	case rec == nil:
	case rec.Protocol != c.Protocol:
		s.openConnection(rec)
	default:
		c.Connection, c.stale = rec, true
	}
}

// load fetches the next part of the index, if there may be one.
func (c *connection) load(s *session) {
	if c.busy || !c.stale || c.ended {
		return
	}
	c.busy, c.stale = true, false
	s.start(func() tea.Msg {
		batch, err := c.loader.Next(c.ctx)
		return finished(func() {
			if c.index.Add(batch); c == s.conn && !c.loaded && !batch.More {
				s.reportMatches()
			}
			c.busy, c.stale, c.loaded = false, c.stale || batch.More, c.loaded || !batch.More
			c.err, c.ended = err, batch.Done || err != nil
			if packets := c.index.Packets; s.capture.Input.Live && len(packets) > livePackets {
				c.index.DropBefore(packets[len(packets)/2].Time)
			}
		})
	})
}

// findings returns the connection's findings by rank, with their places.
func (c *connection) findings(s *session) []findingSpan {
	return c.spans.get(spansKey{s.survey, c.index.Version}, func() (spans []findingSpan) {
		for _, f := range s.survey.byConn[c.Conn] {
			first, last := c.index.Span(f)
			spans = append(spans, findingSpan{f, first, last})
		}
		return spans
	})
}

// findingOver returns the most pressing finding that touches the columns, or nil.
func (c *connection) findingOver(s *session, first, last int) *record.Finding {
	spans := c.findings(s)
	if i := slices.IndexFunc(spans, func(f findingSpan) bool { return f.first <= last && f.last >= first }); i >= 0 {
		return spans[i].Finding
	}
	return nil
}

// wantDetail has a frame decoded in full.
func (c *connection) wantDetail(s *session, frame int64) {
	if s.hasBytes() {
		c.detail.want(s, frame, func(ctx context.Context) (*timeline.Detail, error) { return c.seeker.Detail(ctx, frame) })
	}
}

func (s *session) hasBytes() bool { return s.capture.Input.Source != nil }

type indexVersion struct {
	index   *timeline.Index
	version int
}

func (c *connection) version() indexVersion { return indexVersion{c.index, c.index.Version} }
