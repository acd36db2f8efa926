package replay

import (
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/tamperscore"
)

const (
	// forgivenGains allows for a client that had stalled when the capture began:
	// it gains on the clock once, as it catches up.
	forgivenGains = 1
	// maxRateFailures can wait to be scored.
	maxRateFailures = 16
)

// inputRate is the check for a fast clock, which matters under either authority.
// It rests on two bounds that network delays cannot fake. A client made an input
//
//   - after the snapshot that the input's packet acks, and
//   - before the snapshot that names the input as applied.
type inputRate struct {
	pace  tamperscore.Pace
	epoch int
	// failures are found as snapshots come in, and wait until replay reaches their input.
	failures []record.FailedCheck
}

func newInputRate(epoch int) inputRate {
	return inputRate{pace: tamperscore.Pace{Patience: forgivenGains}, epoch: epoch}
}

// instant returns when a snapshot was made, if the game states its tick rate.
func (c *Checkpoint) instant() (at tamperscore.Instant, ok bool) {
	if c.Settings == nil || c.Settings.TickRate <= 0 {
		return tamperscore.Instant{}, false
	}
	serverSeconds := float64(c.Tick) / c.Settings.TickRate
	return tamperscore.Instant{Wall: c.At.Time, Server: time.Duration(serverSeconds * float64(time.Second))}, true
}

// NeedsAck reports whether the input rate check waits for [Replayer.AddAck].
func (r *Replayer) NeedsAck() bool { return r.referee != nil && !r.inputRate.pace.Marked() }

// AddAck takes the newest input of a client's packet, and the sequence that the packet acks.
func (r *Replayer) AddAck(newest decode.InputID, seq int64) {
	if newest.Epoch != r.inputRate.epoch || r.Traits.SparseTicks {
		return
	}
	i := r.waiting.Search(func(c *Checkpoint) bool { return c.Seq >= seq })
	if i == r.waiting.Len() || r.waiting.At(i).Seq != seq {
		return
	}
	if at, ok := r.waiting.At(i).instant(); ok {
		r.inputRate.pace.MadeAfter(newest.Tick, at)
	}
}

func (p *inputRate) addSnapshot(c *Checkpoint) {
	if c.LastInput.Epoch != p.epoch {
		*p = newInputRate(c.LastInput.Epoch)
	}
	if at, ok := c.instant(); ok && len(p.failures) < maxRateFailures {
		p.failures = p.pace.MadeBy(p.failures, c.LastInput.Tick, at, c.Settings.TickRate)
	}
}

// takeFailure moves the oldest failure to failed, if it is that of an input up to id.
func (p *inputRate) takeFailure(failed []record.FailedCheck, id decode.InputID) []record.FailedCheck {
	if len(p.failures) > 0 && p.epoch == id.Epoch && p.failures[0].Tick <= id.Tick {
		failed = append(failed, p.failures[0])
		p.failures = slices.Delete(p.failures, 0, 1)
	}
	return failed
}
