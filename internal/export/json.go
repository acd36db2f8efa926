package export

import (
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream/world"
)

const (
	chunkWeight = 256 << 10
	// chunkDelay is how long a record waits for its chunk to fill.
	chunkDelay = 20 * time.Millisecond
)

// Writer writes records in one format. It takes them over, so the caller must
// not use them again. An error may come from a later call.
type Writer interface {
	Write(record.Record) error
	// Flush waits until the output has every record so far.
	Flush() error
	// Close flushes, and writes what ends the format. It does not close the output.
	Close() error
}

// framing is the text around the records.
type framing struct {
	// first goes before the first record, and between before each later one.
	first, between, after, last string
}

// chunk is a run of records that one goroutine encodes.
type chunk struct {
	records []record.Record
	text    []byte
}

// jsonWriter encodes chunks on all cores, and writes them in order.
type jsonWriter struct {
	framing
	out io.Writer
	// free limits the chunks under way, which holds back a caller that is faster than the output.
	free chan *chunk

	mu      sync.Mutex
	filling *chunk
	weight  int
	timer   *time.Timer
	// newest is closed once the last chunk sent off is written. It is nil before the first.
	newest chan struct{}

	failure atomic.Pointer[error]
}

// NewJSONLines returns a writer of one JSON object a line.
func NewJSONLines(out io.Writer) Writer { return newJSONWriter(out, framing{after: "\n"}) }

// NewJSON returns a writer of one JSON array, with a record on each line.
func NewJSON(out io.Writer) Writer {
	return newJSONWriter(out, framing{first: "[\n", between: ",\n", last: "\n]\n"})
}

func newJSONWriter(out io.Writer, around framing) *jsonWriter {
	w := &jsonWriter{framing: around, out: out, free: make(chan *chunk, 4*runtime.GOMAXPROCS(0))}
	for range cap(w.free) {
		w.free <- &chunk{}
	}
	return w
}

func (w *jsonWriter) Write(rec record.Record) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.filling == nil {
		w.filling = <-w.free
		w.timer = time.AfterFunc(chunkDelay, func() { _ = w.Flush() }) // The error stays.
	}
	w.filling.records = append(w.filling.records, rec)
	if w.weight += world.Weight(rec); w.weight >= chunkWeight {
		w.sendOff()
	}
	return w.err()
}

func (w *jsonWriter) err() error {
	if failure := w.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (w *jsonWriter) sendOff() {
	c, before, written := w.filling, w.newest, make(chan struct{})
	w.timer.Stop()
	w.filling, w.weight, w.newest = nil, 0, written
	go func() {
		w.encode(c, before == nil)
		if before != nil {
			<-before
		}
		if w.err() == nil {
			if _, err := w.out.Write(c.text); err != nil {
				w.failure.Store(&err)
			}
		}
		w.free <- c
		close(written)
	}()
}

func (w *jsonWriter) encode(c *chunk, isFirst bool) {
	c.text = c.text[:0]
	for i, rec := range c.records {
		before := w.between
		if isFirst && i == 0 {
			before = w.first
		}
		c.text = append(AppendJSON(append(c.text, before...), rec), w.after...)
		world.RecycleWhole(rec)
	}
	clear(c.records)
	c.records = c.records[:0]
}

func (w *jsonWriter) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.filling != nil {
		w.sendOff()
	}
	if w.newest != nil {
		<-w.newest
	}
	return w.err()
}

func (w *jsonWriter) Close() error {
	if err := w.Flush(); err != nil {
		return err
	}
	end := w.last
	if w.newest == nil {
		end = w.first + w.last
	}
	_, err := io.WriteString(w.out, end)
	return err
}
