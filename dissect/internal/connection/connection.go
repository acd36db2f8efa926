// Package connection analyses one connection from its datagrams alone, so that
// connections can be analysed apart and in parallel.
package connection

import (
	"hash/crc32"
	"math/bits"
	"net/netip"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/internal/replay"
	"github.com/tickscope/tickscope/dissect/internal/traffic"
	"github.com/tickscope/tickscope/dissect/record"
)

const (
	// sweepInterval is how often timeouts are looked at.
	sweepInterval = 250 * time.Millisecond
	// QuietAfter is the pause after which every timeout has run out.
	QuietAfter = 40 * time.Second
	// echoWindow is how soon the same bytes are the same datagram seen twice,
	// where there is no sequence to tell by.
	echoWindow = 2 * time.Millisecond
)

// Config identifies a connection and what analyses it.
type Config struct {
	Conn           int
	Client, Server netip.AddrPort
	// Protocol is nil for an unrecognised flow, and NewSimulation for no replay.
	Protocol      decode.Protocol
	NewSimulation func() replay.Simulation
	Tolerance     replay.Tolerance
	Wants         ledger.Wanted
}

// Connection is the analysis of one connection or unrecognised flow.
type Connection struct {
	// Ledger holds its output.
	Ledger ledger.Ledger

	config  Config
	traits  decode.Traits
	decoder decode.Decoder
	session *session

	first, last ledger.Moment
	nextSweep   time.Duration
	meters      [2]traffic.Meter
	echoes      [2]echo
	health      health

	// settings are the current session's, and lastSettings the last that any had.
	settings, lastSettings *decode.Settings

	// These add up over all sessions.
	roundTrip  *delivery.RoundTrip
	inputs     record.InputCounts
	snapshots  record.SnapshotCounts
	history    historyBits
	outcome    replay.Outcome
	notes      []string
	laterPorts []uint16
}

// echo identifies the last unnumbered datagram of a direction.
type echo struct {
	at       time.Duration
	checksum uint32
	length   int
	set      bool
}

type historyBits struct {
	depth     int
	raw, sent int64
}

// New returns the analysis of a connection with no datagrams so far.
func New(config Config) *Connection {
	c := &Connection{config: config}
	c.Ledger = ledger.Ledger{Conn: config.Conn, Client: config.Client, Server: config.Server, Wants: config.Wants}
	c.health.ledger = &c.Ledger
	if config.Protocol != nil {
		c.traits, c.decoder = config.Protocol.Traits(), config.Protocol.NewDecoder()
		c.roundTrip = delivery.NewRoundTrip(&c.Ledger)
		c.session = newSession(c)
	}
	return c
}

// Add analyses the next datagram. packet is scratch space, which connections may share.
func (c *Connection) Add(dir decode.Direction, datagram *decode.Datagram, packet *decode.Packet) {
	at := ledger.Moment{Frame: datagram.Frame, Time: datagram.Elapsed}
	if c.first.Frame == 0 {
		c.first, c.Ledger.Now = at, at.Time
	}
	c.last, c.Ledger.Now = at, max(c.Ledger.Now, at.Time)
	if dir == decode.ClientToServer && datagram.Src != c.config.Client {
		c.notePort(datagram.Src.Port())
	}

	counts := &c.meters[dir].Counts
	switch {
	case c.decoder == nil:
		if datagram.Truncated() {
			counts.Truncated++
		}
		c.meters[dir].Add(datagram, c.Ledger.Now)
		return
	case datagram.Truncated():
		counts.Truncated++
		c.addUnread(dir, datagram, at, "truncated")
	default:
		c.decode(dir, datagram, packet, at)
	}
	c.settle()
}

