package dialog

import (
	"context"
	"fmt"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/explain"
	"github.com/tickscope/tickscope/internal/export/bugreport"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// NewReportDialog saves the finding at the cursor, or else the connection's nearest.
func NewReportDialog(s *session.Session) Dialog {
	f := s.FindingHere()
	elsewhere := f == nil
	if elsewhere {
		findings := s.Survey.ByConn[s.Conn.Conn]
		if len(findings) == 0 {
			s.Say("A report needs a finding, and this connection has none; %s saves its packets.", keymap.SavePackets.Key())
			return nil
		}
		f = explain.Nearest(findings, s.Cursor.Time)
	}
	write := func(anonymize bool) func(context.Context, string) ([]string, error) {
		return func(ctx context.Context, path string) ([]string, error) {
			saved, err := bugreport.Save(ctx, s.Capture, path, bugreport.Options{Finding: f, Anonymize: anonymize})
			if err != nil {
				return nil, err
			}
			// The dialog has given that one already.
			return slices.DeleteFunc(saved.Warnings, func(warning string) bool { return warning == bugreport.RawWarning }), nil
		}
	}
	full := saveForm{name: "full", about: "with the packets, which tickscope can analyse again", sensitive: true, write: write(false)}
	if !s.HasBytes() {
		full.about, full.sensitive = "the records as they are stored", false
	}
	subject := fmt.Sprintf("%s at %s in %s, with its explanation.", f.Kind, words.Clock(f.Time), widget.ConnectionLabel(s.Conn.Connection))
	if elsewhere {
		subject = fmt.Sprintf("No finding at %s; the nearest is the %s at %s.", words.Clock(s.Cursor.Time), f.Kind, words.Clock(f.Time))
	}
	// A stored report can claim any kind, which must not become a path.
	name := widget.Choose(slices.Contains(record.Kinds(), f.Kind), "bug-"+string(f.Kind)+".json", "bug.json")
	return newSaveDialog("Save a bug report", subject, name, [2]saveForm{
		full, {name: "anonymized", about: "decoded data only; addresses, names and chat replaced", write: write(true)},
	})
}
