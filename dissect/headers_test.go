package dissect_test

import (
	"errors"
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
