// Package keymap names what the keys ask for. The help and the hints are made from it.
package keymap

import (
	"slices"
	"strings"
)

// Action is what a key asks for.
type Action uint8

// The actions. [Groups] says what each is for.
const (
	NoAction Action = iota
	Up
	Down
	Left
	Right
	FarLeft
	FarRight
	PageUp
	PageDown
	ToStart
	ToEnd
	Open
	Back
	NextPane
	PreviousPane
	SwitchView
	NextConnection
	PreviousConnection
	NextFinding
	PreviousFinding
	NextMatch
	PreviousMatch
	NextShot
	PreviousShot
	ToggleSmoothing
	ShorterDelay
	LongerDelay
	ZoomIn
	ZoomOut
	ZoomToFit
	Play
	SortRows
	ToggleAll
	PlotField
	SetMark
	NextMark
	SelectRange
	EditFilter
	GoTo
	ExplainHere
	SaveReport
	SavePackets
	CopyText
	ShowWarnings
	ShowHelp
	Suspend
	Quit
)

// Binding ties keys to an action. The first key is the one shown in hints.
type Binding struct {
	Action Action
	Keys   []string
	Help   string
}

// Group is a section of the help.
type Group struct {
	Title    string
	Bindings []Binding
}

// Groups lists every binding, given how many views have a digit.
func Groups(views int) []Group {
	return []Group{
		{"Move", []Binding{
			{SwitchView, strings.Split(viewKeys[:views], ""), "switch view; the cursor stays"},
			{Up, []string{"up", "k"}, "row up"},
			{Down, []string{"down", "j"}, "row down"},
			{Left, []string{"left", "h"}, "tick back, or fold"},
			{Right, []string{"right", "l"}, "tick on, or unfold"},
			{FarLeft, []string{"shift+left", "H"}, "ten ticks back"},
			{FarRight, []string{"shift+right", "L"}, "ten ticks on"},
			{PageUp, []string{"pgup", "ctrl+b"}, "page back"},
			{PageDown, []string{"pgdown", "ctrl+f"}, "page on"},
			{ToStart, []string{"g", "home"}, "start"},
			{ToEnd, []string{"G", "end"}, "end; when live, follow"},
			{NextPane, []string{"tab"}, "next pane"},
			{PreviousPane, []string{"shift+tab"}, "previous pane"},
			{Open, []string{"enter"}, "open what is selected"},
			{Back, []string{"esc"}, "drop the range or filter, or go back"},
		}},
		{"Find", []Binding{
			{NextFinding, []string{"n"}, "next finding"},
			{PreviousFinding, []string{"N"}, "previous finding"},
			{NextShot, []string{"t"}, "next shot, or the one that hit behind cover"},
			{PreviousShot, []string{"T"}, "previous shot"},
			{NextConnection, []string{"]"}, "next connection, same time"},
			{PreviousConnection, []string{"["}, "previous connection"},
			{EditFilter, []string{"/"}, "filter; tab completes, ↑ recalls"},
			{NextMatch, []string{"f"}, "next match"},
			{PreviousMatch, []string{"F"}, "previous match"},
			{GoTo, []string{":"}, "go to a frame, tick or time"},
			{SetMark, []string{"m"}, "set or clear a mark"},
			{NextMark, []string{"'"}, "next mark"},
			{ExplainHere, []string{"x"}, "explain what happened here"},
		}},
		{"Look", []Binding{
			{ZoomIn, []string{"+", "="}, "zoom in"},
			{ZoomOut, []string{"-", "_"}, "zoom out"},
			{ZoomToFit, []string{"z"}, "fit the range or everything, and back"},
			{SelectRange, []string{"v"}, "start or end a range"},
			{Play, []string{"space"}, "play or pause; when live, follow or pause"},
			{ToggleSmoothing, []string{"i"}, "World: interpolation and extrapolation"},
			{ShorterDelay, []string{"<", ","}, "World: shorter interpolation delay"},
			{LongerDelay, []string{">", "."}, "World: longer interpolation delay"},
			{SortRows, []string{"s"}, "sort connections"},
			{ToggleAll, []string{"a"}, "Graphs, Bandwidth: all connections, or one"},
			{PlotField, []string{"p"}, "plot any number in Graphs"},
			{ShowWarnings, []string{"!"}, "warnings about the capture"},
		}},
		{"Share", []Binding{
			{SaveReport, []string{"e"}, "save a bug report"},
			{SavePackets, []string{"w"}, "save packets as a capture file"},
			{CopyText, []string{"y"}, "copy what is selected"},
			{ShowHelp, []string{"?"}, "this help"},
			{Suspend, []string{"ctrl+z"}, "suspend; fg in the shell resumes"},
			{Quit, []string{"q", "ctrl+c"}, "quit"},
		}},
	}
}

// viewKeys go to the views in their order.
const viewKeys = "123456789"

// ViewOf returns the place of the view that a key bound to [SwitchView] asks for.
func ViewOf(key string) int { return strings.Index(viewKeys, key) }

// ViewKey returns the key of the view at a place.
func ViewKey(place int) string { return viewKeys[place : place+1] }

func findBinding(match func(Binding) bool) Binding {
	for _, group := range Groups(len(viewKeys)) {
		if i := slices.IndexFunc(group.Bindings, match); i >= 0 {
			return group.Bindings[i]
		}
	}
	return Binding{}
}

// ActionOf returns what a key asks for, or [NoAction].
func ActionOf(key string) Action {
	return findBinding(func(b Binding) bool { return slices.Contains(b.Keys, key) }).Action
}

// Key returns the name of the action's main key.
func (a Action) Key() string {
	return Name(findBinding(func(b Binding) bool { return b.Action == a }).Keys[0])
}

// Name returns a key as the screen shows it.
func Name(key string) string {
	arrows := map[string]string{"up": "↑", "down": "↓", "left": "←", "right": "→", "shift+left": "shift+←", "shift+right": "shift+→"}
	if arrow, ok := arrows[key]; ok {
		return arrow
	}
	return key
}

// Hint is an entry of the bottom line.
type Hint struct{ Keys, Does string }

// HintFor returns a hint with the main key of each action.
func HintFor(does string, actions ...Action) Hint {
	keys := make([]string, len(actions))
	for i, a := range actions {
		keys[i] = a.Key()
	}
	return Hint{Keys: strings.Join(keys, "/"), Does: does}
}
