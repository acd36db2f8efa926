package view

import (
	"cmp"
	"fmt"
	"math"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

func shotSymbol(outcome record.ShotOutcome) screen.Symbol {
	switch outcome {
	case record.ShotHit:
		return screen.Symbol{'H', screen.Good}
	case record.ShotMiss:
		return screen.Symbol{'-', screen.Dim}
	case record.ShotDenied:
		return screen.Symbol{'D', screen.Warning | screen.Bold}
	case record.ShotTargetGone, record.ShotRefused:
		return screen.Symbol{'/', screen.Dim}
	case record.ShotUnknown:
		return screen.Symbol{'◦', screen.Dim}
	}
	return screen.Symbol{}
}

// shotTarget returns the entity that a shot's positions are about, or nil.
func shotTarget(shot *record.Shot) *int64 {
	return widget.Choose(shot.Victim != nil, shot.Victim, shot.Target)
}

func shotVerdict(shot *record.Shot) string {
	target := "its target"
	if id := shotTarget(shot); id != nil {
		target = fmt.Sprintf("entity %d", *id)
	}
	switch shot.Outcome {
	case record.ShotHit:
		return "hit " + target
	case record.ShotMiss:
		return "missed, also on screen"
	case record.ShotDenied:
		return "hit " + target + " on screen only"
	case record.ShotTargetGone:
		return target + " was gone by then"
	case record.ShotRefused:
		return "refused by the server"
	default:
		return "no verdict in the capture"
	}
}

// shotTracks returns where the target was seen, was tested, and was by then.
func shotTracks(shot *record.Shot) (seen, tested, actual track) {
	return track{name: "seen", head: 'V', style: screen.Client, now: shot.SeenPos},
		track{name: "tested", head: 'T', style: screen.Replay, now: shot.TestedPos},
		track{name: "was", head: 'X', style: screen.Server, now: shot.TargetPos}
}

// shotLines gives the verdict and the rewind, and then the target's places.
func shotLines(shot *record.Shot, unit string) []screen.Line {
	verdict := screen.Line{(shotSymbol(shot.Outcome).Style | screen.Bold).Textf("shot %d: ", shot.Tick), screen.Plain.Text(shotVerdict(shot))}
	if shot.Rewind != nil {
		verdict = append(verdict, screen.Plain.Textf("; rewound %.0f ms", *shot.Rewind))
	}
	if off := shot.RewindError; off != nil && math.Abs(*off) >= 1 {
		verdict = append(verdict, screen.Warning.Textf(", %.0f ms too %s", math.Abs(*off), widget.Choose(*off > 0, "little", "much")))
	}

	var places screen.Line
	seen, tested, actual := shotTracks(shot)
	// The positions may be those of another entity than the one that was seen.
	sameTarget := seen.now != nil && shot.Target != nil && *shot.Target == *shotTarget(shot)
	for i, t := range []track{seen, tested, actual} {
		if t.now == nil {
			continue
		}
		where := "at " + PositionText(t.now)
		if i > 0 && sameTarget {
			where = DistanceText(t.now.Distance(*seen.now), unit) + " away"
		}
		places = append(places, t.label(), screen.Plain.Text(where+widget.Choose(i < 2, "  ", "")))
	}
	if places == nil {
		return []screen.Line{verdict}
	}
	return []screen.Line{verdict, places}
}

func DistanceText(distance float64, unit string) string {
	return words.Quantity(math.Round(distance*100)/100, cmp.Or(unit, "units"))
}

// drawShot draws the line of fire to where the shooter saw the target, and
// returns the target's marks.
func (p Plot) drawShot(shot *record.Shot) []mark {
	if shot.Eye != nil && shot.SeenPos != nil {
		p.drawLine(*shot.Eye, *shot.SeenPos, '·', screen.Warning|screen.Bold)
	}
	seen, tested, actual := shotTracks(shot)
	return p.marksApart([]track{actual, tested, seen})
}
