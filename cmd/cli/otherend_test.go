package cli

import (
	"encoding/json"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/corpustest"
)

func TestBothEndsOfRealGames(t *testing.T) {
	type way struct {
		Lost  *int64
		Delay float64 `json:"mean_delay_ms"`
	}
	var games []struct {
		Name     string
		C2S, S2C way
	}
	if err := json.Unmarshal(contentOf(t, corpustest.Path(t, "wild/truth.json")), &games); err != nil {
		t.Fatal(err)
	}
	for _, game := range games {
		if game.C2S.Lost == nil {
			continue
		}
		atClient, atServer := corpustest.Path(t, "wild/"+game.Name+".client.pcap"), corpustest.Path(t, "wild/"+game.Name+".server.pcap")
		for _, files := range [][2]string{{atClient, atServer}, {atServer, atClient}} {
			c := verdictsOn(t, files[0], "--other-end", files[1]).connections[0]
			up, down := c.C2S.Path, c.S2C.Path
			lossError := max(math.Abs(float64(up.Lost-*game.C2S.Lost)), math.Abs(float64(down.Lost-*game.S2C.Lost)))
			delayError := math.Abs(up.Delay.Mean + down.Delay.Mean - game.C2S.Delay - game.S2C.Delay)
			if lossError > 1 || delayError > 2 {
				t.Errorf("%s: loss is off by %g and delay by %.1f ms", files[0], lossError, delayError)
			}
		}
	}
}

// bothEnds returns the captures of one game at the client and at the server.
func bothEnds(t *testing.T, flags ...string) (atClient, atServer string) {
	t.Helper()
	atClient, atServer = filepath.Join(t.TempDir(), "client.pcapng"), filepath.Join(t.TempDir(), "server.pcapng")
	for tap, path := range map[string]string{"client": atClient, "server": atServer} {
		succeed(t, append([]string{"generate", "--clients", "1", "--duration", "12s", "--tap", tap, "-o", path}, flags...)...)
	}
	return atClient, atServer
}

func TestTheOtherEndSettlesWhatAcksLeaveOpen(t *testing.T) {
	// The outage outruns the ack bits.
	atClient, atServer := bothEnds(t, "--outage", "4s+3s")
	open := func(c *record.Connection) int64 {
		return c.C2S.Fates.Missing + c.C2S.Fates.Unknown + c.S2C.Fates.Missing + c.S2C.Fates.Unknown
	}
	for _, files := range [][2]string{{atClient, atServer}, {atServer, atClient}} {
		alone := verdictsOn(t, files[0]).connections[0]
		got := verdictsOn(t, files[0], "--other-end", files[1])
		c := got.connections[0]
		if open(c) > 4 || open(c) >= open(alone) || c.C2S.Path.Lost != 90 || c.S2C.Path.Lost != 90 {
			t.Errorf("%d fates are open, and %d without the other end; %+v %+v", open(c), open(alone), c.C2S.Path, c.S2C.Path)
		}
		for _, f := range got.findings {
			if f.Inferred || f.Kind == record.KindDesync {
				t.Errorf("%s: %s", f.Kind, f.Message)
			}
		}
	}
}

func TestABugReportKeepsWhatTheOtherEndShowed(t *testing.T) {
	atClient, atServer := bothEnds(t, "--outage", "4s+3s")
	report := filepath.Join(t.TempDir(), "bug.json")
	invoke(t, "report", atServer, "--other-end", atClient, "-o", report)
	if packets := succeed(t, "export", report, "--type", "packet"); !strings.Contains(packets, `"other_frame"`) {
		t.Error("no packet has its frame at the other end")
	}
}

func TestMistakesWithTwoEndsAreNamed(t *testing.T) {
	atClient, atServer := bothEnds(t)
	whole := contentOf(t, atServer)
	copied, cut := scratchFile(t, "copy.pcapng", whole), scratchFile(t, "cut.pcapng", whole[:len(whole)/3|1])
	if summary := invoke(t, "summary", atClient, "--other-end", cut).stdout; !strings.Contains(summary, "It covers only 0:00.") {
		t.Errorf("the summary does not say how much was matched:\n%s", summary)
	}
	for want, args := range map[string][]string{
		"give the second as --other-end": {atClient, atServer},
		"share no traffic":               {atClient, "--other-end", quakeSample},
		"--same-clock needs --other-end": {atClient, "--same-clock"},
		"seems to be a copy":             {atServer, "--other-end", copied},
		"cut.pcapng is cut short":        {atClient, "--other-end", cut},
		"that is a folder":               {atClient, "--other-end", t.TempDir()},
		"does not exist":                 {atClient, "--other-end", "absent.pcap"},
		"that is the capture itself":     {atClient, "--other-end", atClient},
	} {
		if got := invoke(t, append([]string{"summary"}, args...)...); !strings.Contains(strings.ToLower(got.stderr), want) {
			t.Errorf("%v gives %q, want %q", args, got.stderr, want)
		}
	}
}
