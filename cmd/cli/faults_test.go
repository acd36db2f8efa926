package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture/capturetest"
)

// sample is a capture in the repository, and the games that read it.
type sample struct {
	path  string
	games []dissect.Game
}

// allSamples finds the captures by their folders, so that a new protocol's are tried too.
func allSamples(t *testing.T) (samples []sample) {
	t.Helper()
	config := &Config{}
	for _, pattern := range []string{"captures/*.pcap*", "decode/*/testdata/*.pcap*", "decode/*/*/testdata/*.pcap*", "examples/*/*.pcap*"} {
		paths, err := filepath.Glob(filepath.Join("..", "..", pattern))
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range paths {
			in := newInput(config, path)
			keyFiles, _ := filepath.Glob(strings.TrimSuffix(path, filepath.Ext(path)) + ".key*")
			for _, file := range keyFiles {
				capturetest.Must(t, in.keys.AddFile(file))
			}
			in.Games = config.games(nil, nil, in.keys)
			description := filepath.Join(filepath.Dir(path), filepath.Base(filepath.Dir(path))+".yaml")
			if filepath.Base(path) == "skiff-peers.pcap.gz" {
				description = filepath.Join(filepath.Dir(path), "skiff-peers.yaml")
			}
			if _, err := in.readDescription(description); err != nil && !errors.Is(err, os.ErrNotExist) {
				t.Fatal(err)
			}
			samples = append(samples, sample{path, in.Games})
		}
	}
	return samples
}

func (s sample) read(t *testing.T) (datagrams []decode.Datagram) {
	t.Helper()
	source, err := dissect.Open(s.path)
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	const enough = 6000
	for len(datagrams) < enough {
		var d decode.Datagram
		if err := source.Next(&d); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		d.Payload = bytes.Clone(d.Payload)
		datagrams = append(datagrams, d)
	}
	return datagrams
}

// verdicts is what an analysis concludes.
type verdicts struct {
	connections []*record.Connection
	findings    []*record.Finding
}

func (s sample) analyse(t *testing.T, datagrams []decode.Datagram) (v verdicts) {
	t.Helper()
	options := dissect.Options{Games: s.games, Types: []record.Type{record.TypeConnection, record.TypeFinding}, Workers: 1}
	d := dissect.New(options, func(rec record.Record) error {
		switch rec := rec.(type) {
		case *record.Connection:
			v.connections = append(v.connections, rec)
		case *record.Finding:
			v.findings = append(v.findings, rec)
		}
		return nil
	})
	for i := range datagrams {
		if err := d.Add(&datagrams[i]); err != nil {
			t.Fatal(err)
		}
	}
	if err := d.Close(); err != nil {
		t.Fatal(err)
	}
	return v
}

// has reports whether there is a finding about the same trouble, give or take a coarse clock.
func (v verdicts) has(f *record.Finding) bool {
	const slack = 1.1
	return slices.ContainsFunc(v.findings, func(other *record.Finding) bool {
		sameWay := other.Dir == nil || f.Dir == nil || *other.Dir == *f.Dir
		overlaps := other.Time <= f.EndTime+slack && f.Time <= other.EndTime+slack
		return other.Kind == f.Kind && other.Client == f.Client && sameWay && overlaps
	})
}

// hasGaps reports whether a loss is of messages that are missing here too, even if a throttle may explain them.
func (v verdicts) hasGaps(f *record.Finding) bool {
	return f.Kind == record.KindPacketLoss && slices.ContainsFunc(v.connections, func(c *record.Connection) bool {
		return c.Client == f.Client && c.Traffic(*f.Dir).Messages.Missing >= f.Count
	})
}

func (v verdicts) totals() (totals []string) {
	for _, c := range v.connections {
		totals = append(totals, fmt.Sprintf("%v %v: %+v %+v inputs, %d+%d events, %d ticks verified",
			c.Client, c.Layers, c.Snapshots, c.Inputs, c.C2S.Events, c.S2C.Events, c.VerifiedTicks))
	}
	return totals
}

// What must remain of a clean capture's findings after a fault.
type remains func(*record.Finding) bool

func everything(*record.Finding) bool { return true }

func nothing(*record.Finding) bool { return false }

func provenErrors(f *record.Finding) bool { return f.Severity == record.SeverityError && !f.Inferred }

