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

type packetPane uint8

const (
	listPane packetPane = iota
	treePane
	hexPane
	packetPanes
)

// packetsView is a list of packets, the fields of one, and its bytes.
type packetsView struct {
	pane   packetPane
	list   widget.List
	tree   fieldTree
	hex    hexDump
	header widget.Header[*timeline.Packet]
	chosen session.Memo[packetRowsKey, []*timeline.Packet]
}

// packetRows is the packets that pass the filter, in the order of the list.
type packetRows struct {
	all []timeline.Packet
	// chosen is nil if all are listed, in order of time.
	chosen []*timeline.Packet
	sorted bool
}

type packetRowsKey struct {
	version session.IndexVersion
	sorting widget.Sorting[*timeline.Packet]
}

func (r packetRows) len() int {
	if r.chosen != nil {
		return len(r.chosen)
	}
	return len(r.all)
}

func (r packetRows) at(row int) *timeline.Packet {
	if r.chosen != nil {
		return r.chosen[row]
	}
	return &r.all[row]
}

// find returns the row of a frame at a time, or else the first from that time on, or else the last.
func (r packetRows) find(time float64, frame int64) int {
	if r.sorted {
		return rowFrom(r.chosen, time, frame, func(p *timeline.Packet) (float64, int64) { return p.Time, p.Frame })
	}
	first := sort.Search(r.len()-1, func(i int) bool { return r.at(i).Time >= time })
	for row := first; row < r.len() && r.at(row).Time == time; row++ {
		if r.at(row).Frame == frame {
			return row
		}
	}
	return first
}

func (v *packetsView) rows(s *session.Session) packetRows {
	index := s.Conn.Index
	rows := packetRows{all: index.Packets, sorted: v.header.By != nil}
	if s.Conn.Filter == nil && !rows.sorted {
		return rows
	}
	rows.chosen = v.chosen.Get(packetRowsKey{s.Conn.Version(), v.header.Sorting}, func() []*timeline.Packet {
		chosen := []*timeline.Packet{}
		for i := range index.Packets {
			p := &index.Packets[i]
			carriesMatch := p.Captured && index.FrameMatched(p.Frame)
			if s.Conn.Filter == nil || p.Matched || carriesMatch {
				chosen = append(chosen, p)
			}
		}
		v.header.Sort(chosen)
		return chosen
	})
	return rows
}

// selectAtCursor selects the packet under the cursor, and returns it or nil.
func (v *packetsView) selectAtCursor(s *session.Session) *timeline.Packet {
	rows := v.rows(s)
	if rows.len() == 0 {
		return nil
	}
	time, frame := s.Cursor.Time, s.Cursor.Frame
	if row := v.list.Selected; row >= 0 && row < rows.len() && rows.at(row).Time == time && rows.at(row).Frame == frame {
		return rows.at(row)
	}
	if t := s.Tick(); frame == 0 && t != nil {
		// A tick leads to the first packet that carries it.
		time = s.Conn.Index.Edge(t.Column)
		frame = t.Frame
	}
	if frame != 0 {
		if p := s.Conn.Index.PacketOfFrame(frame, time); p != nil {
			time = p.Time
		}
	}
	v.list.Selected = rows.find(time, frame)
	return rows.at(v.list.Selected)
}

func (*packetsView) Tab() session.Tab { return session.PacketsTab }

func (v *packetsView) Prepare(s *session.Session) {
	if v.header.TakeClick() && v.rows(s).len() > 0 {
		v.list.Selected = 0
		v.moveToSelected(s)
	}
	p := v.selectAtCursor(s)
	if p != nil && p.Captured {
		s.WantDetail(p.Frame)
	}
}

func (v *packetsView) moveToSelected(s *session.Session) {
	p := v.rows(s).at(v.list.Selected)
	s.MoveTo(p.Time, p.Frame)
}

func (v *packetsView) Act(s *session.Session, a keymap.Action) bool {
	switch {
	case a == keymap.NextPane, a == keymap.Open && v.pane == listPane:
		v.pane = (v.pane + 1) % packetPanes
		return true
	case a == keymap.PreviousPane:
		v.pane = (v.pane + packetPanes - 1) % packetPanes
		return true
	case v.pane == treePane:
		return v.tree.act(a)
	case v.pane == hexPane:
		return v.hex.act(a, &v.tree)
	}
	moved := v.list.Move(a, v.rows(s).len())
	if !moved {
		return s.MoveAlong(a, 1, 1)
	}
	v.moveToSelected(s)
	if a == keymap.ToEnd {
		s.Follow()
	}
	return true
}

