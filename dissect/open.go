package dissect

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/capture"
)

// Capture is a [Source] that reads capture files.
type Capture struct {
	reader *capture.Reader
}

// Open reads pcap or pcapng files, compressed or not, as one capture. "-" is
// standard input.
func Open(paths ...string) (*Capture, error) {
	reader, err := capture.Open(paths...)
	if err != nil {
		return nil, err
	}
	return &Capture{reader}, nil
}

// Next implements [Source]. Damage ends a file early with a warning, not an error.
func (c *Capture) Next(datagram *decode.Datagram) error { return c.reader.Next(datagram) }

// Start returns the time of the first frame, once that has been read.
func (c *Capture) Start() time.Time { return c.reader.Start() }

// Warnings says what could not be read, once the end has been reached.
func (c *Capture) Warnings() []string { return c.reader.Warnings() }

// Close releases the files, and ends a Next that is waiting on a pipe.
func (c *Capture) Close() error { return c.reader.Close() }
