package transport_test

import (
	"strings"
	"testing"
)

func kcpData(number, toCome, time int, data string) []byte {
	return pack(u32(0), 81, toCome, u16(128), u32(time), u32(number), u32(0), u32(len(data)), data)
}

func kcpAck(number, time, expected int) []byte {
	return pack(u32(0), 82, 0, u16(128), u32(time), u32(number), u32(expected), u32(0))
}

func TestKCPJoinsCountdownsInAnyOrder(t *testing.T) {
	l := newLink(t, "kcp")
	l.expect(c2s, kcpData(2, 0, 1, "c"), "")
	l.expect(c2s, kcpData(3, 0, 2, "next"), "1=next")
	l.expect(c2s, kcpData(0, 2, 3, "a"), "")
	l.expect(c2s, kcpData(1, 1, 4, "b"), "2=abc")
	// Until 4 is seen, 5 may be the end of a longer message.
	l.expect(c2s, kcpData(5, 0, 5, "five"), "")
	l.expect(c2s, kcpData(4, 0, 6, "four"), "3=four, 4=five")
	l.expect(c2s, kcpData(1, 1, 7, "b"), "resend 2")
	l.expect(s2c, kcpAck(1, 7, 2), "confirms 6")
	l.expect(s2c, kcpAck(5, 5, 6), "ack 4, ack 2, ack 1, ack 3, confirms 4")
}

func TestKCPAckBeforeTheMessageIsKnown(t *testing.T) {
	l := newLink(t, "kcp")
	l.expect(c2s, kcpData(1, 0, 1, "b"), "")
	l.expect(s2c, kcpAck(1, 1, 0), "confirms 0")
	l.expect(c2s, kcpData(0, 0, 2, "a"), "1=a, 2=b")
	l.expect(s2c, kcpAck(0, 2, 2), "ack 2, ack 1, confirms 1")
}

func TestKCPMidGameAndWrap(t *testing.T) {
	l := newLink(t, "kcp")
	l.expect(c2s, kcpData(1<<32-2, 0, 1, "perhaps a tail"), "")
	l.expect(c2s, pack(kcpData(1<<32-1, 1, 1, "a"), kcpData(0, 0, 1, "b")), "1=ab")
	l.expect(s2c, kcpAck(7, 9, 1), "ack 1")
	l.expect(c2s, kcpData(1, 0, 1, "abc")[:26], "length at bit 160: is 3, and 2 bytes are left")
	l.expect(c2s, pack(u32(0), 99, make([]byte, 19)), "command at bit 32: KCP has no command 99")
	if p := l.expect(c2s, []byte("the game's own"), ""); p.Kind != "other" {
		t.Errorf("%+v", p)
	}
}

func TestKCPWithAToken(t *testing.T) {
	// The token starts with a command's byte.
	control := func(first, last int) []byte { return pack(b32(first), b32(7), b32(0x151), b32(1234567890), b32(last)) }
	data := pack(u32(7), u32(0x151), kcpData(0, 0, 1, "hi")[4:])
	connect, accept := control(0xFF, 0xFFFFFFFF), control(0x145, 0x14514545)
	if a := detect(t, flowOf(connect, accept, data)); len(a.messages) != 1 || a.connections[0].Protocol != "kcp" {
		t.Errorf("%+v", a)
	}
	l := newLink(t, "kcp")
	l.expect(c2s, connect, "")
	l.expect(s2c, accept, "")
	l.expect(c2s, data, "1=hi")
	l.expect(c2s, connect, "")
	l.expect(c2s, control(0x194, 0x19419494), "closes")
	l.expect(c2s, connect, "restarts")
	l.expect(c2s, data, "1=hi")
}

// heard gives a segment the next expected number of an end that has had the other's hello.
func heard(segment []byte) []byte {
	segment[16] = 1
	return segment
}

func TestKCP2KVersions(t *testing.T) {
	cookie, none := pack(u32(0xC00C1E)), pack(u32(0))
	for name, v := range map[string]struct {
		unset, cookie, inHello, kind, goodbye []byte
	}{
		"1.41": {none, cookie, nil, pack(4), pack(2, cookie, 5)},
		"1.39": {none, cookie, nil, nil, pack(1, cookie, heard(kcpData(3, 0, 9, "\x04")))},
		"1.36": {none, cookie, cookie, nil, pack(1, cookie, heard(kcpData(3, 0, 9, "\x04")))},
		"1.34": {nil, nil, nil, nil, pack(1, heard(kcpData(3, 0, 9, "\x04")))},
	} {
		t.Run(name, func(t *testing.T) {
			hello := "\x01" + string(v.inHello)
			request, accept := pack(1, v.unset, kcpData(0, 0, 1, hello)), pack(1, v.cookie, heard(kcpData(0, 0, 1, hello)))
			if c := detect(t, flowOf(request, accept)).connections[0]; c.Protocol != "kcp2k" || c.Server.Port() != 7777 {
				t.Errorf("%+v", c)
			}
			l := newLink(t, "kcp2k")
			l.expect(c2s, request, "")
			l.expect(s2c, accept, "")
			l.expect(c2s, request, "")
			l.expect(c2s, pack(2, v.cookie, v.kind, "unreliable"), "1=unreliable")
			l.expect(c2s, pack(2, v.cookie, v.kind, "\x04like a kind"), "2=\x04like a kind")
			l.expect(c2s, pack(1, v.cookie, heard(kcpData(1, 1, 2, "\x03a")), heard(kcpData(2, 0, 2, "\x02b"))), "3=a\x02b")
			l.expect(c2s, v.goodbye, "closes")
			l.expect(c2s, request, "restarts")
		})
	}
}

func TestKCP2KMidGame(t *testing.T) {
	var payloads [][]byte
	for i := range 64 {
		payloads = append(payloads, pack(2, u32(0xC00C1E), 4, i))
	}
	if a := detect(t, flowOf(payloads...)); len(a.messages) != 64 {
		t.Errorf("unreliable datagrams alone give %d messages", len(a.messages))
	}

	l := newLink(t, "kcp2k")
	if p := l.expect(c2s, pack(2, "without a cookie"), ""); !strings.Contains(p.Unreadable, "before 1.40") {
		t.Errorf("%+v", p)
	}
	l.expect(c2s, pack(1, heard(kcpData(7, 0, 1, "\x02"))), "")
	l.expect(c2s, pack(2, "without a cookie"), "1=without a cookie")
	l.expect(c2s, pack(1, heard(kcpData(8, 0, 1, "\x09"))), "message kind at bit 200: kcp2k has no reliable message of kind 9")
}
