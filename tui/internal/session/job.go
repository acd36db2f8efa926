package session

import (
	"context"

	tea "charm.land/bubbletea/v2"
)

// Finished is the message of work done off the interface's goroutine. Update
// calls it, so it may touch the model.
type Finished func()

// Job keeps the result of slow work for the latest key that was asked for. One
// run is under way at a time, and the old result stays until the new one is in.
type Job[K comparable, V any] struct {
	Key   K
	Value V
	Err   error
	Done  bool

	running K
	cancel  context.CancelFunc
}

// Want starts the work, unless its result is there or other work is under way.
// work runs on another goroutine and must not touch the model.
func (j *Job[K, V]) Want(s *Session, key K, work func(context.Context) (V, error)) {
	if j.cancel != nil || j.Has(key) {
		return
	}
	ctx, cancel := context.WithCancel(s.Ctx)
	j.running, j.cancel = key, cancel
	s.Start(func() tea.Msg {
		value, err := work(ctx)
		return Finished(func() {
			if ctx.Err() == nil {
				j.Key, j.Value, j.Err, j.Done = key, value, err, true
			}
			cancel()
			j.cancel = nil
		})
	})
}

// Abandon stops the work under way if its key is no longer of use.
func (j *Job[K, V]) Abandon(useless func(K) bool) {
	if j.cancel != nil && useless(j.running) {
		j.cancel()
	}
}

func (j *Job[K, V]) Has(key K) bool { return j.Done && j.Key == key }

// Memo keeps the result of quick work until its key changes.
type Memo[K comparable, V any] struct {
	key   K
	value V
	done  bool
}

func (m *Memo[K, V]) Get(key K, work func() V) V {
	if !m.done || m.key != key {
		m.key, m.value, m.done = key, work(), true
	}
	return m.value
}
