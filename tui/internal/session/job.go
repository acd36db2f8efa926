package session

import (
	"context"

	tea "charm.land/bubbletea/v2"
)

// Finished is the message of work done off the interface's goroutine. The model
// calls it, so it may touch the session.
type Finished func()

// Job keeps the result of slow work for the latest key that was asked for. One
// run is under way at a time, and the old result stays until the new one is in.
type Job[K comparable, V any] struct {
	// Key, Value and Err are those of the last run to finish, if Done.
	Key   K
	Value V
	Err   error
	Done  bool

	running K
	cancel  context.CancelFunc
}

// Want starts the work, unless its result is there or other work is under way.
// work runs on another goroutine and must not touch the session's state.
func (j *Job[K, V]) Want(s *Session, key K, work func(context.Context) (V, error)) {
	if j.cancel != nil || j.Has(key) {
		return
	}
	ctx, cancel := context.WithCancel(s.ctx)
	j.running = key
	j.cancel = cancel
	s.Start(func() tea.Msg {
		value, err := work(ctx)
		return Finished(func() {
			if ctx.Err() == nil {
				j.Key = key
				j.Value, j.Err = value, err
				j.Done = true
			}
			cancel()
			j.cancel = nil
		})
	})
}

// Has reports whether the result is that of a key.
func (j *Job[K, V]) Has(key K) bool { return j.Done && j.Key == key }

// Forget makes the next [Job.Want] do the work again.
func (j *Job[K, V]) Forget() { j.Done = false }

// Cancel stops the work under way.
func (j *Job[K, V]) Cancel() {
	if j.cancel != nil {
		j.cancel()
	}
}

// CancelUnless stops the work under way if its key is no longer of use.
func (j *Job[K, V]) CancelUnless(useful func(K) bool) {
	if !useful(j.running) {
		j.Cancel()
	}
}

// Memo keeps the result of quick work until its key changes.
type Memo[K comparable, V any] struct {
	key   K
	value V
	done  bool
}

// Get returns the result for a key.
func (m *Memo[K, V]) Get(key K, work func() V) V {
	if !m.done || m.key != key {
		m.value = work()
		m.key = key
		m.done = true
	}
	return m.value
}
