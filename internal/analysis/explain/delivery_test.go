package explain

import (
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

func TestABlackHoleIsOneChainWithItsRemedy(t *testing.T) {
	capture := inspecttest.Play(t, scenario("blackhole"))
	for _, kind := range []record.Kind{record.KindMTUBlackHole, record.KindPacketLoss} {
		says(t, explainKind(t, capture, kind), "observed: 1200 bytes or more were lost", "observed: the smaller packets",
			"inferred: probe the path", "observed: lost after the capture point")
	}
}

func TestAChainCrossesConnections(t *testing.T) {
	flood := &record.Finding{Header: record.Header{Conn: 1}, ID: 1, Kind: record.KindTrafficBurst, Message: "The client flooded."}
	relayed := &record.Finding{Header: record.Header{Conn: 2}, ID: 2, Kind: record.KindTrafficBurst, Cause: 1}
	for conn, want := range map[int]string{2: "observed: The client flooded.", 1: "inferred: trouble on 1 other connection"} {
		n := &narrator{}
		own := n.tellElsewhere(conn, []*record.Finding{flood, relayed})
		if len(own) != 1 || own[0].Conn != conn {
			t.Errorf("connection %d is left with %v", conn, own)
		}
		says(t, &Explanation{Steps: n.steps}, want)
	}
}

func TestATickWrapsAtTheWidthOfItsField(t *testing.T) {
	desync := func(inputTick int64) *record.Finding {
		return &record.Finding{Kind: record.KindDesync, InputTick: &inputTick}
	}
	for _, test := range []struct {
		bits  int
		tick  int64
		wants []string
	}{
		{8, 768, []string{"coincidence: the 8-bit input tick wrapping from 255 to 0", "inferred: All 3 desync findings"}},
		{8, 640, []string{"coincidence: reaching 2^7"}},
		{16, 512, []string{"coincidence: reaching 2^9"}},
		{0, 512, []string{"coincidence: reaching 2^9"}},
		{16, 768, nil},
	} {
		s := &scene{
			traits:   decode.Traits{InputTickBits: test.bits},
			findings: []*record.Finding{desync(256), desync(513), desync(768)},
			inputs:   []*record.Input{{Tick: test.tick - 1}, {Tick: test.tick}},
		}
		told := &telling{scene: s, finding: desync(test.tick)}
		told.tickEdges(inspect.Between(-1, 1))
		if len(told.steps) != len(test.wants) {
			t.Errorf("%d bits, tick %d: got %+v", test.bits, test.tick, told.steps)
		}
		says(t, &Explanation{Steps: told.steps}, test.wants...)
	}
}
