package inspect

import (
	"context"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream"
	"github.com/tickscope/tickscope/internal/stream/world"
)

// Snapshots rebuilds a connection's whole snapshots, which is much less work than
// analysing it. Their entities are valid only during the call of visit.
func (c *Capture) Snapshots(ctx context.Context, conn int, visit func(*record.Snapshot)) error {
	keep := func(snapshot *record.Snapshot) {
		visit(snapshot)
		world.Recycle(snapshot)
	}
	if !c.HasBytes() {
		return c.Analyse(ctx, conn, []record.Type{record.TypeSnapshot}, func(rec record.Record) error {
			if snapshot, ok := rec.(*record.Snapshot); ok && !snapshot.PartsMissing {
				keep(snapshot)
			}
			return nil
		})
	}
	game := c.Game(conn)
	if game == nil {
		return nil
	}
	reader := stream.NewReader(game.Protocol)
	var packet decode.Packet
	return c.EachDatagram(ctx, conn, func(dir decode.Direction, datagram *decode.Datagram) {
		reader.ReadSnapshots(dir, datagram, &packet, keep)
	})
}
