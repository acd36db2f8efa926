package schema_test

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/corpustest"
)

// fact is a line of what a game's own logs say.
type fact struct {
	Type, Client, Dir  string
	Text               *string
	Tick, ID, From, To int64
	Buttons            uint64
	Entities           map[int64]record.Position
	Size               int
	SHA256             string
}

func (f fact) String() string {
	text, _ := json.Marshal(f)
	return string(text)
}

// factsOf returns the records that logs can confirm, and the findings that they rule out.
func factsOf(records []record.Record) (facts []string) {
	add := func(head record.Header, f fact) {
		f.Client = head.Client.String()
		facts = append(facts, f.String())
	}
	for _, r := range records {
		switch r := r.(type) {
		case *record.Message:
			data, _ := hex.DecodeString(r.Data)
			add(r.Header, fact{Type: "message", Dir: r.Dir.String(), Size: r.Size, SHA256: fmt.Sprintf("%x", sha256.Sum256(data))})
		case *record.Input:
			add(r.Header, fact{Type: "input", Tick: r.Tick, Buttons: *r.Buttons})
		case *record.Event:
			add(r.Header, fact{Type: "event", Dir: r.Dir.String(), ID: r.ID, Text: r.Text})
		case *record.Snapshot:
			f := fact{Type: "snapshot", Tick: r.Tick, Entities: map[int64]record.Position{}}
			for _, entity := range r.Entities {
				if entity.Pos != nil {
					f.Entities[entity.ID] = *entity.Pos
				}
			}
			add(r.Header, f)
		case *record.Finding:
			if r.Kind == record.KindInputLost {
				add(r.Header, fact{Type: "inputs_lost", From: *r.Tick, To: *r.EndTick})
			} else if r.Severity == record.SeverityError {
				add(r.Header, fact{Type: r.Message})
			}
		}
	}
	slices.Sort(facts)
	return facts
}

func sameFacts(t *testing.T, got, want []string) {
	t.Helper()
	if slices.Equal(got, want) && len(want) > 0 {
		return
	}
	t.Errorf("%d facts, want %d", len(got), len(want))
	for word, lists := range map[string][2][]string{"unexpected": {got, want}, "lacking": {want, got}} {
		extra := slices.DeleteFunc(slices.Clone(lists[0]), func(f string) bool {
			_, found := slices.BinarySearch(lists[1], f)
			return found
		})
		t.Errorf("%d %s:\n%s", len(extra), word, strings.Join(extra[:min(len(extra), 5)], "\n"))
	}
}

func loggedFacts(t *testing.T, path string) (want []string) {
	for _, f := range corpustest.Lines[fact](t, path) {
		if f.Type != "totals" && f.Type != "desync" {
			want = append(want, f.String())
		}
	}
	slices.Sort(want)
	return want
}

func TestEncryptedRecordingsMatchTheGamesLogs(t *testing.T) {
	const logs = ".expected.jsonl.gz"
	check := func(t *testing.T, d *schema.Description, capture, logs string) {
		types := []record.Type{record.TypeMessage, record.TypeInput, record.TypeEvent, record.TypeSnapshot, record.TypeFinding}
		sameFacts(t, factsOf(analyse(t, d, readCapture(t, capture), types...)), loggedFacts(t, logs))
	}
	for _, name := range stacks {
		t.Run(name, func(t *testing.T) { check(t, stack(t, name), stackSample(name), "testdata/"+name+logs) })
		for _, form := range []string{".fbs", ".bfbs"} {
			t.Run("corpus/"+name+form, func(t *testing.T) {
				capture := corpustest.Path(t, "stacks/"+name+"/"+name+".pcap")
				stem := strings.TrimSuffix(capture, ".pcap")
				text := strings.ReplaceAll(readFile(t, "../../examples/"+name+"/"+name+".yaml"), ".fbs", form)
				check(t, withKeys(t, filepath.Dir(capture), text, readFile(t, stem+".keys")), capture, stem+logs)
			})
		}
	}
}

func TestRecordingsMatchTheGamesLogs(t *testing.T) {
	const inCorpus, logs = "own-protocols/", ".expected.jsonl.gz"
	for _, test := range []struct{ description, capture, logs string }{
		{kartYAML, kartPcap, "testdata/kart" + logs},
		{dungeonYAML, dungeonPcap, "testdata/dungeon" + logs},
		{kartYAML, inCorpus + "kart/kart.pcap", inCorpus + "kart/kart" + logs},
		{dungeonYAML, inCorpus + "dungeon/dungeon.pcap", inCorpus + "dungeon/dungeon" + logs},
		{dungeonYAML, inCorpus + "dungeon/dungeon-compressed.pcap", inCorpus + "dungeon/dungeon-compressed" + logs},
	} {
		t.Run(strings.TrimLeft(test.capture, "./"), func(t *testing.T) {
			if strings.HasPrefix(test.capture, inCorpus) {
				test.capture = corpustest.Path(t, test.capture)
				test.logs = corpustest.Path(t, test.logs)
			}
			records := analyse(t, parse(t, readFile(t, test.description)), readCapture(t, test.capture))
			sameFacts(t, factsOf(records), loggedFacts(t, test.logs))
			for _, c := range only[*record.Connection](records) {
				if c.Protocol == record.UnknownProtocol || c.C2S.Malformed+c.S2C.Malformed+c.Snapshots.Incomplete > 0 || c.TickRate != 30 {
					t.Errorf("%+v", c)
				}
			}
		})
	}
}

