package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/fates"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// A player names a time only roughly, and feels trouble after it began.
	lookBack, lookAhead = 2.0, 1.0
	// maxConnections is how many connections one explanation goes through.
	maxConnections = 6
)

// Around reports whether a finding is among those that [At] tells for a time.
func Around(f *record.Finding, at time.Duration) bool {
	return timesAround(record.Seconds(at)).Overlaps(inspect.TimesOf(f))
}

func timesAround(now float64) inspect.TimeRange {
	return inspect.Between(now-lookBack, now+lookAhead)
}

// Nearest returns the finding whose run is closest to a time in seconds. There must be one.
func Nearest(findings []*record.Finding, now float64) *record.Finding {
	distance := func(f *record.Finding) float64 { return max(f.Time-now, now-f.EndTime, 0) }
	return slices.MinFunc(findings, func(a, b *record.Finding) int { return cmp.Compare(distance(a), distance(b)) })
}

// At explains what happened around a time from the start of the capture. If conn
// is 0, it takes the connections in trouble then, or else those that were open.
func At(ctx context.Context, capture *inspect.Capture, conn int, at time.Duration) (*Explanation, error) {
	n, now := newNarrator(capture, *capture.Overview()), record.Seconds(at)
	near := timesAround(now)
	open, err := n.openDuring(conn, now, near)
	if err != nil {
		return nil, err
	}
	trouble := map[int][]*record.Finding{}
	for _, f := range n.overview.Findings {
		if Around(f, at) {
			for _, involved := range append([]int{f.Conn}, f.Others...) {
				trouble[involved] = append(trouble[involved], f)
			}
		}
	}
	chosen := where(open, func(c *record.Connection) bool { return len(trouble[c.Conn]) > 0 })
	rest := "had trouble"
	title := fmt.Sprintf("Around %s: trouble on %d of %s", words.Clock(now), len(chosen), words.Count(len(open), "connection"))
	// The overview's findings are in order of rank.
	slices.SortStableFunc(chosen, func(a, b *record.Connection) int {
		return record.CompareFindings(trouble[a.Conn][0], trouble[b.Conn][0])
	})
	switch {
	case len(open) == 1:
		only := open[0].Conn
		title = fmt.Sprintf("Around %s on connection %d: %s", words.Clock(now), only, words.Count(len(trouble[only]), "finding"))
		chosen = open
	case len(chosen) == 0:
		title = fmt.Sprintf("Around %s: no finding on %s", words.Clock(now), words.Count(len(open), "connection"))
		chosen = open
		rest = "had no finding"
	}

	for _, c := range chosen[:min(len(chosen), maxConnections)] {
		told := len(n.steps)
		if err := n.moment(ctx, c.Conn, trouble[c.Conn], now, near); err != nil {
			return nil, err
		}
		sortSteps(n.steps[told:])
	}
	if more := len(chosen) - maxConnections; more > 0 {
		n.steps = append(n.steps, Step{Time: now, Basis: Observed, Text: fmt.Sprintf("%s %s then; pick one to see it.", words.Count(more, "more connection"), rest)})
	}
	return n.finish(&Explanation{Title: title, Time: now}), nil
}

// openDuring returns the game connections to look at, or says why there are none.
func (n *narrator) openDuring(conn int, now float64, near inspect.TimeRange) ([]*record.Connection, error) {
	subject := "the game traffic runs"
	games := inspect.Recognised(n.overview.Connections)
	if conn != 0 {
		subject = fmt.Sprintf("connection %d runs", conn)
		games = where(games, func(c *record.Connection) bool { return c.Conn == conn })
	}
	switch {
	case conn != 0 && n.overview.Connection(conn) == nil:
		return nil, fmt.Errorf("there is no connection %d", conn)
	case conn != 0 && len(games) == 0:
		return nil, fmt.Errorf("connection %d is of no known protocol, so there is nothing to explain", conn)
	case len(games) == 0:
		return nil, errors.New("no connection is of a known protocol, so there is nothing to explain")
	}
	open := where(games, func(c *record.Connection) bool { return near.Overlaps(inspect.TimesOf(c)) })
	if len(open) == 0 {
		from := slices.MinFunc(games, byTime).Time
		to := slices.MaxFunc(games, func(a, b *record.Connection) int { return cmp.Compare(a.EndTime, b.EndTime) }).EndTime
		return nil, fmt.Errorf("no connection is open at %s: %s from %s to %s", words.Clock(now), subject, words.Clock(from), words.Clock(to))
	}
	return open, nil
}