func (v *packetsView) Hints(*session.Session) []keymap.Hint {
	switch v.pane {
	case treePane:
		return []keymap.Hint{
			keymap.HintFor("field", keymap.Up, keymap.Down),
			keymap.HintFor("fold", keymap.Left, keymap.Right),
			keymap.HintFor("bytes", keymap.NextPane),
			keymap.HintFor("copy", keymap.CopyText),
		}
	case hexPane:
		return []keymap.Hint{
			keymap.HintFor("byte", keymap.Left, keymap.Right, keymap.Up, keymap.Down),
			keymap.HintFor("packets", keymap.NextPane),
			keymap.HintFor("copy the bytes", keymap.CopyText),
		}
	default:
		return []keymap.Hint{
			keymap.HintFor("packet", keymap.Up, keymap.Down),
			keymap.HintFor("fields", keymap.NextPane),
			keymap.HintFor("filter", keymap.EditFilter),
			keymap.HintFor("go to", keymap.GoTo),
			keymap.HintFor("finding", keymap.NextFinding),
			keymap.HintFor("range", keymap.SelectRange),
			keymap.HintFor("save", keymap.SavePackets),
			keymap.HintFor("copy", keymap.CopyText),
		}
	}
}

func (v *packetsView) Selected(s *session.Session) string {
	p := v.selectAtCursor(s)
	switch row := v.tree.selected(); {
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

func (v *packetsView) Draw(s *session.Session, area screen.Area) {
	p := v.selectAtCursor(s)
	if p == nil {
		why := "None has settled so far."
		if s.Conn.Filter != nil {
			why = "No packet, and nothing that one carries, matches the filter."
		}
		drawAbsence(s, area, "packets", why)
		return
	}
	rows := v.rows(s)
	listRows := max(4, area.H*3/10)
	var note []screen.Line
	if why := whyNoDetail(s, p); why != "" {
		const borders = 2
		note = screen.WrapAll([]screen.Line{packetLine(p), screen.Plain.Line(why)}, area.W-2*borders)
		listRows = max(listRows, area.H-len(note)-borders)
	}
	top, bottom := area.SplitY(listRows)
	header, body := top.SplitY(1)
	table := widget.FitTable(area.W-1, packetColumns(s.Conn, area.W)...)
	table.DrawHeader(header, &v.header)
	v.list.Draw(body, rows.len(), v.pane == listPane,
		func(i int, line screen.Area) { table.DrawRow(line, rows.at(i)) },
		func(int) {
			v.pane = listPane
			v.moveToSelected(s)
		})

	if note != nil {
		v.tree.show(s.Conn, nil)
		v.hex.data = nil
		bottom.Box(v.pane != listPane).Lines(note)
		return
	}
	v.tree.show(s.Conn, s.Conn.Detail.Value)
	title := screen.Bold.Linef("frame %d", s.Conn.Detail.Key)
	if s.Conn.Filter != nil {
		title = append(title, screen.Dim.Textf("  match %d of %d", v.list.Selected+1, rows.len()))
	}
	tree, hex := v.splitDetail(s.Conn, bottom)
	v.tree.draw(tree.Box(v.pane == treePane, title...), v.pane == treePane, func() { v.pane = treePane })
	v.hex.draw(hex, &v.tree, v.pane == hexPane, func() { v.pane = hexPane })
}

func (v *packetsView) splitDetail(c *session.Connection, area screen.Area) (tree, hex screen.Area) {
	switch {
	case !c.Recognised():
		return area.SplitY(min(4+len(v.tree.detail.Tree.Nodes), max(4, area.H/2)))
	case area.W >= 150:
		return area.SplitX(area.W - hexWidth(16) - 4)
	case v.pane == hexPane:
		return area.SplitY(area.H - area.H/2)
	}
	return area.SplitY(area.H - min(max(4, area.H/4), area.H/2))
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
