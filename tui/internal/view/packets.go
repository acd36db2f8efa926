package view

import (
	"fmt"
	"sort"

	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// The panes of the Packets view.
const (
	listPane = iota
	treePane
	hexPane
	packetPanes
)

// PacketsView is a list of packets, the fields of one, and its bytes.
type PacketsView struct {
	list  widget.List
	pane  int
	tree  fieldTree
	hex   hexDump
	shown session.Memo[session.IndexVersion, []int]
}

// packetRows is the packets that pass the filter.
type packetRows struct {
	all []timeline.Packet
	// places is nil if there is no filter.
	places []int
}

func (r packetRows) len() int { return widget.Choose(r.places == nil, len(r.all), len(r.places)) }

func (r packetRows) at(row int) *timeline.Packet {
	if r.places != nil {
		row = r.places[row]
	}
	return &r.all[row]
}

func (v *PacketsView) rows(s *session.Session) packetRows {
	index := s.Conn.Index
	if s.Conn.Filter == nil {
		return packetRows{all: index.Packets}
	}
	return packetRows{index.Packets, v.shown.Get(s.Conn.Version(), func() []int {
		places := []int{}
		for i := range index.Packets {
			if p := &index.Packets[i]; p.Matched || p.Captured && index.FrameMatched(p.Frame) {
				places = append(places, i)
			}
		}
		return places
	})}
}

// packet returns the packet under the cursor, or nil, and selects its row.
func (v *PacketsView) packet(s *session.Session) *timeline.Packet {
	rows := v.rows(s)
	if rows.len() == 0 {
		return nil
	}
	time, frame := s.Cursor.Time, s.Cursor.Frame
	if row := v.list.Selected; row >= 0 && row < rows.len() && rows.at(row).Time == time && rows.at(row).Frame == frame {
		return rows.at(row)
	}
	if t := s.Tick(); frame == 0 && t != nil {
		time, frame = s.Conn.Index.Edge(t.Column), t.Frame
	}
	if frame != 0 {
		if p := s.Conn.Index.PacketOfFrame(frame, time); p != nil {
			time = p.Time
		}
	}
	row := sort.Search(rows.len()-1, func(i int) bool { return rows.at(i).Time >= time })
	for i := row; i < rows.len() && rows.at(i).Time == time; i++ {
		if rows.at(i).Frame == frame {
			row = i
			break
		}
	}
	v.list.Selected = row
	return rows.at(row)
}

func (*PacketsView) Title() string { return "Packets" }

func (v *PacketsView) Prepare(s *session.Session) {
	if p := v.packet(s); p != nil && p.Captured {
		s.Conn.WantDetail(s, p.Frame)
	}
}

func (v *PacketsView) pick(s *session.Session, row int) {
	p := v.rows(s).at(row)
	v.list.Selected = row
	s.MoveTo(p.Time, p.Frame)
}

func (v *PacketsView) Act(s *session.Session, a keymap.Action) bool {
	switch {
	case a == keymap.NextPane, a == keymap.Open && v.pane == listPane:
		v.pane = (v.pane + 1) % packetPanes
	case a == keymap.PreviousPane:
		v.pane = (v.pane + packetPanes - 1) % packetPanes
	case v.pane == treePane:
		return v.tree.Act(a)
	case v.pane == hexPane:
		return v.hex.Act(a, &v.tree)
	case v.list.Move(a, v.rows(s).len()):
		v.pick(s, v.list.Selected)
		s.FollowIf(a == keymap.ToEnd)
	default:
		return s.MoveAlong(a, 1, 1)
	}
	return true
}

func (v *PacketsView) Hints(*session.Session) []keymap.Hint {
	switch v.pane {
	case treePane:
		return []keymap.Hint{keymap.HintFor("field", keymap.Up, keymap.Down), keymap.HintFor("fold", keymap.Left, keymap.Right), keymap.HintFor("bytes", keymap.NextPane), keymap.HintFor("copy", keymap.CopyText)}
	case hexPane:
		return []keymap.Hint{keymap.HintFor("byte", keymap.Left, keymap.Right, keymap.Up, keymap.Down), keymap.HintFor("packets", keymap.NextPane), keymap.HintFor("copy the bytes", keymap.CopyText)}
	default:
		return []keymap.Hint{
			keymap.HintFor("packet", keymap.Up, keymap.Down), keymap.HintFor("fields", keymap.NextPane), keymap.HintFor("filter", keymap.EditFilter), keymap.HintFor("go to", keymap.GoTo),
			keymap.HintFor("finding", keymap.NextFinding), keymap.HintFor("range", keymap.SelectRange), keymap.HintFor("save", keymap.SavePackets), keymap.HintFor("copy", keymap.CopyText),
		}
	}
}

func (v *PacketsView) Selected(s *session.Session) string {
	switch p, row := v.packet(s), v.tree.Selected(); {
	case p == nil:
		return ""
	case v.pane == treePane && row != nil:
		return row.line.String()
	case v.pane == hexPane:
		return fmt.Sprintf("%x", v.hex.data)
	default:
		return words.ExactClock(p.Time) + " " + packetLine(p).String()
	}
}

func (v *PacketsView) Draw(s *session.Session, area screen.Area) {
	rows, p := v.rows(s), v.packet(s)
	if p == nil {
		why := widget.Choose(s.Conn.Filter != nil, "No packet, and nothing that one carries, matches the filter.", "None has settled so far.")
		drawAbsence(s, area, "packets", why)
		return
	}
	top, bottom := area.SplitY(max(4, area.H*3/10))
	tree, hex := bottom.SplitY(bottom.H - widget.Choose(v.pane == hexPane, bottom.H/2, min(max(4, bottom.H/4), bottom.H/2)))
	if !s.Conn.Recognised() {
		tree, hex = bottom.SplitY(4)
	} else if area.W >= 150 {
		tree, hex = bottom.SplitX(area.W - hexWidth(16) - 4)
	}

	header, body := top.SplitY(1)
	columns := widget.FitTable(area.W-1, packetColumns(s, area.W >= 130)...)
	columns.DrawHeader(header)
	v.list.Draw(body, rows.len(), v.pane == listPane, func(i int, line screen.Area) { columns.DrawRow(line, rows.at(i)) }, func(i int) {
		v.pane = listPane
		v.pick(s, i)
	})

	if why := whyNoDetail(s, p); why != "" {
		v.tree.show(s, nil)
		v.hex.data = nil
		bottom.Box(v.pane != listPane).Paragraphs(packetLine(p), screen.Line{screen.Plain.Text(why)})
		return
	}
	v.tree.show(s, s.Conn.Detail.Value)
	title := screen.Line{screen.Bold.Textf("frame %d", s.Conn.Detail.Key)}
	if s.Conn.Filter != nil {
		title = append(title, screen.Dim.Textf("  match %d of %d", v.list.Selected+1, rows.len()))
	}
	v.tree.Draw(tree.Box(v.pane == treePane, title...), v.pane == treePane, func() { v.pane = treePane })
	v.hex.Draw(hex, &v.tree, v.pane == hexPane, func() { v.pane = hexPane })
}

func whyNoDetail(s *session.Session, p *timeline.Packet) string {
	switch detail := &s.Conn.Detail; {
	case !p.Captured:
		return fmt.Sprintf("Sequence %d was due about now. Frame %d revealed its absence.", p.Seq, p.Frame)
	case !s.HasBytes():
		return widget.NoBytes
	case !detail.Done:
		return "Decoding…"
	case detail.Err != nil:
		return "Cannot show the packet: " + detail.Err.Error() + "."
	}
	return ""
}

func packetColumns(s *session.Session, wide bool) []widget.Column[*timeline.Packet] {
	type row = *timeline.Packet
	columns := []widget.Column[row]{
		{Title: "frame", Width: max(5, len(fmt.Sprint(s.Conn.LastFrame))), Flush: true, Cell: func(p row) screen.Line {
			return widget.Choose(p.Captured, screen.Plain.Linef("%d", p.Frame), widget.CellIf(true, screen.Dim, "–"))
		}},
		{Title: "time", Width: len(words.ExactClock(s.Conn.EndTime)), Flush: true, Cell: func(p row) screen.Line {
			return widget.CellIf(true, widget.Choose(p.Captured, screen.Plain, screen.Dim), "%s", words.ExactClock(p.Time))
		}},
		{Width: 5, Cell: func(p row) screen.Line { return screen.Line{widget.DirectionSpan(p.Dir)} }},
		{Title: "bytes", Width: 5, Flush: true, Cell: func(p row) screen.Line { return widget.CellIf(p.Captured, screen.Plain, "%d", p.Size) }},
	}
	if !s.Conn.Recognised() {
		return columns
	}
	return append(columns,
		widget.Column[row]{Title: "kind", Width: widget.Choose(wide, 18, 10), Cell: func(p row) screen.Line {
			return widget.CellIf(true, widget.Choose(p.Kind() == "malformed", screen.Error, screen.Plain), "%s", p.Kind())
		}},
		widget.Column[row]{Title: "seq", Width: 5, Flush: true, Optional: 1, Cell: func(p row) screen.Line { return widget.CellIf(p.HasSeq, screen.Plain, "%d", p.Seq) }},
		widget.Column[row]{Title: "ack", Width: 5, Flush: true, Optional: 2, Cell: func(p row) screen.Line { return widget.CellIf(p.HasAck, screen.Plain, "%d", p.Ack) }},
		widget.Column[row]{Title: "fate", Width: 11, Cell: func(p row) screen.Line {
			return widget.CellIf(true, widget.PacketSymbol(p.Fate()).Style, "%s", p.Fate())
		}},
		widget.Column[row]{Title: "rtt", Width: 6, Flush: true, Optional: 3, Cell: func(p row) screen.Line { return widget.CellIf(p.HasRTT, screen.Plain, "%.0f ms", p.RTT) }},
		widget.Column[row]{Title: "acked in", Width: 8, Flush: true, Optional: 4, Cell: func(p row) screen.Line { return widget.CellIf(p.AckFrame != 0, screen.Dim, "%d", p.AckFrame) }},
		widget.Column[row]{Title: "carries", Width: 14, Grows: true, Cell: func(p row) screen.Line { return packetContents(s.Conn.Index, p) }},
	)
}

func packetContents(index *timeline.Index, p *timeline.Packet) (line screen.Line) {
	if !p.Captured {
		return widget.CellIf(true, screen.Dim, "not in the capture")
	}
	if p.HasTicks {
		line = screen.Plain.Linef("%s ", words.Range(p.FirstTick, p.Tick))
	}
	for i := index.SnapshotFrom(p.Time); i < len(index.Snapshots) && index.Snapshots[i].Time == p.Time; i++ {
		if snapshot := &index.Snapshots[i]; snapshot.Frame == p.Frame {
			line = append(line, screen.Plain.Textf("tick %d ", snapshot.Tick))
			line = append(line, widget.CellIf(snapshot.HasLastInput, screen.Dim, "after input %d ", snapshot.LastInput)...)
		}
	}
	for i := index.EventFrom(p.Time); i < len(index.Events) && index.Events[i].Time == p.Time; i++ {
		line = append(line, widget.CellIf(index.Events[i].Frame == p.Frame, screen.Replay, "● %s ", index.Events[i].Name)...)
	}
	return append(append(line, widget.CellIf(p.Reordered, screen.Warning, "reordered ")...), widget.CellIf(p.Inferred, screen.Dim, "fate inferred")...)
}
