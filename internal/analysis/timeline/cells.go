package timeline

import (
	"math"
	"sort"

	"github.com/tickscope/tickscope/dissect/record"
)

// Cell sums up one or more columns. Of several fates it keeps the worst.
type Cell struct {
	From, To float64

	// Inputs counts the captured inputs. Pressed has the keys that were down in
	// any of them, and Held those that were down in all.
	Inputs         int
	Pressed, Held  uint64
	Late, Conflict bool
	// Margins spans the inputs' margins or waits, in milliseconds.
	Margins Range
	// Values holds the fields of the middle input in their units, NaN if unknown.
	Values []float64

	// Predicted says that the client's state was compared with the server's.
	// Correction is the largest difference, and Unexplained the largest that no
	// event accounts for.
	Predicted               bool
	Correction, Unexplained float64

	// Tamper is the highest tamper score, if Scored.
	Tamper float64
	Scored bool

	Traffic [2]Traffic
	// RTT is the longest round trip in milliseconds, or NaN.
	RTT float64

	Snapshots, FullSnapshots, IncompleteSnapshots int
	// EventsSent were first sent here, and EventsAcked acked. EventWaits says that
	// an earlier one is still without its ack.
	EventsSent, EventsAcked int
	EventWaits              bool
	Matched                 bool

	calls []CallMark
	// released has the keys that were up in any input.
	released                             uint64
	inputFate, replayStatus, shotOutcome uint8
}

// Traffic is one direction of a [Cell].
type Traffic struct {
	// Packets are those captured.
	Packets, Bytes int
	// Delay is the longest one-way delay in milliseconds, if HasDelay.
	Delay    float32
	HasDelay bool
	fate     uint8
}

// Fate returns the worst fate of a packet, or "".
func (t Traffic) Fate() record.PacketFate { return packetFates[t.fate] }

// InputFate returns the worst fate of an input, or "".
func (c *Cell) InputFate() record.InputFate { return inputFates[c.inputFate] }

// ReplayStatus returns replay's worst verdict, or "".
func (c *Cell) ReplayStatus() record.ReplayStatus { return replayStatuses[c.replayStatus] }

// ShotOutcome returns the worst outcome of a shot, or "".
func (c *Cell) ShotOutcome() record.ShotOutcome { return shotOutcomes[c.shotOutcome] }

// Cells sums up count stretches of width columns each, from the column first on.
func (x *Index) Cells(first, width, count int) []Cell {
	return x.CellsOn(Scale{Origin: first, Columns: width, Cells: 1}, 0, count)
}

// CellsOn sums up count cells of a scale, from the cell first on.
func (x *Index) CellsOn(scale Scale, first, count int) []Cell {
	cells := make([]Cell, max(0, count))
	for i := range cells {
		from, last := scale.ColumnsOf(first + i)
		to := last + 1
		c := &cells[i]
		c.From, c.To = x.Edge(from), x.Edge(to)
		c.RTT = math.NaN()
		start, end := x.TickFrom(from), x.TickFrom(to)
		x.tickBlocks.addTo(c, x.Ticks, start, end)
		x.packetBlocks.addTo(c, x.Packets, x.PacketFrom(c.From), x.PacketFrom(max(c.From, c.To)))
		x.snapshotBlocks.addTo(c, x.Snapshots, x.SnapshotFrom(c.From), x.SnapshotFrom(max(c.From, c.To)))
		x.sumCalls(c)
		c.Held = c.Pressed &^ c.released
		if c.Inputs > 0 {
			c.Values = x.middleValues(x.Ticks[start:end])
		}
	}
	x.sumEvents(cells)
	return cells
}

func (x *Index) sumTicks(c *Cell, ticks []Tick) {
	for i := range ticks {
		t := &ticks[i]
		c.inputFate = max(c.inputFate, t.fate)
		c.Late = c.Late || t.Late
		c.Conflict = c.Conflict || t.Conflict
		c.Matched = c.Matched || t.Matched
		if t.Timing != Untimed {
			c.Margins.Add(float64(t.Margin))
		}
		if t.Replay != nil {
			c.sumReplay(t.Replay)
		}
		if t.Shot != nil {
			c.shotOutcome = max(c.shotOutcome, placeIn(shotOutcomes, t.Shot.Outcome))
		}
		if t.values < 0 {
			continue
		}
		c.Inputs++
		if x.buttons >= 0 && !x.missing[t.values+x.buttons] {
			keys := uint64(x.raw[t.values+x.buttons])
			c.Pressed, c.released = c.Pressed|keys, c.released|^keys
		}
	}
}

