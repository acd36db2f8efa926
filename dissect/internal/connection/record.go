package connection

import (
	"fmt"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	maxNotes      = 8
	maxLaterPorts = 16
)

// Record sums up the connection so far.
func (c *Connection) Record() *record.Connection {
	rec := &record.Connection{
		Header: c.Ledger.Header(record.TypeConnection, c.first),
		Server: c.config.Server, Protocol: record.UnknownProtocol, RolesGuessed: c.session == nil,
		LaterPorts: slices.Clone(c.laterPorts),
		LastFrame:  c.last.Frame, EndTime: record.Seconds(c.last.Time),
		C2S: c.traffic(decode.ClientToServer), S2C: c.traffic(decode.ServerToClient),
		VerifiedTicks: c.outcome.Verified, UnverifiedTicks: c.outcome.Unverified,
		Notes: slices.Clone(c.notes),
	}
	rec.Packets, rec.Bytes = rec.C2S.Packets+rec.S2C.Packets, rec.C2S.Bytes+rec.S2C.Bytes
	rec.Errors, rec.Warnings = c.Ledger.Tally()
	if cut := rec.C2S.Truncated + rec.S2C.Truncated; cut > 0 {
		rec.Notes = append(rec.Notes, fmt.Sprintf("The snap length cut %s short; capture again with -s 0.", words.Count(cut, "packet")))
	}
	if c.session != nil {
		c.addGame(rec)
	}
	c.inferred.addTo(rec)
	c.stamps.blur(rec)
	if c.session != nil {
		rec.Analyses = c.judgeAnalyses(rec)
	}
	return rec
}

func (c *Connection) traffic(dir decode.Direction) record.Traffic {
	c.meters[dir].Counts.Path = c.paths.Record(dir)
	return c.meters[dir].Record()
}

func (c *Connection) addGame(rec *record.Connection) {
	rec.Protocol = c.traits.Name
	rec.Layers = decode.Layers(c.config.Protocol)
	rec.Locked = c.evidence.locked > c.evidence.opened
	rec.RTT = c.roundTrip.Record()
	rec.Notes = append(rec.Notes, c.world.checksums.Notes()...)
	rec.ReplayOff = c.whyNoReplay()
	rec.DesyncTicks = min(c.outcome.Differing, c.outcome.Verified)
	if s := c.lastSettings; s != nil {
		rec.Player, rec.Map, rec.TickRate = s.Player, s.Map, s.TickRate
	}
	if c.outcome.Scored {
		rec.TamperScore = new(c.outcome.TamperScore)
	}
	if c.inputs.Total() > 0 {
		rec.Inputs = new(c.inputs)
	}
	rec.InputTiming = c.timed.margins.Record()
	if c.snapshots != (record.SnapshotCounts{}) {
		rec.Snapshots = new(c.snapshots)
	}
	if h := c.history; h.raw > 0 {
		rec.History = &record.HistorySaving{Depth: h.depth, RawBytes: h.raw / 8, SentBytes: h.sent / 8, SavedBytes: h.raw/8 - h.sent/8}
	}
}

func (c *Connection) whyNoReplay() string {
	switch {
	case c.config.NewSimulation == nil && c.traits.NoReplay != "":
		return c.traits.NoReplay
	case c.config.NewSimulation == nil:
		return "there is no simulation for this protocol"
	case c.outcome.Off == "" && c.outcome.Verified+c.outcome.Unverified == 0:
		return "the capture has no two snapshots that name the inputs applied"
	}
	return c.outcome.Off
}

func (c *Connection) note(text string) {
	if len(c.notes) < maxNotes && !slices.Contains(c.notes, text) {
		c.notes = append(c.notes, text)
	}
}

func (c *Connection) notePort(port uint16) {
	if len(c.laterPorts) < maxLaterPorts && !slices.Contains(c.laterPorts, port) {
		c.laterPorts = append(c.laterPorts, port)
	}
}
