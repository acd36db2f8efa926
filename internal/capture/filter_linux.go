package capture

import (
	"slices"

	"github.com/gopacket/gopacket/layers"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

type program = []bpf.Instruction

// Classic BPF has no loops, so these bound the headers that a filter passes.
const (
	filterVLANs      = 2
	filterExtensions = 3
)

var (
	acceptAll = program{bpf.RetConstant{Val: snapLength}}
	rejectAll = program{bpf.RetConstant{}}
)

// kernelFilter selects frames. Its parts keep the offset of the current header
// in register X, and the type of that header in A.
func kernelFilter(link layers.LinkType, ports []uint16) program {
	// Loopback shows each packet on the way out and again on the way in.
	once := slices.Concat(
		program{bpf.LoadExtension{Num: bpf.ExtLinkLayerType}},
		when(bpf.JumpEqual, unix.ARPHRD_LOOPBACK,
			program{bpf.LoadExtension{Num: bpf.ExtType}},
			when(bpf.JumpEqual, unix.PACKET_OUTGOING, rejectAll)))
	if link == layers.LinkTypeEthernet {
		return slices.Concat(once, ethernetFilter(ports))
	}
	return slices.Concat(once,
		program{bpf.LoadConstant{Dst: bpf.RegX}, bpf.LoadExtension{Num: bpf.ExtProto}},
		networkFilter(ports, rejectAll))
}

func ethernetFilter(ports []uint16) program {
	loadType := program{bpf.LoadIndirect{Off: 12, Size: 2}}
	filter := slices.Concat(program{bpf.LoadConstant{Dst: bpf.RegX}}, loadType)
	for range filterVLANs {
		for _, tag := range []uint32{unix.ETH_P_8021AD, unix.ETH_P_8021Q} {
			filter = append(filter, when(bpf.JumpEqual, tag, advanceBy(4), loadType)...)
		}
	}
	notIP := rejectAll
	if len(ports) == 0 {
		notIP = acceptAll // PPPoE and MPLS may carry UDP
	}
	return slices.Concat(filter, stash, advanceBy(ethernetHeader), unstash, networkFilter(ports, notIP))
}

// networkFilter passes the UDP of the given ports. Without ports it passes all
// but TCP, which is bulky and private, so that tunnels get through.
func networkFilter(ports []uint16, notIP program) program {
	if len(ports) == 0 {
		notTCP := func(protocolAt uint32) program {
			return slices.Concat(loadByte(protocolAt), when(bpf.JumpEqual, unix.IPPROTO_TCP, rejectAll), acceptAll)
		}
		return slices.Concat(when(bpf.JumpEqual, unix.ETH_P_IP, notTCP(9)), when(bpf.JumpEqual, unix.ETH_P_IPV6, notTCP(6)), notIP)
	}
	ipv6 := slices.Concat(when(bpf.JumpNotEqual, unix.ETH_P_IPV6, notIP), passIPv6())
	filter := slices.Concat(
		when(bpf.JumpEqual, unix.ETH_P_IP, passIPv4(), program{bpf.Jump{Skip: uint32(len(ipv6))}}),
		ipv6)
	for _, offset := range []uint32{0, 2} {
		filter = append(filter, bpf.LoadIndirect{Off: offset, Size: 2})
		for _, port := range ports {
			filter = append(filter, when(bpf.JumpEqual, uint32(port), acceptAll)...)
		}
	}
	return append(filter, rejectAll...)
}

// passIPv4 leaves X at the UDP header. Fragments after the first have none, and
// all pass: without their first they never become a datagram.
func passIPv4() program {
	return slices.Concat(
		loadByte(9), when(bpf.JumpNotEqual, unix.IPPROTO_UDP, rejectAll),
		program{bpf.LoadIndirect{Off: 6, Size: 2}}, when(bpf.JumpBitsSet, 0x1fff, acceptAll),
		loadByte(0), program{bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: 0x0f}, bpf.ALUOpConstant{Op: bpf.ALUOpMul, Val: 4}}, advance)
}

// passIPv6 does the same through any extension headers.
func passIPv6() program {
	filter := slices.Concat(loadByte(6), stash, advanceBy(40), unstash)
	for range filterExtensions {
		for _, options := range []uint32{unix.IPPROTO_HOPOPTS, unix.IPPROTO_ROUTING, unix.IPPROTO_DSTOPTS} {
			filter = append(filter, when(bpf.JumpEqual, options,
				loadByte(0), stash,
				loadByte(1), program{bpf.ALUOpConstant{Op: bpf.ALUOpAdd, Val: 1}, bpf.ALUOpConstant{Op: bpf.ALUOpMul, Val: 8}},
				advance, unstash)...)
		}
		filter = append(filter, when(bpf.JumpEqual, unix.IPPROTO_FRAGMENT,
			program{bpf.LoadIndirect{Off: 2, Size: 2}}, when(bpf.JumpBitsSet, 0xfff8, acceptAll),
			loadByte(0), stash, advanceBy(8), unstash)...)
	}
	return append(filter, when(bpf.JumpNotEqual, unix.IPPROTO_UDP, rejectAll)...)
}

// when runs the parts if A meets the test.
func when(test bpf.JumpTest, value uint32, parts ...program) program {
	then := slices.Concat(parts...)
	return append(program{bpf.JumpIf{Cond: test, Val: value, SkipFalse: uint8(len(then))}}, then...)
}

var (
	// advance adds A to X.
	advance = program{bpf.ALUOpX{Op: bpf.ALUOpAdd}, bpf.TAX{}}
	// stash and unstash keep A across it.
	stash   = program{bpf.StoreScratch{Src: bpf.RegA}}
	unstash = program{bpf.LoadScratch{Dst: bpf.RegA}}
)

func advanceBy(n uint32) program {
	return append(program{bpf.LoadConstant{Dst: bpf.RegA, Val: n}}, advance...)
}

func loadByte(offset uint32) program { return program{bpf.LoadIndirect{Off: offset, Size: 1}} }
