package capture

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/outfile"
)

// Format is a file format that can be written. Both keep nanoseconds.
type Format uint8

// The formats.
const (
	Pcapng Format = iota
	Pcap
)

// snapLength is tcpdump's, which no frame written here exceeds.
const snapLength = 262144

var epoch = time.Unix(0, 0).UTC()

// FormatFor returns [Pcap] for a name ending in .pcap or .cap, compressed or not,
// and else [Pcapng]. It fails for a name that promises neither.
func FormatFor(path string) (Format, error) {
	if outfile.Format(path) == "pcap" {
		return Pcap, nil
	}
	return Pcapng, outfile.Check(path, "pcapng", "pcap")
}

// Writer writes datagrams as Ethernet frames. The same datagrams always give
// the same bytes.
type Writer struct {
	file    *frameWriter
	builder frameBuilder
}

// NewWriter starts a capture file on w. Call Flush at the end.
func NewWriter(w io.Writer, format Format) (*Writer, error) {
	file, err := newFrameWriter(w, format, layers.LinkTypeEthernet)
	if err != nil {
		return nil, err
	}
	return &Writer{file: file}, nil
}

// Write adds one frame, made from the datagram's time, addresses and payload. A
// Length beyond the payload is written as a frame cut by the snap length.
func (w *Writer) Write(datagram *decode.Datagram) error { return w.WriteCommented(datagram, nil) }

// WriteCommented is like Write, and gives the frame comments if the format has a
// place for them. Each must be shorter than 64 KiB.
func (w *Writer) WriteCommented(datagram *decode.Datagram, comments []string) error {
	data, length, err := w.builder.build(datagram)
	if err != nil {
		return err
	}
	return w.file.write(datagram.Time, data, length, comments...)
}

// Flush passes on everything written so far.
func (w *Writer) Flush() error { return w.file.flush() }

// frameWriter hides the difference between the formats.
type frameWriter struct {
	packet func(gopacket.CaptureInfo, []byte, pcapgo.NgPacketOptions) error
	flush  func() error
	// statistics is nil for pcap, which has no place for them.
	statistics func(int, pcapgo.NgInterfaceStatistics) error
}

func newFrameWriter(w io.Writer, format Format, link layers.LinkType) (*frameWriter, error) {
	buffered := bufio.NewWriterSize(w, 64<<10)
	switch format {
	case Pcap:
		file := pcapgo.NewWriterNanos(buffered)
		packet := func(info gopacket.CaptureInfo, data []byte, _ pcapgo.NgPacketOptions) error {
			return file.WritePacket(info, data)
		}
		return &frameWriter{packet: packet, flush: buffered.Flush}, file.WriteFileHeader(snapLength, link)
	case Pcapng:
		// pcapgo adopts a buffer that is large enough, so one flush does.
		file, err := pcapgo.NewNgWriterInterface(buffered,
			pcapgo.NgInterface{LinkType: link, SnapLength: snapLength, TimestampResolution: 9},
			pcapgo.NgWriterOptions{SectionInfo: pcapgo.NgSectionInfo{Application: "tickscope"}})
		if err != nil {
			return nil, err
		}
		return &frameWriter{packet: file.WritePacketWithOptions, flush: file.Flush, statistics: file.WriteInterfaceStats}, nil
	}
	return nil, fmt.Errorf("capture format %d is unknown", format)
}

func (w *frameWriter) write(at time.Time, data []byte, length int, comments ...string) error {
	if at.IsZero() {
		at = epoch // pcapgo would take the wall clock
	}
	if !plausible(at) {
		return fmt.Errorf("the time %s does not fit a capture file, which runs from 1970 to 2106", at.UTC().Format(time.RFC3339))
	}
	return w.packet(gopacket.CaptureInfo{Timestamp: at, CaptureLength: len(data), Length: length}, data, pcapgo.NgPacketOptions{Comments: comments})
}

// plausible reports whether pcap can hold a time. Any other is absent or damaged.
func plausible(at time.Time) bool { return uint64(at.Unix()) <= math.MaxUint32 }
