package unwrap

import (
	"encoding/hex"
	"slices"
	"testing"
	"time"

	"github.com/gopacket/gopacket/layers"

	"github.com/tickscope/tickscope/decode"
	ct "github.com/tickscope/tickscope/internal/capture/capturetest"
)

const payload = "a tick of input"

var (
	hx       = ct.Hex
	eth      = ct.Ethernet
	datagram = ct.UDP(27500, []byte(payload))
	v4       = ct.IPv4(17, datagram)
	v6       = ct.IPv6(17, datagram)
	inner    = eth("0800", v4)
	tcp      = ct.IPv4(6, make([]byte, 20))
)

func overIP(protocol byte, header string, rest []byte) []byte {
	return eth("0800", ct.IPv4(protocol, hx(header, rest)))
}

func overUDP(port int, header string, rest ...[]byte) []byte {
	return eth("0800", ct.IPv4(17, ct.UDP(port, hx(header, rest...))))
}

func wifi(control, extra string) []byte {
	return hx(control+"0000 020000000001 020000000002 020000000003 0000"+extra+"aaaa03 000000 0800", v4)
}

var encapsulations = []struct {
	link   layers.LinkType
	frame  []byte
	layers string
}{
	{1, inner, "Ethernet, IPv4"},
	{1, slices.Concat(inner, hx("0000 deadbeef")), "Ethernet, IPv4"},
	{1, eth("0800", slices.Concat(v4[:2], hx("0000"), v4[4:])), "Ethernet, IPv4"},
	{1, eth("86dd", v6), "Ethernet, IPv6"},
	{1, eth("88a8 0001 8100 0002 0800", v4), "Ethernet, VLAN, VLAN, IPv4"},
	{1, eth("9100 0001 86dd", v6), "Ethernet, VLAN, IPv6"},
	{1, eth("", slices.Concat(ct.U16(8+len(v4)), hx("aaaa03 000000 0800"), v4)), "Ethernet, LLC, IPv4"},
	{1, eth("8864 1100 0001", slices.Concat(ct.U16(2+len(v6)), hx("0057"), v6)), "Ethernet, PPPoE, PPP, IPv6"},
	{1, eth("8847 00010040 00011140", v4), "Ethernet, MPLS, IPv4"},
	{1, eth("8847 00011140 00000000", hx("00000c000002 00000c000001 0800", v4)), "Ethernet, MPLS, Ethernet, IPv4"},
	{0, hx("02000000", v4), "Loopback, IPv4"},
	{0, hx("1e000000", v6), "Loopback, IPv6"},
	{108, hx("00000018", v6), "Loopback, IPv6"},
	{12, v4, "IPv4"},
	{14, v4, "IPv4"},
	{101, v6, "IPv6"},
	{228, v4, "IPv4"},
	{229, v6, "IPv6"},
	{229, ct.IPv6(0, hx("3c00 010400000000 2c00 010400000000 3300 0000 00000001 1101 0000 00000001 00000001", datagram)), "IPv6"},
	{113, hx("0000 0304 0006 0000000000000000 0800", v4), "Linux SLL, IPv4"},
	{276, hx("86dd 0000 00000001 0304 00 06 0000000000000000", v6), "Linux SLL2, IPv6"},
	{113, hx("0000 0301 0010 20010db800000000 0800", v4), "Linux SLL, IPv4"},
	{276, hx("0800 0000 00000001 0020 00 14 0000000000000000", v4), "Linux SLL2, IPv4"},
	{1, overUDP(37008, "01 00 0001 01", inner), "Ethernet, IPv4, TZSP, Ethernet, IPv4"},
	{1, overUDP(37008, "01 00 0012 00 0a01c4 12010b 01", wifi("0801", "")), "Ethernet, IPv4, TZSP, 802.11, LLC, IPv4"},
	{9, hx("0021", v4), "PPP, IPv4"},
	{9, hx("21", v4), "PPP, IPv4"},
	{50, hx("ff03 0057", v6), "PPP, IPv6"},
	{50, hx("0f00 0800", v4), "Cisco HDLC, IPv4"},
	{51, hx("1100 0001", ct.U16(2+len(v4)), hx("0021"), v4), "PPPoE, PPP, IPv4"},
	{166, hx("0103 0021", v4), "PPP, IPv4"},
	{204, hx("01 ff03 0021", v4), "PPP, IPv4"},
	{104, hx("0f00 86dd", v6), "Cisco HDLC, IPv6"},
	{105, wifi("0801", ""), "802.11, LLC, IPv4"},
	{105, wifi("8883", "020000000004 0000 00000000"), "802.11, LLC, IPv4"},
	{127, hx("0000 0800 00000000", wifi("8801", "0000")), "Radio, 802.11, LLC, IPv4"},
	{127, hx("0000 1900 03000080 00000000 00000000 0000000000000000 20", wifi("8801", "0000 0000")), "Radio, 802.11, LLC, IPv4"},
	{119, hx("44000000 90000000", make([]byte, 136), wifi("0801", "")), "Radio, 802.11, LLC, IPv4"},
	{163, hx("80211001 00000040", make([]byte, 56), wifi("0801", "")), "Radio, 802.11, LLC, IPv4"},
	{192, hx("0000 0800 69000000", wifi("0801", "")), "PPI, 802.11, LLC, IPv4"},
	{239, hx("02000000 0500 0a00 00000000", ct.Little.Pair(uint16(4+len(v4)), 9), v4), "NFLOG, IPv4"},
	{239, hx("02000000 0005 000a 00000000", ct.Big.Pair(uint16(4+len(v4)), 9), v4), "NFLOG, IPv4"},
	{117, hx("3d02", make([]byte, 62), v4), "PFLOG, IPv4"},
	{258, hx("6c000000 01000000 01000000", make([]byte, 96), inner), "PKTAP, Ethernet, IPv4"},
	{149, hx("6c000000 01000000 0c000000", make([]byte, 96), v4), "PKTAP, IPv4"},
	{1, overIP(4, "", v4), "Ethernet, IPv4, IPv4"},
	{1, overIP(41, "", v6), "Ethernet, IPv4, IPv6"},
	{1, overIP(47, "3000 0800 00000001 00000002", v4), "Ethernet, IPv4, GRE, IPv4"},
	{1, overIP(47, "0000 6558", inner), "Ethernet, IPv4, GRE, Ethernet, IPv4"},
	{1, overIP(47, "0000 88be", inner), "Ethernet, IPv4, GRE, ERSPAN, Ethernet, IPv4"},
	{1, overIP(47, "1000 88be 00000001 10000001 00000000", inner), "Ethernet, IPv4, GRE, ERSPAN, Ethernet, IPv4"},
	{1, overIP(47, "1000 22eb 00000001 20000001 00000000 00000001 0c00000000000000", inner), "Ethernet, IPv4, GRE, ERSPAN, Ethernet, IPv4"},
	{1, overUDP(4789, "08000000 00000100", inner), "Ethernet, IPv4, VXLAN, Ethernet, IPv4"},
	{1, overUDP(6081, "0200 86dd 00000100 01020301 00000000", v6), "Ethernet, IPv4, Geneve, IPv6"},
	{1, overUDP(2152, "30ff", ct.U16(len(v4)), hx("00000001"), v4), "Ethernet, IPv4, GTP-U, IPv4"},
	{1, overUDP(2152, "34ff", ct.U16(8+len(v4)), hx("00000001 00000085 01000900"), v4), "Ethernet, IPv4, GTP-U, IPv4"},
}

