// Package capturetest builds packets and capture files byte by byte for tests,
// independently of the code that reads and writes them.
package capturetest

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

// Hex decodes hexadecimal digits, ignoring spaces, and appends the rest.
func Hex(digits string, rest ...[]byte) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(digits, " ", ""))
	if err != nil {
		panic(err)
	}
	return append(data, slices.Concat(rest...)...)
}

// U16 is a number in network byte order.
func U16(n int) []byte { return binary.BigEndian.AppendUint16(nil, uint16(n)) }

// UDP is a datagram from port 50001.
func UDP(port int, payload []byte) []byte {
	return slices.Concat(U16(50001), U16(port), U16(8+len(payload)), U16(0), payload)
}

// IPv4 is a packet from 192.0.2.1 to 192.0.2.2.
func IPv4(protocol byte, body []byte) []byte { return IPv4Fragment(protocol, 0, 0, false, body) }

// IPv4Fragment is a part of one.
func IPv4Fragment(protocol byte, id, offset int, more bool, body []byte) []byte {
	position := offset / 8
	if more {
		position |= 0x2000
	}
	return Hex("4500", U16(20+len(body)), U16(id), U16(position), []byte{64, protocol}, Hex("0000 c0000201 c0000202"), body)
}

// IPv6 is a packet from 2001:db8::1 to 2001:db8::2.
func IPv6(next byte, body []byte) []byte {
	const network = "20010db8 00000000 00000000"
	return Hex("60000000", U16(len(body)), []byte{next, 64}, Hex(network+"00000001"+network+"00000002"), body)
}

// Ethernet is a frame whose type, and any tags, are given in hexadecimal.
func Ethernet(etherType string, body []byte) []byte {
	return Hex("020000000002 020000000001"+etherType, body)
}

// Frame is a datagram to port 27500 over Ethernet and IPv4.
func Frame(payload string) []byte { return Ethernet("0800", IPv4(17, UDP(27500, []byte(payload)))) }

// File writes the parts of capture files in one byte order.
type File struct{ Order binary.AppendByteOrder }

// The two byte orders.
var (
	Little = File{binary.LittleEndian}
	Big    = File{binary.BigEndian}
)

// Words encodes 32-bit numbers.
func (f File) Words(words ...uint32) (data []byte) {
	for _, word := range words {
		data = f.Order.AppendUint32(data, word)
	}
	return data
}

// Pair encodes two 16-bit numbers.
func (f File) Pair(a, b uint16) []byte { return f.Order.AppendUint16(f.Order.AppendUint16(nil, a), b) }

// PcapHeader starts a pcap file.
func (f File) PcapHeader(magic, snapLength, link uint32) []byte {
	return slices.Concat(f.Words(magic), f.Pair(2, 4), f.Words(0, 0, snapLength, link))
}

// Record is a whole frame in a pcap file.
func (f File) Record(seconds, fraction uint32, frame []byte) []byte {
	return append(f.Words(seconds, fraction, uint32(len(frame)), uint32(len(frame))), frame...)
}

// Pcap is a file whose nth frame, from 0, is at 1000+n seconds.
func (f File) Pcap(link uint32, frames ...[]byte) []byte {
	file := f.PcapHeader(0xa1b2c3d4, 65535, link)
	for i, frame := range frames {
		file = append(file, f.Record(1000+uint32(i), 0, frame)...)
	}
	return file
}

// Block is a pcapng block. Each part is padded to four bytes.
func (f File) Block(kind uint32, parts ...[]byte) []byte {
	var body []byte
	for _, part := range parts {
		body = slices.Concat(body, part, make([]byte, -len(part)&3))
	}
	size := uint32(12 + len(body))
	return slices.Concat(f.Words(kind, size), body, f.Words(size))
}

// Section starts a pcapng section of version 1.minor.
func (f File) Section(minor uint16) []byte {
	return f.Block(0x0a0d0d0a, f.Words(0x1a2b3c4d), f.Pair(1, minor), f.Words(1<<32-1, 1<<32-1))
}

// Option is an option of a pcapng block.
func (f File) Option(code uint16, value ...byte) []byte {
	return append(f.Pair(code, uint16(len(value))), value...)
}

// Interface describes the next interface of a section.
func (f File) Interface(link uint16, options ...[]byte) []byte {
	return f.Block(1, append([][]byte{f.Pair(link, 0), f.Words(0)}, options...)...)
}

// Packet is an enhanced packet block.
func (f File) Packet(id uint32, ticks uint64, frame []byte, options ...[]byte) []byte {
	header := f.Words(id, uint32(ticks>>32), uint32(ticks), uint32(len(frame)), uint32(len(frame)))
	return f.Block(6, append([][]byte{header, frame}, options...)...)
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Source yields datagrams.
type Source interface {
	Next(*decode.Datagram) error
}

// Collect reads up to the first error, which it returns unless it is the end.
func Collect(from Source) (all []decode.Datagram, err error) {
	for {
		var d decode.Datagram
		if err := from.Next(&d); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, err
		}
		d.Payload = append([]byte{}, d.Payload...)
		all = append(all, d)
	}
}

// ReadAll is Collect for a source that must not fail.
func ReadAll(t testing.TB, from Source) []decode.Datagram {
	t.Helper()
	all, err := Collect(from)
	Must(t, err)
	return all
}

// Mentions fails the test unless text has every phrase.
func Mentions(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q lacks %q", text, phrase)
		}
	}
}

// Tshark returns a line of fields for each frame of a file, or skips the test.
func Tshark(t testing.TB, file []byte, args ...string) []string {
	t.Helper()
	if _, err := exec.LookPath("tshark"); err != nil || testing.Short() {
		t.Skip("needs tshark, and a run without -short")
	}
	command := exec.Command("tshark", append([]string{"-n", "-r", "-", "-T", "fields", "-E", "separator=/s", "-E", "occurrence=l"}, args...)...)
	command.Stdin = bytes.NewReader(file)
	out, err := command.Output()
	Must(t, err)
	return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
}

// Gzipped returns the path of a compressed copy of a file.
func Gzipped(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, writeErr := packer.Write(content)
	copied := filepath.Join(t.TempDir(), filepath.Base(path)+".gz")
	if err := errors.Join(err, writeErr, packer.Close(), os.WriteFile(copied, packed.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return copied
}
