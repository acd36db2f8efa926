package fates

import (
	"fmt"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Input is what became of one tick's input, and the evidence for that.
type Input struct {
	Fate record.InputFate
	How  string
}

// OfCaptured tells the fate of an input that is in the capture.
func OfCaptured(t *timeline.Tick) Input {
	how := route(t.Fate(), t)
	if t.Inferred {
		how += " (inferred)"
	}
	margin := words.Duration(time.Duration(float64(t.Margin) * float64(time.Millisecond)).Abs())
	switch {
	case t.Late && t.Timing == timeline.TimedMargin:
		how += "; " + margin + " too late to be used"
	case t.Late:
		how += "; too late to be used"
	case t.Timing == timeline.TimedMargin:
		how += "; " + margin + " before its tick"
	case t.Timing == timeline.TimedWait:
		how += "; waited " + margin
	}
	return Input{Fate: t.Fate(), How: how}
}

func route(fate record.InputFate, t *timeline.Tick) string {
	frames := words.Plural(int(t.Sends), "frame ", "frames ") + words.Range(t.Frame, max(t.Frame, t.LastFrame))
	switch fate {
	case record.InputDelivered:
		return fmt.Sprintf("frame %d, its first packet", t.Frame)
	case record.InputRecovered:
		return "from the history in " + frames
	case record.InputArrived:
		return "by which packet is not known; in " + frames
	case record.InputLost:
		return "sent in " + frames + ", none arrived"
	default:
		return "sent in " + frames + ", and no ack tells"
	}
}

// OfUncaptured tells the fate of an input that no captured packet carries: only
// a finding can say that it was lost. pending says that its packet may yet come.
func OfUncaptured(t *timeline.Tick, findings []timeline.PlacedFinding, pending bool) Input {
	in := Input{Fate: record.InputUnknown, How: "no captured packet carries it"}
	if pending {
		in.How = "not settled so far"
	}
	for _, f := range findings {
		if f.Kind == record.KindInputLost && f.Touches(t.Column, t.Column) {
			in.Fate = record.InputLost
		}
	}
	return in
}

// Substitution says what the server did for lack of an input.
func Substitution(rule decode.MissingInputRule) string {
	switch rule {
	case decode.MissingRepeat:
		return "The server repeated its last input."
	case decode.MissingSkip:
		return "The server skipped this tick."
	case decode.MissingZero:
		return "The server stepped an empty input."
	default:
		return "The server went on without this input."
	}
}
