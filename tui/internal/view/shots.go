package view

import (
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/fates"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
)

// withShotHint adds the key for shots: last, or first if it leads to the shot behind a finding.
func withShotHint(s *session.Session, hints []keymap.Hint) []keymap.Hint {
	switch {
	case s.ShooterHere() != nil:
		return slices.Insert(hints, 0, keymap.HintFor("the shot", keymap.NextShot))
	case s.Conn.Index.HasShots:
		return append(hints, keymap.HintFor("shot", keymap.NextShot, keymap.PreviousShot))
	}
	return hints
}

// recentShot returns the shot at the cursor or just before it, or nil.
func recentShot(s *session.Session) *record.Shot {
	const lingerSeconds = 0.5
	if t := s.Conn.Index.NextShot(s.Column()+1, false); t != nil && t.Time > s.Cursor.Time-lingerSeconds {
		return t.Shot
	}
	return nil
}

// shotTracks returns where the target was seen, was tested, and was by then.
func shotTracks(shot *record.Shot) (seen, tested, actual track) {
	seen = track{name: "seen", head: 'V', style: screen.Client, Trail: timeline.Trail{Now: shot.SeenPos}}
	tested = track{name: "tested", head: 'T', style: screen.Replay, Trail: timeline.Trail{Now: shot.TestedPos}}
	actual = track{name: "was", head: 'X', style: screen.Server, Trail: timeline.Trail{Now: shot.TargetPos}}
	return seen, tested, actual
}

// shotLines gives the verdict and the rewind, and then the target's places.
func shotLines(shot *record.Shot, unit string) []screen.Line {
	verdict := screen.Line{(shotSymbol(shot.Outcome).Style | screen.Bold).Textf("shot %d: ", shot.Tick), screen.Plain.Text(fates.OfShot(shot))}
	if shot.Rewind != nil {
		verdict = append(verdict, screen.Plain.Textf("; rewound %.0f ms", *shot.Rewind))
	}
	if off := fates.RewindError(shot); off != "" {
		verdict = append(verdict, screen.Warning.Text(", "+off))
	}
	if places := targetPlaces(shot, unit); places != nil {
		return []screen.Line{verdict, places}
	}
	return []screen.Line{verdict}
}

func targetPlaces(shot *record.Shot, unit string) screen.Line {
	seen, tested, actual := shotTracks(shot)
	// The positions may be those of another entity than the one that was seen.
	sameTarget := seen.Now != nil && shot.Target != nil && *shot.Target == *fates.ShotTarget(shot)
	where := func(t track) string {
		if sameTarget {
			return distanceText(t.Now.Distance(*seen.Now), unit) + " away"
		}
		return "at " + positionText(t.Now)
	}
	var line screen.Line
	if seen.Now != nil {
		line = append(line, seen.label(), screen.Plain.Text("at "+positionText(seen.Now)+"  "))
	}
	if tested.Now != nil {
		line = append(line, tested.label(), screen.Plain.Text(where(tested)+"  "))
	}
	if actual.Now != nil {
		line = append(line, actual.label(), screen.Plain.Text(where(actual)))
	}
	return line
}

// drawShot draws the line of fire to where the shooter saw the target, and
// returns the target's marks.
func (p plot) drawShot(shot *record.Shot) []mark {
	if shot.Eye != nil && shot.SeenPos != nil {
		p.drawLine(*shot.Eye, *shot.SeenPos, (screen.Warning | screen.Bold).Symbol('·'))
	}
	seen, tested, actual := shotTracks(shot)
	return p.marksApart([]track{actual, tested, seen})
}
