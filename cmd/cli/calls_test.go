package cli

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/internal/analysis/bandwidth"
	"github.com/tickscope/tickscope/internal/corpustest"
)

const mirrorSample, mirrorSignatures = "../../examples/unity/mirror.pcap", "../../examples/unity/signatures.txt"

func usageOf(t *testing.T, args ...string) *bandwidth.Usage {
	t.Helper()
	var summary struct{ Bandwidth *bandwidth.Usage }
	if err := json.Unmarshal([]byte(succeed(t, append([]string{"summary", "--bandwidth", "--json"}, args...)...)), &summary); err != nil {
		t.Fatal(err)
	}
	for _, traffic := range []*bandwidth.Traffic{&summary.Bandwidth.C2S, &summary.Bandwidth.S2C} {
		for _, rows := range [][]bandwidth.Row{traffic.Calls, traffic.Nodes, traffic.Properties} {
			var bits int64
			for _, row := range rows {
				bits += max(row.Bits, 0)
			}
			if rows != nil && bits != 8*traffic.WireBytes {
				t.Errorf("%v has %d bits of %d", rows, bits, 8*traffic.WireBytes)
			}
		}
	}
	return summary.Bandwidth
}

func rowNamed(t *testing.T, rows []bandwidth.Row, name string) bandwidth.Row {
	t.Helper()
	i := slices.IndexFunc(rows, func(row bandwidth.Row) bool { return row.Name == name })
	if i < 0 {
		t.Fatalf("%v lacks %s", rows, name)
	}
	return rows[i]
}

func TestBandwidthByMirrorCall(t *testing.T) {
	usage := usageOf(t, mirrorSample, "--signatures", mirrorSignatures)
	// A size, an id, a net id, a component, a hash, a length and two floats.
	if move := rowNamed(t, usage.C2S.Calls, "CmdMove"); move.Count == 0 || move.Bytes() != 16*move.Count {
		t.Errorf("CmdMove is %+v", move)
	}
	rowNamed(t, usage.C2S.Nodes, "net id 5")
	rowNamed(t, usage.S2C.Unchanged, "(resent by the transport)")
	if len(usage.Notes) != 1 || !strings.Contains(usage.Notes[0], "are under (resent by the transport)") {
		t.Errorf("the notes are %q", usage.Notes)
	}
}

func TestResentEventsOverENetKeepTheirRow(t *testing.T) {
	usage := usageOf(t, "../../examples/dungeon/dungeon.pcap", "--protocol", "../../examples/dungeon/dungeon.yaml")
	if events := rowNamed(t, usage.C2S.Unchanged, "(resent events)"); events.Bits != 320 || events.Count != 2 {
		t.Errorf("got %+v", events)
	}
	// Each has the header of an ENet command, and a byte that says what it is.
	if rest := rowNamed(t, usage.C2S.Unchanged, "(resent by the transport)"); rest.Bytes() != 2*7 {
		t.Errorf("got %+v", rest)
	}
}

func TestBandwidthByGodotCall(t *testing.T) {
	usage := usageOf(t, corpustest.Path(t, "engines/godot4/godot4-zstd.pcap"), "--project", corpustest.Path(t, "engines/godot4/orchard"))
	rowNamed(t, usage.C2S.Calls, "_steer")
	rowNamed(t, usage.S2C.Nodes, "Orchard/WeatherSync")
	rowNamed(t, usage.S2C.Properties, ".:position")
}

func TestFiltersReachMirrorCalls(t *testing.T) {
	for _, filter := range []string{`any(content, .label == "CmdFire")`, `type == "message" && payload contains hex("08 bf db 45")`} {
		text := succeed(t, "export", mirrorSample, "--protocol", "mirror", "--signatures", mirrorSignatures, "-Y", filter)
		if lines := strings.Count(text, `"type":"message"`); lines == 0 || strings.Count(text, `"name":"CmdFire"`) != lines {
			t.Errorf("%s selects\n%s", filter, text)
		}
	}
}

func TestProtocolPicksTheTransportAlone(t *testing.T) {
	if text := succeed(t, "summary", mirrorSample); !strings.Contains(text, "kcp2k+mirror") {
		t.Errorf("Mirror is not detected:\n%s", text)
	}
	if text := succeed(t, "summary", mirrorSample, "--protocol", "kcp2k"); strings.Contains(text, "+mirror") {
		t.Errorf("Mirror is decoded:\n%s", text)
	}
}

func TestBandwidthHasTheRateOfTheConnection(t *testing.T) {
	agree := func(t *testing.T, path string) {
		usage := usageOf(t, path, "--conn", "1")
		c := verdictsOn(t, path, "--conn", "1").connections[0]
		got := [2]float64{usage.C2S.KbitPerSecond, usage.S2C.KbitPerSecond}
		if want := [2]float64{c.C2S.KbitPerSecond, c.S2C.KbitPerSecond}; got != want || got[0] == 0 {
			t.Errorf("%s: got %v, want %v", path, got, want)
		}
	}
	for _, path := range []string{outageSample, quakeSample, mirrorSample, kartRace} {
		agree(t, path)
	}
	t.Run("imperfect captures", func(t *testing.T) {
		for _, name := range []string{"stun-keepalives.pcap.gz", "enet-stun-first.pcap", "coalesced.pcap.gz", "clock-steps-back.pcap.gz", "unknown-flow-seen-3-times.pcap", "fragments-seen-twice.pcap.gz"} {
			agree(t, corpustest.Path(t, "cases/"+name))
		}
	})
}
