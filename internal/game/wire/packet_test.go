package wire

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game/sim"
)

const c2s, s2c = decode.ClientToServer, decode.ServerToClient

var samplePlayer = PlayerValues{16384, 512, 16418, 0, 0, 1024, 0, 0, 0, 100, 0, 1}

func stockWelcome() Welcome {
	rules := &sim.Rules{TickRate: 30, Templates: sim.StockTemplates(), World: sim.World{Tile: sim.GenerateTile(1), Tiles: 1}}
	welcome := NewWelcome(Game{SnapshotRate: 30, MaxRewindMillis: 500, Generator: StockGenerator, Seed: 1}, rules)
	welcome.Settings.Entity, welcome.Settings.Player, welcome.Settings.Map = 1, []byte("ash"), []byte("arena-1")
	return welcome
}

func datagram(dir decode.Direction, kind Kind, body []byte) []byte {
	header := Header{Dir: dir, Kind: kind, Session: 0x01020304}
	if kind.Sequenced() {
		header.Seq, header.HasAck, header.Ack, header.AckBits = 1000, true, 2000, 0xfffffffd
		header.AckDelay, header.EventAck = 5*time.Millisecond, 2
	}
	return header.Append(nil, body)
}

func sampleInput() *Input {
	m := &Input{Depth: 24, NewestEvent: 2, Predicted: samplePlayer, Events: []Event{NewEvent(EventChat, "gg", 1)}}
	m.Events[0].ID = 1
	for _, keys := range []sim.Keys{0, 0, sim.Forward} {
		m.Push(sim.Input{Keys: keys})
	}
	return m
}

func sampleSnapshot() *Snapshot {
	m := &Snapshot{Tick: 300, BaselineAge: 2, LastInput: 3, Applied: InputValues{1}, NewestEvent: 3, Player: samplePlayer}
	m.Diff([]Entity{{ID: 2}, {ID: 5}}, []Entity{{ID: 2, Values: [EntityWidth]int32{0: 4096, 3: -100}}})
	m.Events = []Event{{ID: 3, Kind: EventTemplate, Ring: 9, Affects: true, InputTick: 3, Values: [maxEventWidth]int64{1}}}
	return m
}

func samples() [][]byte {
	welcome, full := stockWelcome(), sampleSnapshot()
	full.BaselineAge, full.HasSettings, full.Settings = 0, true, welcome.Settings
	return [][]byte{
		datagram(c2s, KindConnect, AppendConnect(nil)),
		datagram(c2s, KindInput, sampleInput().Append(nil)),
		datagram(s2c, KindSnapshot, sampleSnapshot().Append(nil)),
		datagram(s2c, KindSnapshot, full.Append(nil)),
		datagram(s2c, KindChallenge, (&Challenge{7}).Append(nil)),
		datagram(c2s, KindResponse, (&Response{7, []byte("ash")}).Append(nil)),
		datagram(s2c, KindRefuse, (&Goodbye{ReasonFull, []byte("full")}).Append(nil)),
		datagram(c2s, KindDisconnect, (&Goodbye{}).Append(nil)),
		datagram(s2c, KindWelcome, welcome.Append(nil)),
		datagram(s2c, KindFragment, Split(1, KindWelcome, welcome.Append(nil))[0].Append(nil)),
	}
}

func (p *Packet) encode() []byte {
	bodies := map[Kind]func([]byte) []byte{
		KindConnect: AppendConnect, KindChallenge: p.Challenge.Append, KindResponse: p.Response.Append,
		KindRefuse: p.Goodbye.Append, KindDisconnect: p.Goodbye.Append, KindWelcome: p.Welcome.Append,
		KindInput: p.Input.Append, KindSnapshot: p.Snapshot.Append, KindFragment: p.Fragment.Append,
	}
	return p.Append(nil, bodies[p.Kind](nil))
}

