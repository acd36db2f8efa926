package container

import (
	"io"
	"iter"
	"runtime"
)

// blockReader reads what an [io.WriterTo] writes, one write at a time. lz4's own
// Read waits until the buffer is full, which would hold back a live pipe.
type blockReader struct {
	next  func() ([]byte, error, bool)
	block []byte
	err   error
}

func newBlockReader(source io.WriterTo) *blockReader {
	next, stop := iter.Pull2(func(yield func([]byte, error) bool) {
		w := &yieldWriter{yield: yield}
		if _, err := source.WriteTo(w); err != nil && !w.stopped {
			yield(nil, err)
		}
	})
	r := &blockReader{next: next}
	runtime.AddCleanup(r, func(stop func()) { stop() }, stop)
	return r
}

func (r *blockReader) Read(p []byte) (int, error) {
	for len(r.block) == 0 && r.err == nil {
		var more bool
		if r.block, r.err, more = r.next(); !more {
			r.err = io.EOF
		}
	}
	n := copy(p, r.block)
	r.block = r.block[n:]
	return n, r.err
}

type yieldWriter struct {
	yield   func([]byte, error) bool
	stopped bool
}

func (w *yieldWriter) Write(p []byte) (int, error) {
	if w.stopped = w.stopped || !w.yield(p, nil); w.stopped {
		return 0, io.ErrClosedPipe
	}
	return len(p), nil
}
