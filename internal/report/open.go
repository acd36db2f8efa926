package report

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/words"
)

// Games returns the games to analyse a report with, given its protocol
// description, which is empty if it has none. The description is untrusted.
type Games func(description string) ([]dissect.Game, error)

// Open reads a report, which messages call name. The input analyses the report's
// datagrams again if that gives the same finding. Otherwise it has the stored
// records, and a note says why. Its Version is for the caller to set.
func Open(ctx context.Context, name string, r io.Reader, games Games) (*inspect.Input, error) {
	c, err := read(r)
	if err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	in := &inspect.Input{
		Name: name, Description: c.description,
		Report: &inspect.Report{Finding: c.finding.ID, From: c.from, To: c.to, Explanation: c.explanationJSON},
	}
	why := c.recompute(ctx, in, games)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if why == "" {
		return in, nil
	}
	in.Stored = slices.Concat([]record.Record{c.capture}, c.window)
	for _, f := range slices.Concat(c.chain(), c.others) {
		in.Stored = append(in.Stored, f)
	}
	for _, connection := range c.connections {
		in.Stored = append(in.Stored, connection)
	}
	in.Notes = []string{fmt.Sprintf("%s is shown from its stored records, which cover %s to %s, and not analysed again: %s",
		name, words.Clock(max(c.from, 0)), words.Clock(c.to), why)}
	return in, nil
}

// recompute makes the input analyse the datagrams, or says why it must not.
func (c *contents) recompute(ctx context.Context, in *inspect.Input, games Games) (whyNot string) {
	switch {
	case c.anonymized:
		return "it is anonymized, and so has no packets"
	case len(c.datagrams) == 0:
		return "it has no packets"
	}
	all, err := games(c.description)
	if err != nil {
		return "its protocol description cannot be used: " + err.Error()
	}
	in.Games = gamesOf(all, c.connections)
	for _, connection := range c.connections {
		if len(gamesOf(all, []*record.Connection{connection})) == 0 {
			return fmt.Sprintf("the protocol %q is not among those in use", connection.Protocol)
		}
	}

	firstFrames, numbers := map[int64]int{}, map[int]int{}
	for i := range c.datagrams {
		if d := &c.datagrams[i]; d.Begins != 0 {
			firstFrames[d.Frame] = d.Begins
		}
	}
	var found inspect.Summary
	options := dissect.Options{Games: in.Games, Types: inspect.SummaryTypes(), Observe: numberBy(firstFrames, numbers)}
	if err := dissect.Run(ctx, c.source(), options, found.Add); err != nil {
		return err.Error()
	}
	var conns []int
	for _, connection := range found.Connections {
		conns = append(conns, numbers[connection.Conn])
	}
	if slices.Sort(conns); !slices.Equal(conns, slices.Sorted(slices.Values(c.conns()))) {
		return "its packets are not those of its connections"
	}
	for _, f := range found.Findings {
		f.Conn = numbers[f.Conn]
	}
	ids, again := c.match(found.Findings)
	if i := slices.IndexFunc(c.chain(), func(f *record.Finding) bool { return !same(f, again[f.ID], ids) }); i >= 0 {
		return c.whyDifferent(c.chain()[i], in.Games)
	}
	in.Source, in.ConnNumbers, in.FindingIDs = c.source(), numbers, ids
	c.addNotes(in, again)
	return ""
}

func (c *contents) source() *source { return &source{start: c.capture.Start, datagrams: c.datagrams} }

// cutShadow is how many seconds before the cut a finding can arise from the cut
// itself, as when one end seems to have had the last word.
const cutShadow = 5

// match gives each recomputed finding its original id, a new one if the original
// analysis lacked it, or 0 if the cut made it. again holds them by original id.
func (c *contents) match(found []*record.Finding) (ids map[int]int, again map[int]*record.Finding) {
	stored := map[identity][]int{}
	all := slices.Concat(c.chain(), c.others)
	byID := func(a, b *record.Finding) int { return a.ID - b.ID }
	slices.SortFunc(all, byID)
	slices.SortFunc(found, byID)
	for _, f := range all {
		stored[identityOf(f)] = append(stored[identityOf(f)], f.ID)
	}
	ids, again = map[int]int{}, map[int]*record.Finding{}
	end, fresh := record.Seconds(c.datagrams[len(c.datagrams)-1].Elapsed), c.lastFinding
	for _, f := range found {
		switch original := stored[identityOf(f)]; {
		case len(original) > 0:
			ids[f.ID], again[original[0]], stored[identityOf(f)] = original[0], f, original[1:]
		case c.cutShort && f.EndTime >= end-cutShadow:
			ids[f.ID] = 0
		default:
			fresh++
			ids[f.ID] = fresh
		}
	}
	return ids, again
}

// same compares what two findings state. Their wording, and members that came
// after the first version of the format, may differ.
func same(stored, again *record.Finding, ids map[int]int) bool {
	return again != nil && stored.EndTime == again.EndTime && stored.Count == again.Count && stored.Cause == ids[again.Cause] &&
		equal(stored.Tick, again.Tick) && equal(stored.EndTick, again.EndTick) && stored.Field == again.Field &&
		equal(stored.Expected, again.Expected) && equal(stored.Actual, again.Actual)
}

func equal[T comparable](a, b *T) bool { return a == b || a != nil && b != nil && *a == *b }

func (c *contents) whyDifferent(f *record.Finding, games []dissect.Game) string {
	if c.lacksSimulation(f, games) {
		return fmt.Sprintf("finding %d needs the game's simulation, which a report never starts; name it with --sim", f.ID)
	}
	return fmt.Sprintf("its packets no longer give the same finding %d; it was saved by tickscope %s, and the analysis or the file has changed since", f.ID, c.capture.Version)
}

// lacksSimulation reports whether a finding rests on a replay that these games cannot do.
func (c *contents) lacksSimulation(f *record.Finding, games []dissect.Game) bool {
	connection := c.connections[slices.Index(c.conns(), f.Conn)]
	return (f.Kind == record.KindDesync || f.Kind == record.KindTamper) && gamesOf(games, []*record.Connection{connection})[0].NewSimulation == nil
}

func (c *contents) addNotes(in *inspect.Input, again map[int]*record.Finding) {
	last := &c.datagrams[len(c.datagrams)-1]
	end := record.Seconds(last.Elapsed)
	if c.cutShort {
		in.Notes = append(in.Notes, fmt.Sprintf("%s is a bug report about finding %d, and ends at %s; counts and findings cover only that much",
			in.Name, c.finding.ID, words.Clock(end)))
	}
	// A finding that was still building up at the cut is not expected again.
	absent := slices.DeleteFunc(slices.Clone(c.others), func(f *record.Finding) bool {
		return again[f.ID] != nil || c.cutShort && f.EndTime >= end-cutShadow
	})
	if len(absent) > 0 {
		in.Notes = append(in.Notes, fmt.Sprintf("%s lists %s that analysing it again does not give: %s",
			in.Name, words.Count(len(absent), "other finding"), c.whyDifferent(absent[0], in.Games)))
	}
}
