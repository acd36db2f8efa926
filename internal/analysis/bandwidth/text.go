package bandwidth

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Text renders the usage for a person. Each breakdown lists at most maxRows and
// then the rest as one, or all rows if maxRows is 0.
func (u *Usage) Text(maxRows int) string {
	var out strings.Builder
	for _, dir := range []decode.Direction{decode.ClientToServer, decode.ServerToClient} {
		t := u.Traffic(dir)
		fmt.Fprintf(&out, "Bandwidth, %s to %s: %s in %s", words.Sender(dir), words.Receiver(dir), words.Bytes(t.WireBytes), words.Count(t.Datagrams, "datagram"))
		if t.KbitPerSecond > 0 {
			fmt.Fprintf(&out, ", %.1f kbit/s", t.KbitPerSecond)
		}
		out.WriteString("\n")
		t.writeRows(&out, "by call", t.Calls, maxRows)
		t.writeRows(&out, "by node", t.Nodes, maxRows)
		t.writeRows(&out, "by property", t.Properties, maxRows)
		// A datagram counts under one message, which misleads where it holds several calls.
		if t.Calls == nil {
			t.writeRows(&out, "by message", t.Messages, maxRows)
		}
		t.writeRows(&out, "by field", t.Fields, maxRows)
		if t.HasEntities() {
			t.writeRows(&out, "by entity", t.Entities, maxRows)
		}
		t.writeRows(&out, "sent though unchanged", t.Unchanged, maxRows)
		out.WriteString("\n")
	}
	for _, sentence := range u.Savings() {
		out.WriteString(sentence + "\n")
	}
	u.writeDepths(&out)
	for _, note := range u.Notes {
		out.WriteString(words.Printable(note) + "\n")
	}
	return strings.TrimRight(out.String(), "\n") + "\n"
}

// HasEntities reports whether any bits belong to an entity or to the player.
func (t *Traffic) HasEntities() bool {
	for _, row := range t.Entities {
		if row.Name != rowHeaders && row.Name != rowNoEntity {
			return true
		}
	}
	return false
}

// Savings says in a sentence each what history compression and deltas saved.
func (u *Usage) Savings() (sentences []string) {
	if s := u.History; s != nil {
		sentences = append(sentences, s.describe("History compression", "input histories"))
	}
	if s := u.Deltas; s != nil {
		sentences = append(sentences, s.describe("Deltas", "entities and player in them"))
	}
	return sentences
}

func (s *Saving) describe(technique, what string) string {
	verb, saved, about := "saved", s.SavedBits, ""
	if saved < 0 {
		verb, saved = "cost", -saved
	}
	if s.Estimated {
		about = "about "
	}
	return fmt.Sprintf("%s %s %s%s (%.0f%%): the %s took %s instead of %s.", technique, verb, about, words.Bytes(wholeBytes(saved)),
		100*float64(saved)/float64(s.PlainBits), what, words.Bytes(wholeBytes(s.SentBits)), words.Bytes(wholeBytes(s.PlainBits)))
}

func newTable(out *strings.Builder) *tabwriter.Writer {
	return tabwriter.NewWriter(out, 11, 0, 2, ' ', tabwriter.AlignRight)
}

func (t *Traffic) writeRows(out *strings.Builder, title string, rows []Row, maxRows int) {
	if len(rows) == 0 {
		return
	}
	if maxRows > 0 && len(rows) > maxRows+1 {
		rest := Row{Name: fmt.Sprintf("(%d more)", len(rows)-maxRows)}
		for _, row := range rows[maxRows:] {
			rest.Bits += row.Bits
			rest.Count += row.Count
		}
		rows = append(rows[:maxRows:maxRows], rest)
	}
	table := newTable(out)
	fmt.Fprintf(table, "\nbytes\tshare\ttimes\t  %s\n", title)
	for _, row := range rows {
		// An eighth has three decimals, so the column adds up exactly.
		fmt.Fprintf(table, "%s\t%.1f%%\t%d\t  %s\n", words.Quantity(float64(row.Bits)/8, ""),
			100*float64(row.Bits)/float64(8*max(t.WireBytes, 1)), row.Count, words.Printable(row.Name))
	}
	_ = table.Flush() // A strings.Builder takes every write.
}

func (u *Usage) writeDepths(out *strings.Builder) {
	if len(u.Depths) == 0 {
		return
	}
	out.WriteString("\nInput history depths on this capture\n")
	table := newTable(out)
	fmt.Fprint(table, "ticks\tbytes\trecovered\tlost\t\n")
	for _, depth := range u.Depths {
		fmt.Fprintf(table, "%d\t%d\t%d\t%d\t", depth.Ticks, wholeBytes(depth.Bits), depth.Recovered, depth.Lost)
		if depth.Actual {
			fmt.Fprint(table, "  as captured")
		}
		fmt.Fprintln(table)
	}
	_ = table.Flush() // A strings.Builder takes every write.
}
