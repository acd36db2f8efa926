package cli

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/internal/capture/capturetest"
)

// demoStart is the time of the demo's first frame.
var demoStart = time.Date(2025, 1, 1, 12, 0, 0, 25_354_000, time.UTC)

func demoTimeOfDay(after time.Duration) string {
	return demoStart.Add(after).Local().Format("@15:04:05.999999")
}

func TestNamesAndClockTimesGiveWhatNumbersGive(t *testing.T) {
	report := savedReport(t, demoSample, "--finding", "5")
	stored := savedReport(t, demoSample, "--finding", "5", "--anonymize")
	storedClient := parseLines(t, invoke(t, "export", stored, "--type", "connection").stdout)[0]["client"].(string)
	from, to := demoTimeOfDay(7*time.Second), demoStart.Add(10*time.Second).Format(time.RFC3339Nano)
	for _, test := range []struct{ command, input, named, numbered string }{
		{"export", demoSample, "--conn ash,BIRCH", "--conn 1,2"},
		{"export --type finding,connection", demoSample, "--conn 192.0.2.14:50004", "--conn 4"},
		{"export --type input", demoSample, "--conn c3 --from " + from + " --to " + to, "--conn 3 --from 7s --to 10s"},
		{"export --format pcap", demoSample, "--from " + from, "--from 7s"},
		{"export --format pcap", demoSample, "--conn gum", "--conn 7"},
		{"summary", demoSample, "--conn 192.0.2.11 --to " + to, "--conn 1 --to 10s"},
		{"summary --bandwidth", demoSample, "--conn elm --from " + from, "--conn 5 --from 7s"},
		{"check", demoSample, "--conn elm", "--conn 5"},
		{"smoothing", demoSample, "--conn elm", "--conn 5"},
		{"explain", demoSample, "--conn ash --at " + from, "--conn 1 --at 7s"},
		{"export", report, "--conn birch --to " + to, "--conn 2 --to 10s"},
		{"export", stored, "--conn " + storedClient, "--conn 2"},
	} {
		t.Run(test.command+" "+test.numbered, func(t *testing.T) {
			t.Parallel()
			args := append(strings.Fields(test.command), test.input)
			want := invoke(t, slices.Concat(args, strings.Fields(test.numbered))...)
			got := invoke(t, slices.Concat(args, strings.Fields(test.named))...)
			if got != want || want.status != statusDone || want.stdout == "" {
				t.Errorf("%s gave %.600v\nwant %.600v", test.named, got, want)
			}
		})
	}
}

func TestAWrongNameOrTimeSaysWhatThereIs(t *testing.T) {
	outside := "is outside the capture, which runs from " + demoStart.Local().Format("2006-01-02T15:04:05")
	for args, want := range map[string]string{
		"export --conn asj":                                `(did you mean "ash"?); the capture has c1 "ash" (192.0.2.11:50001), c2 "birch"`,
		"summary --conn 192.0.2.1":                         `fits 7 connections, so choose by number: c1 "ash"`,
		"check --conn ash,9":                               "there is no connection 9",
		"explain --conn c0":                                "numbered from 1",
		"explain --at " + demoTimeOfDay(21*time.Second):    outside,
		"summary --from " + demoTimeOfDay(-time.Hour):      outside,
		"check --to " + demoTimeOfDay(time.Hour):           outside,
		"export --format pcap --from 2024-12-31T12:00:00Z": outside,
		"export --format pcap --from 2025-01-01T12:00:30Z": outside,
		"export --from 2025-01-01T12:00:09Z --to 2s":       "later than --to 2s, in a capture that starts at",
		"summary --from @25:00":                            "or by the clock, such as @14:32:05",
	} {
		got := invoke(t, append(strings.Fields(args), demoSample)...)
		if got.status != statusFailure {
			t.Errorf("%s: status %d", args, got.status)
		}
		capturetest.Mentions(t, got.stderr, want)
	}
	// Whole minutes overhang the capture.
	succeed(t, "summary", demoSample, "--from", "2025-01-01T12:00:00Z", "--to", "2025-01-01T12:01:00Z")
}

func TestAnAnonymizedReportTakesNoTimeByTheClock(t *testing.T) {
	for command, flag := range map[string]string{"explain": "--at", "report": "--at", "summary": "--from"} {
		got := exits(t, statusFailure, command, storedFolder+"anonymized-report.json", flag, "@00:00:01")
		capturetest.Mentions(t, got, "does not say when it was captured")
	}
}
