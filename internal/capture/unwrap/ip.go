package unwrap

import (
	"net/netip"

	"github.com/gopacket/gopacket/layers"
)

const (
	ipv6Header = 40
	udpHeader  = 8
)

// body is what an IP header carries. size is what the header declares, which
// is more than len(data) in a frame cut by the snap length.
type body struct {
	protocol layers.IPProtocol
	data     []byte
	size     int
}

func (b *body) skip(n int, next layers.IPProtocol) {
	b.protocol, b.data, b.size = next, b.data[n:], b.size-n
}

func (d *Decoder) decodeIP(data []byte) Content {
	if len(data) > 0 {
		switch data[0] >> 4 {
		case 4:
			return d.decodeIPv4(data)
		case 6:
			return d.decodeIPv6(data)
		}
	}
	return Broken
}

func (d *Decoder) decodeIPv4(data []byte) Content {
	ip := &d.ip4
	if ip.DecodeFromBytes(data, noFeedback) != nil {
		return Broken
	}
	if !d.enter(layerIPv4) {
		return TooDeep
	}
	hosts := ends{netip.AddrFrom4([4]byte(ip.SrcIP)), netip.AddrFrom4([4]byte(ip.DstIP))}
	carried := body{ip.Protocol, ip.Payload, max(int(ip.Length)-len(ip.Contents), len(ip.Payload))}
	if more := ip.Flags&layers.IPv4MoreFragments != 0; more || ip.FragOffset != 0 {
		return d.reassemble(fragmentKey{hosts, uint32(ip.Id), ip.Protocol}, carried, int(ip.FragOffset)*8, more)
	}
	return d.transport(hosts, carried)
}

func (d *Decoder) decodeIPv6(data []byte) Content {
	if len(data) < ipv6Header {
		return Broken
	}
	// gopacket fills in the fixed header before it objects to a zero length,
	// which offloading leaves, or to options that do not matter here.
	ip := &d.ip6
	_ = ip.DecodeFromBytes(data, noFeedback)
	if !d.enter(layerIPv6) {
		return TooDeep
	}
	hosts := ends{netip.AddrFrom16([16]byte(ip.SrcIP)), netip.AddrFrom16([16]byte(ip.DstIP))}
	if hosts.src.Is4In6() != hosts.dst.Is4In6() {
		// This is how a relay's flow between the two families is recorded.
		hosts = ends{hosts.src.Unmap(), hosts.dst.Unmap()}
	}
	data = data[ipv6Header:]
	size := int(ip.Length)
	if size == 0 {
		size = len(data)
	}
	return d.transport(hosts, body{ip.NextHeader, data[:min(size, len(data))], size})
}

// transport passes any extension headers and decodes what follows.
func (d *Decoder) transport(hosts ends, b body) Content {
	for {
		switch b.protocol {
		case layers.IPProtocolUDP:
			return d.decodeUDP(hosts, b)
		case layers.IPProtocolIPv4, layers.IPProtocolIPv6:
			return d.decodeIP(b.data)
		case layers.IPProtocolGRE:
			return d.decodeGRE(b.data)
		case layers.IPProtocolMPLSInIP:
			return d.decodeMPLS(b.data)
		case layers.IPProtocolIPv6Fragment:
			if len(b.data) < 8 {
				return Broken
			}
			position, id := be.Uint16(b.data[2:]), be.Uint32(b.data[4:])
			b.skip(8, layers.IPProtocol(b.data[0]))
			if offset, more := int(position&^7), position&1 != 0; more || offset != 0 {
				return d.reassemble(fragmentKey{ends: hosts, id: id}, b, offset, more)
			}
		case layers.IPProtocolIPv6HopByHop, layers.IPProtocolIPv6Routing, layers.IPProtocolIPv6Destination, layers.IPProtocolAH:
			if len(b.data) < 2 {
				return Broken
			}
			size := (int(b.data[1]) + 1) * 8
			if b.protocol == layers.IPProtocolAH {
				size = (int(b.data[1]) + 2) * 4
			}
			if size > len(b.data) {
				return Broken
			}
			b.skip(size, layers.IPProtocol(b.data[0]))
		default:
			if name := protocolNames[b.protocol]; name != "" {
				return name
			}
			return "other IP"
		}
	}
}

// protocolNames are IP protocols that never carry a UDP datagram in the clear.
var protocolNames = [256]Content{
	1: "ICMP", 2: "IGMP", 6: "TCP", 50: "IPsec ESP", 58: "ICMP", 89: "OSPF", 103: "PIM", 112: "VRRP", 132: "SCTP", 136: "UDP-Lite",
}

func (d *Decoder) reassemble(key fragmentKey, b body, offset int, more bool) Content {
	if name := protocolNames[b.protocol]; name != "" {
		return name
	}
	whole, content := d.fragments.add(key, piece{body: b, offset: offset, last: !more, wireLength: d.wireLength, snapped: d.snapped}, d.time)
	if content != "" {
		return content
	}
	if !d.enter(layerFragments) {
		return TooDeep
	}
	d.wireLength, d.snapped = whole.wireLength, whole.snapped
	return d.transport(key.ends, whole.body)
}

func (d *Decoder) decodeUDP(hosts ends, b body) Content {
	udp := &d.udp
	if udp.DecodeFromBytes(b.data, noFeedback) != nil {
		return Broken
	}
	src, dst := netip.AddrPortFrom(hosts.src, uint16(udp.SrcPort)), netip.AddrPortFrom(hosts.dst, uint16(udp.DstPort))
	payload, length := udp.Payload, int(udp.Length)-udpHeader
	if udp.Length == 0 { // too large for the field
		length = b.size - udpHeader
	}
	if content := d.udpTunnel(src.Port(), dst.Port(), payload, length); content != "" {
		return content
	}
	return d.deliver(src, dst, payload, length)
}
