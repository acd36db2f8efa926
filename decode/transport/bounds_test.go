package transport_test

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/decodetest"
)

func TestHostileTrafficIsBounded(t *testing.T) {
	const most = 24 << 20
	large := strings.Repeat("\x86", 8000)
	for name, c := range map[string]struct {
		library  string
		count    int
		datagram func(i int) []byte
		note     string
	}{
		"huge count":        {"raknet", 5000, func(i int) []byte { return pack(0x84, u24(i), rakSplit(i, 1, i, 1<<31, large)) }, "16384 fragments"},
		"endless fragments": {"raknet", 5000, func(i int) []byte { return pack(0x84, u24(i), rakSplit(i, 1, i, 16000, large)) }, "more than 8 MiB"},
		"endless messages": {"litenetlib", 5000, func(i int) []byte {
			return pack(0x81, u16(i), 2, u16(i), u16(0), u16(2), large)
		}, "are given up"},
		"endless countdowns": {"kcp", 5000, func(i int) []byte { return kcpData(i, 255, 0, large) }, "are given up"},
		"no acks":            {"kcp2k", 4000, manySegments, ""},
		"huge ack range":     {"raknet", 10, func(int) []byte { return rakAck(0, 1<<24-1) }, "is ignored"},
		"many ack ranges": {"raknet", 10, func(int) []byte {
			return pack(0xC0, b16(200), slices.Repeat(pack(0, u24(0), u24(8000)), 200))
		}, "is ignored"},
	} {
		d := protocols[c.library].NewDecoder()
		var packet decode.Packet
		noted := c.note == ""
		held := decodetest.Held(d, func() {
			for i := range c.count {
				packet.Reset()
				if err := d.Decode(c2s, c.datagram(i), &packet, nil); err != nil {
					t.Fatal(name, err)
				}
				noted = noted || strings.Contains(packet.Unreadable, c.note)
			}
		})
		if held > most || !noted || len(packet.AckRanges) > 0 {
			t.Errorf("%s: %d bytes held, noted %v", name, held, noted)
		}
	}
}

func manySegments(i int) []byte {
	const perDatagram = 40
	datagram := pack(1, u32(7))
	for j := range perDatagram {
		datagram = append(datagram, kcpData(perDatagram*i+j, 0, i, "\x03a")...)
	}
	return datagram
}

// BenchmarkInFlight sends one segment and acks another, with few or many between the two.
func BenchmarkInFlight(b *testing.B) {
	for _, inFlight := range []int{10, 6000} {
		b.Run(strconv.Itoa(inFlight), func(b *testing.B) {
			d := protocols["kcp"].NewDecoder()
			var packet decode.Packet
			data, ack := kcpData(0, 0, 0, "a"), kcpAck(0, 0, 0)
			for i := 0; b.Loop(); i++ {
				binary.LittleEndian.PutUint32(data[12:], uint32(i))
				binary.LittleEndian.PutUint32(ack[12:], uint32(i-inFlight))
				binary.LittleEndian.PutUint32(ack[16:], uint32(max(i-inFlight, 0)))
				packet.Reset()
				_ = d.Decode(c2s, data, &packet, nil)
				_ = d.Decode(s2c, ack, &packet, nil)
			}
		})
	}
}

// BenchmarkSameTraffic gives each library the same work: one reliable message in a
// datagram, and its ack in another.
func BenchmarkSameTraffic(b *testing.B) {
	const count, text = 8000, "\x86a message of 24 bytes.."
	for library, pair := range map[string]func(i int) [2][]byte{
		"enet": func(i int) [2][]byte {
			return [2][]byte{pack(b16(0x8000), b16(i), 0x86, 0, b16(i), b16(len(text)), text), pack(b16(0), 1, 0, b16(i), b16(i), b16(i))}
		},
		"kcp": func(i int) [2][]byte { return [2][]byte{kcpData(i, 0, i, text), kcpAck(i, i, i+1)} },
		"kcp2k": func(i int) [2][]byte {
			return [2][]byte{pack(1, u32(7), kcpData(i, 0, i, "\x03"+text)), pack(1, u32(7), kcpAck(i, i, i+1))}
		},
		"litenetlib": func(i int) [2][]byte {
			return [2][]byte{pack(1, u16(i), 2, text), pack(3, u16(max(i-63, 0)), 2, u64(1<<min(i+1, 64)-1), 0)}
		},
		"raknet": func(i int) [2][]byte { return [2][]byte{pack(0x84, u24(i), rakReliable(i, text)), rakAck(i, i)} },
	} {
		b.Run(library, func(b *testing.B) {
			var pairs [][2][]byte
			for i := range count {
				pairs = append(pairs, pair(i))
			}
			var packet decode.Packet
			// The quickest run is the one that other programs disturbed least.
			const run = 250
			best := time.Hour
			for b.Loop() {
				d := protocols[library].NewDecoder()
				for some := range slices.Chunk(pairs, run) {
					start := time.Now()
					for i := range 2 * run {
						packet.Reset()
						if err := d.Decode(decode.Direction(i%2), some[i/2][i%2], &packet, nil); err != nil {
							b.Fatal(err)
						}
					}
					best = min(best, time.Since(start))
				}
			}
			if len(packet.MessageAcks) != 1 {
				b.Fatalf("the last ack gives %+v", packet)
			}
			b.ReportMetric(float64(best.Nanoseconds())/(2*run), "ns/packet")
		})
	}
}
