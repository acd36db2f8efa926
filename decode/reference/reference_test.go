package reference

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// capture returns what one client of a generated game sends and receives.
func capture(t testing.TB, seed uint64, clients int) (flow []decode.Datagram) {
	t.Helper()
	cfg := game.Config{Seed: seed, Clients: clients, Duration: 6 * time.Second, Tap: game.TapClient}
	err := game.Generate(cfg, func(d *decode.Datagram) error {
		flow = append(flow, *d)
		flow[len(flow)-1].Payload = bytes.Clone(d.Payload)
		return nil
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return flow
}

func direction(d *decode.Datagram) decode.Direction {
	if d.Src == game.ServerAddress {
		return decode.ServerToClient
	}
	return decode.ClientToServer
}

func mustDecode(t testing.TB, decoder decode.Decoder, d *decode.Datagram, packet *decode.Packet) {
	packet.Reset()
	if err := decoder.Decode(direction(d), d.Payload, packet, nil); err != nil {
		t.Fatalf("frame %d: %v", d.Frame, err)
	}
}

func TestDetect(t *testing.T) {
	for _, intact := range capture(t, 1, 2)[:20] {
		damaged, cut, foreign := intact, intact, intact
		damaged.Payload = bytes.Clone(intact.Payload)
		damaged.Payload[9] ^= 0x80
		cut.Payload = intact.Payload[:12]
		foreign.Payload = bytes.Repeat([]byte{0xff}, intact.Length)
		for _, flow := range [][]decode.Datagram{{intact}, {cut}, {damaged, foreign, intact}} {
			if server, ok := New().Detect(flow); !ok || server != game.ServerAddress {
				t.Fatalf("frame %d: got %v, %v", intact.Frame, server, ok)
			}
		}
		if _, ok := New().Detect([]decode.Datagram{damaged, foreign, {}}); ok {
			t.Fatalf("frame %d: detected without an intact datagram", intact.Frame)
		}
	}
}

func TestHandshakeAndSettings(t *testing.T) {
	decoder := New().NewDecoder()
	var packet decode.Packet
	var kinds []string
	var settings []*decode.Settings
	for i, d := range capture(t, 1, 2) {
		if mustDecode(t, decoder, &d, &packet); packet.HasSeq != (i >= 3) || packet.Restarts || packet.Closes {
			t.Fatalf("frame %d: %+v", d.Frame, packet)
		}
		if kinds = append(kinds, packet.Kind); packet.Settings != nil {
			settings = append(settings, packet.Settings)
		}
	}
	if want := []string{"connect", "challenge", "response", "fragment", "fragment", "welcome"}; !slices.Equal(kinds[:6], want) {
		t.Errorf("the game starts with %v", kinds[:6])
	}
	if len(settings) != 1 || settings[0].Player != "ash" || settings[0].Map != "arena-1" || settings[0].TickRate != 30 || settings[0].PlayerEntity != 1 {
		t.Errorf("settings came %d times, first as %+v", len(settings), settings[0])
	}
}

func TestCloneIsIndependentAndErrorsChangeNothing(t *testing.T) {
	flow, decoder := capture(t, 1, 2), New().NewDecoder()
	var packet decode.Packet
	for i := range flow[:5] {
		mustDecode(t, decoder, &flow[i], &packet)
	}
	var last wire.Packet
	if err := last.Parse(decode.ServerToClient, flow[5].Payload, nil); err != nil {
		t.Fatal(err)
	}
	last.Fragment.Data = []byte("not the rest of a welcome")
	if err := decoder.Decode(decode.ServerToClient, last.Append(nil, last.Fragment.Append(nil)), &packet, nil); err == nil {
		t.Error("a broken welcome decodes")
	}
	for _, each := range []decode.Decoder{decoder.Clone(), decoder} {
		if mustDecode(t, each, &flow[5], &packet); packet.Settings == nil {
			t.Error("the last fragment does not complete the welcome")
		}
	}
}

func TestSessionsOnTheSamePorts(t *testing.T) {
	first, second := capture(t, 1, 2)[100:], capture(t, 2, 2)[100:]
	decoder := New().NewDecoder()
	var packet decode.Packet
	mustDecode(t, decoder, &first[0], &packet)
	if mustDecode(t, decoder, &second[0], &packet); !packet.Restarts {
		t.Error("a new token does not restart")
	}
	if mustDecode(t, decoder, &first[1], &packet); packet.Restarts || packet.HasSeq || packet.Unreadable == "" {
		t.Errorf("a straggler gives %+v", packet)
	}
	if mustDecode(t, decoder, &second[1], &packet); packet.Restarts || !packet.HasSeq {
		t.Errorf("after a straggler: %+v", packet)
	}
	for _, d := range first[:60] {
		if d.Src != game.ServerAddress {
			continue
		}
		if mustDecode(t, decoder, &d, &packet); packet.Restarts {
			t.Fatal("a server that has yet to hear of the new session revives the old")
		}
	}
	for i := range 20 {
		mustDecode(t, decoder, &first[60+i], &packet)
	}
	if !packet.HasSeq {
		t.Error("a session that goes on stays shut out")
	}
}

func TestDecodingAllocatesNothing(t *testing.T) {
	flow, decoder := capture(t, 1, 4)[6:], New().NewDecoder()
	var packet decode.Packet
	for i := range flow {
		mustDecode(t, decoder, &flow[i], &packet)
		if allocs := testing.AllocsPerRun(2, func() { mustDecode(t, decoder, &flow[i], &packet) }); allocs > 0 {
			t.Fatalf("frame %d: %v allocations", flow[i].Frame, allocs)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	flow, decoder := capture(b, 1, 12), New().NewDecoder()
	var packet decode.Packet
	flow = flow[6:]
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		mustDecode(b, decoder, &flow[i%len(flow)], &packet)
	}
}
