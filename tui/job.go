package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"
)

// finished is the message of work done off the interface's goroutine. Update
// calls it, so it may touch the model.
type finished func()

// job keeps the result of slow work for the latest key that was asked for. One
// run is under way at a time, and the old result stays until the new one is in.
type job[K comparable, V any] struct {
	key   K
	value V
	err   error
	done  bool

	running K
	cancel  context.CancelFunc
}

// want starts the work, unless its result is there or other work is under way.
// work runs on another goroutine and must not touch the model.
func (j *job[K, V]) want(s *session, key K, work func(context.Context) (V, error)) {
	if j.cancel != nil || j.has(key) {
		return
	}
	ctx, cancel := context.WithCancel(s.ctx)
	j.running, j.cancel = key, cancel
	s.start(func() tea.Msg {
		value, err := work(ctx)
		return finished(func() {
			if ctx.Err() == nil {
				j.key, j.value, j.err, j.done = key, value, err, true
			}
			cancel()
			j.cancel = nil
		})
	})
}

// abandon stops the work under way if its key is no longer of use.
func (j *job[K, V]) abandon(useless func(K) bool) {
	if j.cancel != nil && useless(j.running) {
		j.cancel()
	}
}

func (j *job[K, V]) has(key K) bool { return j.done && j.key == key }

// memo keeps the result of quick work until its key changes.
type memo[K comparable, V any] struct {
	key   K
	value V
	done  bool
}

func (m *memo[K, V]) get(key K, work func() V) V {
	if !m.done || m.key != key {
		m.key, m.value, m.done = key, work(), true
	}
	return m.value
}
