package vnet

import (
	"container/heap"
	"time"
)

// Agenda orders what is to happen by time, and then as it was added.
type Agenda[T any] struct {
	entries entries[T]
	added   int64
}

// Add schedules an item.
func (a *Agenda[T]) Add(at time.Duration, item T) {
	a.added++
	// Push and Pop would box every entry; Fix does not.
	a.entries = append(a.entries, entry[T]{at, a.added, item})
	heap.Fix(&a.entries, len(a.entries)-1)
}

// Next removes and returns the earliest item, if there is one.
func (a *Agenda[T]) Next() (at time.Duration, item T, ok bool) {
	last := len(a.entries) - 1
	if last < 0 {
		return 0, item, false
	}
	first := a.entries[0]
	a.entries[0] = a.entries[last]
	if a.entries = a.entries[:last]; last > 0 {
		heap.Fix(&a.entries, 0)
	}
	return first.at, first.item, true
}

type entry[T any] struct {
	at    time.Duration
	order int64
	item  T
}

type entries[T any] []entry[T]

func (e entries[T]) Len() int      { return len(e) }
func (e entries[T]) Swap(i, j int) { e[i], e[j] = e[j], e[i] }

func (e entries[T]) Less(i, j int) bool {
	return e[i].at < e[j].at || e[i].at == e[j].at && e[i].order < e[j].order
}

func (e *entries[T]) Push(x any) { *e = append(*e, x.(entry[T])) }

func (e *entries[T]) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}
