package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture/capturetest"
)

const birchAddress = "192.0.2.12:50002"

// findingsOf lists a client's findings, and those about the capture's clock, which any client may carry.
func (v verdicts) findingsOf(client string) (found []string) {
	for _, f := range v.findings {
		if f.Kind == record.KindCaptureClock {
			found = append(found, string(f.Kind))
		} else if f.Client.String() == client {
			found = append(found, fmt.Sprint(f.Kind, " in frame ", f.Frame))
		}
	}
	slices.Sort(found)
	return found
}

func TestAHostReadAloneHasTheFindingsOfTheWholeCapture(t *testing.T) {
	clean := readDatagrams(t, demoSample)
	middle := slices.IndexFunc(clean, func(d decode.Datagram) bool { return d.Elapsed > 12*time.Second })
	paused := capturetest.Shift(clean, middle, len(clean)-1, 3*time.Second)
	// Birch's two ends stand still for 3 s, while the other players go on.
	var quiet []decode.Datagram
	for i, d := range clean {
		if d.Src.String() == birchAddress || d.Dst.String() == birchAddress {
			d = paused[i]
		}
		quiet = append(quiet, d)
	}
	slices.SortStableFunc(quiet, func(a, b decode.Datagram) int { return a.Time.Compare(b.Time) })
	hole := slices.DeleteFunc(slices.Clone(clean), func(d decode.Datagram) bool {
		return d.Elapsed > 12*time.Second && d.Elapsed < 14*time.Second
	})

	for name, test := range map[string]struct {
		datagrams []decode.Datagram
		ofCapture record.Kind
	}{
		"a quiet stretch":     {quiet, ""},
		"a hole":              {hole, record.KindCaptureGap},
		"a leap of the clock": {paused, record.KindCaptureClock},
	} {
		path := captureOf(t, test.datagrams)
		alone := verdictsOn(t, path, "--host", birchAddress)
		hasFirstID := slices.ContainsFunc(alone.findings, func(f *record.Finding) bool { return f.ID == 1 })
		if len(alone.connections) != 1 || alone.connections[0].Conn != 1 || !hasFirstID {
			t.Errorf("%s: not numbered afresh: %+v", name, alone)
		}
		got := alone.findingsOf(birchAddress)
		if want := verdictsOn(t, path).findingsOf(birchAddress); !slices.Equal(got, want) {
			t.Errorf("%s: found %q, but the whole capture gives %q", name, got, want)
		}
		for _, kind := range []record.Kind{record.KindCaptureGap, record.KindCaptureClock} {
			found := slices.ContainsFunc(alone.findings, func(f *record.Finding) bool { return f.Kind == kind })
			if found != (kind == test.ofCapture) {
				t.Errorf("%s: found %q", name, got)
			}
		}
	}
}

func TestHostsAndPortsChooseTraffic(t *testing.T) {
	for flags, want := range map[string]string{
		"--port 50002":                           "birch",
		"--port 50001,50003":                     "ash cedar",
		"--host 192.0.2.11 --host 192.0.2.17":    "ash gum",
		"--host 192.0.2.16/31":                   "fir gum",
		"--host ::ffff:192.0.2.15":               "elm",
		"--host 192.0.2.1:27500 --port 50004,99": "dogwood",
	} {
		var players []string
		for _, c := range verdictsOn(t, append(strings.Fields(flags), demoSample)...).connections {
			players = append(players, c.Player)
		}
		if got := strings.Join(players, " "); got != want {
			t.Errorf("%s chose %q, want %q", flags, got, want)
		}
	}
	for flags, want := range map[string]string{
		"--host 192.0.2.11 --port 50002": "has no UDP traffic of host 192.0.2.11 and port 50002; it has traffic between\n  192.0.2.11:50001 and",
		"--host game.example":            "names are not looked up",
		"--port 70000":                   "from 1 to 65535",
	} {
		capturetest.Mentions(t, exits(t, statusFailure, append(strings.Fields(flags), "summary", demoSample)...), want)
	}
}

func TestAHostKeepsItsMatchesWithTheOtherEnd(t *testing.T) {
	atClient, atServer := bothEnds(t, "--clients", "2", "--duration", "5s", "--loss", "5%")
	whole := verdictsOn(t, atServer, "--other-end", atClient).connections
	for _, want := range whole {
		got := verdictsOn(t, atServer, "--other-end", atClient, "--host", want.Client.String()).connections[0]
		if fmt.Sprint(got.C2S.Fates, got.S2C.Fates) != fmt.Sprint(want.C2S.Fates, want.S2C.Fates) {
			t.Errorf("%v: got %+v, want %+v", want.Client, got, want)
		}
	}
}

func TestFivePacketsGetNoRate(t *testing.T) {
	var five []decode.Datagram
	for _, d := range readDatagrams(t, demoSample) {
		if d.Src.String() == birchAddress && len(five) < 5 {
			five = append(five, d)
		}
	}
	few := captureOf(t, five)
	for _, args := range [][]string{
		{"summary", few, "--bandwidth"},
		{"summary", few, "--bandwidth", "--json"},
		{"summary", demoSample, "--conn", "2", "--from", "5s", "--to", "5.15s", "--bandwidth"},
	} {
		got := succeed(t, args...)
		for _, rate := range []string{"kbit/s", "packets/s", `"kbit_per_s"`, `"rate"`} {
			if strings.Contains(got, rate) {
				t.Errorf("%q gives %s:\n%s", args, rate, got)
			}
		}
	}
	got := exits(t, statusFailure, "check", few, "--budget", "c2s.kbit_per_s < 64")
	capturetest.Mentions(t, got, "too few packets to give a rate")
}
