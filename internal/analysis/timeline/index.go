// Package timeline indexes one connection for browsing. An [Index] keeps a small
// summary of each tick, packet, snapshot and event on one axis, a [Loader] feeds
// it, and a [Seeker] decodes any one datagram again in full.
package timeline

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/smoothing"
)

// Index is not safe for concurrent use. Its slices are in order of time.
type Index struct {
	Ticks     []Tick
	Packets   []Packet
	Snapshots []Snapshot
	Events    []Event
	Calls     []Call
	// Series is in order of first appearance.
	Series []Series

	// Layout is that of the inputs, Ranges the extent of each of its fields, and
	// Pressed every key that was ever down.
	Layout  *decode.Layout
	Ranges  []Range
	Pressed uint64
	// Path is the extent of the player's positions along x, y and z.
	Path [3]Range
	// Unit is that of positions, if the protocol names one.
	Unit string
	// These say whether any record had such data.
	HasReplay, HasPrediction, HasTamper, HasShots, HasRTT, HasDelay bool
	// InputTiming is [TimedMargin] if any input has a margin, and else says whether any has a wait.
	InputTiming Timing
	// Matches counts the records that the loader's filter matched.
	Matches int
	// Version changes whenever the contents do.
	Version int

	axis
	pace          smoothing.Survey
	buttons       int
	raw           []int64
	missing       []bool
	matchedFrames map[int64]bool
	longestEvent  float64
	// seriesCalls counts the calls of each series.
	seriesCalls []int

	tickBlocks     blocks[Tick]
	packetBlocks   blocks[Packet]
	snapshotBlocks blocks[Snapshot]
}

// Range is the extent of some numbers. The zero value holds none.
type Range struct {
	Min, Max float64
	Known    bool
}

// Add widens the range to hold a number, if that is finite.
func (r *Range) Add(value float64) {
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
	case r.Known:
		r.Min, r.Max = min(r.Min, value), max(r.Max, value)
	default:
		*r = Range{value, value, true}
	}
}

// Size returns the distance between the range's ends.
func (r Range) Size() float64 { return r.Max - r.Min }

// New returns an empty index for a connection. sparse says that its input ticks
// are timestamps, and whole that the connection will not grow.
func New(conn *record.Connection, sparse, whole bool) *Index {
	x := &Index{axis: newAxis(conn, sparse, whole), matchedFrames: map[int64]bool{}}
	x.tickBlocks.add = x.sumTicks
	x.packetBlocks.add = (*Cell).sumPackets
	x.snapshotBlocks.add = (*Cell).sumSnapshots
	return x
}

// Add takes in the next batch of a [Loader].
func (x *Index) Add(batch *Batch) {
	if batch.size() == 0 {
		return
	}
	x.Version++
	x.Matches += len(batch.matchedFrames)
	for _, frame := range batch.matchedFrames {
		x.matchedFrames[frame] = true
	}
	x.addTicks(batch.ticks)
	var changed int
	x.Packets, changed = merge(x.Packets, batch.packets, comparePackets)
	x.packetBlocks.update(x.Packets, changed)
	x.Snapshots, changed = merge(x.Snapshots, batch.snapshots, func(a, b Snapshot) int { return cmp.Compare(a.Time, b.Time) })
	x.snapshotBlocks.update(x.Snapshots, changed)
	x.Events, _ = merge(x.Events, batch.events, func(a, b Event) int { return cmp.Compare(a.Time, b.Time) })
	x.addCalls(batch.calls)

	x.Unit = cmp.Or(x.Unit, batch.unit)
	for i := range batch.stamps {
		x.pace.Add(&batch.stamps[i])
	}
	for i := range batch.packets {
		x.HasRTT = x.HasRTT || batch.packets[i].HasRTT
		x.HasDelay = x.HasDelay || batch.packets[i].OtherFrame != 0
	}
	for _, event := range batch.events {
		x.longestEvent = max(x.longestEvent, event.AckTime()-event.Time)
	}
	for _, snapshot := range batch.snapshots {
		for axis := 0; snapshot.Pos != nil && axis < len(x.Path); axis++ {
			x.Path[axis].Add(snapshot.Pos[axis])
		}
	}
}

// Timing places the snapshots in time, or says why that cannot be done.
func (x *Index) Timing(rtt *record.RoundTrip) (smoothing.Timing, error) { return x.pace.Timing(rtt) }

func comparePackets(a, b Packet) int {
	return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Frame, b.Frame))
}

// merge adds items to a sorted list. Records settle nearly in order, so only
// the end of the list moves, from the place changed on.
func merge[T any](list, items []T, compare func(a, b T) int) (_ []T, changed int) {
	slices.SortStableFunc(items, compare)
	old := len(list) - 1
	list = append(list, items...)
	for next, place := len(items)-1, len(list)-1; next >= 0; place-- {
		if old >= 0 && compare(list[old], items[next]) > 0 {
			list[place] = list[old]
			old--
		} else {
			list[place] = items[next]
			next--
		}
	}
	return list, old + 1
}

// Values returns the fields of a tick's input, or none if it was not captured.
func (x *Index) Values(t *Tick) decode.Fields {
	if t.values < 0 {
		return decode.Fields{}
	}
	end := t.values + len(x.Layout.Fields)
	return decode.Fields{Layout: x.Layout, Raw: x.raw[t.values:end], Missing: x.missing[t.values:end]}
}

