// Package page shows one finding to a reader who has no tickscope: as a web page
// that loads nothing, or as Markdown for an issue.
//
// It sees nothing but a [Report], so whatever was anonymized there stays so. Every
// list and every text is bounded, and with them the size of the file.
package page

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/explain"
	"github.com/tickscope/tickscope/internal/analysis/floorplan"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

// The most characters of a name, and of a sentence.
const maxName, maxSentence = 80, 800

// Report is all that a page shows.
type Report struct {
	Capture *record.Capture
	Finding *record.Finding
	// Causes led to the finding, the first cause first, and Effects followed from it.
	Causes, Effects []*record.Finding
	// Others are further findings of the same time.
	Others      []*record.Finding
	Explanation *explain.Explanation
	// Connections include the finding's own, whose protocol has the Traits.
	Connections []*record.Connection
	Traits      decode.Traits
	// Records are those of the finding's connection during Times; see [Slim].
	Records []record.Record
	Times   inspect.TimeRange
	// Series cover more of that connection, in order of time.
	Series []*record.Series
	// Floor is nil unless the arena is known.
	Floor *floorplan.Plan

	Anonymized, Decrypted bool
	// Unsettled says that the trouble was still going on.
	Unsettled bool
}

func (r *Report) chain() []*record.Finding {
	return slices.Concat(r.Causes, []*record.Finding{r.Finding}, r.Effects)
}

// shortChain returns the finding with the causes and effects nearest to it, and how many it leaves out.
func (r *Report) shortChain() (chain []*record.Finding, leftOut int) {
	const mostEach = 4
	causes := r.Causes[max(0, len(r.Causes)-mostEach):]
	effects := r.Effects[:min(len(r.Effects), mostEach)]
	chain = slices.Concat(causes, []*record.Finding{r.Finding}, effects)
	return chain, len(r.chain()) - len(chain)
}

func (r *Report) connection() *record.Connection {
	i := slices.IndexFunc(r.Connections, func(c *record.Connection) bool { return c.Conn == r.Finding.Conn })
	return r.Connections[i]
}

// title returns the like of "input_lost on connection 1 at 0:06.92".
func (r *Report) title() string {
	return fmt.Sprintf("%s on connection %d at %s", name(r.Finding.Kind), r.Finding.Conn, words.Clock(r.Finding.Time))
}

// wallClock returns when the finding began, or "" if the capture's date is not known.
func (r *Report) wallClock() string {
	if r.Capture.Start.Unix() <= 0 {
		return ""
	}
	return r.Capture.Start.Add(seconds(r.Finding.Time)).UTC().Format("2006-01-02 15:04:05 UTC")
}

// notices are what the reader must know about the report itself.
func (r *Report) notices() (notices []string) {
	if r.Unsettled {
		notices = append(notices, "This was saved before the trouble had settled. Its end, its counts and the numbers of its findings are provisional.")
	}
	if r.Anonymized {
		notices = append(notices, "Addresses, names and chat have been replaced by stand-ins.")
	}
	if r.Decrypted {
		notices = append(notices, "The game is encrypted, and this shows what was decrypted.")
	}
	return notices
}

// name and sentence take any text, since all of a stored report is untrusted.
func name[S ~string](text S) string { return words.Clip(words.Printable(string(text)), maxName) }

func sentence(text string) string { return words.Clip(words.Printable(text), maxSentence) }

// lasting returns the like of "0:06.92-0:07.94", or one time if both look the same.
func lasting(f *record.Finding) string {
	from, to := words.Clock(f.Time), words.Clock(max(f.Time, f.EndTime))
	if from == to {
		return from
	}
	return from + "-" + to
}

func severityOf(f *record.Finding) record.Severity {
	if f.Severity.Weight() == 0 {
		return cmp.Or(f.Kind.Severity(), record.SeverityInfo)
	}
	return f.Severity
}
