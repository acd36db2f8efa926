package dissect

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// Source yields the UDP datagrams of a capture, in capture order.
type Source interface {
	// Next fills datagram, whose payload is valid until the next call. It
	// returns [io.EOF] at the end.
	Next(datagram *decode.Datagram) error
}

// Sink takes records, and may keep them. An error ends the analysis.
type Sink func(record.Record) error

// Options configure an analysis.
type Options struct {
	// Games are the protocols to detect. The first that recognises a flow wins.
	Games []Game
	// Types are the records to make; leaving out the bulky ones saves time. Nil
	// means [DefaultTypes].
	Types []record.Type
	// Conns, unless it is empty, lists the only connections that get records of
	// all Types. The others are still analysed, and get their connection and
	// finding records, so the numbers of both stay the same.
	Conns []int
	// OmitEntities leaves the entities out of snapshot records, which saves most of their cost.
	OmitEntities bool
	// Workers is the number of connections analysed at once. Zero means one for
	// each processor. The records are the same for any number.
	Workers int
	// Observe, if set, sees every datagram once its connection and direction
	// are known, in order within each connection. game is nil for an
	// unrecognised flow. The payload is valid only during the call.
	Observe func(conn int, game *Game, dir decode.Direction, datagram *decode.Datagram)
	// TrustClock takes every timestamp as it is. Otherwise the leaps of a faulty
	// clock are taken out of Elapsed, and are findings.
	TrustClock bool
	// Enough, if set, is given [Dissector.Settled] from time to time. If it returns
	// true, [Run] ends as if the source had.
	Enough func(settled time.Duration) bool
	// Warn, if set, is told when a limit makes the analysis drop detail.
	Warn func(message string)
}
