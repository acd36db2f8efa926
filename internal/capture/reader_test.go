package capture

import (
	"bytes"
	"errors"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/tickscope/tickscope/decode"
	ct "github.com/tickscope/tickscope/internal/capture/capturetest"
)

var (
	arpFrame = ct.Ethernet("0806", make([]byte, 28))
	tcpFrame = ct.Ethernet("0800", ct.IPv4(6, make([]byte, 20)))
)

func TestReaderFillsTheDatagram(t *testing.T) {
	file := le.Pcap(1, arpFrame, tcpFrame, ct.Frame("one"))
	reader, err := Open(saved(t, "x", file))
	must(t, err)
	want := []decode.Datagram{{
		Frame: 3, Time: time.Unix(1002, 0).UTC(), Elapsed: 2 * time.Second,
		Src: netip.MustParseAddrPort("192.0.2.1:50001"), Dst: netip.MustParseAddrPort("192.0.2.2:27500"),
		Payload: []byte("one"), Length: 3, WireLength: 45, Layers: "Ethernet, IPv4",
	}}
	if got := readAll(t, reader); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if got := reader.Stats(); !reflect.DeepEqual(got, Stats{Frames: 3, Datagrams: 1, Other: map[string]int64{"ARP": 1, "TCP": 1}}) {
		t.Errorf("got %+v", got)
	}
	if done, total := reader.Progress(); done != total || total != int64(len(file)) {
		t.Errorf("read %d of %d", done, total)
	}
	if reader.Start().Unix() != 1000 || len(reader.Warnings()) > 0 {
		t.Errorf("start %v, warnings %q", reader.Start(), reader.Warnings())
	}
}

func TestSeveralFilesReadAsOne(t *testing.T) {
	whole := ct.UDP(27500, []byte("in two files"))
	first := le.Pcap(101, ct.IPv4(17, ct.UDP(1, []byte("one"))), ct.IPv4Fragment(17, 1, 0, true, whole[:8]))
	second := slices.Concat(le.Section(0), le.Interface(101), le.Block(0xbad, le.Words(1)), le.Packet(0, 1002e6, ct.IPv4Fragment(17, 1, 8, false, whole[8:])))
	reader, err := Open(saved(t, "cut", append(first, 1, 2, 3)), saved(t, "second", second), saved(t, "early", le.Pcap(1, ct.Frame("last"))))
	must(t, err)
	got := readAll(t, reader)
	if payloads(got) != "one in two files last" || got[1].Frame != 4 || got[1].Elapsed != 2*time.Second || got[2].Frame != 5 {
		t.Errorf("got %+v", got)
	}
	mentions(t, strings.Join(reader.Warnings(), "\n"), "cut is cut short after frame 2", "early starts 2s before")
}

func TestBadFilesAreNamedBeforeAnythingIsRead(t *testing.T) {
	good := saved(t, "good", le.Pcap(1, ct.Frame("one")))
	bad := map[string]string{
		"does not exist":       filepath.Join(t.TempDir(), "missing"),
		"is a directory":       t.TempDir(),
		"is empty":             saved(t, "x", nil),
		"not a pcap or pcapng": saved(t, "x", []byte("{}")),
		"xz -dc":               saved(t, "x", []byte("\xfd7zXZ\x00")),
		"inside its header":    saved(t, "x", le.Pcap(1)[:10]),
		"damaged header":       saved(t, "x", []byte("\n\r\r\n and then some text")),
	}
	locked := saved(t, "x", le.Pcap(1))
	must(t, os.Chmod(locked, 0))
	if _, err := os.ReadFile(locked); err != nil {
		bad["permission denied"] = locked
	}
	for cause, path := range bad {
		for _, paths := range [][]string{{path}, {good, path}} {
			_, err := Open(paths...)
			if err == nil {
				t.Fatalf("%s: no error", cause)
			}
			mentions(t, err.Error(), path, cause)
			if want := cause == "not a pcap or pcapng" || cause == "xz -dc"; errors.Is(err, ErrNotCapture) != want {
				t.Errorf("%v: ErrNotCapture should be %v", err, want)
			}
		}
	}
}