// resealed makes a changed payload's checksum right again.
func resealed(payload []byte) []byte {
	payload = bytes.Clone(payload)
	if len(payload) >= versionAt {
		binary.BigEndian.PutUint32(payload[checksumAt:], checksum(payload[versionAt:]))
	}
	return payload
}

func checkTiling(t *testing.T, tree *decode.Tree) {
	t.Helper()
	covered := make([]int, len(tree.Buffers))
	for _, node := range tree.Nodes {
		if node.Start != covered[node.Buffer] || node.End < node.Start {
			t.Fatalf("%+v follows bit %d", node, covered[node.Buffer])
		}
		if !node.Group {
			covered[node.Buffer] = node.End
		}
	}
	for i, buffer := range tree.Buffers {
		if covered[i] != 8*len(buffer.Data) {
			t.Fatalf("the leaves cover %d bits of %d %s bytes", covered[i], len(buffer.Data), buffer.Name)
		}
	}
}

// The examples in the docs pin version 1: a change that fails here needs a new version.
func TestDocumentedBytes(t *testing.T) {
	doc, err := os.ReadFile("../../../docs/protocols/reference-wire-format.md")
	if err != nil {
		t.Fatal(err)
	}
	var documented strings.Builder
	for line := range strings.Lines(string(doc)) {
		digits, _, _ := strings.Cut(line, "#")
		documented.WriteString(strings.Join(strings.Fields(digits), ""))
	}
	welcome := stockWelcome()
	for _, want := range append(samples()[:3], welcome.Settings.append(nil)) {
		if !strings.Contains(documented.String(), hex.EncodeToString(want)) {
			t.Errorf("the docs lack % x", want)
		}
	}
}

func TestEveryMessageRoundTrips(t *testing.T) {
	for _, payload := range samples() {
		dir, ok := Sniff(payload, false)
		var packet Packet
		tree := decode.NewTree(payload)
		if err := packet.Parse(dir, payload, tree); !ok || err != nil || !bytes.Equal(packet.encode(), payload) {
			t.Fatalf("% x came back as % x: %v", payload, packet.encode(), err)
		}
		checkTiling(t, tree)
		if packet.Kind == KindFragment {
			continue
		}
		for size := range payload {
			if packet.Parse(dir, resealed(payload[:size]), nil) == nil {
				t.Errorf("%d of the %d bytes of a %s parse", size, len(payload), packet.Kind)
			}
		}
	}
}

func TestInputsRoundTripAtEveryDepth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var packet Packet
	for depth := 1; depth <= 64; depth++ {
		m, pushed := Input{Depth: depth}, []sim.Input{}
		for range 70 {
			in := sim.Input{Keys: sim.Keys(random.IntN(2)), Yaw: random.Uint32(), Pitch: -int32(random.IntN(9) / 8)}
			m.Push(in)
			pushed = append(pushed, in)
			if err := packet.Parse(c2s, datagram(c2s, KindInput, m.Append(nil)), nil); err != nil || packet.Input.Ticks != min(depth, len(pushed)) {
				t.Fatalf("depth %d, tick %d: %d ticks, %v", depth, m.Tick, packet.Input.Ticks, err)
			}
			for age := range packet.Input.Ticks {
				if got, want := packet.Input.At(age), pushed[len(pushed)-1-age]; got != want {
					t.Fatalf("depth %d, age %d: %+v, want %+v", depth, age, got, want)
				}
			}
		}
	}
}

func TestPatchUndoesDiff(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var baseline []Entity
	for range 500 {
		var current []Entity
		for id := int64(1); id < 8; id++ {
			if random.IntN(3) > 0 {
				current = append(current, Entity{ID: id * id * id, Values: [EntityWidth]int32{-random.Int32N(2), 8: random.Int32N(2)}})
			}
		}
		var m Snapshot
		var packet Packet
		m.Diff(baseline, current)
		if err := packet.Parse(s2c, datagram(s2c, KindSnapshot, m.Append(nil)), nil); err != nil || !slices.Equal(packet.Snapshot.Patch(nil, baseline), current) {
			t.Fatalf("%v to %v: %v", baseline, current, err)
		}
		baseline = current
	}
}

