// Package container reads the frames out of pcap and pcapng files, compressed
// or not. It checks every length before it trusts it.
package container

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gopacket/gopacket/layers"
)

// maxRecord bounds a record that must be held whole. It is four times the
// largest snap length of tcpdump and Wireshark.
const maxRecord = 1 << 20

// ErrNotCapture means that the content is neither pcap nor pcapng.
var ErrNotCapture = errors.New("not a pcap or pcapng capture")

// ErrEmpty means that there is no content at all.
var ErrEmpty = errors.New("empty")

// Frame is one captured packet.
type Frame struct {
	// Data is valid until the next frame is read.
	Data []byte
	// Length is the size before the snap length was applied.
	Length int
	// Time is zero if the file gives none.
	Time time.Time
	Link layers.LinkType
	// Offset is where Data lies in the file, or 0 if the file is compressed.
	Offset int64
}

// File is an open capture.
type File struct {
	format interface{ next(*Frame) error }
	in     *bufio.Reader
	// plain counts the bytes that in has taken from the file. It is nil if they are compressed.
	plain *countingReader
	// NonPackets counts the blocks read so far that are not packets but take a
	// frame number in Wireshark.
	NonPackets int64
	// Dropped is the number of packets that the capturing tool says it missed.
	Dropped uint64
	// KeyLog holds the TLS secrets read so far, until the caller takes them.
	KeyLog []byte
}

// Open tells the compression and the format by content and reads the header.
func Open(r io.Reader) (*File, error) {
	in, plain, err := decompress(r)
	if err != nil {
		return nil, err
	}
	magic, err := in.Peek(4)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case len(magic) == 0:
		return nil, ErrEmpty
	}
	file := &File{in: in, plain: plain}
	if variant, ok := pcapVariants[string(magic)]; ok {
		file.format, err = openPcap(in, variant, file)
	} else if string(magic) == pcapngMagic {
		file.format, err = openPcapng(in, file)
	} else {
		err = notCapture(in)
	}
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Next reads a frame. It returns [io.EOF] at a clean end and
// [io.ErrUnexpectedEOF] if the file stops inside a record.
func (f *File) Next(frame *Frame) error { return f.format.next(frame) }

// offsetBack returns the offset of a byte that lies some way before the next to be read.
func (f *File) offsetBack(distance int) int64 {
	if f.plain == nil {
		return 0
	}
	return f.plain.n - int64(f.in.Buffered()+distance)
}

// peek returns the next n bytes, which may be patched in place.
func peek(in *bufio.Reader, n int) ([]byte, error) {
	data, err := in.Peek(n)
	if err != nil && len(data) > 0 {
		err = cutShort(err)
	}
	return data, err
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func tooLarge(size uint32) error {
	return fmt.Errorf("a record claims %d bytes, and the limit is %d", size, maxRecord)
}

const convertIt = "convert it with `editcap -F pcapng IN OUT`"

// lookalikes are the files that users bring in place of a capture.
var lookalikes = []struct{ magic, advice string }{
	{"\xfd7zXZ", "it is xz-compressed, so pipe it through `xz -dc`"},
	{"BZh", "it is bzip2-compressed, so pipe it through `bzip2 -dc`"},
	{"PK\x03\x04", "it is a zip archive, so unpack it first"},
	{"7z\xbc\xaf", "it is a 7-Zip archive, so unpack it first"},
	{"snoop\x00", "it is a snoop capture, so " + convertIt},
	{"GMBU", "it is a Network Monitor capture, so " + convertIt},
	{"version https://git-lfs", "it is a Git LFS pointer, so run `git lfs pull`"},
}

func notCapture(in *bufio.Reader) error {
	head, _ := in.Peek(in.Buffered())
	for _, other := range lookalikes {
		if bytes.HasPrefix(head, []byte(other.magic)) {
			return fmt.Errorf("%w: %s", ErrNotCapture, other.advice)
		}
	}
	return fmt.Errorf("%w; record one with `tcpdump -w FILE udp`, or save it from Wireshark as pcapng", ErrNotCapture)
}
