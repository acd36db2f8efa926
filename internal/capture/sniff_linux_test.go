package capture

import (
	"bytes"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	ct "github.com/tickscope/tickscope/internal/capture/capturetest"
	"github.com/tickscope/tickscope/internal/text/words"
)

func sniff(t testing.TB, options SniffOptions) *Sniffer {
	t.Helper()
	sniffer, err := Sniff(options)
	if errors.Is(err, os.ErrPermission) {
		mentions(t, err.Error(), "sudo setcap cap_net_raw+ep ", "tickscope proxy")
		t.Skip("needs CAP_NET_RAW to open a packet socket")
	}
	must(t, err)
	t.Cleanup(func() { _ = sniffer.Close() })
	return sniffer
}

// loopback is a socket that sends to itself.
type loopback struct{ *net.UDPConn }

func newLoopback(t testing.TB, ip net.IP) loopback {
	t.Helper()
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: ip})
	if err != nil {
		t.Skipf("needs the loopback address %v: %v", ip, err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return loopback{conn}
}

func (l loopback) port() uint16 { return l.LocalAddr().(*net.UDPAddr).AddrPort().Port() }

func (l loopback) send(t testing.TB, payload []byte) {
	if _, err := l.WriteTo(payload, l.LocalAddr()); err != nil {
		t.Error(err)
	}
}

var localhost = net.IPv4(127, 0, 0, 1)

func TestSniffingSeesEachDatagramOnceAndRecordsIt(t *testing.T) {
	for _, name := range []string{"lo", AnyInterface} {
		t.Run(name, func(t *testing.T) {
			four, six, other := newLoopback(t, localhost), newLoopback(t, net.IPv6loopback), newLoopback(t, localhost)
			path := filepath.Join(t.TempDir(), "x.pcapng")
			recorder, err := CreateRecorder(path)
			must(t, err)
			sniffer := sniff(t, SniffOptions{Interface: name, Ports: []uint16{four.port(), six.port()}, Recorder: recorder})
			// IPv6 needs fragments for this, even on loopback.
			large := bytes.Repeat([]byte("L"), 65520)
			four.send(t, []byte("four"))
			other.send(t, []byte("other"))
			six.send(t, []byte("six"))
			six.send(t, large)
			// Receiving them proves that they have passed the capture point.
			for _, socket := range []loopback{four, six, six} {
				_, err := socket.Read(make([]byte, 1<<16))
				must(t, err)
			}
			must(t, sniffer.Close())
			four.send(t, []byte("late"))

			got := readAll(t, sniffer)
			must(t, recorder.Close())
			if payloads(got) != "four six "+string(large) || sniffer.Drops() != 0 || len(sniffer.Warnings()) > 0 {
				t.Fatalf("got %.40q, %d drops, %q", payloads(got), sniffer.Drops(), sniffer.Warnings())
			}
			if !reflect.DeepEqual(readPath(t, path), got) {
				t.Error("the recording differs from what was seen live")
			}
		})
	}
}

func TestCloseEndsAWaitingSniffer(t *testing.T) {
	socket := newLoopback(t, localhost)
	sniffer := sniff(t, SniffOptions{Interface: "lo", Ports: slices.Repeat([]uint16{socket.port()}, maxPorts)})
	time.AfterFunc(10*time.Millisecond, func() {
		sniffer.Drops()
		_ = sniffer.Close()
	})
	if got := readAll(t, sniffer); len(got) > 0 {
		t.Errorf("got %d datagrams", len(got))
	}
}

func TestAFullRingCountsDrops(t *testing.T) {
	socket := newLoopback(t, localhost)
	var file bytes.Buffer
	recorder := NewRecorder("x", &file, Pcapng)
	sniffer := sniff(t, SniffOptions{Interface: "lo", Ports: []uint16{socket.port()}, Recorder: recorder})
	const sent = 4 * ringBlocks
	for range sent {
		socket.send(t, make([]byte, 60000))
		_, err := socket.Read(make([]byte, 1))
		must(t, err)
	}
	must(t, sniffer.Close())
	if got := int64(len(readAll(t, sniffer))); sniffer.Drops() == 0 || got+sniffer.Drops() != sent {
		t.Errorf("%d captured and %d dropped of %d", got, sniffer.Drops(), sent)
	}
	mentions(t, strings.Join(sniffer.Warnings(), "\n"), "The kernel dropped")
	must(t, recorder.Close())
	_, warnings := read(t, file.Bytes())
	mentions(t, warnings, "missed "+words.Count(sniffer.Drops(), "packet"))
}

// inOwnNetwork moves the test, and the commands that it starts, to an empty
// network namespace. It returns a way to run `ip link` there.
func inOwnNetwork(t *testing.T) (link func(args ...string)) {
	t.Helper()
	// The thread stays locked, and so ends with the test.
	runtime.LockOSThread()
	_, missing := exec.LookPath("ip")
	if missing != nil || syscall.Unshare(syscall.CLONE_NEWNET) != nil {
		t.Skip("needs ip, and the right to make a network namespace")
	}
	return func(args ...string) {
		t.Helper()
		must(t, exec.Command("ip", append([]string{"link"}, args...)...).Run())
	}
}

func TestSniffingGoesOnAfterTheInterfaceWasDown(t *testing.T) {
	link := inOwnNetwork(t)
	link("set", "lo", "up")
	socket := newLoopback(t, localhost)
	sniffer := sniff(t, SniffOptions{Interface: "lo"})
	link("set", "lo", "down")
	for !sniffer.device.wentDown() {
		if err := sniffer.nextFrame(); err != nil && !errors.Is(err, errIdle) {
			t.Fatal(err)
		}
	}
	link("set", "lo", "up")
	socket.send(t, []byte("after"))
	socket.send(t, []byte("last"))
	must(t, sniffer.Close())
	if got := payloads(readAll(t, sniffer)); got != "after last" {
		t.Errorf("got %q", got)
	}
	mentions(t, strings.Join(sniffer.Warnings(), "\n"), "went down")
}

func TestSniffingEndsWhenTheInterfaceIsRemoved(t *testing.T) {
	link := inOwnNetwork(t)
	link("add", "one", "up", "type", "veth", "peer", "name", "two")
	sniffer := sniff(t, SniffOptions{Interface: "one"})
	link("delete", "one")
	if _, err := ct.Collect(sniffer); err == nil {
		t.Error("no error")
	} else {
		mentions(t, err.Error(), "one no longer exists")
	}
}

func TestAnUnknownInterfaceListsTheOthers(t *testing.T) {
	if _, err := Sniff(SniffOptions{Interface: "nonesuch"}); err == nil {
		t.Error("no error")
	} else {
		mentions(t, err.Error(), `"nonesuch"`, "lo")
	}
}

func TestANamedPipeIsReadOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(path, 0o600))
	go func() { _ = os.WriteFile(path, le.Pcap(1, ct.Frame("two")), 0) }()
	reader, err := Open(saved(t, "x", le.Pcap(1, ct.Frame("one"))), path)
	must(t, err)
	if got := payloads(readAll(t, reader)); got != "one two" {
		t.Errorf("got %q", got)
	}
}

// BenchmarkSniffer sends as fast as one goroutine can, while recording.
func BenchmarkSniffer(b *testing.B) {
	socket := newLoopback(b, localhost)
	recorder, err := CreateRecorder(filepath.Join(b.TempDir(), "x.pcapng"))
	must(b, err)
	sniffer := sniff(b, SniffOptions{Interface: "lo", Ports: []uint16{socket.port()}, Recorder: recorder})
	captured, done := 0, make(chan struct{})
	go func() {
		defer close(done)
		for d := new(decode.Datagram); sniffer.Next(d) == nil; {
			captured++
		}
	}()
	payload := make([]byte, 120)
	for b.Loop() {
		socket.send(b, payload)
	}
	must(b, sniffer.Close())
	<-done
	must(b, recorder.Close())
	b.ReportMetric(float64(captured)/b.Elapsed().Seconds(), "packets/s")
	b.ReportMetric(float64(sniffer.Drops()), "drops")
}