func TestWarningsGiveTheNextStep(t *testing.T) {
	one := ct.Frame("one")
	snapped := func(size uint32) []byte {
		return slices.Concat(le.Pcap(1, one), le.Words(1001, 0, size, uint32(len(one))), one[:size])
	}
	ng := slices.Concat(le.Section(0), le.Interface(1), le.Interface(189), le.Packet(0, 1, one))
	for _, c := range []struct {
		file     []byte
		payloads string
		phrases  []string
	}{
		{snapped(43), "one o", []string{"snap length cut 1 datagram", "-s 0"}},
		{snapped(30), "one", []string{"inside the headers", "-s 0"}},
		{le.Pcap(1, one[:43]), "o", []string{"claims more bytes"}},
		{le.Pcap(1, one, one[:30]), "one", []string{"1 frame with broken headers"}},
		{append(le.Pcap(1, one), le.Words(1, 1, 4e9, 4e9)...), "one", []string{"x.pcap is damaged after frame 1", "4000000000"}},
		{le.Pcap(1, tcpFrame, arpFrame, tcpFrame), "", []string{"no UDP in x.pcap", "2 TCP, 1 ARP"}},
		{le.Pcap(1), "", []string{"no packets in x.pcap"}},
		{le.Pcap(101, ct.IPv4Fragment(17, 1, 8, false, one)), "", []string{"a fragment missing"}},
		{slices.Concat(ng, le.Packet(1, 1, one)), "one", []string{"unsupported link type Linux USB (189)"}},
		{slices.Concat(ng, le.Block(3, le.Words(uint32(len(one))), one)), "one one", []string{"no usable timestamp for 1 frame"}},
		{slices.Concat(ng, le.Packet(0, 1<<63, one)), "one one", []string{"no usable timestamp for 1 frame"}},
		{slices.Concat(ng, le.Block(5, le.Words(0, 0, 0), le.Option(5, le.Words(9, 0)...))), "one", []string{"missed 9 packets"}},
	} {
		got, warnings := read(t, c.file)
		if payloads(got) != c.payloads {
			t.Errorf("%s: got %q", c.phrases[0], payloads(got))
		}
		mentions(t, warnings, c.phrases...)
	}
}

func TestOnlyUnsupportedLinksIsAnError(t *testing.T) {
	reader, err := NewReader("x.pcap", bytes.NewReader(le.Pcap(227, []byte("can"))))
	must(t, err)
	if _, err = ct.Collect(reader); err == nil {
		t.Fatal("no error")
	}
	mentions(t, err.Error(), "x.pcap", "SocketCAN (227)")
}

func TestAFailingDiskIsAnErrorNotAnEnd(t *testing.T) {
	broken := errors.New("input/output error")
	reader, err := NewReader("x.pcap", io.MultiReader(bytes.NewReader(le.Pcap(1, ct.Frame("one"))), iotest.ErrReader(broken)))
	must(t, err)
	if got, err := ct.Collect(reader); len(got) != 1 || !errors.Is(err, broken) {
		t.Errorf("%d datagrams, %v", len(got), err)
	}
}

func TestAPipeIsReadAsItComesAndCloseInterruptsIt(t *testing.T) {
	for _, file := range [][]byte{
		le.Pcap(1, ct.Frame("one")),
		slices.Concat(le.Section(0), le.Interface(1), le.Packet(0, 1, ct.Frame("one"))),
	} {
		r, w := io.Pipe()
		go func() { _, _ = w.Write(file) }()
		reader, err := NewReader("pipe", iotest.OneByteReader(r))
		must(t, err)
		var d decode.Datagram
		must(t, reader.Next(&d))
		if _, total := reader.Progress(); string(d.Payload) != "one" || total != 0 {
			t.Errorf("got %+v of %d bytes", d, total)
		}
		go func() {
			_, _ = w.Write([]byte{6}) // returns once Next is reading
			_ = reader.Close()
		}()
		if err := reader.Next(&d); !errors.Is(err, io.EOF) || len(reader.Warnings()) > 0 {
			t.Errorf("after Close: %v, %q", err, reader.Warnings())
		}
		must(t, w.Close())
	}
}

// endless repeats body after head.
type endless struct{ head, body []byte }

func (e *endless) Read(p []byte) (int, error) {
	if len(e.head) == 0 {
		e.head = e.body
	}
	n := copy(p, e.head)
	e.head = e.head[n:]
	return n, nil
}

// Len and Seek make it read as a file does, not as a pipe.
func (e *endless) Len() int                       { return 0 }
func (e *endless) Seek(int64, int) (int64, error) { return 0, nil }

