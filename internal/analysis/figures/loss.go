package figures

import (
	"fmt"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Loss counts as the packet_loss finding does: packets, or numbered messages
// where the protocol does not number its packets.
type Loss struct {
	Lost, Sent int64
	// LowerBound says that acks cover too few packets to show every loss, as
	// they do without ack bits.
	LowerBound bool
}

// DirectionLoss returns the loss of one direction, which the summary shows.
func DirectionLoss(t *record.Traffic) Loss {
	counts := t.Fates
	if counts == nil {
		return Loss{Lost: t.Messages.Missing, Sent: t.Messages.Missing + t.Messages.Captured, LowerBound: true}
	}
	return Loss{
		Lost:       counts.LostAfter + counts.LostBefore + counts.Missing,
		Sent:       counts.Total(),
		LowerBound: manyUnknown(counts.Unknown, counts.Total()),
	}
}

// ConnectionLoss returns the loss of both directions together, which the
// terminal interface shows.
func ConnectionLoss(c *record.Connection) Loss {
	var both Loss
	for _, traffic := range []*record.Traffic{&c.C2S, &c.S2C} {
		one := DirectionLoss(traffic)
		both.Lost += one.Lost
		both.Sent += one.Sent
		if one.LowerBound && traffic.Packets > 0 {
			both.LowerBound = true
		}
	}
	return both
}

// Share returns the loss from 0 to 1.
func (l Loss) Share() float64 { return float64(l.Lost) / float64(max(1, l.Sent)) }

// Percent returns the like of "≥2.5%", or "" if nothing was numbered. One loss
// in very many is "<0.1%".
func (l Loss) Percent() string { return atLeast(words.Percent(l.Lost, l.Sent), l.LowerBound) }

// PercentRounded is the summary's form of [Loss.Percent]. It always has one
// decimal, so both no loss and one in very many are "0.0%".
func (l Loss) PercentRounded() string {
	if l.Sent == 0 {
		return ""
	}
	return atLeast(fmt.Sprintf("%.1f%%", 100*l.Share()), l.LowerBound)
}

// InputsLost returns the like of "3/900", after "≥" if many fates are unknown.
func InputsLost(in *record.InputCounts) string {
	if in == nil {
		return ""
	}
	return atLeast(fmt.Sprintf("%d/%d", in.Lost, in.Total()), manyUnknown(in.Unknown, in.Total()))
}

// InputsLostInWords is [InputsLost] for a line of text. It counts the unknown
// fates only if they are many.
func InputsLostInWords(in *record.InputCounts) string {
	switch {
	case in == nil:
		return ""
	case manyUnknown(in.Unknown, in.Total()):
		return fmt.Sprintf("inputs %d lost, %d unknown", in.Lost, in.Unknown)
	}
	return fmt.Sprintf("lost %d of %d inputs", in.Lost, in.Total())
}

// InputsLostAndUnknown is the summary's form of [InputsLost]. It counts the
// unknown fates however few they are.
func InputsLostAndUnknown(in *record.InputCounts) string {
	if in == nil {
		return ""
	}
	text := fmt.Sprintf("%d, %d lost", in.Total(), in.Lost)
	if in.Unknown > 0 {
		text += fmt.Sprintf(", %d unknown", in.Unknown)
	}
	return text
}
