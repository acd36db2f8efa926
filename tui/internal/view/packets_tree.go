package view

import (
	"math"
	"slices"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// treeRow is one line of the field tree.
type treeRow struct {
	// path names the row across packets, so that folds and the selection carry over.
	path  string
	depth int
	line  screen.Line
	group bool
	// folded is how a group starts out.
	folded bool
	// node is the field on the wire, if the row is one.
	node *decode.Node
}

// treeBuilder collects rows, each under the last group of lesser depth.
type treeBuilder struct {
	rows    []treeRow
	parents []string
	seen    map[string]int
}

func (b *treeBuilder) add(name string, row treeRow) {
	b.parents = b.parents[:min(row.depth, len(b.parents))]
	row.path = "/" + name
	if len(b.parents) > 0 {
		row.path = b.parents[len(b.parents)-1] + row.path
	}
	b.seen[row.path]++
	if count := b.seen[row.path]; count > 1 {
		row.path += "#" + strconv.Itoa(count)
	}
	if row.group {
		b.parents = append(b.parents, row.path)
	}
	b.rows = append(b.rows, row)
}

// fieldTree is the pane of a packet's fields.
type fieldTree struct {
	list   widget.List
	detail *timeline.Detail
	rows   []treeRow
	// visible holds the places of the rows that no fold hides.
	visible []int
	// folds holds what the user has folded or unfolded, and path what they selected.
	folds map[string]bool
	path  string
}

// show puts a packet in the tree, or none if detail is nil.
func (t *fieldTree) show(c *session.Connection, detail *timeline.Detail) {
	if detail == t.detail {
		return
	}
	t.detail = detail
	t.rows = nil
	if detail != nil {
		t.rows = fieldRows(detail, c.Recognised())
	}
	t.refold()
}

func (t *fieldTree) isFolded(row *treeRow) bool {
	if !row.group {
		return false
	}
	if folded, set := t.folds[row.path]; set {
		return folded
	}
	return row.folded
}

// refold works out the visible rows, and selects the one of the path.
func (t *fieldTree) refold() {
	t.visible = t.visible[:0]
	t.list.Selected = 0
	for i := 0; i < len(t.rows); {
		row := &t.rows[i]
		if row.path == t.path {
			t.list.Selected = len(t.visible)
		}
		t.visible = append(t.visible, i)
		i++
		for t.isFolded(row) && i < len(t.rows) && t.rows[i].depth > row.depth {
			i++
		}
	}
}

func (t *fieldTree) selected() *treeRow {
	if t.list.Selected < 0 || t.list.Selected >= len(t.visible) {
		return nil
	}
	return &t.rows[t.visible[t.list.Selected]]
}

func (t *fieldTree) fold(row *treeRow, folded bool) {
	if t.folds == nil {
		t.folds = map[string]bool{}
	}
	t.folds[row.path] = folded
}

// parent returns the place of the group around a row, or -1.
func (t *fieldTree) parent(place int) int {
	depth := t.rows[place].depth
	for place >= 0 && t.rows[place].depth >= depth {
		place--
	}
	return place
}

func (t *fieldTree) act(a keymap.Action) bool {
	row := t.selected()
	if row == nil {
		return false
	}
	switch a {
	case keymap.Left:
		if row.group && !t.isFolded(row) {
			t.fold(row, true)
		} else if parent := t.parent(t.visible[t.list.Selected]); parent >= 0 {
			row = &t.rows[parent]
		}
	case keymap.Right:
		t.fold(row, false)
	case keymap.Open:
		t.fold(row, !t.isFolded(row))
	default:
		moved := t.list.Move(a, len(t.visible))
		if !moved {
			return false
		}
		row = t.selected()
	}
	t.path = row.path
	t.refold()
	return true
}

// reveal selects the narrowest field that holds a bit of a buffer's byte.
func (t *fieldTree) reveal(buffer, offset int) {
	best, narrowest := -1, math.MaxInt
	for i, row := range slices.Backward(t.rows) {
		n := row.node
		if n != nil && n.Buffer == buffer && touchesByte(n, offset) && n.End-n.Start < narrowest {
			best, narrowest = i, n.End-n.Start
		}
	}
	if best < 0 {
		return
	}
	for parent := t.parent(best); parent >= 0; parent = t.parent(parent) {
		t.fold(&t.rows[parent], false)
	}
	t.path = t.rows[best].path
	t.refold()
}

func (t *fieldTree) draw(area screen.Area, focused bool, takeFocus func()) {
	t.list.Draw(area, len(t.visible), focused, t.drawRow, func(int) {
		takeFocus()
		if pickedAgain := t.selected().path == t.path; pickedAgain {
			t.act(keymap.Open)
		}
		t.path = t.selected().path
	})
}

func (t *fieldTree) drawRow(i int, line screen.Area) {
	row := &t.rows[t.visible[i]]
	indent := 2 * row.depth
	switch {
	case t.isFolded(row):
		line.Put(indent, 0, '▸', screen.Accent)
	case row.group:
		line.Put(indent, 0, '▾', screen.Accent)
	}
	if n := row.node; n != nil && line.W >= 60 {
		line, _ = line.SplitX(line.PrintRight(0, screen.Faint.Text(" "+words.Bits(n.End-n.Start))))
	}
	line.Print(indent+2, 0, row.line...)
}
