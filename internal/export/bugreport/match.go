package bugreport

import (
	"context"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
)

// analysis is what a report's datagrams give.
type analysis struct {
	// numbers gives each connection its original number. conns, which is sorted,
	// and findings have those.
	numbers  map[int]int
	conns    []int
	findings []*record.Finding
	// settled counts the first findings, which later datagrams could not have changed.
	settled int
	// unread lists the connections that were not recognised, or not decrypted.
	unread []int
}

func (c *contents) analyse(ctx context.Context, games []dissect.Game) (*analysis, error) {
	a, firstFrames := &analysis{numbers: map[int]int{}}, map[int64]int{}
	for i := range c.datagrams {
		if d := &c.datagrams[i]; d.Begins != 0 {
			firstFrames[d.Frame] = d.Begins
		}
	}
	var found inspect.Summary
	dissector := dissect.New(dissect.Options{Games: games, Types: inspect.SummaryTypes(), Observe: numberBy(firstFrames, a.numbers), TrustClock: true}, found.Add)
	var next decode.Datagram
	for source := c.source(); source.Next(&next) == nil && ctx.Err() == nil; {
		if err := dissector.Add(&next); err != nil {
			return nil, err
		}
	}
	if err := dissector.Flush(); err != nil {
		return nil, err
	}
	a.settled = len(found.Findings)
	if err := dissector.Close(); err != nil {
		return nil, err
	}
	if a.findings = found.Findings; !c.cutShort {
		a.settled = len(a.findings)
	}
	for _, f := range a.findings {
		f.Conn = a.numbers[f.Conn]
	}
	for _, connection := range found.Connections {
		a.conns = append(a.conns, a.numbers[connection.Conn])
		if connection.Locked || connection.Protocol == record.UnknownProtocol {
			a.unread = append(a.unread, a.numbers[connection.Conn])
		}
	}
	slices.Sort(a.conns)
	return a, nil
}

// matching says which findings of an analysis to show: those that the original
// capture had, as it had them. The end of a report can make up others, as when
// one side seems to fall silent, or cut them in half.
type matching struct {
	// ids gives each finding of the analysis its original id, or 0 to leave it out.
	ids map[int]int
	// shown holds the original ids.
	shown map[int]bool
	// added are those of a simulation that the original analysis lacked, with new ids.
	added []*record.Finding
	// leftOut counts those that the original lacked though the end did not make them.
	leftOut int
}

func (c *contents) match(a *analysis, games []dissect.Game) *matching {
	stored := map[identity][]*record.Finding{}
	for _, f := range slices.SortedFunc(slices.Values(slices.Concat(c.chain(), c.others)), byNumber) {
		stored[identityOf(f)] = append(stored[identityOf(f)], f)
	}
	m := &matching{ids: map[int]int{}, shown: map[int]bool{}}
	originals := make([]*record.Finding, len(a.findings))
	for i, f := range a.findings {
		m.ids[f.ID] = 0
		switch candidates := stored[identityOf(f)]; {
		case len(candidates) > 0:
			originals[i], stored[identityOf(f)] = candidates[0], candidates[1:]
			// A message can be reworded by a later tickscope, but also by the end of the
			// report, or by citing a connection under the number that it has in here.
			renumbered := slices.ContainsFunc(f.Others, func(conn int) bool { return a.numbers[conn] != conn })
			if same(candidates[0], f) && (candidates[0].Message == f.Message || i < a.settled && !renumbered) {
				m.ids[f.ID] = candidates[0].ID
			}
		case needsReplay(f) && c.connection(f.Conn).ReplayOff != "" && c.gameOf(f.Conn, games).NewSimulation != nil:
			m.ids[f.ID] = c.lastFinding + len(m.added) + 1
			m.added = append(m.added, &record.Finding{ID: m.ids[f.ID], Kind: f.Kind})
		case i < a.settled:
			m.leftOut++
		}
	}
	// A finding is not the same without its cause, but a simulation may add one.
	for changed := true; changed; {
		changed = false
		for i, f := range a.findings {
			if cause := m.ids[f.Cause]; originals[i] != nil && m.ids[f.ID] != 0 && cause != originals[i].Cause && cause <= c.lastFinding {
				m.ids[f.ID], changed = 0, true
			}
		}
	}
	for _, id := range m.ids {
		m.shown[id] = true
	}
	return m
}

func byNumber(a, b *record.Finding) int { return a.ID - b.ID }

// same compares what two findings state. Their wording, and members that came
// after the first version of the format, may differ.
func same(stored, again *record.Finding) bool {
	return stored.EndTime == again.EndTime && stored.Count == again.Count &&
		equal(stored.Tick, again.Tick) && equal(stored.EndTick, again.EndTick) && stored.Field == again.Field &&
		equal(stored.Expected, again.Expected) && equal(stored.Actual, again.Actual)
}

func equal[T comparable](a, b *T) bool { return a == b || a != nil && b != nil && *a == *b }

func needsReplay(f *record.Finding) bool {
	return f.Kind == record.KindDesync || f.Kind == record.KindTamper
}

func (c *contents) connection(conn int) *record.Connection {
	return c.connections[slices.Index(c.conns(), conn)]
}

func (c *contents) gameOf(conn int, games []dissect.Game) dissect.Game {
	return gamesOf(games, []*record.Connection{c.connection(conn)})[0]
}
