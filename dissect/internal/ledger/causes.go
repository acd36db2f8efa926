package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// causeRule says which findings can lead to a kind of finding.
type causeRule struct {
	causes []record.Kind
	// sameDirection demands that cause and effect concern one direction.
	sameDirection bool
	// maxLag is how long after its cause has ended an effect may begin.
	maxLag time.Duration
	// effectIsWait says that the effect is a wait, which trouble at any time
	// during it prolongs. Any other effect needs a cause that began before it.
	effectIsWait bool
}

// startSlack allows for a cause that is noticed a few frames after its effect.
const startSlack = 250 * time.Millisecond

// causeRules has the rule for each kind of effect.
var causeRules = map[record.Kind]causeRule{
	record.KindInputLost: {
		causes:        []record.Kind{record.KindPacketLoss},
		sameDirection: true,
		maxLag:        startSlack,
	},
	record.KindMisprediction: {
		causes: []record.Kind{record.KindDesync, record.KindInputLost, record.KindHistoryConflict, record.KindTamper, record.KindInputLate},
		maxLag: 1500 * time.Millisecond,
	},
	record.KindEventStalled: {
		causes: []record.Kind{
			record.KindPacketLoss, record.KindSilence, record.KindLatencySpike, record.KindServerStall,
			record.KindMTUBlackHole, record.KindAckStuck,
		},
		effectIsWait: true,
	},
	record.KindInputLate: {
		causes: []record.Kind{record.KindServerStall, record.KindClockDrift, record.KindPacketLoss, record.KindLatencySpike},
		maxLag: 1500 * time.Millisecond,
	},
	record.KindInputBacklog: {
		causes: []record.Kind{record.KindServerStall, record.KindServerSlow, record.KindClockDrift, record.KindPacketLoss, record.KindSilence},
		maxLag: startSlack,
	},
	record.KindSilence: {causes: []record.Kind{record.KindServerStall}},
	record.KindPacketLoss: {
		causes:        []record.Kind{record.KindMTUBlackHole, record.KindAckStuck, record.KindTrafficBurst},
		sameDirection: true,
		maxLag:        1500 * time.Millisecond,
		effectIsWait:  true,
	},
	record.KindLatencySpike: {
		causes: []record.Kind{record.KindTrafficBurst},
		maxLag: 1500 * time.Millisecond,
	},
	record.KindHeadOfLine: {
		causes:        []record.Kind{record.KindPacketLoss, record.KindMTUBlackHole},
		sameDirection: true,
		maxLag:        1500 * time.Millisecond,
		effectIsWait:  true,
	},
	record.KindBaselineMissing: {
		causes:        []record.Kind{record.KindCaptureGap, record.KindMalformed, record.KindPacketLoss},
		sameDirection: true,
		maxLag:        1500 * time.Millisecond,
	},
}

// linkCause picks, among the findings that can have led to the effect, the one
// that is closest to it in time.
func (l *Ledger) linkCause(effect *Finding) {
	rule := causeRules[effect.Kind]
	var best *Finding
	for _, f := range slices.Concat(l.recent, l.held) {
		if cutsOff(f, effect) {
			best = f
			break
		}
		if !rule.allows(f, effect) || !f.stands() || !hasEvidence(f, effect) {
			continue
		}
		if best == nil || timeDistance(f, effect) < timeDistance(best, effect) {
			best = f
		}
	}
	effect.Cause = best
	if best != nil {
		best.isCause = true
	}
}

func (r causeRule) allows(cause, effect *Finding) bool {
	if !slices.Contains(r.causes, cause.Kind) {
		return false
	}
	sameDirection := cause.Dir != nil && effect.Dir != nil && *cause.Dir == *effect.Dir
	if r.sameDirection && !sameDirection {
		return false
	}
	latestStart := effect.Start + startSlack
	if r.effectIsWait {
		latestStart = effect.End
	}
	return cause.Start-cause.StartDoubt <= latestStart && effect.Start <= cause.End+r.maxLag
}

// cutsOff reports whether the two ends could not reach each other when trouble began
// that follows from that alone, since the server went on with the client's old address.
func cutsOff(cause, effect *Finding) bool {
	if cause.Kind != record.KindAddressChange || !cause.Unbroken {
		return false
	}
	switch effect.Kind {
	case record.KindAckStuck, record.KindSilence, record.KindEventStalled, record.KindLatencySpike:
	case record.KindPacketLoss:
		if !effect.Unbroken {
			return false
		}
	default:
		return false
	}
	return effect.Start >= cause.Start-startSlack && effect.Start <= cause.End
}

// hasEvidence reports whether more than nearness in time links two findings.
func hasEvidence(cause, effect *Finding) bool {
	if !cause.Packets.mayOverlap(effect.Packets) || !cause.Inputs.mayOverlap(effect.Inputs) {
		return false
	}
	if cause.Accounts != nil && !cause.Accounts(effect) {
		return false
	}
	return effect.Explains == nil || effect.Explains(cause)
}

// timeDistance adds up how far the two ends of a cause lie from the start of the
// effect. So a short burst of loss is closer than the lasting loss around it.
func timeDistance(cause, effect *Finding) time.Duration {
	return (cause.Start - effect.Start).Abs() + (cause.End - effect.Start).Abs()
}

// causesFirst orders findings that settle together: chains of cause and effect
// by their start, and within a chain each cause before its effects.
func causesFirst(a, b *Finding) int {
	rootA, stepsA := a.rootCause()
	rootB, stepsB := b.rootCause()
	return cmp.Or(cmp.Compare(rootA.Start, rootB.Start), cmp.Compare(stepsA, stepsB))
}

// rootCause follows the chain of causes to its start, which may be f itself.
func (f *Finding) rootCause() (root *Finding, steps int) {
	root = f
	for root.Cause != nil {
		root = root.Cause
		steps++
	}
	return root, steps
}

// HasOutage reports whether an outage that is a finding lasts for most of a time.
func (l *Ledger) HasOutage(dir decode.Direction, from, to time.Duration) bool {
	return slices.ContainsFunc(slices.Concat(l.recent, l.held), func(f *Finding) bool {
		isOutage := f.Kind == record.KindPacketLoss && f.Unbroken && *f.Dir == dir
		return isOutage && 2*(min(f.End, to)-max(f.Start, from)) > to-from && f.stands()
	})
}

// HasEffect reports whether some finding can have followed from the given one.
func (l *Ledger) HasEffect(cause *Finding) bool {
	follows := func(f *Finding) bool {
		return causeRules[f.Kind].allows(cause, f) && hasEvidence(cause, f) && f.stands()
	}
	return slices.ContainsFunc(l.held, follows)
}
