package transport_test

import (
	"hash/crc32"
	"testing"
)

const someDate = u64(638_000_000_000_000_000)

func sized(packet []byte) []byte { return pack(u16(len(packet)), packet) }

func TestLiteNetLibVersions(t *testing.T) {
	address := pack(16, make([]byte, 16))
	for name, v := range map[string]struct {
		request     []byte
		ack, merged int
	}{
		"0.9.2": {pack(5, u32(10), someDate, address), 2, 15},
		"0.9.5": {pack(5, u32(11), someDate, address), 2, 12},
		"1.x":   {pack(5, u32(13), someDate, u32(0), address), 2, 12},
		"2.x":   {pack(6, u32(13), someDate, u32(0), address), 3, 13},
	} {
		for _, fromStart := range []bool{true, false} {
			t.Run(name, func(t *testing.T) {
				l := newLink(t, "litenetlib")
				if fromStart {
					l.expect(c2s, v.request, "")
				} else {
					l.expect(c2s, pack(v.ack+1, u16(1)), "")
				}
				l.expect(c2s, pack(v.merged, sized(pack(1, u16(0), 2, "a")), sized(pack(0, "u")), sized(pack(1, u16(1), 2, "b"))), "1=a, 2=u, 3=b")
				l.expect(c2s, pack(1, u16(2), 2, "c"), "4=c")
				// These bits look like the length of a message in 2.x.
				l.expect(s2c, pack(v.ack, u16(0), 2, u64(7), 0), "ack 1, ack 3, ack 4, confirms 2")
				l.expect(c2s, pack(v.ack+1, u16(2)), "")
				l.expect(s2c, pack(v.ack+2, u16(2), someDate), "confirms 3")
			})
		}
	}
}

func TestLiteNetLibAckRingAndWrap(t *testing.T) {
	l := newLink(t, "litenetlib")
	l.expect(c2s, pack(1, u16(32766), 0, "a"), "1=a")
	l.expect(c2s, pack(1, u16(32767), 0, "b"), "2=b")
	l.expect(c2s, pack(1, u16(0), 0, "c"), "3=c")
	l.expect(c2s, pack(1, u16(0), 0, "c"), "resend 3")
	// An ack does not say which of two sends arrived.
	l.expect(s2c, pack(2, u16(32768-63), 0, u64(1<<62|1), 0), "ack 1, ack 3, confirms 0")
}

func TestLiteNetLibMessagesUnderOneNumber(t *testing.T) {
	l := newLink(t, "litenetlib")
	both := pack(2, u16(5), 2, sized(pack("a")), sized(pack("bc")))
	if p := l.expect(c2s, both, "1=a, 2=bc"); len(p.Events) != 1 || p.Events[0].Fields.Raw[0] != 3 {
		t.Errorf("%+v", p.Events)
	}
	l.expect(c2s, both, "resend 1, resend 2")
	l.expect(s2c, pack(3, u16(0), 2, u64(1<<5), 0), "ack 1, ack 2")
}

func TestLiteNetLibSequenced(t *testing.T) {
	l := newLink(t, "litenetlib")
	l.expect(c2s, pack(1, u16(1), 3, "lost for good"), "1=lost for good")
	l.expect(c2s, pack(1, u16(2), 3, "newest"), "2=newest")
	l.expect(s2c, pack(2, u16(2), 3), "ack 2, confirms 1")
	l.expect(c2s, pack(1, u16(1), 1, "plain"), "3=plain")
	l.expect(c2s, pack(12, sized(pack(1, u16(1), 1, "plain")), sized(pack(0, "u"))), "4=u")
}

func TestLiteNetLibFragmentsAndChecksum(t *testing.T) {
	summed := func(fields ...any) []byte {
		body := pack(fields...)
		return pack(body, u32(crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli))))
	}
	l := newLink(t, "litenetlib")
	l.expect(c2s, summed(0x81, u16(1), 2, u16(1), u16(1), u16(2), "b"), "")
	l.expect(c2s, summed(0x81, u16(0), 2, u16(1), u16(0), u16(2), "a"), "1=ab")
	l.expect(c2s, pack(0, "damaged"), "checksum at bit 32: is not the CRC-32C of the datagram")
	l.expect(c2s, summed(0x81, u16(2), 2, u16(2), u16(2), u16(2)), "fragment count at bit 64: is 2, but the fragment's index is 2")
}

func TestACounterAfterAOneIsNotLiteNetLib(t *testing.T) {
	var payloads [][]byte
	for i := range 64 {
		payloads = append(payloads, pack(1, u16(i/2), "any game"))
	}
	if c := detect(t, flowOf(payloads...)).connections[0]; c.Protocol == "litenetlib" {
		t.Error("it is claimed")
	}
}
