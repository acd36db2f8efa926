package unwrap

import "github.com/gopacket/gopacket/layers"

const (
	portVXLAN      = 4789
	portVXLANLinux = 8472
	portGeneve     = 6081
	portGTP        = 2152
	portTZSP       = 37008
)

func isTunnelPort(port uint16) bool {
	return port == portVXLAN || port == portVXLANLinux || port == portGeneve || port == portGTP || port == portTZSP
}

func (d *Decoder) decodeGRE(data []byte) Content {
	gre := &d.gre
	if gre.DecodeFromBytes(data, noFeedback) != nil {
		return Broken
	}
	if !d.enter(layerGRE) {
		return TooDeep
	}
	data = gre.Payload
	switch gre.Protocol {
	case layers.EthernetTypeERSPAN:
		size := 0 // type I has no header, and no sequence number
		if gre.SeqPresent {
			size = 8
		}
		return d.pass(layerERSPAN, data, size, d.decodeEthernet)
	case etherTypeERSPANIII:
		size := 12
		if len(data) < size {
			return Broken
		}
		if hasSubheader := data[11]&1 != 0; hasSubheader {
			size += 8
		}
		if holdsIP := data[10]>>2&0x1f == 2; holdsIP {
			return d.pass(layerERSPAN, data, size, d.decodeIP)
		}
		return d.pass(layerERSPAN, data, size, d.decodeEthernet)
	default:
		return d.etherType(gre.Protocol, data)
	}
}

// udpTunnel decodes what a tunnel carries. It returns "" for a datagram that is
// not a tunnel's: a game may use any port, so the port alone proves nothing,
// and both the tunnel's header and the packet behind it must make sense.
func (d *Decoder) udpTunnel(src, dst uint16, payload []byte, length int) Content {
	if len(payload) < 8 {
		return ""
	}
	outer, wireLength := d.stack, d.wireLength
	var content Content
	switch {
	case dst == portVXLAN || src == portVXLAN || dst == portVXLANLinux:
		content = d.decodeVXLAN(payload)
	case dst == portGeneve || src == portGeneve:
		content = d.decodeGeneve(payload)
	case dst == portGTP || src == portGTP:
		content = d.decodeGTP(payload, length)
	case dst == portTZSP:
		content = d.decodeTZSP(payload)
	default:
		return ""
	}
	if content == "" || content == otherLink || content == Broken && len(payload) == length {
		d.stack, d.wireLength = outer, wireLength
		return ""
	}
	return content
}

func (d *Decoder) decodeVXLAN(data []byte) Content {
	vxlan := &d.vxlan
	if vxlan.DecodeFromBytes(data, noFeedback) != nil || !vxlan.ValidIDFlag {
		return ""
	}
	reservedClear := data[0]&^0x88 == 0 && data[7] == 0 && (vxlan.GBPExtension || data[1]|data[2]|data[3] == 0)
	if !reservedClear {
		return ""
	}
	return d.pass(layerVXLAN, data, len(vxlan.Contents), d.decodeEthernet)
}

func (d *Decoder) decodeGeneve(data []byte) Content {
	version, reserved, carried := data[0]>>6, data[1]&0x3f|data[7], layers.EthernetType(be.Uint16(data[2:]))
	if version != 0 || reserved != 0 {
		return ""
	}
	switch carried {
	case layers.EthernetTypeTransparentEthernetBridging, layers.EthernetTypeIPv4, layers.EthernetTypeIPv6,
		layers.EthernetTypeARP, layers.EthernetTypeMPLSUnicast:
		return d.passTo(layerGeneve, data, 8+int(data[0])*4, carried)
	default:
		return ""
	}
}

func (d *Decoder) decodeGTP(data []byte, length int) Content {
	const versionOne, userData, hasExtension, hasOptional = 0x30, 0xff, 0x04, 0x07
	if data[0]&^hasOptional != versionOne || data[1] != userData || int(be.Uint16(data[2:])) != length-8 {
		return ""
	}
	size := 8
	if data[0]&hasOptional != 0 {
		size += 4
	}
	// Each header ends with the type of the next, and starts with its own size.
	for data[0]&hasExtension != 0 && size < len(data) && data[size-1] != 0 {
		if data[size] == 0 {
			return Broken
		}
		size += int(data[size]) * 4
	}
	return d.pass(layerGTP, data, size, d.decodeIP)
}

// tzspLinks maps TZSP's numbers for what it carries to link types.
var tzspLinks = map[uint16]layers.LinkType{
	1: layers.LinkTypeEthernet, 18: layers.LinkTypeIEEE802_11, 119: layers.LinkTypePrismHeader, 127: linkAVS,
}

// decodeTZSP reads the stream of a MikroTik router's packet sniffer.
func (d *Decoder) decodeTZSP(data []byte) Content {
	const (
		version, typeReceived, typeSent = 1, 0, 1
		tagPadding, tagEnd              = 0, 1
	)
	link, known := tzspLinks[be.Uint16(data[2:])]
	holdsFrame := data[1] == typeReceived || data[1] == typeSent
	if data[0] != version || !holdsFrame || !known {
		return ""
	}
	for at := 4; at+1 < len(data); {
		switch data[at] {
		case tagEnd:
			return d.wrapped(layerTZSP, data, at+1, uint32(link))
		case tagPadding:
			at++
		default:
			at += 2 + int(data[at+1])
		}
	}
	return ""
}
