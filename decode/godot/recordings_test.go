package godot

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/decodetest"
	"github.com/tickscope/tickscope/internal/corpustest"
)

var recordings = []string{
	"godot4/godot4", "godot4/godot4-range", "godot4/godot4-fastlz", "godot4/godot4-zlib", "godot4/godot4-zstd", "godot4/godot4-many",
	"godot3/godot3", "godot3/godot3-range",
}

// fact is one line of what the game's programs logged, or the same from the decoder.
type fact map[string]json.RawMessage

func (f fact) set(key string, value any) { f[key], _ = json.Marshal(value) }

// String spells out what a fact says of the wire. Numbers are exact, and members keep their order.
func (f fact) String() string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(f)) {
		if slices.Contains([]string{"received", "optional", "to"}, key) {
			continue
		}
		text.WriteString("\n" + key + ":")
		tokens := json.NewDecoder(strings.NewReader(string(f[key])))
		tokens.UseNumber()
		for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
			if number, ok := token.(json.Number); ok {
				exact, _ := new(big.Rat).SetString(string(number))
				token = exact
			}
			fmt.Fprintf(&text, " %T(%v)", token, token)
		}
	}
	return text.String()
}

func (a *analysis) facts(t *testing.T, withMessages bool) (all []fact) {
	t.Helper()
	clients := map[int]string{}
	for _, c := range a.connections {
		clients[c.Conn] = c.Client.String()
		peer := fact{"id": json.RawMessage(strings.TrimPrefix(c.Player, "peer "))}
		peer.set("type", "peer")
		peer.set("client", c.Client)
		all = append(all, peer)
	}
	for _, m := range a.messages {
		var items []fact
		if err := json.Unmarshal(m.Content.AppendJSON(nil), &items); err != nil {
			t.Fatal(err)
		}
		if withMessages {
			data, _ := hex.DecodeString(m.Data)
			sum := sha256.Sum256(data)
			whole := fact{}
			whole.set("type", "message")
			whole.set("size", m.Size)
			whole.set("sha256", hex.EncodeToString(sum[:]))
			items = append(items, whole)
		}
		for _, item := range items {
			item.set("client", clients[m.Conn])
			item.set("dir", m.Dir)
			item.set("channel", m.Channel)
			item.set("reliable", m.Reliable)
		}
		all = append(all, items...)
	}
	return all
}

// compare holds the analysis against the logs, as multisets.
func (a *analysis) compare(t *testing.T, expected []fact, withMessages bool) {
	t.Helper()
	found := map[string]int{}
	for _, f := range a.facts(t, withMessages) {
		found[f.String()]++
	}
	optional := map[string]int{}
	reliableCalls := 0
	for _, f := range expected {
		if string(f["optional"]) == "true" {
			optional[f.String()]++
			continue
		}
		found[f.String()]--
		if string(f["type"]) == `"call"` && string(f["reliable"]) == "true" {
			reliableCalls++
		}
	}
	wrong := 0
	for text, surplus := range found {
		if surplus >= 0 && surplus <= optional[text] {
			continue
		}
		wrong++
		if wrong <= 4 {
			t.Errorf("%+d of%.900s", surplus, text)
		}
	}
	if wrong > 0 {
		t.Errorf("%d of %d facts differ", wrong, len(found))
	}
	if len(a.events) < reliableCalls || (len(optional) == 0 && len(a.events) != reliableCalls) {
		t.Errorf("%d events for %d reliable calls", len(a.events), reliableCalls)
	}
}

func TestRecordingsMatchTheGamesLogs(t *testing.T) {
	for _, name := range recordings {
		t.Run(name, func(t *testing.T) {
			layer, _, _ := strings.Cut(name, "/")
			project := loadProject(t, corpustest.Path(t, "engines/godot4/orchard"))
			a := analyse(t, project, load(t, corpustest.Path(t, "engines/"+name+".pcap")))
			a.checkHealthy(t, layer)
			if notes := a.notes(); notes != "" {
				t.Error(notes)
			}

			a.compare(t, corpustest.Lines[fact](t, corpustest.Path(t, "engines/"+name+".expected.jsonl.gz")), layer == "godot4")
		})
	}
}

func TestRecordingsAreRecognisedInMidGame(t *testing.T) {
	for _, name := range recordings {
		t.Run(name, func(t *testing.T) {
			layer, _, _ := strings.Cut(name, "/")
			checkMidGame(t, load(t, corpustest.Path(t, "engines/"+name+".pcap")), layer)
		})
	}
}

func TestRecordingsKeepTheContract(t *testing.T) {
	for _, name := range []string{"godot4/godot4-zstd", "godot4/godot4-many", "godot3/godot3"} {
		payloads := Version4(loadProject(t, sampleProject))
		if strings.HasPrefix(name, "godot3") {
			payloads = Version3()
		}
		decodetest.Check(t, carry(payloads), decodetest.Load(t, corpustest.Path(t, "engines/"+name+".pcap"))[0])
	}
}

func TestOtherTrafficIsNotTakenForGodot(t *testing.T) {
	paths := corpustest.Glob(t, "cases/enet-*.pcap", "own-protocols/dungeon/*.pcap", "wild/*.pcap*", "capture-files/game-*.pcap")
	for _, path := range paths {
		checkNotGodot(t, path)
	}
}

func checkNotGodot(t *testing.T, path string) {
	t.Helper()
	protocols := []decode.Protocol{carry(Version4(nil)), carry(Version3())}
	for _, flow := range decodetest.Load(t, path) {
		for start := 0; start < len(flow); start += 1 + len(flow)/20 {
			for _, protocol := range protocols {
				if _, ok := protocol.Detect(flow[start:min(start+64, len(flow))]); ok {
					t.Errorf("%s from frame %d is taken for %v", path, flow[start].Frame, decode.Layers(protocol))
				}
			}
		}
	}
}
