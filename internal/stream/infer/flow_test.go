package infer

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
)

// oneWay returns a client's packets at 50 a second: a type byte, a number, and random bytes.
func oneWay(count int, number func(i int) uint16) (captured []passing) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range count {
		payload := binary.BigEndian.AppendUint16([]byte{7}, number(i))
		for range 30 {
			payload = append(payload, byte(r.Uint32()))
		}
		datagram := decode.Datagram{Frame: int64(i + 1), Elapsed: time.Duration(i) * 20 * time.Millisecond, Payload: payload, Length: len(payload)}
		captured = append(captured, passing{Datagram: datagram})
	}
	return captured
}

func TestCountersThatAreNoSequence(t *testing.T) {
	for name, test := range map[string]struct {
		number func(int) uint16
		want   Reason
	}{
		"a tick that is sometimes sent twice":   {func(i int) uint16 { return uint16(i - i/40) }, UsedAgain},
		"a count of messages":                   {func(i int) uint16 { return uint16(i + i/7) }, GapsTakeNoTime},
		"every second tick":                     {func(i int) uint16 { return uint16(2 * i) }, TopOfCounter},
		"a counter that starts again and again": {func(i int) uint16 { return uint16(i%200 + 1000*(i/200%2)) }, Jumps},
		"resends that begin after the sample":   {func(i int) uint16 { return uint16(min(i, i-(i-2000)/10)) }, UsedAgain},
	} {
		h := inferAll(oneWay(3000, test.number)).Headers()[0]
		if h.Sequence.Found() || !slices.ContainsFunc(h.Doubts, func(d Doubt) bool { return d.Reason == test.want }) {
			t.Errorf("%s: the sequence is %+v, and the doubts are %+v", name, h.Sequence.Field, h.Doubts)
		}
	}
}

func TestAWrapAfterTheSampleCorrectsTheWidth(t *testing.T) {
	h := inferAll(oneWay(5000, func(i int) uint16 { return 0x5000 | uint16(i)&0xFFF })).Headers()[0]
	if want := (Field{Low: 16, Bits: 12, Big: true}); h.Sequence.Field != want || h.Sequence.Tally[Numbered] != 5000 {
		t.Errorf("got %+v", h.Sequence)
	}
}

func TestAFlowIsSampledAgainAfterALongLobby(t *testing.T) {
	flow := inferAll(oneWay(6000, func(i int) uint16 { return uint16(max(0, i-3000)) }))
	if !flow.Headers()[0].Sequence.Found() || flow.Since() < 3000 {
		t.Errorf("got %+v from frame %d", flow.Headers()[0], flow.Since())
	}
}

func TestALobbyOfAnyLengthHidesNoSequence(t *testing.T) {
	for lobby := 50; lobby < 2000; lobby += 50 {
		captured := oneWay(4000, func(i int) uint16 { return uint16(9000 + i) })
		for i := range captured {
			// Nothing but a slow counter's value tells the lobby from the game.
			captured[i].Payload[3] = byte(i / 300)
			if i < lobby {
				copy(captured[i].Payload[1:], "LO\x08BY")
			}
		}
		if h := inferAll(captured).Headers()[0]; h.Sequence.Low != 16 {
			t.Errorf("after %d packets: got %+v", lobby, h)
		}
	}
}

func TestByteMap(t *testing.T) {
	captured := oneWay(500, func(i int) uint16 { return uint16(i) })
	for i := range captured {
		p := &captured[i]
		p.Length += i % 9
		p.Payload[3] = byte(p.Length - 4)
		p.Payload[4] %= 3
		binary.LittleEndian.PutUint16(p.Payload[5:], uint16(p.Elapsed.Milliseconds()))
	}
	m := inferAll(captured).ByteMap(decode.ClientToServer)
	if want := []Kind{Constant, Counter, Counter, Length, FewValues, Clock, Clock, Random}; !slices.Equal(m.Kinds[:8], want) || m.RandomFrom != 7 {
		t.Errorf("got %v, random from %d", m.Kinds, m.RandomFrom)
	}
}

func TestAFloodOfFlowsStaysWithinTheBudget(t *testing.T) {
	var budget Budget
	flows := make([]Schedule, 20000)
	ended := 0
	for range 2000 {
		for i := range flows {
			if budget.Next(&flows[i], 0) == End {
				ended++
			}
			// Each sample under way may begin one more block before it is cut.
			if budget.blocks > 2*budgetBlocks {
				t.Fatalf("%d blocks are held", budget.blocks)
			}
		}
	}
	for i := range flows {
		budget.Release(&flows[i])
	}
	if ended == 0 || budget.blocks != 0 {
		t.Errorf("%d samples ended, and %d blocks are left", ended, budget.blocks)
	}
}

func FuzzFlow(f *testing.F) {
	f.Add([]byte{1, 0, 0, 1, 255, 3, 0, 0}, uint8(9))
	f.Fuzz(func(t *testing.T, steps []byte, size uint8) {
		// Each byte of the payload moves by its own step, which makes counters of every shape.
		var captured []passing
		payloads := [2][]byte{make([]byte, size), make([]byte, size)}
		for i := 0; i < 200 && len(steps) > 0; i++ {
			dir := decode.Direction(i+int(steps[i%len(steps)]>>7)) % 2
			for at := range payloads[dir] {
				payloads[dir][at] += steps[(at+i/64)%len(steps)]
			}
			datagram := decode.Datagram{Frame: int64(i + 1), Elapsed: time.Duration(i*int(steps[0])) * time.Millisecond, Payload: slices.Clone(payloads[dir]), Length: int(size)}
			captured = append(captured, passing{Datagram: datagram, dir: dir})
		}
		flow := inferAll(captured)
		for dir, h := range flow.Headers() {
			flow.ByteMap(decode.Direction(dir))
			for _, field := range []Field{h.Sequence.Field, h.Ack.Field, h.Ack.Map.Field, h.Tick.Field} {
				if start, end := field.Bytes(); field.Found() && (start < 0 || end > HeadBytes) {
					t.Errorf("%+v lies outside the head", field)
				}
			}
		}
	})
}

func BenchmarkInference(b *testing.B) {
	var flows [][]passing
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 16))
		captured := inventGame(r).play(r)
		flows = append(flows, captured[:min(len(captured), SampleSize)])
	}
	for i := 0; b.Loop(); i++ {
		inferAll(flows[i%len(flows)]).sample.release()
	}
}
