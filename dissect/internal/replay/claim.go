package replay

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/deque"
	"github.com/tickscope/tickscope/internal/tamperscore"
)

// claim is a state that a client reported under client authority.
type claim struct {
	decode.Prediction
	at       ledger.Moment
	settings *decode.Settings
	// conflict says that a later copy differs. The first is checked all the same.
	conflict bool

	// Judging sets the rest.

	// unproven says why the claim is not shown to follow from the inputs.
	unproven reason
	// replayPos is where the inputs lead.
	replayPos *record.Position
	// scored says that the capture was enough to check the claim, which gave tamper.
	scored bool
	tamper record.Tamper
}

// claims holds them in order of input.
type claims struct {
	deque.Deque[claim]
	// judged is how many at the front have been judged.
	judged int
	shots  reportedShots
	// change is scratch space for the claim being judged.
	change decode.Claim
}

func clientAuthority(settings *decode.Settings) bool {
	return settings != nil && settings.ClientAuthority
}

func (r *Replayer) checksClaims(settings *decode.Settings) bool {
	return clientAuthority(settings) && r.Simulation != nil && !r.Traits.SparseTicks
}

// add takes the client's own state from one of its packets, and copies it.
func (c *claims) add(p *decode.Prediction, at ledger.Moment, settings *decode.Settings) {
	if first := c.find(p.Input); first != nil {
		if first.NewestEvent != p.NewestEvent || !slices.Equal(first.State.Raw, p.State.Raw) {
			first.conflict = true
		}
		return
	}
	tooLate := c.placeOf(p.Input) < c.judged
	if tooLate || !p.State.Complete() {
		return
	}
	if c.Len() == maxQueued {
		c.dropOldest()
	}
	kept := c.Insert(c.placeOf(p.Input))
	state := kept.State // reuses its storage
	state.CopyFrom(p.State)
	*kept = claim{Prediction: *p, at: at, settings: settings}
	kept.State = state
}

// placeOf returns the place that the claim for an input has, or would have.
func (c *claims) placeOf(id decode.InputID) int {
	return c.Search(func(other *claim) bool { return other.Input.Compare(id) >= 0 })
}

// find returns the claim for an input, or nil.
func (c *claims) find(id decode.InputID) *claim {
	if i := c.placeOf(id); i < c.Len() && c.At(i).Input == id {
		return c.At(i)
	}
	return nil
}

func (c *claims) anyUnjudged() bool { return c.judged < c.Len() }

// forgetThrough drops the judged claims up to an input. The last one judged
// stays, since the next is checked against it.
func (c *claims) forgetThrough(id decode.InputID) {
	for c.judged > 1 && c.Front().Input.Compare(id) <= 0 {
		c.dropOldest()
	}
}

func (c *claims) dropOldest() {
	c.Pop()
	c.judged = max(c.judged-1, 0)
}

// reportedShots holds the client's shots until the claim for their tick is judged.
type reportedShots struct {
	// waiting is in order of event id.
	waiting deque.Deque[reportedShot]
	// lastTaken is the event id of the last shot that went to a claim.
	lastTaken int64
	trigger   tamperscore.Trigger
}

type reportedShot struct{ eventID, tick int64 }

// AddShot takes the first copy of a client's event that reports a shot at a tick.
func (r *Replayer) AddShot(id, tick int64, settings *decode.Settings) {
	shots := &r.claims.shots
	if !r.checksClaims(settings) || id <= shots.lastTaken {
		return
	}
	if shots.waiting.Len() == maxQueued {
		shots.waiting.Pop()
	}
	place := shots.waiting.Search(func(s *reportedShot) bool { return s.eventID > id })
	*shots.waiting.Insert(place) = reportedShot{eventID: id, tick: tick}
}

// takeThrough moves the shots up to a tick into the change that ends at that tick.
func (s *reportedShots) takeThrough(tick int64, change *decode.Claim) {
	for s.waiting.Len() > 0 && s.waiting.Front().tick <= tick {
		shot := s.waiting.Front()
		// A shot whose event came late can be older than the change.
		if shot.tick > tick-change.Ticks {
			change.Fired = true
		}
		change.ShotGaps = s.trigger.Pull(change.ShotGaps, shot.tick)
		s.lastTaken = shot.eventID
		s.waiting.Pop()
	}
}
