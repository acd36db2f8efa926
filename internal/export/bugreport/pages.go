package bugreport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/floorplan"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/export/page"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/stream/world"
)

// NamesWarning is what whoever saves a page that is not anonymized must be told.
const NamesWarning = "the report shows addresses and players' names, and can quote chat and commands; save it with --anonymize to publish it"

// seriesReach is how many seconds either side of the finding's start a page graphs second by second.
const seriesReach = 120.0

// addPageRecords keeps what a page shows of the finding's own connection.
func (c *contents) addPageRecords(ctx context.Context, capture *inspect.Capture, anonymize bool) error {
	types := windowTypes()
	switch {
	case c.connection(c.finding.Conn).Protocol == record.UnknownProtocol:
		types = []record.Type{record.TypeDatagram}
	case !anonymize:
		types = append(types, record.TypeMessage)
	}
	keep := c.startWindow(capture)
	graphed := inspect.Between(c.finding.Time-seriesReach, c.finding.Time+seriesReach)
	err := capture.Analyse(ctx, c.finding.Conn, append(types, record.TypeSeries), func(rec record.Record) error {
		defer world.Recycle(rec)
		series, isSeries := rec.(*record.Series)
		switch {
		case isSeries && series.Time > graphed.To:
			return errEnough
		case isSeries && graphed.Holds(series.Time):
			c.series = append(c.series, series)
		case !isSeries && inspect.Between(c.from, c.to).Holds(timeOf(rec)):
			return keep(page.Slim(rec, c.finding))
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// writePage writes the contents for a reader who has no tickscope.
func (c *contents) writePage(ctx context.Context, capture *inspect.Capture, w io.Writer, format Format, decrypted bool) (written int64, err error) {
	report := &page.Report{
		Capture: c.capture, Finding: c.finding, Causes: c.causes, Effects: c.effects, Others: c.others,
		Explanation: c.explanation, Connections: c.connections, Traits: capture.Input.Traits(c.connection(c.finding.Conn)),
		Records: c.window, Times: inspect.Between(c.from, c.to), Series: c.series,
		Anonymized: c.anonymized, Decrypted: decrypted, Unsettled: c.unsettled,
	}
	var text bytes.Buffer
	if format == Markdown {
		err = page.WriteMarkdown(&text, report)
	} else {
		report.Floor = c.floor(ctx, capture)
		err = page.WriteHTML(&text, report)
	}
	if err != nil {
		return 0, err
	}
	return text.WriteTo(w)
}

// floor returns the arena, or nil. It would give away the map of an anonymized report.
func (c *contents) floor(ctx context.Context, capture *inspect.Capture) *floorplan.Plan {
	game := capture.Game(c.finding.Conn)
	i := slices.IndexFunc(c.window, func(rec record.Record) bool {
		return rec.RecordType() == record.TypeSnapshot && timeOf(rec) >= c.finding.Time
	})
	if c.anonymized || game == nil || game.NewSimulation == nil || i < 0 {
		return nil
	}
	detail, err := timeline.NewSeeker(capture, c.finding.Conn).Detail(ctx, headOf(c.window[i]).Frame)
	if err != nil || detail.Settings == nil {
		return nil
	}
	return floorplan.Of(game, *detail.Settings, floorplan.AxesFor(game.Protocol.Traits().Up))
}
