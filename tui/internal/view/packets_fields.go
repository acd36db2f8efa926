package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/analysis/statediff"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// fieldRows lays out a packet: what it means to the game, then its fields as on
// the wire, then the layers beneath in one line.
func fieldRows(d *timeline.Detail, recognised bool) []treeRow {
	b := &treeBuilder{seen: map[string]int{}}
	if problem := problemLine(d, recognised); problem != nil {
		b.add("error", treeRow{line: problem})
	}
	for _, key := range d.Packet.Inputs.Keys {
		b.addHistory(&d.Packet.Inputs, key)
	}
	for _, state := range d.States {
		b.addChanges(state)
		b.addFullState(state.Snapshot)
	}
	for i := range d.Tree.Nodes {
		b.addNode(&d.Tree.Nodes[i])
	}
	b.add("layers", treeRow{line: layersLine(&d.Datagram)})
	return b.rows
}

// problemLine says why a packet is not decoded in full, or is nil.
func problemLine(d *timeline.Detail, recognised bool) screen.Line {
	switch {
	case d.Err != nil:
		return screen.Error.Line("✖ malformed: " + d.Err.Error())
	case d.Datagram.Truncated():
		return screen.Warning.Linef("Only %d of %d bytes were captured; capture again with -s 0.", len(d.Datagram.Payload), d.Datagram.Length)
	case d.Packet.Rejected != nil:
		return screen.Error.Line("✖ partly malformed: " + d.Packet.Rejected.Error())
	case d.Packet.Unreadable != "":
		return screen.Warning.Line(d.Packet.Unreadable)
	case !recognised && len(d.Tree.Nodes) > 0:
		return screen.Accent.Line("Not decoded: `tickscope infer` shows the evidence for these fields.")
	case !recognised:
		return screen.Accent.Line("Not decoded: see docs/guides/describe-a-protocol.md and --protocol game.yaml.")
	}
	return nil
}

func layersLine(d *decode.Datagram) screen.Line {
	layers := "UDP"
	if d.Layers != "" {
		layers = d.Layers + ", UDP"
	}
	return screen.Dim.Linef("%s  %s → %s  %d B, %d on the wire", layers, d.Src, d.Dst, d.Length, d.WireLength)
}

func (b *treeBuilder) addNode(n *decode.Node) {
	name := n.Name
	if n.HasEntity {
		name += strconv.FormatInt(n.Entity, 10)
	}
	style := screen.Dim
	if n.Group {
		style = screen.Bold
	}
	b.add(name, treeRow{
		depth: n.Depth, group: n.Group, folded: n.Depth > 0, node: n,
		line: screen.Line{style.Text(n.Name + "  "), screen.Plain.Text(n.Value)},
	})
}

// addHistory draws a compression key over the history that it expands to, in
// which a letter stands for each value and is a capital where that was sent.
func (b *treeBuilder) addHistory(in *decode.Inputs, key decode.CompressionKey) {
	b.add("history "+key.Name, treeRow{group: true, line: historyTitle(key)})

	const labelWidth, letters = 6, 26
	keyLine := widget.Labelled("key", labelWidth)
	history := widget.Labelled("values", labelWidth)
	legend := widget.Labelled("", labelWidth)
	ticks := min(key.Ticks, len(in.IDs), 64)
	var values []string
	for age := ticks - 1; age >= 0; age-- {
		value := historyValue(in.Row(len(in.IDs)-1-age), key)
		if !slices.Contains(values, value) {
			legend = append(legend, screen.Accent.Textf("%c ", 'A'+len(values)%letters), screen.Plain.Text(value+"  "))
			values = append(values, value)
		}
		letter := slices.Index(values, value) % letters
		if sent := key.Key>>age&1 == 1; sent {
			keyLine = append(keyLine, (screen.Accent | screen.Bold).Text("1"))
			history = append(history, (screen.Accent|screen.Bold).Textf("%c", 'A'+letter))
		} else {
			keyLine = append(keyLine, screen.Dim.Text("0"))
			history = append(history, screen.Dim.Textf("%c", 'a'+letter))
		}
	}
	if ticks > 0 {
		keyLine = append(keyLine, screen.Dim.Text("  1 = sent, 0 = as the next newer"))
		history = append(history, screen.Dim.Textf("  ticks %s", words.Range(in.IDs[len(in.IDs)-ticks].Tick, in.IDs[len(in.IDs)-1].Tick)))
	}
	for _, line := range []screen.Line{keyLine, history, legend} {
		b.add("row", treeRow{depth: 1, line: line})
	}
}

