// Package spool keeps a capture's datagrams in a temporary file, grouped by
// connection, so that one connection can be read again quickly whether it came
// from a file, a pipe or an interface. Of a payload that lies in a plain file it
// keeps only the place.
package spool

import (
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/tickscope/tickscope/decode"
)

const (
	// chunkBytes trades the memory of 1,000 half-filled chunks against the index's.
	chunkBytes = 16 << 10
	// maxBuffered bounds the half-filled chunks of very many connections.
	maxBuffered = 32 << 20
)

// Spool is safe for one writer and many readers.
type Spool struct {
	mu   sync.RWMutex
	file *os.File
	// originals is nil if every payload is to be copied.
	originals io.ReaderAt
	// limit is the size at which the file wraps around, or 0.
	limit int64
	// written counts all bytes ever written; a chunk's offset is in these terms.
	written  int64
	tracks   map[int]*track
	buffered int
	err      error
}

// track is the datagrams of one connection.
type track struct {
	routes []route
	chunks []chunk
	// tail is the chunk being filled.
	tail      []byte
	lastFrame int64
	// cutShort says that later datagrams came after the file had failed.
	cutShort bool
}

type chunk struct {
	offset    int64
	size      int
	lastFrame int64
}

// New creates the temporary file. Once it holds limit bytes, the oldest
// datagrams make way; 0 means no limit. originals reads the payloads that have
// an offset, and may be nil.
func New(limit int64, originals io.ReaderAt) (*Spool, error) {
	file, err := os.CreateTemp("", "tickscope-*.spool")
	if err != nil {
		return nil, fmt.Errorf("cannot create a temporary file (set TMPDIR to a writable folder): %w", err)
	}
	// Where an open file can be removed, not even a kill leaves it behind.
	_ = os.Remove(file.Name())
	return &Spool{file: file, originals: originals, limit: limit, tracks: map[int]*track{}}, nil
}

// Close removes the file.
func (s *Spool) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.file.Close()
	_ = os.Remove(s.file.Name())
	return err
}

// Add appends a connection's next datagram. After a failure it keeps none, and
// a cursor that reaches the first of those returns the failure.
func (s *Spool) Add(conn int, dir decode.Direction, datagram *decode.Datagram) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tracks[conn]
	if t == nil {
		t = &track{}
		s.tracks[conn] = t
	}
	if s.err != nil {
		t.cutShort = true
		return
	}
	before := len(t.tail)
	t.tail = appendDatagram(t.tail, t.routeOf(dir, datagram), datagram, s.originals != nil)
	t.lastFrame = datagram.Frame
	s.buffered += len(t.tail) - before
	if len(t.tail) >= chunkBytes {
		s.flush(t)
	}
	if s.buffered > maxBuffered {
		for _, t := range s.tracks {
			s.flush(t)
			if s.err == nil {
				t.tail = nil
			}
		}
	}
}

// Forget drops a connection that nobody will ask for.
func (s *Spool) Forget(conn int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.tracks[conn]; t != nil {
		s.buffered -= len(t.tail)
		delete(s.tracks, conn)
	}
}

// Err returns why later datagrams were not kept, or nil.
func (s *Spool) Err() error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.err
}

// Wrapped reports whether the limit has pushed out any datagrams.
func (s *Spool) Wrapped() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.oldestKept() > 0
}

func (s *Spool) flush(t *track) {
	if len(t.tail) == 0 || s.err != nil {
		return
	}
	if s.limit > 0 && s.position(s.written)+int64(len(t.tail)) > s.limit {
		s.written += s.limit - s.position(s.written)
	}
	if _, err := s.file.WriteAt(t.tail, s.position(s.written)); err != nil {
		s.err = fmt.Errorf("later packets cannot be opened, since the temporary file cannot grow (set TMPDIR to a larger disk): %w", err)
		return
	}
	t.chunks = append(t.chunks, chunk{offset: s.written, size: len(t.tail), lastFrame: t.lastFrame})
	s.written += int64(len(t.tail))
	s.buffered -= len(t.tail)
	t.tail = t.tail[:0]
	if t.chunks[0].offset < s.oldestKept() {
		t.chunks = slices.DeleteFunc(t.chunks, func(c chunk) bool { return c.offset < s.oldestKept() })
	}
}

func (s *Spool) position(offset int64) int64 {
	if s.limit == 0 {
		return offset
	}
	return offset % s.limit
}

// oldestKept returns the offset below which chunks have been overwritten.
func (s *Spool) oldestKept() int64 {
	if s.limit == 0 {
		return 0
	}
	return s.written - s.limit
}
