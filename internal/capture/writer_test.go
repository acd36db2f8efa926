package capture

import (
	"bytes"
	"io"
	"net/netip"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	ct "github.com/tickscope/tickscope/internal/capture/capturetest"
)

var (
	client4, server4 = netip.MustParseAddrPort("192.0.2.11:50001"), netip.MustParseAddrPort("192.0.2.1:27500")
	client6, server6 = netip.MustParseAddrPort("[2001:db8::b]:50001"), netip.MustParseAddrPort("[2001:db8::1]:27500")
)

func samples() []decode.Datagram {
	all := []decode.Datagram{
		{Src: client4, Dst: server4, Payload: []byte("odd"), Length: 3, WireLength: 45, Layers: "Ethernet, IPv4"},
		{Src: server4, Dst: client4, Payload: []byte{}, WireLength: 42, Layers: "Ethernet, IPv4"},
		{Src: client6, Dst: server6, Payload: []byte("even"), Length: 4, WireLength: 66, Layers: "Ethernet, IPv6"},
		{Src: client4, Dst: server6, Payload: []byte("mixed"), Length: 5, WireLength: 67, Layers: "Ethernet, IPv6"},
		{Src: client4, Dst: server4, Payload: bytes.Repeat([]byte{0xff}, 65507), Length: 65507, WireLength: 65549, Layers: "Ethernet, IPv4"},
		{Src: client6, Dst: server6, Payload: bytes.Repeat([]byte{0xff}, 65527), Length: 65527, WireLength: 65589, Layers: "Ethernet, IPv6"},
		{Src: client4, Dst: server4, Payload: []byte("cut"), Length: 100, WireLength: 142, Layers: "Ethernet, IPv4"},
	}
	for i := range all {
		all[i].Frame, all[i].Elapsed = int64(i+1), time.Duration(i)
		all[i].Time = time.Unix(1700000000, 123456780+int64(i)).UTC()
	}
	return all
}

func written(t testing.TB, format Format, datagrams []decode.Datagram) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := NewWriter(&out, format)
	must(t, err)
	for i := range datagrams {
		must(t, w.Write(&datagrams[i]))
	}
	must(t, w.Flush())
	return out.Bytes()
}

func TestWrittenDatagramsReadBack(t *testing.T) {
	for _, format := range []Format{Pcap, Pcapng} {
		if got, _ := read(t, written(t, format, samples())); !reflect.DeepEqual(got, samples()) {
			t.Errorf("format %d: the datagrams changed", format)
		}
		untimed := []decode.Datagram{{Src: client4, Dst: server4}}
		if !bytes.Equal(written(t, format, untimed), written(t, format, untimed)) {
			t.Errorf("format %d: the bytes differ between runs", format)
		}
	}
}

func TestTsharkFindsTheChecksumsGood(t *testing.T) {
	want := []string{
		"1700000000.123456780 1 1", "1700000000.123456781 1 1", "1700000000.123456782  1", "1700000000.123456783  1",
		"1700000000.123456784 1 1", "1700000000.123456785  1", "1700000000.123456786 1 2", // 2 is "unverified"
	}
	for _, format := range []Format{Pcap, Pcapng} {
		got := ct.Tshark(t, written(t, format, samples()), "-o", "ip.check_checksum:true", "-o", "udp.check_checksum:true",
			"-e", "frame.time_epoch", "-e", "ip.checksum.status", "-e", "udp.checksum.status")
		if !slices.Equal(got, want) {
			t.Errorf("format %d: got %q", format, got)
		}
	}
}

// Zero means "no checksum", which IPv6 forbids.
func TestAChecksumIsNeverZero(t *testing.T) {
	var builder frameBuilder
	for n := range 1 << 16 {
		frame, _, err := builder.build(&decode.Datagram{Src: client6, Dst: server6, Payload: ct.U16(n)})
		if err != nil || frame[60]|frame[61] == 0 {
			t.Fatalf("payload %04x: %x, %v", n, frame, err)
		}
	}
}

func TestWriterRefusesWhatAFileCannotHold(t *testing.T) {
	w, err := NewWriter(io.Discard, Pcap)
	must(t, err)
	for want, d := range map[string]decode.Datagram{
		"both addresses": {Src: client4},
		"at most 65507":  {Src: client4, Dst: server4, Payload: make([]byte, 65508)},
		"1970 to 2106":   {Src: client4, Dst: server4, Time: time.Unix(-1, 0)},
	} {
		if err := w.Write(&d); err == nil {
			t.Errorf("%s: no error", want)
		} else {
			mentions(t, err.Error(), want)
		}
	}
}

func TestFormatFor(t *testing.T) {
	for path, want := range map[string]Format{"a.pcap": Pcap, "A.CAP": Pcap, "a.pcap.gz": Pcap, "a.pcapng": Pcapng, "a.pcap/b": Pcapng, "-": Pcapng} {
		if got, err := FormatFor(path); err != nil || got != want {
			t.Errorf("%s: got %d", path, got)
		}
	}
}

func TestAnImpossibleLengthIsWrittenAsACutFrame(t *testing.T) {
	got, _ := read(t, written(t, Pcap, []decode.Datagram{{Src: client4, Dst: server4, Payload: []byte("x"), Length: 1 << 30}}))
	if payloads(got) != "x" || !got[0].Truncated() {
		t.Errorf("got %+v", got)
	}
}
