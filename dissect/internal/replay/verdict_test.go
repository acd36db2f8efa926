package replay

import (
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

// The rules of "Replay" in docs/analysis.md. Each row gives the verdict on one
// stretch, whose inputs lead to 111; see [scene].
type rule struct {
	name  string
	given given
	want  string
}

const (
	verified = "verified"
	desync   = "desync + desync finding"
)

func unverified(why reason) string { return "unverified: " + string(why) }

func checkRules(t *testing.T, rules []rule) {
	t.Helper()
	for _, rule := range rules {
		t.Run(rule.name, func(t *testing.T) {
			if got, _ := newScene(rule.given).play(); got != rule.want {
				t.Errorf("got  %q\nwant %q", got, rule.want)
			}
		})
	}
}

func TestTheVerdictOnAStretch(t *testing.T) {
	checkRules(t, []rule{
		{"verified if the result equals the server's state",
			given{serverAt(111)}, verified},
		{"verified if it equals it, whatever was assumed",
			given{serverAt(111), input(12, conflicts)}, verified},
		{"a desync if it differs and nothing was assumed",
			given{serverAt(112)}, desync},
		{"unverified if it differs and something was assumed",
			given{serverAt(112), input(12, conflicts)}, unverified(inputConflict)},
		{"the result includes the events that affected the player",
			given{serverAt(116), pushedBy(5)}, verified},
	})
}

func TestWhatCountsAsAssumed(t *testing.T) {
	checkRules(t, []rule{
		{"an input's copies conflict",
			given{serverDiffers, input(12, conflicts)}, unverified(inputConflict)},
		{"but not if the snapshot says which values it applied",
			given{serverDiffers, input(13, conflicts), snapshotSaysApplied(100)}, desync},

		{"a packet that the server may have used is not in the capture",
			given{serverDiffers, input(12, alsoInUncapturedPacket(13))}, unverified(uncapturedCopy)},
		{"but not a packet that was sent after the stretch",
			given{serverDiffers, input(12, alsoInUncapturedPacket(14))}, desync},

		{"a loss is only inferred",
			given{serverDiffers, input(12, lost, inferred)}, unverified(inputMaybeLate)},
		{"but not a loss that acks prove",
			given{serverDiffers, input(12, lost)}, desync},

		{"an input is late",
			given{serverDiffers, input(12, late)}, unverified(inputMaybeLate)},
		{"an input was captured after the snapshot",
			given{serverDiffers, input(12, capturedAfterward)}, unverified(inputMaybeLate)},
		{"the snapshot's ack is short of an input's packet",
			given{serverDiffers, acks(10, 12)}, unverified(inputMaybeLate)},
		{"a packet without an input may have made the server move on",
			given{serverDiffers, input(11, leftOutOfPacket(13))}, unverified(inputMaybeLate)},
		{"but not if the input was acked before that packet",
			given{serverDiffers, input(11, leftOutOfPacket(13), ackedInTime)}, desync},

		{"an event is absent",
			given{serverDiffers, anEventIsAbsent}, unverified(eventAbsent)},
		{"the settings change",
			given{serverDiffers, worldChanges}, unverified(setupUnknown)},
		{"of several assumptions, the first is the reason",
			given{serverDiffers, input(11, conflicts), input(12, late)}, unverified(inputConflict)},
	})
}

func TestWhatKeepsAStretchFromBeingReplayed(t *testing.T) {
	checkRules(t, []rule{
		{"the player's state is incomplete",
			given{stateUnknown}, unverified(stateIncomplete)},
		{"an input is not in the capture",
			given{withoutInput(12)}, unverified(inputAbsent)},
		{"but not if the snapshot has its values",
			given{withoutInput(13), snapshotSaysApplied(100)}, verified},
		{"an input cannot be read",
			given{input(12, unreadable)}, unverified(inputUnreadable)},
		{"the rule for a lost input is not known",
			given{input(12, lost), forMissing(decode.MissingUnknown)}, unverified(noMissingRule)},
		{"the input to repeat is from before the capture",
			given{input(11, lost), forMissing(decode.MissingRepeat)}, unverified(inputAbsent)},
		{"the simulation refuses the settings",
			given{simulationRefuses}, unverified(`the simulation is off: "no such map"`)},
		{"the simulation fails",
			given{simulationCrashes}, unverified(`the simulation is off: "it crashed"`)},
	})
}

func TestALostInputFollowsTheServersRule(t *testing.T) {
	for _, row := range []struct {
		name  string
		given given
		steps []int64
	}{
		{"repeat the last input", given{input(12, lost), forMissing(decode.MissingRepeat)}, []int64{1, 1, 100}},
		{"skip the tick", given{input(12, lost), forMissing(decode.MissingSkip)}, []int64{1, 100}},
		{"step with zeros", given{input(12, lost), forMissing(decode.MissingZero)}, []int64{1, 0, 100}},
		{"a late input is as good as lost", given{input(12, late), forMissing(decode.MissingSkip)}, []int64{1, 100}},
	} {
		t.Run(row.name, func(t *testing.T) {
			s := newScene(row.given)
			s.play()
			if !slices.Equal(s.game.steps, row.steps) {
				t.Errorf("the steps are %v, want %v", s.game.steps, row.steps)
			}
		})
	}
}

func TestAServerThatStepsByItsClockCanMissAnInputThatArrived(t *testing.T) {
	checkRules(t, []rule{
		{"an input is in time if the snapshot before acked it",
			given{serverDiffers, stepsByClock, acks(13, 13)}, desync},
		{"or the snapshot that names it",
			given{serverDiffers, stepsByClock, acks(12, 13)}, desync},
		{"any other may have missed its tick",
			given{serverDiffers, stepsByClock, acks(11, 13)}, unverified(inputMaybeLate)},
		{"a server that waits misses none",
			given{serverDiffers, acks(11, 13)}, desync},
		{"a server that names an input which it never had steps by its clock",
			given{serverDiffers, acks(11, 13), input(13, lost)}, unverified(inputMaybeLate)},
		{"a server whose ticks keep in lockstep with the inputs may have missed a recovered one",
			given{serverDiffers, input(12, recovered)}, unverified(inputMaybeLate)},
		{"a server out of lockstep waited for it",
			given{serverDiffers, input(12, recovered), outOfLockstep}, desync},
	})
}

func TestMisprediction(t *testing.T) {
	const misprediction = verified + " + misprediction finding"
	checkRules(t, []rule{
		{"none if the client agrees with the server",
			given{clientAt(13, 111)}, verified},
		{"one if its position differs at the same input",
			given{clientAt(13, 110)}, misprediction},
		{"none at an input that no snapshot names",
			given{clientAt(12, 999)}, verified},
		{"one if a lost input put the server elsewhere",
			given{clientAt(13, 111), input(12, lost), serverAt(102)}, misprediction},
		{"none if an event that the client had not yet seen explains it",
			given{clientAt(13, 111), pushedBy(5), serverAt(116)}, verified},
		{"one if the client had seen that event",
			given{clientAt(13, 111), clientSawTheEvent, pushedBy(5), serverAt(116)}, misprediction},
		{"none if an absent event may explain it",
			given{clientAt(13, 110), anEventIsAbsent}, verified},
	})
}

func TestTheVerdictUnderClientAuthority(t *testing.T) {
	honest := claimed(0, 1, 11, 111)
	checkRules(t, []rule{
		{"verified if the claims follow from the inputs and the server agrees with the last",
			given{honest, serverAt(111)}, verified},
		{"the server adds the events that the client had yet to run",
			given{honest, pushedBy(-1), serverAt(110)}, verified},
		{"a desync, and no misprediction, if the server differs from a claim that it accepted",
			given{honest, serverDiffers}, desync},
		{"unverified if a claim does not follow from the inputs",
			given{claimed(0, 1, 50, 150), serverAt(150)}, unverified(claimDiffers)},
		{"unverified if the last claim is absent",
			given{claimed(0, 1, 11)}, unverified(claimAbsent)},
		{"unverified if the server may have had another copy of the claim",
			given{honest, clientAt(13, 999), serverDiffers}, unverified(claimConflict)},
		{"unverified if the claim was lost, and only its input recovered",
			given{honest, input(13, recovered), acks(10, 14), outOfLockstep, serverDiffers}, unverified(claimMaybeLate)},
	})
}

func TestAClaimScoresOnlyIfItSurelyDiffersFromItsReplay(t *testing.T) {
	cheat := claimed(0, 1, 11, 150)
	for _, row := range []struct {
		name   string
		given  given
		points float64
	}{
		{"honest claims score nothing", given{claimed(0, 1, 11, 111)}, 0},
		{"a claim that its input does not lead to scores", given{cheat}, 4},
		{"not if the input is absent", given{cheat, withoutInput(13)}, 0},
		{"not if its copies conflict", given{cheat, input(13, conflicts)}, 0},
		{"not if it reflects an absent event", given{cheat, clientSawTheEvent, anEventIsAbsent}, 0},
	} {
		t.Run(row.name, func(t *testing.T) {
			if _, outcome := newScene(row.given).play(); outcome.TamperScore != row.points {
				t.Errorf("the score is %v, want %v", outcome.TamperScore, row.points)
			}
		})
	}
}
