package bandwidth

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/enet"
	"github.com/tickscope/tickscope/decode/schema"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

func measure(t *testing.T, capture *inspect.Capture, conn int, from, to time.Duration) *Usage {
	t.Helper()
	selected := inspect.Selection{Times: inspect.OptionalRange(from, to)}
	if conn != 0 {
		selected.Conns = []int{conn}
	}
	usage, err := Measure(t.Context(), capture, selected)
	if err != nil {
		t.Fatal(err)
	}
	return usage
}

func row(rows []Row, name string) Row {
	if i := slices.IndexFunc(rows, func(r Row) bool { return r.Name == name }); i >= 0 {
		return rows[i]
	}
	return Row{}
}

func checkSums(t *testing.T, usage *Usage, datagrams []decode.Datagram) {
	t.Helper()
	var wire int64
	for _, d := range datagrams {
		wire += int64(max(d.WireLength, d.Length))
	}
	if got := usage.C2S.WireBytes + usage.S2C.WireBytes; got != wire || usage.C2S.Datagrams+usage.S2C.Datagrams != int64(len(datagrams)) {
		t.Errorf("%d wire bytes, want %d", got, wire)
	}
	for _, traffic := range []*Traffic{&usage.C2S, &usage.S2C} {
		for name, rows := range map[string][]Row{"messages": traffic.Messages, "fields": traffic.Fields, "entities": traffic.Entities} {
			var bits int64
			for _, r := range rows {
				if bits += r.Bits; r.Bits <= 0 {
					t.Errorf("%s has %+v", name, r)
				}
			}
			if bits != 8*traffic.WireBytes {
				t.Errorf("%s add up to %d bits, want %d", name, bits, 8*traffic.WireBytes)
			}
		}
	}
}

// damaged returns the datagrams with some corrupted, cut short or of another flow.
func damaged(datagrams []decode.Datagram) []decode.Datagram {
	random := rand.New(rand.NewPCG(1, 2))
	datagrams = slices.Clone(datagrams)
	for i := 70; i < len(datagrams); i++ {
		switch d := &datagrams[i]; random.IntN(30) {
		case 0:
			d.Payload = slices.Clone(d.Payload)
			d.Payload[random.IntN(len(d.Payload))] ^= 0xff
		case 1:
			d.Payload = d.Payload[:len(d.Payload)/2]
		case 2:
			d.Src, d.Dst = netip.MustParseAddrPort("[2001:db8::1]:40000"), netip.MustParseAddrPort("[2001:db8::2]:53")
			d.Payload, d.WireLength = make([]byte, d.Length), 0
		}
	}
	return datagrams
}

func TestEveryBreakdownAddsUpToTheWireBytes(t *testing.T) {
	rough := game.Network{Loss: 0.05, Duplicate: 0.05, Reorder: 0.05, Latency: 20 * time.Millisecond}
	for name, datagrams := range map[string][]decode.Datagram{
		"reference": inspecttest.Generate(t, game.Config{Clients: 3, Duration: 8 * time.Second, Network: rough}),
		"quake3":    inspecttest.Sample(t, "quake3.pcap"),
	} {
		t.Run(name, func(t *testing.T) {
			capture := inspecttest.Load(t, inspecttest.Input(datagrams))
			usage := measure(t, capture, 0, 0, 0)
			checkSums(t, usage, datagrams)
			var duplicates int64
			for _, c := range capture.Overview().Connections {
				duplicates += c.S2C.Duplicates
			}
			if got := row(usage.S2C.Messages, rowDuplicate).Count; got != duplicates {
				t.Errorf("%d duplicates, but the connections have %d", got, duplicates)
			}
			if !usage.S2C.HasEntities() || row(usage.S2C.Entities, rowPlayer).Bits == 0 || usage.Deltas.SavedBits <= 0 {
				t.Errorf("entities %+v, deltas %+v", usage.S2C.Entities, usage.Deltas)
			}
			for _, r := range slices.Concat(usage.C2S.Fields, usage.S2C.Fields) {
				if strings.Contains(r.Name, rowUnnamed) || strings.Contains(r.Name, "masked") {
					t.Errorf("%+v is not broken down", r)
				}
			}
			if r := row(usage.C2S.Unchanged, rowOldInputs); r.Bits == 0 || r.Count == 0 || row(usage.S2C.Unchanged, rowOldEvents).Bits == 0 {
				t.Errorf("unchanged: %+v and %+v", usage.C2S.Unchanged, usage.S2C.Unchanged)
			}

			from, to := 2*time.Second, 5*time.Second
			checkSums(t, measure(t, capture, 0, from, to), slices.DeleteFunc(slices.Clone(datagrams), func(d decode.Datagram) bool { return d.Elapsed < from || d.Elapsed > to }))

			broken := damaged(datagrams)
			usage = measure(t, inspecttest.Load(t, inspecttest.Input(broken)), 0, 0, 0)
			checkSums(t, usage, broken)
			for _, name := range []string{rowMalformed, rowTruncated, rowPayload, rowHeaders} {
				if row(usage.C2S.Messages, name).Bits == 0 {
					t.Errorf("no row %s", name)
				}
			}
		})
	}
}