func TestErrorsNameFieldAndBit(t *testing.T) {
	input := samples()[1]
	for _, c := range []struct {
		at    int
		value byte
		field string
		bit   int
	}{
		{0, 'X', "magic", 0}, {8, 2, "version", 64}, {9, 0x86, "type", 72}, {9, 0x07, "type", 72},
		{29, 0, "tick", 232}, {30, 65, "depth", 240}, {31, 4, "ticks", 248},
		{35, 0b010, "keys_key", 256}, {35, 0b1001, "keys_key", 256},
		{len(input) - 3, 1, "end", 8 * (len(input) - 1)},
	} {
		payload := bytes.Clone(input)
		payload[c.at] = c.value
		got, ok := errors.AsType[*decode.Error](new(Packet).Parse(c2s, resealed(payload), nil))
		if !ok || got.Field != c.field || got.Bit != c.bit {
			t.Errorf("%+v: got %v", c, got)
		}
	}
	for bit := 32; bit < 8*len(input); bit++ {
		payload := bytes.Clone(input)
		payload[bit/8] ^= 1 << (bit % 8)
		if got, ok := errors.AsType[*decode.Error](new(Packet).Parse(c2s, payload, nil)); !ok || got.Field != "checksum" {
			t.Fatalf("with bit %d flipped: %v", bit, got)
		}
	}
}

func TestFragmentsJoinInAnyOrder(t *testing.T) {
	welcome := stockWelcome()
	parts := Split(1, KindWelcome, welcome.Append(nil))
	slices.Reverse(parts)
	var joiner Reassembler
	var packet Packet
	for i, part := range slices.Insert(parts, 0, parts[0]) {
		payload := datagram(s2c, KindFragment, part.Append(nil))
		tree := decode.NewTree(payload)
		if err := errors.Join(packet.Parse(s2c, payload, tree), joiner.Add(&packet, tree)); err != nil || len(payload) > MaxDatagram {
			t.Fatalf("%d bytes: %v", len(payload), err)
		}
		if checkTiling(t, tree); (packet.Message == KindWelcome) != (i == part.Count) {
			t.Fatalf("datagram %d gives a %s", i, packet.Message)
		}
	}
	if !reflect.DeepEqual(packet.Welcome, welcome) {
		t.Error("the welcome changed on its way")
	}
}

func TestLargestMessagesFitOneDatagram(t *testing.T) {
	const far, fast = sim.MaxTiles * sim.TileSide * sim.Cell, -2 * sim.MaxSpeed
	player := PlayerValues{far, far, far, fast, fast, fast, math.MaxUint32, math.MinInt32, 63, 1e6, 1e6, 1}
	input := Input{Depth: 64, Tick: 1 << 31, NewestEvent: 1 << 31, Predicted: player}
	for i := range 64 {
		input.Push(sim.Input{Keys: sim.Keys(i), Yaw: uint32(i), Pitch: int32(i)})
	}
	snapshot := Snapshot{Tick: 1 << 31, LastInput: 1 << 31, NewestEvent: 1 << 31, Player: player, Applied: InputValues{1 << 31, 1 << 31, math.MinInt32}, HasSettings: true}
	snapshot.Settings = Settings{Entity: 1 << 31, Player: make([]byte, MaxName), Map: make([]byte, MaxName)}
	var gone, come []Entity
	for i := range int64(16) {
		gone = append(gone, Entity{ID: (2*i + 1) << 26})
		come = append(come, Entity{ID: (2*i + 2) << 26, Values: [EntityWidth]int32{far, far, far, fast, fast, fast, 65535, -16384, 63}})
	}
	snapshot.Diff(gone, come)
	for _, body := range [][]byte{input.Append(nil), snapshot.Append(nil)} {
		if size := len(body) + binary.MaxVarintLen32 + EventBudget; size > MaxBody {
			t.Errorf("a body can have %d bytes", size)
		}
	}
}

