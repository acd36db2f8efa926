package inspect

import (
	"context"
	"errors"
	"io"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect/spool"
)

// Follower analyses one connection again, and keeps up as it grows. Its records
// equal those of the first pass, but for the ids of findings: take findings
// from the [Overview].
type Follower struct {
	// OmitEntities says that the snapshots need no entities.
	OmitEntities bool

	capture   *Capture
	conn      int
	types     []record.Type
	sink      dissect.Sink
	cursor    *spool.Cursor
	dissector *dissect.Dissector
	done      bool
}

// Follow returns a follower that writes a connection's records of the given types to sink.
func (c *Capture) Follow(conn int, types []record.Type, sink dissect.Sink) *Follower {
	return &Follower{capture: c, conn: conn, types: types, sink: sink, cursor: c.Cursor(conn, 0)}
}

// Analyse writes the records of a connection as if the capture ended now.
func (c *Capture) Analyse(ctx context.Context, conn int, types []record.Type, sink dissect.Sink) error {
	return c.Follow(conn, types, sink).Finish(ctx)
}

// Finish writes the remaining records as if the capture ended now.
func (f *Follower) Finish(ctx context.Context) error {
	done, err := f.CatchUp(ctx)
	if err != nil {
		return err
	}
	if done || f.dissector == nil {
		return nil
	}
	return f.dissector.Close()
}

// CatchUp writes the records that the datagrams so far settle, and reports
// whether the connection has ended, so that there will be no more.
func (f *Follower) CatchUp(ctx context.Context) (done bool, err error) {
	if f.done {
		return true, nil
	}
	if !f.capture.HasBytes() {
		f.done = true
		return true, f.capture.Input.writeStored(Selection{Conns: []int{f.conn}}, f.types, f.sink)
	}
	// Ask before reading, or datagrams that come in between would be missed.
	ended := f.capture.state(f.conn).ended
	if err := f.addDatagrams(ctx); err != nil {
		return false, err
	}
	f.done = ended
	switch {
	case f.dissector == nil:
		return ended, nil
	case ended:
		return true, f.dissector.Close()
	}
	return false, f.dissector.Flush()
}

// addDatagrams gives the dissector the datagrams that have come since the last call.
func (f *Follower) addDatagrams(ctx context.Context) error {
	var datagram decode.Datagram
	for {
		err := f.cursor.Next(&datagram)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if f.dissector == nil {
			f.start()
		}
		if err := errors.Join(f.dissector.Add(&datagram), ctx.Err()); err != nil {
			return err
		}
	}
}

func (f *Follower) start() {
	// The first pass has corrected the timestamps.
	options := dissect.Options{Types: f.types, OmitEntities: f.OmitEntities, TrustClock: true}
	if game := f.capture.Game(f.conn); game != nil {
		options.Games = []dissect.Game{*game}
	}
	f.dissector = dissect.New(options, func(rec record.Record) error {
		if located, ok := rec.(record.Located); ok {
			located.Head().Conn = f.conn
		}
		return f.sink(rec)
	})
}
