package bandwidth

import (
	"context"
	"maps"
	"math"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
)

// Second is where a connection's bits went during the second from Start on.
type Second struct {
	Start float64
	// Rows has each direction's calls, or its messages if the protocol names no calls.
	// They leave out duplicates and other traffic, as a rate does.
	Rows [2][]Row
}

// MeasureSeconds returns every second from a connection's first datagram to its last.
func MeasureSeconds(ctx context.Context, capture *inspect.Capture, conn int) ([]Second, error) {
	if !capture.HasBytes() {
		return nil, ErrNoDatagrams
	}
	m := newMeter(capture, conn, inspect.AllTime())
	m.sizesOnly = true
	var byMessage, byCall []Second
	hasCalls := false
	start := math.Inf(-1)
	endSecond := func() {
		messages, calls := Second{Start: start}, Second{Start: start}
		for dir := range m.sides {
			b := &m.dirs[dir]
			m.sides[dir].fields.rollUp(b)
			m.sides[dir] = side{fields: newFieldTable()}
			maps.DeleteFunc(b.messages, func(name string, _ *amount) bool { return name == rowDuplicate || name == rowOther })
			messages.Rows[dir] = b.rowsOfRate(b.messages, rowHeaders)
			calls.Rows[dir] = b.rowsOfRate(b.subjects.calls, rowNoCall)
			hasCalls = hasCalls || len(b.subjects.calls) > 0
		}
		byMessage, byCall = append(byMessage, messages), append(byCall, calls)
		m.totals = newTotals()
		start++
	}
	err := capture.EachDatagram(ctx, conn, func(dir decode.Direction, datagram *decode.Datagram) {
		time := record.Seconds(datagram.Elapsed)
		if math.IsInf(start, -1) {
			start = math.Floor(time)
		}
		for time >= start+1 {
			endSecond()
		}
		m.add(dir, datagram)
	})
	if err != nil || math.IsInf(start, -1) {
		return nil, err
	}
	endSecond()
	if hasCalls {
		return byCall, nil
	}
	return byMessage, nil
}

// rowsOfRate ends the rows with one for the rest of the bytes that the rate counts.
func (b *breakdowns) rowsOfRate(t tally[string], rest string) []Row {
	all := rows(t)
	left := 8 * b.rate.bytes
	for _, row := range all {
		left -= row.Bits
	}
	if left == 0 {
		return all
	}
	return append(all, Row{Name: rest, Bits: left, Count: b.datagrams})
}
