package container

import (
	"fmt"
	"iter"
	"math/bits"
)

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
		f.countTotalDrops(block)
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
		if (code != optionResolution || len(value) != 4) && (code != optionOffset || len(value) != 8) {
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
	keep = int(start + padded(captured))
	f.countPacketDrops(from, kind, block, block[keep:])
	return keep, nil
}

func (f *blockFilter) toNanoseconds(stamp []byte, ticksPerSecond uint64) {
	ticks := uint64(f.order.Uint32(stamp))<<32 | uint64(f.order.Uint32(stamp[4:]))
	high, low := bits.Mul64(ticks%ticksPerSecond, 1e9)
	fraction, _ := bits.Div64(high, low, ticksPerSecond)
	nanoseconds := ticks/ticksPerSecond*1e9 + fraction
	f.order.PutUint32(stamp, uint32(nanoseconds>>32))
	f.order.PutUint32(stamp[4:], uint32(nanoseconds))
}

// options yields each option with its code, length and padding.
func (f *blockFilter) options(list []byte) iter.Seq[[]byte] {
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
