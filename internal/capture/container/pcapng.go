package container

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"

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

	// A block is its type and length, a body, and the length again.
	blockHeader  = 8
	blockTrailer = 4

	optionResolution = 9
	optionOffset     = 14
	optionDropped    = 5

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

type pcapngFile struct{ reader *pcapgo.NgReader }

func openPcapng(in *bufio.Reader, file *File) (*pcapngFile, error) {
	reader, err := pcapgo.NewNgReader(&blockFilter{in: in, file: file}, pcapgo.NgReaderOptions{WantMixedLinkType: true})
	return &pcapngFile{reader}, err
}

func (f *pcapngFile) next(frame *Frame) error {
	data, info, err := f.reader.ZeroCopyReadPacketData()
	if err != nil {
		return err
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
}

type ngInterface struct {
	snapLength uint32
	// ticksPerSecond is set where pcapgo would misread the resolution: powers
	// of two, and whole seconds. Timestamps are then rewritten as nanoseconds.
	ticksPerSecond uint64
	dropped        uint64
}

func (f *blockFilter) Read(p []byte) (int, error) {
	for len(f.pending) == 0 {
		if err := f.nextBlock(); err != nil {
			return 0, err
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
	if _, err := f.in.Discard(int(padded(size)) - blockTrailer); err != nil {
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

func (f *blockFilter) checkTrailer(trailer []byte, size uint32) error {
	if again := f.order.Uint32(trailer); padded(again) != padded(size) {
		return fmt.Errorf("a block starts with the length %d and ends with %d", size, again)
	}
	return nil
}

// mend patches a block, given without its trailer, and returns how much of it
// pcapgo is to see.
func (f *blockFilter) mend(kind uint32, block []byte) (keep int, err error) {
	switch kind {
	case blockSection:
		if major := f.order.Uint16(block[12:]); major != 1 {
			return 0, fmt.Errorf("pcapng version %d is unknown", major)
		}
		f.order.PutUint16(block[14:], 0) // 1.2 means 1.0
		f.interfaces = f.interfaces[:0]
		return 24, nil
	case blockInterface:
		return f.mendInterface(block)
	case blockStatistics:
		f.countDrops(block)
		return 0, nil
	}
	return f.mendPacket(kind, block)
}

func (f *blockFilter) mendInterface(block []byte) (keep int, err error) {
	if len(f.interfaces) == maxInterfaces {
		return 0, fmt.Errorf("a section has more than %d interfaces", maxInterfaces)
	}
	added := ngInterface{snapLength: f.order.Uint32(block[12:])}
	f.order.PutUint32(block[12:], min(added.snapLength, maxRecord))
	keep = 16
	for whole := range f.options(block[keep:]) {
		code, value := f.order.Uint16(whole), whole[4:]
		if len(value) == 0 || len(value) > 8 || keep > 64 || code != optionResolution && code != optionOffset {
			continue
		}
		if code == optionResolution {
			exponent, powerOfTwo := value[0]&0x7f, value[0]&0x80 != 0
			if exponent > 63 || !powerOfTwo && exponent > 19 {
				return 0, fmt.Errorf("the timestamp resolution %#x is impossible", value[0])
			}
			if powerOfTwo || exponent == 0 {
				added.ticksPerSecond, value[0] = 1<<exponent, 9
			}
		}
		keep += copy(block[keep:], whole)
	}
	f.interfaces = append(f.interfaces, added)
	return keep, nil
}

func (f *blockFilter) mendPacket(kind uint32, block []byte) (keep int, err error) {
	var id uint32
	switch kind {
	case blockEnhancedPacket:
		id = f.order.Uint32(block[8:])
	case blockObsoletePacket:
		id = uint32(f.order.Uint16(block[8:]))
	}
	if id >= uint32(len(f.interfaces)) {
		return 0, fmt.Errorf("a packet names interface %d, which the file does not describe", id)
	}
	from := &f.interfaces[id]
	var start, captured uint32
	if kind == blockSimplePacket {
		start, captured = 12, f.order.Uint32(block[8:])
		if from.snapLength != 0 {
			captured = min(captured, from.snapLength)
		}
	} else {
		start, captured = 28, f.order.Uint32(block[20:])
		if from.ticksPerSecond != 0 {
			f.toNanoseconds(block[12:], from.ticksPerSecond)
		}
	}
	if captured > uint32(len(block))-start {
		return 0, fmt.Errorf("a packet claims %d bytes in a block of %d", captured, len(block)+blockTrailer)
	}
	return int(start + padded(captured)), nil
}

func (f *blockFilter) toNanoseconds(stamp []byte, ticksPerSecond uint64) {
	ticks := uint64(f.order.Uint32(stamp))<<32 | uint64(f.order.Uint32(stamp[4:]))
	high, low := bits.Mul64(ticks%ticksPerSecond, 1e9)
	fraction, _ := bits.Div64(high, low, ticksPerSecond)
	nanoseconds := ticks/ticksPerSecond*1e9 + fraction
	f.order.PutUint32(stamp, uint32(nanoseconds>>32))
	f.order.PutUint32(stamp[4:], uint32(nanoseconds))
}

// countDrops reads an interface's running total of missed packets.
func (f *blockFilter) countDrops(block []byte) {
	id := f.order.Uint32(block[8:])
	if id >= uint32(len(f.interfaces)) {
		return
	}
	from := &f.interfaces[id]
	for whole := range f.options(block[20:]) {
		if f.order.Uint16(whole) == optionDropped && len(whole) == 4+8 {
			total := max(f.order.Uint64(whole[4:]), from.dropped)
			f.file.Dropped += total - from.dropped
			from.dropped = total
		}
	}
}

// options yields each option with its code, length and padding.
func (f *blockFilter) options(list []byte) func(func([]byte) bool) {
	return func(yield func([]byte) bool) {
		for len(list) >= 4 && f.order.Uint16(list) != 0 {
			size := 4 + int(padded(uint32(f.order.Uint16(list[2:]))))
			if size > len(list) || !yield(list[:size]) {
				return
			}
			list = list[size:]
		}
	}
}

func padded(size uint32) uint32 { return (size + 3) &^ 3 }
