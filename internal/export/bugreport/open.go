package bugreport

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Games returns the games to analyse a report with, given its protocol
// description, which is empty if it has none, and the schema files that this
// names. Both are untrusted. A game with no tolerance gets the report's.
// protocol is the name that a description has if it states none.
type Games func(protocol, description string, schemas map[string][]byte) ([]dissect.Game, error)

// Open reads a report, which messages call name. The input analyses the report's
// datagrams again if that gives the same finding. Otherwise it has the stored
// records, and a note says why. Its Version is for the caller to set.
func Open(ctx context.Context, name string, data []byte, games Games) (*inspect.Input, error) {
	c, err := read(data)
	if err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	in := &inspect.Input{
		Name: name, Description: c.description, Schemas: c.schemas,
		Report: &inspect.Report{
			Finding: c.finding.ID, Window: inspect.Between(c.from, c.to), Explanation: c.explanationJSON,
			Anonymized: c.anonymized, Unsettled: c.unsettled,
		},
	}
	if c.unsettled {
		in.Notes = append(in.Notes, name+" was saved before its trouble had settled, so its findings are as they stood then")
	}
	why := c.recompute(ctx, in, games)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if why == "" {
		return in, nil
	}
	if len(c.protocols) > 0 {
		in.Games = nil
	}
	for _, p := range c.protocols {
		in.Games = append(in.Games, dissect.Game{Protocol: p})
	}
	in.Stored = slices.Concat([]record.Record{c.capture}, c.window)
	for _, f := range slices.Concat(c.chain(), c.others) {
		in.Stored = append(in.Stored, f)
	}
	for _, connection := range c.connections {
		in.Stored = append(in.Stored, connection)
	}
	in.Notes = append(in.Notes, fmt.Sprintf("%s is shown from its stored records, which cover %s to %s, and not analysed again: %s",
		name, words.Clock(max(c.from, 0)), words.Clock(c.to), why))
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
	protocol := ""
	if len(c.connections) > 0 {
		protocol = c.connections[0].Protocol
	}
	all, err := games(protocol, c.description, c.schemas)
	if err != nil {
		return "its protocol description cannot be used: " + err.Error()
	}
	in.Games = gamesOf(all, c.connections)
	for _, connection := range c.connections {
		if len(gamesOf(all, []*record.Connection{connection})) == 0 {
			return fmt.Sprintf("the protocol %q is not among those in use; give any --protocol or --schema that it was made with",
				cmp.Or(strings.Join(connection.Layers, "+"), connection.Protocol))
		}
	}

	for i := range in.Games {
		if given := &in.Games[i].Tolerance; given.Floats == 0 && given.Fields == nil {
			*given = dissect.Tolerance(c.tolerance)
		}
	}

	again, err := c.analyse(ctx, in.Games)
	if err != nil {
		return err.Error()
	}
	if !slices.Equal(again.conns, slices.Sorted(slices.Values(c.conns()))) {
		return "its packets are not those of its connections"
	}
	if slices.ContainsFunc(again.unread, func(conn int) bool { return wasDecrypted(c.connection(conn), in.Games) }) {
		return "its packets are encrypted, and a report never holds keys; give the keys that it was made with, as --keys"
	}
	m := c.match(again, in.Games)
	if i := slices.IndexFunc(c.chain(), func(f *record.Finding) bool { return !m.shown[f.ID] }); i >= 0 {
		return c.whyDifferent(c.chain()[i], in.Games)
	}
	in.Source = c.source()
	in.ConnNumbers = again.numbers
	in.FindingIDs = m.ids
	c.addNotes(in, m)
	return ""
}

func (c *contents) source() *source {
	return &source{start: c.capture.Start, datagrams: c.datagrams, cutShort: c.cutShort, lastFinding: c.lastFinding}
}

func (c *contents) whyDifferent(f *record.Finding, games []dissect.Game) string {
	if needsReplay(f) && c.gameOf(f.Conn, games).NewSimulation == nil {
		return fmt.Sprintf("finding %d needs the game's simulation, which a report never starts; name it with --sim", f.ID)
	}
	if f.Kind == record.KindCaptureClock {
		return fmt.Sprintf("finding %d is about timestamps that have been corrected in its packets", f.ID)
	}
	if len(f.Others) > 0 {
		return fmt.Sprintf("finding %d is about several connections, and their packets alone do not give it word for word", f.ID)
	}
	return fmt.Sprintf("its packets no longer give the same finding %d; it was saved by tickscope %s, and the analysis or the file has changed since", f.ID, c.capture.Version)
}

// addNotes says how the report differs from the capture, and keeps the findings
// that its packets do not give.
func (c *contents) addNotes(in *inspect.Input, m *matching) {
	note := func(format string, args ...any) {
		in.Notes = append(in.Notes, in.Name+" "+fmt.Sprintf(format, args...))
	}
	if c.cutShort {
		note("is a bug report about finding %d, and ends at %s; counts and findings cover only that much",
			c.finding.ID, words.Clock(record.Seconds(c.datagrams[len(c.datagrams)-1].Elapsed)))
	}
	absent := slices.DeleteFunc(slices.Clone(c.others), func(f *record.Finding) bool { return m.shown[f.ID] })
	in.OtherFindings = absent
	if len(absent) > 0 {
		note(`also knows of %s, which its packets alone do not give; see "other_findings" in the file`, listed(absent))
	}
	if len(m.added) > 0 {
		note("was saved without the simulation, which adds %s", listed(m.added))
	}
	if m.leftOut > 0 {
		note("now gives %s that the original capture did not have, and leaves out such findings; `tickscope export --format pcapng` writes its packets as a capture",
			words.Count(m.leftOut, "finding"))
	}
}

// listed returns the like of "findings 3 (desync) and 4 (silence)".
func listed(findings []*record.Finding) string {
	const most = 4
	var names []string
	for _, f := range findings {
		names = append(names, fmt.Sprintf("%d (%s)", f.ID, f.Kind))
	}
	return words.Plural(len(findings), "finding ", "findings ") + words.ShortList(names, most)
}
