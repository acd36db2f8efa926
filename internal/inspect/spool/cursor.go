package spool

import (
	"container/heap"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/bytesum"
)

// Cursor reads one connection's datagrams in order.
type Cursor struct {
	// Dir is the direction of the datagram last read.
	Dir decode.Direction

	spool *Spool
	conn  int
	// from is the lowest frame that is still to be read.
	from         int64
	buffer, rest []byte
	routes       []route
	// payload holds the last one that was read from the capture's file.
	payload []byte
}

// Cursor returns a cursor at a connection's first datagram from the given frame on.
func (s *Spool) Cursor(conn int, fromFrame int64) *Cursor {
	return &Cursor{spool: s, conn: conn, from: fromFrame}
}

// Next fills datagram, whose payload is valid until the next call. After
// [io.EOF] it may be called again for what has been added since.
func (c *Cursor) Next(datagram *decode.Datagram) error {
	for {
		if len(c.rest) == 0 {
			if err := c.load(); err != nil {
				return err
			}
		}
		var left place
		c.Dir, left, c.rest = parseDatagram(c.rest, c.routes, datagram)
		if datagram.Frame < c.from {
			continue
		}
		c.from = datagram.Frame + 1
		if datagram.Offset == 0 {
			return nil
		}
		return c.readOriginal(datagram, left)
	}
}

func (c *Cursor) readOriginal(datagram *decode.Datagram, left place) error {
	c.payload = slices.Grow(c.payload[:0], left.size)[:left.size]
	_, err := c.spool.originals.ReadAt(c.payload, datagram.Offset)
	if errors.Is(err, io.EOF) || (err == nil && bytesum.Of(c.payload) != left.checksum) {
		return fmt.Errorf("frame %d has changed in the capture's file since it was read; open the file again", datagram.Frame)
	}
	if err != nil {
		return fmt.Errorf("frame %d cannot be read again: %w", datagram.Frame, err)
	}
	datagram.Payload = slices.Clip(c.payload)
	return nil
}

func (c *Cursor) load() error {
	s := c.spool
	s.mu.RLock()
	defer s.mu.RUnlock()
	t := s.tracks[c.conn]
	if t == nil {
		return io.EOF
	}
	end := io.EOF
	if t.cutShort {
		end = s.err
	}
	if t.lastFrame < c.from {
		return end
	}
	i := sort.Search(len(t.chunks), func(i int) bool {
		return t.chunks[i].lastFrame >= c.from && t.chunks[i].offset >= s.oldestKept()
	})
	switch {
	case i < len(t.chunks):
		c.buffer = slices.Grow(c.buffer[:0], t.chunks[i].size)[:t.chunks[i].size]
		if _, err := s.file.ReadAt(c.buffer, s.position(t.chunks[i].offset)); err != nil {
			return fmt.Errorf("reading the temporary file: %w", err)
		}
	case len(t.tail) > 0:
		c.buffer = append(c.buffer[:0], t.tail...)
	default:
		return end
	}
	c.rest = c.buffer
	c.routes = t.routes
	return nil
}

// Merged reads several connections as one capture, in order of frame.
type Merged struct {
	// Conn and Dir are those of the datagram last read.
	Conn int
	Dir  decode.Direction

	// waiting holds the cursors that must be moved on before the next pick.
	waiting []*head
	heads   heads
}

type head struct {
	conn     int
	cursor   *Cursor
	datagram decode.Datagram
}

type heads []*head

func (h heads) Len() int           { return len(h) }
func (h heads) Less(i, j int) bool { return h[i].datagram.Frame < h[j].datagram.Frame }
func (h heads) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *heads) Push(x any)        { *h = append(*h, x.(*head)) }
func (h *heads) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// Merge returns a reader of the given connections from the given frame on.
func (s *Spool) Merge(conns []int, fromFrame int64) *Merged {
	m := &Merged{}
	for _, conn := range conns {
		m.waiting = append(m.waiting, &head{conn: conn, cursor: s.Cursor(conn, fromFrame)})
	}
	return m
}

// Next fills datagram, whose payload is valid until the next call.
func (m *Merged) Next(datagram *decode.Datagram) error {
	for _, h := range m.waiting {
		err := h.cursor.Next(&h.datagram)
		if errors.Is(err, io.EOF) {
			continue
		}
		if err != nil {
			return err
		}
		heap.Push(&m.heads, h)
	}
	m.waiting = m.waiting[:0]
	if len(m.heads) == 0 {
		return io.EOF
	}
	first := heap.Pop(&m.heads).(*head)
	*datagram = first.datagram
	m.Conn = first.conn
	m.Dir = first.cursor.Dir
	m.waiting = append(m.waiting, first)
	return nil
}
