package capture

import (
	"bytes"
	"errors"
	"net/netip"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

func TestATapsRecordingReadsBackTheSame(t *testing.T) {
	for _, name := range []string{"x.pcap", "x.pcapng"} {
		path := filepath.Join(t.TempDir(), name)
		recorder, err := CreateRecorder(path)
		must(t, err)
		tap, err := NewTap(recorder)
		must(t, err)
		var want []decode.Datagram
		for _, d := range append(samples(),
			decode.Datagram{Src: netip.MustParseAddrPort("[::ffff:192.0.2.11]:1"), Dst: server4, Payload: []byte("mapped")},
			decode.Datagram{Src: netip.MustParseAddrPort("[fe80::1%eth0]:1"), Dst: server6, Payload: []byte("zoned")},
		) {
			seen, err := tap.Observe(d.Src, d.Dst, d.Payload)
			must(t, err)
			want = append(want, seen)
		}
		must(t, recorder.Close())
		if !reflect.DeepEqual(readPath(t, path), want) || tap.Start() != want[0].Time {
			t.Errorf("%s differs from what the tap gave", name)
		}
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestARecordingIsWholeAfterEveryWriteWithoutClose(t *testing.T) {
	const sent = 300
	writes := make(chan []byte, sent+1)
	recorder := NewRecorder("x", writerFunc(func(p []byte) (int, error) {
		writes <- bytes.Clone(p)
		return len(p), nil
	}), Pcapng)
	tap, err := NewTap(recorder)
	must(t, err)
	for range sent {
		_, err := tap.Observe(client4, server4, make([]byte, 1001))
		must(t, err)
	}
	file := <-writes // the header
	for got := []decode.Datagram{}; len(got) < sent; {
		file = append(file, <-writes...)
		var warnings string
		if got, warnings = read(t, file); warnings != "" {
			t.Fatal(warnings)
		}
	}
}

func TestAFullDiskIsAClearError(t *testing.T) {
	room := 1000
	recorder := NewRecorder("game.pcap", writerFunc(func(p []byte) (int, error) {
		if room -= len(p); room < 0 {
			return 0, errDiskFull
		}
		return len(p), nil
	}), Pcap)
	tap, err := NewTap(recorder)
	must(t, err)
	for i := 0; err == nil && i < 1000; i++ {
		_, err = tap.Observe(client4, server4, make([]byte, 1000))
	}
	if !errors.Is(err, errDiskFull) || !errors.Is(recorder.Close(), errDiskFull) {
		t.Fatalf("got %v", err)
	}
	mentions(t, err.Error(), "game.pcap", "the disk is full")
}

func TestAnUnusedRecordingIsAnEmptyCapture(t *testing.T) {
	var out bytes.Buffer
	must(t, NewRecorder("x", &out, Pcapng).Close())
	_, warnings := read(t, out.Bytes())
	mentions(t, warnings, "no packets")
}

func TestATapsRecordingKeepsItsDrops(t *testing.T) {
	var file bytes.Buffer
	recorder := NewRecorder("x", &file, Pcapng)
	tap, err := NewTap(recorder)
	must(t, err)
	_, err = tap.Observe(client4, server4, []byte("x"))
	must(t, err)
	tap.RecordDrops(3)
	must(t, recorder.Close())
	_, warnings := read(t, file.Bytes())
	mentions(t, warnings, "missed 3 packets")
}
