package capture

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"

	"github.com/tickscope/tickscope/internal/outfile"
)

// A record reaches the file within recordDelay, or sooner once recordBatch
// bytes wait. A system call for each would cost packets at full rate.
const (
	recordDelay = 50 * time.Millisecond
	recordBatch = 64 << 10
)

// Recorder saves the frames of one [Sniffer] or [Tap] as they come. It writes
// only whole records, so the file stays readable if the process is killed.
// Close it after the source has ended.
type Recorder struct {
	name   string
	out    io.Writer
	format Format
	// file is set if the recorder created out, and so may trim and close it.
	file *os.File
	// isNew says that there was no file of that name before.
	isNew bool

	mu      sync.Mutex
	frames  *frameWriter
	pending bytes.Buffer
	timer   *time.Timer
	written int64
	closed  bool
	err     error
}

// CreateRecorder records to a file, in the format that its name suggests. An
// existing file is kept as it is until the recording begins.
func CreateRecorder(path string) (*Recorder, error) {
	format, err := FormatFor(path)
	if err != nil {
		return nil, err
	}
	if outfile.IsCompressed(path) {
		return nil, fmt.Errorf("cannot record to %s: a recording is not compressed, so that it stays readable if it is interrupted; compress it afterwards", path)
	}
	_, statErr := os.Lstat(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return nil, fmt.Errorf("cannot record to %s: %w; choose a file in a folder that you can write to", path, withoutPath(err))
	}
	r := NewRecorder(path, file, format)
	r.file, r.isNew = file, errors.Is(statErr, fs.ErrNotExist)
	return r, nil
}

// NewRecorder records to w, which it does not close. Messages call it name.
func NewRecorder(name string, w io.Writer, format Format) *Recorder {
	return &Recorder{name: name, out: w, format: format}
}

// begin writes the file header, which has to wait for the source's link type.
func (r *Recorder) begin(link layers.LinkType) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.frames != nil || r.closed {
		return fmt.Errorf("the recording %s is already in use", r.name)
	}
	r.writeHeader(link)
	return r.err
}

// Abandon undoes CreateRecorder, for a source that failed to start.
func (r *Recorder) Abandon() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed = true; r.file == nil {
		return
	}
	_ = r.file.Close()
	if r.isNew {
		_ = os.Remove(r.name)
	}
}

func (r *Recorder) writeHeader(link layers.LinkType) {
	if r.file != nil {
		// A pipe or a device has nothing to cut, and says so.
		_ = r.file.Truncate(0)
	}
	if r.frames, r.err = newFrameWriter(&r.pending, r.format, link); r.err == nil {
		r.flush()
	}
}

func (r *Recorder) record(at time.Time, data []byte, length int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err != nil {
		return r.err
	}
	if r.closed {
		return fmt.Errorf("the recording %s is closed", r.name)
	}
	if err := r.frames.write(at, data, length); err != nil {
		return err
	}
	if r.pending.Len() >= recordBatch {
		r.flush()
	} else if r.timer == nil {
		r.timer = time.AfterFunc(recordDelay, r.flushOnTime)
	}
	return r.err
}

// recordDrops notes how many packets the source has missed in all. Close returns any error.
func (r *Recorder) recordDrops(drops int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err != nil || r.closed || r.frames.statistics == nil {
		return
	}
	r.err = r.frames.statistics(0, pcapgo.NgInterfaceStatistics{
		LastUpdate: time.Now(), PacketsDropped: uint64(drops), PacketsReceived: pcapgo.NgNoValue64,
	})
	r.flush()
}

func (r *Recorder) flushOnTime() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timer = nil
	r.flush()
}

func (r *Recorder) flush() {
	if r.err == nil {
		r.err = r.frames.flush()
	}
	if r.err != nil || r.pending.Len() == 0 {
		return
	}
	n, err := r.pending.WriteTo(r.out)
	if err == nil {
		r.written += n
		return
	}
	r.err = r.writeError(err)
	if r.file != nil && n > 0 {
		// Best effort: a reader also copes with half a record at the end.
		_ = r.file.Truncate(r.written)
	}
}

func (r *Recorder) writeError(err error) error {
	if errors.Is(err, errDiskFull) {
		return fmt.Errorf("cannot record to %s: the disk is full (%w); what was recorded so far is readable. Free some space or record elsewhere", r.name, withoutPath(err))
	}
	// The cause is not wrapped: a broken pipe would pass for the quiet end of standard output.
	return fmt.Errorf("cannot record to %s: %s; what was recorded so far is readable", r.name, withoutPath(err).Error())
}

// failure returns the error that stopped the recording, if any.
func (r *Recorder) failure() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// Close writes what is left, and returns the first error of the recording.
func (r *Recorder) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return r.err
	}
	r.closed = true
	if r.frames == nil {
		r.writeHeader(layers.LinkTypeEthernet)
	}
	r.flush()
	if r.file != nil {
		if err := r.file.Close(); err != nil && r.err == nil {
			r.err = r.writeError(err)
		}
	}
	return r.err
}

// withoutPath drops the operation and path, for a message that gives its own.
func withoutPath(err error) error {
	if system, ok := errors.AsType[*fs.PathError](err); ok {
		return system.Err
	}
	return err
}
