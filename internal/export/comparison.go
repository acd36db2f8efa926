package export

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/analysis/compare"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Comparison is what `compare` prints.
type Comparison struct {
	*compare.Comparison
	// All lists every part of the bandwidth in the text, and not only the largest changes.
	All bool
}

// WriteJSON writes one object.
func (c Comparison) WriteJSON(w io.Writer) error {
	versioned := struct {
		Schema int `json:"schema"`
		*compare.Comparison
	}{1, c.Comparison}
	_, err := w.Write(append(AppendValue(nil, &versioned), '\n'))
	return err
}

var comparisonTables = []struct {
	group compare.Group
	title string
}{
	{compare.GroupFigure, "per player"},
	{compare.GroupFinding, "findings per player"},
	{compare.GroupMessage, "bandwidth by message"},
	{compare.GroupCall, "bandwidth by call"},
	{compare.GroupProperty, "bandwidth by property"},
	{compare.GroupField, "bandwidth by field"},
}

var verdictWords = map[compare.Verdict]string{
	compare.Changed: "changed", compare.New: "new", compare.Gone: "gone",
	compare.TooShort: "too short to tell", compare.Same: "same", compare.Unknown: figures.CannotTell,
}

// WriteText writes the comparison for a person.
func (c Comparison) WriteText(w io.Writer) error {
	var out strings.Builder
	writeRun(&out, "before", c.Before)
	writeRun(&out, "after", c.After)
	for _, sentence := range slices.Concat(c.conclusions(), c.Notes) {
		out.WriteString(words.Printable(sentence) + "\n")
	}
	for _, table := range comparisonTables {
		c.writeGroup(&out, table.group, table.title)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func writeRun(out *strings.Builder, label string, run *compare.Run) {
	each := words.Seconds(run.PlayerSeconds / float64(run.Players))
	fmt.Fprintf(out, "%-6s  %s: %s for %s on average\n", label, words.Printable(run.Capture.Source), words.Count(run.Players, "player"), each)
}

func (c Comparison) conclusions() []string {
	sentences := []string{"No difference stands out from the noise."}
	if changed := c.With(compare.Changed); len(changed) > 0 {
		largest := changed[0]
		sentences[0] = fmt.Sprintf("%s changed; the largest change is in %s, from %s to %s.",
			words.Count(len(changed), "figure"), rowName(largest), rowValue(largest, largest.Before), rowValue(largest, largest.After))
	}
	if kinds := c.titles(compare.GroupFinding, compare.New); kinds != "" {
		sentences = append(sentences, "Only the second run has "+kinds+", though too seldom to rule out chance.")
	}
	if kinds := c.titles(compare.GroupFinding, compare.Gone); kinds != "" {
		sentences = append(sentences, "Only the first run has "+kinds+", though too seldom to rule out chance.")
	}
	if unsure := c.titles(compare.GroupFigure, compare.TooShort); unsure != "" {
		sentences = append(sentences, "The runs are too short, or have too few players, to tell about "+unsure+".")
	}
	return sentences
}

func (c Comparison) titles(group compare.Group, verdict compare.Verdict) string {
	var titles []string
	for _, row := range c.With(verdict) {
		if row.Group == group {
			titles = append(titles, row.Title)
		}
	}
	return words.List(titles)
}

func (c Comparison) writeGroup(out *strings.Builder, group compare.Group, title string) {
	const maxParts = 12
	listsAll := c.All || group == compare.GroupFigure || group == compare.GroupFinding
	var shown []compare.Row
	leftOut := map[compare.Verdict]int64{}
	for _, row := range c.Rows {
		if row.Group != group {
			continue
		}
		notable := row.Verdict == compare.Changed || group == compare.GroupMessage
		if listsAll || (notable && len(shown) < maxParts) {
			shown = append(shown, row)
		} else {
			leftOut[row.Verdict]++
		}
	}
	if len(shown)+len(leftOut) == 0 {
		return
	}
	out.WriteString("\n")
	rest := title + ": none changed;"
	if len(shown) > 0 {
		writeComparisonRows(out, title, shown)
		rest = "of the rest,"
	}
	if len(leftOut) > 0 {
		counts := words.NonZero(
			words.Tally{N: leftOut[compare.Changed], What: "changed"}, words.Tally{N: leftOut[compare.Same], What: "the same"},
			words.Tally{N: leftOut[compare.TooShort], What: "too short to tell"}, words.Tally{N: leftOut[compare.Unknown], What: "not known"},
		)
		fmt.Fprintf(out, "%s %s; --all lists them\n", rest, words.Join(counts))
	}
}

func writeComparisonRows(out *strings.Builder, title string, rows []compare.Row) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s\tbefore\tafter\tdifference\tnoise\tverdict\n", title)
	for _, row := range rows {
		noise := "-"
		if row.Noise != nil {
			noise = "±" + threeDigits(*row.Noise)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", words.Printable(rowName(row)),
			rowValue(row, row.Before), rowValue(row, row.After), cmp.Or(rowDifference(row), "-"), noise, verdictWords[row.Verdict])
	}
	_ = table.Flush() // It writes to memory.
}

func rowName(row compare.Row) string {
	switch {
	case row.Dir == nil:
		return row.Title
	case *row.Dir == decode.ClientToServer:
		return row.Title + " up"
	}
	return row.Title + " down"
}

func rowValue(row compare.Row, value *compare.Value) string {
	if value == nil {
		return "-"
	}
	text := value.Mark + threeDigits(value.Value)
	if row.Unit != "%" && row.Unit != "/s" {
		text += " "
	}
	text += row.Unit
	if value.Count != nil {
		text += fmt.Sprintf(" (%d)", *value.Count)
	}
	return text
}

func rowDifference(row compare.Row) string {
	if row.Difference == nil {
		return ""
	}
	text := threeDigits(*row.Difference)
	if *row.Difference > 0 {
		text = "+" + text
	}
	if row.Percent != nil && math.Abs(*row.Percent) >= 0.5 {
		text += fmt.Sprintf(" (%+.0f%%)", *row.Percent)
	}
	return text
}

// threeDigits rounds to three significant digits, but never within the whole part, nor to more than five decimals.
func threeDigits(value float64) string {
	decimals := min(max(2-math.Floor(math.Log10(math.Abs(value))), 0), 5)
	steps := math.Pow(10, decimals)
	return strconv.FormatFloat(math.Round(value*steps)/steps+0, 'f', -1, 64)
}