// middleValues returns the fields of an input near the middle of some ticks, of
// which at least one has them.
func (x *Index) middleValues(ticks []Tick) []float64 {
	middle := len(ticks) / 2
	for ticks[middle].values < 0 {
		middle = (middle + 1) % len(ticks)
	}
	fields := x.Values(&ticks[middle])
	values := make([]float64, len(fields.Raw))
	for i, raw := range fields.Raw {
		values[i] = math.NaN()
		if fields.Known(i) {
			values[i] = x.Layout.Fields[i].Scaled(raw)
		}
	}
	return values
}

func (c *Cell) sumReplay(r *Replay) {
	c.replayStatus = max(c.replayStatus, r.status)
	c.Predicted = c.Predicted || (r.Client != nil && r.Server != nil)
	if r.Tamper != nil {
		c.Tamper, c.Scored = max(c.Tamper, r.Tamper.Score), true
	}
	if r.Correction > 0 {
		c.Correction = max(c.Correction, r.Correction)
		if !r.Explained {
			c.Unexplained = max(c.Unexplained, r.Correction)
		}
	}
}

func (c *Cell) sumPackets(packets []Packet) {
	for i := range packets {
		p := &packets[i]
		traffic := &c.Traffic[p.Dir]
		traffic.fate = max(traffic.fate, p.fate)
		c.Matched = c.Matched || p.Matched
		if p.Captured {
			traffic.Packets++
			traffic.Bytes += int(p.Size)
		}
		if p.OtherFrame != 0 {
			traffic.Delay, traffic.HasDelay = max(traffic.Delay, p.Delay), true
		}
		if p.HasRTT && !(c.RTT >= float64(p.RTT)) {
			c.RTT = float64(p.RTT)
		}
	}
}

func (c *Cell) sumSnapshots(snapshots []Snapshot) {
	for i := range snapshots {
		s := &snapshots[i]
		c.Snapshots++
		c.Matched = c.Matched || s.Matched
		switch {
		case s.Partial:
		case !s.Complete:
			c.IncompleteSnapshots++
		case !s.Delta:
			c.FullSnapshots++
		}
	}
}

func (x *Index) sumEvents(cells []Cell) {
	if len(cells) == 0 {
		return
	}
	start, end := cells[0].From, cells[len(cells)-1].To
	cellAt := func(time float64) int {
		return sort.Search(len(cells), func(i int) bool { return cells[i].To > time })
	}
	waitingTo := 0
	for _, event := range x.Events[x.EventFrom(start-x.longestEvent):x.EventFrom(max(start, end))] {
		sent := -1
		if event.Time >= start {
			sent = cellAt(event.Time)
			if sent == len(cells) {
				continue
			}
			cells[sent].EventsSent++
			cells[sent].Matched = cells[sent].Matched || event.Matched
		}
		if event.AckDelay == nil || event.AckTime() < start {
			continue
		}
		acked := cellAt(event.AckTime())
		if acked < len(cells) {
			cells[acked].EventsAcked++
		}
		for i := max(sent+1, waitingTo); i < acked; i++ {
			cells[i].EventWaits = true
		}
		waitingTo = max(waitingTo, acked)
	}
}

// NextMatch returns the time of the nearest thing that the filter matched, after
// the column if forward is set and otherwise before it.
func (x *Index) NextMatch(column int, forward bool) (time float64, ok bool) {
	if forward {
		column++
	}
	edge := x.Edge(column)
	var found Range
	scan := func(from, count int, at func(i int) (float64, bool)) {
		step := 1
		if !forward {
			from, step = from-1, -1
		}
		for i := from; i >= 0 && i < count; i += step {
			if time, matched := at(i); matched {
				found.Add(time)
				return
			}
		}
	}
	scan(x.TickFrom(column), len(x.Ticks), func(i int) (float64, bool) { return x.Ticks[i].Time, x.Ticks[i].Matched })
	scan(x.PacketFrom(edge), len(x.Packets), func(i int) (float64, bool) { return x.Packets[i].Time, x.Packets[i].Matched })
	scan(x.SnapshotFrom(edge), len(x.Snapshots), func(i int) (float64, bool) { return x.Snapshots[i].Time, x.Snapshots[i].Matched })
	scan(x.EventFrom(edge), len(x.Events), func(i int) (float64, bool) { return x.Events[i].Time, x.Events[i].Matched })
	scan(x.CallFrom(edge), len(x.Calls), func(i int) (float64, bool) { return x.Calls[i].Time, x.Calls[i].Matched })
	if forward {
		return found.Min, found.Known
	}
	return found.Max, found.Known
}
