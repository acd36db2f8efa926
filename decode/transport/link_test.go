package transport_test

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/decodetest"
)

// link is one connection, whose datagrams a test makes.
type link struct {
	t *testing.T
	*decodetest.Pair
}

func newLink(t *testing.T, library string) *link {
	t.Helper()
	return &link{t, decodetest.NewPair(t, protocols[library])}
}

// expect checks what a datagram gives, in the words of [describe].
func (l *link) expect(dir decode.Direction, payload []byte, want string) *decode.Packet {
	l.t.Helper()
	packet, err := l.Decode(dir, payload)
	if got := describe(packet, err); got != want {
		l.t.Errorf("%x gives %q, want %q", payload, got, want)
	}
	return packet
}

func describe(p *decode.Packet, err error) string {
	if err != nil {
		return err.Error()
	}
	var words []string
	for word, holds := range map[string]bool{"restarts": p.Restarts, "closes": p.Closes, "repeats": p.Repeats, "stray": p.Stray} {
		if holds {
			words = append(words, word)
		}
	}
	for _, m := range p.Messages {
		if m.Resend {
			words = append(words, fmt.Sprint("resend ", m.ID))
		} else {
			words = append(words, fmt.Sprintf("%d=%s", m.ID, m.Data))
		}
	}
	for _, id := range p.MessageAcks {
		words = append(words, fmt.Sprint("ack ", id))
	}
	for _, seq := range p.Confirms {
		words = append(words, fmt.Sprint("confirms ", seq))
	}
	if p.Rejected != nil {
		words = append(words, p.Rejected.Error())
	}
	return strings.Join(words, ", ")
}

// The types that [pack] writes as numbers. Those that start with a b are big-endian.
type (
	u16 int
	u24 int
	u32 int
	u64 int
	b16 int
	b32 int
)

// pack makes a datagram. A plain int is one byte.
func pack(fields ...any) (data []byte) {
	for _, field := range fields {
		switch v := field.(type) {
		case int:
			data = append(data, byte(v))
		case string:
			data = append(data, v...)
		case []byte:
			data = append(data, v...)
		case u16:
			data = binary.LittleEndian.AppendUint16(data, uint16(v))
		case u24:
			data = append(data, byte(v), byte(v>>8), byte(v>>16))
		case u32:
			data = binary.LittleEndian.AppendUint32(data, uint32(v))
		case u64:
			data = binary.LittleEndian.AppendUint64(data, uint64(v))
		case b16:
			data = binary.BigEndian.AppendUint16(data, uint16(v))
		case b32:
			data = binary.BigEndian.AppendUint32(data, uint32(v))
		default:
			panic(fmt.Sprintf("cannot pack a %T", field))
		}
	}
	return data
}

// flowOf makes a flow in which the two ends take turns, the client first.
func flowOf(payloads ...[]byte) (r recording) {
	ends := [2]netip.AddrPort{netip.MustParseAddrPort("192.0.2.2:50000"), netip.MustParseAddrPort("192.0.2.1:7777")}
	for i, payload := range payloads {
		r = append(r, decode.Datagram{
			Frame: int64(i + 1), Elapsed: time.Duration(i) * 10 * time.Millisecond,
			Src: ends[i%2], Dst: ends[1-i%2], Payload: payload, Length: len(payload),
		})
	}
	return r
}
