package replay

import (
	"cmp"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/deque"
	"github.com/tickscope/tickscope/internal/stream/world"
	"github.com/tickscope/tickscope/internal/tamperscore"
)

// The further reasons for which a stretch is unverified under client authority.
const (
	claimAbsent     = "a claim of the client's is not in the capture"
	claimPartial    = "the client's claim holds only part of the player's state"
	claimsConflict  = "the client sent different claims for one input"
	claimDiffers    = "the client's claim does not follow from its inputs"
	claimUntimed    = "claims cannot be checked where ticks are timestamps"
	eventTimeUnsure = "it is not known between which inputs the client ran an event"
)

// slowTickRate stands in for one that is not stated, so that the score decays generously.
const slowTickRate = 10

// Referee is a [Simulation] with sanity checks; see the dissect package's Rules.
type Referee interface {
	Check(claim *decode.Claim) []record.FailedCheck
}

// claim is a state that a client reported under client authority.
type claim struct {
	decode.Prediction
	at       ledger.Moment
	settings *decode.Settings
	// conflict says that a later copy differs. The first is checked all the same.
	conflict bool

	// Judging sets the rest. unreplayed says why the inputs are not shown to
	// lead here, and checked that the capture was enough to score the claim.
	unreplayed string
	replayPos  *record.Position
	checked    bool
	tamper     record.Tamper
}

type reportedShot struct{ id, tick int64 }

// claims holds them in order of input, from the last one judged that is still needed.
type claims struct {
	deque.Deque[claim]
	judged int

	// shots is in order of event id, and lastShot the id of the last one checked.
	shots    deque.Deque[reportedShot]
	lastShot int64
	trigger  tamperscore.Trigger
	change   decode.Claim
}

func (c *claims) from(id decode.InputID) int {
	return c.Search(func(other *claim) bool { return other.Input.Compare(id) >= 0 })
}

func (c *claims) find(id decode.InputID) *claim {
	if i := c.from(id); i < c.Len() && c.At(i).Input == id {
		return c.At(i)
	}
	return nil
}

func (c *claims) pop() {
	c.Pop()
	c.judged = max(c.judged-1, 0)
}

func (r *Replayer) takesClaims(settings *decode.Settings) bool {
	return byClient(settings) && r.Simulation != nil && !r.Traits.SparseTicks
}

func byClient(settings *decode.Settings) bool { return settings != nil && settings.ClientAuthority }

func (r *Replayer) addClaim(p *decode.Prediction, at ledger.Moment, settings *decode.Settings) {
	c := &r.claims
	if earlier := c.find(p.Input); earlier != nil {
		earlier.conflict = earlier.conflict || earlier.NewestEvent != p.NewestEvent || !slices.Equal(earlier.State.Raw, p.State.Raw)
		return
	}
	if !p.State.Complete() || c.from(p.Input) < c.judged {
		return
	}
	if c.Len() == maxQueued {
		c.pop()
	}
	kept := c.Insert(c.from(p.Input))
	state := kept.State
	state.CopyFrom(p.State)
	*kept = claim{Prediction: *p, at: at, settings: settings}
	kept.State = state
}

// AddShot takes the first copy of a client's event that reports a shot at a tick.
func (r *Replayer) AddShot(id, tick int64, settings *decode.Settings) {
	shots := &r.claims.shots
	if !r.takesClaims(settings) || id <= r.claims.lastShot {
		return
	}
	if shots.Len() == maxQueued {
		shots.Pop()
	}
	*shots.Insert(shots.Search(func(s *reportedShot) bool { return s.id > id })) = reportedShot{id, tick}
}

// judgeClaims judges the waiting claims in order, as long as they are due.
func (r *Replayer) judgeClaims(due func(*claim) bool) {
	for c := &r.claims; c.judged < c.Len() && due(c.At(c.judged)); c.judged++ {
		var from *claim
		if c.judged > 0 {
			from = c.At(c.judged - 1)
		}
		r.judge(from, c.At(c.judged))
	}
}

// judge checks a claim against the one before it in the capture, which may be nil.
func (r *Replayer) judge(from, to *claim) {
	c, tick := &r.claims, to.Input.Tick
	change := &c.change
	*change = decode.Claim{To: to.State, Events: change.Events[:0], ShotGaps: change.ShotGaps[:0]}
	if from != nil && from.Input.Epoch != to.Input.Epoch {
		from, c.trigger = nil, tamperscore.Trigger{}
	}
	if to.unreplayed = r.whyUncheckable(from, to); to.unreplayed == "" {
		change.From, change.Ticks = from.State, tick-from.Input.Tick
		for i := r.effectAfter(from.NewestEvent); i < r.effects.Len() && r.effects.At(i).ID <= to.NewestEvent; i++ {
			change.Events = append(change.Events, *r.effects.At(i))
		}
	}
	if to.unreplayed != "" || len(change.Events) > 0 {
		c.trigger.Affected(tick)
	}
	for ; c.shots.Len() > 0 && c.shots.Front().tick <= tick; c.shots.Pop() {
		shot := c.shots.Front()
		change.Fired = change.Fired || shot.tick > tick-change.Ticks
		change.ShotGaps, c.lastShot = c.trigger.Pull(change.ShotGaps, shot.tick), shot.id
	}
	if to.unreplayed != "" {
		return
	}

	var failed []record.FailedCheck
	if r.referee != nil {
		failed = r.referee.Check(change)
	}
	failed = r.pace.due(r.replayClaim(failed, to), to.Input)
	to.checked, to.tamper = true, r.score(to.Input, to.settings, failed, to.at)
}