// keepValues stores an input's fields and returns their place, or -1.
func (x *Index) keepValues(input *record.Input) int {
	fields := input.Fields
	if fields.IsZero() {
		return -1
	}
	if x.Layout == nil {
		x.adopt(input)
	}
	width := len(x.Layout.Fields)
	if len(fields.Raw) != width {
		return -1
	}
	if x.buttons >= 0 && fields.Known(x.buttons) {
		x.Pressed |= uint64(fields.Raw[x.buttons])
	}
	last := len(x.raw) - width
	if last >= 0 && fields.Complete() && slices.Equal(x.raw[last:], fields.Raw) && !slices.Contains(x.missing[last:], true) {
		return last
	}
	for i, raw := range fields.Raw {
		x.raw, x.missing = append(x.raw, raw), append(x.missing, !fields.Known(i))
		if fields.Known(i) {
			x.Ranges[i].Add(x.Layout.Fields[i].Scaled(raw))
		}
	}
	return len(x.raw) - width
}

func (x *Index) adopt(input *record.Input) {
	x.Layout = input.Fields.Layout
	x.Ranges, x.buttons = make([]Range, len(x.Layout.Fields)), x.Layout.WithRole(decode.RoleButtons)
}

// FrameMatched reports whether the filter matched any record of a frame.
func (x *Index) FrameMatched(frame int64) bool { return x.matchedFrames[frame] }

// Extent returns the times of the first and the last thing in the index.
func (x *Index) Extent() Range {
	var extent Range
	if n := len(x.Ticks); n > 0 {
		extent.Add(x.Ticks[0].Time)
		extent.Add(x.Ticks[n-1].Time)
	}
	if n := len(x.Packets); n > 0 {
		extent.Add(x.Packets[0].Time)
		extent.Add(x.Packets[n-1].Time)
	}
	if n := len(x.Snapshots); n > 0 {
		extent.Add(x.Snapshots[0].Time)
		extent.Add(x.Snapshots[n-1].Time)
	}
	if n := len(x.Events); n > 0 {
		extent.Add(x.Events[0].Time)
		extent.Add(x.Events[n-1].Time)
	}
	return extent
}

// PacketFrom returns the place of the first packet at or after a time.
func (x *Index) PacketFrom(time float64) int {
	return sort.Search(len(x.Packets), func(i int) bool { return x.Packets[i].Time >= time })
}

// SnapshotFrom returns the place of the first snapshot at or after a time.
func (x *Index) SnapshotFrom(time float64) int {
	return sort.Search(len(x.Snapshots), func(i int) bool { return x.Snapshots[i].Time >= time })
}

// EventFrom returns the place of the first event sent at or after a time.
func (x *Index) EventFrom(time float64) int {
	return sort.Search(len(x.Events), func(i int) bool { return x.Events[i].Time >= time })
}

// PacketOfFrame returns the captured packet of a frame, or nil. The search
// spreads out from a time, so it is quick if that is close. It gives up after
// some seconds' worth of packets, since the frame's may not have settled.
func (x *Index) PacketOfFrame(frame int64, near float64) *Packet {
	const reach = 2048
	start := x.PacketFrom(near)
	for distance := range reach {
		for _, i := range [2]int{start + distance, start - distance} {
			if i >= 0 && i < len(x.Packets) && x.Packets[i].Frame == frame && x.Packets[i].Captured {
				return &x.Packets[i]
			}
		}
	}
	return nil
}

// Applying returns the first snapshot whose last input is the tick or a later
// one, or nil.
func (x *Index) Applying(t *Tick) *Snapshot {
	// A recovered input may have arrived a little before its estimated time.
	const early, late = 0.5, 30
	for i := x.SnapshotFrom(t.Time - early); i < len(x.Snapshots) && x.Snapshots[i].Time < t.Time+late; i++ {
		if s := &x.Snapshots[i]; s.HasLastInput && s.Epoch == t.Epoch && s.LastInput >= t.Tick {
			return s
		}
	}
	return nil
}

// SnapshotAt returns the newest snapshot at or before a time, or nil.
func (x *Index) SnapshotAt(time float64) *Snapshot {
	if i := x.SnapshotFrom(math.Nextafter(time, math.Inf(1))); i > 0 {
		return &x.Snapshots[i-1]
	}
	return nil
}

// DropBefore forgets what is older than a time, which bounds a live capture.
func (x *Index) DropBefore(time float64) {
	x.Version++
	x.Packets = slices.Clone(x.Packets[x.PacketFrom(time):])
	x.Snapshots = slices.Clone(x.Snapshots[x.SnapshotFrom(time):])
	x.Events = slices.Clone(x.Events[x.EventFrom(time):])
	x.Calls = slices.Clone(x.Calls[x.CallFrom(time):])
	for frame := range x.matchedFrames {
		if len(x.Packets) == 0 || frame < x.Packets[0].Frame {
			delete(x.matchedFrames, frame)
		}
	}
	x.dropTicks(sort.Search(len(x.Ticks), func(i int) bool { return x.Ticks[i].Time >= time }))
	x.tickBlocks.update(x.Ticks, 0)
	x.packetBlocks.update(x.Packets, 0)
	x.snapshotBlocks.update(x.Snapshots, 0)
}
