package capture

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"

	"github.com/tickscope/tickscope/decode"
)

const (
	ethernetHeader = 14
	ipv4Header     = 20
	udpHeader      = 8
	hopLimit       = 64
)

// frameBuilder wraps datagrams in Ethernet, IP and UDP headers.
type frameBuilder struct {
	buffer   gopacket.SerializeBuffer
	ip4      layers.IPv4
	ip6      layers.IPv6
	udp      layers.UDP
	src, dst [16]byte
}

// build returns the captured part of the frame, valid until the next call, and
// its whole length. If either address is IPv6, an IPv4 one is mapped into IPv6.
func (b *frameBuilder) build(d *decode.Datagram) (data []byte, length int, err error) {
	if !d.Src.IsValid() || !d.Dst.IsValid() {
		return nil, 0, fmt.Errorf("a datagram from %v to %v cannot be written without both addresses", d.Src, d.Dst)
	}
	b.src, b.dst = d.Src.Addr().As16(), d.Dst.Addr().As16()
	var network interface {
		gopacket.NetworkLayer
		gopacket.SerializableLayer
	}
	kind, most := layers.EthernetTypeIPv6, math.MaxUint16-udpHeader
	if overIPv4(d) {
		b.ip4 = layers.IPv4{Version: 4, TTL: hopLimit, Flags: layers.IPv4DontFragment, Protocol: layers.IPProtocolUDP, SrcIP: b.src[12:], DstIP: b.dst[12:]}
		network, kind, most = &b.ip4, layers.EthernetTypeIPv4, most-ipv4Header
	} else {
		b.ip6 = layers.IPv6{Version: 6, HopLimit: hopLimit, NextHeader: layers.IPProtocolUDP, SrcIP: b.src[:], DstIP: b.dst[:]}
		network = &b.ip6
	}
	// A damaged header may claim more than IP can carry; it stays a cut frame.
	size := max(min(d.Length, most), len(d.Payload))
	if size > most {
		return nil, 0, fmt.Errorf("a datagram of %d bytes cannot be written: UDP over %v holds at most %d", size, kind, most)
	}
	b.udp = layers.UDP{SrcPort: layers.UDPPort(d.Src.Port()), DstPort: layers.UDPPort(d.Dst.Port())}
	if err := b.udp.SetNetworkLayerForChecksum(network); err != nil {
		return nil, 0, err
	}
	if data, err = b.serialize(network, d.Payload, size); err != nil {
		return nil, 0, err
	}
	// gopacket's Ethernet would pad short frames, which a sender's own capture
	// does not show. The hardware addresses are local ones made from the IP's.
	data[0], data[1], data[6], data[7] = 2, 0, 2, 0
	copy(data[2:6], b.dst[12:])
	copy(data[8:12], b.src[12:])
	binary.BigEndian.PutUint16(data[12:], uint16(kind))
	return data[:len(data)-size+len(d.Payload)], len(data), nil
}

// serialize lays out the payload, filled up to size with zeros, behind its
// headers, and leaves room for Ethernet's.
func (b *frameBuilder) serialize(network gopacket.SerializableLayer, payload []byte, size int) ([]byte, error) {
	if b.buffer == nil {
		b.buffer = gopacket.NewSerializeBuffer()
	}
	if err := b.buffer.Clear(); err != nil {
		return nil, err
	}
	body, err := b.buffer.PrependBytes(size)
	if err != nil {
		return nil, err
	}
	clear(body[copy(body, payload):])
	for _, header := range [...]gopacket.SerializableLayer{&b.udp, network} {
		if err := header.SerializeTo(b.buffer, gopacket.SerializeOptions{FixLengths: true, ComputeChecksums: true}); err != nil {
			return nil, err
		}
	}
	_, err = b.buffer.PrependBytes(ethernetHeader)
	return b.buffer.Bytes(), err
}

func overIPv4(d *decode.Datagram) bool {
	return d.Src.Addr().Unmap().Is4() && d.Dst.Addr().Unmap().Is4()
}
