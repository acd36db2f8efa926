package tui

import "slices"

// action is what a key asks for.
type action uint8

const (
	noAction action = iota
	up
	down
	left
	right
	farLeft
	farRight
	pageUp
	pageDown
	toStart
	toEnd
	open
	back
	nextPane
	previousPane
	switchView
	nextConnection
	previousConnection
	nextFinding
	previousFinding
	nextMatch
	previousMatch
	nextShot
	previousShot
	toggleSmoothing
	shorterDelay
	longerDelay
	zoomIn
	zoomOut
	zoomToFit
	play
	sortRows
	setMark
	nextMark
	selectRange
	editFilter
	goTo
	explainHere
	saveReport
	savePackets
	copyText
	showWarnings
	showHelp
	quit
)

// binding ties keys to an action. The first key is the one shown in hints.
type binding struct {
	action action
	keys   []string
	help   string
}

type keyGroup struct {
	title    string
	bindings []binding
}

func keyGroups() []keyGroup {
	return []keyGroup{
		{"Move", []binding{
			{switchView, []string{"1", "2", "3", "4", "5", "6", "7"}, "switch view; the cursor stays"},
			{up, []string{"up", "k"}, "row up"},
			{down, []string{"down", "j"}, "row down"},
			{left, []string{"left", "h"}, "tick back, or fold"},
			{right, []string{"right", "l"}, "tick on, or unfold"},
			{farLeft, []string{"shift+left", "H"}, "ten ticks back"},
			{farRight, []string{"shift+right", "L"}, "ten ticks on"},
			{pageUp, []string{"pgup", "ctrl+b"}, "page back"},
			{pageDown, []string{"pgdown", "ctrl+f"}, "page on"},
			{toStart, []string{"g", "home"}, "start"},
			{toEnd, []string{"G", "end"}, "end; when live, follow"},
			{nextPane, []string{"tab"}, "next pane"},
			{previousPane, []string{"shift+tab"}, "previous pane"},
			{open, []string{"enter"}, "open what is selected"},
			{back, []string{"esc"}, "drop the range or filter, or go back"},
		}},
		{"Find", []binding{
			{nextFinding, []string{"n"}, "next finding"},
			{previousFinding, []string{"N"}, "previous finding"},
			{nextShot, []string{"t"}, "next shot, or the one that hit behind cover"},
			{previousShot, []string{"T"}, "previous shot"},
			{nextConnection, []string{"]"}, "next connection, same time"},
			{previousConnection, []string{"["}, "previous connection"},
			{editFilter, []string{"/"}, "filter; tab completes"},
			{nextMatch, []string{"f"}, "next match"},
			{previousMatch, []string{"F"}, "previous match"},
			{goTo, []string{":"}, "go to a frame, tick or time"},
			{setMark, []string{"m"}, "set or clear a mark"},
			{nextMark, []string{"'"}, "next mark"},
			{explainHere, []string{"x"}, "explain what happened here"},
		}},
		{"Look", []binding{
			{zoomIn, []string{"+", "="}, "zoom in"},
			{zoomOut, []string{"-", "_"}, "zoom out"},
			{zoomToFit, []string{"z"}, "fit the range or everything, and back"},
			{selectRange, []string{"v"}, "start or end a range"},
			{play, []string{"space"}, "play or pause; when live, follow or pause"},
			{toggleSmoothing, []string{"i"}, "World: interpolation and extrapolation"},
			{shorterDelay, []string{"<", ","}, "World: shorter interpolation delay"},
			{longerDelay, []string{">", "."}, "World: longer interpolation delay"},
			{sortRows, []string{"s"}, "sort connections"},
			{showWarnings, []string{"!"}, "warnings about the capture"},
		}},
		{"Share", []binding{
			{saveReport, []string{"e"}, "save a bug report"},
			{savePackets, []string{"w"}, "save packets as a capture file"},
			{copyText, []string{"y"}, "copy what is selected"},
			{showHelp, []string{"?"}, "this help"},
			{quit, []string{"q", "ctrl+c"}, "quit"},
		}},
	}
}

func findBinding(match func(binding) bool) binding {
	for _, group := range keyGroups() {
		if i := slices.IndexFunc(group.bindings, match); i >= 0 {
			return group.bindings[i]
		}
	}
	return binding{}
}

func actionOf(key string) action {
	return findBinding(func(b binding) bool { return slices.Contains(b.keys, key) }).action
}

// key returns the name of the action's main key.
func (a action) key() string {
	return keyName(findBinding(func(b binding) bool { return b.action == a }).keys[0])
}

func keyName(key string) string {
	arrows := map[string]string{"up": "↑", "down": "↓", "left": "←", "right": "→", "shift+left": "shift+←", "shift+right": "shift+→"}
	if arrow, ok := arrows[key]; ok {
		return arrow
	}
	return key
}

// hint is an entry of the bottom line.
type hint struct{ keys, does string }

func hintFor(does string, actions ...action) hint {
	h := hint{does: does}
	for i, a := range actions {
		if i > 0 {
			h.keys += "/"
		}
		h.keys += a.key()
	}
	return h
}
