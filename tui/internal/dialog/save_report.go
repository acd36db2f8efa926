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
	full := saveForm{name: "full", about: "the records as they are stored", write: reportWriter(s.Capture, bugreport.Options{Finding: f})}
	if s.HasBytes() {
		full.about = "with the packets, which tickscope can analyse again"
		full.caution = rawBytesWarning
	}
	anonymized := saveForm{
		name:  "anonymized",
		about: "decoded data only; addresses, names and chat replaced",
		write: reportWriter(s.Capture, bugreport.Options{Finding: f, Anonymize: true}),
	}
	// A stored report can claim any kind, which must not become a path.
	name := "bug.json"
	if slices.Contains(record.Kinds(), f.Kind) {
		name = "bug-" + string(f.Kind) + ".json"
	}
	return newSaveDialog("Save a bug report", subject, name, full, anonymized)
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
