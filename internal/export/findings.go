package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/incident"
	"github.com/tickscope/tickscope/internal/text/words"
)

// WriteFindings lists findings for a person, at most maxRows unless that is 0.
func WriteFindings(out *strings.Builder, findings []*record.Finding, maxRows int) {
	shown := findings[:min(len(findings), cmp.Or(maxRows, len(findings)))]
	for _, f := range shown {
		writeFinding(out, "", f)
	}
	writeLeftOut(out, len(findings)-len(shown), "finding")
}

func writeFinding(out *strings.Builder, indent string, f *record.Finding) {
	fmt.Fprintf(out, "%s#%-3d %-7s %s, conn %d at %s, frame %d", indent, f.ID,
		words.Printable(string(f.Severity)), words.Printable(string(f.Kind)), f.Conn, words.Clock(f.Time), f.Frame)
	if len(f.Others) > 0 {
		out.WriteString(", with conn " + words.Join(f.Others))
	}
	if f.Cause != 0 {
		fmt.Fprintf(out, ", caused by #%d", f.Cause)
	}
	if f.Inferred {
		out.WriteString(" (inferred)")
	}
	fmt.Fprintf(out, "\n%s     %s\n", indent, words.Printable(f.Message))
}

// writeStories lists each root cause with its effects beneath it.
func (s *Summary) writeStories(out *strings.Builder) {
	findings := s.Findings
	if s.MaxRows > 0 {
		findings = s.withoutTwins()
	}
	if len(findings) == 0 {
		return
	}
	out.WriteString("\nFindings, the most pressing first, with effects beneath their causes\n")
	// The list comes before the connections, so it must leave them in sight.
	rows, told := s.MaxRows/2, 0
	for _, story := range incident.Stories(findings, s.Incidents) {
		if s.MaxRows > 0 && rows <= 0 {
			break
		}
		if story.Incident != nil {
			out.WriteString("Incident: " + words.Printable(story.Incident.Message) + "\n")
		}
		for i := range story.Parts {
			part := &story.Parts[i]
			rows -= s.writePart(out, part, story.Incident != nil)
			told += len(part.Findings)
		}
	}
	writeLeftOut(out, len(findings)-told, "finding")
}

// writePart returns how many findings it wrote in full.
func (s *Summary) writePart(out *strings.Builder, part *incident.Part, inIncident bool) int {
	const fewEnough = 2
	depth := part.Depth
	if inIncident {
		depth++
	}
	indent := strings.Repeat("  ", depth)
	shown := part.Findings
	if s.MaxRows > 0 && (len(shown) > fewEnough || inIncident) {
		shown = shown[:1]
	}
	for _, f := range shown {
		writeFinding(out, indent, f)
	}
	if rest := (incident.Part{Findings: part.Findings[len(shown):]}); len(rest.Findings) > 0 {
		fmt.Fprintf(out, "%s     and %d more like it, on %s\n", indent, len(rest.Findings), words.Count(rest.Conns(), "connection"))
	}
	return len(shown)
}

// withoutTwins leaves out the findings that a listed connection with the same traffic has too.
func (s *Summary) withoutTwins() []*record.Finding {
	type trouble struct {
		conn int
		kind record.Kind
	}
	found := map[trouble]bool{}
	for _, f := range s.Findings {
		found[trouble{f.Conn, f.Kind}] = true
	}
	sameAs := map[int]int{}
	for _, c := range s.Connections {
		sameAs[c.Conn] = c.SameAs
	}
	return slices.DeleteFunc(slices.Clone(s.Findings), func(f *record.Finding) bool { return found[trouble{sameAs[f.Conn], f.Kind}] })
}
