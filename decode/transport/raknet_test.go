package transport_test

import (
	"strings"
	"testing"
)

const rakMagic = "\x00\xff\xff\x00\xfe\xfe\xfe\xfe\xfd\xfd\xfd\xfd\x12\x34\x56\x78"

func rakReliable(number int, data string) []byte {
	return pack(0x40, b16(8*len(data)), u24(number), data)
}

func rakSplit(number, id, index, count int, data string) []byte {
	return pack(0x50, b16(8*len(data)), u24(number), b32(count), b16(id), b32(index), data)
}

func rakAck(first, last int) []byte { return pack(0xC0, b16(1), 0, u24(first), u24(last)) }

func TestRakNetAcksPartsByTheirDatagram(t *testing.T) {
	const top = 1<<24 - 1
	l := newLink(t, "raknet")
	first := pack(0x84, u24(top-1), rakReliable(0, "\x86a"), rakSplit(1, 9, 1, 2, "\x00c"))
	l.expect(c2s, first, "1=\x86a")
	l.expect(c2s, first, "repeats")
	l.expect(c2s, pack(0x84, u24(top), rakSplit(2, 9, 0, 2, "\x86b")), "2=\x86b\x00c")
	if p := l.expect(s2c, pack(0xA0, b16(1), 1, u24(top-1)), ""); len(p.Nacks) != 1 || p.HasSeq {
		t.Errorf("%+v", p)
	}
	l.expect(c2s, pack(0x84, u24(0), rakSplit(1, 9, 1, 2, "\x00c")), "resend 2")
	l.expect(s2c, rakAck(top, 0), "ack 2")
	l.expect(c2s, pack(0x84, u24(1), rakReliable(3, "\x1B12345678\x90"), 0, b16(0), "padding"), "3=\x1B12345678\x90")
	l.expect(c2s, pack(0x84, u24(2), rakReliable(4, "\x15")), "closes")
	l.expect(c2s, pack(5, rakMagic, 6), "restarts")
}

func TestRakNetRejoinWithoutAHandshake(t *testing.T) {
	l := newLink(t, "raknet")
	for i := range 4 {
		_, _ = l.Decode(c2s, pack(0x84, u24(i), 0, b16(16), "\x86a"))
	}
	for i, want := range []string{"stray", "stray", "stray", "restarts, 1=\x86b"} {
		l.expect(c2s, pack(0x84, u24(i), 0, b16(16), "\x86b"), want)
	}
}

func TestRakNetWithTimes(t *testing.T) {
	l := newLink(t, "raknet")
	l.expect(c2s, pack(0x84, b32(0x01020304), u24(5), rakReliable(0, "\x86a")), "1=\x86a")
	l.expect(s2c, pack(0xE0, b32(0x01020304), "rate", b16(1), 1, u24(5)), "ack 1")
}

func TestRakNetEncryption(t *testing.T) {
	l := newLink(t, "raknet")
	l.expect(s2c, pack(8, rakMagic, u64(1), 4, u32(0), b16(1), b16(1492), 1), "")
	if p := l.expect(c2s, pack("ciphertext"), ""); !strings.Contains(p.Unreadable, "encryption") {
		t.Errorf("%+v", p)
	}
}
