package view

import (
	"slices"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// treeRow is one line of the field tree.
type treeRow struct {
	// path names the row across packets, so that folds and the selection carry over.
	path   string
	depth  int
	line   screen.Line
	group  bool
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
	if row.path = "/" + name; len(b.parents) > 0 {
		row.path = b.parents[len(b.parents)-1] + row.path
	}
	if b.seen[row.path]++; b.seen[row.path] > 1 {
		row.path += "#" + strconv.Itoa(b.seen[row.path])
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

func (t *fieldTree) show(s *session.Session, detail *timeline.Detail) {
	if detail == t.detail {
		return
	}
	if t.detail, t.rows = detail, nil; detail != nil {
		t.rows = packetRowsOf(s, detail)
	}
	t.refold()
}

func (t *fieldTree) isFolded(row *treeRow) bool {
	folded, set := t.folds[row.path]
	return row.group && widget.Choose(set, folded, row.folded)
}

func (t *fieldTree) refold() {
	t.visible, t.list.Selected = t.visible[:0], 0
	for i := 0; i < len(t.rows); {
		row := &t.rows[i]
		if row.path == t.path {
			t.list.Selected = len(t.visible)
		}
		t.visible = append(t.visible, i)
		for i++; t.isFolded(row) && i < len(t.rows) && t.rows[i].depth > row.depth; {
			i++
		}
	}
}

func (t *fieldTree) Selected() *treeRow {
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

func (t *fieldTree) Act(a keymap.Action) bool {
	row := t.Selected()
	switch {
	case row == nil:
		return false
	case t.list.Move(a, len(t.visible)):
		row = t.Selected()
	case a == keymap.Left && (!row.group || t.isFolded(row)):
		if parent := t.parent(t.visible[t.list.Selected]); parent >= 0 {
			row = &t.rows[parent]
		}
	case a == keymap.Left, a == keymap.Right, a == keymap.Open:
		t.fold(row, a == keymap.Left || a == keymap.Open && !t.isFolded(row))
	default:
		return false
	}
	t.path = row.path
	t.refold()
	return true
}

// reveal selects the narrowest field that holds a bit of a buffer's byte.
func (t *fieldTree) reveal(buffer, offset int) {
	best := -1
	for i, row := range slices.Backward(t.rows) {
		n := row.node
		if n != nil && n.Buffer == buffer && n.Start < 8*offset+8 && n.End > 8*offset &&
			(best < 0 || n.End-n.Start < t.rows[best].node.End-t.rows[best].node.Start) {
			best = i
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

func (t *fieldTree) Draw(area screen.Area, focused bool, focus func()) {
	t.list.Draw(area, len(t.visible), focused, func(i int, line screen.Area) {
		row := &t.rows[t.visible[i]]
		if row.group {
			line.Put(2*row.depth, 0, widget.Choose(t.isFolded(row), '▸', '▾'), screen.Accent)
		}
		if n := row.node; n != nil && line.W >= 60 {
			line, _ = line.SplitX(line.PrintRight(0, screen.Faint.Text(" "+bitSize(int64(n.End-n.Start)))))
		}
		line.Print(2*row.depth+2, 0, row.line...)
	}, func(int) {
		focus()
		if t.Selected().path == t.path {
			t.Act(keymap.Open)
		}
		t.path = t.Selected().path
	})
}

func bitSize(bits int64) string {
	if bits%8 == 0 {
		return strconv.FormatInt(bits/8, 10) + " B"
	}
	return strconv.FormatInt(bits, 10) + " bit"
}
