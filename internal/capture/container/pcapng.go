package container

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
)

const (
	pcapngMagic    = "\n\r\r\n"
	byteOrderMagic = 0x1a2b3c4d

	blockSection        = 0x0a0d0d0a
	blockInterface      = 1
	blockObsoletePacket = 2
	blockSimplePacket   = 3
	blockStatistics     = 5
	blockEnhancedPacket = 6
	blockSecrets        = 10

	// A block is its type and length, a body, and the length again.
	blockHeader  = 8
	blockTrailer = 4

	optionResolution = 9
	optionOffset     = 14

	maxInterfaces = 4096
	// maxSkippedBlock bounds the blocks that are passed over, as Wireshark does.
	maxSkippedBlock = 128 << 20
)

// fixedSize is the size without data or options of each block that is read.
func fixedSize(kind uint32) (size uint32, read bool) {
	switch kind {
	case blockEnhancedPacket, blockObsoletePacket:
		return 32, true
	case blockSimplePacket:
		return 16, true
	case blockSection:
		return 28, true
	case blockInterface:
		return 20, true
	case blockStatistics:
		return 24, true
	}
	return blockHeader + blockTrailer, false
}

// takesFrameNumber lists the custom, journal and system call blocks.
func takesFrameNumber(kind uint32) bool {
	switch kind {
	case 0xbad, 0x40000bad, 9, 0x204, 0x216, 0x221:
		return true
	}
	return false
}

type pcapngFile struct {
	reader *pcapgo.NgReader
	blocks *blockFilter
}

func openPcapng(in *bufio.Reader, file *File) (*pcapngFile, error) {
	blocks := &blockFilter{in: in, file: file}
	reader, err := pcapgo.NewNgReader(blocks, pcapgo.NgReaderOptions{WantMixedLinkType: true})
	return &pcapngFile{reader, blocks}, cmp.Or(blocks.err, err)
}

func (f *pcapngFile) next(frame *Frame) error {
	data, info, err := f.reader.ZeroCopyReadPacketData()
	if err != nil {
		return cmp.Or(f.blocks.err, err)
	}
	link, _ := info.AncillaryData[0].(layers.LinkType)
	*frame = Frame{Data: data, Length: max(info.Length, len(data)), Time: info.Timestamp, Link: link}
	return nil
}

// blockFilter hands pcapgo one checked block at a time, less the blocks and
// options that pcapgo would hoard, allocate for or stumble over.
type blockFilter struct {
	in         *bufio.Reader
	file       *File
	order      binary.ByteOrder
	interfaces []ngInterface
	pending    []byte
	// err is kept because pcapgo takes a cut between its reads for a clean end.
	err error
}

type ngInterface struct {
	snapLength uint32
	// ticksPerSecond is set where pcapgo would misread the resolution: powers
	// of two, and whole seconds. Timestamps are then rewritten as nanoseconds.
	ticksPerSecond uint64
	drops          drops
}

func (f *blockFilter) Read(p []byte) (int, error) {
	for len(f.pending) == 0 {
		if f.err = f.nextBlock(); f.err != nil {
			return 0, f.err
		}
	}
	n := copy(p, f.pending)
	f.pending = f.pending[n:]
	return n, nil
}

func (f *blockFilter) nextBlock() error {
	header, err := peek(f.in, blockHeader+blockTrailer)
	if err != nil {
		return err
	}
	if string(header[:4]) == pcapngMagic {
		switch {
		case binary.LittleEndian.Uint32(header[blockHeader:]) == byteOrderMagic:
			f.order = binary.LittleEndian
		case binary.BigEndian.Uint32(header[blockHeader:]) == byteOrderMagic:
			f.order = binary.BigEndian
		default:
			return errors.New("a section header has no byte order mark")
		}
	}
	kind, size := f.order.Uint32(header), f.order.Uint32(header[4:])
	least, read := fixedSize(kind)
	switch {
	case size < least:
		return fmt.Errorf("a block claims only %d bytes", size)
	case size > maxSkippedBlock, read && size > maxRecord:
		return tooLarge(size)
	case !read:
		return f.skip(kind, size)
	}
	block, err := peek(f.in, int(padded(size)))
	if err != nil {
		return err
	}
	if err := f.checkTrailer(block[len(block)-blockTrailer:], size); err != nil {
		return err
	}
	// The bytes stay in the buffer until the next block is asked for.
	_, _ = f.in.Discard(len(block))
	keep, err := f.mend(kind, block[:len(block)-blockTrailer])
	if keep > 0 {
		f.pending = block[:keep+blockTrailer]
		f.order.PutUint32(block[4:], uint32(len(f.pending)))
	}
	return err
}

func (f *blockFilter) skip(kind, size uint32) error {
	left := int(padded(size)) - blockTrailer
	if kind == blockSecrets {
		read, err := f.readSecrets(left)
		if err != nil {
			return cutShort(err)
		}
		left -= read
	}
	if _, err := f.in.Discard(left); err != nil {
		return cutShort(err)
	}
	trailer, err := f.in.Peek(blockTrailer)
	if err != nil {
		return cutShort(err)
	}
	if err := f.checkTrailer(trailer, size); err != nil {
		return err
	}
	if takesFrameNumber(kind) {
		f.file.NonPackets++
	}
	_, err = f.in.Discard(blockTrailer)
	return err
}

// readSecrets keeps the TLS key log of a Decryption Secrets Block, which has size
// bytes before its trailer. It returns how many of those it has read.
func (f *blockFilter) readSecrets(size int) (read int, err error) {
	const header, tlsKeyLog = blockHeader + 8, 0x544c534b
	if size < header {
		return 0, nil
	}
	start, err := peek(f.in, header)
	if err != nil {
		return 0, err
	}
	kind, length := f.order.Uint32(start[blockHeader:]), int64(f.order.Uint32(start[blockHeader+4:]))
	if kind != tlsKeyLog || length > int64(size-header) || len(f.file.KeyLog) > maxSkippedBlock {
		return 0, nil
	}
	_, _ = f.in.Discard(header) // It has been peeked at.
	text, err := io.ReadAll(io.LimitReader(f.in, length))
	f.file.KeyLog = append(append(f.file.KeyLog, text...), '\n')
	return header + len(text), err
}

func (f *blockFilter) checkTrailer(trailer []byte, size uint32) error {
	if again := f.order.Uint32(trailer); padded(again) != padded(size) {
		return fmt.Errorf("a block starts with the length %d and ends with %d", size, again)
	}
	return nil
}
