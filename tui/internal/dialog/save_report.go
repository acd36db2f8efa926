package dialog

import (
	"context"
	"fmt"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/explain"
	"github.com/tickscope/tickscope/internal/export/bugreport"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// SaveReport saves the finding at the cursor, or else the connection's nearest.
// If there is none, it says so and returns nil.
func SaveReport(s *session.Session) Dialog {
	f, subject := reportSubject(s)
	if f == nil {
		s.Say("A report needs a finding, and this connection has none; %s saves its packets.", keymap.SavePackets.Key())
		return nil
	}
	form := func(name, about string, format bugreport.Format, anonymize bool) saveForm {
		write := reportWriter(s.Capture, bugreport.Options{Finding: f, Format: format, Anonymize: anonymize})
		form := saveForm{name: name, about: about, extension: "." + string(format), write: write}
		switch {
		case anonymize:
		case format != bugreport.JSON:
			form.caution = "It shows addresses and names, and can quote chat. Check before you share the file."
		case s.HasBytes():
			form.caution = rawBytesWarning
		}
		return form
	}
	aboutFull := "the records as they are stored"
	if s.HasBytes() {
		aboutFull = "with the packets, which tickscope can analyse again"
	}
	// A stored report can claim any kind, which must not become a path.
	name := "bug.json"
	if slices.Contains(record.Kinds(), f.Kind) {
		name = "bug-" + string(f.Kind) + ".json"
	}
	return newSaveDialog("Save a bug report", subject, name,
		form("full", aboutFull, bugreport.JSON, false),
		form("anonymized", "decoded data only; addresses, names and chat replaced", bugreport.JSON, true),
		form("web page", "with timeline, graphs and paths; needs no tickscope", bugreport.HTML, false),
		form("anonymized page", "the same, with addresses, names and chat replaced", bugreport.HTML, true),
		form("Markdown", "the explanation, to paste into an issue", bugreport.Markdown, false),
		form("anonymized text", "the same, with addresses, names and chat replaced", bugreport.Markdown, true),
	)
}

// reportSubject returns the finding to report, or nil, and a sentence that names it.
func reportSubject(s *session.Session) (*record.Finding, string) {
	if f := s.FindingHere(); f != nil {
		return f, fmt.Sprintf("%s at %s in %s, with its explanation.", f.Kind, words.Clock(f.Time), widget.ConnectionLabel(s.Conn.Connection))
	}
	findings := s.Survey.ByConn[s.Conn.Conn]
	if len(findings) == 0 {
		return nil, ""
	}
	f := explain.Nearest(findings, s.Cursor.Time)
	return f, fmt.Sprintf("No finding at %s; the nearest is the %s at %s.", words.Clock(s.Cursor.Time), f.Kind, words.Clock(f.Time))
}

func reportWriter(source *inspect.Capture, options bugreport.Options) writeFunc {
	return func(ctx context.Context, path string) ([]string, error) {
		saved, err := bugreport.Save(ctx, source, path, options)
		if err != nil {
			return nil, err
		}
		return saved.Warnings, nil
	}
}
