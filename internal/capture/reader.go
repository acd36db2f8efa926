// Package capture turns files, pipes and network interfaces into UDP
// datagrams, and writes datagrams to files. It and its subpackages are the only
// importers of gopacket.
package capture

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/capture/container"
	"github.com/tickscope/tickscope/internal/text/words"
)

// streamBuffer is the capacity of a Linux pipe.
const streamBuffer = 64 << 10

// Reader yields the datagrams of capture files. One goroutine calls Next; every
// other method is safe from any goroutine.
type Reader struct {
	// OnKeyLog, if set before the first Next, is given the TLS secrets that a file holds.
	OnKeyLog func(text []byte)

	tally
	// all are the files of the capture. The first of inputs is being read, and
	// before is the size of those ahead of it.
	all, inputs []input
	before      int64
	// placing says that datagrams are to get offsets.
	placing bool
	file    *container.File
	source  *byteSource
	frame   container.Frame
	// nonPackets is how many of the file's NonPackets have been numbered.
	nonPackets int64
	// newFile is set until a file's first timestamp is compared with the last.
	newFile bool
	err     error
	// peeked is the datagram that Next gives first, or nil.
	peeked *decode.Datagram

	read  atomic.Int64
	total int64

	closeMu sync.Mutex
	closer  io.Closer
	closing atomic.Bool
	closed  chan struct{}
}

// Open reads the files as one capture, in the order given; "-" is standard
// input. It checks every file first, and waits for the header if the first is a
// pipe.
func Open(paths ...string) (*Reader, error) {
	if len(paths) == 0 {
		return nil, errors.New("no capture to read; name a file, or - for standard input")
	}
	inputs := make([]input, len(paths))
	for i, path := range paths {
		in, err := inputAt(path)
		if err == nil && len(paths) > 1 && path != "-" && in.size >= 0 {
			err = in.check()
		}
		if err != nil {
			return nil, err
		}
		inputs[i] = in
	}
	return newReader(inputs)
}

// NewReader reads a capture from r, which it does not close. Messages call it name.
func NewReader(name string, r io.Reader) (*Reader, error) {
	return newReader([]input{inputFrom(name, r)})
}

func newReader(inputs []input) (*Reader, error) {
	r := &Reader{all: inputs, inputs: inputs, closed: make(chan struct{})}
	r.name = inputs[0].name
	if len(inputs) > 1 {
		r.name = "the capture"
	}
	for _, in := range inputs {
		if in.size < 0 {
			r.total = 0
			break
		}
		r.total += in.size
	}
	if err := r.openFile(); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Reader) openFile() error {
	in := r.inputs[0]
	opened, err := in.open()
	if err != nil {
		return openError(in.name, err)
	}
	r.hold(opened)
	r.source = &byteSource{r: opened, read: &r.read, closed: r.closed}
	if in.size < 0 {
		r.source.buffer = make([]byte, streamBuffer)
	}
	if r.file, err = container.Open(r.source); err != nil {
		r.hold(nil)
		return openError(in.name, err)
	}
	r.nonPackets = 0
	return nil
}

// hold closes the open file, and keeps next in its place for Close.
func (r *Reader) hold(next io.Closer) {
	r.closeMu.Lock()
	defer r.closeMu.Unlock()
	if r.closer != nil {
		_ = r.closer.Close() // only read from
	}
	r.closer = next
}

// Peek reads as far as the first datagram and keeps it for Next, so that
// [Reader.Start] is known. Call it at most once, before the first Next.
func (r *Reader) Peek() error {
	first := new(decode.Datagram)
	err := r.Next(first)
	if err == nil {
		r.peeked = first
	}
	return err
}

// Next fills datagram, whose payload is valid until the next call. It returns
// [io.EOF] at the end and after Close. Damage ends a file early with a warning,
// not an error.
func (r *Reader) Next(datagram *decode.Datagram) error {
	if r.peeked != nil {
		*datagram = *r.peeked
		r.peeked = nil
		return nil
	}
	for r.err == nil && !r.closing.Load() {
		err := r.file.Next(&r.frame)
		if len(r.file.KeyLog) > 0 && r.OnKeyLog != nil {
			r.OnKeyLog(r.file.KeyLog)
		}
		r.file.KeyLog = nil
		if skipped := r.file.NonPackets - r.nonPackets; skipped > 0 {
			r.nonPackets += skipped
			r.addNonPackets(skipped)
		}
		if err != nil {
			r.err = r.endFile(err)
			continue
		}
		if r.newFile && !r.frame.Time.IsZero() {
			r.checkFileOrder()
		}
		r.frame.Offset = r.place(&r.frame)
		if r.add(&r.frame, datagram) {
			return nil
		}
	}
	if r.closing.Load() {
		r.hold(nil)
		return io.EOF
	}
	return r.err
}

// endFile explains why a file ended and opens the next, if there is one.
func (r *Reader) endFile(cause error) error {
	r.hold(nil)
	if r.closing.Load() {
		return io.EOF
	}
	name, frames := r.inputs[0].name, r.Stats().Frames
	var limit container.LimitError
	switch {
	case r.source.err != nil && !errors.Is(r.source.err, io.EOF) && errors.Is(cause, r.source.err):
		return fmt.Errorf("%s cannot be read past frame %d: %w", name, frames, cause)
	case errors.Is(cause, io.EOF):
	case errors.Is(cause, io.ErrUnexpectedEOF):
		r.warn("%s is cut short after frame %d; everything before the cut was read. Stop the capturing tool before you copy its file.", name, frames)
	case errors.As(cause, &limit):
		r.warn("%s was read only as far as frame %d: %v.", name, frames, cause)
	default:
		r.warn("%s is damaged after frame %d (%v); everything before that was read. Copy it again, or try pcapfix on it.", name, frames, cause)
	}
	if dropped := r.file.Dropped; dropped > 0 {
		r.warn("%s says that the capturing tool missed %s, which the network did not lose. Capture with a larger buffer (-B) or a narrower filter.", name, words.Count(dropped, "packet"))
	}
	if len(r.inputs) == 1 {
		return r.finish()
	}
	r.before += max(r.inputs[0].size, 0)
	r.inputs, r.newFile = r.inputs[1:], true
	return r.openFile()
}

// checkFileOrder catches a shell's sorting of x.pcap10 before x.pcap2.
func (r *Reader) checkFileOrder() {
	r.newFile = false
	if early := r.last.Sub(r.frame.Time); early > time.Second {
		r.warn("%s starts %v before the file ahead of it ends. Name the files oldest first, or merge them with mergecap.", r.inputs[0].name, early.Round(time.Second))
	}
}

// Progress returns the bytes read, before decompression, and their total, which
// is zero if unknown.
func (r *Reader) Progress() (read, total int64) {
	read = r.read.Load()
	if r.total > 0 {
		read = min(read, r.total) // the file may be growing
	}
	return read, r.total
}

// Close releases the file and makes Next return [io.EOF], even if it is waiting
// on a pipe.
func (r *Reader) Close() error {
	if !r.closing.Swap(true) {
		close(r.closed)
		r.hold(nil)
	}
	return nil
}
