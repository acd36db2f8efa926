package inspect

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
)

// Relay writes the records that [Input.Run] would give for some connections. It is
// for those that can be chosen only once the first pass has seen them, as by a
// player's name. It analyses them again, and puts in the first pass's findings and
// connection records, which alone know of the other connections.
type Relay struct {
	capture *Capture
	// conns is sorted, so the second pass numbers them in this order.
	conns []int
	types []record.Type
	sink  dissect.Sink

	dissector *dissect.Dissector
	nextFrame int64
	overview  *Overview
	// owed has the findings that the first pass has settled, and sent those that the sink has had.
	owed []*record.Finding
	sent map[*record.Finding]bool
}

// Relay returns a relay for connections that an overview has had. It writes records of the given types to sink.
func (c *Capture) Relay(conns []int, types []record.Type, sink dissect.Sink) *Relay {
	sorted := slices.Compact(slices.Sorted(slices.Values(conns)))
	return &Relay{capture: c, conns: sorted, types: types, sink: sink, sent: map[*record.Finding]bool{}}
}

// start makes the dissector, unless the first pass has yet to decide a connection's protocol.
func (r *Relay) start() {
	r.capture.mu.Lock()
	defer r.capture.mu.Unlock()
	// The first pass has corrected the timestamps.
	options := dissect.Options{Types: slices.Concat(r.types, SummaryTypes()), TrustClock: true}
	for _, conn := range r.conns {
		state := r.capture.states[conn]
		if state == nil {
			return
		}
		if state.game != nil {
			options.Games = append(options.Games, *state.game)
		}
	}
	r.dissector = dissect.New(options, r.add)
}

// CatchUp writes the records as far as an overview goes, and all if it is done.
func (r *Relay) CatchUp(ctx context.Context, overview *Overview) error {
	if !r.capture.HasBytes() {
		if !overview.Done {
			return nil
		}
		return r.capture.Input.writeStored(Selection{Conns: r.conns}, r.types, r.sink)
	}
	if r.dissector == nil {
		r.start()
	}
	if r.dissector == nil {
		return nil
	}
	r.overview = overview
	r.takeFindings()
	onlySummary := !slices.ContainsFunc(r.types, func(t record.Type) bool { return !slices.Contains(SummaryTypes(), t) })
	if overview.Done && onlySummary && len(r.conns) == 1 {
		// There is nothing to put the findings between.
		return r.endConnection(r.conns[0])
	}
	if err := r.addDatagrams(ctx); err != nil {
		return err
	}
	if overview.Done {
		return r.dissector.Close()
	}
	return r.dissector.Flush()
}

func (r *Relay) takeFindings() {
	r.capture.mu.Lock()
	defer r.capture.mu.Unlock()
	r.owed = nil
	for _, f := range r.capture.summary.Findings {
		if slices.Contains(r.conns, f.Conn) && !r.sent[f] {
			r.owed = append(r.owed, f)
		}
	}
}

// addDatagrams stays behind the first pass, so that each finding is owed by the time that it comes up.
func (r *Relay) addDatagrams(ctx context.Context) error {
	var lastFrame int64
	for _, conn := range r.conns {
		if c := r.overview.Connection(conn); c != nil {
			lastFrame = max(lastFrame, c.LastFrame)
		}
	}
	source := r.capture.Datagrams(r.conns, r.nextFrame)
	var datagram decode.Datagram
	for {
		err := source.Next(&datagram)
		if errors.Is(err, io.EOF) || (err == nil && datagram.Frame > lastFrame) {
			return nil
		}
		if err != nil {
			return err
		}
		r.nextFrame = datagram.Frame + 1
		if err := errors.Join(r.dissector.Add(&datagram), ctx.Err()); err != nil {
			return err
		}
	}
}

func (r *Relay) add(rec record.Record) error {
	located, ok := rec.(record.Located)
	if !ok {
		return nil
	}
	head := located.Head()
	head.Conn = r.conns[min(head.Conn, len(r.conns))-1]
	switch rec := rec.(type) {
	case *record.Connection:
		return r.endConnection(rec.Conn)
	case *record.Finding:
		i := slices.IndexFunc(r.owed, func(f *record.Finding) bool { return f.Header == rec.Header && f.Message == rec.Message })
		if i < 0 {
			return nil
		}
		return r.writeOwed(i)
	}
	return r.write(rec)
}

// endConnection writes the findings that only the first pass could make, and the connection's record.
func (r *Relay) endConnection(conn int) error {
	for {
		i := slices.IndexFunc(r.owed, func(f *record.Finding) bool { return f.Conn == conn })
		if i < 0 {
			break
		}
		if err := r.writeOwed(i); err != nil {
			return err
		}
	}
	if c := r.overview.Connection(conn); c != nil {
		return r.write(c)
	}
	return nil
}

func (r *Relay) writeOwed(i int) error {
	f := r.owed[i]
	r.owed = slices.Delete(r.owed, i, i+1)
	r.sent[f] = true
	return r.write(f)
}

func (r *Relay) write(rec record.Record) error {
	if !slices.Contains(r.types, rec.RecordType()) {
		return nil
	}
	return r.sink(rec)
}
