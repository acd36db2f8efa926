package cli

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/corpustest"
	"github.com/tickscope/tickscope/internal/text/words"
)

func TestEveryRecordFitsThePublishedSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("../../docs/records.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	truth := filepath.Join(t.TempDir(), "truth.jsonl")
	succeed(t, "generate", "--scenario", "demo", "--duration", "10s", "-o", truth+".pcap", "--truth", truth)
	every := strings.ReplaceAll(words.Join(record.Types()), " ", "")
	checked := map[string]int{}
	for _, text := range []string{
		succeed(t, "export", demoSample, "--type", every), succeed(t, "export", quakeSample, "--type", every),
		succeed(t, "export", quakeSample, "--protocol", "reference"), string(contentOf(t, truth)),
		succeed(t, "export", "../../examples/dungeon/dungeon.pcap", "--type", every),
	} {
		// Records with the same members fit alike, so a few of each shape will do.
		shapes := map[string]int{}
		for _, rec := range parseLines(t, text) {
			shape := fmt.Sprint(rec["type"], rec["kind"], rec["fate"], len(rec))
			if shapes[shape]++; shapes[shape] > 3 {
				continue
			}
			checked[rec["type"].(string)]++
			if err := schema.Validate(map[string]any(rec)); err != nil {
				t.Fatalf("%v\n%v", err, rec)
			}
		}
	}
	if len(checked) != len(record.Types()) {
		t.Errorf("checked only %v", checked)
	}
}

func TestTheFormatsHoldTheSameRecords(t *testing.T) {
	lines := parseLines(t, succeed(t, "export", outageSample, "--to", "3s"))
	var array []jsonRecord
	if err := json.Unmarshal([]byte(succeed(t, "export", outageSample, "--to", "3s", "--format", "json")), &array); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "out.csv")
	succeed(t, "export", outageSample, "--to", "3s", "-o", path)
	rows, err := csv.NewReader(strings.NewReader(string(contentOf(t, path)))).ReadAll()
	// The table has a heading in place of the capture record.
	if err != nil || !reflect.DeepEqual(lines, array) || len(rows) != len(lines) || lines[0]["type"] != "capture" || lines[0]["start"] == nil {
		t.Errorf("%d lines, %d in the array, %d rows, error %v; first %v", len(lines), len(array), len(rows), err, lines[0])
	}
}

func TestASelectionIsASubsetOfTheWhole(t *testing.T) {
	whole := succeed(t, "export", demoSample)
	part := succeed(t, "export", demoSample, "--conn", "2", "--from", "9s", "--to", "0:12.5", "--type", "snapshot,finding")
	for line := range strings.Lines(part) {
		rec := parseLines(t, line)[0]
		if !strings.Contains(whole, line) || rec["conn"] != 2.0 || rec["time"].(float64) > 12.5 || rec["complete"] == false {
			t.Fatalf("%s", line)
		}
	}
	if count := strings.Count(part, `"type":"snapshot"`); count < 50 || count > 106 {
		t.Errorf("%d snapshots in 3.5 s", count)
	}
}

func TestAFilterSelectsRecords(t *testing.T) {
	got := parseLines(t, succeed(t, "export", demoSample, "-Y", `type == "input" && "Forward" in keys && fate == "recovered"`))
	for _, rec := range got[1:] {
		if rec["fate"] != "recovered" || !slices.Contains(rec["keys"].([]any), any("Forward")) {
			t.Fatalf("%v", rec)
		}
	}
	if len(got) < 10 {
		t.Errorf("only %d records", len(got))
	}
}

func TestSummaryAsJSON(t *testing.T) {
	var got struct {
		Capture     record.Capture
		Connections []record.Connection
		Findings    []record.Finding
		Bandwidth   struct{ C2S struct{ Datagrams int64 } }
	}
	if err := json.Unmarshal([]byte(succeed(t, "summary", outageSample, "--json", "--bandwidth", "--conn", "1", "-Y", `severity == "error"`)), &got); err != nil {
		t.Fatal(err)
	}
	if got.Capture.Schema != 1 || len(got.Connections) != 1 || len(got.Findings) != 1 || got.Findings[0].Kind != record.KindInputLost ||
		got.Bandwidth.C2S.Datagrams != got.Connections[0].C2S.Packets {
		t.Errorf("%+v", got)
	}
}

func TestExportedPacketsAnalyseAsTheyDid(t *testing.T) {
	path := filepath.Join(t.TempDir(), "one.pcapng")
	succeed(t, "export", outageSample, "--conn", "1", "-o", path)
	messages := func(args ...string) (all []any) {
		for _, rec := range parseLines(t, succeed(t, append([]string{"export", "--type", "finding"}, args...)...)) {
			all = append(all, rec["message"])
		}
		return all
	}
	if got, want := messages(path), messages(outageSample, "--conn", "1"); len(got) == 0 || !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}

	succeed(t, "export", outageSample, "-Y", `type == "packet" && dir == "s2c" && size > 200`, "-o", path)
	want := strings.Count(succeed(t, "export", outageSample, "--type", "packet", "-Y", `dir == "s2c" && size > 200`), "\n")
	if got := strings.Count(succeed(t, "export", path, "--type", "datagram"), "\n"); got != want || got == 0 {
		t.Errorf("%d datagrams, want %d", got, want)
	}
}

func TestDatagramsAreWiresharksRows(t *testing.T) {
	known := map[string]string{"game-genshin.pcap": "kcp", "game-raknet.pcap": "raknet"}
	for _, table := range corpustest.Glob(t, "capture-files/*.udp.tsv") {
		path := strings.TrimSuffix(table, ".udp.tsv")
		exported := invoke(t, "export", path, "--type", "datagram")
		got := "frame\tsrc\tdst\tlength\n"
		for _, rec := range parseLines(t, exported.stdout) {
			got += fmt.Sprintf("%v\t%v\t%v\t%v\n", rec["frame"], rec["src"], rec["dst"], rec["length"])
		}
		if exported.status != statusDone || got != string(contentOf(t, table)) {
			t.Errorf("%s: status %d, %s\n%s", path, exported.status, exported.stderr, got)
		}
		if !strings.HasPrefix(filepath.Base(path), "game-") {
			continue
		}
		for _, rec := range parseLines(t, succeed(t, "export", path, "--type", "connection")) {
			if rec["protocol"] != record.UnknownProtocol && rec["protocol"] != known[filepath.Base(path)] {
				t.Errorf("%s is mistaken for %v", path, rec["protocol"])
			}
		}
	}
}
