// Package digest sums up a capture in one row, so that many can be ranked.
package digest

import (
	"cmp"
	"slices"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/inspect"
)

// Digest is one capture's row. It keeps little, since there may be thousands.
type Digest struct {
	Source string `json:"source"`
	// Error says why the capture could not be read. Totals is then nil.
	Error string `json:"error,omitzero"`
	// Skipped says which connection or time the capture lacks, of those asked for. Totals is then nil.
	Skipped string `json:"skipped,omitzero"`
	*Totals
	// Notes are the warnings that reading it gave.
	Notes []string `json:"notes,omitzero"`
}

// Totals are the figures of a capture that was read.
type Totals struct {
	Start time.Time `json:"start,omitzero"`
	// Duration runs from the first connection's start to the last one's end, in seconds.
	Duration    float64 `json:"duration"`
	Connections int     `json:"connections"`
	Flows       int     `json:"unrecognised_flows"`
	Packets     int64   `json:"packets"`
	// Errors and Warnings are nil if nothing was found because no game could be read.
	Errors   *int        `json:"errors,omitzero"`
	Warnings *int        `json:"warnings,omitzero"`
	Kinds    []KindCount `json:"kinds,omitzero"`
	// Unchecked lists the kinds of finding that cannot be ruled out.
	Unchecked []record.Kind `json:"unchecked,omitzero"`

	// These are of the connection on which each is highest.
	Loss     *Peak `json:"loss_percent,omitzero"`
	RTT      *Peak `json:"rtt_p95_ms,omitzero"`
	KbitUp   *Peak `json:"c2s_kbit_per_s,omitzero"`
	KbitDown *Peak `json:"s2c_kbit_per_s,omitzero"`

	// Worst is the most pressing finding, and Player the one whom it is about.
	Worst  *record.Finding `json:"worst_finding,omitzero"`
	Player string          `json:"worst_player,omitzero"`
}

// KindCount is the number of findings of one kind.
type KindCount struct {
	Kind  record.Kind `json:"kind"`
	Count int         `json:"count"`
}

// Peak is the highest value of a figure.
type Peak struct {
	Value float64 `json:"value"`
	Conn  int     `json:"conn"`
	// Mark is that of [figures.Figure.Mark].
	Mark string `json:"mark,omitzero"`
}

// Of sums up a sorted summary.
func Of(capture *record.Capture, summary *inspect.Summary) *Totals {
	games := inspect.Recognised(summary.Connections)
	all := summary.LeftOut
	for _, c := range summary.Connections {
		all.Add(c)
	}
	t := &Totals{
		Start: capture.Start, Connections: all.Games, Flows: all.Flows - all.Games, Packets: all.Packets,
		Unchecked: figures.Unchecked(games...),
	}
	for _, c := range summary.Connections {
		t.Duration = max(t.Duration, all.EndTime-c.Time)
	}
	if len(summary.Findings) > 0 || slices.ContainsFunc(games, figures.Readable) {
		t.addFindings(summary)
	}
	for _, c := range figures.Players(summary.Connections) {
		t.addPeaks(c)
	}
	return t
}

func (t *Totals) addFindings(summary *inspect.Summary) {
	errors, warnings := figures.CountSeverities(summary.Findings)
	t.Errors = &errors
	t.Warnings = &warnings
	for _, f := range summary.Findings {
		i := slices.IndexFunc(t.Kinds, func(k KindCount) bool { return k.Kind == f.Kind })
		if i < 0 {
			i = len(t.Kinds)
			t.Kinds = append(t.Kinds, KindCount{Kind: f.Kind})
		}
		t.Kinds[i].Count++
	}
	if len(summary.Findings) == 0 {
		return
	}
	t.Worst = summary.Findings[0]
	if c := summary.Connection(t.Worst.Conn); c != nil {
		t.Player = c.Player
	}
}

func (t *Totals) addPeaks(c *record.Connection) {
	t.Loss = t.Loss.raised(c, "c2s.loss_percent", c.C2S.LossPercent)
	t.Loss = t.Loss.raised(c, "s2c.loss_percent", c.S2C.LossPercent)
	if c.RTT != nil && c.RTT.P95 > 0 {
		t.RTT = t.RTT.raised(c, "rtt.p95_ms", &c.RTT.P95)
	}
	if c.C2S.KbitPerSecond > 0 {
		t.KbitUp = t.KbitUp.raised(c, "c2s.kbit_per_s", &c.C2S.KbitPerSecond)
	}
	if c.S2C.KbitPerSecond > 0 {
		t.KbitDown = t.KbitDown.raised(c, "s2c.kbit_per_s", &c.S2C.KbitPerSecond)
	}
}

// raised returns the higher of a peak, which may be nil, and a connection's figure.
func (p *Peak) raised(c *record.Connection, name string, stated *float64) *Peak {
	figure := figures.Of(c, name, stated)
	if !figure.Known || (p != nil && p.Value >= figure.Value) {
		return p
	}
	return &Peak{Value: figure.Value, Conn: c.Conn, Mark: figure.Mark()}
}

func (p *Peak) orZero() float64 { return cmp.Or(p, &Peak{}).Value }

// Compare puts the worst first: by errors, warnings, loss and round trip. Captures
// with no readable game come after those, and the unreadable ones last.
func Compare(a, b Digest) int {
	return cmp.Or(slices.Compare(b.badness(), a.badness()), cmp.Compare(a.Source, b.Source))
}

func (d Digest) badness() []float64 {
	if d.Totals == nil {
		return nil
	}
	count := func(n *int) float64 {
		if n == nil {
			return -1
		}
		return float64(*n)
	}
	return []float64{count(d.Errors), count(d.Warnings), d.Loss.orZero(), d.RTT.orZero()}
}
