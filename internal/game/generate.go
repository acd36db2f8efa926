package game

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game/bot"
	"github.com/tickscope/tickscope/internal/game/client"
	"github.com/tickscope/tickscope/internal/game/link"
	"github.com/tickscope/tickscope/internal/game/server"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/vnet"
	"github.com/tickscope/tickscope/internal/game/wire"
)

var (
	// ServerAddress is the server's address in a generated capture.
	ServerAddress = netip.MustParseAddrPort("192.0.2.1:27500")

	startDate = time.Date(2025, time.January, 1, 12, 0, 0, 0, time.UTC)
)

// ClientAddress returns the address in a generated capture of the client with a
// number, from 1. The first is 192.0.2.11:50001.
func ClientAddress(number int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{192, 0, 2, byte(11 + (number-1)%240)}), uint16(firstClientPort+number-1))
}

const firstClientPort = 50001

// Generate plays a game on a virtual network. It gives emit each datagram that
// passes the tap, in order of time and valid only during the call. It gives
// truth, unless that is nil, records of what the endpoints really did on the
// connections that the tap sees; truth may keep them. The first error from
// either ends the game. The same config always gives the same results.
func Generate(cfg Config, emit func(*decode.Datagram) error, truth func(record.Record) error) error {
	cfg, scenario, err := cfg.withDefaults()
	if err != nil {
		return err
	}
	m := &match{cfg: cfg, emit: emit, truth: truth, byEntity: map[int64]*seat{}}
	m.startServer()
	if slices.Contains(scenario.cast, runsForCover) {
		m.duel = stageCover(m.server.Rules())
	} else if slices.Contains(scenario.cast, runsInTheOpen) {
		m.duel = stagePointBlank(m.server.Rules())
	}
	for index := range cfg.Clients {
		m.addSeat(index, scenario.troubleOf(index))
	}
	if scenario.stall {
		m.planStall()
	}
	m.run()
	return m.err
}

// match is one generated game.
type match struct {
	cfg   Config
	emit  func(*decode.Datagram) error
	truth func(record.Record) error
	err   error

	now      time.Duration
	agenda   vnet.Agenda[step]
	server   *server.Server
	seats    []*seat
	byEntity map[int64]*seat
	// duel is nil unless the scenario has one.
	duel  *duel
	stall stall

	// frame is the newest one captured, and origin the time of the first.
	frame    decode.Datagram
	origin   time.Duration
	landed   []*flight
	arrivals []time.Duration
}

// seat is one client with its paths to and from the server.
type seat struct {
	address netip.AddrPort
	client  *client.Client
	paths   [2]*vnet.Path
	fault   fault
	tapped  bool
	entity  int64
	// delay is the longest that a packet usually takes one way.
	delay    time.Duration
	exchange exchange
	// wakeAt is the latest wake put on the agenda.
	wakeAt time.Duration
	// log is nil unless the truth about this client is wanted.
	log *truthLog
}

// step is the arrival of a flight, or else a seat's wake, or else a server tick.
type step struct {
	seat   *seat
	flight *flight
}

func (m *match) random(purpose string, index int) *rand.Rand {
	return rand.New(rand.NewChaCha8(m.derive(purpose, index)))
}

func (m *match) derive(purpose string, index int) [32]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%d %s %d", m.cfg.Seed, purpose, index))
}

func (m *match) seatAt(address netip.AddrPort) *seat { return m.seats[address.Port()-firstClientPort] }

func (m *match) spared(entity int64) bool { return m.byEntity[entity].fault.truce.Contains(m.now) }

// pardoned keeps a cheater in all but the last quarter of the capture.
func (m *match) pardoned() bool { return m.now < m.cfg.Duration/4*3 }

func (m *match) spawn(address netip.AddrPort) (pos sim.Vec, ok bool) {
	switch m.seatAt(address).fault.trouble {
	case runsForCover, runsInTheOpen:
		return m.duel.marks[0], true
	case lags, jitters:
		return m.duel.post, true
	default:
		return pos, false
	}
}

