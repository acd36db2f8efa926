package export

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/internal/analysis/digest"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Digests is what `summary --each` prints, in the order in which to list it.
type Digests []digest.Digest

// WriteJSON writes one object, with each capture on a line.
func (all Digests) WriteJSON(w io.Writer) error {
	out := []byte(`{"schema":1,"captures":[`)
	for i := range all {
		if i > 0 {
			out = append(out, ',')
		}
		out = AppendValue(append(out, '\n'), &all[i])
	}
	_, err := w.Write(append(out, "]}\n"...))
	return err
}

// WriteText writes a table for a person, at most width columns wide unless that is 0.
func (all Digests) WriteText(w io.Writer, width int) error {
	table := []textColumn{{"capture"}, {"length"}, {"conns"}, {"errors"}, {"warnings"}, {"loss"}, {"p95"}, {"kbit/s up / down"}, {"worst finding"}}
	for _, d := range all {
		for i, cell := range digestCells(d) {
			table[i] = append(table[i], cmp.Or(words.Printable(cell), "-"))
		}
	}
	var out strings.Builder
	writeColumns(&out, table, width)
	out.WriteString("Loss, round trip (p95) and kbit/s are the highest of any connection.\n")
	if slices.ContainsFunc(all, func(d digest.Digest) bool { return d.Totals != nil && len(d.Unchecked) > 0 }) {
		out.WriteString("Not every capture was checked for every kind of finding; `tickscope summary FILE` says more.\n")
	}
	_, err := io.WriteString(w, wrapLines(out.String(), width))
	return err
}

func digestCells(d digest.Digest) []string {
	if d.Totals == nil {
		why := "could not be read"
		if d.Skipped != "" {
			why = "skipped: no such connection or time"
		}
		return []string{d.Source, "", "", "", "", "", "", "", why}
	}
	count := func(n *int) string {
		if n == nil {
			return ""
		}
		return strconv.Itoa(*n)
	}
	loss := ""
	if d.Loss != nil {
		const millionths = 1_000_000
		loss = d.Loss.Mark + words.Percent(int64(d.Loss.Value/100*millionths), millionths)
	}
	return []string{
		d.Source, words.ShortClock(d.Duration), strconv.Itoa(d.Connections), count(d.Errors), count(d.Warnings),
		loss, peak(d.RTT, "%.0f ms"), figures.UpAndDown(peak(d.KbitUp, "%.1f"), peak(d.KbitDown, "%.1f")), worstOf(d.Totals),
	}
}

func peak(p *digest.Peak, format string) string {
	if p == nil {
		return ""
	}
	return p.Mark + fmt.Sprintf(format, p.Value)
}

func worstOf(t *digest.Totals) string {
	switch {
	case t.Worst != nil && t.Player != "":
		return fmt.Sprintf("#%d %s, %q", t.Worst.ID, t.Worst.Kind, t.Player)
	case t.Worst != nil:
		return fmt.Sprintf("#%d %s, conn %d", t.Worst.ID, t.Worst.Kind, t.Worst.Conn)
	case t.Connections == 0:
		return "no game was recognised"
	case t.Errors == nil:
		return "the game's packets could not be read"
	}
	return "none"
}
