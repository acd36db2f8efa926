package capture

import (
	"bytes"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/capture/capturetest"
)

// fileOf writes count datagrams, whose payloads start with the mark.
func fileOf(t *testing.T, format Format, mark byte, count int) string {
	t.Helper()
	var content bytes.Buffer
	writer, err := NewWriter(&content, format)
	for i := 0; i < count && err == nil; i++ {
		payload := append([]byte{mark}, bytes.Repeat([]byte{byte(i)}, i%700)...)
		err = writer.Write(&decode.Datagram{
			Time: time.Unix(1_700_000_000+int64(mark), 0), Payload: payload, Length: len(payload),
			Src: netip.MustParseAddrPort("192.0.2.1:1"), Dst: netip.MustParseAddrPort("192.0.2.2:2"),
		})
	}
	err = errors.Join(err, writer.Flush())
	path := filepath.Join(t.TempDir(), "capture")
	if err := errors.Join(err, os.WriteFile(path, content.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestPayloadsOfPlainFilesCanBeReadAgain(t *testing.T) {
	// This many fill the read buffer more than once.
	const count, compressedMark = 4000, 2
	reader, err := Open(fileOf(t, Pcap, 1, count), capturetest.Gzipped(t, fileOf(t, Pcap, compressedMark, count)), fileOf(t, Pcapng, 3, count))
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	originals, err := reader.Originals()
	if err != nil {
		t.Fatal(err)
	}
	defer originals.Close()

	for range 3 * count {
		var datagram decode.Datagram
		if err := reader.Next(&datagram); err != nil {
			t.Fatal(err)
		}
		if inPlace := datagram.Offset != 0; inPlace == (datagram.Payload[0] == compressedMark) {
			t.Fatalf("frame %d has the offset %d", datagram.Frame, datagram.Offset)
		}
		if datagram.Offset == 0 {
			continue
		}
		again := make([]byte, len(datagram.Payload))
		if _, err := originals.ReadAt(again, datagram.Offset); err != nil || !bytes.Equal(again, datagram.Payload) {
			t.Fatalf("frame %d reads back as %v, error %v", datagram.Frame, again, err)
		}
	}
}
