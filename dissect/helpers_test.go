package dissect_test

import (
	"bytes"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/reference"
	"github.com/tickscope/tickscope/decode/reference/simulation"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/game"
)

var referenceGame = []dissect.Game{{Protocol: reference.New(), NewSimulation: simulation.New}}

// seeds returns how many seeds a test tries. TICKSCOPE_SEEDS multiplies it, for a long run.
func seeds(usual int) uint64 {
	factor, _ := strconv.Atoi(os.Getenv("TICKSCOPE_SEEDS"))
	return uint64(usual * max(factor, 1))
}

// records is what an analysis or a truth log holds.
type records []record.Record

func (r *records) add(rec record.Record) error {
	*r = append(*r, rec)
	return nil
}

// ofClient returns the records about one client.
func (r records) ofClient(client netip.AddrPort) (own records) {
	for _, rec := range r {
		if rec.(record.Located).Head().Client == client {
			own = append(own, rec)
		}
	}
	return own
}

func (r records) findings(kinds ...record.Kind) []*record.Finding {
	return slices.DeleteFunc(all[*record.Finding](r), func(f *record.Finding) bool { return !slices.Contains(kinds, f.Kind) })
}

func (r records) jsonLines() []byte {
	var out []byte
	for _, rec := range r {
		out = append(export.AppendJSON(out, rec), '\n')
	}
	return out
}

func all[R record.Record](r records) (matching []R) {
	for _, rec := range r {
		if typed, ok := rec.(R); ok {
			matching = append(matching, typed)
		}
	}
	return matching
}

func only[R record.Record](t testing.TB, list []R) R {
	t.Helper()
	if len(list) != 1 {
		var shown records
		for _, rec := range list {
			shown = append(shown, rec)
		}
		t.Fatalf("got %d records, want one:\n%s", len(list), shown.jsonLines())
	}
	return list[0]
}

func generate(t testing.TB, config game.Config) (datagrams []decode.Datagram, truth records) {
	t.Helper()
	keep := func(d *decode.Datagram) error {
		datagrams = append(datagrams, *d)
		datagrams[len(datagrams)-1].Payload = bytes.Clone(d.Payload)
		return nil
	}
	if err := game.Generate(config, keep, truth.add); err != nil {
		t.Fatal(err)
	}
	return datagrams, truth
}

func analyse(t testing.TB, options dissect.Options, datagrams []decode.Datagram) (got records) {
	t.Helper()
	d := dissect.New(options, got.add)
	for i := range datagrams {
		if err := d.Add(&datagrams[i]); err != nil {
			t.Fatal(err)
		}
	}
	if err := d.Close(); err != nil {
		t.Fatal(err)
	}
	return got
}

func analyseReference(t testing.TB, datagrams []decode.Datagram) records {
	t.Helper()
	return analyse(t, dissect.Options{Games: referenceGame, Workers: 1}, datagrams)
}

func show(rec record.Record) string { return string(export.AppendJSON(nil, rec)) }
