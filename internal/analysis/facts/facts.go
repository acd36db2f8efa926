// Package facts puts a connection's record into a few labelled lines.
package facts

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/fates"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/text/words"
)

// The labels of the facts that limit the others.
const (
	// Note says what could not be read, and what to do about it.
	Note = "note"
	// Coverage says what was not checked.
	Coverage = "coverage"
)

// Fact is one line. Its text can hold anything from the capture.
type Fact struct{ Label, Text string }

var directions = []decode.Direction{decode.ClientToServer, decode.ServerToClient}

// Of returns what is known of a connection.
func Of(c *record.Connection) (lines []Fact) {
	add := func(label, text string) { lines = append(lines, Fact{label, text}) }

	add("connection", identityFacts(c))
	for _, dir := range directions {
		add(words.Sender(dir)+" sent", trafficFacts(c.Traffic(dir)))
	}
	if c.Protocol != record.UnknownProtocol {
		add("loss", fmt.Sprintf("up: %s, down: %s", cmp.Or(figures.Loss(&c.C2S), "-"), cmp.Or(figures.Loss(&c.S2C), "-")))
	}
	for _, dir := range directions {
		if facts := figures.PathFacts(c.Traffic(dir)); facts != "" {
			add("to "+words.Receiver(dir), facts)
		}
	}
	if c.HasInferredSequence() {
		add("inferred", fmt.Sprintf("up / down: loss %s, reordered %s", figures.LossUpAndDown(c), figures.InferredReordering(c)))
	}
	if c.RTT != nil {
		add("round trip", roundTripFacts(c.RTT)+inferredMark(c))
	}
	if c.Inputs != nil {
		add("inputs", fates.InputsByName(c.Inputs))
	}
	if c.ReplayOff != "" {
		add("replay", figures.ReplayOff(c))
	} else if coverage := figures.ReplayCoverage(c); coverage.Total > 0 {
		add("replay", coverage.String())
	}
	if c.TamperScore != nil {
		add("tamper", "the score reached "+figures.TamperScore(c))
	}
	if c.SameAs != 0 {
		add("same as", fmt.Sprintf("c%d: the same traffic, seen again as on the other side of a NAT", c.SameAs))
	}
	for _, note := range c.Notes {
		add(Note, note)
	}
	if c.Protocol == record.UnknownProtocol {
		return lines
	}
	for _, shortfall := range figures.Shortfalls(c) {
		add(Coverage, shortfall.String())
	}
	return lines
}

func inferredMark(c *record.Connection) string {
	if c.HasInferredSequence() {
		return " (inferred)"
	}
	return ""
}

func roundTripFacts(rtt *record.RoundTrip) string {
	facts := []string{figures.RoundTrip(rtt)}
	if p95 := figures.RoundTripP95(rtt); p95 != "" {
		facts = append(facts, "p95 "+p95)
	}
	facts = append(facts, "range "+figures.RoundTripRange(rtt, rtt.Min, rtt.Max))
	if rtt.Resolution > 0 {
		facts = append(facts, fmt.Sprintf("timestamps in steps of %.0f ms", rtt.Resolution))
	}
	return strings.Join(facts, ", ")
}

func identityFacts(c *record.Connection) string {
	facts := []string{fmt.Sprintf("%s ⇄ %s", c.Client, c.Server), figures.Stack(c), words.Clock(c.Time) + "-" + words.Clock(c.EndTime)}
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
	text := words.Count(t.Packets, "packet")
	if t.Rate > 0 {
		text += fmt.Sprintf(", %g/s", t.Rate)
	}
	text += fmt.Sprintf(", %s B of payload", words.Range(int64(t.Sizes.Min), int64(t.Sizes.Max)))
	if rate := figures.Kbit(t); rate != "" {
		text += ", " + rate + " kbit/s"
	}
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
