package view

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/smoothing"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// packetRowsOf lays out a packet: what it means to the game, then its fields as
// on the wire, then the layers beneath in one line.
func packetRowsOf(s *session.Session, d *timeline.Detail) []treeRow {
	b := &treeBuilder{seen: map[string]int{}}
	switch {
	case d.Err != nil:
		b.add("error", treeRow{line: screen.Line{screen.Error.Text("✖ malformed: " + d.Err.Error())}})
	case d.Datagram.Truncated():
		b.add("error", treeRow{line: screen.Line{screen.Warning.Textf("Only %d of %d bytes were captured; capture again with -s 0.", len(d.Datagram.Payload), d.Datagram.Length)}})
	case d.Packet.Rejected != nil:
		b.add("error", treeRow{line: screen.Line{screen.Error.Text("✖ partly malformed: " + d.Packet.Rejected.Error())}})
	case d.Packet.Unreadable != "":
		b.add("error", treeRow{line: screen.Line{screen.Warning.Text(d.Packet.Unreadable)}})
	case !s.Conn.Recognised():
		b.add("error", treeRow{line: screen.Line{screen.Accent.Text("Not decoded: see docs/describe-a-protocol.md and --protocol game.yaml.")}})
	}
	for _, key := range d.Packet.Inputs.Keys {
		b.addHistory(&d.Packet.Inputs, key)
	}
	for _, state := range d.States {
		b.addState(state)
	}
	for i := range d.Tree.Nodes {
		n := &d.Tree.Nodes[i]
		name := widget.Choose(n.HasEntity, n.Name+strconv.FormatInt(n.Entity, 10), n.Name)
		b.add(name, treeRow{
			depth: n.Depth, group: n.Group, folded: n.Depth > 0, node: n,
			line: screen.Line{widget.Choose(n.Group, screen.Bold, screen.Dim).Text(n.Name + "  "), screen.Plain.Text(n.Value)},
		})
	}
	datagram := &d.Datagram
	b.add("layers", treeRow{line: screen.Line{screen.Dim.Textf("%sUDP  %s → %s  %d B, %d on the wire",
		widget.Choose(datagram.Layers == "", "", datagram.Layers+", "), datagram.Src, datagram.Dst, datagram.Length, datagram.WireLength)}})
	return b.rows
}

// addHistory draws a compression key over the history that it expands to, in
// which a letter stands for each value and is a capital where that was sent.
func (b *treeBuilder) addHistory(in *decode.Inputs, key decode.CompressionKey) {
	sent := bits.OnesCount64(key.Key)
	size, raw := int64(key.KeyBits+sent*key.ValueBits), int64(key.Ticks*key.ValueBits)
	saving := widget.Choose(raw >= size, screen.Good.Textf("saves %s", bitSize(raw-size)), screen.Warning.Textf("costs %s more", bitSize(size-raw)))
	b.add("history "+key.Name, treeRow{group: true, line: screen.Line{
		screen.Bold.Textf("%s history  ", key.Name),
		screen.Plain.Textf("%d of %d values sent, %s for %s: ", sent, key.Ticks, bitSize(size), bitSize(raw)), saving,
	}})
	ticks := min(key.Ticks, len(in.IDs), 64)
	keyLine, history, legend := widget.Labelled("key", 6), widget.Labelled("values", 6), widget.Labelled("", 6)
	var values []string
	for age := ticks - 1; age >= 0; age-- {
		row := in.Row(len(in.IDs) - 1 - age)
		parts := make([]string, len(key.Columns))
		for i, column := range key.Columns {
			parts[i] = words.Value(row, column)
		}
		value := strings.Join(parts, ", ")
		if !slices.Contains(values, value) {
			values = append(values, value)
			legend = append(legend, screen.Accent.Textf("%c ", 'A'+(len(values)-1)%26), screen.Plain.Text(value+"  "))
		}
		isSent := key.Key>>age&1 == 1
		style := widget.Choose(isSent, screen.Accent|screen.Bold, screen.Dim)
		keyLine = append(keyLine, style.Text(widget.Choose(isSent, "1", "0")))
		history = append(history, style.Textf("%c", widget.Choose(isSent, 'A', 'a')+rune(slices.Index(values, value)%26)))
	}
	if ticks > 0 {
		keyLine = append(keyLine, screen.Dim.Text("  1 = sent, 0 = as the next newer"))
		history = append(history, screen.Dim.Textf("  ticks %s", words.Range(in.IDs[len(in.IDs)-ticks].Tick, in.IDs[len(in.IDs)-1].Tick)))
	}
	for _, line := range []screen.Line{keyLine, history, legend} {
		b.add("row", treeRow{depth: 1, line: line})
	}
}

