package schema_test

import (
	"fmt"
	"math"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

const (
	skirmishYAML  = "testdata/skirmish.yaml"
	skirmishTicks = 700
	skirmishDepth = 6
	// The client's packets of these ticks are dropped before the capture point.
	outageFrom, outageTo = 300, 309
	mispredictedTick     = 500
)

var skirmishEnds = [2]netip.AddrPort{netip.MustParseAddrPort("192.0.2.9:50000"), netip.MustParseAddrPort("192.0.2.1:45000")}

// bitWriter packs the highest bit first.
type bitWriter struct {
	data []byte
	bits int
}

func (w *bitWriter) put(width, value int) {
	for i := width - 1; i >= 0; i-- {
		if w.bits%8 == 0 {
			w.data = append(w.data, 0)
		}
		w.data[w.bits/8] |= byte(value>>i&1) << (7 - w.bits%8)
		w.bits++
	}
}

func (w *bitWriter) flag(set bool) bool {
	w.put(1, map[bool]int{true: 1}[set])
	return set
}

func (w *bitWriter) varint(value int) {
	for ; value >= 0x80; value >>= 7 {
		w.put(8, value|0x80)
	}
	w.put(8, value)
}

func (w *bitWriter) point(eighths int) record.Position {
	w.varint(eighths<<1 ^ eighths>>31)
	w.put(16, 0xC100)
	w.put(6, eighths&63)
	return record.Position{float64(eighths) / 8, -2.5, float64(eighths&63) / 4}
}

func (w *bitWriter) message(kind int, write func(*bitWriter)) {
	var body bitWriter
	write(&body)
	w.flag(true)
	w.put(4, kind)
	w.varint(len(body.data))
	w.data = append(w.data, body.data...)
	w.bits = 8 * len(w.data)
}

// skirmish is a played game: its capture, and the facts that it holds.
type skirmish struct {
	datagrams []decode.Datagram
	facts     []string
	// arrived lists each direction's ticks, which also number its packets.
	arrived [2][]int
}

func skirmishKeys(tick int) int { return tick / 4 % 32 }
func skirmishTurn(tick int) int { return tick/4%3 - 1 }

func playSkirmish() *skirmish {
	g := &skirmish{}
	for tick := range skirmishTicks {
		if tick < outageFrom || tick > outageTo {
			g.send(decode.ClientToServer, tick, g.client)
		}
		g.send(decode.ServerToClient, tick, g.server)
	}
	g.note(fact{Type: "inputs_lost", From: outageFrom, To: outageTo + 1 - skirmishDepth})
	slices.Sort(g.facts)
	g.facts = slices.Compact(g.facts)
	return g
}

func (g *skirmish) note(f fact) {
	f.Client = skirmishEnds[decode.ClientToServer].String()
	g.facts = append(g.facts, f.String())
}

func (g *skirmish) send(dir decode.Direction, tick int, messages func(*bitWriter, int)) {
	const firstSequence = 900
	var w bitWriter
	w.put(10, firstSequence+tick)
	if got := g.arrived[dir.Reverse()]; w.flag(len(got) > 0) {
		newest := got[len(got)-1]
		w.put(10, firstSequence+newest+1)
		for i := range 16 {
			w.flag(slices.Contains(got, newest-i))
		}
	}
	w.put(8, tick)
	messages(&w, tick)
	w.flag(false)
	elapsed := time.Duration(tick)*50*time.Millisecond + time.Duration(dir)*10*time.Millisecond
	g.arrived[dir] = append(g.arrived[dir], tick)
	g.datagrams = append(g.datagrams, decode.Datagram{
		Frame: int64(len(g.datagrams) + 1), Time: time.Unix(1e9, 0).Add(elapsed), Elapsed: elapsed,
		Src: skirmishEnds[dir], Dst: skirmishEnds[dir.Reverse()], Payload: w.data, Length: len(w.data),
	})
}

func (g *skirmish) client(packet *bitWriter, tick int) {
	packet.message(9, func(w *bitWriter) { w.put(24, tick) })
	packet.message(1, func(w *bitWriter) {
		oldest := max(tick-skirmishDepth+1, 0)
		w.put(3, tick-oldest)
		var sent []int
		for at := oldest; at < oldest+12; at++ {
			if w.flag(at == oldest || at <= tick && at%4 == 0) {
				sent = append(sent, at)
			}
			if at <= tick {
				g.note(fact{Type: "input", Tick: int64(at), Buttons: uint64(skirmishKeys(at))})
			}
		}
		for _, at := range sent {
			if w.put(5, skirmishKeys(at)); w.flag(skirmishTurn(at) != 0) {
				w.put(6, skirmishTurn(at))
			}
		}
		w.point(tick + map[int]int{mispredictedTick: 64}[tick])
	})
	if tick%40 < 2 {
		packet.message(2, func(w *bitWriter) {
			text := fmt.Sprint("über ", tick/40)
			w.put(3, tick/40)
			for _, b := range []byte(text + "\x00") {
				w.put(8, int(b))
			}
			g.note(fact{Type: "event", Dir: "c2s", ID: int64(tick / 40), Text: &text})
		})
	}
}

// server sends a soldier that moves on odd ticks, and a rocket that lives from tick 10 to 19 of every 50.
func (g *skirmish) server(packet *bitWriter, tick int) {
	packet.message(3, func(w *bitWriter) { w.put(3, tick/40) })
	packet.message(1, func(w *bitWriter) {
		applied := g.arrived[decode.ClientToServer][len(g.arrived[decode.ClientToServer])-1]
		w.flag(true)
		w.put(6, applied)
		// While the client is not heard, the server sends the whole state.
		full := tick == 0 || applied != tick
		w.put(4, map[bool]int{false: 1}[full])
		w.point(applied)
		if w.flag(tick%50 == 20) {
			w.put(7, 100)
			w.flag(false)
		}
		soldierX := 40 - (tick+1)/2
		world := map[int64]record.Position{3: new(bitWriter).point(soldierX)}
		var things []int
		if full || tick%2 == 1 {
			things = append(things, 3)
		}
		if tick%50/10 == 1 {
			things = append(things, 100)
		}
		w.put(2, len(things))
		previous := 0
		for _, id := range things {
			w.varint(id - previous)
			if previous = id; w.flag(full || id == 100 && tick%50 == 10) {
				w.put(2, id/100)
			}
			if id == 3 {
				w.point(soldierX)
				w.put(7, 99)
			} else {
				world[100] = w.point(9 * tick)
				w.put(32, int(math.Float32bits(0.5)))
			}
		}
		g.note(fact{Type: "snapshot", Tick: int64(tick), Entities: world})
	})
}

func TestAThirdGame(t *testing.T) {
	game := playSkirmish()
	records := analyse(t, parse(t, readFile(t, skirmishYAML)), game.datagrams)
	sameFacts(t, factsOf(records), game.facts)

	for _, input := range only[*record.Input](records) {
		if turn, _ := input.Fields.Get("turn"); turn != int64(skirmishTurn(int(input.Tick))) || !input.Fields.Complete() {
			t.Errorf("input %d has %s", input.Tick, input.Fields.AppendJSON(nil))
		}
	}
	for _, event := range only[*record.Event](records) {
		if event.Sends != 2 || event.AckFrame != event.Frame+1 || event.Name != "say" {
			t.Errorf("event %+v", event)
		}
	}
	s := only[*record.Snapshot](records)[11]
	got := fmt.Sprintf("%v %s %s", *s.Player.Pos, s.Entities[0].Fields.AppendJSON(nil), s.Entities[1].Fields.AppendJSON(nil))
	if want := `[1.375 -2.5 2.75] {"class":0,"at.x":34,"at.y":-2.5,"at.z":34,"health":99} {"class":1,"at.x":99,"at.y":-2.5,"at.z":35,"fuel":0.5}`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	var mispredicted []int64
	for _, finding := range only[*record.Finding](records) {
		if finding.Kind == record.KindMisprediction {
			mispredicted = append(mispredicted, *finding.Tick)
		}
	}
	c := only[*record.Connection](records)[0]
	if !slices.Equal(mispredicted, []int64{mispredictedTick}) || c.C2S.Fates.LostBefore != outageTo-outageFrom+1 || c.Server != skirmishEnds[decode.ServerToClient] {
		t.Errorf("mispredictions at %v, fates %+v, server %v", mispredicted, c.C2S.Fates, c.Server)
	}
}