func endlessReaders(t testing.TB) map[string]*Reader {
	frame := ct.Frame(strings.Repeat("x", 120))
	readers := map[string]*Reader{}
	for name, file := range map[string]*endless{
		"pcap":   {le.Pcap(1), bytes.Repeat(le.Record(1, 1, frame), 5000)},
		"pcapng": {slices.Concat(le.Section(0), le.Interface(1)), bytes.Repeat(le.Packet(0, 1, frame, le.Option(2, 1, 0, 0, 0)), 5000)},
	} {
		reader, err := NewReader(name, file)
		must(t, err)
		readers[name] = reader
	}
	return readers
}

func TestReadingAllocatesNothingPerPacket(t *testing.T) {
	for name, reader := range endlessReaders(t) {
		var d decode.Datagram
		if n := testing.AllocsPerRun(10000, func() { must(t, reader.Next(&d)) }); n > 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

func BenchmarkReader(b *testing.B) {
	for name, reader := range endlessReaders(b) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			var d decode.Datagram
			for b.Loop() {
				if err := reader.Next(&d); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "packets/s")
		})
	}
}

func FuzzReader(f *testing.F) {
	one := ct.Frame("one")
	for _, order := range []ct.File{ct.Little, ct.Big} {
		f.Add(order.Pcap(1, one, tcpFrame))
		f.Add(slices.Concat(order.PcapHeader(0xa1b2cd34, 0, 1), order.Words(1, 1, 45, 45, 0, 0), one))
		f.Add(slices.Concat(order.Section(2), order.Interface(1, order.Option(9, 0x8a), order.Option(14, make([]byte, 8)...)),
			order.Packet(0, 1, one, order.Option(1, 'x')), order.Block(3, order.Words(45), one), order.Block(0xbad, one),
			order.Block(5, order.Words(0, 0, 0), order.Option(5, make([]byte, 8)...))))
	}
	f.Add(ct.Hex("1f8b0800 00000000 00ff 01 1800 e7ff", le.Pcap(1)))
	f.Add(ct.Hex("28b52ffd 20 18 c10000", le.Pcap(1)))
	f.Add(ct.Hex("04224d18 604082 18000080", le.Pcap(1), ct.Hex("00000000")))
	f.Fuzz(func(t *testing.T, file []byte) {
		reader, err := NewReader("x", bytes.NewReader(file))
		if err != nil {
			return
		}
		var last int64
		all, _ := ct.Collect(reader)
		for _, d := range all {
			if d.Frame <= last || len(d.Payload) > d.Length {
				t.Fatalf("after frame %d: %+v", last, d)
			}
			last = d.Frame
		}
		stats := reader.Stats()
		counted := stats.Datagrams
		for _, n := range stats.Other {
			counted += n
		}
		if counted != stats.Frames {
			t.Errorf("the frames do not add up: %+v, %q", stats, reader.Warnings())
		}
	})
}

func TestEveryKindOfDropCountGivesTheWarning(t *testing.T) {
	count := func(code uint16, n uint64) []byte { return le.Option(code, le.Order.AppendUint64(nil, n)...) }
	packet := func(options ...[]byte) []byte { return le.Packet(0, 1e6, ct.Frame("x"), options...) }
	statistics := func(options ...[]byte) []byte { return le.Block(5, append([][]byte{le.Words(0, 0, 0)}, options...)...) }
	size := uint32(len(ct.Frame("x")))
	for want, blocks := range map[string][][]byte{
		"missed 7 packets":  {packet(count(4, 3)), packet(count(4, 4))},
		"missed 9 packets":  {packet(), statistics(count(7, 2)), statistics(count(7, 9))},
		"missed 11 packets": {packet(count(4, 6)), statistics(count(5, 5), count(7, 6))},
		"missed 2 packets":  {le.Block(2, le.Pair(0, 2), le.Words(0, 1e6, size, size), ct.Frame("x"))},
		"":                  {packet(count(4, 0)), statistics(count(5, 1<<64-1))},
	} {
		_, warnings := read(t, slices.Concat(le.Section(0), le.Interface(1), slices.Concat(blocks...)))
		if !strings.Contains(warnings, want) || (want == "" && warnings != "") {
			t.Errorf("got %q, want %q", warnings, want)
		}
	}
}

func TestAnEventTraceIsToldHowToConvert(t *testing.T) {
	if _, err := Open(saved(t, "PktMon.ETL", ct.Hex("00000100 50020000", make([]byte, 200)))); !errors.Is(err, ErrNotCapture) {
		t.Errorf("got %v", err)
	} else {
		mentions(t, err.Error(), "pktmon etl2pcap", "etl2pcapng")
	}
}
