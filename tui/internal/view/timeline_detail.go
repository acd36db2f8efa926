package view

import (
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// detailHeight returns the rows under the lanes: a caption, and boxes if there is room.
func detailHeight(s *session.Session, area screen.Area) int {
	switch {
	case area.H < 9:
		return 0
	case !s.Conn.Recognised() && area.W < widget.ProseWidth:
		return min(area.H/2, 7)
	case !s.Conn.Recognised():
		return min(area.H/2, 6)
	case area.H < 18:
		return 2
	case area.H < 27:
		return 7
	case area.H < 36:
		return 9
	}
	return 12
}

func (v *timelineView) drawDetail(s *session.Session, area screen.Area) {
	if !s.Conn.Recognised() {
		v.drawFlowDetail(s, area)
		return
	}
	captionRows := 2
	if area.H > 9 {
		captionRows = 3
	}
	caption, boxes := area.SplitY(captionRows)
	v.drawCaption(s, caption.Padded(), boxes.H > 0)

	const narrowReplayBox = replayBoxWidth - 4
	if hasPositions(s.Conn.Index) && boxes.W >= replayBoxWidth+narrowReplayBox {
		width := narrowReplayBox
		if boxes.W >= 130 {
			width = boxes.W / 3
		}
		var replay screen.Area
		boxes, replay = boxes.SplitX(boxes.W - width)
		drawReplayBox(s, replay)
	}
	widget.DrawFacts(boxes, momentTitle(s), momentLines(s))
}

// cursorCell returns the columns of the cell that the cursor is in.
func (v *timelineView) cursorCell(s *session.Session) (first, last int) {
	return v.columnsOf(v.cellOf(s.Column()))
}

func (v *timelineView) drawFlowDetail(s *session.Session, area screen.Area) {
	index := s.Conn.Index
	first, last := v.cursorCell(s)
	packets := index.PacketFrom(index.Edge(last+1)) - index.PacketFrom(index.Edge(first))
	length := words.Seconds(index.Period() * float64(last-first+1))
	title := append(momentTitle(s), screen.Dim.Textf("  %s in this cell of %s", words.Count(packets, "packet"), length))
	// The advice takes the place of the first fact, which the line above the view repeats.
	lines := connectionFacts(s.Conn.Connection)
	lines[0] = screen.Accent.Line(describeAdvice)
	area.Box(false, title...).Paragraphs(lines...)
}

// drawCaption gives the finding at the cursor, and the legend if a row is left.
func (v *timelineView) drawCaption(s *session.Session, area screen.Area, hasBoxes bool) {
	finding := s.FindingHere()
	if finding == nil {
		finding = s.FindingOver(v.cursorCell(s))
	}
	switch {
	case finding != nil:
		rows := area.Paragraphs(screen.Line{widget.FindingTitle(finding), screen.Plain.Text(" " + finding.Message)})
		if rows >= area.H {
			return
		}
	case !hasBoxes:
		area.Print(0, 0, slices.Concat(momentTitle(s), screen.Plain.Line("  "), momentLines(s)[0])...)
	}
	area.Print(0, area.H-1, laneLegend(s.Conn.Index, area.W)...)
}

// laneLegend names the commonest symbols that a connection can have, as far as they fit.
func laneLegend(index *timeline.Index, width int) screen.Line {
	var line screen.Line
	for _, entry := range []struct {
		symbol  screen.Symbol
		means   string
		applies bool
	}{
		{inputSymbol(record.InputDelivered), "fine", true},
		{inputSymbol(record.InputRecovered), "recovered", len(index.Ticks) > 0},
		{inputSymbol(record.InputLost), "lost", true},
		{inputSymbol(record.InputUnknown), "unknown", true},
		{replaySymbol(record.ReplayDesync), "desync", index.HasReplay},
		{screen.Warning.Symbol('▅'), "correction", index.HasPrediction},
		{screen.Replay.Symbol('●'), "event", len(index.Events) > 0},
		{callSymbol(timeline.ReliableCall, screen.Plain), "reliable", len(index.Calls) > 0},
		{callSymbol(timeline.UnreliableCall, screen.Plain), "unreliable", len(index.Calls) > 0},
		{shotSymbol(record.ShotHit), "hit", index.HasShots},
		{shotSymbol(record.ShotDenied), "denied", index.HasShots},
		{screen.Server.Symbol('◆'), "full snapshot", len(index.Snapshots) > 0},
		{packetSymbol(record.PacketMissing), "missing", true},
	} {
		if entry.applies && line.Width()+len(entry.means)+2 <= width {
			line = append(line, entry.symbol.Style.Textf("%c", entry.symbol.Rune), screen.Dim.Textf(" %s  ", entry.means))
		}
	}
	return line
}