func (r *Replayer) whyUncheckable(from, to *claim) string {
	switch {
	case !r.configure(to.settings):
		return r.Outcome.Off
	case from == nil:
		return claimAbsent
	case !r.whole(from) || !r.whole(to):
		return claimPartial
	case !sameSetup(from.settings, to.settings):
		return noSetup
	case from.NewestEvent > to.NewestEvent || !r.effectsKnown(from.NewestEvent, to.NewestEvent):
		return eventAbsent
	}
	return ""
}

// whole reports whether a claim has every field of the player in the snapshots.
func (r *Replayer) whole(c *claim) bool {
	own, server := c.State.Layout, r.playerLayout
	return own == server || server != nil && !slices.ContainsFunc(server.Fields, func(field decode.Field) bool {
		i := own.Index(field.Name)
		return i < 0 || own.Fields[i].Kind != field.Kind || own.Fields[i].Scale != field.Scale
	})
}

// effectsKnown reports whether every effect after one event id, through another, is at hand.
func (r *Replayer) effectsKnown(after, through int64) bool {
	return after >= through || after >= r.droppedEffect && r.EventsSeen(after+1, through)
}

// replayClaim steps from the claim before, and appends a failure if it is sure
// that the client's inputs do not lead to this one.
func (r *Replayer) replayClaim(failed []record.FailedCheck, to *claim) []record.FailedCheck {
	change, s := &r.claims.change, stretch{}
	r.Simulation.SetState(change.From)
	for _, event := range change.Events {
		r.Simulation.Apply(event)
	}
	if len(change.Events) > 0 && change.Ticks > 1 {
		s.assume(eventTimeUnsure)
	}
	for id := (decode.InputID{Epoch: to.Input.Epoch, Tick: to.Input.Tick - change.Ticks}); id.Tick < to.Input.Tick; {
		id.Tick++
		in := r.inputAt(id)
		if in == nil || !in.Values.Complete() {
			to.unreplayed = inputAbsent
			return failed
		}
		if in.Conflict {
			s.assume(conflicting)
		}
		r.Simulation.Step(in.Values)
	}
	state, ok := r.state(&s)
	if !ok {
		to.unreplayed = s.blocked
		return failed
	}
	if r.Ledger.Wants.Replay {
		to.replayPos = positionIn(state, to.State.Layout)
	}
	field := r.Tolerance.firstDifference(state, to.State)
	if field < 0 {
		return failed
	}
	if to.unreplayed = s.doubt; s.doubt != "" {
		return failed
	}
	to.unreplayed = claimDiffers
	return append(failed, replayFailure(inLayout(state, to.State.Layout), to.State, field))
}

func replayFailure(replayed, claimed decode.Fields, field int) record.FailedCheck {
	failure := record.FailedCheck{Check: record.CheckReplay, Measure: "fields unlike the replay's", Actual: 1}
	described := &claimed.Layout.Fields[field]
	if a, b := record.PositionOf(replayed), record.PositionOf(claimed); a != nil && b != nil && *a != *b {
		failure.Measure, failure.Actual, failure.Unit = "distance from the replay", a.Distance(*b), world.LengthUnit(claimed.Layout)
	} else if record.Number(described, claimed.Raw[field]) != nil && record.Number(described, replayed.Raw[field]) != nil {
		failure.Measure, failure.Unit = described.Name, described.Unit
		failure.Actual, failure.Limit = described.Scaled(claimed.Raw[field]), described.Scaled(replayed.Raw[field])
	}
	return failure
}

// score adds what failed at an input to the tamper score.
func (r *Replayer) score(id decode.InputID, settings *decode.Settings, failed []record.FailedCheck, at ledger.Moment) record.Tamper {
	r.tally.Add(id.Epoch, id.Tick, cmp.Or(settings.TickRate, slowTickRate), failed, at)
	r.Outcome.Scored, r.Outcome.TamperScore = true, max(r.Outcome.TamperScore, r.tally.Points())
	return record.Tamper{Score: r.tally.Points(), Failed: failed}
}
