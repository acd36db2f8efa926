package explain

import (
	"fmt"
	"math"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

func (t *telling) tamper() {
	f := t.finding
	scored := where(during(t.replays, inspect.Between(f.Time, f.EndTime+1)), func(r *record.Replay) bool { return r.Tamper != nil && len(r.Tamper.Failed) > 0 })
	if len(scored) == 0 {
		return
	}
	opening := scored[0]
	var failures []string
	for _, failed := range opening.Tamper.Failed {
		failures = append(failures, fmt.Sprintf("%s %s where the rules allow %s", failed.Measure, words.Quantity(failed.Actual, failed.Unit), words.Quantity(failed.Limit, failed.Unit)))
	}
	t.remark(Observed, []int64{opening.Frame}, "It begins at input %d: %s.", opening.Tick, shortList(failures))
	if i := slices.IndexFunc(scored, func(r *record.Replay) bool { return r.Tamper.Score > record.TamperThreshold }); i >= 0 {
		t.add(Observed, scored[i].Time, []int64{scored[i].Frame}, "The score passes %d at input %d, after %s that failed a check.",
			record.TamperThreshold, scored[i].Tick, words.Count(i+1, "input"))
	}
	if c := t.connection; c != nil && c.EndTime <= f.EndTime+1 {
		t.add(Observed, c.EndTime, []int64{c.LastFrame}, "The capture has no more of this connection from here on.")
	}
}

func (t *telling) hitDenied() {
	aimed := where(during(t.shots, t.span()), func(s *record.Shot) bool { return s.Target != nil })
	denied := where(aimed, func(s *record.Shot) bool { return s.Outcome == record.ShotDenied })
	if len(denied) == 0 {
		return
	}
	t.shot("The player", denied[0])
	switch off := denied[0].RewindError; {
	case off == nil:
	case math.Round(*off) == 0:
		t.remark(Inferred, nil, "The server went back to the very moment on the screen, so the client drew the target where the server never had it then.")
	default:
		t.remark(Inferred, nil, "The server went back to another moment than the one on the screen, %s off, and the target moves in that time.", duration(math.Abs(*off)/1000))
	}
	if len(aimed) > 1 {
		t.remark(Observed, ends(denied), "Of the %d shots of that time that hit on the screen, the server denied %d.", len(aimed), len(denied))
	}
	t.network(inspect.Between(t.finding.Time-1, t.finding.Time))
}

func (t *telling) hitBehindCover() {
	f := t.finding
	if t.other == nil {
		return
	}
	if shot := first(t.other.shots, func(s *record.Shot) bool { return s.Outcome == record.ShotHit && slices.Contains(f.Frames, s.Frame) }); shot != nil {
		t.shot(fmt.Sprintf("Connection %d", shot.Conn), shot)
	}
	if shooter, victim := t.other.connection, t.connection; shooter != nil && victim != nil && shooter.RTT != nil && victim.RTT != nil {
		t.remark(Observed, nil, "The mean round trip is %s for the shooter and %s for the victim.",
			figures.RoundTripTime(shooter.RTT, shooter.RTT.Mean), figures.RoundTripTime(victim.RTT, victim.RTT.Mean))
	}
}

// shot follows one shot from the shooter's screen to the server's verdict.
func (t *telling) shot(who string, s *record.Shot) {
	seen := ""
	if s.SeenPos != nil {
		seen = ", with the target at " + position(s.SeenPos)
	}
	t.remark(Observed, []int64{s.Frame}, "%s fired at input %d, when its screen showed server tick %s%s.", who, s.Tick, words.Quantity(s.ViewTick, ""), seen)
	if s.ServerTick == nil {
		return
	}
	did := []string{fmt.Sprintf("judged the shot at its tick %d", *s.ServerTick)}
	if s.Rewind != nil {
		did = append(did, "went back "+duration(*s.Rewind/1000))
	}
	moved := ""
	if s.TestedPos != nil {
		did = append(did, "tested the target at "+position(s.TestedPos))
		if s.TargetPos != nil && *s.TargetPos != *s.TestedPos {
			moved = fmt.Sprintf(" By then the target was at %s, %s away.", position(s.TargetPos), t.length(s.TargetPos.Distance(*s.TestedPos)))
		}
	}
	t.remark(Observed, []int64{s.VerdictFrame}, "The server %s.%s", words.List(did), moved)
}
