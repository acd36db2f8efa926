package dissect_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// duel scripts two peers with rollback, seen at the server's end. From faultTick
// on, the client's world differs if desyncs is set, and it sends checksums of
// ticks that it only predicted if predicts is.
func duel(seed uint64, desyncs, predicts bool) *script {
	random := rand.New(rand.NewPCG(seed, 0))
	lag := 1 + random.IntN(5)
	arrived := [2][]bool{arrivalsWith(0.04, random), arrivalsWith(0.04, random)}
	s := &script{traits: decode.Traits{Name: "duel", SeqBits: 16}}
	for n := range harbourTicks {
		for _, dir := range []decode.Direction{c2s, s2c} {
			packet := decode.Packet{Seq: uint64(n), HasSeq: true, Inputs: decode.Inputs{Layout: buttonLayout}}
			for input := max(n-7, 0); input <= n; input++ {
				packet.Inputs.IDs = append(packet.Inputs.IDs, decode.InputID{Tick: int64(input)})
				packet.Inputs.Raw = append(packet.Inputs.Raw, int64(input+1000*int(dir)))
			}
			packet.Ack, packet.HasAck = ackUpTo(arrived[dir.Reverse()], n-lag)
			// It repeats its last few checksums, so that a loss leaves no tick out.
			for tick := max(int64(packet.Ack.Seq)-3, 0); packet.HasAck && tick <= int64(packet.Ack.Seq); tick++ {
				sum := decode.Checksum{Tick: tick, Value: uint64(tick)}
				if dir == c2s && desyncs && tick >= faultTick {
					sum.Value += 5000
				}
				packet.Checksums = append(packet.Checksums, sum)
			}
			if dir == c2s && predicts && n >= faultTick {
				packet.Checksums = []decode.Checksum{{Tick: int64(n), Value: random.Uint64()}}
			}
			if dir == s2c || arrived[dir][n] {
				s.steps = append(s.steps, &step{at: time.Duration(n)*tick + time.Duration(dir)*time.Millisecond, dir: dir, packet: packet})
			}
		}
	}
	return s
}

func TestPeersDesyncAtTheFirstConfirmedTickThatDiffers(t *testing.T) {
	for seed := range seeds(6) {
		f := only(t, duel(seed, true, false).run(t).findings(worldKinds...))
		bothInputs := strings.Contains(f.Message, `{"buttons" 100}`) && strings.Contains(f.Message, `{"buttons" 1100}`)
		if f.Severity != record.SeverityError || *f.Tick != faultTick || f.Inferred || !bothInputs {
			t.Errorf("seed %d: got %s", seed, show(f))
		}
	}
}

func TestPeersThatAgreeOrOnlyPredictHaveNoDesync(t *testing.T) {
	for seed := range seeds(6) {
		for _, predicts := range []bool{false, true} {
			got := duel(seed, false, predicts).run(t)
			noWorldFindings(t, got)
			c := only(t, all[*record.Connection](got))
			excused := strings.Contains(strings.Join(c.Notes, " "), "shows no desync")
			if analysis := c.AnalysisOf(record.KindChecksumMismatch); analysis.Conclusive() == predicts || excused != predicts {
				t.Errorf("seed %d, predicts %t: %+v, notes %q", seed, predicts, analysis, c.Notes)
			}
		}
	}
}
