package unwrap

import (
	"encoding/binary"
	"fmt"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
)

// Link types that gopacket has no name for.
const (
	linkRawBSD      layers.LinkType = 12
	linkRawOpenBSD  layers.LinkType = 14
	linkHDLCNetBSD  layers.LinkType = 112
	linkPKTAPDarwin layers.LinkType = 149
	linkAVS         layers.LinkType = 163
	linkPPPD        layers.LinkType = 166
	linkPPI         layers.LinkType = 192
	linkPPPWithDir  layers.LinkType = 204
	linkNFLOG       layers.LinkType = 239
	linkPKTAP       layers.LinkType = 258
)

var (
	be         = binary.BigEndian
	le         = binary.LittleEndian
	noFeedback = gopacket.NilDecodeFeedback
)

func (d *Decoder) link(link layers.LinkType, data []byte) Content {
	switch link {
	case layers.LinkTypeEthernet:
		if isPlainWiFi(data) {
			// Windows' pktmon labels the frames of a Wi-Fi adapter as Ethernet.
			return d.decodeWiFi(data, false)
		}
		return d.decodeEthernet(data)
	case layers.LinkTypeRaw, linkRawBSD, linkRawOpenBSD, layers.LinkTypeIPv4, layers.LinkTypeIPv6:
		return d.decodeIP(data)
	case layers.LinkTypeLinuxSLL:
		return d.decodeSLL(layerSLL, data, 16, 14)
	case layers.LinkTypeLinuxSLL2:
		return d.decodeSLL(layerSLL2, data, 20, 0)
	case layers.LinkTypeNull, layers.LinkTypeLoop:
		if d.loopback.DecodeFromBytes(data, noFeedback) != nil {
			return Broken
		}
		// Each system has its own number for IPv6, so the IP version decides.
		return d.pass(layerLoopback, data, len(d.loopback.Contents), d.decodeIP)
	case layers.LinkTypePPP, layers.LinkTypePPP_HDLC:
		if len(data) > 0 && data[0]&0x7f == 0x0f {
			return d.decodeHDLC(data)
		}
		return d.decodePPP(data)
	case linkPPPWithDir:
		return d.decodePPP(data[min(1, len(data)):])
	case linkPPPD:
		return d.decodePPP(data[min(2, len(data)):])
	case layers.LinkTypePPPEthernet:
		return d.etherType(layers.EthernetTypePPPoESession, data)
	case layers.LinkTypeC_HDLC, linkHDLCNetBSD:
		return d.decodeHDLC(data)
	case layers.LinkTypeIEEE802_11:
		return d.decodeWiFi(data, false)
	case layers.LinkTypeIEEE80211Radio:
		return d.decodeRadiotap(data)
	case layers.LinkTypePrismHeader, linkAVS:
		return d.decodePrism(data)
	case linkPPI:
		if len(data) < 8 {
			return Broken
		}
		return d.wrapped(layerPPI, data, int(le.Uint16(data[2:])), le.Uint32(data[4:]))
	case linkPKTAP, linkPKTAPDarwin:
		if len(data) < 12 {
			return Broken
		}
		return d.wrapped(layerPKTAP, data, int(le.Uint32(data)), le.Uint32(data[8:]))
	case linkNFLOG:
		return d.decodeNFLOG(data)
	case layers.LinkTypePFLog:
		if len(data) == 0 {
			return Broken
		}
		return d.pass(layerPFLOG, data, padded(int(data[0])), d.decodeIP)
	default:
		return UnknownLink
	}
}

// wrapped decodes a frame behind a header that gives its link type.
func (d *Decoder) wrapped(l layer, data []byte, size int, link uint32) Content {
	return d.pass(l, data, size, func(rest []byte) Content { return d.link(layers.LinkType(link), rest) })
}

// decodeSLL ignores the address. Its stated length can exceed the 8 bytes that
// the header holds, as on an IPv6 tunnel or InfiniBand, and gopacket refuses that.
func (d *Decoder) decodeSLL(l layer, data []byte, size, typeAt int) Content {
	if len(data) < size {
		return Broken
	}
	return d.passTo(l, data, size, layers.EthernetType(be.Uint16(data[typeAt:])))
}

func (d *Decoder) decodeHDLC(data []byte) Content {
	if len(data) < 4 {
		return Broken
	}
	return d.passTo(layerHDLC, data, 4, layers.EthernetType(be.Uint16(data[2:])))
}

func (d *Decoder) decodePPP(data []byte) Content {
	if len(data) >= 2 && data[0] == 0xff && data[1] == 0x03 {
		data = data[2:]
	}
	if len(data) < 2 {
		return Broken
	}
	protocol, size := layers.PPPType(be.Uint16(data)), 2
	if data[0]&1 != 0 { // the field is compressed to one byte
		protocol, size = layers.PPPType(data[0]), 1
	}
	switch protocol {
	case layers.PPPTypeIPv4, layers.PPPTypeIPv6:
		return d.pass(layerPPP, data, size, d.decodeIP)
	case layers.PPPTypeMPLSUnicast, layers.PPPTypeMPLSMulticast:
		return d.pass(layerPPP, data, size, d.decodeMPLS)
	default:
		return "PPP control"
	}
}

func (d *Decoder) decodeNFLOG(data []byte) Content {
	const attributePayload = 9
	for at := 4; at+4 <= len(data); {
		// Attributes are in the capturing machine's byte order, which shows in
		// the type: all are small numbers.
		size, kind := int(le.Uint16(data[at:])), data[at+2]
		if kind == 0 {
			size, kind = int(be.Uint16(data[at:])), data[at+3]
		}
		if size < 4 {
			return Broken
		}
		if kind == attributePayload {
			return d.pass(layerNFLOG, data[:min(at+size, len(data))], at+4, d.decodeIP)
		}
		at += padded(size)
	}
	return otherLink
}

func padded(size int) int { return (size + 3) &^ 3 }

// LinkName names a link type that is not supported, with its number.
func LinkName(link layers.LinkType) string {
	if name, ok := unsupportedLinks[link]; ok {
		return fmt.Sprintf("%s (%d)", name, uint16(link))
	}
	if link >= 147 && link <= 162 {
		return fmt.Sprintf("USER%d (%d)", uint16(link)-147, uint16(link))
	}
	return fmt.Sprintf("number %d", uint16(link))
}

var unsupportedLinks = map[layers.LinkType]string{
	3: "AX.25", 6: "Token Ring", 7: "ARCNET", 8: "SLIP", 10: "FDDI", 100: "ATM", 106: "ATM CLIP",
	107: "Frame Relay", 109: "OpenBSD enc", 123: "SunATM", 140: "MTP2", 143: "DOCSIS", 144: "IrDA",
	186: "FreeBSD USB", 187: "Bluetooth HCI", 189: "Linux USB", 195: "IEEE 802.15.4", 197: "ERF",
	201: "Bluetooth HCI", 220: "Linux USB", 224: "Fibre Channel", 227: "SocketCAN", 230: "IEEE 802.15.4",
	231: "D-Bus", 242: "IP over InfiniBand", 247: "InfiniBand", 249: "USBPcap", 251: "Bluetooth LE",
	252: "Wireshark exported PDU", 253: "Netlink", 254: "Bluetooth monitor", 256: "Bluetooth LE",
	266: "Darwin USB", 271: "vsock", 290: "Windows ETW",
}
