package replay

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream/world"
	"github.com/tickscope/tickscope/internal/tamperscore"
)

// judgeClaims judges the waiting claims in order, as long as they are due.
func (r *Replayer) judgeClaims(due func(*claim) bool) {
	c := &r.claims
	for c.anyUnjudged() && due(c.At(c.judged)) {
		var from *claim
		if c.judged > 0 {
			from = c.At(c.judged - 1)
		}
		r.judgeClaim(from, c.At(c.judged))
		c.judged++
	}
}

// judgeClaim checks a claim against the one before it in the capture, which may
// be nil, and adds what it fails to the tamper score.
func (r *Replayer) judgeClaim(from, to *claim) {
	shots := &r.claims.shots
	if from != nil && from.Input.Epoch != to.Input.Epoch {
		from = nil
		shots.trigger = tamperscore.Trigger{}
	}
	to.unproven = r.whyUncheckable(from, to)
	checkable := to.unproven == noReason

	change := &r.claims.change
	*change = decode.Claim{To: to.State, Events: change.Events[:0], ShotGaps: change.ShotGaps[:0]}
	if checkable {
		change.From = from.State
		change.Ticks = to.Input.Tick - from.Input.Tick
		change.Events = r.effects.appendBetween(change.Events, from.NewestEvent, to.NewestEvent)
	}
	mayHaveReloaded := !checkable || len(change.Events) > 0
	if mayHaveReloaded {
		shots.trigger.Affected(to.Input.Tick)
	}
	// Even a claim that is not checked takes its shots, or they would count against the next.
	shots.takeThrough(to.Input.Tick, change)
	if !checkable {
		return
	}

	var failed []record.FailedCheck
	if r.referee != nil {
		failed = r.referee.Check(change)
	}
	failed = r.replayClaim(failed, change, to)
	failed = r.inputRate.takeFailure(failed, to.Input)
	to.tamper = r.score(to.Input, to.settings, failed, to.at)
	to.scored = true
}

// whyUncheckable says what the capture lacks to check a claim, if anything.
func (r *Replayer) whyUncheckable(from, to *claim) reason {
	ready := r.configure(to.settings)
	switch {
	case !ready:
		return r.whyOff()
	case from == nil:
		return claimAbsent
	case !r.hasAllFields(from) || !r.hasAllFields(to):
		return claimPartial
	case !sameSetup(from.settings, to.settings):
		return setupUnknown
	case from.NewestEvent > to.NewestEvent || !r.effectsKnown(from.NewestEvent, to.NewestEvent):
		return eventAbsent
	default:
		return noReason
	}
}

// hasAllFields reports whether a claim has every field of the player in the snapshots.
func (r *Replayer) hasAllFields(c *claim) bool {
	own, server := c.State.Layout, r.playerLayout
	if own == server {
		return true
	}
	lacks := func(field decode.Field) bool {
		i := own.Index(field.Name)
		return i < 0 || own.Fields[i].Kind != field.Kind || own.Fields[i].Scale != field.Scale
	}
	return server != nil && !slices.ContainsFunc(server.Fields, lacks)
}

// replayClaim is the replay check. It appends a failure only if it is certain
// that the client's inputs do not lead to the claim.
func (r *Replayer) replayClaim(failed []record.FailedCheck, change *decode.Claim, to *claim) []record.FailedCheck {
	assumption, ok := r.stepChange(change, to.Input)
	if !ok {
		to.unproven = inputAbsent
		return failed
	}
	state, ok := r.simulatedState()
	if !ok {
		to.unproven = r.whyOff()
		return failed
	}
	if r.Ledger.Wants.Replay {
		to.replayPos = positionIn(state, to.State.Layout)
	}

	field := r.Tolerance.firstDifference(state, to.State)
	switch {
	case field < 0:
		return failed
	case assumption != noReason:
		to.unproven = assumption
		return failed
	default:
		to.unproven = claimDiffers
		return append(failed, replayFailure(inLayout(state, to.State.Layout), to.State, field))
	}
}

// stepChange runs the simulation from one claim to the next, which is for the
// input last. It returns what it had to assume, and fails if an input is absent.
func (r *Replayer) stepChange(change *decode.Claim, last decode.InputID) (assumption reason, ok bool) {
	r.Simulation.SetState(change.From)
	for _, event := range change.Events {
		r.Simulation.Apply(event)
	}
	if len(change.Events) > 0 && change.Ticks > 1 {
		assumption = eventTimeUnknown
	}
	id := decode.InputID{Epoch: last.Epoch, Tick: last.Tick - change.Ticks}
	for id.Tick < last.Tick {
		id.Tick++
		in := r.inputAt(id)
		if in == nil || !in.Values.Complete() {
			return assumption, false
		}
		if in.Conflict {
			assumption.keepFirst(inputConflict)
		}
		r.Simulation.Step(in.Values)
	}
	return assumption, true
}

// replayFailure measures how a claim differs from its replay: by distance if it
// can, or else by the first field that differs, whose index is i.
func replayFailure(replayed, claimed decode.Fields, i int) record.FailedCheck {
	if distance, apart := distanceBetween(replayed, claimed); apart {
		return record.FailedCheck{
			Check: record.CheckReplay, Measure: "distance from the replay",
			Actual: distance, Unit: world.LengthUnit(claimed.Layout),
		}
	}
	field := &claimed.Layout.Fields[i]
	bothNumbers := record.Number(field, claimed.Raw[i]) != nil && record.Number(field, replayed.Raw[i]) != nil
	if bothNumbers {
		return record.FailedCheck{
			Check: record.CheckReplay, Measure: field.Name,
			Actual: field.Scaled(claimed.Raw[i]), Limit: field.Scaled(replayed.Raw[i]), Unit: field.Unit,
		}
	}
	return record.FailedCheck{Check: record.CheckReplay, Measure: "fields unlike the replay's", Actual: 1}
}
