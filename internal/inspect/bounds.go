package inspect

import "github.com/tickscope/tickscope/dissect/record"

// ManyUnknown reports whether more fates are unknown than the few at the end of
// any capture, so that a count of losses is only a lower bound.
func ManyUnknown(unknown, total int64) bool { return unknown*20 > total }

// LossUnseen reports whether acks cover too few of a direction's packets for its
// loss to be more than a lower bound, as they do without ack bits.
func LossUnseen(t *record.Traffic) bool {
	return t.Fates == nil || ManyUnknown(t.Fates.Unknown, t.Fates.Total())
}