type captureFault struct {
	name    string
	apply   capturetest.Fault
	remains remains
	// lossless says that every packet can still be read, and named that the fault is a finding.
	lossless, named bool
}

func (fault captureFault) check(t *testing.T, clean, got verdicts) {
	t.Helper()
	for _, f := range got.findings {
		// In some formats, two packets in a row also read as one with a longer message.
		swallowed := fault.name == "coalesced" && f.Kind == record.KindPacketLoss
		if f.Severity != record.SeverityInfo && !clean.has(f) && !clean.hasGaps(f) && !swallowed {
			t.Errorf("false %s at %.2f s: %s", f.Kind, f.Time, f.Message)
		}
	}
	for _, f := range clean.findings {
		if fault.remains(f) && !got.has(f) {
			t.Errorf("the %s at %.2f s is gone: %s", f.Kind, f.Time, f.Message)
		}
	}
	if fault.lossless && !slices.Equal(got.totals(), clean.totals()) {
		t.Errorf("got %q, want %q", got.totals(), clean.totals())
	}
	namesClock := func(f *record.Finding) bool { return f.Kind == record.KindCaptureClock }
	if fault.named && !slices.ContainsFunc(got.findings, namesClock) {
		t.Error("the fault is not named")
	}
}

func TestAFaultOfTheCaptureMakesNoFindingAndHidesNone(t *testing.T) {
	faults := []captureFault{
		{name: "strays", apply: capturetest.AddStrays, remains: everything, lossless: true},
		{name: "copies", apply: capturetest.Copy, remains: everything, lossless: true},
		{name: "clock steps back", apply: capturetest.StepClockBack, remains: everything, lossless: true, named: true},
		{name: "frame misstamped", apply: capturetest.MisstampFrame, remains: everything, lossless: true, named: true},
		{name: "coarse clock", apply: capturetest.CoarsenClock, remains: provenErrors},
		{name: "coalesced", apply: capturetest.Coalesce, remains: provenErrors},
		{name: "snap length", apply: capturetest.Snap, remains: nothing},
		{name: "hole", apply: capturetest.Hole, remains: nothing},
	}
	seeds, _ := strconv.Atoi(os.Getenv("TICKSCOPE_SEEDS"))
	tried := map[string]bool{}
	for i, s := range allSamples(t) {
		datagrams := s.read(t)
		clean := s.analyse(t, datagrams)
		for _, c := range clean.connections {
			for _, layer := range c.Layers {
				tried[layer] = true
			}
		}
		for n := range max(seeds, 2) * len(faults) {
			fault := faults[n%len(faults)]
			t.Run(fmt.Sprintf("%s/%s/%d", filepath.Base(s.path), fault.name, n/len(faults)), func(t *testing.T) {
				t.Parallel()
				got := s.analyse(t, fault.apply(rand.New(rand.NewPCG(uint64(i), uint64(n))), datagrams))
				fault.check(t, clean, got)
			})
		}
	}
	for _, game := range builtInGames(nil, nil, nil) {
		for _, layer := range decode.Layers(game.Protocol) {
			if !tried[layer] {
				t.Errorf("no sample has %s", layer)
			}
		}
	}
}

func TestAClientThatMovesStaysOneConnectionInEveryProtocol(t *testing.T) {
	elsewhere := netip.MustParseAddrPort("203.0.113.77:40404")
	for _, s := range allSamples(t) {
		datagrams := s.read(t)
		clean := s.analyse(t, datagrams)
		c := clean.connections[0]
		if c.Protocol == record.UnknownProtocol || c.EndTime-c.Time < 2 {
			continue
		}
		sent := slices.DeleteFunc(slices.Clone(datagrams), func(d decode.Datagram) bool { return d.Src != c.Client })
		midway := sent[len(sent)/2].Elapsed
		got := s.analyse(t, capturetest.Move(datagrams, c.Client, elsewhere, midway, true))
		if !slices.Equal(got.totals(), clean.totals()) {
			t.Errorf("%s: got %q, want %q", s.path, got.totals(), clean.totals())
			continue
		}
		i := slices.IndexFunc(got.findings, func(f *record.Finding) bool { return f.Kind == record.KindAddressChange })
		if i < 0 || got.findings[i].Severity != record.SeverityInfo || got.findings[i].NewClient != elsewhere {
			t.Errorf("%s: the findings are %q", s.path, got.story())
		}
	}
}
