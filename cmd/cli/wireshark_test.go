package cli

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/internal/analysis/explain"
	"github.com/tickscope/tickscope/internal/capture/capturetest"
)

func explained(t *testing.T, args ...string) (e explain.Explanation) {
	t.Helper()
	got := invoke(t, append([]string{"explain", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(got.stdout), &e); err != nil {
		t.Fatal(err, got.stderr)
	}
	return e
}

func TestWiresharkShowsTheComments(t *testing.T) {
	selection := []string{"export", outageSample, "--conn", "1", "--from", "6s"}
	file := succeed(t, append(selection, "--format", "pcapng")...)
	originals := parseLines(t, succeed(t, append(selection, "--type", "datagram")...))
	comments := capturetest.Tshark(t, []byte(file), "-E", "occurrence=a", "-e", "frame.comment")
	if len(comments) != len(originals) {
		t.Fatalf("%d comments for %d packets", len(comments), len(originals))
	}
	for i, original := range originals {
		if want := fmt.Sprintf("frame %v, conn 1 ", original["frame"]); !strings.HasPrefix(comments[i], want) {
			t.Fatalf("%q does not start with %q", comments[i], want)
		}
	}
	capturetest.Mentions(t, strings.Join(comments, "\n"),
		"frame 826, conn 1 c2s: input, seq 26917, ack 33982, inputs 180-203,finding 2, input_lost (error): Inputs 204-210 never")
}

func TestTheDisplayFilterPicksTheExplanationsFrames(t *testing.T) {
	for _, question := range [][]string{{outageSample}, {demoSample}, {demoSample, "--finding", "9"}, {demoSample, "--at", "7s"}} {
		e := explained(t, question...)
		var want []string
		for _, step := range e.Steps {
			for _, frame := range step.Frames {
				want = append(want, fmt.Sprint(frame))
			}
		}
		slices.Sort(want)
		want = slices.Compact(want)
		got := capturetest.Tshark(t, contentOf(t, question[0]), "-Y", e.Wireshark.Filter, "-e", "frame.number")
		if e.Wireshark.Note != "" {
			// The note says that there are more.
			got = slices.DeleteFunc(got, func(frame string) bool { return !slices.Contains(want, frame) })
		}
		slices.Sort(got)
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%q: %+v picks %v, want %v", question, e.Wireshark, got, want)
		}
	}
}

func TestADisplayFilterNeedsTheFrameNumbersOfOneFile(t *testing.T) {
	first, second := filepath.Join(t.TempDir(), "1.pcap"), filepath.Join(t.TempDir(), "2.pcap")
	succeed(t, "export", outageSample, "--to", "5s", "-o", first)
	succeed(t, "export", outageSample, "--from", "5.0001s", "-o", second)
	for _, source := range [][]string{{first, second}, {savedReport(t, first, second)}} {
		if got := explained(t, source...).Wireshark; got.Filter != "" || got.Note == "" {
			t.Errorf("%q: %+v", source, got)
		}
	}
	want := explained(t, outageSample).Wireshark.Filter
	if got := explained(t, savedReport(t, outageSample, "--anonymize")).Wireshark; got.Filter != want {
		t.Errorf("a report gives %+v, want %q", got, want)
	}
}

func TestCommentsHoldNoNamesChatOrAddresses(t *testing.T) {
	for _, sample := range []string{demoSample, quakeSample} {
		file := succeed(t, "export", sample, "--format", "pcapng")
		comments := strings.Join(capturetest.Tshark(t, []byte(file), "-E", "occurrence=a", "-e", "frame.comment"), "\n")
		private := map[string]bool{}
		for _, rec := range parseLines(t, succeed(t, "export", sample, "--type", "connection,event")) {
			for _, member := range []string{"player", "client", "text"} {
				// A shorter text can be part of any word, and a command without arguments is its own name.
				if text, ok := rec[member].(string); ok && len(text) > 4 && text != rec["name"] {
					private[text] = true
				}
			}
		}
		if len(private) < 3 {
			t.Fatalf("%s has only %v", sample, private)
		}
		for text := range private {
			if strings.Contains(comments, text) {
				t.Errorf("the comments of %s have %q", sample, text)
			}
		}
	}
}

func TestCommentsHoldPlaintextOnlyOnRequest(t *testing.T) {
	eachEncrypted(t, func(t *testing.T, e encryptedExample) {
		command := []string{"export", e.capture(), "--keys", e.path(e.keyFile), "--protocol", e.description(), "--format", "pcapng"}
		discreet := succeed(t, command...)
		for _, word := range []string{", tick ", ", input ", ", inputs ", ", event ", "): "} {
			if strings.Contains(discreet, word) {
				t.Errorf("the comments have %q", word)
			}
		}
		capturetest.Mentions(t, discreet, "c2s: encrypted", "finding 1, ")

		open := invoke(t, append(command, "--plaintext")...)
		capturetest.Mentions(t, open.stderr, "plaintext that was decrypted")
		capturetest.Mentions(t, open.stdout, ", tick ", "): ")
		if holdsAny([]byte(open.stdout), secretsOf(t, e)...) {
			t.Error("the file holds a key")
		}
	})
}
