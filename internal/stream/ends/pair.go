package ends

import "github.com/tickscope/tickscope/decode"

// Pair is the source and destination of a datagram, as the key of a map.
// Plain bytes hash several times faster than a netip.AddrPort does.
type Pair struct {
	src, dst         [16]byte
	srcPort, dstPort uint16
}

// PairOf returns the two ends of a datagram.
func PairOf(d *decode.Datagram) Pair {
	return Pair{d.Src.Addr().As16(), d.Dst.Addr().As16(), d.Src.Port(), d.Dst.Port()}
}

// Reverse returns the pair of the replies.
func (p Pair) Reverse() Pair { return Pair{p.dst, p.src, p.dstPort, p.srcPort} }
