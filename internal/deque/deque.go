// Package deque is a queue with access by position. Unlike the usual ones it
// hands back a popped element's storage, so that slices inside elements are
// reused and a steady stream allocates nothing.
package deque

import "sort"

const (
	leastGrowth = 8
	// Most queues stay below usualSize. Doubling those would waste a fifth of
	// the memory of a thousand connections.
	usualSize = 64
	// A queue that a long outage blew up gives its memory back afterwards.
	shrinkAbove = 256
)

// Deque is a queue of T. The zero value is empty.
type Deque[T any] struct {
	// items is a ring, in which size elements follow from the index first.
	items       []T
	first, size int
}

// Len returns the number of elements.
func (d *Deque[T]) Len() int { return d.size }

// At returns the element i places from the front. It is valid until the queue changes.
func (d *Deque[T]) At(i int) *T {
	i += d.first
	if i >= len(d.items) {
		i -= len(d.items)
	}
	return &d.items[i]
}

// Front returns the oldest element.
func (d *Deque[T]) Front() *T { return d.At(0) }

// Back returns the newest element.
func (d *Deque[T]) Back() *T { return d.At(d.size - 1) }

// Push adds an element at the back. It holds leftovers for the caller to overwrite.
func (d *Deque[T]) Push() *T {
	if d.size == len(d.items) {
		growth := d.size
		if d.size < usualSize {
			growth = max(leastGrowth, d.size/2)
		}
		d.resize(d.size + growth)
	}
	d.size++
	return d.Back()
}

// Reserve makes room for a size that the queue is sure to reach.
func (d *Deque[T]) Reserve(size int) {
	if size > len(d.items) {
		d.resize(size)
	}
}

// Insert is like Push, but puts the new element at position i.
func (d *Deque[T]) Insert(i int) *T {
	added := d.Push()
	if i == d.size-1 {
		return added
	}
	// The leftovers move to position i, so that no two elements share storage.
	spare := *added
	for j := d.size - 1; j > i; j-- {
		*d.At(j) = *d.At(j - 1)
	}
	*d.At(i) = spare
	return d.At(i)
}

// Pop removes the oldest element.
func (d *Deque[T]) Pop() {
	d.first++
	if d.first == len(d.items) {
		d.first = 0
	}
	d.size--
	if len(d.items) > shrinkAbove && d.size < len(d.items)/4 {
		d.resize(len(d.items) / 2)
	}
}

// Search returns the first position at which reached is true, or Len. The
// elements must be in an order in which it then stays true.
func (d *Deque[T]) Search(reached func(*T) bool) int {
	if d.size == 0 || !reached(d.Back()) {
		return d.size
	}
	// A queue is mostly used at its ends.
	if reached(d.Front()) {
		return 0
	}
	return sort.Search(d.size-1, func(i int) bool { return reached(d.At(i)) })
}

func (d *Deque[T]) resize(capacity int) {
	items := make([]T, capacity)
	for i := range d.size {
		items[i] = *d.At(i)
	}
	d.items = items
	d.first = 0
}
