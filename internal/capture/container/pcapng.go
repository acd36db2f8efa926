package container

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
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

// pcapngFile reads each block where it lies in the buffer. gopacket's reader
// would copy it twice, refuses some valid files, and trusts damaged lengths.
type pcapngFile struct {
	in         *bufio.Reader
	file       *File
	order      binary.ByteOrder
	interfaces []ngInterface
}

func openPcapng(in *bufio.Reader, file *File) (*pcapngFile, error) {
	f := &pcapngFile{in: in, file: file}
	_, section, err := f.nextBlock()
	if err != nil {
		return nil, err
	}
	return f, f.readSection(section)
}

func (f *pcapngFile) next(frame *Frame) error {
	for {
		kind, block, err := f.nextBlock()
		if err != nil {
			return err
		}
		switch kind {
		case blockEnhancedPacket, blockObsoletePacket, blockSimplePacket:
			return f.readPacket(kind, block, frame)
		case blockSection:
			err = f.readSection(block)
		case blockInterface:
			err = f.readInterface(block)
		case blockStatistics:
			f.countTotalDrops(block)
		}
		if err != nil {
			return err
		}
	}
}

// nextBlock returns a block without its trailer, which is valid until the next
// call. It is nil for the kinds that are passed over.
func (f *pcapngFile) nextBlock() (kind uint32, block []byte, err error) {
	header, err := peek(f.in, blockHeader+blockTrailer)
	if err != nil {
		return 0, nil, err
	}
	if string(header[:4]) == pcapngMagic {
		switch {
		case binary.LittleEndian.Uint32(header[blockHeader:]) == byteOrderMagic:
			f.order = binary.LittleEndian
		case binary.BigEndian.Uint32(header[blockHeader:]) == byteOrderMagic:
			f.order = binary.BigEndian
		default:
			return 0, nil, errors.New("a section header has no byte order mark")
		}
	}
	kind, size := f.order.Uint32(header), f.order.Uint32(header[4:])
	least, read := fixedSize(kind)
	switch {
	case size < least:
		return 0, nil, fmt.Errorf("a block claims only %d bytes", size)
	case size > maxSkippedBlock, read && size > maxRecord:
		return 0, nil, tooLarge(size)
	case !read:
		return kind, nil, f.skip(kind, size)
	}
	block, err = peek(f.in, int(padded(size)))
	if err != nil {
		return 0, nil, err
	}
	if err := f.checkTrailer(block[len(block)-blockTrailer:], size); err != nil {
		return 0, nil, err
	}
	// The bytes stay in the buffer until the next block is asked for.
	_, _ = f.in.Discard(len(block))
	return kind, block[:len(block)-blockTrailer], nil
}

func (f *pcapngFile) skip(kind, size uint32) error {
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
func (f *pcapngFile) readSecrets(size int) (read int, err error) {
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

func (f *pcapngFile) checkTrailer(trailer []byte, size uint32) error {
	if again := f.order.Uint32(trailer); padded(again) != padded(size) {
		return fmt.Errorf("a block starts with the length %d and ends with %d", size, again)
	}
	return nil
}