func (m *match) startServer() {
	opts := server.Options{
		MaxClients: m.cfg.Clients, TickRate: m.cfg.TickRate, SnapshotRate: m.cfg.SnapshotRate, Templates: m.cfg.Templates,
		Seed: m.cfg.Seed, Secret: m.derive("secret", 0), FirstSeq: m.cfg.ServerSeq,
		Authority: m.cfg.Authority.onWire(), Pardoned: m.pardoned, Spawn: m.spawn, Spared: m.spared, Corrupt: m.corruptServer,
		ByClock: m.stepsByClock,
		Send: func(to netip.AddrPort, datagram link.Datagram) {
			m.launch(m.seatAt(to), decode.ServerToClient, datagram)
		},
		Presence: func(address netip.AddrPort, entity int64, _ string, _ *wire.Goodbye) {
			s := m.seatAt(address)
			s.entity, m.byEntity[entity] = entity, s
		},
	}
	if m.truth != nil {
		opts.Witness = serverWitness{m}
	}
	m.server = server.New(opts)
	m.agenda.Add(0, step{})
}

func (m *match) addSeat(index int, trouble trouble) {
	cfg, random := &m.cfg, m.random("client", index)
	s := &seat{
		address: ClientAddress(index + 1), fault: planFault(cfg, trouble, random),
		tapped: cfg.Tap == TapServer || cfg.Watch == index+1, wakeAt: -1,
	}
	for _, dir := range []decode.Direction{decode.ClientToServer, decode.ServerToClient} {
		conditions := cfg.conditions(index, &s.fault, dir)
		s.paths[dir], s.delay = vnet.NewPath(conditions, m.random(dir.String(), index)), conditions.Latency+conditions.Jitter
	}
	player := bot.New(random, cfg.Clients)
	player.Spared = func(entity int64) bool { return m.byEntity[entity].offLimits(m.now) }
	pilot := &marshal{Pilot: player, match: m, seat: s}
	opts := client.Options{
		Name: bot.Name(index), Session: random.Uint32(), FirstSeq: uint16(random.Uint32()), Depth: cfg.Depth, Pilot: pilot,
		View: cfg.View.onWire(),
		Send: func(datagram link.Datagram) { m.launch(s, decode.ClientToServer, datagram) },
	}
	if cfg.ClientSeq != nil {
		opts.FirstSeq = *cfg.ClientSeq
	}
	if m.truth != nil && s.tapped {
		s.log = &truthLog{match: m, client: s.address}
		opts.Witness = s.log
	}
	switch trouble {
	case outage:
		opts.Pilot = &swerver{Pilot: pilot, fault: &s.fault, depth: cfg.Depth}
	case lateInputs:
		opts.Pilot = weaver{Pilot: pilot, detour: s.fault.detour}
	case rewrite:
		opts.Corrupt = func(input *wire.Input) { m.corruptClient(s, input) }
	case speedhack, teleport:
		cheater := newCheater(pilot, trouble, cfg, m.random("cheat", index))
		opts.Pilot, opts.Cheat = cheater, cheater.cheat
	case runsForCover, runsInTheOpen:
		opts.Pilot, m.duel.runner = &runner{duel: m.duel, seat: s}, s
	case lags, jitters:
		opts.Pilot = marksman{m.duel}
	default:
	}
	s.client = client.New(joinTime(index, cfg.Clients), opts)
	m.seats = append(m.seats, s)
	m.scheduleWake(s)
}

func (m *match) corruptServer(address netip.AddrPort, tick, inputTick int64, player *sim.Player) {
	s := m.seatAt(address)
	if s.fault.trouble != desync || s.fault.planted || m.now < s.fault.at {
		return
	}
	right := *player
	if s.fault.planted = displace(m.server.Rules(), player); s.fault.planted && s.log != nil {
		s.log.desynced(tick, inputTick, &right, player)
	}
}

func (m *match) corruptClient(s *seat, input *wire.Input) {
	if s.fault.planted || m.now < s.fault.at || input.Ticks < 2 {
		return
	}
	s.fault.planted = true
	if first, last := rewriteHistory(input); s.log != nil {
		s.log.rewrote(first, last)
	}
}

func (m *match) scheduleWake(s *seat) {
	if at := s.client.WakeAt(); at != s.wakeAt && s.client.Err() == nil {
		s.wakeAt = at
		m.agenda.Add(at, step{seat: s})
	}
}

func (m *match) run() {
	for m.err == nil {
		at, next, ok := m.agenda.Next()
		if !ok {
			break
		}
		if at >= m.cfg.Duration {
			if next.flight != nil {
				m.abandon(next.flight)
			}
			continue
		}
		m.now = at
		switch {
		case next.flight != nil:
			m.land(next.flight)
		case next.seat != nil:
			next.seat.client.Wake(at)
			m.scheduleWake(next.seat)
		default:
			m.tickServer()
			m.repeatWelcome()
		}
	}
	for _, s := range m.seats {
		if s.log != nil {
			s.log.finish()
		}
	}
}
