package view

import (
	"fmt"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/fates"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// connectionFacts puts a connection's record into lines.
func connectionFacts(c *record.Connection) []screen.Line {
	const labelWidth = len("client sent")
	var lines []screen.Line
	add := func(label, text string) {
		lines = append(lines, widget.Labelled(label, labelWidth, screen.Plain.Text(text)))
	}

	add("connection", identityFacts(c))
	for _, dir := range directions {
		add(words.Sender(dir)+" sent", trafficFacts(c.Traffic(dir)))
	}
	if c.RTT != nil {
		add("round trip", figures.RoundTripWithRange(c.RTT))
	}
	if c.Inputs != nil {
		add("inputs", fates.InputsByName(c.Inputs))
	}
	if c.ReplayOff != "" {
		add("replay", figures.ReplayOff(c))
	} else if coverage := figures.ReplayCoverage(c); coverage.Total > 0 {
		add("replay", fmt.Sprintf("checked %d of %d ticks against the server", coverage.Verified, coverage.Total))
	}
	if c.TamperScore != nil {
		add("tamper", figures.TamperScore(c))
	}
	for _, note := range c.Notes {
		lines = append(lines, widget.Labelled("note", labelWidth, screen.Warning.Text(note)))
	}
	return lines
}

func identityFacts(c *record.Connection) string {
	facts := []string{fmt.Sprintf("%s ⇄ %s", c.Client, c.Server), c.Protocol, words.Clock(c.Time) + "-" + words.Clock(c.EndTime)}
	if c.Map != "" {
		facts = append(facts, "map "+c.Map)
	}
	if c.TickRate > 0 {
		facts = append(facts, fmt.Sprintf("%g ticks/s", c.TickRate))
	}
	if c.RolesGuessed {
		facts = append(facts, "client and server guessed from the ports")
	}
	return strings.Join(facts, ", ")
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
		text += fmt.Sprintf(", %s of up to %s", words.Count(t.Gaps, "gap"), words.Seconds(t.LongestGap))
	}
	if trouble := fates.PacketTrouble(t); trouble != "" {
		text += "; " + trouble
	}
	return text
}
