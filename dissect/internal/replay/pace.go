package replay

import (
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/tamperscore"
)

const (
	// patience lets pass the gain of a client that had stalled when the capture began.
	patience = 1
	// maxRushed failures can wait for their input's turn.
	maxRushed = 16
)

// pace is the input rate check, which matters under either authority. It rests
// on what delays cannot fake: a client makes an input after it gets the packet
// that it acks with it, and before the server names it in a snapshot.
type pace struct {
	tamperscore.Pace
	epoch  int
	rushed []record.FailedCheck
}

// instant returns when a snapshot was made, if the game states its tick rate.
func (c *Checkpoint) instant() (at tamperscore.Instant, ok bool) {
	if c.Settings == nil || c.Settings.TickRate <= 0 {
		return at, false
	}
	return tamperscore.Instant{Wall: c.At.Time, Server: time.Duration(float64(c.Tick) / c.Settings.TickRate * float64(time.Second))}, true
}

// NeedsAck reports whether the input rate check waits for [Replayer.AddAck].
func (r *Replayer) NeedsAck() bool { return r.referee != nil && !r.pace.Marked() }

// AddAck takes the newest input of a client's packet, and the sequence that the packet acks.
func (r *Replayer) AddAck(newest decode.InputID, seq int64) {
	i := r.waiting.Search(func(c *Checkpoint) bool { return c.Seq >= seq })
	if i == r.waiting.Len() || r.waiting.At(i).Seq != seq || newest.Epoch != r.pace.epoch || r.Traits.SparseTicks {
		return
	}
	if at, ok := r.waiting.At(i).instant(); ok {
		r.pace.MadeAfter(newest.Tick, at)
	}
}

func (p *pace) add(c *Checkpoint) {
	if c.LastInput.Epoch != p.epoch {
		*p = pace{Pace: tamperscore.Pace{Patience: patience}, epoch: c.LastInput.Epoch}
	}
	if at, ok := c.instant(); ok && len(p.rushed) < maxRushed {
		p.rushed = p.MadeBy(p.rushed, c.LastInput.Tick, at, c.Settings.TickRate)
	}
}

// due appends the oldest failure, if it is that of an input up to id.
func (p *pace) due(failed []record.FailedCheck, id decode.InputID) []record.FailedCheck {
	if len(p.rushed) > 0 && p.epoch == id.Epoch && p.rushed[0].Tick <= id.Tick {
		failed = append(failed, p.rushed[0])
		p.rushed = slices.Delete(p.rushed, 0, 1)
	}
	return failed
}

// scorePace keeps the score where no claim is checked, and only the input rate can raise it.
func (r *Replayer) scorePace(s *stretch) {
	if len(r.pace.rushed) == 0 && r.tally.Points() == 0 || s.to.Settings == nil {
		return
	}
	tamper := r.score(s.to.LastInput, s.to.Settings, r.pace.due(nil, s.to.LastInput), s.to.At)
	if rec := s.lastRecord(); rec != nil {
		rec.Tamper = new(tamper)
	}
}