func unwrapped(link layers.LinkType, frame []byte) (d decode.Datagram, content Content) {
	content = new(Decoder).Decode(link, frame, len(frame), time.Time{}, &d)
	return d, content
}

func TestFindsTheDatagramInEveryEncapsulation(t *testing.T) {
	for _, c := range encapsulations {
		d, content := unwrapped(c.link, c.frame)
		if content != UDP || string(d.Payload) != payload || d.Length != len(payload) || d.Layers != c.layers ||
			d.Src.Port() != 50001 || d.Dst.Port() != 27500 || d.WireLength != len(c.frame) {
			t.Errorf("link %d, %s: got %s, %+v", c.link, c.layers, content, d)
		}
	}
}

func TestEncapsulationsAreRealByTshark(t *testing.T) {
	// Wireshark has no decoder for one, and goes by the host system for the other.
	unread := []layers.LinkType{linkPPPD, linkPKTAPDarwin}
	var file []byte
	var want []string
	for _, c := range encapsulations {
		if !slices.Contains(unread, c.link) {
			order := ct.Little
			if c.link == linkNFLOG && c.frame[4] == 0 { // it follows the file's byte order
				order = ct.Big
			}
			file = slices.Concat(file, order.Section(0), order.Interface(uint16(c.link)), order.Packet(0, 0, c.frame))
			want = append(want, c.layers)
		}
	}
	lines := ct.Tshark(t, file, "-e", "udp.dstport", "-e", "udp.payload")
	if len(lines) != len(want) {
		t.Fatalf("tshark read %d frames of %d", len(lines), len(want))
	}
	for i, line := range lines {
		if line != "27500 "+hex.EncodeToString([]byte(payload)) {
			t.Errorf("frame %d, %s: tshark found %q", i+1, want[i], line)
		}
	}
}

