package dialog

import (
	"slices"
	"strings"

	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// Help lists the keys, and then the lines that explain the views' symbols.
func Help(groups []keymap.Group, symbols []screen.Line) Dialog {
	const twoColumnWidth = 120
	return &reader{title: screen.Bold.Line("Keys and symbols"), lines: func(_ *session.Session, width int) []screen.Line {
		keys := keyHelp(groups)
		if width >= twoColumnWidth {
			// The columns part at the first blank line past the middle.
			middle := len(keys) / 2
			half := middle + slices.IndexFunc(keys[middle-1:], func(line screen.Line) bool { return line == nil })
			keys = widget.Beside(keys[:half], keys[half:], width/2)
		}
		return append(keys, symbols...)
	}}
}

func keyHelp(groups []keymap.Group) []screen.Line {
	entry := func(keys, does string) screen.Line {
		return screen.Line{screen.Accent.Textf("%-14s  ", keys), screen.Plain.Text(does)}
	}
	var lines []screen.Line
	for _, group := range groups {
		lines = append(lines, screen.Bold.Line(group.Title))
		for _, b := range group.Bindings {
			names := make([]string, len(b.Keys))
			for i, key := range b.Keys {
				names[i] = keymap.Name(key)
			}
			lines = append(lines, entry(strings.Join(names, " "), b.Help))
		}
		lines = append(lines, nil)
	}
	return append(lines,
		screen.Bold.Line("Mouse"),
		entry("click, drag", "select; drag a range on the timeline"),
		entry("click a title", "sort by that column; again reverses"),
		entry("wheel", "scroll, or zoom"),
		nil,
	)
}