// addState lists what a snapshot changed against its baseline, and then the whole state.
func (b *treeBuilder) addState(state timeline.State) {
	now, before := state.Snapshot, state.Baseline
	title := screen.Line{screen.Bold.Textf("snapshot %d  ", now.Tick)}
	switch {
	case now.Baseline == nil:
		title = append(title, screen.Plain.Text("full, with no baseline"))
	case before == nil:
		title = append(title, screen.Warning.Textf("its baseline (%d) is not in the capture", *now.Baseline))
	default:
		title = append(title, screen.Plain.Textf("changes against its baseline, snapshot %d", before.Tick))
	}
	b.add("changes", treeRow{group: before != nil, line: title})
	if before != nil {
		b.addChanges(now, before)
	}

	whole := words.Plural(len(now.Entities), "entity", "entities") + widget.Choose(now.Complete, "", "; some values are unknown")
	b.add("state", treeRow{group: true, folded: true, line: screen.Line{screen.Bold.Text("full state  "), screen.Plain.Textf("%d %s", len(now.Entities), whole)}})
	for _, body := range bodiesOf(now) {
		b.add(body.name, treeRow{depth: 1, group: true, folded: true, line: screen.Line{screen.Bold.Text(body.name + "  "), screen.Plain.Text(PositionText(body.pos))}})
		for _, line := range fieldLines(body.fields, widget.ProseWidth) {
			b.add("field", treeRow{depth: 2, line: line})
		}
	}
}

func (b *treeBuilder) addChanges(now, before *record.Snapshot) {
	old := map[string]decode.Fields{}
	for _, body := range bodiesOf(before) {
		old[body.name] = body.fields
	}
	add := func(name string, spans ...screen.Span) {
		b.add(name, treeRow{depth: 1, line: append(screen.Line{screen.Bold.Textf("%-9s  ", name)}, spans...)})
	}
	rows := len(b.rows)
	for _, body := range bodiesOf(now) {
		was, existed := old[body.name]
		delete(old, body.name)
		if !existed || was.Layout != body.fields.Layout {
			add(body.name, screen.Good.Text("added"))
		} else if changes := changedFields(body.fields, was); changes != nil {
			add(body.name, changes...)
		}
	}
	for _, body := range bodiesOf(before) {
		if _, gone := old[body.name]; gone {
			add(body.name, screen.Warning.Text("removed"))
		}
	}
	if len(b.rows) == rows {
		b.add("none", treeRow{depth: 1, line: screen.Line{screen.Dim.Text("nothing changed")}})
	}
}

func changedFields(now, was decode.Fields) (line screen.Line) {
	for i := range now.Raw {
		if now.Known(i) && (!was.Known(i) || now.Raw[i] != was.Raw[i] || now.TextAt(i) != was.TextAt(i)) {
			line = append(line, screen.Dim.Textf("%s %s → ", now.Layout.Fields[i].Name, words.Value(was, i)), screen.Plain.Text(words.Value(now, i)+"  "))
		}
	}
	return line
}

// body is the player or an entity.
type body struct {
	name string
	// own says that an entity is the player, listed again.
	player, own bool
	id          int64
	pos         *record.Position
	fields      decode.Fields
}

func bodiesOf(snapshot *record.Snapshot) (bodies []body) {
	if p := snapshot.Player; p != nil {
		bodies = append(bodies, body{name: "player", player: true, pos: p.Pos, fields: p.Fields})
	}
	for _, e := range snapshot.Entities {
		bodies = append(bodies, body{name: fmt.Sprintf("entity %d", e.ID), own: smoothing.IsOwn(snapshot, e), id: e.ID, pos: e.Pos, fields: e.Fields})
	}
	return bodies
}

func PositionText(pos *record.Position) string {
	if pos == nil {
		return ""
	}
	return fmt.Sprintf("%.2f, %.2f, %.2f", pos[0], pos[1], pos[2])
}

func fieldLines(fields decode.Fields, room int) (lines []screen.Line) {
	// A few long names must not push every value onto a line of its own.
	const longestName, usualValue = 18, 11
	width := 0
	for i := range fields.Raw {
		width = max(width, min(len(fields.Layout.Fields[i].Name), longestName, room-usualValue))
	}
	for i := range fields.Raw {
		lines = append(lines, widget.Labelled(fields.Layout.Fields[i].Name, width, screen.Plain.Text(words.Value(fields, i))))
	}
	return lines
}
