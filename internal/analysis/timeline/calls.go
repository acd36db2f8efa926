package timeline

import (
	"cmp"
	"slices"
	"sort"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// maxSeries bounds a protocol that names its messages by their content.
const maxSeries = 256

// Call is one message of the game, or one part of a message that holds several.
type Call struct {
	Time  float64
	Frame int64
	// Arguments is the start of its content in words, or else its size and first bytes.
	Arguments string
	// Series is its place in [Index.Series].
	Series                              int32
	HasContent, Reliable, Lost, Matched bool
}

// Series is all the calls of one name in one direction.
type Series struct {
	Dir  decode.Direction
	Name string
	// Unnamed says that the protocol names no messages, so that Name is their channel.
	Unnamed bool
}

// namedCall is a call on its way to an index, which knows the series.
type namedCall struct {
	Call
	series Series
}

// CallMark is the most telling of a series' calls in a [Cell].
type CallMark uint8

// The marks, in rising order.
const (
	NoCall CallMark = iota
	UnreliableCall
	ReliableCall
	LostCall
)

// Mark returns the mark of a call on its own.
func (c *Call) Mark() CallMark {
	switch {
	case c.Lost:
		return LostCall
	case c.Reliable:
		return ReliableCall
	}
	return UnreliableCall
}

func (b *Batch) addMessage(rec *record.Message, matched bool) {
	call := namedCall{
		Call: Call{
			Time: rec.Time, Frame: rec.Frame,
			HasContent: rec.Content != nil, Reliable: rec.Reliable, Lost: rec.Fate.Lost(), Matched: matched,
		},
		series: Series{Dir: rec.Dir, Name: rec.Name},
	}
	if rec.Name == "" {
		call.series.Name = "channel " + strconv.Itoa(rec.Channel)
		call.series.Unnamed = true
	}
	parts := labelledParts(rec)
	for i := range parts {
		call.series.Name = parts[i].Member(labelKey).Text
		call.Arguments = describePart(&parts[i])
		b.calls = append(b.calls, call)
	}
	if len(parts) == 0 {
		call.Arguments = describeMessage(rec)
		b.calls = append(b.calls, call)
	}
}

const labelKey = "label"

// labelledParts returns the parts of a batch: a message whose content is a list
// of objects that each have a label, and which is named after one of them.
func labelledParts(rec *record.Message) []decode.Value {
	if rec.Content == nil || rec.Content.Type != decode.ValueList {
		return nil
	}
	named := false
	for i := range rec.Content.Items {
		label := rec.Content.Items[i].Member(labelKey)
		if label == nil || label.Text == "" {
			return nil
		}
		named = named || label.Text == rec.Name
	}
	if !named {
		return nil
	}
	return rec.Content.Items
}

func (x *Index) addCalls(named []namedCall) {
	calls := make([]Call, len(named))
	for i := range named {
		calls[i] = named[i].Call
		calls[i].Series = x.placeOfSeries(named[i].series)
		x.seriesCalls[calls[i].Series]++
	}
	x.Calls, _ = merge(x.Calls, calls, func(a, b Call) int { return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Frame, b.Frame)) })
}

func (x *Index) placeOfSeries(series Series) int32 {
	place := slices.Index(x.Series, series)
	if place < 0 && len(x.Series) >= maxSeries {
		series = Series{Dir: series.Dir, Name: "(others)"}
		place = slices.Index(x.Series, series)
	}
	if place < 0 {
		place = len(x.Series)
		x.Series = append(x.Series, series)
		x.seriesCalls = append(x.seriesCalls, 0)
	}
	return int32(place)
}

// SeriesByCount returns the places of the series, the one with the most calls first.
func (x *Index) SeriesByCount() []int {
	places := make([]int, len(x.Series))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(x.seriesCalls[b], x.seriesCalls[a]) })
	return places
}

// CallFrom returns the place of the first call at or after a time.
func (x *Index) CallFrom(time float64) int {
	return sort.Search(len(x.Calls), func(i int) bool { return x.Calls[i].Time >= time })
}

// RarestCalls returns some of the calls in a stretch of time: those that the filter
// matched, and then those of the rarest series, which tell the most.
func (x *Index) RarestCalls(from, to float64, most int) []Call {
	calls := x.rarest(slices.Clone(x.Calls[x.CallFrom(from):x.CallFrom(to)]))
	return calls[:min(most, len(calls))]
}

// CallsOf returns the calls that a packet completes, in the order of RarestCalls.
func (x *Index) CallsOf(p *Packet) (calls []Call) {
	for i := x.CallFrom(p.Time); i < len(x.Calls) && x.Calls[i].Time == p.Time; i++ {
		if x.Calls[i].Frame == p.Frame {
			calls = append(calls, x.Calls[i])
		}
	}
	return x.rarest(calls)
}

func (x *Index) rarest(calls []Call) []Call {
	rank := func(c Call) int {
		if c.Matched {
			return x.seriesCalls[c.Series] - len(x.Calls)
		}
		return x.seriesCalls[c.Series]
	}
	slices.SortStableFunc(calls, func(a, b Call) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Series, b.Series)) })
	return calls
}

func (x *Index) sumCalls(c *Cell) {
	calls := x.Calls[x.CallFrom(c.From):x.CallFrom(max(c.From, c.To))]
	if len(calls) > 0 {
		c.calls = make([]CallMark, len(x.Series))
	}
	for i := range calls {
		call := &calls[i]
		c.calls[call.Series] = max(c.calls[call.Series], call.Mark())
		c.Matched = c.Matched || call.Matched
	}
}

// Call returns the mark of a series, by its place in [Index.Series].
func (c *Cell) Call(series int) CallMark {
	if series >= len(c.calls) {
		return NoCall
	}
	return c.calls[series]
}