func TestDescribedProtocolsAndENetAddUp(t *testing.T) {
	for _, c := range []struct{ example, description string }{{"kart", "kart.yaml"}, {"dungeon", "dungeon.yaml"}, {"dungeon", ""}} {
		datagrams := inspecttest.Sample(t, "../examples/"+c.example+"/"+c.example+".pcap")
		in := inspecttest.Input(datagrams)
		in.Games = []dissect.Game{{Protocol: enet.New()}}
		if c.description != "" {
			text, err := os.ReadFile("../../../examples/" + c.example + "/" + c.description)
			if err != nil {
				t.Fatal(err)
			}
			if in.Games[0].Protocol, err = schema.Parse(c.description, text, enet.Transport()); err != nil {
				t.Fatal(err)
			}
		}
		usage := measure(t, inspecttest.Load(t, in), 0, 0, 0)
		checkSums(t, usage, datagrams)
		// ENet does not ack the dungeon's inputs, so a table of depths would show no loss whatever was lost.
		if compared := len(usage.Depths) > 0; compared != (c.example == "kart") {
			t.Errorf("%v: depths %+v", c, usage.Depths)
		}
		for _, r := range usage.S2C.Fields {
			if strings.Contains(r.Name, "]/") || r.Name == rowPayload {
				t.Errorf("%v: the row %s is no field", c, r.Name)
			}
		}
	}
}

func TestFragmentsCountAsTheMessageThatTheyMakeUp(t *testing.T) {
	usage := measure(t, inspecttest.Load(t, inspecttest.Input(inspecttest.Sample(t, "quake3.pcap"))), 1, 0, 0)
	gamestate, fragments := row(usage.S2C.Messages, "gamestate"), row(usage.S2C.Messages, "fragment")
	if fragments.Count == 0 || fragments.Bytes() > 12*fragments.Count || gamestate.Bytes() < 1300 {
		t.Errorf("gamestate %+v, fragments %+v", gamestate, fragments)
	}
}

func TestCompressedBitsAreSharedWithoutLoss(t *testing.T) {
	tree := decode.NewTree(make([]byte, 4))
	tree.Add("header", 0, 5, "")
	tree.Add("packed", 8, 25, "")
	tree.Add("padding", 25, 32, "")
	tree.Derive("expanded", make([]byte, 9))
	tree.Open("entity", 0)
	tree.MarkEntity(7)
	tree.Add("x", 0, 24, "")
	tree.Add("overlaps x", 16, 48, "")
	tree.Close(48)
	tree.Add("beyond the end", 48, 900, "")
	table, b := newFieldTable(), &newTotals().dirs[0]
	table.count(table.split(tree, "state"))
	table.rollUp(b)
	want := []Row{{"padding", 7, 1}, {"beyond the end", 6, 1}, {"entity/overlaps x", 6, 1}, {"entity/x", 5, 1}, {"header", 5, 1}, {rowUnnamed, 3, 1}}
	if got := rows(b.fields); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := row(rows(b.entities), "entity 7"); got.Bits != 11 || got.Count != 1 {
		t.Errorf("got %v", got)
	}
}