func historyTitle(key decode.CompressionKey) screen.Line {
	size := figures.SizeOfHistory(key)
	saving := screen.Good.Textf("saves %s", words.Bits(size.RawBits-size.SentBits))
	if size.SentBits > size.RawBits {
		saving = screen.Warning.Textf("costs %s more", words.Bits(size.SentBits-size.RawBits))
	}
	return screen.Line{
		screen.Bold.Textf("%s history  ", key.Name),
		screen.Plain.Textf("%d of %d values sent, %s for %s: ", size.ValuesSent, key.Ticks, words.Bits(size.SentBits), words.Bits(size.RawBits)),
		saving,
	}
}

func historyValue(input decode.Fields, key decode.CompressionKey) string {
	parts := make([]string, len(key.Columns))
	for i, column := range key.Columns {
		parts[i] = words.Value(input, column)
	}
	return strings.Join(parts, ", ")
}

// addChanges lists what a snapshot changed against its baseline.
func (b *treeBuilder) addChanges(state timeline.State) {
	now, before := state.Snapshot, state.Baseline
	title := screen.Bold.Linef("snapshot %d  ", now.Tick)
	switch {
	case now.Baseline == nil:
		title = append(title, screen.Plain.Text("full, with no baseline"))
	case before == nil:
		title = append(title, screen.Warning.Textf("its baseline (%d) is not in the capture", *now.Baseline))
	default:
		title = append(title, screen.Plain.Textf("changes against its baseline, snapshot %d", before.Tick))
	}
	b.add("changes", treeRow{group: before != nil, line: title})
	if before == nil {
		return
	}
	differences := statediff.Compare(before, now)
	for _, d := range differences {
		b.add(d.Name, treeRow{depth: 1, line: differenceLine(d)})
	}
	if len(differences) == 0 {
		b.add("none", treeRow{depth: 1, line: screen.Dim.Line("nothing changed")})
	}
}

func differenceLine(d statediff.Difference) screen.Line {
	line := screen.Bold.Linef("%-9s  ", d.Name)
	switch d.Kind {
	case statediff.Added:
		line = append(line, screen.Good.Text("added"))
	case statediff.Removed:
		line = append(line, screen.Warning.Text("removed"))
	case statediff.Changed:
		for _, i := range d.Fields {
			line = append(line,
				screen.Dim.Textf("%s %s → ", d.Now.Layout.Fields[i].Name, words.Value(d.Before, i)),
				screen.Plain.Text(words.Value(d.Now, i)+"  "))
		}
	}
	return line
}

func (b *treeBuilder) addFullState(snapshot *record.Snapshot) {
	count := len(snapshot.Entities)
	about := fmt.Sprintf("%d %s", count, words.Plural(count, "entity", "entities"))
	if snapshot.Partial {
		about += ", as sent so far"
	} else if !snapshot.Complete {
		about += "; some values are unknown"
	}
	b.add("state", treeRow{group: true, folded: true, line: screen.Line{screen.Bold.Text("full state  "), screen.Plain.Text(about)}})
	for _, body := range statediff.Bodies(snapshot) {
		title := screen.Line{screen.Bold.Text(body.Name + "  "), screen.Plain.Text(positionText(body.Pos))}
		b.add(body.Name, treeRow{depth: 1, group: true, folded: true, line: title})
		for _, line := range fieldLines(body.Fields, widget.ProseWidth) {
			b.add("field", treeRow{depth: 2, line: line})
		}
	}
}
