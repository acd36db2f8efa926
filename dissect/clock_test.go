package dissect_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
)

// adder is a game in which each input is added to the player's x.
type adder struct{ x [1]int64 }

func (a *adder) Configure(decode.Settings) error { return nil }
func (a *adder) SetState(player decode.Fields)   { a.x[0] = player.Raw[0] }
func (a *adder) Step(input decode.Fields)        { a.x[0] += input.Raw[0] }
func (a *adder) Apply(decode.Event)              {}
func (a *adder) State() (decode.Fields, error) {
	return decode.Fields{Layout: placeLayout, Raw: a.x[:]}, nil
}

// clockedGame is a server that steps each tick on time, and repeats the last
// input for one that has not come.
type clockedGame struct {
	stated, atClient, byClaims bool
	// A snapshot follows every so many ticks, and bugAt is one that goes wrong.
	every, bugAt int
	loss         float64
	jitter       time.Duration
}

// play returns the script, and the inputs that ever arrived.
func (g clockedGame) play(random *rand.Rand) (*script, map[int64]bool) {
	const rounds, depth, latency, buffer = 400, 6, 20 * time.Millisecond, 10 * time.Millisecond
	s := &script{traits: decode.Traits{Name: "script", SeqBits: 16, MissingInput: decode.MissingRepeat, StepsByClock: g.stated}}
	s.simulation = func() dissect.Simulation { return &adder{} }
	arrivals, arrived := map[int]time.Duration{}, map[int64]bool{}
	inputs, claims := make([]int64, rounds), make([]int64, rounds+1)
	for n := range rounds {
		inputs[n] = random.Int64N(9)
		claims[n+1] = claims[n] + inputs[n]
		up := &step{at: time.Duration(n) * tick, dir: c2s, packet: decode.Packet{Seq: uint64(n), HasSeq: true, Inputs: decode.Inputs{Layout: buttonLayout}}}
		up.packet.HasPrediction = g.byClaims
		up.packet.Prediction = decode.Prediction{Input: decode.InputID{Tick: int64(n)}, State: decode.Fields{Layout: placeLayout, Raw: claims[n+1 : n+2]}}
		lost := g.loss > 0 && n > 0 && (random.Float64() < g.loss || n >= 200 && n < 245)
		for input := max(n-depth+1, 0); input <= n; input++ {
			up.packet.Inputs.IDs = append(up.packet.Inputs.IDs, decode.InputID{Tick: int64(input)})
			up.packet.Inputs.Raw = append(up.packet.Inputs.Raw, inputs[input])
			arrived[int64(input)] = arrived[int64(input)] || !lost
		}
		if !lost {
			arrivals[n] = up.at + latency + time.Duration(random.Int64N(int64(g.jitter)+1))
		}
		arrivals[0] = latency // The session starts with it.
		if !g.atClient {
			up.at = arrivals[n]
		}
		if g.atClient || !lost {
			s.steps = append(s.steps, up)
		}
	}

	var x, last int64
	for n := range rounds {
		now := time.Duration(n)*tick + latency + buffer
		has := func(seq int) bool { at, ok := arrivals[seq]; return ok && at < now }
		for seq := n; seq < n+depth; seq++ {
			if has(seq) {
				last = inputs[n]
			}
		}
		if x += last; g.byClaims && has(n) {
			x = claims[n+1]
		}
		if n == g.bugAt {
			x += 100
		}
		if n%g.every == 0 {
			s.steps = append(s.steps, g.snapshot(n, x, now, has))
		}
	}
	return s, arrived
}

func (g clockedGame) snapshot(n int, x int64, now time.Duration, has func(seq int) bool) *step {
	down := decode.Packet{Seq: uint64(n / g.every), HasSeq: true, Snapshots: []decode.Snapshot{{
		Tick: int64(n), LastInput: decode.InputID{Tick: int64(n)}, HasLastInput: true,
		Player: decode.EntityDelta{Layout: placeLayout, Changes: []decode.Change{{Raw: x}}}, HasPlayer: true,
	}}}
	if n == 0 {
		down.Settings = &decode.Settings{ClientAuthority: g.byClaims}
	}
	for seq := n + 1; seq >= 0; seq-- {
		if has(seq) && !down.HasAck {
			down.Ack, down.HasAck = decode.Ack{Seq: uint64(seq), Width: 32}, true
		} else if age := int(down.Ack.Seq) - seq; has(seq) && age <= 32 {
			down.Ack.Bits |= 1 << (age - 1)
		}
	}
	if g.atClient {
		now += tick
	}
	return &step{at: now, dir: s2c, packet: down}
}

func TestAServerThatStepsByItsClockIsNotAccused(t *testing.T) {
	for seed := range seeds(96) {
		random := rand.New(rand.NewPCG(seed, 7))
		game := clockedGame{stated: seed&1 != 0, atClient: seed&2 != 0, byClaims: seed&4 != 0, every: 1 + random.IntN(4), bugAt: -1, loss: 0.1}
		// Only a description's word, or a snapshot for each tick, rules out that a delivered input was late.
		if game.stated || game.every == 1 {
			game.jitter = time.Duration(random.IntN(40)) * time.Millisecond
		}
		t.Run(fmt.Sprintf("%d %+v", seed, game), func(t *testing.T) {
			s, arrived := game.play(random)
			got := s.run(t)
			for _, f := range got.findings(record.KindDesync, record.KindTamper) {
				t.Error(f.Message)
			}
			for _, in := range all[*record.Input](got) {
				if in.Fate != record.InputUnknown && arrived[in.Tick] == (in.Fate == record.InputLost) {
					t.Errorf("input %d is called %s", in.Tick, in.Fate)
				}
			}
			if verified := only(t, all[*record.Connection](got)).VerifiedTicks; game.jitter < 10*time.Millisecond && verified < 150 {
				t.Errorf("only %d ticks are verified", verified)
			}
		})
	}
}

func TestAServerThatStepsByItsClockStillShowsItsBug(t *testing.T) {
	for _, byClaims := range []bool{false, true} {
		s, _ := clockedGame{stated: true, byClaims: byClaims, every: 1, bugAt: 300}.play(rand.New(rand.NewPCG(1, 1)))
		if f := only(t, s.run(t).findings(record.KindDesync)); *f.Tick != 300 {
			t.Error(f.Message)
		}
	}
}
