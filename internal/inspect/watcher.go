package inspect

import (
	"context"

	"github.com/tickscope/tickscope/dissect/record"
)

// Watcher takes records that the summary does not keep. One that is given to
// [Load] gets them from the first pass, which saves analysing the capture again.
type Watcher interface {
	// Wants returns the types of record to make. Watch may be given others too,
	// and must not count on a snapshot's entities.
	Wants() []record.Type
	Watch(rec record.Record)
}

// Rewatch analyses a connection again for a watcher that missed the first pass.
func (c *Capture) Rewatch(ctx context.Context, conn int, watcher Watcher) error {
	follower := c.Follow(conn, watcher.Wants(), func(rec record.Record) error {
		watcher.Watch(rec)
		return nil
	})
	follower.OmitEntities = true
	return follower.Finish(ctx)
}
