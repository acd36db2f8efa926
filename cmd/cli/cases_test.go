package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/corpustest"
)

// verdictsOn runs export, and returns the connections and the findings.
func verdictsOn(t *testing.T, args ...string) (v verdicts) {
	t.Helper()
	for line := range strings.Lines(succeed(t, append([]string{"export", "--type", "connection,finding"}, args...)...)) {
		var c record.Connection
		var f record.Finding
		var err error
		if strings.HasPrefix(line, `{"type":"connection"`) {
			err = json.Unmarshal([]byte(line), &c)
			v.connections = append(v.connections, &c)
		} else {
			err = json.Unmarshal([]byte(line), &f)
			v.findings = append(v.findings, &f)
		}
		if err != nil {
			t.Fatalf("%v in %s", err, line)
		}
	}
	return v
}

// story lists the distinct findings as "kind dir", with "< cause dir" where there is one.
func (v verdicts) story() []string {
	name := func(f *record.Finding) string {
		if f.Dir == nil {
			return string(f.Kind)
		}
		return fmt.Sprint(f.Kind, " ", f.Dir)
	}
	var story []string
	for _, f := range v.findings {
		line := name(f)
		if i := slices.IndexFunc(v.findings, func(cause *record.Finding) bool { return cause.ID == f.Cause }); i >= 0 {
			line += " < " + name(v.findings[i])
		}
		story = append(story, line)
	}
	slices.Sort(story)
	return slices.Compact(story)
}

func TestRecordingsWithOrdinaryFaults(t *testing.T) {
	const gaps = "capture_gap c2s, capture_gap s2c"
	for _, row := range []struct {
		file        string
		connections int
		story       string
	}{
		{"cases/coalesced.pcap.gz", 2, ""},
		{"cases/stun-keepalives.pcap.gz", 2, ""},
		{"cases/enet-stun-first.pcap", 1, ""},
		{"cases/enet-throttle-no-loss.pcap", 1, ""},
		{"cases/both-legs-of-a-nat.pcap.gz", 4, ""},
		{"cases/enet-hole.pcap", 3, gaps + ", packet_loss c2s"},
		{"cases/hole.pcap.gz", 2, "baseline_missing s2c < capture_gap s2c, " + gaps},
		{"cases/clock-steps-back.pcap.gz", 2, "capture_clock"},
		{"cases/one-frame-ahead.pcap.gz", 2, "capture_clock"},
		{"cases/stamps-of-1s.pcap.gz", 2, "capture_clock"},
		{"wild/cube2.client.pcap", 1, "event_stalled c2s < packet_loss s2c, packet_loss s2c"},
		{"wild/cube2.server.pcap", 1, "packet_loss c2s, packet_loss s2c"},
		{"engines/godot4/godot4.pcap", 2, "event_stalled c2s < packet_loss s2c, packet_loss c2s, packet_loss s2c"},
	} {
		got := verdictsOn(t, corpustest.Path(t, row.file))
		if story := strings.Join(got.story(), ", "); story != row.story || len(got.connections) != row.connections {
			t.Errorf("%s has %d connections and %q, want %d and %q", row.file, len(got.connections), story, row.connections, row.story)
		}
	}
}

func TestRecordingsThatAreReadInFull(t *testing.T) {
	for file, want := range map[string]string{
		"q3-download-ioq3.pcap":          "quake3 to port 27960, 60 packets",
		"enet-csharp.pcap":               "enet to port 27600, 360 packets",
		"enet-csharp-crc64.pcap":         "enet to port 27600, 361 packets",
		"enet-zpl-more-peers.pcap":       "enet to port 27600, 60 packets",
		"unknown-flow-seen-3-times.pcap": "enet to port 27600, 100 packets",
		"sll-long-address.pcap":          "unknown to port 7777, 1 packets",
		"tzsp-mikrotik.pcap":             "unknown to port 7777, 1 packets",
		"pktmon-wifi-as-ethernet.pcap":   "unknown to port 7777, 2 packets",
	} {
		v := verdictsOn(t, corpustest.Path(t, "cases/"+file))
		var got []string
		for _, c := range v.connections {
			got = append(got, fmt.Sprintf("%s to port %d, %d packets", c.Protocol, c.Server.Port(), c.Packets))
		}
		if !slices.Equal(got, []string{want}) || len(v.findings) > 0 {
			t.Errorf("%s has %q and the findings %q, want %q", file, got, v.story(), want)
		}
	}
}

func TestRecordingsOfUnknownGamesHaveTheRightEnds(t *testing.T) {
	for _, name := range []string{"cod-direct", "cod-relayed", "firefall", "wireguard"} {
		c := verdictsOn(t, corpustest.Path(t, "wild/"+name+".pcap")).connections[0]
		if c.Server.Addr().String() != "192.0.2.1" {
			t.Errorf("%s: the server is %v", name, c.Server)
		}
	}
	c := verdictsOn(t, corpustest.Path(t, "wild/doom.server.pcap")).connections[0]
	if c.C2S.LikelyTickRate != 0 || c.S2C.LikelyTickRate != 0 {
		t.Errorf("an uneven pace gives %g and %g Hz", c.C2S.LikelyTickRate, c.S2C.LikelyTickRate)
	}
}
