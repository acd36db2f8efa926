package container

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"math/bits"
	"time"

	"github.com/gopacket/gopacket/layers"
)

type ngInterface struct {
	link           layers.LinkType
	snapLength     uint32
	ticksPerSecond uint64
	// offset is added to each timestamp, in seconds.
	offset int64
	drops  drops
}

func (f *pcapngFile) readSection(block []byte) error {
	if major := f.order.Uint16(block[12:]); major != 1 {
		return fmt.Errorf("pcapng version %d is unknown", major)
	}
	f.interfaces = f.interfaces[:0]
	return nil
}

func (f *pcapngFile) readInterface(block []byte) error {
	if len(f.interfaces) == maxInterfaces {
		return fmt.Errorf("a section has more than %d interfaces", maxInterfaces)
	}
	added := ngInterface{link: layers.LinkType(f.order.Uint16(block[8:])), snapLength: f.order.Uint32(block[12:]), ticksPerSecond: 1e6}
	for whole := range f.options(block[16:]) {
		code, value := f.order.Uint16(whole), whole[4:]
		switch {
		case code == optionOffset && len(value) == 8:
			added.offset = int64(f.order.Uint64(value))
		case code == optionResolution && len(value) == 4:
			added.ticksPerSecond = ticksPerSecond(value[0])
			if added.ticksPerSecond == 0 {
				return fmt.Errorf("the timestamp resolution %#x is impossible", value[0])
			}
		}
	}
	f.interfaces = append(f.interfaces, added)
	return nil
}

// ticksPerSecond returns 0 for a resolution that 64 bits cannot hold.
func ticksPerSecond(resolution byte) uint64 {
	const powerOfTwo, maxDigits = 0x80, 19
	switch {
	case resolution >= powerOfTwo:
		return 1 << (resolution - powerOfTwo)
	case resolution <= maxDigits:
		return uint64(math.Pow10(int(resolution)))
	}
	return 0
}

func (f *pcapngFile) readPacket(kind uint32, block []byte, frame *Frame) error {
	var id uint32
	switch kind {
	case blockEnhancedPacket:
		id = f.order.Uint32(block[8:])
	case blockObsoletePacket:
		id = uint32(f.order.Uint16(block[8:]))
	}
	if id >= uint32(len(f.interfaces)) {
		return fmt.Errorf("a packet names interface %d, which the file does not describe", id)
	}
	from := &f.interfaces[id]
	var start, captured, length uint32
	if kind == blockSimplePacket {
		start = 12
		length = f.order.Uint32(block[8:])
		captured = min(length, cmp.Or(from.snapLength, length))
		frame.Time = time.Time{}
	} else {
		start = 28
		captured = f.order.Uint32(block[20:])
		length = f.order.Uint32(block[24:])
		frame.Time = from.timeOf(uint64(f.order.Uint32(block[12:]))<<32 | uint64(f.order.Uint32(block[16:])))
	}
	if captured > uint32(len(block))-start {
		return fmt.Errorf("a packet claims %d bytes in a block of %d", captured, len(block)+blockTrailer)
	}
	f.countPacketDrops(from, kind, block, block[start+padded(captured):])
	frame.Data = block[start : start+captured]
	frame.Length = int(max(length, captured))
	frame.Link = from.link
	frame.Offset = f.file.offsetBack(len(block) + blockTrailer - int(start))
	return nil
}

func (i *ngInterface) timeOf(ticks uint64) time.Time {
	high, low := bits.Mul64(ticks%i.ticksPerSecond, 1e9)
	nanoseconds, _ := bits.Div64(high, low, i.ticksPerSecond)
	return time.Unix(int64(ticks/i.ticksPerSecond)+i.offset, int64(nanoseconds)).UTC()
}

// options yields each option with its code, length and padding.
func (f *pcapngFile) options(list []byte) iter.Seq[[]byte] {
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
