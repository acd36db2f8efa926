package server

import (
	"bytes"
	"net/netip"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game/link"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// bench is a server with no network.
type bench struct {
	*Server
	t     *testing.T
	clock time.Duration
	sent  map[netip.AddrPort][]byte
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t, sent: map[netip.AddrPort][]byte{}}
	b.Server = New(Options{
		MaxClients: 2, TickRate: 30, SnapshotRate: 30, Templates: sim.StockTemplates(),
		Send: func(to netip.AddrPort, d link.Datagram) { b.sent[to] = bytes.Clone(d.Payload) },
	})
	return b
}

// peer is a client whose every packet the test writes.
type peer struct {
	*bench
	address netip.AddrPort
	link    link.Link
	input   wire.Input
}

func (b *bench) peer(port uint16, session uint32) *peer {
	return &peer{
		bench: b, address: netip.AddrPortFrom(netip.MustParseAddr("192.0.2.9"), port),
		link: link.New(decode.ClientToServer, session, 7), input: wire.Input{Depth: 2},
	}
}

func (p *peer) say(kind wire.Kind, body []byte) bool {
	return p.Receive(p.clock, p.address, p.link.Wrap(p.clock, kind, body).Payload)
}

func (p *peer) heard() *wire.Packet {
	p.t.Helper()
	var packet wire.Packet
	if err := packet.Parse(decode.ServerToClient, p.sent[p.address], nil); err != nil {
		p.t.Fatal(err)
	}
	return &packet
}

func (p *peer) respond() []byte {
	p.say(wire.KindConnect, wire.AppendConnect(nil))
	return (&wire.Response{Cookie: p.heard().Challenge.Cookie}).Append(nil)
}

func (p *peer) join() *peer {
	p.say(wire.KindResponse, p.respond())
	return p
}

func (p *peer) press(keys sim.Keys) bool {
	p.input.Push(sim.Input{Keys: keys})
	return p.say(wire.KindInput, p.input.Append(nil))
}

func (p *peer) wantGoodbye(kind wire.Kind, reason wire.Reason) {
	p.t.Helper()
	if got := p.heard(); got.Kind != kind || got.Goodbye.Reason != reason || p.byAddress[p.address] != nil {
		p.t.Errorf("heard %s (%s), want %s (%s)", got.Kind, got.Goodbye.Reason, kind, reason)
	}
}

func TestUnverifiedAddressGetsNoMoreThanItSent(t *testing.T) {
	b := newBench(t)
	p := b.peer(1, 1)
	response := p.respond()
	if got, sent := len(b.sent[p.address]), wire.HeaderSize+len(wire.AppendConnect(nil)); got > sent {
		t.Errorf("%d bytes drew %d", sent, got)
	}
	clear(b.sent)
	fromElsewhere, unpadded, early := b.peer(2, 1).say(wire.KindResponse, response), p.say(wire.KindConnect, nil), p.press(0)
	b.clock = 2 * cookieEpoch
	if expired := p.say(wire.KindResponse, response); fromElsewhere || unpadded || early || expired || len(b.sent)+len(b.players) > 0 {
		t.Errorf("accepted: %v %v %v %v; answered %d", fromElsewhere, unpadded, early, expired, len(b.sent))
	}
}

func TestFullHouseAndTimeout(t *testing.T) {
	b := newBench(t)
	vanishing, staying := b.peer(1, 1).join(), b.peer(2, 2).join()
	b.peer(3, 3).join().wantGoodbye(wire.KindRefuse, wire.ReasonFull)
	b.clock = link.Timeout + time.Second
	staying.press(0)
	b.Tick(b.clock)
	vanishing.wantGoodbye(wire.KindDisconnect, wire.ReasonTimeout)
	if !b.peer(3, 4).join().press(0) {
		t.Error("the free place was not given out")
	}
	b.Close(b.clock)
	staying.wantGoodbye(wire.KindDisconnect, wire.ReasonShutdown)
}

func TestNewSessionShutsOutTheOld(t *testing.T) {
	b := newBench(t)
	old := b.peer(1, 1)
	response := old.respond()
	old.say(wire.KindResponse, response)
	current := b.peer(1, 2).join()
	if old.press(0) || old.say(wire.KindResponse, response) || !current.press(0) || len(b.players) != 1 {
		t.Error("the old session still counts")
	}
}

func TestMissingInputsRepeatTheLast(t *testing.T) {
	b := newBench(t)
	p := b.peer(1, 1).join()
	want := b.players[0].state
	p.press(sim.Forward)
	for range 3 {
		p.input.Push(sim.Input{Keys: sim.Backward})
	}
	p.press(sim.StrafeLeft)
	for _, keys := range []sim.Keys{sim.Forward, sim.Forward, sim.Forward, sim.Backward, sim.StrafeLeft} {
		b.rules.Step(&want, sim.Input{Keys: keys})
	}
	if got := b.players[0].state; got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	p.input.Tick += 1 << 30
	p.press(0)
	p.wantGoodbye(wire.KindDisconnect, wire.ReasonProtocol)
}

func TestRingDropsAClientThatItOvertakes(t *testing.T) {
	b := newBench(t)
	talker, deaf := b.peer(1, 1).join(), b.peer(2, 2).join()
	for id := int64(1); b.byAddress[deaf.address] != nil && id < 2000; id++ {
		talker.input.Events = []wire.Event{{ID: id, Kind: wire.EventChat}}
		b.clock += talkCost(nil)
		talker.press(0)
		deaf.press(0)
		b.Tick(b.clock)
		talker.link.NewEvents(talker.heard().Snapshot.Events)
	}
	deaf.wantGoodbye(wire.KindDisconnect, wire.ReasonOvertaken)
	if len(b.players) != 1 {
		t.Error("the client that kept up was dropped too")
	}
}

func TestAFalseClaimIsCorrectedAndTheThirdIsKicked(t *testing.T) {
	b := newBench(t)
	b.opts.Authority = wire.AuthorityClient
	p := b.peer(1, 1).join()
	honest := b.players[0].state
	claim := func(state sim.Player) {
		p.input.Predicted = wire.ValuesOfPlayer(&state)
		p.press(0)
	}
	b.rules.Step(&honest, sim.Input{})
	claim(honest)
	elsewhere := honest
	elsewhere.Pos[sim.X] ^= 8 * sim.Metre
	claim(elsewhere)
	b.Tick(b.clock)
	snapshot := p.heard().Snapshot
	if last := snapshot.Events[len(snapshot.Events)-1]; snapshot.Player.Player() != honest || last.Kind != wire.EventCorrect || !last.Affects {
		t.Errorf("the snapshot is %+v", snapshot)
	}
	if claim(honest); len(b.players) != 1 {
		t.Error("two failures got the client kicked")
	}
	claim(elsewhere)
	p.wantGoodbye(wire.KindDisconnect, wire.ReasonKicked)
}
