package bugreport

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

// originals returns every address and text of a capture.
func originals(t *testing.T, capture *inspect.Capture) []string {
	t.Helper()
	all := []string{capture.Input.Name}
	for _, c := range capture.Overview().Connections {
		all = append(all, c.Client.Addr().String(), c.Server.Addr().String(), fmt.Sprint(":", c.Client.Port(), `"`), c.Player, c.Map)
		err := capture.Analyse(t.Context(), c.Conn, []record.Type{record.TypeEvent}, func(rec record.Record) error {
			if event, ok := rec.(*record.Event); ok && event.Text != nil {
				all = append(all, *event.Text)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return all
}

// values returns the strings of a JSON document, without the names of its members.
func values(node any) (all []string) {
	switch node := node.(type) {
	case string:
		return []string{node + `"`}
	case []any:
		for _, item := range node {
			all = append(all, values(item)...)
		}
	case map[string]any:
		for _, item := range node {
			all = append(all, values(item)...)
		}
	}
	return all
}

// withinWord reports whether letters or digits stand on both sides of a place.
func withinWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return inWord(before) && inWord(after)
}

func checkAnonymous(t *testing.T, data []byte, secrets []string) {
	t.Helper()
	var document any
	if err := json.Unmarshal(data, &document); err != nil {
		t.Fatal(err)
	}
	text := strings.Join(values(document), "\n")
	for _, secret := range secrets {
		for from := 0; secret != "" && strings.Contains(text[from:], secret); {
			at := from + strings.Index(text[from:], secret)
			if from = at + len(secret); !withinWord(text, at) && !withinWord(text, from) {
				t.Errorf("%q is left in %q", secret, text[max(0, at-40):min(len(text), from+20)])
				break
			}
		}
	}
	if bytes.Contains(data, []byte(`"datagrams"`)) || bytes.Contains(data, []byte(`"description"`)) {
		t.Error("raw bytes or the description are left")
	}
}

func TestAnonymizedReportsHoldNoOriginalText(t *testing.T) {
	outage := game.Network{Outages: []game.Outage{{Start: time.Second, Length: time.Second, Way: game.Uplink}}}
	withText := 0
	for _, datagrams := range [][]decode.Datagram{
		inspecttest.Generate(t, game.Config{Clients: 4, Duration: 8 * time.Second, Network: outage}),
		inspecttest.Generate(t, game.Config{Scenario: "teleport", Clients: 2, Duration: 12 * time.Second}),
		inspecttest.Generate(t, game.Config{Scenario: "firefight", Clients: 2, Duration: 8 * time.Second}),
		inspecttest.Generate(t, game.Config{Scenario: "pointblank", Clients: 2, Duration: 8 * time.Second}),
		inspecttest.Sample(t, "quake3.pcap"),
	} {
		in := inspecttest.Input(datagrams)
		in.Description = "# by Ann"
		capture := inspecttest.Load(t, in)
		f, secrets := capture.Overview().Findings[0], originals(t, capture)
		data := write(t, capture, Options{Finding: f, Anonymize: true})
		checkAnonymous(t, data, secrets)

		reopened := open(t, data, builtIn)
		if again := byID(reopened, f.ID); again.Message != f.Message || again.Frame != f.Frame || !slices.Equal(again.Checks, f.Checks) || !strings.Contains(reopened.Input.Notes[0], "anonymized") {
			t.Errorf("got %+v and %v", again, reopened.Input.Notes)
		}
		if after := originals(t, capture); strings.Join(after, " ") != strings.Join(secrets, " ") {
			t.Error("the capture itself was changed")
		}
		if bytes.Contains(data, []byte(`"text":"`)) {
			withText++
		}
	}
	if withText < 2 {
		t.Error("the windows have too little text to replace")
	}
}

func TestTextIsReplacedTheSameEverywhere(t *testing.T) {
	head := func(t record.Type) record.Header {
		return record.Header{Type: t, Conn: 1, Client: netip.MustParseAddrPort("[2001:db8::7]:4711"), Frame: 1}
	}
	fields := decode.Fields{Layout: &decode.Layout{Fields: []decode.Field{{Name: "clan", Kind: decode.KindText}}}, Raw: []int64{0}, Text: []string{"Red \"Hats\""}}
	f := &record.Finding{
		Header: head(record.TypeFinding), ID: 1, Kind: record.KindHitDenied,
		Message: `"Zoë" ([2001:db8::7]:4711) shot "Bob\"s" at 10.1.2.3 on "keep"; the clan is "Red \"Hats\"", they kept "unclosed`,
	}
	capture := inspecttest.Load(t, &inspect.Input{Name: "/home/ann/x.pcap", Stored: []record.Record{
		f,
		&record.Finding{Header: head(record.TypeFinding), ID: 2, Cause: 1, Kind: record.KindMalformed, Message: "magic is 0x70617373", Actual: new(1885434739.0)},
		&record.Connection{Header: head(record.TypeConnection), Player: "Zoë", Map: "keep", ReplayOff: "sim.py crashed", Notes: []string{"note on Zoë"}},
		&record.Connection{Header: record.Header{Type: record.TypeConnection, Conn: 2}, Player: `Bob"s`},
		&record.Event{Header: head(record.TypeEvent), Name: "hunter2", Text: new("hunter2 again")},
		&record.Event{Header: head(record.TypeEvent), Dir: decode.ServerToClient, Name: "join", Text: new("Zoë"), Fields: fields},
		&record.Snapshot{Header: head(record.TypeSnapshot), Player: &record.Player{Fields: fields}, Entities: []record.Entity{{Fields: fields}}},
		&record.Replay{Header: head(record.TypeReplay), Reason: "sim.py crashed"},
	}})
	data := write(t, capture, Options{Finding: f, Anonymize: true})
	checkAnonymous(t, data, []string{"Zoë", "Bob", "keep", "Hats", "hunter2", "join", "2001:db8", "4711", "10.1.2.3", "ann", "sim.py", "unclosed", "0x70617373"})
	if bytes.Contains(data, []byte("1885434739")) {
		t.Error("the bytes that did not decode are left")
	}
	for _, want := range []string{
		`\"player-1\" (198.18.0.1:1) shot \"player-2\" at address-1 on \"map-1\"; the clan is \"text-1\", they kept \"text-2\"`,
		`"player": "player-1"`, `"text":"player-1"`, `"fields":{"clan":"text-1"}`, `"client":"198.18.0.1:1"`,
	} {
		if !bytes.Contains(data, []byte(want)) {
			t.Errorf("no %s in\n%s", want, data)
		}
	}
}

// plant puts a secret in every text that a value can hold, but for tickscope's own names.
func plant(v reflect.Value, member string, depth int) {
	switch {
	case !v.CanSet() || depth > 8 || slices.Contains(ownMembers, member):
	case v.Type() == reflect.TypeFor[decode.Fields]():
		v.Set(reflect.ValueOf(decode.Fields{Layout: &decode.Layout{Fields: []decode.Field{{Name: "a", Kind: decode.KindText}}}, Raw: []int64{0}, Text: []string{"SECRET"}}))
	case v.Type() == reflect.TypeFor[string]() && slices.Contains(sentenceMembers, member):
		v.SetString(`it says "SECRET"`)
	case v.Type() == reflect.TypeFor[string]():
		v.SetString("SECRET")
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		plant(v.Elem(), member, depth+1)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		plant(v.Index(0), member, depth+1)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			plant(v.Field(i), v.Type().Name()+"."+v.Type().Field(i).Name, depth+1)
		}
	}
}

func TestNoMemberOfAnyRecordKeepsItsText(t *testing.T) {
	for _, kind := range record.Types() {
		rec := record.New(kind)
		if _, located := rec.(record.Located); !located {
			continue
		}
		plant(reflect.ValueOf(rec).Elem(), "", 0)
		if message, ok := rec.(*record.Message); ok {
			message.Content.Type = decode.ValueObject
		}
		newAnonymizer(nil, nil, &inspect.Capture{Input: &inspect.Input{}}).replace(rec)
		if text := export.AppendJSON(nil, rec); bytes.Contains(text, []byte("SECRET")) {
			t.Errorf("%s", text)
		}
	}
}

func TestMembersOfNewKindsAreEmptied(t *testing.T) {
	type word string
	members := []any{new([]byte("SECRET")), new(map[string]int{"SECRET": 1}), new(any("SECRET")), new(word("SECRET")), new(netip.MustParseAddr("10.1.2.3"))}
	for _, member := range members {
		before := fmt.Sprint(reflect.ValueOf(member).Elem())
		newAnonymizer(nil, nil, &inspect.Capture{Input: &inspect.Input{}}).walk(reflect.ValueOf(member), "Future.Name", decode.Traits{})
		if after := fmt.Sprint(reflect.ValueOf(member).Elem()); after == before {
			t.Errorf("a %T keeps %s", member, after)
		}
	}
}

func TestSentencesKeepTickscopesOwnWords(t *testing.T) {
	everyone := []*record.Connection{{Player: "server", Map: "tick"}, {Player: "150", ReplayOff: "no map"}}
	for text, want := range map[string]string{
		`At server tick 150, nick is "server"; there is no map.`:      `At server tick 150, nick is "player-1"; there is no map.`,
		"A desync would go unnoticed: no map.":                        "A desync would go unnoticed: reason-1.",
		`The client sent event 3 ("a (b)") 9 times over 2 s.`:         `The client sent event 3 ("text-1") 9 times over 2 s.`,
		"The client sent event 3 (stored by version 1) 9 times over.": `The client sent event 3 ("text-1") 9 times over.`,
	} {
		if got := newAnonymizer(nil, everyone, &inspect.Capture{Input: &inspect.Input{}}).sentence(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// Anonymizing must leave alone whatever a protocol and tickscope wrote themselves.
func TestOwnNamesSurvive(t *testing.T) {
	capture := inspecttest.Load(t, inspecttest.Input(inspecttest.Generate(t, game.Config{Scenario: "firefight", Clients: 2, Duration: 8 * time.Second})))
	data := write(t, capture, Options{Finding: capture.Overview().Findings[0], Anonymize: true})
	for _, replaced := range regexp.MustCompile(`"(\w+)": ?\[?\s*"(?:text|reason)-\d+"`).FindAllSubmatch(data, -1) {
		if member := string(replaced[1]); member != "text" {
			t.Fatalf("%s is replaced; if tickscope chose its text, list it in ownMembers", replaced[0])
		}
	}
}

func TestFieldNamesFromTheWireAreReplaced(t *testing.T) {
	for fromWire, want := range map[bool]string{false: `{"Ann.health":7}`, true: `{"field-1":7}`} {
		event := &record.Event{Fields: decode.Fields{Layout: &decode.Layout{Fields: []decode.Field{{Name: "Ann.health"}}}, Raw: []int64{7}}}
		a := newAnonymizer(nil, nil, &inspect.Capture{Input: &inspect.Input{}})
		a.traits[event.Conn] = decode.Traits{WireFieldNames: fromWire}
		a.replace(event)
		if got := export.AppendJSON(nil, event); !bytes.Contains(got, []byte(want)) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestStoredPayloadsLoseTheNamesOfTheirFields(t *testing.T) {
	head := func(t record.Type) record.Header { return record.Header{Type: t, Conn: 1, Frame: 1} }
	f := &record.Finding{Header: head(record.TypeFinding), ID: 1, Kind: record.KindSilence}
	fields := decode.Fields{Layout: &decode.Layout{Fields: []decode.Field{{Name: "Ann.health"}}}, Raw: []int64{7}}
	capture := inspecttest.Load(t, &inspect.Input{Stored: []record.Record{
		f,
		&record.Connection{Header: head(record.TypeConnection), Protocol: "enet", Layers: []string{"enet", "godot4"}},
		&record.Event{Header: head(record.TypeEvent), Fields: fields},
	}})
	data := write(t, capture, Options{Finding: f, Anonymize: true})
	if bytes.Contains(data, []byte("Ann")) || !bytes.Contains(data, []byte(`{"field-1":7}`)) {
		t.Errorf("got %s", data)
	}
}

func TestANameThatIsNotUTF8HasOneStandIn(t *testing.T) {
	f := &record.Finding{
		Header: record.Header{Type: record.TypeFinding, Conn: 1, Frame: 1}, ID: 1, Kind: record.KindHitDenied, Message: `"Zo\xeb" missed`,
	}
	player := &record.Connection{Header: record.Header{Type: record.TypeConnection, Conn: 1}, Player: "Zo\xeb"}
	capture := inspecttest.Load(t, &inspect.Input{Stored: []record.Record{f, player}})
	data := write(t, capture, Options{Finding: f, Anonymize: true})
	for _, want := range []string{`\"player-1\" missed`, `"player": "player-1"`} {
		if !bytes.Contains(data, []byte(want)) {
			t.Errorf("no %s in\n%s", want, data)
		}
	}
}
