package export

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/bandwidth"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/analysis/incident"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Summary is what `summary` prints.
type Summary struct {
	Capture *record.Capture
	// Connections and Findings are in the order in which to list them.
	Connections []*record.Connection
	Findings    []*record.Finding
	Incidents   []incident.Incident
	// LeftOut counts in the headline only.
	LeftOut inspect.Totals
	// Bandwidth may be nil.
	Bandwidth *bandwidth.Usage
	// Window gives the text the figures of a range of time, unless it is nil.
	Window *figures.Window
	// OtherEnd may be nil.
	OtherEnd *record.OtherEnd
	// Defaults is mentioned if it has any flags.
	Defaults Defaults
	// MaxRows shortens each list of the text, unless it is 0.
	MaxRows int
	// Width is the most columns that a line of the text takes, unless it is 0.
	Width int
}

// Defaults names a file of defaults, and the flags that it set.
type Defaults struct {
	Path  string   `json:"path"`
	Flags []string `json:"flags"`
}

func (d Defaults) String() string {
	return fmt.Sprintf("%s set --%s", words.Printable(d.Path), strings.Join(d.Flags, ", --"))
}

// WriteJSON writes one object, with each connection and finding on a line.
func (s *Summary) WriteJSON(w io.Writer) error {
	out := AppendJSON([]byte(`{"capture":`), s.Capture)
	out = appendList(out, "connections", s.Connections)
	out = appendList(out, "findings", s.Findings)
	if len(s.Incidents) > 0 {
		out = AppendValue(append(out, ",\n"+`"incidents":`...), &s.Incidents)
	}
	if s.OtherEnd != nil {
		out = AppendValue(append(out, ",\n"+`"other_end":`...), s.OtherEnd)
	}
	if len(s.Defaults.Flags) > 0 {
		out = AppendValue(append(out, ",\n"+`"config":`...), &s.Defaults)
	}
	if s.Bandwidth != nil {
		out = AppendValue(append(out, ",\n"+`"bandwidth":`...), s.Bandwidth)
	}
	_, err := w.Write(append(out, "}\n"...))
	return err
}

func appendList[R record.Record](out []byte, name string, records []R) []byte {
	out = append(out, ",\n\""+name+`":[`...)
	for i, rec := range records {
		if i > 0 {
			out = append(out, ',')
		}
		out = AppendJSON(append(out, '\n'), rec)
	}
	return append(out, ']')
}

// WriteText writes the summary for a person.
func (s *Summary) WriteText(w io.Writer) error {
	var games, flows []*record.Connection
	for _, c := range s.Connections {
		if s.Window != nil {
			c = s.Window.Narrow(c)
		}
		if c.Protocol == record.UnknownProtocol {
			flows = append(flows, c)
		} else {
			games = append(games, c)
		}
	}
	var out strings.Builder
	s.writeHeadline(&out, games, flows)
	if len(s.Defaults.Flags) > 0 {
		out.WriteString(s.Defaults.String() + "\n")
	}
	if s.OtherEnd != nil {
		out.WriteString(figures.Clocks(s.OtherEnd) + "\n")
	}
	s.writeStories(&out)
	if len(games) > 0 {
		s.writeTable(&out, "\n", gameColumns, games, "connection")
		writeNotes(&out, games, s.MaxRows == 0)
	}
	if len(flows) > 0 {
		s.writeTable(&out, "\nUnrecognised UDP flows (client to server / server to client)\n", flowColumns, flows, "flow")
		inferred := slices.DeleteFunc(slices.Clone(flows), func(c *record.Connection) bool { return !c.HasInferredSequence() })
		if len(inferred) > 0 {
			s.writeTable(&out, "\nInferred from counters in the packets; `tickscope infer` shows the evidence\n", inferredColumns, inferred, "flow")
		}
		writeNotes(&out, flows, s.MaxRows == 0)
		out.WriteString("In these flows, which end is the server is a guess.\n")
		out.WriteString("To see a game's ticks, describe its protocol in a page of YAML and pass --protocol game.yaml;\n" +
			"docs/guides/describe-a-protocol.md shows how.\n")
	}
	if s.Bandwidth != nil {
		out.WriteString("\n" + s.Bandwidth.Text(s.MaxRows/2))
	}
	_, err := io.WriteString(w, wrapLines(out.String(), s.Width))
	return err
}

