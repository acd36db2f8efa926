package cli

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const storedFolder = "testdata/version1/"

func TestStoredFilesGiveTheReleasesRecords(t *testing.T) {
	const types = "capture,packet,input,event,snapshot,replay,shot,finding,connection,datagram"
	t.Chdir(storedFolder)
	for name, input := range map[string][]string{
		"reference":         {"reference.pcapng"},
		"templates":         {"templates.pcapng"},
		"kart":              {"kart.pcap", "--protocol", "kart.yaml", "--sim", "go run ./simulate"},
		"dungeon":           {"dungeon.pcap", "--protocol", "dungeon.yaml"},
		"anonymized-report": {"anonymized-report.json"},
		"described-report":  {"described-report.json"},
	} {
		t.Run(name, func(t *testing.T) {
			got := invoke(t, slices.Concat([]string{"export", "--type", types}, input)...)
			if got.status != statusDone {
				t.Fatal(got.stderr)
			}
			today := map[string][]jsonRecord{}
			for _, rec := range parseLines(t, got.stdout) {
				today[placeOf(rec)] = append(today[placeOf(rec)], rec)
			}
			for _, stored := range storedRecords(t, name+".jsonl.gz") {
				candidates := today[placeOf(stored)]
				if !slices.ContainsFunc(candidates, func(rec jsonRecord) bool { return keeps(rec, stored) }) {
					t.Fatalf("the release wrote\n%v\nand today there is\n%v", stored, candidates)
				}
			}
		})
	}
}

func TestStoredTemplatesMakeTheSameGame(t *testing.T) {
	made := filepath.Join(t.TempDir(), "made.pcapng")
	succeed(t, "generate", "--templates", storedFolder+"templates.yaml", "--clients", "2", "--duration", "2s", "--authority", "client", "-o", made)
	if succeed(t, "export", "--type", "snapshot", made) != succeed(t, "export", "--type", "snapshot", storedFolder+"templates.pcapng") {
		t.Error("the snapshots differ from those that the release made")
	}
}

func storedRecords(t *testing.T, path string) []jsonRecord {
	t.Helper()
	reader, err := gzip.NewReader(bytes.NewReader(contentOf(t, path)))
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(reader)
	if err != nil || len(text) == 0 {
		t.Fatalf("%s has %d bytes, error %v", path, len(text), err)
	}
	return parseLines(t, string(text))
}

func placeOf(rec jsonRecord) string { return fmt.Sprint(rec["type"], rec["conn"], " ", rec["frame"]) }

// keeps reports whether a record has every member of a stored one, with the same
// value. Sentences may be reworded, and new kinds of finding shift the ids.
func keeps(rec, stored jsonRecord) bool {
	free := []string{"version", "message", "notes", "reason", "replay_off"}
	if stored["type"] == "finding" {
		free = append(free, "id", "cause")
	}
	// An input whose fate the release left unknown may now be shown to have arrived.
	if stored["fate"] == "unknown" && rec["fate"] == "arrived" {
		free = append(free, "fate")
	}
	if arrived, isInputs := stored["arrived"].(float64); isInputs && rec["arrived"].(float64)+rec["unknown"].(float64) == arrived+stored["unknown"].(float64) {
		free = append(free, "arrived", "unknown")
	}
	for name, want := range stored {
		got, present := rec[name]
		switch object, isObject := want.(map[string]any); {
		case !present:
			return false
		case slices.Contains(free, name):
		case isObject:
			if inner, _ := got.(map[string]any); !keeps(inner, object) {
				return false
			}
		case !reflect.DeepEqual(got, want):
			return false
		}
	}
	return true
}

func TestNewColumnsComeAfterTheReleases(t *testing.T) {
	const release = "type,conn,client,frame,time,tick,epoch,ordinal,buttons,keys,fate,inferred,late,conflict,sends,last_frame,fields," +
		"dir,channel,id,name,text,frames,ack_frame,ack_ms,"
	header, _, _ := strings.Cut(succeed(t, "export", storedFolder+"reference.pcapng", "--format", "csv", "--type", "input,event"), "\n")
	if !strings.HasPrefix(header, release) {
		t.Errorf("the columns are %s", header)
	}
}
