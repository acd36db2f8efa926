package page

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// The table has the packets from just before the finding's start to somewhat after it.
	packetsBefore, packetsAfter = 8, 24
	// It also has up to maxEvidence packets that the explanation names, with their neighbours.
	maxEvidence = 24
	maxContents = 300
)

// packetRow is a row of the table of packets. What is not known is "".
type packetRow struct {
	// Skipped counts the packets between this row and the one before.
	Skipped int
	// Frame is 0 for a packet that is not in the capture.
	Frame    int64
	Evidence bool

	Time, Sender, Kind, Size, Seq, Ack string
	Fate, FateClass, RTT, Contents     string
}

func packetRows(r *Report, index *timeline.Index) (rows []packetRow) {
	evidence := map[int64]bool{}
	for _, frame := range r.Finding.Frames {
		evidence[frame] = true
	}
	for _, step := range r.Explanation.Steps {
		for _, frame := range step.Frames {
			evidence[frame] = true
		}
	}
	isEvidence := func(i int) bool { return index.Packets[i].Captured && evidence[index.Packets[i].Frame] }

	start := index.PacketFrom(r.Finding.Time)
	shown := map[int]bool{}
	for i := start - packetsBefore; i < start+packetsAfter; i++ {
		shown[i] = true
	}
	var named []int
	for i := range index.Packets {
		if isEvidence(i) && !shown[i] {
			named = append(named, i)
		}
	}
	slices.SortStableFunc(named, func(a, b int) int { return max(a-start, start-a) - max(b-start, start-b) })
	for _, i := range named[:min(len(named), maxEvidence)] {
		shown[i] = true
	}

	previous := -1
	for i := range index.Packets {
		// A single packet takes no more room than saying that it is left out.
		if !shown[i] && (!shown[i-1] || !shown[i+1]) {
			continue
		}
		row := newPacketRow(index, &index.Packets[i])
		row.Evidence = isEvidence(i)
		if previous >= 0 {
			row.Skipped = i - previous - 1
		}
		previous = i
		rows = append(rows, row)
	}
	return rows
}

func newPacketRow(index *timeline.Index, p *timeline.Packet) packetRow {
	row := packetRow{
		Time: words.ExactClock(p.Time), Sender: words.Sender(p.Dir), Kind: name(p.Kind()),
		Fate: string(p.Fate()), FateClass: fateMark(p.Fate()).class, Contents: "not in the capture",
	}
	if p.Captured {
		row.Frame = p.Frame
		row.Size = strconv.Itoa(int(p.Size))
		row.Contents = words.Clip(words.Printable(strings.Join(contentsOf(index, p), ", ")), maxContents)
	}
	if p.HasSeq {
		row.Seq = strconv.FormatUint(p.Seq, 10)
	}
	if p.HasAck {
		row.Ack = strconv.FormatUint(p.Ack, 10)
	}
	if p.HasRTT {
		row.RTT = fmt.Sprintf("%.0f ms", p.RTT)
	}
	return row
}

func contentsOf(index *timeline.Index, p *timeline.Packet) (parts []string) {
	if p.HasTicks {
		parts = append(parts, words.Plural(p.Tick-p.FirstTick+1, "input ", "inputs ")+words.Range(p.FirstTick, p.Tick))
	}
	for _, snapshot := range index.Snapshots[index.SnapshotFrom(p.Time):] {
		if snapshot.Time != p.Time {
			break
		}
		if snapshot.Frame != p.Frame {
			continue
		}
		text := fmt.Sprintf("tick %d", snapshot.Tick)
		if snapshot.HasLastInput {
			text += fmt.Sprintf(" after input %d", snapshot.LastInput)
		}
		parts = append(parts, text)
	}
	var called []string
	for _, call := range index.CallsOf(p) {
		if series := index.Series[call.Series]; call.HasContent {
			parts = append(parts, name(series.Name)+" "+name(call.Arguments))
			called = append(called, series.Name)
		}
	}
	for _, event := range index.Events[index.EventFrom(p.Time):] {
		if event.Time != p.Time {
			break
		}
		// A reliable call is an event too.
		if event.Frame != p.Frame || slices.Contains(called, event.Name) {
			continue
		}
		text := "event " + name(event.Name)
		if event.Text != nil {
			text += " " + strconv.Quote(words.Clip(*event.Text, maxName))
		}
		parts = append(parts, text)
	}
	if p.Reordered {
		parts = append(parts, "reordered")
	}
	if p.Inferred {
		parts = append(parts, "fate inferred")
	}
	return parts
}
