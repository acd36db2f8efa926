package page

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/internal/analysis/facts"
	"github.com/tickscope/tickscope/internal/text/words"
)

// An issue has up to maxIssueSteps of the explanation, and no more than
// maxIssueBytes of its steps or of the connection's facts.
const maxIssueSteps, maxIssueBytes = 12, 6000

var (
	// token is a word, or quoted text with whatever touches it.
	token = regexp.MustCompile(`(?:"(?:[^"\\]|\\.)*"|\S)+`)
	// plainToken is a number or a word that no tracker takes for markup, a link or a mention.
	plainToken = regexp.MustCompile(`^(?:[-+±≥≤]?\d+(?:[-.:/]\d+)*(?:%|/s)?|[\pL\pN]+(?:[-_'/][\pL\pN]+)*|[⇄-])?$`)
	backticks  = regexp.MustCompile("`+")
)

// WriteMarkdown writes the finding and its explanation, short enough for an issue.
func WriteMarkdown(w io.Writer, r *Report) error {
	var out strings.Builder
	subject := r.viewOf(r.Finding)
	fmt.Fprintf(&out, "## %s\n\n", inert(r.title()))
	fmt.Fprintf(&out, "**Finding %d, %s:** %s\n", subject.ID, subject.Severity, inert(subject.Message))
	for _, notice := range r.notices() {
		fmt.Fprintf(&out, "\n> %s\n", notice)
	}
	if chain, leftOut := r.shortChain(); len(chain) > 1 {
		out.WriteString("\n### Chain of causes\n\n")
		for _, f := range chain {
			link := r.viewOf(f)
			fmt.Fprintf(&out, "- %s: %s at %s (finding %d, %s)\n", link.Role, code(link.Kind), link.Times, link.ID, link.Severity)
		}
		if leftOut > 0 {
			fmt.Fprintf(&out, "- and %s\n", words.Count(leftOut, "more finding"))
		}
	}

	out.WriteString("\n### Step by step\n\n")
	var steps []string
	for _, step := range r.Explanation.Steps {
		steps = append(steps, fmt.Sprintf("%s, *%s*: %s", words.Clock(step.Time), inert(name(step.Basis)), inert(sentence(step.Sentence()))))
	}
	writeList(&out, steps, "more step")

	c := r.connection()
	fmt.Fprintf(&out, "\n### Connection %d\n\n", c.Conn)
	var known []string
	if c.Player != "" {
		known = append(known, "player: "+code(name(c.Player)))
	}
	for _, fact := range facts.Of(c) {
		if fact.Label != facts.Note && fact.Label != facts.Coverage {
			known = append(known, fact.Label+": "+inert(sentence(fact.Text)))
		}
	}
	writeList(&out, known, "more fact")

	if wireshark := r.Explanation.Wireshark; wireshark.Filter != "" {
		fmt.Fprintln(&out, strings.TrimRight("\nWireshark filter: "+code(sentence(wireshark.Filter))+" "+inert(sentence(wireshark.Note)), " "))
	}
	fmt.Fprintf(&out, "\nMade by tickscope %s from %s.", code(name(r.Capture.Version)), code(name(r.Capture.Source)))
	if began := r.wallClock(); began != "" {
		fmt.Fprintf(&out, " The finding began at %s.", began)
	}
	_, err := fmt.Fprintln(w, out.String())
	return err
}

func writeList(out *strings.Builder, items []string, more string) {
	start := out.Len()
	for i, item := range items {
		if i == maxIssueSteps || out.Len()-start > maxIssueBytes {
			fmt.Fprintf(out, "- and %s\n", words.Count(len(items)-i, more))
			return
		}
		fmt.Fprintf(out, "- %s\n", item)
	}
}

// inert puts all but plain words and numbers into code spans. Backslashes would
// not do, since trackers find links and mentions after they have taken those out.
// The text is one line, and does not start one.
func inert(text string) string {
	return token.ReplaceAllStringFunc(text, func(word string) string {
		rest := strings.TrimLeft(word, "([")
		core := strings.TrimRight(rest, ")].,;:")
		before, after := word[:len(word)-len(rest)], rest[len(core):]
		if !plainToken.MatchString(core) {
			core = code(core)
		}
		return strings.ReplaceAll(before, "[", "(") + core + strings.ReplaceAll(after, "]", ")")
	})
}

// code returns a code span that nothing in one line of text can end.
func code(text string) string {
	runs := append(backticks.FindAllString(text, -1), "")
	fence := slices.Max(runs) + "`"
	if len(runs) > 1 || strings.TrimSpace(text) == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}
