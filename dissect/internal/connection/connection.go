// Package connection analyses one connection from its datagrams alone, so that
// connections can be analysed apart and in parallel.
package connection

import (
	"math/bits"
	"net/netip"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/internal/replay"
	"github.com/tickscope/tickscope/dissect/internal/seconds"
	"github.com/tickscope/tickscope/dissect/internal/snapshots"
	"github.com/tickscope/tickscope/dissect/internal/traffic"
	"github.com/tickscope/tickscope/dissect/internal/twins"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream"
	"github.com/tickscope/tickscope/internal/stream/infer"
)

const (
	// sweepInterval is how often timeouts are looked at.
	sweepInterval = 250 * time.Millisecond
	// QuietAfter is the pause after which every timeout has run out.
	QuietAfter = 40 * time.Second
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
	// Sampling says how closely its entities are followed.
	Sampling snapshots.Sampling
}

// Connection is the analysis of one connection or unrecognised flow.
type Connection struct {
	// Ledger holds its output.
	Ledger ledger.Ledger
	// Sketch serves to find the same traffic in another connection.
	Sketch twins.Sketch
	// Sampling says what the next datagram of an unrecognised flow does to its sample.
	Sampling infer.Step
	// SameServer is what it shares with the other unrecognised flows of its server.
	SameServer *infer.Server

	config Config
	reader *stream.Reader
	traits *decode.Traits
	// session is nil for an unrecognised flow.
	session *session
	// inferred is nil until an unrecognised flow is first sampled.
	inferred *inferred

	first, last ledger.Moment
	nextSweep   time.Duration
	meters      [2]traffic.Meter
	health      health
	stamps      stamps
	moves       moves
	paths       delivery.Paths

	// lastSettings are the last that any session had.
	lastSettings *decode.Settings

	// These add up over all sessions.
	roundTrip  *delivery.RoundTrip
	inputs     record.InputCounts
	snapshots  record.SnapshotCounts
	history    historyBits
	outcome    replay.Outcome
	evidence   evidence
	timed      timed
	world      worldCounts
	notes      []string
	laterPorts []uint16
}

type historyBits struct {
	depth     int
	raw, sent int64
}

// New returns the analysis of a connection with no datagrams so far.
func New(config Config) *Connection {
	c := &Connection{config: config, reader: stream.NewReader(config.Protocol)}
	c.traits = c.reader.Traits()
	c.Ledger = ledger.Ledger{Conn: config.Conn, Client: config.Client, Server: config.Server, Wants: config.Wants}
	if config.Wants.Series {
		c.Ledger.Seconds = &seconds.Tally{}
	}
	c.health.ledger = &c.Ledger
	c.stamps.ledger = &c.Ledger
	if config.Protocol != nil {
		if !config.Wants.Entities && config.Sampling == snapshots.NotSampled {
			c.reader.KeepPlayerOnly()
		}
		c.roundTrip = delivery.NewRoundTrip(&c.Ledger)
		c.session = newSession(c)
		c.moves = moves{ledger: &c.Ledger, roundTrip: c.roundTrip, current: config.Client}
	}
	return c
}

// Add analyses the next datagram. packet is scratch space, which connections may
// share. An error says that the decoder has a bug.
func (c *Connection) Add(dir decode.Direction, datagram *decode.Datagram, packet *decode.Packet) error {
	at := ledger.Moment{Frame: datagram.Frame, Time: datagram.Elapsed}
	if c.first.Frame == 0 {
		c.first = at
		c.Ledger.Now = at.Time
	}
	c.last = at
	c.Ledger.Now = max(c.Ledger.Now, at.Time)
	if dir == decode.ClientToServer && datagram.Src != c.config.Client {
		c.notePort(datagram.Src.Port())
	}

	if c.Ledger.Seconds != nil {
		c.advanceSeconds(dir, at)
	}

	counts := &c.meters[dir].Counts
	c.stamps.add(dir, at)
	c.Sketch.Add(dir, datagram)
	if datagram.Sighting != nil {
		c.paths.Add(dir, datagram.Sighting)
		c.Ledger.Seconds.AddSighting(dir, at.Time, datagram.Sighting)
	}
	reading := c.reader.Read(dir, datagram, packet, nil)
	if c.session == nil {
		c.infer(dir, datagram, reading.Outcome)
	}
	switch reading.Outcome {
	case stream.Broken:
		return reading.Err
	case stream.Unrecognised:
		if datagram.Truncated() {
			counts.Truncated++
		}
		c.measure(dir, datagram)
	case stream.Duplicate:
		counts.Duplicates++
	case stream.Other:
		counts.Other++
		c.addOther(dir, at, datagram, reading.Err)
	case stream.Coalesced:
		return c.addCoalesced(dir, datagram, &reading, packet, at)
	case stream.Truncated:
		counts.Truncated++
		c.addUnread(dir, datagram, at, "truncated")
	case stream.Malformed:
		counts.Malformed++
		c.health.malformed(dir, at, reading.Err)
		c.addUnread(dir, datagram, at, "malformed")
	case stream.Decoded:
		c.addDecoded(&incoming{Packet: packet, dir: dir, at: at, size: datagram.Length, sighting: datagram.Sighting}, datagram, &reading)
	}
	c.settle()
	return nil
}