func (c *Connection) decode(dir decode.Direction, datagram *decode.Datagram, packet *decode.Packet, at ledger.Moment) {
	counts := &c.meters[dir].Counts
	// Where the decoder does the numbering, it must not number an echo.
	if c.traits.ImplicitSeq && c.isEcho(dir, datagram) {
		counts.Duplicates++
		return
	}
	packet.Reset()
	err := c.decoder.Decode(dir, datagram.Payload, packet, nil)
	if packet.Repeats || !c.traits.ImplicitSeq && (err != nil || !packet.HasSeq) && c.isEcho(dir, datagram) {
		counts.Duplicates++
		return
	}
	if err != nil {
		counts.Malformed++
		c.health.malformed(dir, at, err)
		c.addUnread(dir, datagram, at, "malformed")
		return
	}

	if packet.Restarts {
		c.restart()
		c.settings = nil
	}
	arrival := c.session.add(dir, packet, datagram, at)
	if arrival == delivery.Renumbered {
		c.Ledger.Retract(c.session.staleSince)
		c.restart()
		arrival = c.session.add(dir, packet, datagram, at)
	}
	if arrival == delivery.Duplicate {
		counts.Duplicates++
		return
	}
	if arrival != delivery.InOrder {
		counts.Reordered++
	}
	if packet.Rejected != nil {
		counts.Malformed++
		c.health.malformed(dir, at, packet.Rejected)
	}
	c.addHistory(packet.Inputs.Keys)
	if packet.Unreadable != "" {
		c.note(packet.Unreadable)
	}
	c.health.size(dir, at, datagram.Length)
	c.session.watchSilence(dir, at, c.meters[dir].Add(datagram, c.Ledger.Now))
}

// addUnread counts a datagram of which nothing but the size is known.
func (c *Connection) addUnread(dir decode.Direction, datagram *decode.Datagram, at ledger.Moment, kind string) {
	c.meters[dir].Add(datagram, c.Ledger.Now)
	c.session.link.Unread(dir)
	if c.Ledger.Wants.Packet {
		c.Ledger.Emit(c.packetRecord(dir, at, kind, datagram.Length))
	}
}

func (c *Connection) packetRecord(dir decode.Direction, at ledger.Moment, kind string, size int) *record.Packet {
	return &record.Packet{
		Header: c.Ledger.Header(record.TypePacket, at),
		Dir:    dir, Kind: kind, Fate: record.PacketUnknown, Captured: true, Size: size,
	}
}

func (c *Connection) isEcho(dir decode.Direction, datagram *decode.Datagram) bool {
	before, now := c.echoes[dir], echo{c.Ledger.Now, crc32.ChecksumIEEE(datagram.Payload), datagram.Length, true}
	c.echoes[dir] = now
	return before.set && now.checksum == before.checksum && now.length == before.length && now.at-before.at <= echoWindow
}

func (c *Connection) addHistory(keys []decode.CompressionKey) {
	for i := range keys {
		key := &keys[i]
		c.history.depth = max(c.history.depth, key.Ticks)
		c.history.raw += int64(key.Ticks * key.ValueBits)
		c.history.sent += int64(key.KeyBits + bits.OnesCount64(key.Key)*key.ValueBits)
	}
}

func (c *Connection) restart() {
	c.session.finish()
	c.session = newSession(c)
}

func (c *Connection) settle() {
	sweep := c.Ledger.Now >= c.nextSweep
	c.session.settle(sweep)
	if sweep {
		c.nextSweep = c.Ledger.Now + sweepInterval
		c.Ledger.Release()
	}
}

// Quiet settles what it can after QuietAfter without a datagram. The caller
// must also call it before a datagram that ends such a pause, so that the
// result does not depend on when the pause was noticed.
func (c *Connection) Quiet() {
	if c.session == nil {
		return
	}
	// The first half lets verdicts time out, and the second the findings they make.
	for range 2 {
		c.Ledger.Now += QuietAfter / 2
		c.settle()
	}
}

// Finish settles everything, and ends the output with the connection's record.
func (c *Connection) Finish() {
	if c.session != nil {
		c.session.finish()
	}
	c.Ledger.ReleaseAll()
	c.Ledger.Emit(c.Record())
}
