package capture

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/term"

	"github.com/tickscope/tickscope/internal/capture/container"
)

// ErrNotCapture is wrapped by the error for content that is neither pcap nor
// pcapng. Telling so takes only the first four bytes.
var ErrNotCapture = container.ErrNotCapture

var errClosed = errors.New("the reader is closed")

// input is one file of a capture, not yet opened.
type input struct {
	name string
	// size is negative for a stream, which can be read only once and may block.
	size int64
	open func() (io.ReadCloser, error)
	// path is empty unless it is a file that can be opened again.
	path string
}

func inputAt(path string) (input, error) {
	if path == "-" {
		if term.IsTerminal(int(os.Stdin.Fd())) {
			return input{}, errors.New("standard input is a terminal; pipe a capture in, as with `tcpdump -U -w - udp | tickscope -`")
		}
		return inputFrom("standard input", os.Stdin), nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return input{}, openError(path, err)
	}
	if info.IsDir() {
		return input{}, fmt.Errorf("%s is a directory; name the capture files in it", path)
	}
	in := input{name: path, size: sizeOf(info), open: func() (io.ReadCloser, error) { return os.Open(path) }}
	if in.size >= 0 {
		in.path = path
	}
	return in, nil
}

func inputFrom(name string, r io.Reader) input {
	in := input{name: name, size: -1, open: func() (io.ReadCloser, error) { return io.NopCloser(r), nil }}
	switch r := r.(type) {
	case *os.File:
		if info, err := r.Stat(); err == nil {
			in.size = sizeOf(info)
		}
	case interface {
		io.Seeker
		Len() int
	}:
		in.size = int64(r.Len())
	}
	return in
}

func sizeOf(info fs.FileInfo) int64 {
	if info.Mode().IsRegular() {
		return info.Size()
	}
	return -1
}

// check reads a file's header, so that a bad name late in a list does not wait
// for the files before it.
func (in input) check() error {
	file, err := in.open()
	if err == nil {
		defer file.Close()
		_, err = container.Open(file)
	}
	if err != nil {
		return openError(in.name, err)
	}
	return nil
}

func openError(name string, err error) error {
	var limit container.LimitError
	var system *fs.PathError
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: %w; check the path", name, fs.ErrNotExist)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%s: %w; make it readable with chmod or chown (tcpdump writes files as root or as its own user)", name, fs.ErrPermission)
	case errors.As(err, &system):
		return fmt.Errorf("%s cannot be read: %w; check the path and the disk", name, system.Err)
	case errors.Is(err, container.ErrEmpty):
		return fmt.Errorf("%s is %w; check that the capturing tool ran, and was stopped before the file was copied", name, err)
	case errors.Is(err, ErrNotCapture) && strings.EqualFold(filepath.Ext(name), ".etl"):
		return fmt.Errorf("%s: %w: it is a Windows event trace, so convert it with `pktmon etl2pcap %[1]s`, or with etl2pcapng if `netsh trace` wrote it", name, ErrNotCapture)
	case errors.Is(err, ErrNotCapture), errors.As(err, &limit):
		return fmt.Errorf("%s: %w", name, err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s is cut short inside its header; copy or capture it again", name)
	}
	return fmt.Errorf("%s has a damaged header (%w); copy or capture it again", name, err)
}

// byteSource counts the bytes read from an input, and stops at Close.
type byteSource struct {
	r      io.Reader
	read   *atomic.Int64
	closed <-chan struct{}
	// buffer is set for a stream. Nothing portable interrupts a read of one, so
	// a goroutine reads into this buffer and can be left behind.
	buffer []byte
	// err is the first error, which every later read repeats.
	err error
}

func (s *byteSource) Read(p []byte) (n int, err error) {
	switch {
	case s.err != nil:
	case s.buffer == nil:
		n, s.err = s.r.Read(p)
	default:
		n, s.err = s.readStream(p)
	}
	s.read.Add(int64(n))
	return n, s.err
}

func (s *byteSource) readStream(p []byte) (int, error) {
	var n int
	var err error
	buffer, done := s.buffer[:min(len(p), len(s.buffer))], make(chan struct{})
	go func() {
		defer close(done)
		n, err = s.r.Read(buffer)
	}()
	select {
	case <-done:
		return copy(p, buffer[:n]), err
	case <-s.closed:
		return 0, errClosed
	}
}
