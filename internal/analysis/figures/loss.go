package figures

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// mark returns what goes before a loss figure that is not exact.
func mark(basis record.LossBasis) string {
	switch basis {
	case record.LossExact, record.LossUnknown:
		return ""
	case record.LossAtLeast:
		return atLeast
	default:
		return about
	}
}

// Loss returns one direction's loss, such as "≥2.5%", or "" if nothing was sent.
func Loss(t *record.Traffic) string {
	loss := t.LossFigure()
	if t.Packets == 0 && loss.Sent == 0 {
		return ""
	}
	return LossShare(loss)
}

// LossShare returns the like of "≥2.5%", or [CannotTell].
func LossShare(loss record.LossFigure) string {
	if loss.Basis == record.LossUnknown {
		return CannotTell
	}
	return mark(loss.Basis) + words.Percent(loss.Lost, loss.Sent)
}

// PooledLoss adds up one direction of some connections. Packets of unknown fate
// count as sent, and make the figure a lower bound.
func PooledLoss(connections []*record.Connection, dir decode.Direction) record.LossFigure {
	sum := record.LossFigure{Basis: record.LossExact}
	for _, c := range connections {
		loss := c.Traffic(dir).LossFigure()
		sum.Sent += loss.Sent
		if loss.Basis != record.LossUnknown {
			sum.Lost += loss.Lost
		}
		if loss.Basis != record.LossExact && loss.Sent > 0 {
			sum.Basis = record.LossAtLeast
		}
	}
	if sum.Sent == 0 || (sum.Basis == record.LossAtLeast && sum.Lost == 0) {
		sum.Basis = record.LossUnknown
	}
	return sum
}

// LossCount returns the like of "3 lost", or "" if no loss is known.
func LossCount(t *record.Traffic) string {
	loss := t.LossFigure()
	if loss.Basis == record.LossUnknown || loss.Lost == 0 {
		return ""
	}
	return fmt.Sprintf("%s%d lost", mark(loss.Basis), loss.Lost)
}

// LossUpAndDown returns a game's loss towards the server and towards the client.
func LossUpAndDown(c *record.Connection) string {
	if c.Protocol == record.UnknownProtocol && !c.HasInferredSequence() {
		return ""
	}
	up, down := Loss(&c.C2S), Loss(&c.S2C)
	if cmp.Or(up, CannotTell) == CannotTell && cmp.Or(down, CannotTell) == CannotTell {
		return CannotTell
	}
	return UpAndDown(up, down)
}

// InferredReordering returns the reordered packets of an unrecognised flow, up
// and down, or "" if it has no sequence.
func InferredReordering(c *record.Connection) string {
	if !c.HasInferredSequence() {
		return ""
	}
	count := func(t *record.Traffic) string {
		if t.Header == nil || t.Header.Sequence == nil {
			return CannotTell
		}
		return strconv.FormatInt(t.Reordered, 10)
	}
	return UpAndDown(count(&c.C2S), count(&c.S2C))
}

// WorstLoss returns the greater share of loss that is known of the two directions.
func WorstLoss(c *record.Connection) (share float64) {
	for _, loss := range []record.LossFigure{c.C2S.LossFigure(), c.S2C.LossFigure()} {
		if loss.Basis != record.LossUnknown {
			share = max(share, loss.Share())
		}
	}
	return share
}

// InputsLost returns the like of "3/900", or "" if there are no inputs. As with
// packets, a lower bound of nothing tells nothing.
func InputsLost(c *record.Connection) string {
	in := c.Inputs
	if in == nil {
		return ""
	}
	figure := fmt.Sprintf("%d/%d", in.Lost, in.Total())
	switch {
	case inputFatesKnown(c):
		return figure
	case in.Lost > 0:
		return atLeast + figure
	}
	return CannotTell
}

func inputFatesKnown(c *record.Connection) bool {
	// The last few inputs of any capture have no ack.
	const fewUnknown = 20
	return c.Inputs.Unknown*fewUnknown <= c.Inputs.Total() && c.AnalysisOf(record.KindInputLost).Conclusive()
}
