// Package server is the reference game's server as a state machine. It does no
// I/O and reads no clock: its driver hands it datagrams and calls Tick.
package server

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game/link"
	"github.com/tickscope/tickscope/internal/game/referee"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
	"github.com/tickscope/tickscope/internal/tamperscore"
)

// playersPerTile is the most players for which one tile of arena is made.
const playersPerTile = 12

// Options configure a server. All but the hooks must be set and valid.
type Options struct {
	MaxClients             int
	TickRate, SnapshotRate int
	Templates              sim.Templates
	Authority              wire.Authority
	// Seed decides the arena and the spawn points.
	Seed uint64
	// Secret signs challenges, and decides the first sequences.
	Secret [32]byte
	Send   func(to netip.AddrPort, datagram link.Datagram)

	// FirstSeq, if set, is the first sequence of every session.
	FirstSeq *uint16
	// Witness, if set, is told what the server does.
	Witness Witness
	// Presence, if set, is told when a player joins, and with a reason when it goes.
	Presence func(client netip.AddrPort, entity int64, name string, gone *wire.Goodbye)
	// Spared, if set, tells whom shots pass through.
	Spared func(entity int64) bool
	// Pardoned, if set, tells whether to let a cheater stay for now.
	Pardoned func() bool
	// Spawn, if set, may choose where a client's player starts.
	Spawn func(client netip.AddrPort) (pos sim.Vec, ok bool)
	// ByClock, if set, tells whose player to step once a tick, whether or not its
	// input has come. It needs server authority.
	ByClock func(client netip.AddrPort) bool
	// Corrupt, if set, may change a freshly stepped player before its snapshot.
	Corrupt func(client netip.AddrPort, tick, inputTick int64, player *sim.Player)
}

// Witness sees what a server really does. Arguments last only for the call.
type Witness interface {
	// Substituted reports input ticks stepped without their inputs.
	Substituted(client netip.AddrPort, first, last int64)
	SentSnapshot(client netip.AddrPort, seq uint16, snapshot *wire.Snapshot, entities []wire.Entity)
	// SentEvent reports an event when it is first sent.
	SentEvent(client netip.AddrPort, dir decode.Direction, event *wire.Event)
	// Judged reports a shot, and the hit or miss event that it led to.
	Judged(client netip.AddrPort, shot *wire.Shot, verdict *wire.Event)
	// Suspected reports the checks that a claim failed, and the score after them.
	Suspected(client netip.AddrPort, failed []record.FailedCheck, score *tamperscore.Score)
}

// Server is the game's server. It is not safe for concurrent use.
type Server struct {
	opts    Options
	rules   *sim.Rules
	limits  referee.Limits
	welcome wire.Welcome
	random  *rand.Rand

	now  time.Duration
	tick int64
	// players is in order of entity id.
	players    []*player
	byAddress  map[netip.AddrPort]*player
	lastEntity int64
	// residents counts, for each tile, the players who spawn there.
	residents []int
	ring      ring
	grid      grid
	// churn pays for the sessions that end soon after they begin.
	churn allowance

	// The rest is scratch storage.
	packet   wire.Packet
	snapshot wire.Snapshot
	body     []byte
	near     []neighbour
	rewound  []wire.Entity
}

// player is one client's session and its entity.
type player struct {
	address netip.AddrPort
	entity  int64
	name    string
	home    int64

	link link.Link
	// replaced is the token of the session that this one took the place of.
	replaced                    *uint32
	fragments                   wire.Reassembler
	admitted, heardAt, welcomed time.Duration

	state     sim.Player
	lastInput int64
	applied   sim.Input
	stepped   bool
	fired     []shot
	buffer    inputBuffer
	// respawnAt is a server tick, or 0 while the player lives.
	respawnAt  int64
	claims     claims
	allowances allowances

	// cursor is the number of the newest ring event considered for this client.
	cursor    int64
	outbox    link.Outbox
	baselines baselines
}

// New returns a server at tick 0 with no players.
func New(opts Options) *Server {
	tiles := int64(1)
	for tiles < sim.MaxTiles && tiles*tiles*playersPerTile < int64(opts.MaxClients) {
		tiles++
	}
	arenaSeed := uint32(opts.Seed ^ opts.Seed>>32)
	rules := &sim.Rules{
		TickRate: int64(opts.TickRate), Templates: opts.Templates,
		World: sim.World{Tile: sim.GenerateTile(arenaSeed), Tiles: tiles},
	}
	game := wire.Game{SnapshotRate: opts.SnapshotRate, Authority: opts.Authority, Generator: wire.StockGenerator, Seed: arenaSeed}
	if opts.Authority == wire.AuthorityServer {
		game.MaxRewindMillis = maxRewindMillis
	}
	welcome := wire.NewWelcome(game, rules)
	welcome.Settings.Map = fmt.Appendf(nil, "arena-%d", arenaSeed)
	return &Server{
		opts: opts, rules: rules, welcome: welcome, limits: referee.LimitsOf(rules),
		churn:     allowance{paidUntil: -savings},
		random:    rand.New(rand.NewPCG(opts.Seed, 0)),
		byAddress: map[netip.AddrPort]*player{},
		residents: make([]int, tiles*tiles),
		ring:      newRing(opts.MaxClients),
		grid:      newGrid(&rules.World),
	}
}

