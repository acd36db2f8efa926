package mirror_test

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/decodetest"
	"github.com/tickscope/tickscope/decode/enet"
	"github.com/tickscope/tickscope/decode/kcp2k"
	"github.com/tickscope/tickscope/decode/litenetlib"
	"github.com/tickscope/tickscope/decode/mirror"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/corpustest"
	"github.com/tickscope/tickscope/internal/stream/ends"
)

const sample = "../../examples/unity/mirror.pcap"

func overKCP2K(tb testing.TB) decode.Protocol {
	tb.Helper()
	file, err := os.Open("../../examples/unity/signatures.txt")
	if err != nil {
		tb.Fatal(err)
	}
	defer file.Close()
	signatures, err := mirror.ReadSignatures(file.Name(), file)
	if err != nil {
		tb.Fatal(err)
	}
	return kcp2k.Transport().Carry(mirror.New(signatures))
}

// batch is a line of the endpoints' logs.
type batch struct {
	Client, Dir, SHA256 string
	Channel             int
	Reliable            bool
	Mirror              struct {
		Time     float64
		Messages []struct {
			ID, Size       int
			Name, Function string
			NetID          int `json:"net_id"`
			Hash           int `json:"function_hash"`
		}
	}
}

// analyse counts each batch of a capture, and the events beside the reliable calls.
func analyse(t *testing.T, path string) (batches map[string]int, events, reliableCalls int) {
	t.Helper()
	reader, err := capture.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	batches = map[string]int{}
	options := dissect.Options{Games: []dissect.Game{{Protocol: overKCP2K(t)}}, Types: append(dissect.DefaultTypes(), record.TypeMessage)}
	err = dissect.Run(t.Context(), reader, options, func(rec record.Record) error {
		switch rec := rec.(type) {
		case *record.Event:
			events++
		case *record.Finding:
			if rec.Severity == record.SeverityError {
				t.Error(rec.Message)
			}
		case *record.Connection:
			if got := fmt.Sprint(rec.Protocol, rec.Layers); got != "kcp2k[kcp2k mirror]" {
				t.Errorf("a connection is %s", got)
			}
		case *record.Message:
			data, _ := hex.DecodeString(rec.Data)
			b := batch{
				Client: rec.Client.String(), Dir: rec.Dir.String(), SHA256: fmt.Sprintf("%x", sha256.Sum256(data)),
				Channel: rec.Channel, Reliable: rec.Reliable,
			}
			b.Mirror.Time = math.Float64frombits(uint64(rec.Content.Items[0].Member("time").Raw))
			content := rec.Content.AppendJSON(nil)
			if rec.Reliable {
				reliableCalls += strings.Count(string(content), `"function_hash"`)
			}
			err := json.Unmarshal(content, &b.Mirror.Messages)
			batches[fmt.Sprint(b)]++
			return err
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return batches, events, reliableCalls
}

func TestEveryBatchOfTheCorpus(t *testing.T) {
	for _, path := range corpustest.Glob(t, "engines/kcp2k/*.pcap") {
		batches, events, reliableCalls := analyse(t, path)
		if events != reliableCalls {
			t.Errorf("%s: %d events for %d reliable calls", path, events, reliableCalls)
		}
		for _, want := range corpustest.Lines[batch](t, strings.TrimSuffix(path, "pcap")+"expected.jsonl.gz") {
			batches[fmt.Sprint(want)]--
		}
		for b, surplus := range batches {
			if surplus != 0 {
				t.Fatalf("%s: %+d of %s", path, surplus, b)
			}
		}
	}
}

func TestSample(t *testing.T) {
	if batches, events, reliableCalls := analyse(t, sample); len(batches) == 0 || events == 0 || events != reliableCalls {
		t.Errorf("%d batches, %d events, %d reliable calls", len(batches), events, reliableCalls)
	}
	for _, flow := range decodetest.Load(t, sample) {
		decodetest.Check(t, overKCP2K(t), flow)
		if _, ok := overKCP2K(t).Detect(flow[len(flow)-64:]); !ok {
			t.Error("it is not detected in mid-game")
		}
	}
}

func TestClaimsNoOtherGame(t *testing.T) {
	for _, path := range corpustest.Captures(t, "engines/godot?", "engines/litenetlib", "engines/kcp", "engines/raknet") {
		for _, flow := range decodetest.Load(t, path) {
			for _, transport := range []decode.Transport{kcp2k.Transport(), enet.Transport(), litenetlib.Transport()} {
				for start := 0; start < len(flow); start += 200 {
					if _, ok := transport.Carry(mirror.New(nil)).Detect(flow[start:min(start+64, len(flow))]); ok {
						t.Errorf("%s is taken for Mirror over %s", path, transport.Name())
					}
				}
			}
		}
	}
}

func FuzzDecode(f *testing.F) { decodetest.Fuzz(f, overKCP2K(f), decodetest.Load(f, sample)[0]) }

func BenchmarkDecode(b *testing.B) {
	protocol := overKCP2K(b)
	flow := decodetest.Load(b, sample)[0]
	server, _ := protocol.Detect(flow[:64])
	var packet decode.Packet
	for b.Loop() {
		d := protocol.NewDecoder()
		for i := range flow {
			packet.Reset()
			if err := d.Decode(ends.Direction(&flow[i], server), flow[i].Payload, &packet, nil); err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(flow)), "ns/packet")
}
