package dissect

import "time"

// outOfOrder is how far a timestamp may lie before an earlier frame's, as it does
// where interfaces share a file.
const outOfOrder = 2 * time.Second

// Settled returns, as of the last Flush, the time before which every record has
// been written, other than connection and finding records. Those two may rest on
// anything up to a connection's end.
func (d *Dissector) Settled() time.Duration {
	d.running.Lock()
	defer d.running.Unlock()
	settled := d.flows.now
	if !d.options.TrustClock {
		// The latest time may be that of a few frames whose timestamps are wrong.
		settled = min(settled, d.clock.previous)
	}
	for _, f := range d.flows.ordered {
		switch {
		case f.ended || !d.detailed(f.conn):
		case f.lane == nil:
			settled = min(settled, f.early[0].Elapsed)
		default:
			settled = min(settled, f.lane.analysis.OldestOwed())
		}
	}
	return settled - outOfOrder
}