// Rules returns the rules that the server plays by.
func (s *Server) Rules() *sim.Rules { return s.rules }

// Body returns where a player is now, or the zero value if there is none.
func (s *Server) Body(entity int64) (body sim.Body) {
	if index, found := s.find(entity); found {
		body = s.players[index].state.Body()
	}
	return body
}

// Receive handles one datagram, and reports whether it was accepted.
func (s *Server) Receive(now time.Duration, from netip.AddrPort, payload []byte) bool {
	s.now = now
	packet := &s.packet
	if packet.Parse(decode.ClientToServer, payload, nil) != nil {
		return false
	}
	if !packet.Kind.Sequenced() {
		return s.handshake(from, packet)
	}
	p := s.byAddress[from]
	if p == nil || p.link.Session() != packet.Session {
		return false
	}
	seq, fresh := p.link.Fresh(&packet.Header)
	if !fresh || packet.Kind == wire.KindFragment && p.fragments.Add(packet, nil) != nil {
		return false
	}
	if packet.Message == wire.KindInput {
		if fault := s.implausible(p, &packet.Input); fault != "" {
			s.drop(p, wire.ReasonProtocol, fault)
			return false
		}
	}
	p.link.Accept(now, seq)
	p.heardAt = now
	p.outbox.Ack(packet.EventAck)
	if acked, ok := p.link.Acked(&packet.Header); ok {
		p.baselines.ack(acked, packet.AckBits)
	}
	switch packet.Message {
	case wire.KindInput:
		s.play(p, &packet.Input)
	case wire.KindDisconnect:
		if !p.allowances.talk.spend(now, talkCost(packet.Goodbye.Text)) {
			packet.Goodbye.Text = nil
		}
		s.remove(p, &packet.Goodbye)
	default:
	}
	return true
}

// Tick runs the next server tick, and returns when the one after is due.
func (s *Server) Tick(now time.Duration) (next time.Duration) {
	s.now = now
	s.tick++
	// Backward, because dropping a player shortens the list.
	for _, p := range slices.Backward(s.players) {
		switch {
		case now-p.heardAt > link.Timeout:
			s.drop(p, wire.ReasonTimeout, "the server heard nothing for "+link.Timeout.String())
		case s.ring.overtook(p):
			s.drop(p, wire.ReasonOvertaken, "the client fell too far behind the server's events")
		case p.respawnAt != 0 && s.tick >= p.respawnAt:
			s.respawn(p)
		}
	}
	if s.opts.ByClock != nil {
		s.stepByClock()
	}
	rate, snapshots := s.rules.TickRate, int64(s.opts.SnapshotRate)
	if s.tick*snapshots/rate != (s.tick-1)*snapshots/rate {
		s.sendSnapshots()
	}
	return link.TickTime(s.tick, rate)
}

// NextTick returns the number of the tick that Tick runs next.
func (s *Server) NextTick() int64 { return s.tick + 1 }

// Close tells every client that the server is going.
func (s *Server) Close(now time.Duration) {
	s.now = now
	for _, p := range slices.Backward(s.players) {
		s.drop(p, wire.ReasonShutdown, "the server is shutting down")
	}
}

func (s *Server) send(p *player, kind wire.Kind, body []byte) {
	s.opts.Send(p.address, p.link.Wrap(s.now, kind, body))
}

// drop ends a session and tells the client why.
func (s *Server) drop(p *player, reason wire.Reason, text string) {
	goodbye := &wire.Goodbye{Reason: reason, Text: []byte(text)}
	s.send(p, wire.KindDisconnect, goodbye.Append(nil))
	s.remove(p, goodbye)
}

func (s *Server) find(entity int64) (index int, found bool) {
	return slices.BinarySearchFunc(s.players, entity, func(p *player, id int64) int { return cmp.Compare(p.entity, id) })
}

func (s *Server) remove(p *player, goodbye *wire.Goodbye) {
	if s.now-p.admitted < savings {
		s.churn.spend(s.now, churnCost)
	}
	index, _ := s.find(p.entity)
	s.players = slices.Delete(s.players, index, index+1)
	delete(s.byAddress, p.address)
	s.residents[p.home]--
	s.announce(p, wire.NewEvent(wire.EventLeave, string(goodbye.Text), p.entity, int64(goodbye.Reason)))
	if s.opts.Presence != nil {
		s.opts.Presence(p.address, p.entity, p.name, goodbye)
	}
}
