// Package inspecttest loads captures for tests.
package inspecttest

import (
	"bytes"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/quake3"
	"github.com/tickscope/tickscope/decode/reference"
	"github.com/tickscope/tickscope/decode/reference/simulation"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/inspect"
)

// Games returns the reference game, with its simulation, and Quake III.
func Games() []dissect.Game {
	return []dissect.Game{{Protocol: reference.New(), NewSimulation: simulation.New}, {Protocol: quake3.New()}}
}

// Generate returns the datagrams of a reference game.
func Generate(t testing.TB, config game.Config) (datagrams []decode.Datagram) {
	t.Helper()
	err := game.Generate(config, func(d *decode.Datagram) error {
		const ethernetIPAndUDP = 42
		own := owned(d)
		own.WireLength = d.Length + ethernetIPAndUDP
		datagrams = append(datagrams, own)
		return nil
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return datagrams
}

// Sample returns the datagrams of one of the project's sample captures.
func Sample(t testing.TB, name string) (datagrams []decode.Datagram) {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	reader, err := capture.Open(filepath.Join(filepath.Dir(here), "..", "..", "..", "captures", name))
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	for d := new(decode.Datagram); reader.Next(d) == nil; {
		datagrams = append(datagrams, owned(d))
	}
	return datagrams
}

func owned(d *decode.Datagram) decode.Datagram {
	own := *d
	own.Payload = bytes.Clone(d.Payload)
	return own
}

type source []decode.Datagram

func (s *source) Next(d *decode.Datagram) error {
	if len(*s) == 0 {
		return io.EOF
	}
	*d = (*s)[0]
	*s = (*s)[1:]
	return nil
}

// Input returns an input that gives the datagrams, to be decoded with [Games].
func Input(datagrams []decode.Datagram) *inspect.Input {
	return &inspect.Input{Name: "match.pcapng", Version: "test", Source: new(source(datagrams)), Games: Games()}
}

// Load reads all of an input. The capture is closed when the test ends.
func Load(t testing.TB, in *inspect.Input) *inspect.Capture {
	t.Helper()
	loaded, err := inspect.Load(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = loaded.Close() })
	if err := loaded.Wait(); err != nil {
		t.Fatal(err)
	}
	return loaded
}

// Play loads a reference game.
func Play(t testing.TB, config game.Config) *inspect.Capture {
	t.Helper()
	return Load(t, Input(Generate(t, config)))
}

// Finding returns the first finding of a kind.
func Finding(t testing.TB, loaded *inspect.Capture, kind record.Kind) *record.Finding {
	t.Helper()
	findings := loaded.Overview().Findings
	i := slices.IndexFunc(findings, func(f *record.Finding) bool { return f.Kind == kind })
	if i < 0 {
		t.Fatalf("no %s among %d findings", kind, len(findings))
	}
	return findings[i]
}