func (s *Summary) writeHeadline(out *strings.Builder, games, flows []*record.Connection) {
	all := s.LeftOut
	for _, c := range slices.Concat(games, flows) {
		all.Add(c)
	}
	held := []string{words.Count(len(games), "connection")}
	if len(flows) > 0 {
		held = append(held, words.Count(len(flows), "unrecognised flow"))
	}
	if s.LeftOut.Flows > 0 {
		held = append(held, words.Count(s.LeftOut.Flows, "smaller flow"))
	}
	when := "in " + words.Clock(all.EndTime)
	if s.Window != nil {
		from := max(s.Window.Times.From, 0)
		when = fmt.Sprintf("from %s to %s", words.Clock(from), words.Clock(max(from, min(all.EndTime, s.Window.Times.To))))
	}
	fmt.Fprintf(out, "%s: %s, %s %s\n", words.Printable(s.Capture.Source), words.List(held), words.Count(all.Packets, "packet"), when)
	if len(games) > 0 {
		fmt.Fprintf(out, "%s; %s\n", CountFindings(s.Findings), Verification(games))
	}
}

// CountFindings returns the like of "1 error, 2 warnings".
func CountFindings(findings []*record.Finding) string {
	errors, warnings := figures.CountSeverities(findings)
	return words.Count(errors, "error") + ", " + words.Count(warnings, "warning")
}

// Verification says how much replay checked, without which "no desync" means nothing.
func Verification(connections []*record.Connection) string {
	return "replay " + figures.ReplayCoverage(connections...).String()
}

// notesOn returns the remarks on one connection.
func notesOn(c *record.Connection, everyReason bool) []string {
	notes := slices.Clone(c.Notes)
	if c.SameAs != 0 {
		notes = append(notes, fmt.Sprintf("This is the same traffic as conn %d, seen again as on the other side of a NAT.", c.SameAs))
	}
	if other := c.C2S.Other + c.S2C.Other; other > 0 {
		notes = append(notes, fmt.Sprintf("The figures leave out %s of other traffic on the game's socket.", words.Count(other, "datagram")))
	}
	if c.Protocol == record.UnknownProtocol {
		return notes
	}
	if off := figures.ReplayOff(c); off != "" {
		notes = append(notes, "Replay "+off+".")
	}
	var unexplained []record.Kind
	for _, shortfall := range figures.Shortfalls(c) {
		// The reason is worth a line if it explains a figure in the table.
		explainsFigure := shortfall.Status != record.AnalysisOff || slices.ContainsFunc(shortfall.Kinds, func(kind record.Kind) bool {
			return kind == record.KindPacketLoss || kind == record.KindDesync || (kind == record.KindInputLost && c.Inputs != nil)
		})
		if everyReason || explainsFigure || c.Analyses == nil {
			notes = append(notes, shortfall.String())
		} else {
			unexplained = append(unexplained, shortfall.Kinds...)
		}
	}
	if len(unexplained) > 0 {
		notes = append(notes, "Not checked for "+words.Join(unexplained)+"; --all says why.")
	}
	return notes
}

// writeNotes gives each remark once, with the connections that it is about.
func writeNotes(out *strings.Builder, connections []*record.Connection, all bool) {
	const maxNotes, maxNamed = 12, 6
	var notes []string
	about := map[string][]int{}
	for _, c := range connections {
		for _, note := range notesOn(c, all) {
			if about[note] == nil {
				notes = append(notes, note)
			}
			about[note] = append(about[note], c.Conn)
		}
	}
	shown := notes
	if !all {
		shown = notes[:min(len(notes), maxNotes)]
	}
	for _, note := range shown {
		conns := about[note]
		which := words.Count(len(conns), "connection")
		slices.Sort(conns)
		if len(conns) <= maxNamed {
			which = "conn " + words.Join(conns)
		}
		fmt.Fprintf(out, "%s: %s\n", which, words.Printable(note))
	}
	writeLeftOut(out, len(notes)-len(shown), "note")
}

func (s *Summary) writeTable(out *strings.Builder, title string, columns []column, connections []*record.Connection, noun string) {
	out.WriteString(title)
	shown := connections[:min(len(connections), cmp.Or(s.MaxRows, len(connections)))]
	var table []textColumn
	for _, col := range columns {
		if !slices.ContainsFunc(shown, func(c *record.Connection) bool { return col.value(c) != "" }) {
			continue
		}
		cells := textColumn{col.title}
		for _, c := range shown {
			cells = append(cells, cmp.Or(words.Printable(col.value(c)), "-"))
		}
		table = append(table, cells)
	}
	last := len(table) - 1
	if s.Width > 0 && tableWidth(table) > s.Width && table[last][0] == playerColumn.title {
		// The name belongs in the first part of a table that is split.
		table = slices.Insert(table[:last], 1, table[last])
	}
	writeColumns(out, table, s.Width)
	writeLeftOut(out, len(connections)-len(shown), noun)
}

func writeLeftOut(out *strings.Builder, count int, noun string) {
	if count > 0 {
		fmt.Fprintf(out, "and %s; --all lists them\n", words.Count(count, "more "+noun))
	}
}
