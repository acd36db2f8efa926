package widget

import (
	"cmp"
	"slices"
)

// Order is one way to sort rows. Orders are told apart by their address.
type Order[R any] struct {
	Name    string
	Compare func(a, b R) int
	// Descending says that the greatest comes first.
	Descending bool
}

// Ascending returns the order that puts the least key first.
func Ascending[R any, K cmp.Ordered](name string, key func(R) K) *Order[R] {
	return &Order[R]{Name: name, Compare: func(a, b R) int { return cmp.Compare(key(a), key(b)) }}
}

// Descending returns the order that puts the greatest key first.
func Descending[R any, K cmp.Ordered](name string, key func(R) K) *Order[R] {
	order := Ascending(name, key)
	order.Descending = true
	return order
}

// Sorting is how a table's rows are sorted. The zero value leaves them as they come.
type Sorting[R any] struct {
	By       *Order[R]
	Reversed bool
}

func (s Sorting[R]) descends() bool { return s.By.Descending != s.Reversed }

// Sort keeps the order of rows that tie.
func (s Sorting[R]) Sort(rows []R) {
	switch {
	case s.By == nil:
	case s.descends():
		slices.SortStableFunc(rows, func(a, b R) int { return s.By.Compare(b, a) })
	default:
		slices.SortStableFunc(rows, s.By.Compare)
	}
}

// Header is the state of a table's titles.
type Header[R any] struct {
	Sorting[R]
	clicked bool
}

// click goes from an order to its reverse, and then to none.
func (h *Header[R]) click(order *Order[R]) {
	switch {
	case h.By != order:
		h.Sorting = Sorting[R]{By: order}
	case !h.Reversed:
		h.Reversed = true
	default:
		h.Sorting = Sorting[R]{}
	}
	h.clicked = true
}

// TakeClick reports, once, that a click has sorted the rows, so that the view can go to the first.
func (h *Header[R]) TakeClick() bool {
	sorted := h.clicked && h.By != nil
	h.clicked = false
	return sorted
}

func (h *Header[R]) arrow() rune {
	if h.descends() {
		return '▾'
	}
	return '▴'
}
