package cli

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/internal/capture/capturetest"
)

func TestABudgetPassesOnlyWhatTheCaptureProves(t *testing.T) {
	const unknownGame = "../../examples/kart/kart.pcap"
	datagrams := readDatagrams(t, unknownGame)
	for _, test := range []struct {
		file, budget string
		flags        []string
		status       int
		want         string
	}{
		{outageSample, "s2c.kbit_per_s < 64", nil, statusFound, "holds on 2 connections"},
		{outageSample, "s2c.kbit_per_s < 64", []string{"--fail-on", "none"}, statusDone, "at worst, on conn 1, s2c.kbit_per_s is 31.3"},
		{outageSample, "s2c.kbit_per_s < 30", []string{"--fail-on", "none"}, statusFound, `conn 1 (192.0.2.11:50001, "ash"): s2c.kbit_per_s is 31.3`},
		{outageSample, "c2s.loss_percent < 1", []string{"--conn", "2"}, statusDone, "holds on 1 connection"},
		{outageSample, "c2s.loss_percent < 1", []string{"--to", "5s"}, statusDone, "holds on 2 connections"},
		{outageSample, "c2s.loss_percent < 1", []string{"--from", "1h"}, statusFailure, "nothing was checked"},
		{outageSample, "c2s.gaps == 0", []string{"--to", "5s"}, statusFailure, "only for a whole connection"},
		{outageSample, "s2c.kbits < 64", nil, statusFailure, "kbit_per_s"},
		{quakeSample, "c2s.loss_percent < 5", nil, statusFound, "c2s.loss_percent is ≥7.251"},
		{quakeSample, "c2s.loss_percent < 50", nil, statusFailure, "cannot be checked"},
		{quakeSample, "desync_ticks == 0", nil, statusFailure, "desync_ticks is not known"},
		{quakeSample, "unverified_ticks == 0", nil, statusFailure, "unverified_ticks is not known"},
		{quakeSample, "c2s.fates.uncaptured == 0", nil, statusFailure, "uncaptured is not known"},
		{quakeSample, "c2s.fates.delivered > 100000", nil, statusFailure, "cannot be checked"},
		{quakeSample, "!(tamper_score > 1)", nil, statusFailure, "tamper_score is not known"},
		{unknownGame, "s2c.kbit_per_s < 1000", nil, statusDone, "which only budgets can check"},
		{unknownGame, "errors == 0", nil, statusFailure, "errors is not known"},
		{unknownGame, "s2c.kbit_per_s < 1000", []string{"--protocol", "quake3"}, statusFailure, "no game traffic"},
		{captureOf(t, datagrams[:6]), "packets < 1000", nil, statusFailure, "no game traffic"},
		{captureOf(t, nil), "packets < 1000", []string{"--fail-on", "none"}, statusFailure, "no game traffic"},
	} {
		args := append([]string{"check", test.file, "--budget", test.budget}, test.flags...)
		capturetest.Mentions(t, exits(t, test.status, args...), test.want)
	}
	capturetest.Mentions(t, exits(t, statusFailure, "check", outageSample, "--fail-on", "none"), "needs a --budget")
	capturetest.Mentions(t, exits(t, statusFailure, "check", outageSample, "--format", "tap"), "text, json, junit")
}

func TestEveryFormatOfCheckGivesTheSameVerdict(t *testing.T) {
	for _, test := range []struct {
		budget, verdict          string
		status, failures, errors int
	}{
		{"s2c.kbit_per_s < 1000", "passed", statusDone, 0, 0},
		{`s2c.kbit_per_s < 1 || player == "]]><a>&"`, "failed", statusFound, 1, 0},
		{"c2s.loss_percent < 50", "unknown", statusFailure, 0, 2},
	} {
		asJSON := invoke(t, "check", quakeSample, "--budget", test.budget, "--format", "json")
		if got := parseLines(t, asJSON.stdout)[0]; asJSON.status != test.status || got["verdict"] != test.verdict || got["schema"] != 1.0 {
			t.Errorf("%s: status %d\n%s", test.budget, asJSON.status, asJSON.stdout)
		}
		asJUnit := invoke(t, "check", quakeSample, "--budget", test.budget, "--format", "junit")
		var suites struct {
			Failures int `xml:"failures,attr"`
			Errors   int `xml:"errors,attr"`
		}
		err := xml.NewDecoder(strings.NewReader(asJUnit.stdout)).Decode(&suites)
		if err != nil || asJUnit.status != test.status || suites.Failures != test.failures || suites.Errors != test.errors {
			t.Errorf("%s: status %d, %v\n%s", test.budget, asJUnit.status, err, asJUnit.stdout)
		}
	}
}

func TestTheJSONOfABudgetHasTheConnectionTheFigureAndTheLimit(t *testing.T) {
	text := exits(t, statusFound, "check", quakeSample, "--budget", "c2s.loss_percent < 5", "--format", "json")
	capturetest.Mentions(t, text, `"limit":5,"verdict":"failed","connections":[{"conn":1,`, `"name":"c2s.loss_percent","value":7.251,"least":7.251,"doubt":`)
}