func TestAFrameCutAnywhereKeepsItsLength(t *testing.T) {
	for _, c := range encapsulations {
		for size := range c.frame {
			var d decode.Datagram
			content := new(Decoder).Decode(c.link, c.frame[:size:size], len(c.frame), time.Time{}, &d)
			if content == UDP && d.Dst.Port() == 27500 && (d.Length != len(payload) || string(d.Payload) != payload[:len(d.Payload)]) {
				t.Errorf("%s cut to %d: got %+v", c.layers, size, d)
			}
		}
	}
}

func TestNamesWhatIsNotADatagram(t *testing.T) {
	nested := v4
	for range MaxLayers {
		nested = ct.IPv4(4, nested)
	}
	for _, c := range []struct {
		link  layers.LinkType
		frame []byte
		want  Content
	}{
		{101, tcp, "TCP"},
		{101, ct.IPv4(1, hx("0303 0000 00000000", v4)), "ICMP"},
		{1, eth("0806", make([]byte, 28)), "ARP"},
		{1, overUDP(4789, "08000000 00000100", eth("0800", tcp)), "TCP"},
		{1, overUDP(6081, "0000 6558 00000100", eth("0806", make([]byte, 28))), "ARP"},
		{105, hx("0841", make([]byte, 60)), EncryptedWiFi},
		{105, wifi("8801", "8000"), PackedWiFi},
		{127, hx("0000 0900 02000000 40", wifi("0801", "")), "garbled Wi-Fi"},
		{101, ct.IPv4(17, hx("0001 0002 0007 0000")), Broken},
		{101, nested, TooDeep},
		{192, hx("0000 0000 c0000000"), TooDeep},
		{189, v4, UnknownLink},
	} {
		if _, got := unwrapped(c.link, c.frame); got != c.want {
			t.Errorf("%x: got %q, want %q", c.frame, got, c.want)
		}
	}
}

func TestAGameOnATunnelsPortIsKept(t *testing.T) {
	for _, port := range []int{4789, 8472, 6081, 2152} {
		for _, game := range [][]byte{
			{}, []byte(payload), make([]byte, 64),
			hx("08000000 07000000", make([]byte, 40)), // little-endian counters that look like VXLAN
			hx("08000000 07000000 01"),
			hx("0000 0800 00000000", []byte(payload)),
		} {
			d, content := unwrapped(1, overUDP(port, "", game))
			if content != UDP || !slices.Equal(d.Payload, game) || d.Layers != "Ethernet, IPv4" {
				t.Errorf("port %d, %x: got %s, %+v", port, game, content, d)
			}
		}
	}
}

func TestDecodingAllocatesNothing(t *testing.T) {
	var decoder Decoder
	var d decode.Datagram
	for _, c := range encapsulations {
		if n := testing.AllocsPerRun(10, func() { decoder.Decode(c.link, c.frame, len(c.frame), time.Time{}, &d) }); n > 0 && c.link != 229 {
			t.Errorf("%s: %v allocations", c.layers, n)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, c := range encapsulations {
		f.Add(uint16(c.link), c.frame, []byte{})
	}
	f.Add(uint16(101), ct.IPv4Fragment(17, 1, 0, true, datagram[:16]), ct.IPv4Fragment(17, 1, 16, false, datagram[16:]))
	f.Fuzz(func(t *testing.T, link uint16, first, second []byte) {
		var decoder Decoder
		for _, frame := range [][]byte{first, second} {
			var d decode.Datagram
			if decoder.Decode(layers.LinkType(link), frame, len(frame), time.Time{}, &d) == UDP && (len(d.Payload) > d.Length || !d.Src.IsValid()) {
				t.Errorf("got %+v", d)
			}
		}
	})
}

func TestWiFiLabelledAsEthernetIsRead(t *testing.T) {
	for name, frame := range map[string][]byte{
		"sent": wifi("0801", ""), "with QoS": wifi("8802", "0000"), "decrypted by the adapter": wifi("8842", "0000"),
	} {
		if d, content := unwrapped(layers.LinkTypeEthernet, frame); content != UDP || string(d.Payload) != payload {
			t.Errorf("%s: got %s, %+v", name, content, d)
		}
	}
	// VirtualBox's hardware addresses start as a Wi-Fi data frame does.
	if d, _ := unwrapped(layers.LinkTypeEthernet, hx("080027000001 080027000002 0800", v4)); d.Layers != "Ethernet, IPv4" {
		t.Errorf("got %+v", d)
	}
}

func TestAGameMayUseThePortOfTZSP(t *testing.T) {
	for _, start := range []string{"02 00 0001 01", "01 00 0001 01", "01 00 0001 77ff"} {
		if d, _ := unwrapped(layers.LinkTypeEthernet, overUDP(37008, start, []byte(payload))); d.Dst.Port() != 37008 {
			t.Errorf("%s: got %+v", start, d)
		}
	}
}