func TestSetup(t *testing.T) {
	stock := stockWelcome()
	want, err := ParseSetup(Setup(stock.Settings.Game, stock.Content))
	if got, midGame := ParseSetup(Setup(stock.Settings.Game, nil)); err != nil || midGame != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("the stock game differs without its welcome: %v, %v", err, midGame)
	}
	want.World.Tile = &sim.Tile{}
	empty := NewWelcome(Game{SnapshotRate: 1}, want)
	if got, err := ParseSetup(Setup(empty.Settings.Game, empty.Content)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("a world of its own: %v", err)
	}
	future := stock.Settings.Game
	future.SimVersion++
	want.Templates[0].Crouched = 9
	broken := NewWelcome(stock.Settings.Game, want)
	for reason, setup := range map[string][]byte{
		"customised world": Setup(empty.Settings.Game, nil), "simulation version 2": Setup(future, nil),
		"neither": nil, "crouched is 9": Setup(broken.Settings.Game, broken.Content),
	} {
		if _, err := ParseSetup(setup); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want %q", err, reason)
		}
	}
}

// checkSkipping reports whether the payload parses.
func checkSkipping(t *testing.T, dir decode.Direction, payload []byte) bool {
	t.Helper()
	var whole, skipping Packet
	skipping.Snapshot.SkipEntities = true
	err := whole.Parse(dir, payload, nil)
	if got := skipping.Parse(dir, payload, nil); !reflect.DeepEqual(got, err) {
		t.Fatalf("%x gives %v without its entities, and %v with them", payload, got, err)
	}
	if len(skipping.Snapshot.Entities) > 0 || (err == nil && !reflect.DeepEqual(skipping.Snapshot.Events, whole.Snapshot.Events)) {
		t.Fatalf("%x gives %+v without its entities", payload, skipping.Snapshot)
	}
	return err == nil
}

func TestSkippingEntitiesAcceptsAndRejectsTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	const rounds = 5000
	accepted := 0
	for range rounds {
		entities := make([]Entity, 1+random.IntN(4))
		for i := range entities {
			entities[i].ID = int64(1 + 100*i + random.IntN(100))
			for field := range entities[i].Values {
				entities[i].Values[field] = random.Int32() >> random.IntN(48)
			}
		}
		snapshot := sampleSnapshot()
		snapshot.Diff(nil, entities)
		body := snapshot.Append(nil)
		for range random.IntN(3) {
			body[random.IntN(len(body))] = []byte{0, 0x7f, 0x80, 0xff}[random.IntN(4)]
		}
		if random.IntN(8) == 0 {
			body = body[:random.IntN(len(body))]
		}
		if checkSkipping(t, decode.ServerToClient, datagram(decode.ServerToClient, KindSnapshot, body)) {
			accepted++
		}
	}
	if accepted < rounds/5 || accepted > rounds*4/5 {
		t.Errorf("%d of %d parse, so one case is hardly tried", accepted, rounds)
	}
}

func FuzzParse(f *testing.F) {
	for _, payload := range samples() {
		f.Add(payload)
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		payload = resealed(payload)
		dir, _ := Sniff(payload, false)
		var fast, detailed Packet
		tree := decode.NewTree(payload)
		err := detailed.Parse(dir, payload, tree)
		if !reflect.DeepEqual(err, fast.Parse(dir, payload, nil)) || !reflect.DeepEqual(fast, detailed) {
			t.Fatal("the tree changes the result")
		}
		checkSkipping(t, dir, payload)
		if err != nil {
			return
		}
		checkTiling(t, tree)
		if err := fast.Parse(dir, detailed.encode(), nil); err != nil {
			t.Fatalf("encoded again: %v", err)
		}
		if detailed.Kind == KindWelcome {
			if rules, err := ParseSetup(Setup(detailed.Welcome.Settings.Game, detailed.Welcome.Content)); err == nil {
				rules.Step(new(samplePlayer.Player()), sim.Input{Keys: sim.Forward | sim.Ctrl})
			}
		}
	})
}
