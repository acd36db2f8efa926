package graph

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/stream/world"
	"github.com/tickscope/tickscope/internal/text/words"
)

// largestValue keeps sums and differences finite, whatever a packet holds.
const largestValue = 1e100

// largeFigure is the size from which a value is written with an exponent.
const largeFigure = 1e12

// field has a curve in the making for each type of record and direction.
type field map[string]*tally

// MeasureField graphs a number over the records that have it. narrowing may be
// nil; otherwise it chooses among the records of the types that it is about.
func MeasureField(ctx context.Context, capture *inspect.Capture, connections []*record.Connection, number *filter.Number, narrowing *filter.Filter) (*Graph, error) {
	var selected inspect.Selection
	if narrowing != nil {
		selected.Filter = narrowing
	}
	analyse := func(c *record.Connection) (field, error) {
		one := field{}
		return one, capture.Analyse(ctx, c.Conn, number.Types(), func(rec record.Record) error {
			value, known := number.Of(rec)
			if known && math.Abs(value) <= largestValue && selected.MatchesInSummary(rec) {
				one.add(rec, value, len(connections) == 1)
			}
			world.Recycle(rec)
			return nil
		})
	}
	all := field{}
	err := inspect.Each(connections, analyse, func(one field) {
		for name, t := range one {
			all.curve(name).merge(t)
		}
	})
	if err != nil {
		return nil, err
	}

	g := &Graph{Title: number.String(), Absence: "no record has this number"}
	if unseen, ok := errors.AsType[*filter.Error](number.Unseen()); ok {
		g.Absence = unseen.Message
	} else if narrowing != nil {
		g.Absence = "no record that passes the filter has this number"
	}
	g.describe = func(s Second) string { return withSpread(Figure(s.Value()), s.Spread, Figure) }
	for _, name := range slices.Sorted(maps.Keys(all)) {
		g.addCurve(name, all[name])
	}
	if len(g.Curves) == 1 {
		g.Overall = g.describe(all[g.Curves[0].Name].whole())
	}
	return g, nil
}

func (f field) curve(name string) *tally {
	if f[name] == nil {
		f[name] = &tally{}
	}
	return f[name]
}

func (f field) add(rec record.Record, value float64, keepsSamples bool) {
	t := f.curve(curveName(rec))
	time := inspect.TimesOf(rec).From
	t.at(time).addMean(value, value, value, 1)
	if keepsSamples && rec.RecordType() != record.TypeSeries {
		t.addSample(time, &value)
	}
}

func curveName(rec record.Record) string {
	name := string(rec.RecordType())
	switch rec := rec.(type) {
	case *record.Packet:
		return name + " " + rec.Dir.String()
	case *record.Event:
		return name + " " + rec.Dir.String()
	case *record.Message:
		return name + " " + rec.Dir.String()
	}
	return name
}

// Figure writes a value of any size in a few characters.
func Figure(value float64) string {
	if math.Abs(value) >= largeFigure {
		return strconv.FormatFloat(value, 'g', 7, 64)
	}
	return words.Quantity(value+0, "")
}
