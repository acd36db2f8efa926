package inspect

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect/spool"
)

// liveSpoolBytes is how much of a source with no end stays available.
const liveSpoolBytes = 2 << 30

// Capture is an input being read in the background. Its methods are safe for
// concurrent use, and work on what has been read so far.
type Capture struct {
	Input *Input

	spool     *spool.Spool
	dissector *dissect.Dissector
	types     []record.Type
	watchers  []Watcher
	cancel    context.CancelFunc
	done      chan struct{}

	mu       sync.Mutex
	summary  Summary
	states   map[int]*connectionState
	header   *record.Capture
	warnings []string
	err      error
}

type connectionState struct {
	game  *dissect.Game
	ended bool
}

// Overview is the state of a [Capture] at one time.
type Overview struct {
	// Summary is sorted. It includes connections that have not ended, and
	// findings that are not settled and so have no id.
	Summary
	// Capture has no start time before the first datagram.
	Capture *record.Capture
	// Read of Total bytes are read; Total is 0 if unknown.
	Read, Total int64
	Drops       int64
	Warnings    []string
	// Done says that reading has ended, because of Err unless that is nil.
	Done bool
	Err  error
}

// Load starts the first pass. It ends with the source or with ctx. The caller
// closes the source, after closing the capture. The watchers are called one at a
// time until [Capture.Wait] returns.
func Load(ctx context.Context, in *Input, watchers ...Watcher) (*Capture, error) {
	var limit int64
	if in.Live {
		limit = liveSpoolBytes
	}
	datagrams, err := spool.New(limit, in.Originals)
	if err != nil {
		return nil, err
	}
	c := &Capture{Input: in, spool: datagrams, done: make(chan struct{}), states: map[int]*connectionState{}}
	c.watchers = watchers
	c.types = SummaryTypes()
	for _, watcher := range watchers {
		c.types = append(c.types, watcher.Wants()...)
	}
	if !in.KeepsEveryFlow {
		c.summary.dropped = func(conn int) {
			delete(c.states, conn)
			c.spool.Forget(conn)
		}
	}
	c.dissector = in.dissector(dissect.Options{Types: c.types, OmitEntities: true, Observe: c.observe, Warn: c.warn}, c.add)
	ctx, c.cancel = context.WithCancel(ctx)
	go c.read(ctx)
	return c, nil
}

func (c *Capture) read(ctx context.Context) {
	defer close(c.done)
	var err error
	if c.HasBytes() {
		err = c.dissector.Run(ctx, c.Input.Source)
	} else {
		err = c.Input.writeStored(Selection{}, c.types, c.add)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.err = err
	if errors.Is(err, context.Canceled) {
		// The source may still be reading, so it cannot be asked.
		return
	}
	c.header = c.Input.Record()
	c.warnings = append(c.Input.Warnings(), c.warnings...)
}

func (c *Capture) observe(conn int, game *dissect.Game, dir decode.Direction, datagram *decode.Datagram) {
	c.mu.Lock()
	if c.states[conn] == nil {
		c.states[conn] = &connectionState{game: game}
	}
	if c.header == nil {
		c.header = c.Input.recordFrom(datagram)
	}
	c.mu.Unlock()
	c.spool.Add(conn, dir, datagram)
}

func (c *Capture) warn(message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.warnings = append(c.warnings, message)
}

func (c *Capture) add(rec record.Record) error {
	for _, watcher := range c.watchers {
		watcher.Watch(rec)
	}
	if !slices.Contains(SummaryTypes(), rec.RecordType()) {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if ended, ok := rec.(*record.Connection); ok && c.states[ended.Conn] != nil {
		c.states[ended.Conn].ended = true
	}
	return c.summary.Add(rec)
}

// Wait waits for the first pass to end, and returns what ended it early, if anything.
func (c *Capture) Wait() error {
	<-c.done
	return c.err
}

// EndsWithin waits for the first pass to end, but no longer than the given time.
func (c *Capture) EndsWithin(wait time.Duration) bool {
	select {
	case <-c.done:
		return true
	case <-time.After(wait):
		return false
	}
}

// Close stops reading and removes the temporary file.
func (c *Capture) Close() error {
	c.cancel()
	<-c.done
	return c.spool.Close()
}

// Overview returns the connections and findings so far. It may wait for the
// batch in progress, a few hundredths of a second.
func (c *Capture) Overview() *Overview {
	o := &Overview{Drops: c.Input.Drops()}
	o.Read, o.Total = c.Input.Progress()
	select {
	case <-c.done:
		o.Done = true
	default:
	}
	open, held := c.dissector.Progress()

	c.mu.Lock()
	o.Connections = slices.Clone(c.summary.Connections)
	o.Findings = slices.Clone(c.summary.Findings)
	o.Capture = c.header
	o.Err = c.err
	o.Warnings = slices.Concat(c.warnings, c.summary.Warnings())
	c.mu.Unlock()

	if o.Capture == nil {
		o.Capture = c.Input.recordFrom(&decode.Datagram{})
	}
	if err := c.spool.Err(); err != nil {
		o.Warnings = append(o.Warnings, err.Error())
	}
	if c.spool.Wrapped() {
		o.Warnings = append(o.Warnings, "only the newest 2 GB of packets can still be opened; record with -w to keep them all")
	}
	o.addUnsettled(c.Input, open, held)
	o.Sort()
	return o
}

// addUnsettled adds what was still open a moment ago, unless it has settled since.
func (o *Overview) addUnsettled(in *Input, open []*record.Connection, held []*record.Finding) {
	type identity struct {
		conn  int
		frame int64
		kind  record.Kind
	}
	settled := map[identity]bool{}
	if len(open) > 0 {
		for _, c := range o.Connections {
			settled[identity{conn: c.Conn}] = true
		}
		for _, f := range o.Findings {
			settled[identity{f.Conn, f.Frame, f.Kind}] = true
		}
	}
	for _, c := range open {
		in.renumber(c)
		if !settled[identity{conn: c.Conn}] {
			o.Connections = append(o.Connections, c)
		}
	}
	for _, f := range held {
		in.renumber(f)
		if !settled[identity{f.Conn, f.Frame, f.Kind}] {
			o.Findings = append(o.Findings, f)
		}
	}
}

// Game returns a connection's game, or nil if it is unrecognised or only stored.
func (c *Capture) Game(conn int) *dissect.Game { return c.state(conn).game }

func (c *Capture) state(conn int) connectionState {
	c.mu.Lock()
	defer c.mu.Unlock()
	if state := c.states[conn]; state != nil {
		return *state
	}
	return connectionState{}
}

// Cursor reads one connection's datagrams from the given frame on.
func (c *Capture) Cursor(conn int, fromFrame int64) *spool.Cursor {
	return c.spool.Cursor(conn, fromFrame)
}

// Kept returns the connections and flows whose datagrams are at hand.
func (c *Capture) Kept() []int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.states))
}

// EachDatagram visits a connection's datagrams in order. Each is valid only during the call.
func (c *Capture) EachDatagram(ctx context.Context, conn int, visit func(decode.Direction, *decode.Datagram)) error {
	cursor := c.Cursor(conn, 0)
	var datagram decode.Datagram
	for ctx.Err() == nil {
		err := cursor.Next(&datagram)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		visit(cursor.Dir, &datagram)
	}
	return ctx.Err()
}

// Datagrams reads several connections as one capture, from the given frame on.
func (c *Capture) Datagrams(conns []int, fromFrame int64) *spool.Merged {
	return c.spool.Merge(conns, fromFrame)
}
