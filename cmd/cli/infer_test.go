package cli

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/corpustest"
)

// connectionsOf analyses a capture with the given games, and so with none as unrecognised flows.
func connectionsOf(t *testing.T, path string, games ...dissect.Game) (connections []*record.Connection) {
	t.Helper()
	source, err := dissect.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	options := dissect.Options{Games: games, Types: []record.Type{record.TypeConnection, record.TypeFinding}}
	err = dissect.Run(t.Context(), source, options, func(rec record.Record) error {
		if c, ok := rec.(*record.Connection); ok {
			connections = append(connections, c)
		} else if f := rec.(*record.Finding); games == nil && f.Kind != record.KindCaptureClock {
			t.Errorf("%s: an unrecognised flow has the finding %q", path, f.Message)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return connections
}

// sameField compares fields by their lowest bit, since a short capture does not show a counter's width.
func sameField(a, b *record.HeaderField) bool {
	lowest := func(f *record.HeaderField) int {
		if f.Order == record.BigEndian {
			return (f.BitOffset + f.Bits - 1) ^ 7
		}
		return f.BitOffset
	}
	return lowest(a) == lowest(b) && (a.Order == b.Order || min(a.Bits, b.Bits) <= 8)
}

// checkHeader demands all the true fields and no others. The tick is compared only if the truth has one.
func checkHeader(t *testing.T, name string, got *record.InferredHeader, want record.InferredHeader) {
	t.Helper()
	if got == nil {
		got = &record.InferredHeader{}
	}
	pairs := map[string][2]*record.HeaderField{"sequence": {got.Sequence, want.Sequence}, "ack": {got.Ack, want.Ack}, "ack bits": {got.AckBits, want.AckBits}}
	if want.Tick != nil {
		pairs["tick"] = [2]*record.HeaderField{got.Tick, want.Tick}
	}
	for role, pair := range pairs {
		if (pair[0] == nil) != (pair[1] == nil) || (pair[0] != nil && !sameField(pair[0], pair[1])) {
			t.Errorf("%s: the %s is %+v, not %+v", name, role, pair[1], pair[0])
		}
	}
}

func TestInferenceFindsTheHeadersOfKnownProtocols(t *testing.T) {
	header := func(order record.BitOrder, sequenceByte int) record.InferredHeader {
		field := func(at, bits int) *record.HeaderField {
			return &record.HeaderField{BitOffset: 8 * (sequenceByte + at), Bits: bits, Order: order}
		}
		return record.InferredHeader{Sequence: field(0, 16), Ack: field(2, 16), AckBits: field(4, 32)}
	}
	for path, want := range map[string]record.InferredHeader{
		"captures/demo.pcapng":          header(record.BigEndian, 14),
		"captures/outage.pcapng":        header(record.BigEndian, 14),
		"examples/embed/slider.pcap":    header(record.BigEndian, 4),
		"examples/kart/kart.pcap":       header(record.LittleEndian, 4),
		"captures/quake3.pcap":          {Sequence: &record.HeaderField{Bits: 31, Order: record.LittleEndian}},
		"examples/dungeon/dungeon.pcap": {},
		"examples/godot/orchard.pcap":   {},
		"examples/unity/mirror.pcap":    {},
	} {
		for _, c := range connectionsOf(t, "../../"+path) {
			checkHeader(t, path+" up", c.C2S.Header, want)
			checkHeader(t, path+" down", c.S2C.Header, want)
		}
	}
}

func TestInferredFiguresAreThoseOfTheDecoder(t *testing.T) {
	const path = "../../captures/demo.pcapng"
	stdout, _, err := runInProcess(t, "summary", "--json", path)
	var decoded struct{ Connections []*record.Connection }
	if err != nil || json.Unmarshal([]byte(stdout), &decoded) != nil {
		t.Fatal(err, stdout)
	}
	flows := connectionsOf(t, path)
	for _, want := range decoded.Connections {
		for _, got := range flows {
			if got.Conn != want.Conn {
				continue
			}
			up, down := *got.C2S.LossPercent-*want.C2S.LossPercent, *got.S2C.LossPercent-*want.S2C.LossPercent
			if got.Protocol != record.UnknownProtocol || math.Abs(up) > 0.3 || math.Abs(down) > 0.3 || got.C2S.Reordered != want.C2S.Reordered {
				t.Errorf("conn %d: inferred %+v and %+v, decoded %+v and %+v", got.Conn, got.C2S.Fates, got.S2C.Fates, want.C2S.Fates, want.S2C.Fates)
			}
			// The decoder knows how long each end held its ack.
			if wait := got.RTT.Mean - want.RTT.Mean; wait < -2 || wait > 50 {
				t.Errorf("conn %d: the round trip is %v ms, and decoded %v ms", got.Conn, got.RTT.Mean, want.RTT.Mean)
			}
		}
	}
}

func inferAndTry(t *testing.T, path string) (evidence string) {
	t.Helper()
	draft := filepath.Join(t.TempDir(), "draft.yaml")
	evidence, _, err := runInProcess(t, "infer", path, "-o", draft)
	if err != nil {
		t.Fatal(err)
	}
	if stdout, _, err := runInProcess(t, "try", draft, path); err != nil {
		text, _ := os.ReadFile(draft)
		t.Errorf("%s: try: %v\n%s\n%s", path, err, stdout, text)
	}
	return evidence
}

func TestADraftReplacesNoDescription(t *testing.T) {
	mine := scratchFile(t, "game.yaml", []byte("version: 1\n"))
	got := invoke(t, "infer", demoSample, "-o", mine)
	if !strings.Contains(got.stderr, "may hold your own work") || string(contentOf(t, mine)) != "version: 1\n" {
		t.Errorf("got %+v", got)
	}
}

func TestInferShowsEvidenceAndWritesADraftThatFits(t *testing.T) {
	for path, wants := range map[string][]string{
		"captures/demo.pcapng":          {"sequence  bytes 14-15, big-endian", "ack bits  bytes 18-21, big-endian", "54 4b 53 43  ?  ?  ?  ? 01"},
		"captures/quake3.pcap":          {"31 bits from bit 0, little-endian", "ack       cannot tell"},
		"examples/kart/kart.pcap":       {"ack       bytes 6-7, little-endian", "do not look encrypted"},
		"examples/dungeon/dungeon.pcap": {"sequence  cannot tell"},
	} {
		evidence := inferAndTry(t, "../../"+path)
		for _, want := range wants {
			if !strings.Contains(evidence, want) {
				t.Errorf("%s: %q is not in\n%s", path, want, evidence)
			}
		}
	}
}

func TestInferenceOnRealGames(t *testing.T) {
	var truths []struct {
		Name   string
		C2S    struct{ Sent, Lost, Reordered float64 }
		Fields struct{ C2S, S2C record.InferredHeader }
	}
	text, err := os.ReadFile(corpustest.Path(t, "wild/truth.json"))
	if err != nil || json.Unmarshal(text, &truths) != nil {
		t.Fatal("the truth cannot be read: ", err)
	}
	for _, truth := range truths {
		for _, path := range corpustest.Glob(t, "wild/"+truth.Name+".*pcap") {
			var flow *record.Connection
			for _, c := range connectionsOf(t, path) {
				if flow == nil || c.Packets > flow.Packets {
					flow = c
				}
			}
			checkHeader(t, path+" up", flow.C2S.Header, truth.Fields.C2S)
			checkHeader(t, path+" down", flow.S2C.Header, truth.Fields.S2C)
			inferAndTry(t, path)
			if filepath.Base(path) != "quakeworld.server.pcap" {
				continue
			}
			if loss := 100 * truth.C2S.Lost / truth.C2S.Sent; math.Abs(*flow.C2S.LossPercent-loss) > 0.1 || flow.C2S.Reordered != int64(truth.C2S.Reordered) {
				t.Errorf("%v%% are lost and %d reordered, and in truth %+v", *flow.C2S.LossPercent, flow.C2S.Reordered, truth.C2S)
			}
			if flow.S2C.LossPercent != nil || !flow.S2C.Header.SenderSkips {
				t.Error("a sequence that skips has a loss figure")
			}
		}
	}
}
