package dissect_test

import (
	"encoding/binary"
	"errors"
	"math"
	"net/netip"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game"
)

var onlyConnections = []record.Type{record.TypeConnection}

// unknownCrowd has more flows than the memory for samples holds. odd's headers lie three bytes further in.
func unknownCrowd(t *testing.T, odd netip.AddrPort) []decode.Datagram {
	t.Helper()
	datagrams, _ := generate(t, game.Config{Clients: 200, Duration: 18 * time.Second})
	for i := range datagrams {
		if d := &datagrams[i]; d.Src == odd || d.Dst == odd {
			d.Payload = slices.Insert(d.Payload, 0, 9, 9, 9)
			d.Length += 3
		}
	}
	return datagrams
}

func TestTheFlowsOfAServerShareTheirHeader(t *testing.T) {
	odd := game.ClientAddress(190)
	datagrams := unknownCrowd(t, odd)
	got := analyse(t, dissect.Options{Types: onlyConnections, Workers: 4}, datagrams)
	if len(got) != 200 {
		t.Fatalf("got %d flows", len(got))
	}
	for _, rec := range got {
		c := rec.(*record.Connection)
		want := record.HeaderField{BitOffset: 112, Bits: 16, Order: record.BigEndian}
		if c.Client == odd {
			want.BitOffset += 24
		}
		for _, h := range []*record.InferredHeader{c.C2S.Header, c.S2C.Header} {
			if h == nil || h.Sequence == nil || *h.Sequence != want || h.Ack == nil || h.Ack.BitOffset != want.BitOffset+16 {
				t.Fatalf("the header is wrong in %s", show(c))
			}
		}
	}

	var oneByOne records
	d := dissect.New(dissect.Options{Types: onlyConnections, Workers: 1}, oneByOne.add)
	for i := range datagrams {
		if err := errors.Join(d.Add(&datagrams[i]), d.Flush()); err != nil {
			t.Fatal(err)
		}
	}
	if err := d.Close(); err != nil || !reflect.DeepEqual(got, oneByOne) {
		t.Errorf("the records depend on the batches (%v)", err)
	}
}

// plainHeaders returns a minute of flows to one server whose header is a sequence, an ack and four
// more bytes, which rest fills. One in 25 packets is lost on the way to the client, beyond the capture point.
func plainHeaders(flows int, rest func(flow int, ackBits uint32) uint32) (datagrams []decode.Datagram) {
	const packets, period, lostEvery = 3000, 20 * time.Millisecond, 25
	arrives := func(n int) bool { return n%lostEvery != 7 }
	server := netip.MustParseAddrPort("192.0.2.1:4000")
	for n := range packets {
		acked := n - 2
		if !arrives(acked) {
			acked--
		}
		var ackBits uint32
		for age := range 32 {
			if arrives(acked - 1 - age) {
				ackBits |= 1 << age
			}
		}
		for flow := range flows {
			add := func(src, dst netip.AddrPort, seq, ack int, bits uint32) {
				payload := binary.BigEndian.AppendUint32([]byte{7}, uint32(seq)<<16|uint32(ack))
				payload = binary.BigEndian.AppendUint32(payload, rest(flow, bits))
				datagrams = append(datagrams, decode.Datagram{
					Frame: int64(len(datagrams) + 1), Elapsed: time.Duration(n) * period, Src: src, Dst: dst, Payload: payload, Length: len(payload),
				})
			}
			// The last flow joins when the others have agreed.
			if flow < flows-1 || n > packets/2 {
				add(game.ClientAddress(flow), server, 5000+n, 20000+acked, ackBits)
				add(server, game.ClientAddress(flow), 20000+n, 5000+n, math.MaxUint32)
			}
		}
	}
	return datagrams
}

func TestAFlowTakesNoAckBitsThatItsPacketsLack(t *testing.T) {
	const flows = 20
	for name, last := range map[string]func(uint32) uint32{
		"zeros":     func(uint32) uint32 { return 0 },
		"nack bits": func(bits uint32) uint32 { return ^bits },
	} {
		datagrams := plainHeaders(flows, func(flow int, bits uint32) uint32 {
			if flow == flows-1 {
				return last(bits)
			}
			return bits
		})
		got := analyse(t, dissect.Options{Types: onlyConnections}, datagrams)
		usual, odd := got[0].(*record.Connection), got[flows-1].(*record.Connection)
		if loss := usual.S2C.LossFigure(); loss.Basis != record.LossExact || loss.Lost != 120 {
			t.Errorf("%s: a flow with ack bits has %+v", name, loss)
		}
		// Its 4% of packets without an ack are the very ones that were lost.
		if odd.C2S.Header.Ack == nil || odd.C2S.Header.AckBits != nil || odd.S2C.LossFigure().Basis != record.LossUnknown {
			t.Errorf("%s: got %s", name, show(odd))
		}
	}
}
