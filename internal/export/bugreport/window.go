package bugreport

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/stream/world"
)

const (
	// The window reaches margin seconds beyond the chain of findings, but no
	// further than reach from the start of the one reported.
	margin, reach = 2.0, 8.0
	// settled is how many seconds after its subject a record is surely written.
	settled = 120.0
	// flushEvery is how finely, in seconds, the end of the datagrams is chosen.
	flushEvery = 0.25
)

var (
	errEnough  = errors.New("the window is complete")
	errTooLong = errors.New("too many datagrams")
)

func windowTypes() []record.Type {
	return slices.DeleteFunc(record.Types(), func(t record.Type) bool {
		return t == record.TypeDatagram || t == record.TypeMessage || t == record.TypeSeries || slices.Contains(inspect.SummaryTypes(), t)
	})
}

// addWindow keeps the decoded records around the finding.
func (c *contents) addWindow(ctx context.Context, capture *inspect.Capture) error {
	keep := c.startWindow(capture)
	for _, conn := range c.conns() {
		if err := capture.Analyse(ctx, conn, windowTypes(), keep); err != nil && !errors.Is(err, errEnough) {
			return err
		}
	}
	slices.SortStableFunc(c.window, func(a, b record.Record) int { return cmp.Compare(headOf(a).Frame, headOf(b).Frame) })
	return nil
}

// startWindow chooses the window's times, and returns a sink that keeps its records.
// If they are too large, those furthest from the finding's start go.
func (c *contents) startWindow(capture *inspect.Capture) dissect.Sink {
	centre := c.finding.Time
	c.from, c.to = centre, centre
	for _, f := range c.chain() {
		c.from, c.to = min(c.from, f.Time), max(c.to, f.EndTime)
	}
	c.from, c.to = math.Floor(max(c.from-margin, centre-reach)), math.Ceil(min(c.to+margin, centre+reach))
	covered := capture.Covered()
	c.from, c.to = max(c.from, covered.From), min(c.to, covered.To)

	var text []byte
	sizes, total := map[record.Record]int{}, 0
	return func(rec record.Record) error {
		at := timeOf(rec)
		if at > c.to+settled {
			return errEnough
		}
		if at < c.from || at > c.to {
			world.Recycle(rec)
			return nil
		}
		text = export.AppendJSON(text[:0], rec)
		c.window = append(c.window, rec)
		sizes[rec] = len(text)
		total += len(text)
		for total > windowBytes {
			c.from, c.to = centre-(centre-c.from)*0.75, centre+(c.to-centre)*0.75
			c.window = slices.DeleteFunc(c.window, func(old record.Record) bool {
				outside := timeOf(old) < c.from || timeOf(old) > c.to || c.to-c.from < 1e-3
				if outside {
					total -= sizes[old]
					delete(sizes, old)
				}
				return outside
			})
		}
		return nil
	}
}

func headOf(rec record.Record) *record.Header {
	if located, ok := rec.(record.Located); ok {
		return located.Head()
	}
	return &record.Header{}
}

// timeOf places an absent packet where it was due.
func timeOf(rec record.Record) float64 { return inspect.TimesOf(rec).From }

// addDatagrams keeps the connections' datagrams until analysing them has settled
// the finding with its causes and effects.
func (c *contents) addDatagrams(ctx context.Context, capture *inspect.Capture, overview *inspect.Overview) error {
	waiting := map[identity]bool{}
	for _, f := range c.chain() {
		waiting[identityOf(f)] = true
	}
	owners := map[int64]int{}
	for _, conn := range c.conns() {
		// The merged reader does not say whose datagram it gives.
		var first decode.Datagram
		if capture.Cursor(conn, 0).Next(&first) == nil {
			owners[first.Frame] = conn
		}
	}
	numbers := map[int]int{}
	options := dissect.Options{Games: gamesOf(capture.Input.Games, c.connections), Types: []record.Type{record.TypeFinding}, Observe: numberBy(owners, numbers), TrustClock: true}
	dissector := dissect.New(options, func(rec record.Record) error {
		if f, ok := rec.(*record.Finding); ok {
			f.Conn = numbers[f.Conn]
			delete(waiting, identityOf(f))
		}
		return nil
	})

	source := capture.Datagrams(c.conns(), 0)
	size := 0
	nextFlush := math.Inf(-1)
	var next decode.Datagram
	for err := source.Next(&next); !errors.Is(err, io.EOF); err = source.Next(&next) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if c.lastFrame != 0 && next.Frame > c.lastFrame {
			break
		}
		if at := record.Seconds(next.Elapsed); at >= nextFlush {
			nextFlush = at + flushEvery
			if err := dissector.Flush(); err != nil {
				return err
			}
			if len(waiting) == 0 && at > c.to {
				c.cutShort = true
				break
			}
		}
		size += datagramOverhead + len(next.Payload)*4/3
		if size > datagramBytes {
			c.datagrams = nil
			return errTooLong
		}
		c.datagrams = append(c.datagrams, datagramOf(&next, owners[next.Frame]))
		if err := dissector.Add(&next); err != nil {
			return err
		}
	}
	if len(c.datagrams) > 0 {
		end := c.datagrams[len(c.datagrams)-1].Frame
		c.addOthers(overview, func(f *record.Finding) bool { return f.Frame <= end })
	}
	return nil
}

// numberBy returns an observer that fills numbers with the original number of
// each connection, given the frames at which those begin.
func numberBy(firstFrames map[int64]int, numbers map[int]int) func(int, *dissect.Game, decode.Direction, *decode.Datagram) {
	return func(conn int, _ *dissect.Game, _ decode.Direction, datagram *decode.Datagram) {
		if original := firstFrames[datagram.Frame]; original != 0 {
			numbers[conn] = original
		}
	}
}

// gamesOf returns the games that the connections are of, so that no other claims them.
func gamesOf(games []dissect.Game, connections []*record.Connection) []dissect.Game {
	return slices.DeleteFunc(slices.Clone(games), func(game dissect.Game) bool {
		return !slices.ContainsFunc(connections, func(c *record.Connection) bool { return inspect.IsOf(c, game) })
	})
}