func (c *Connection) addDecoded(in *incoming, datagram *decode.Datagram, reading *stream.Reading) {
	if reading.Renumbered {
		c.Ledger.Retract(reading.Since)
	}
	if reading.Restarts {
		c.session.finish()
		c.session = newSession(c)
	}
	counts := &c.meters[in.dir].Counts
	if c.session.add(in, reading) != delivery.InOrder {
		counts.Reordered++
	}
	if in.Rejected != nil {
		counts.Malformed++
		c.health.malformed(in.dir, in.at, in.Rejected)
	}
	c.addHistory(in.Inputs.Keys)
	c.evidence.add(in)
	if in.Unreadable != "" {
		c.note(in.Unreadable)
	}
	c.moves.add(in.dir, datagram, in.at)
	if !in.Probe {
		c.health.size(in.dir, in.at, in.size)
	}
	gap := c.measure(in.dir, datagram)
	c.session.watchSilence(in.dir, in.at, gap)
}

// addOther lists a datagram that is not the game's. If only its failure to decode
// shows that, it may yet be a packet that is damaged beyond recognition.
func (c *Connection) addOther(dir decode.Direction, at ledger.Moment, datagram *decode.Datagram, failure error) {
	if failure != nil {
		c.evidence.unlike[dir]++
		c.session.link.Unread(dir, at)
		c.note("Some datagrams are nothing like the game's packets, and are counted as other traffic.")
	}
	if c.Ledger.Wants.Packet {
		c.Ledger.Emit(c.packetRecord(dir, at, "other", datagram.Length))
	}
}

func (c *Connection) addCoalesced(dir decode.Direction, whole *decode.Datagram, reading *stream.Reading, packet *decode.Packet, at ledger.Moment) error {
	pieces := reading.Pieces
	if len(pieces) == 0 {
		c.note(stream.UnsplitNote)
		c.meters[dir].Counts.Coalesced++
		c.addUnread(dir, whole, at, "coalesced")
		c.settle()
		return nil
	}
	if reading.Bundled {
		c.note("Some datagrams hold several packets, and each is counted as one.")
	} else {
		c.note("Some datagrams hold several packets, and are split. " + stream.OffloadAdvice)
	}
	for i := range pieces {
		if err := c.Add(dir, &pieces[i], packet); err != nil {
			return err
		}
	}
	return nil
}

// addUnread counts a datagram of which nothing but the size is known.
func (c *Connection) addUnread(dir decode.Direction, datagram *decode.Datagram, at ledger.Moment, kind string) {
	c.measure(dir, datagram)
	c.session.link.Unread(dir, at)
	c.session.heard[dir].addUnread(at)
	if c.Ledger.Wants.Packet {
		c.Ledger.Emit(c.packetRecord(dir, at, kind, datagram.Length))
	}
}

// advanceSeconds writes the series records that can no longer change.
func (c *Connection) advanceSeconds(dir decode.Direction, at ledger.Moment) {
	tally := c.Ledger.Seconds
	tally.Advance(dir, at.Frame, at.Time)
	// The packets of a sample get their fates only once its header is inferred.
	awaitsHeader := c.inferred != nil && c.inferred.sampling
	if tally.Due() && !awaitsHeader {
		tally.Release(c.Record(), c.Ledger.Emit)
	}
}

// measure counts a packet, and returns the pause before it if that is a gap.
func (c *Connection) measure(dir decode.Direction, datagram *decode.Datagram) (gap time.Duration) {
	c.Ledger.Seconds.AddPacket(dir, datagram)
	return c.meters[dir].Add(datagram, c.Ledger.Now)
}

func (c *Connection) addHistory(keys []decode.CompressionKey) {
	for i := range keys {
		key := &keys[i]
		c.history.depth = max(c.history.depth, key.Ticks)
		c.history.raw += int64(key.Ticks * key.ValueBits)
		c.history.sent += int64(key.KeyBits + bits.OnesCount64(key.Key)*key.ValueBits)
	}
}

func (c *Connection) settle() {
	if c.session == nil {
		return
	}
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
	c.inferred.finish()
	c.stamps.finish(c.last)
	c.Ledger.ReleaseAll()
	whole := c.Record()
	c.Ledger.Seconds.Finish(whole, c.Ledger.Emit)
	c.Ledger.Emit(whole)
}
