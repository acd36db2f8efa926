package container

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	ct "github.com/tickscope/tickscope/internal/capture/capturetest"
)

var (
	le    = ct.Little
	frame = ct.Frame("one")
)

// frames reads a file up to the error that ends it.
func frames(r io.Reader) (all []Frame, file *File, err error) {
	file, err = Open(r)
	for err == nil {
		var f Frame
		if err = file.Next(&f); err == nil {
			f.Data = bytes.Clone(f.Data)
			all = append(all, f)
		}
	}
	return all, file, err
}

func TestEveryKindOfFile(t *testing.T) {
	size := uint32(len(frame))
	for _, f := range []ct.File{ct.Little, ct.Big} {
		ng := func(ticks uint64, options ...[]byte) []byte {
			return slices.Concat(f.Section(0), f.Interface(1, options...), f.Packet(0, ticks, frame))
		}
		for name, file := range map[string][]byte{
			"microseconds":     slices.Concat(f.PcapHeader(0xa1b2c3d4, 0, 1), f.Record(1000, 750000, frame)),
			"nanoseconds":      slices.Concat(f.PcapHeader(0xa1b23c4d, 0, 1), f.Record(1000, 750000000, frame)),
			"modified":         slices.Concat(f.PcapHeader(0xa1b2cd34, 0, 1), f.Words(1000, 750000, size, size, 7, 7), frame),
			"over snap length": slices.Concat(f.PcapHeader(0xa1b2c3d4, 10, 1), f.Record(1000, 750000, frame)),
			"no wire length":   slices.Concat(f.PcapHeader(0xa1b2c3d4, 0, 1), f.Words(1000, 750000, size, 0), frame),
			"checksum bits":    slices.Concat(f.PcapHeader(0xa1b2c3d4, 0, 0x24000001), f.Record(1000, 750000, frame)),
			"pcapng":           ng(1000750000),
			"milliseconds":     ng(1000750, f.Option(2, []byte("eth0")...), f.Option(9, 3)),
			"picoseconds":      ng(1000750e9, f.Option(9, 12)),
			"power of two":     ng(4003<<18, f.Option(9, 0x80|20)),
			"offset":           ng(3, f.Option(14, f.Order.AppendUint64(nil, 1000)...), f.Option(9, 0x80|2)),
			"version 1.2":      slices.Concat(f.Section(2), f.Interface(1), f.Packet(0, 1000750000, frame, f.Option(1, 'h', 'i'))),
			"second section":   slices.Concat(le.Section(0), le.Interface(101, le.Option(9, 0)), ng(1000750000)),
			"second interface": slices.Concat(f.Section(0), f.Interface(101), f.Block(4, ct.Hex("ffffffff")), f.Interface(1), f.Packet(1, 1000750000, frame)),
			"obsolete block":   slices.Concat(f.Section(0), f.Interface(1), f.Block(2, f.Pair(0, 9), f.Words(0, 1000750000, size, size), frame)),
		} {
			got, _, err := frames(bytes.NewReader(file))
			if !errors.Is(err, io.EOF) || len(got) != 1 || !bytes.Equal(got[0].Data, frame) || got[0].Length != len(frame) ||
				got[0].Link != 1 || !got[0].Time.Equal(time.Unix(1000, 75e7)) {
				t.Errorf("%v, %s: got %+v, %v", f.Order, name, got, err)
			}
		}
	}
}

func TestWholeSecondResolution(t *testing.T) {
	got, _, err := frames(bytes.NewReader(slices.Concat(le.Section(0), le.Interface(1, le.Option(9, 0)), le.Packet(0, 1700000000, frame))))
	if len(got) != 1 || !got[0].Time.Equal(time.Unix(1700000000, 0)) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestACutIsNeverACleanEnd(t *testing.T) {
	for _, parts := range [][2][]byte{
		{le.Pcap(1, frame), le.Record(1, 0, frame)},
		{slices.Concat(le.Section(0), le.Interface(1), le.Packet(0, 1, frame)), le.Packet(0, 2, frame)},
		{slices.Concat(le.Section(0), le.Interface(1), le.Packet(0, 1, frame)), le.Block(0xbad, frame)},
	} {
		for size := 1; size < len(parts[1]); size++ {
			got, _, err := frames(bytes.NewReader(slices.Concat(parts[0], parts[1][:size])))
			if len(got) != 1 || !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatalf("cut at %d: %d frames, %v", size, len(got), err)
			}
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	pcap, ng := le.Pcap(1, frame), slices.Concat(le.Section(0), le.Interface(1), le.Packet(0, 1, frame))
	for want, file := range map[string][]byte{
		"claims 4000000000 bytes":  slices.Concat(pcap, le.Words(1, 0, 4e9, 4e9)),
		"zeros":                    slices.Concat(pcap, make([]byte, 100)),
		"claims 3000000000 bytes":  slices.Concat(ng, le.Words(6, 3e9, 0)),
		"claims 2000000000 bytes":  slices.Concat(ng, le.Words(10, 2e9, 0)),
		"claims only 0 bytes":      slices.Concat(ng, make([]byte, 100)),
		"4294967295 bytes in a":    slices.Concat(ng, le.Block(6, le.Words(0, 0, 0, 1<<32-1, 0))),
		"interface 5":              slices.Concat(ng, le.Packet(5, 0, frame)),
		"and ends with 99":         slices.Concat(ng, le.Words(77, 12, 99)),
		"resolution 0x28":          slices.Concat(ng, le.Interface(1, le.Option(9, 40))),
		"more than 4096 interface": slices.Concat(ng, bytes.Repeat(le.Interface(1), maxInterfaces)),
	} {
		got, _, err := frames(bytes.NewReader(file))
		if len(got) != 1 {
			t.Errorf("%s: %d frames before the damage", want, len(got))
		}
		ct.Mentions(t, err.Error(), want)
	}
}

func TestDropsAreARunningTotal(t *testing.T) {
	statistics := func(dropped uint32) []byte {
		return le.Block(5, le.Words(0, 0, 0), le.Option(5, le.Words(dropped, 0)...))
	}
	_, file, _ := frames(bytes.NewReader(slices.Concat(le.Section(0), le.Interface(1), statistics(3), statistics(7))))
	if file.Dropped != 7 {
		t.Errorf("got %d drops", file.Dropped)
	}
}
