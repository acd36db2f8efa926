package cli

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture/capturetest"
)

func TestNoRecordComesFromBeforeTheSettledTime(t *testing.T) {
	// The packets that an outage loses show only when it ends.
	outage := generatedWith(t, "--clients", "1", "--duration", "30s", "--outage", "3s+8s")
	samples := append(allSamples(t), sample{outage, (&Config{}).games(nil, nil, nil)})
	bulky := slices.DeleteFunc(record.Types(), restsOnWholeConnection)
	for _, s := range samples {
		t.Run(filepath.Base(s.path), func(t *testing.T) {
			t.Parallel()
			datagrams := s.read(t)
			// One type at a time, or the slowest would cover for the others.
			for _, only := range bulky {
				settled := -time.Hour
				d := dissect.New(dissect.Options{Games: s.games, Types: []record.Type{only}, Workers: 1}, func(rec record.Record) error {
					if start, _ := record.Span(rec.(record.Located)); start < record.Seconds(settled) {
						t.Fatalf("a %s record of %g s came after %v had settled", only, start, settled)
					}
					return nil
				})
				for i := range datagrams {
					capturetest.Must(t, d.Add(&datagrams[i]))
					if i%16 == 0 {
						capturetest.Must(t, d.Flush())
						settled = max(settled, d.Settled())
					}
				}
				capturetest.Must(t, d.Close())
			}
		})
	}
}

func TestExportStopsReadingOnceItsRecordsHaveSettled(t *testing.T) {
	t.Parallel()
	// It must be longer than what is read ahead. Only a read to its end notices the cut.
	whole := contentOf(t, generatedWith(t, "--clients", "8", "--duration", "4m", "--loss", "2%"))
	long := scratchFile(t, "long.pcapng", whole[:len(whole)-5])
	const types = "packet,input,event,snapshot,replay,shot,message,series,datagram"
	full := invoke(t, "export", long, "--to", "2s", "--type", types+",finding")
	capturetest.Mentions(t, full.stderr, "cut short")
	var want strings.Builder
	for line := range strings.Lines(full.stdout) {
		if !strings.HasPrefix(line, `{"type":"finding"`) {
			want.WriteString(line)
		}
	}
	if got := succeed(t, "export", long, "--to", "2s", "--type", types); got != want.String() || got == "" {
		t.Errorf("stopping early gave %d bytes, and a full read %d", len(got), want.Len())
	}

	early := succeed(t, "export", long, "--to", "2s", "--format", "pcap")
	if full := invoke(t, "export", long, outageSample, "--to", "2s", "--format", "pcap"); !strings.HasPrefix(full.stdout, early) || full.stderr == "" {
		t.Errorf("several files were not read to the end, or gave other packets: %s", full.stderr)
	}
}