func TestHeaderAloneGivesLossAndRoundTrip(t *testing.T) {
	header := parse(t, described("server_port: 40100\n|\n{skip: 32}, s: {type: u16, role: sequence}, a: {type: u16, role: ack}, b: {type: u32, role: ack_bits}"))
	summary := func(protocol decode.Protocol) (lines []string) {
		// The first datagrams' acks mean nothing, which a header cannot say.
		for _, c := range only[*record.Connection](analyse(t, protocol, readCapture(t, kartPcap)[20:])) {
			lines = append(lines, fmt.Sprint(c.Server, *c.C2S.Fates, *c.S2C.Fates, c.RTT.Mean, c.C2S.Malformed, c.S2C.Malformed))
		}
		return lines
	}
	if got, want := summary(header), summary(parse(t, readFile(t, kartYAML))); !slices.Equal(got, want) || len(got) != 2 {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTreeTilesAndMarksEntities(t *testing.T) {
	decoder := parse(t, readFile(t, kartYAML)).NewDecoder()
	for _, d := range flowOf(readCapture(t, kartPcap), 51001) {
		var packet decode.Packet
		tree := decode.NewTree(d.Payload)
		if err := decoder.Decode(direction(&d), d.Payload, &packet, tree); err != nil {
			t.Fatal(err)
		}
		checkTiling(t, tree)
		var marked, listed []int64
		for _, node := range tree.Nodes {
			if node.HasEntity {
				marked = append(marked, node.Entity)
			}
		}
		for _, snapshot := range packet.Snapshots {
			for _, entity := range snapshot.Entities {
				listed = append(listed, entity.ID)
			}
		}
		if !slices.Equal(marked, listed) {
			t.Fatalf("frame %d marks %v of %v", d.Frame, marked, listed)
		}
	}
}

// kartPlayer returns a function that decodes the next datagram of an endless game.
func kartPlayer(t testing.TB) func() {
	decoder, flow := parse(t, readFile(t, kartYAML)).NewDecoder(), flowOf(readCapture(t, kartPcap), 51003)[10:]
	var packet decode.Packet
	next := 0
	return func() {
		d := &flow[next%len(flow)]
		next++
		packet.Reset()
		if err := decoder.Decode(direction(d), d.Payload, &packet, nil); err != nil {
			t.Fatal(err)
		}
	}
}

func TestSteadyStateDoesNotAllocate(t *testing.T) {
	play := kartPlayer(t)
	allocations := testing.AllocsPerRun(1, func() {
		for range 1000 {
			play()
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations in 1000 packets", allocations)
	}
}

func BenchmarkKartAnalysis(b *testing.B) {
	benchmarkAnalysis(b, parse(b, readFile(b, kartYAML)), kartPcap)
}

func BenchmarkEncryptedAnalysis(b *testing.B) {
	for _, name := range stacks {
		b.Run(name, func(b *testing.B) { benchmarkAnalysis(b, stack(b, name), stackSample(name)) })
	}
}

// benchmarkAnalysis runs what a summary does, on many copies of a sample's clients.
func benchmarkAnalysis(b *testing.B, protocol decode.Protocol, sample string) {
	const copies = 100
	var datagrams []decode.Datagram
	for _, d := range readCapture(b, sample) {
		client := &d.Src
		if direction(&d) == decode.ServerToClient {
			client = &d.Dst
		}
		for i := range byte(copies) {
			*client = netip.AddrPortFrom(netip.AddrFrom4([4]byte{192, 0, 2, i}), client.Port())
			d.Frame = int64(len(datagrams) + 1)
			datagrams = append(datagrams, d)
		}
	}
	options := dissect.Options{
		Games: []dissect.Game{{Protocol: protocol}},
		Types: []record.Type{record.TypeConnection, record.TypeFinding},
	}
	b.ReportAllocs()
	for b.Loop() {
		if err := dissect.Run(b.Context(), new(replayed(datagrams)), options, func(record.Record) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*len(datagrams))/b.Elapsed().Seconds(), "packets/s")
}

func BenchmarkKartPacket(b *testing.B) {
	play := kartPlayer(b)
	b.ReportAllocs()
	for b.Loop() {
		play()
	}
}
