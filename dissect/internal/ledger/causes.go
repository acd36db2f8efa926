package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
)

// causeRule says which findings can lead to a kind of finding.
type causeRule struct {
	kinds []record.Kind
	// sameDir demands that cause and effect concern one direction.
	sameDir bool
	// lag is how long after its cause ends an effect may begin.
	lag time.Duration
}

// startSlack allows for a cause that is noticed a few frames after its effect.
const startSlack = 250 * time.Millisecond

var causeRules = map[record.Kind]causeRule{
	record.KindInputLost: {kinds: []record.Kind{record.KindPacketLoss}, sameDir: true, lag: startSlack},
	record.KindMisprediction: {
		kinds: []record.Kind{record.KindDesync, record.KindInputLost, record.KindHistoryConflict, record.KindTamper},
		lag:   1500 * time.Millisecond,
	},
	record.KindEventStalled: {kinds: []record.Kind{record.KindPacketLoss, record.KindSilence, record.KindLatencySpike}},
	record.KindBaselineMissing: {
		kinds:   []record.Kind{record.KindCaptureGap, record.KindMalformed, record.KindPacketLoss},
		sameDir: true, lag: 1500 * time.Millisecond,
	},
}

// causeOf picks, among the findings that can have led to the effect, the one
// that fits most tightly: a burst rather than the lasting loss around it.
func (l *Ledger) causeOf(effect *Finding) *Finding {
	rule := causeRules[effect.Kind]
	var best *Finding
	for _, f := range slices.Concat(l.recent, l.held) {
		if !f.Draft && rule.allows(f, effect) && (best == nil || misfit(f, effect) < misfit(best, effect)) {
			best = f
		}
	}
	if best != nil {
		best.isCause = true
	}
	return best
}

func (r causeRule) allows(cause, effect *Finding) bool {
	if !slices.Contains(r.kinds, cause.Kind) {
		return false
	}
	if r.sameDir && (cause.Dir == nil || effect.Dir == nil || *cause.Dir != *effect.Dir) {
		return false
	}
	latestStart := effect.Start + startSlack
	if r.lag == 0 {
		// The effect is itself a wait, which trouble at any time during it prolongs.
		latestStart = effect.End
	}
	return cause.Start <= latestStart && effect.Start <= cause.End+r.lag
}

func misfit(cause, effect *Finding) time.Duration {
	return (cause.Start - effect.Start).Abs() + (cause.End - effect.Start).Abs()
}

// causesFirst orders findings that settle together, so that ids follow the story.
func causesFirst(a, b *Finding) int {
	return cmp.Or(cmp.Compare(a.root().Start, b.root().Start), cmp.Compare(a.depth(), b.depth()))
}

func (f *Finding) root() *Finding {
	for f.Cause != nil {
		f = f.Cause
	}
	return f
}

func (f *Finding) depth() (depth int) {
	for ; f.Cause != nil; f = f.Cause {
		depth++
	}
	return depth
}
