package cli

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestTheNameDemoWorksWhereverACaptureDoes(t *testing.T) {
	otherEnd := scratchFile(t, "copy.pcapng", contentOf(t, demoSample))
	for _, args := range [][]string{
		{"explain", "demo", "--conn", "ash", "--at", "8s"},
		{"report", "demo", "--port", "50001", "--format", "md"},
		{"check", "demo", "--port", "50001"},
		{"infer", "demo", "--port", "50001"},
		{"summary", "--each", "demo", "--port", "50001"},
		{"compare", "demo", outageSample, "--port", "50001"},
		{"export", otherEnd, "--other-end", "demo", "--port", "50001", "--type", "connection"},
		{"try", kartLayout, "demo", "--frame", "1"},
	} {
		t.Run(args[0], func(t *testing.T) {
			withFile := slices.Clone(args)
			for i, arg := range args {
				if arg == "demo" {
					withFile[i] = demoSample
				}
			}
			got := invoke(t, args...)
			want := invoke(t, withFile...)
			wantText := strings.ReplaceAll(want.stdout+want.stderr, demoSample, "demo")
			if want.stdout == "" || got.status != want.status || oneSpaced(got.stdout+got.stderr) != oneSpaced(wantText) {
				t.Errorf("got %+v\nwant %+v", got, want)
			}
		})
	}
}

func TestAFileNamedDemoComesFirst(t *testing.T) {
	outage := contentOf(t, outageSample)
	t.Chdir(t.TempDir())
	if err := os.WriteFile("demo", outage, 0o666); err != nil {
		t.Fatal(err)
	}
	if got := succeed(t, "summary", "demo"); !strings.HasPrefix(got, "demo: 2 connections") {
		t.Errorf("got %s", got)
	}
}

func TestTheDemoIsNotJoinedWithFiles(t *testing.T) {
	if got := invoke(t, "summary", "demo", outageSample); got.status == statusDone || !strings.Contains(got.stderr, "on its own") {
		t.Errorf("got %+v", got)
	}
}