// moment tells one connection's trouble near a time and, unless that is an
// error, what else happened.
func (n *narrator) moment(ctx context.Context, conn int, trouble []*record.Finding, now float64, near inspect.TimeRange) error {
	var own, told []*record.Finding
	for _, f := range n.overview.Findings {
		if f.Conn == conn {
			own = append(own, f)
		}
	}
	for _, f := range slices.SortedStableFunc(slices.Values(trouble), byTime) {
		if f.Conn != conn {
			n.steps = append(n.steps, Step{Conn: conn, Time: f.Time, Basis: basisOf(f.Inferred), Text: f.Message, Frames: f.Frames, Finding: f.ID, Kind: f.Kind})
			continue
		}
		causes, effects := Chain(own, f)
		// Lasting loss has effects long before and after.
		effects = where(effects, func(effect *record.Finding) bool { return effect.Time >= near.From && effect.Time <= near.To+margin })
		for _, link := range slices.Concat(causes, []*record.Finding{f}, effects) {
			if !slices.Contains(told, link) {
				told = append(told, link)
			}
		}
	}
	s, err := n.tell(ctx, conn, told, &near)
	if err != nil || slices.ContainsFunc(told, func(f *record.Finding) bool { return f.Severity == record.SeverityError }) {
		return err
	}
	t := &telling{scene: s, begin: max(near.From, 0)}
	if s.covers(near) {
		t.network(near)
		t.play(near)
	} else {
		t.add(Observed, now, nil, "Not all the records of that time are at hand, so nothing more can be said.")
	}
	n.steps = append(n.steps, t.steps...)
	return nil
}

// play says what the player did during a span, and how much of it replay verified.
func (t *telling) play(within inspect.TimeRange) {
	if inputs := during(t.inputs, within); len(inputs) > 0 {
		keys := ""
		if pressed := keysOnlyIn(inputs); len(pressed) > 0 {
			keys = " They held " + shortList(pressed) + "."
		}
		t.remark(Observed, ends(inputs), "The capture has %s from that time (%s): %s.%s", words.Count(len(inputs), "input"),
			tickRange(inputs[0].Tick, inputs[len(inputs)-1].Tick), fates.InputsInProse(inputs), keys)
	}
	if events := during(t.events, within); len(events) > 0 {
		slices.SortStableFunc(events, byTime)
		t.add(Observed, events[0].Time, ends(events), "%s: %s.", words.Plural(len(events), "Event", "Events"), eventNames(events))
	}
	replays := during(t.replays, within)
	if explained := where(replays, func(r *record.Replay) bool { return r.Explained && r.Correction != nil }); len(explained) > 0 {
		worst := slices.MaxFunc(explained, func(a, b *record.Replay) int { return cmp.Compare(*a.Correction, *b.Correction) })
		t.add(Observed, worst.Time, []int64{worst.Frame}, "The client was corrected by up to %s, at input %d, because of an event that it had not yet seen.",
			t.length(*worst.Correction), worst.Tick)
	}
	unverified := withStatus(replays, record.ReplayUnverified)
	coverage := figures.Coverage{
		Checked: int64(len(replays) - len(unverified)), Differing: int64(len(withStatus(replays, record.ReplayDesync))), Total: int64(len(replays)),
	}
	switch {
	case coverage.Checked == 0 && t.connection != nil && t.connection.ReplayOff != "":
		t.remark(Observed, nil, "Replay verified none of this, so a desync would go unnoticed: %s.", t.connection.ReplayOff)
	case len(replays) == 0:
		t.remark(Observed, nil, "Replay verified none of this, so a desync would go unnoticed.")
	case len(unverified) > 0:
		t.remark(Observed, ends(replays), "Replay %s. From tick %d it could not check: %s.", coverage, unverified[0].Tick, unverified[0].Reason)
	default:
		t.remark(Observed, ends(replays), "Replay %s.", coverage)
	}
	t.unchecked()
}

// unchecked names the kinds of finding whose absence means nothing.
func (t *telling) unchecked() {
	if t.connection == nil {
		return
	}
	// The remark on replay has covered desyncs.
	kinds := slices.DeleteFunc(figures.Unchecked(t.connection), func(kind record.Kind) bool { return kind == record.KindDesync })
	if len(kinds) > 0 {
		t.remark(Observed, nil, "The capture cannot rule out %s on this connection.", words.List(words.Strings(kinds...)))
	}
}
