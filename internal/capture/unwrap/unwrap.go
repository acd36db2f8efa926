// Package unwrap finds the UDP datagram in a frame, through link layers,
// tunnels and IP fragments. It decodes with gopacket's layers, and by hand the
// headers that gopacket lacks, or cannot decode without allocating.
package unwrap

import (
	"net/netip"
	"strings"
	"time"

	"github.com/gopacket/gopacket/layers"

	"github.com/tickscope/tickscope/decode"
)

// Content names what a frame turned out to hold, such as "TCP".
type Content string

// The contents that callers tell apart. Any other is the name of a protocol.
const (
	UDP Content = "UDP"
	// Fragment is a part of an IP packet that is not complete yet.
	Fragment Content = "IP fragment"
	// Broken headers contradict themselves or end early.
	Broken Content = "broken headers"
	// TooDeep is a frame with more than [MaxLayers] headers beneath UDP.
	TooDeep       Content = "too deeply nested"
	EncryptedWiFi Content = "encrypted Wi-Fi"
	// PackedWiFi is a Wi-Fi frame with several packets, or a part of one.
	PackedWiFi Content = "aggregated or fragmented Wi-Fi"
	// UnknownLink is a frame whose link type is not supported.
	UnknownLink Content = "unsupported link type"

	otherLink Content = "other non-IP"
)

// MaxLayers bounds the headers beneath UDP, and so the nesting of tunnels.
const MaxLayers = 16

// maxStacks bounds the interned descriptions; real captures have a handful.
const maxStacks = 1024

// Decoder unwraps the frames of one capture. The zero value is ready.
type Decoder struct {
	ethernet layers.Ethernet
	vlan     layers.Dot1Q
	loopback layers.Loopback
	ip4      layers.IPv4
	ip6      layers.IPv6
	gre      layers.GRE
	vxlan    layers.VXLAN
	udp      layers.UDP

	fragments reassembler

	// The frame being decoded.
	out        *decode.Datagram
	frame      []byte
	payloadAt  int
	time       time.Time
	wireLength int
	snapped    bool
	stack      stack

	lastStack stack
	lastName  string
	names     map[stack]string
}

// Decode reports what a frame holds; length is its size on the wire. For [UDP]
// it fills out's addresses, payload, lengths and layers. The payload is valid
// as long as data is, and until the next call.
func (d *Decoder) Decode(link layers.LinkType, data []byte, length int, at time.Time, out *decode.Datagram) Content {
	d.out = out
	d.frame = data
	d.time = at
	d.wireLength = length
	d.snapped = len(data) < length
	d.stack = stack{}
	return d.link(link, data)
}

// PayloadOffset returns where the last datagram's payload lies in its frame. It
// is 0 for one that was joined from fragments, or is empty.
func (d *Decoder) PayloadOffset() int { return d.payloadAt }

// offsetIn returns where a slice of data starts in it, or 0 for any other slice.
func offsetIn(data, part []byte) int {
	offset := cap(data) - cap(part)
	if len(part) == 0 || offset < 0 || offset >= len(data) || &data[offset] != &part[0] {
		return 0
	}
	return offset
}

// Snapped reports whether the snap length cut the last frame, or a fragment of
// the packet that it completed.
func (d *Decoder) Snapped() bool { return d.snapped }

// Fragments reports on reassembly so far.
func (d *Decoder) Fragments() FragmentStats {
	stats := d.fragments.stats
	for _, waiting := range d.fragments.partials {
		if d.fragments.counts(waiting) {
			stats.Incomplete++
		}
	}
	return stats
}

// WatchFragments limits [Decoder.Fragments] to the packets that may be of the wanted
// traffic. Without a packet's first fragment, wanted is given ports of 0.
func (d *Decoder) WatchFragments(wanted func(src, dst netip.AddrPort) bool) {
	d.fragments.wanted = wanted
}

// ends are the addresses of the innermost IP header.
type ends struct{ src, dst netip.Addr }

func (d *Decoder) deliver(src, dst netip.AddrPort, payload []byte, length int) Content {
	if d.stack != d.lastStack {
		d.lastStack, d.lastName = d.stack, d.describe()
	}
	d.payloadAt = offsetIn(d.frame, payload)
	out := d.out
	out.Src, out.Dst = src, dst
	out.Payload, out.Length = payload[:len(payload):len(payload)], length
	out.WireLength, out.Layers = d.wireLength, d.lastName
	out.IPID = 0
	if src.Addr().Is4() {
		out.IPID = d.ip4.Id
	}
	return UDP
}

func (d *Decoder) describe() string {
	if name, ok := d.names[d.stack]; ok {
		return name
	}
	parts := make([]string, d.stack.depth)
	for i := range parts {
		parts[i] = layerNames[d.stack.layers[i]]
	}
	name := strings.Join(parts, ", ")
	if d.names == nil || len(d.names) == maxStacks {
		d.names = map[stack]string{}
	}
	d.names[d.stack] = name
	return name
}

// stack lists the headers passed so far, outermost first.
type stack struct {
	layers [MaxLayers]layer
	depth  uint8
}

// enter notes a header, and reports whether there was room for it.
func (d *Decoder) enter(l layer) bool {
	if d.stack.depth == MaxLayers {
		return false
	}
	d.stack.layers[d.stack.depth] = l
	d.stack.depth++
	return true
}

// pass notes a header of the given size and decodes what follows it with next.
func (d *Decoder) pass(l layer, data []byte, size int, next func([]byte) Content) Content {
	if size < 0 || size > len(data) {
		return Broken
	}
	if !d.enter(l) {
		return TooDeep
	}
	return next(data[size:])
}

// passTo is pass for a header that names what follows by its EtherType.
func (d *Decoder) passTo(l layer, data []byte, size int, next layers.EthernetType) Content {
	return d.pass(l, data, size, func(rest []byte) Content { return d.etherType(next, rest) })
}

type layer uint8

const (
	layerEthernet layer = iota
	layerVLAN
	layerSLL
	layerSLL2
	layerLoopback
	layerPPP
	layerPPPoE
	layerHDLC
	layerMPLS
	layerLLC
	layerWiFi
	layerRadio
	layerPPI
	layerNFLOG
	layerPFLOG
	layerPKTAP
	layerIPv4
	layerIPv6
	layerFragments
	layerGRE
	layerERSPAN
	layerVXLAN
	layerGeneve
	layerGTP
	layerTZSP
)

var layerNames = [...]string{
	layerEthernet: "Ethernet", layerVLAN: "VLAN", layerSLL: "Linux SLL", layerSLL2: "Linux SLL2",
	layerLoopback: "Loopback", layerPPP: "PPP", layerPPPoE: "PPPoE", layerHDLC: "Cisco HDLC",
	layerMPLS: "MPLS", layerLLC: "LLC", layerWiFi: "802.11", layerRadio: "Radio", layerPPI: "PPI",
	layerNFLOG: "NFLOG", layerPFLOG: "PFLOG", layerPKTAP: "PKTAP", layerIPv4: "IPv4", layerIPv6: "IPv6",
	layerFragments: "fragments", layerGRE: "GRE", layerERSPAN: "ERSPAN", layerVXLAN: "VXLAN",
	layerGeneve: "Geneve", layerGTP: "GTP-U", layerTZSP: "TZSP",
}
