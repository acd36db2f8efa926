package container

import "math"

const (
	// optionDropCount is in a packet block, and the others in a statistics block.
	optionDropCount      = 4
	optionInterfaceDrops = 5
	optionSystemDrops    = 7

	// maxDrops is more than any capture can miss. Some writers put all ones for "unknown".
	maxDrops = 1 << 48
)

// drops are an interface's counts of the packets that the capture missed.
type drops struct {
	betweenPackets, byInterface, bySystem uint64
}

// total counts a packet once, although a writer may report it both with the
// next packet and in the statistics.
func (d drops) total() uint64 { return max(d.betweenPackets, d.byInterface+d.bySystem) }

func (f *pcapngFile) setDrops(from *ngInterface, counts drops) {
	f.file.Dropped += counts.total() - from.drops.total()
	from.drops = counts
}

// countPacketDrops reads how many packets were missed just before this one.
func (f *pcapngFile) countPacketDrops(from *ngInterface, kind uint32, block, options []byte) {
	counts := from.drops
	switch kind {
	case blockEnhancedPacket:
		counts.betweenPackets += f.dropOption(options, optionDropCount)
	case blockObsoletePacket:
		if missed := f.order.Uint16(block[10:]); missed != math.MaxUint16 {
			counts.betweenPackets += uint64(missed)
		}
	}
	f.setDrops(from, counts)
}

// countTotalDrops reads the running totals of a statistics block.
func (f *pcapngFile) countTotalDrops(block []byte) {
	id := f.order.Uint32(block[8:])
	if id >= uint32(len(f.interfaces)) {
		return
	}
	from := &f.interfaces[id]
	counts := from.drops
	counts.byInterface = max(counts.byInterface, f.dropOption(block[20:], optionInterfaceDrops))
	counts.bySystem = max(counts.bySystem, f.dropOption(block[20:], optionSystemDrops))
	f.setDrops(from, counts)
}

func (f *pcapngFile) dropOption(options []byte, code uint16) uint64 {
	for whole := range f.options(options) {
		if f.order.Uint16(whole) == code && len(whole) == 4+8 && f.order.Uint64(whole[4:]) <= maxDrops {
			return f.order.Uint64(whole[4:])
		}
	}
	return 0
}
