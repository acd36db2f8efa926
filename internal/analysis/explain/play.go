package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/fates"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

func (t *telling) inputLost() {
	f := t.finding
	run, ok := t.ticks()
	if !ok {
		return
	}
	lost := t.inputsOf(run)
	before := last(t.inputs, func(in *record.Input) bool { return in.Epoch == run.epoch && in.Tick < run.first })
	after := first(t.inputs, func(in *record.Input) bool { return in.Epoch == run.epoch && in.Tick > run.last })
	switch {
	case len(lost) > 0:
		subject := words.Plural(len(lost), "It", "They")
		if int64(len(lost)) < f.Count {
			subject = fmt.Sprintf("The %d of them in the capture", len(lost))
		}
		t.remark(Observed, []int64{lost[0].Frame, lost[len(lost)-1].LastFrame}, "%s held %s.", subject, heldOver(lost))
	case before != nil && after != nil:
		t.remark(Observed, []int64{before.Frame, after.Frame},
			"No captured packet carries them, so what they held is not known. Tick %d before them held %s, and tick %d after them %s.",
			before.Tick, held(before), after.Tick, held(after))
	}
	t.substitution(run, lost, before)
}

// substitution says what the server did for want of some inputs.
func (t *telling) substitution(run ticks, lost []*record.Input, before *record.Input) {
	var did string
	switch t.traits.MissingInput {
	case decode.MissingRepeat:
		did = "repeated the last input that it had"
		if before != nil && before.Tick == run.first-1 && !before.Late && !before.Conflict && before.Fate != record.InputUnknown && before.Fate != record.InputLost {
			did = fmt.Sprintf("repeated tick %d (%s)", before.Tick, held(before))
			if missed := keysOnlyIn(lost, before); len(missed) > 0 {
				did += ", without " + shortList(missed)
			}
		}
	case decode.MissingSkip:
		did = "did not step the player"
	case decode.MissingZero:
		did = "stepped the player with an empty input"
	case decode.MissingUnknown:
		t.remark(Observed, nil, "What this server does for a missing input is not known.")
		return
	}
	replays := t.replaysOf(run)
	if allVerified(replays) && int64(len(replays)) == run.last-run.first+1 {
		t.add(Observed, replays[0].Time, ends(replays), "For %s the server %s: replaying that gives exactly the server's state.", tickRange(run.first, run.last), did)
		return
	}
	t.add(Inferred, t.finding.EndTime, nil, "By the protocol's rule, the server %s for %s; replay could not confirm it.", did, tickRange(run.first, run.last))
}

func (t *telling) historyConflict() {
	t.remark(Inferred, nil, "The server can step only one of the copies, so a client that goes by the other parts from it. "+
		"The cause lies in the client's history buffer, or in something that rewrites its packets.")
	run, ok := t.ticks()
	if replays := t.replaysOf(run); ok && allVerified(replays) {
		t.add(Observed, replays[0].Time, ends(replays), "Replay matches the server's state over %s, so the server's simulation is not at fault.", tickRange(run.first, run.last))
	}
}

func (t *telling) misprediction() {
	f := t.finding
	run, ok := t.ticks()
	corrected := where(t.replaysOf(run), func(r *record.Replay) bool { return r.Correction != nil && r.ClientPos != nil && r.ServerPos != nil })
	if !ok || len(corrected) == 0 {
		return
	}
	worst := slices.MaxFunc(corrected, func(a, b *record.Replay) int { return cmp.Compare(*a.Correction, *b.Correction) })
	t.add(Observed, worst.Time, []int64{worst.Frame}, "After input %d the client had its player at %s and the server at %s: a correction of %s.",
		worst.Tick, position(worst.ClientPos), position(worst.ServerPos), t.length(*worst.Correction))
	if f.Cause == 0 {
		t.uncausedMisprediction()
	}
	agreed := first(t.replays, func(r *record.Replay) bool {
		return r.Epoch == run.epoch && r.Tick > run.last && r.ClientPos != nil && r.ServerPos != nil && *r.ClientPos == *r.ServerPos
	})
	if agreed == nil {
		return
	}
	caveat := ""
	if in := t.inputOf(agreed.Tick); in != nil && in.Late {
		caveat = " That input was late too, so the trouble is not over: the server's substitute merely led to the same place."
	}
	t.add(Observed, agreed.Time, []int64{agreed.Frame}, "Client and server agree again at input %d, %s after the first difference.%s",
		agreed.Tick, duration(agreed.Time-f.Time), caveat)
}

func (t *telling) uncausedMisprediction() {
	f := t.finding
	lead := during(t.replays, inspect.Between(f.Time-1, f.Time))
	switch substituted := where(lead, func(r *record.Replay) bool { return r.Substituted }); {
	case len(substituted) > 0:
		t.remark(Inferred, ends(substituted), "Just before, the server had to do without %s, from tick %d on, which the client had stepped.",
			words.Count(len(substituted), "input"), substituted[0].Tick)
	case allVerified(lead):
		t.remark(Inferred, ends(lead), "In the second before, the server had every input and its state matches the replay, so it is the client's own state that strayed.")
	default:
		t.remark(Observed, ends(lead), "No cause is known: replay could not check all of the second before.")
	}
}

// stretch returns the replay records that end in a desync's first snapshot.
func (t *telling) stretch() []*record.Replay {
	return where(withStatus(t.replays, record.ReplayDesync), func(r *record.Replay) bool { return r.Frame == t.finding.Frame })
}

func (t *telling) desync() {
	f, stretch := t.finding, t.stretch()
	if len(stretch) == 0 {
		return
	}
	end := stretch[len(stretch)-1]
	if inputs := t.inputsOf(ticks{end.Epoch, stretch[0].Tick, end.Tick}); len(inputs) > 0 {
		t.remark(Observed, ends(inputs), "Since the snapshot before, the client had sent %s: %s.", heldOver(inputs), fates.InputsInProse(inputs))
	}
	if end.ServerPos != nil && end.ReplayPos != nil && *end.ServerPos != *end.ReplayPos {
		t.add(Observed, end.Time, []int64{end.Frame}, "The server has the player at %s and the replay at %s, %s apart.",
			position(end.ServerPos), position(end.ReplayPos), t.length(end.ServerPos.Distance(*end.ReplayPos)))
		switch {
		case end.ClientPos == nil:
		case *end.ClientPos == *end.ReplayPos:
			t.add(Inferred, end.Time, nil, "The client's own prediction agrees with the replay, which points to the server.")
		case *end.ClientPos == *end.ServerPos:
			t.add(Inferred, end.Time, nil, "The client's own prediction agrees with the server, so check that the simulation used for replay is the game's.")
		}
	}
	later := during(t.replays, inspect.Between(f.EndTime, f.EndTime+margin))
	later = where(later, func(r *record.Replay) bool { return r.Time > f.EndTime })
	if allVerified(later) {
		t.add(Observed, later[0].Time, ends(later), "Started again from the server's state, replay matches it for the next %s.", words.Count(len(later), "tick"))
	}
}
