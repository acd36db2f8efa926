package view

import (
	"fmt"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// factLabels is the width of the longest label.
const factLabels = 11

// connectionFacts puts a connection's record into lines.
func connectionFacts(c *record.Connection) []screen.Line {
	var lines []screen.Line
	add := func(label, text string) {
		lines = append(lines, widget.Labelled(label, factLabels, screen.Plain.Text(text)))
	}

	about := []string{fmt.Sprintf("%s ⇄ %s", c.Client, c.Server), c.Protocol, words.Clock(c.Time) + "-" + words.Clock(c.EndTime)}
	if c.Map != "" {
		about = append(about, "map "+c.Map)
	}
	if c.TickRate > 0 {
		about = append(about, fmt.Sprintf("%g ticks/s", c.TickRate))
	}
	if c.RolesGuessed {
		about = append(about, "client and server guessed from the ports")
	}
	add("connection", strings.Join(about, ", "))
	for _, dir := range directions() {
		add(words.Sender(dir)+" sent", trafficFacts(c.Traffic(dir)))
	}
	if rtt := c.RTT; rtt != nil {
		add("round trip", fmt.Sprintf("%.1f ms, from %.1f to %.1f, jitter %.1f", rtt.Mean, rtt.Min, rtt.Max, rtt.Jitter))
	}
	if in := c.Inputs; in != nil {
		add("inputs", counted(
			count{in.Delivered, "delivered"}, count{in.Recovered, "recovered"}, count{in.Arrived, "arrived"},
			count{in.Lost, "lost"}, count{in.Unknown, "unknown"}))
	}
	if c.ReplayOff != "" {
		add("replay", widget.Choose(figures.ReplayUnavailable(c), "unavailable: ", "stopped: ")+c.ReplayOff)
	} else if total := c.VerifiedTicks + c.UnverifiedTicks; total > 0 {
		add("replay", fmt.Sprintf("checked %d of %d ticks against the server", c.VerifiedTicks, total))
	}
	if c.TamperScore != nil {
		add("tamper", fmt.Sprintf("the score reached %.1f; the threshold is %d", *c.TamperScore, record.TamperThreshold))
	}
	for _, note := range c.Notes {
		lines = append(lines, widget.Labelled("note", factLabels, screen.Warning.Text(note)))
	}
	return lines
}

func directions() [2]decode.Direction {
	return [2]decode.Direction{decode.ClientToServer, decode.ServerToClient}
}

func trafficFacts(t *record.Traffic) string {
	if t.Sizes == nil {
		return "nothing"
	}
	text := fmt.Sprintf("%s, %g/s, %s B", words.Count(t.Packets, "packet"), t.Rate, words.Range(int64(t.Sizes.Min), int64(t.Sizes.Max)))
	if t.LikelyTickRate > 0 {
		text += fmt.Sprintf(", likely %g ticks/s", t.LikelyTickRate)
	}
	if t.Gaps > 0 {
		text += fmt.Sprintf(", %s of up to %s", words.Count(t.Gaps, "gap"), words.Duration(session.Duration(t.LongestGap)))
	}
	lost := figures.DirectionLoss(t).Lost
	if trouble := counted(count{lost, "lost"}, count{t.Reordered, "reordered"}, count{t.Duplicates, "seen twice"},
		count{t.Malformed, "malformed"}, count{t.Truncated, "truncated"}); trouble != "" {
		text += "; " + trouble
	}
	return text
}

type count struct {
	n    int64
	what string
}

// counted lists the counts that are not zero.
func counted(counts ...count) string {
	var parts []string
	for _, c := range counts {
		if c.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", c.n, c.what))
		}
	}
	return strings.Join(parts, ", ")
}
