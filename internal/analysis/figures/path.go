package figures

import (
	"fmt"
	"math"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// PathLoss returns the like of "3 of 900 (0.3%)", or "" without a capture at the other end.
func PathLoss(t *record.Traffic) string {
	if t.Path == nil {
		return ""
	}
	return fmt.Sprintf("%d of %d (%s)", t.Path.Lost, t.Path.Sent, Loss(t))
}

// Delay returns the mean one-way delay, or "". It is marked as an estimate if the clocks are.
func Delay(t *record.Traffic) string {
	if t.Path == nil || t.Path.Delay == nil {
		return ""
	}
	text := fmt.Sprintf("%.0f ms", t.Path.Delay.Mean)
	if t.Path.SplitAssumed {
		return "~" + text
	}
	return text
}

// PathFacts says all that the two ends show of a direction, or "".
func PathFacts(t *record.Traffic) string {
	if t.Path == nil {
		return ""
	}
	text := fmt.Sprintf("%s lost, %d reordered", PathLoss(t), t.Path.Reordered)
	if d := t.Path.Delay; d != nil {
		text += fmt.Sprintf(", delay %s (%.0f-%.0f ms, p95 %.0f ms)", Delay(t), d.Min, d.Max, d.P95)
	}
	return text
}

// Clocks says what the delays rest on, and of which time they are.
func Clocks(other *record.OtherEnd) string {
	text := fmt.Sprintf("Matched with %s, whose clock is taken to be the same.", words.Printable(other.Source))
	if !other.SameClock {
		// Adding zero turns a negative zero into a plain one.
		text = fmt.Sprintf("Matched with %s, whose clock differs by about %+.3f s and drifts by %+.0f ppm.\n"+
			"The least delay is assumed to be the same both ways, unless you give --same-clock; delay above it is measured.",
			words.Printable(other.Source), math.Round(1000*other.ClockOffset)/1000+0, other.ClockDrift+0)
	}
	if other.From != nil && other.To != nil {
		text += fmt.Sprintf("\nIt covers only %s to %s, so the loss and delay between the ends are of that time.",
			words.Clock(*other.From), words.Clock(*other.To))
	}
	return text
}