func TestUnchangedValuesAreThoseEqualToTheBaseline(t *testing.T) {
	capture := inspecttest.Play(t, game.Config{Clients: 1, Duration: 5 * time.Second})
	usage := measure(t, capture, 1, 0, 0)
	// Alone in the arena, a player's health never changes; the first snapshot has nothing to repeat.
	sent, unchanged := row(usage.S2C.Fields, "player/health"), row(usage.S2C.Unchanged, "player/health")
	if sent.Count < 100 || unchanged.Count != sent.Count-1 {
		t.Errorf("sent %+v, unchanged %+v", sent, unchanged)
	}
	if moved := row(usage.S2C.Unchanged, "player/x"); moved.Count > sent.Count*3/4 {
		t.Errorf("x unchanged: %+v", moved)
	}
	if want := capture.Overview().Connections[0].History; usage.History.SentBits/8 != want.SentBytes || usage.History.PlainBits/8 != want.RawBytes {
		t.Errorf("history %+v, want %+v", usage.History, want)
	}
}

func depth(t *testing.T, usage *Usage, ticks int) Depth {
	t.Helper()
	i := slices.IndexFunc(usage.Depths, func(d Depth) bool { return d.Ticks == ticks })
	if i < 0 {
		t.Fatalf("no depth %d in %+v", ticks, usage.Depths)
	}
	return usage.Depths[i]
}

func TestOtherDepthsAgreeWithPlayingAtThatDepth(t *testing.T) {
	for _, tap := range []game.Tap{game.TapServer, game.TapClient} {
		play := func(ticks int) *inspect.Capture {
			outages := []game.Outage{{Start: 2 * time.Second, Length: 900 * time.Millisecond, Way: game.Uplink}, {Start: 5 * time.Second, Length: 200 * time.Millisecond, Way: game.Uplink}}
			return inspecttest.Play(t, game.Config{Clients: 1, Duration: 9 * time.Second, Depth: ticks, Tap: tap, Network: game.Network{Outages: outages}})
		}
		capture := play(24)
		usage := measure(t, capture, 1, 0, 0)
		if own := depth(t, usage, 24); !own.Actual || own.Bits != usage.History.SentBits || own.Lost == 0 {
			t.Errorf("%s: own depth %+v, history %+v", tap, own, usage.History)
		}
		if enough := depth(t, usage, 24+int(depth(t, usage, 24).Lost)); enough.Lost != 0 {
			t.Errorf("%s: %+v", tap, enough)
		}
		for _, ticks := range []int{1, 4, 24, 48} {
			other := play(ticks)
			counts, predicted := other.Overview().Connections[0].Inputs, depth(t, usage, ticks)
			if predicted.Lost != counts.Lost || predicted.Recovered != counts.Recovered {
				t.Errorf("%s: predicted %+v, played %+v", tap, predicted, counts)
			}
			// Other losses make the bot walk elsewhere, and so press other keys.
			if played := measure(t, other, 1, 0, 0).History.SentBits; predicted.Bits < played*8/10 || predicted.Bits > played*12/10 {
				t.Errorf("%s: depth %d costs %d bits, predicted %d", tap, ticks, played, predicted.Bits)
			}
		}
	}
}

func TestSaysWhatItCannotMeasure(t *testing.T) {
	capture := inspecttest.Load(t, inspecttest.Input(inspecttest.Sample(t, "quake3.pcap")))
	if usage := measure(t, capture, 0, 0, 0); usage.Depths != nil || !strings.Contains(usage.Text(5), "ticks are timestamps") {
		t.Errorf("got\n%s", usage.Text(5))
	}
	if _, err := Measure(t.Context(), capture, inspect.Selection{Conns: []int{9}}); err == nil {
		t.Error("measured a connection that is not there")
	}
	if _, err := Measure(t.Context(), inspecttest.Load(t, &inspect.Input{}), inspect.Selection{}); !errors.Is(err, ErrNoDatagrams) {
		t.Errorf("stored records: %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Measure(cancelled, capture, inspect.Selection{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	if text := measure(t, inspecttest.Load(t, inspecttest.Input(nil)), 0, 0, 0).Text(0); !strings.Contains(text, "0 B in 0 datagrams") {
		t.Errorf("an empty capture gives\n%s", text)
	}
}

func BenchmarkMeasure(b *testing.B) {
	datagrams := inspecttest.Generate(b, game.Config{Clients: 16, Duration: 20 * time.Second})
	capture := inspecttest.Load(b, inspecttest.Input(datagrams))
	for b.Loop() {
		if _, err := Measure(b.Context(), capture, inspect.Selection{}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*len(datagrams))/b.Elapsed().Seconds(), "datagrams/s")
}
