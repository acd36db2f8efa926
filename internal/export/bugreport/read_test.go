package bugreport

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/explain"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

// version1 must never be regenerated: users have files like it.
func version1(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
}

func TestVersion1OpensHoweverItTravelled(t *testing.T) {
	data := version1(t)
	var document any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&document); err != nil {
		t.Fatal(err)
	}
	sorted, _ := json.MarshalIndent(document, "", "\t")
	wide, _ := binary.Append([]byte{0xff, 0xfe}, binary.LittleEndian, utf16.Encode([]rune(string(data))))
	bigEndian, _ := binary.Append([]byte{0xfe, 0xff}, binary.BigEndian, utf16.Encode([]rune(string(data))))
	for name, variant := range map[string][]byte{
		"as written":      data,
		"CRLF and BOM":    append([]byte("\ufeff\r\n"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))...),
		"UTF-16":          wide,
		"UTF-16BE":        bigEndian,
		"members sorted":  sorted,
		"later additions": bytes.Replace(data, []byte(`"window": [`), []byte(`"novel": 1, "window": [{"type":"novel","conn":1},`), 1),
	} {
		capture := open(t, variant, builtIn)
		f := byID(capture, capture.Input.Report.Finding)
		if f == nil || f.Kind != record.KindInputLost || f.Conn != 2 || f.Cause == 0 || !strings.Contains(explained(t, capture, f.ID), "the server repeated") {
			t.Errorf("%s: got %+v", name, f)
		}
		if !capture.HasBytes() {
			t.Errorf("%s: its packets no longer decode as they did: %v", name, capture.Input.Notes)
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	data := string(version1(t))
	edit := func(old, replacement string) string { return strings.Replace(data, old, replacement, 1) }
	for want, damaged := range map[string]string{
		"format version 2, and this":  edit(`"version": 1`, `"version": 2, "capture": 5`),
		"cut short":                   data[:len(data)/2],
		"line 3: invalid character":   edit(`"version": 1`, `"version": one`),
		`string does not fit "versio`: edit(`"version": 1`, `"version": "1"`),
		"neither a capture nor a bug": `{"type":"capture","schema":1}` + "\n" + `{"type":"packet"}`,
		`lacks "finding"`:             edit(`"finding": {`, `"x": {`),
		`lacks "type"`:                edit(`"causes": [`, `"causes": [null,`),
		"does not fit there":          edit(`"window": [`, `"window": [3,`),
		"does not belong there":       edit(`"causes": [`, `"causes": [{"type":"input","conn":2},`),
		`belong in "window"`:          edit(`"window": [`, `"window": [{"type":"input","conn":9},`),
		"time is out of range":        edit(`"window": [`, `"window": [{"type":"input","conn":2,"time":1e300},`),
		`"connections" lacks`:         edit(`"conn": 2`, `"conn": 3`),
		"used twice":                  edit(`"causes": [`, `"causes": [{"type":"finding","conn":2,"id":900},{"type":"finding","conn":2,"id":900},`),
		`"window" is not a list`:      edit(`"window": [`, `"window": 1, "x": [`),
		"illegal base64":              edit(`"payload":"`, `"payload":"!`),
		"longer than its length":      edit(`"payload":"`, `"payload":"AAAA`),
		"does not rise":               edit(`{"frame":`, `{"frame":999`),
		"more than any report holds":  edit(`"window": [`, `"window": [{"type":"snapshot","entities":[{}`+strings.Repeat(",{}", maxRecordBytes/3)+`]},`),
	} {
		if _, err := Open(t.Context(), "bug.json", []byte(damaged), builtIn); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "bug.json is") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestCapturesAreNotTakenForReports(t *testing.T) {
	// A pcapng file starts with four bytes of white space, and then a length.
	for _, start := range []string{"", "\n\r\r\n", "\n\r\r\n\x20{\x00\x00", "\xd4\xc3\xb2\xa1", "\x1f\x8b", "[1]"} {
		if IsReport([]byte(start)) {
			t.Errorf("%q", start)
		}
	}
}

// FuzzOpen needs -fuzzminimizetime 1x, or it spends its time shrinking these seeds.
func FuzzOpen(f *testing.F) {
	f.Add([]byte(`{"format":"tickscope-report","version":1,"capture":{},"window_to":9,"connections":[{"type":"connection","conn":1,"protocol":"reference"}],` +
		`"finding":{"type":"finding","conn":1,"id":1,"kind":"hit_denied","time":2,"end_time":3,"others":[1]},` +
		`"window":[{"type":"shot","conn":1,"time":2,"target":1,"outcome":"denied","server_tick":5,"rewind_error_ms":4}]}`))
	// A seed of a few lines leaves the fuzzer time for more than parsing.
	var short []string
	for line := range strings.Lines(string(version1(f))) {
		if bulk := strings.HasPrefix(line, `    {"`) && strings.HasSuffix(line, ",\n"); !bulk || len(short)%40 == 0 {
			short = append(short, line)
		}
	}
	f.Add([]byte(strings.Join(short, "")))
	f.Fuzz(func(t *testing.T, data []byte) {
		in, err := Open(t.Context(), "bug.json", data, builtIn)
		if err != nil {
			return
		}
		in.Report.Explanation = nil
		capture := inspecttest.Load(t, in)
		for _, finding := range capture.Overview().Findings {
			if _, err := explain.Finding(t.Context(), capture, finding); err != nil {
				t.Fatal(err)
			}
			for _, format := range Formats() {
				if _, err := Write(t.Context(), capture, io.Discard, Options{Finding: finding, Anonymize: true, Format: format}); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
}
