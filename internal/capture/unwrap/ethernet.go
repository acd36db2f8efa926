package unwrap

import "github.com/gopacket/gopacket/layers"

const (
	etherTypeOldQinQ   layers.EthernetType = 0x9100
	etherTypeERSPANIII layers.EthernetType = 0x22eb
	// Smaller values in the type field are lengths, and LLC follows.
	firstEtherType layers.EthernetType = 0x0600
)

var etherTypeNames = map[layers.EthernetType]Content{
	0x0806: "ARP", 0x8035: "ARP", 0x0842: "Wake-on-LAN", 0x2000: "CDP", 0x8137: "IPX", 0x809b: "AppleTalk",
	0x8808: "Ethernet control", 0x8809: "LACP", 0x8863: "PPPoE discovery", 0x888e: "EAPOL", 0x8892: "PROFINET",
	0x88b5: "experimental Ethernet", 0x88b6: "experimental Ethernet", 0x88cc: "LLDP", 0x88e5: "MACsec",
	0x88f7: "PTP", 0x8902: "Ethernet control", 0x8906: "FCoE", 0x9000: "Ethernet control",
}

func (d *Decoder) decodeEthernet(data []byte) Content {
	if d.ethernet.DecodeFromBytes(data, noFeedback) != nil {
		return Broken
	}
	if !d.enter(layerEthernet) {
		return TooDeep
	}
	return d.etherType(d.ethernet.EthernetType, d.ethernet.Payload)
}

func (d *Decoder) etherType(kind layers.EthernetType, data []byte) Content {
	switch kind {
	case layers.EthernetTypeIPv4, layers.EthernetTypeIPv6:
		return d.decodeIP(data)
	case layers.EthernetTypeDot1Q, layers.EthernetTypeQinQ, etherTypeOldQinQ, 0x9200:
		if d.vlan.DecodeFromBytes(data, noFeedback) != nil {
			return Broken
		}
		return d.passTo(layerVLAN, data, len(d.vlan.Contents), d.vlan.Type)
	case layers.EthernetTypePPPoESession:
		return d.pass(layerPPPoE, data, 6, d.decodePPP)
	case layers.EthernetTypePPP:
		return d.decodePPP(data)
	case layers.EthernetTypeMPLSUnicast, layers.EthernetTypeMPLSMulticast:
		return d.decodeMPLS(data)
	case layers.EthernetTypeTransparentEthernetBridging:
		return d.decodeEthernet(data)
	default:
		if kind < firstEtherType {
			return d.decodeLLC(data)
		}
		if name, ok := etherTypeNames[kind]; ok {
			return name
		}
		return otherLink
	}
}

func (d *Decoder) decodeLLC(data []byte) Content {
	switch {
	case len(data) >= 8 && string(data[:3]) == "\xaa\xaa\x03":
		return d.passTo(layerLLC, data, 8, layers.EthernetType(be.Uint16(data[6:])))
	case len(data) >= 3 && string(data[:3]) == "\x42\x42\x03":
		return "spanning tree"
	}
	return otherLink
}

func (d *Decoder) decodeMPLS(data []byte) Content {
	for size := 4; size < len(data); size += 4 {
		if bottom := data[size-2]&1 != 0; !bottom {
			continue
		}
		// MPLS does not name its payload; routers too go by the first nibble.
		switch data[size] >> 4 {
		case 4, 6:
			return d.pass(layerMPLS, data, size, d.decodeIP)
		case 0: // a pseudowire's control word
			return d.pass(layerMPLS, data, size+4, d.decodeEthernet)
		default:
			return "MPLS"
		}
	}
	return Broken
}
