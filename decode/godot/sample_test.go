package godot

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/decodetest"
	"github.com/tickscope/tickscope/decode/enet"
	"github.com/tickscope/tickscope/decode/schema"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/corpustest"
	"github.com/tickscope/tickscope/internal/stream/ends"
)

const (
	sampleProject = "../../examples/godot/orchard"
	sample4       = "../../examples/godot/orchard.pcap"
	sample3       = "testdata/quarry.pcap"
)

func carry(payloads decode.Payloads) decode.Protocol { return enet.Transport().Carry(payloads) }

func loadProject(tb testing.TB, folder string) *Project {
	tb.Helper()
	p, err := LoadProject(folder)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

// recording is a capture in memory.
type recording []decode.Datagram

func load(t *testing.T, path string) recording {
	t.Helper()
	all := recording(slices.Concat(decodetest.Load(t, path)...))
	slices.SortFunc(all, func(a, b decode.Datagram) int { return cmp.Compare(a.Frame, b.Frame) })
	return all
}

func (r *recording) Next(datagram *decode.Datagram) error {
	if len(*r) == 0 {
		return io.EOF
	}
	*datagram, *r = (*r)[0], (*r)[1:]
	return nil
}

type analysis struct {
	findings    []*record.Finding
	events      []*record.Event
	messages    []*record.Message
	snapshots   []*record.Snapshot
	connections []*record.Connection
}

func analyse(t *testing.T, project *Project, r recording) *analysis {
	t.Helper()
	a := &analysis{}
	options := dissect.Options{
		Games: []dissect.Game{{Protocol: carry(Version4(project))}, {Protocol: carry(Version3())}, {Protocol: enet.New()}},
		Types: []record.Type{record.TypeFinding, record.TypeEvent, record.TypeMessage, record.TypeSnapshot, record.TypeConnection},
	}
	err := dissect.Run(t.Context(), &r, options, func(r record.Record) error {
		switch r := r.(type) {
		case *record.Finding:
			a.findings = append(a.findings, r)
		case *record.Event:
			a.events = append(a.events, r)
		case *record.Message:
			a.messages = append(a.messages, r)
		case *record.Snapshot:
			a.snapshots = append(a.snapshots, r)
		case *record.Connection:
			a.connections = append(a.connections, r)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func (a *analysis) checkHealthy(t *testing.T, layer string) {
	t.Helper()
	if len(a.connections) != 2 {
		t.Errorf("%d connections", len(a.connections))
	}
	for _, c := range a.connections {
		// The games' servers have the port just below those of their clients.
		if c.Protocol != "enet" || !slices.Equal(c.Layers, []string{"enet", layer}) || c.Server.Port() > c.Client.Port() {
			t.Errorf("%v to %v is %s %v", c.Client, c.Server, c.Protocol, c.Layers)
		}
	}
	for _, f := range a.findings {
		if f.Severity == record.SeverityError || f.Kind == record.KindBaselineMissing {
			t.Errorf("%s: %s", f.Kind, f.Message)
		}
	}
	if slices.ContainsFunc(a.snapshots, func(s *record.Snapshot) bool { return s.Complete }) {
		t.Error("a snapshot claims to be complete")
	}
}

func (a *analysis) notes() string {
	var all []string
	for _, c := range a.connections {
		all = append(all, c.Notes...)
	}
	return strings.Join(all, "\n")
}

func (a *analysis) hasMessage(name, content string) bool {
	return slices.ContainsFunc(a.messages, func(m *record.Message) bool {
		return m.Name == name && strings.Contains(string(m.Content.AppendJSON(nil)), content)
	})
}

// checkMidGame cuts off ever more of the start of a recording.
func checkMidGame(t *testing.T, whole recording, layer string) {
	t.Helper()
	const length = 250
	for start := 120; start < len(whole)*3/4-length/2; start += len(whole) / 10 {
		a := analyse(t, nil, whole[start:min(start+length, len(whole))])
		a.checkHealthy(t, layer)
		if t.Failed() {
			t.Fatalf("from frame %d", start+1)
		}
	}
}

func TestSamplesInMidGame(t *testing.T) {
	checkMidGame(t, load(t, sample4), "godot4")
	checkMidGame(t, load(t, sample3), "godot3")
	a := analyse(t, loadProject(t, sampleProject), load(t, sample4)[600:])
	if !strings.Contains(a.notes(), "mid-game") || !a.hasMessage("sync", `"net_id":2,"delta":false,"values":{"0":{"Vector2":`) {
		t.Error(a.notes())
	}
}

func TestTheProjectGivesNames(t *testing.T) {
	a := analyse(t, loadProject(t, sampleProject), load(t, sample4))
	a.checkHealthy(t, "godot4")
	for name, content := range map[string]string{
		"register": `[{"type":"call","node":"Lobby","name":"register","method":2,"args":["picker 1",1],"from":793585462}]`,
		"whisper":  `"args":["psst 33"],"from":793585462,"relayed":true`,
		"spawn":    `"node":"Orchard/Actors/Crow","spawner":"Orchard/ActorSpawner","scene":0,"values":{".:position:x":0,".:health":100}`,
		"delta":    `"node":"Orchard/Apples/Apple5/MultiplayerSynchronizer","delta":true,"values":{".:ripeness":0}`,
		"raw":      `"bytes":"012cff"`,
	} {
		if !a.hasMessage(name, content) {
			t.Errorf("no %s with %s", name, content)
		}
	}
	first := a.events[slices.IndexFunc(a.events, func(e *record.Event) bool { return e.Name == "hurt" })]
	if amount, _ := first.Fields.Get("amount"); amount != 7 || first.AckFrame == 0 {
		t.Errorf("%+v", first)
	}
	if notes := a.notes(); notes != "" {
		t.Error(notes)
	}
}

func TestPositionsReachTheWorld(t *testing.T) {
	for _, project := range []*Project{loadProject(t, sampleProject), nil} {
		a := analyse(t, project, load(t, sample4))
		var own []record.Position
		for _, s := range a.snapshots {
			if s.Conn == 1 && s.Player != nil && s.Player.Pos != nil {
				own = append(own, *s.Player.Pos)
			}
			for _, e := range s.Entities {
				if node := e.Fields.TextAt(0); e.Pos != nil && strings.Contains(node, "Weather") {
					t.Fatalf("%s has a position", node)
				}
			}
		}
		if len(own) < 50 || own[0] != (record.Position{0, 12.5, 0}) || own[len(own)-1][1] < 50 {
			t.Errorf("the player goes %v", own)
		}
	}
}

func TestWithoutTheProjectThereAreNumbers(t *testing.T) {
	a := analyse(t, nil, load(t, sample4))
	a.checkHealthy(t, "godot4")
	if !a.hasMessage("Lobby.rpc2", `"node":"Lobby","method":2,"args":["picker 1",1]`) || !a.hasMessage("spawn", `"node_name":"Crow"`) {
		t.Error("a call or a spawn is missing")
	}
	if !strings.Contains(a.notes(), "--project") || strings.Contains(a.notes(), "mid-game") {
		t.Error(a.notes())
	}
}

// changedProject returns the sample's project with each file passed through change.
func changedProject(t *testing.T, change func(text string) string) *Project {
	t.Helper()
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(sampleProject)); err != nil {
		t.Fatal(err)
	}
	top, _ := filepath.Glob(folder + "/*.*")
	nested, _ := filepath.Glob(folder + "/*/*.*")
	for _, path := range slices.Concat(top, nested) {
		text, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(path, []byte(change(string(text))), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return loadProject(t, folder)
}

func TestAnotherVersionOfTheProjectGivesNumbers(t *testing.T) {
	changes := strings.NewReplacer("# @rpc", "@rpc", "properties/3/replication_mode = 1", "properties/3/replication_mode = 0")
	a := analyse(t, changedProject(t, changes.Replace), load(t, sample4))
	a.checkHealthy(t, "godot4")
	if !a.hasMessage("Actors/*.rpc1", `"method":1`) || !a.hasMessage("chat", "") || !a.hasMessage("sync", `ServerSync","delta":false,"values":{"0":`) {
		t.Error("only the changed script and scene should lose their names")
	}
	for _, m := range a.messages {
		if slices.Contains([]string{"not_remote", "_steer", "aim", "hurt"}, m.Name) {
			t.Errorf("frame %d is named %s", m.Frame, m.Name)
		}
	}
	if !strings.Contains(a.notes(), "checksum of the RPC methods of Orchard/Actors/") || !strings.Contains(a.notes(), "ServerSync") {
		t.Error(a.notes())
	}
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	windows := changedProject(t, func(text string) string {
		return "\uFEFF" + strings.NewReplacer("\n", " \r\n", "\t", "    ").Replace(text)
	})
	got := analyse(t, windows, load(t, sample4)).facts(t, false)
	want := analyse(t, loadProject(t, sampleProject), load(t, sample4)).facts(t, false)
	if !slices.EqualFunc(got, want, func(a, b fact) bool { return a.String() == b.String() }) {
		t.Error("the content differs")
	}
}

func TestGodot3NeedsNoProject(t *testing.T) {
	a := analyse(t, nil, load(t, sample3))
	a.checkHealthy(t, "godot3")
	if !a.hasMessage("set tonnes", `{"type":"sync","node":"Quarry","values":{"tonnes":600000000},"from":1}`) ||
		!a.hasMessage("stock", `"args":[null,true,false,-7,1099511627776,1.5]`) || a.notes() != "" {
		t.Errorf("a message is missing, or there are notes: %s", a.notes())
	}
	last := a.snapshots[len(a.snapshots)-1]
	if !slices.ContainsFunc(last.Entities, func(e record.Entity) bool { _, ok := e.Fields.Get("tonnes"); return ok }) {
		t.Errorf("%+v", last)
	}
}

func TestContract(t *testing.T) {
	decodetest.Check(t, carry(Version4(loadProject(t, sampleProject))), decodetest.Load(t, sample4)[0])
	decodetest.Check(t, carry(Version4(nil)), decodetest.Load(t, sample4)[1])
	decodetest.Check(t, carry(Version3()), decodetest.Load(t, sample3)[0])
}

func TestTheOtherSamplesAreNotTakenForGodot(t *testing.T) {
	for _, path := range []string{"../../examples/dungeon/dungeon.pcap", "../enet/testdata/csharp.pcap", "../enet/testdata/zpl-more-peers.pcap"} {
		checkNotGodot(t, path)
	}
}

func FuzzVersion4(f *testing.F) {
	decodetest.Fuzz(f, carry(Version4(loadProject(f, sampleProject))), decodetest.Load(f, sample4)[0])
}

func FuzzVersion3(f *testing.F) {
	decodetest.Fuzz(f, carry(Version3()), decodetest.Load(f, sample3)[0])
}

// BenchmarkDecode compares recordings that are not compressed, since expanding would outweigh the rest.
func BenchmarkDecode(b *testing.B) {
	text, err := os.ReadFile("../../examples/dungeon/dungeon.yaml")
	if err != nil {
		b.Fatal(err)
	}
	described, err := schema.Parse("dungeon.yaml", text, enet.Transport())
	if err != nil {
		b.Fatal(err)
	}
	for _, c := range []struct {
		name, path string
		protocol   decode.Protocol
	}{
		{"enet alone", sample4, enet.New()},
		{"enet with a description", corpustest.Path(b, "own-protocols/dungeon/dungeon.pcap"), described},
		{"godot4", sample4, carry(Version4(nil))},
		{"godot4 with its project", sample4, carry(Version4(loadProject(b, sampleProject)))},
	} {
		b.Run(c.name, func(b *testing.B) {
			flow := decodetest.Load(b, c.path)[0]
			var packet decode.Packet
			for b.Loop() {
				decoder := c.protocol.NewDecoder()
				for i := range flow {
					packet.Reset()
					if err := decoder.Decode(ends.Direction(&flow[i], flow[0].Dst), flow[i].Payload, &packet, nil); err != nil {
						b.Fatal(err)
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(flow)), "ns/packet")
		})
	}
}
