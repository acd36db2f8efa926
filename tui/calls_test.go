package tui

import (
	"testing"

	"github.com/tickscope/tickscope/decode/kcp2k"
	"github.com/tickscope/tickscope/decode/mirror"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

func TestCallsWithoutInputTicks(t *testing.T) {
	in := inspecttest.Input(inspecttest.Sample(t, "../examples/unity/mirror.pcap"))
	in.Games = []dissect.Game{{Protocol: kcp2k.Transport().Carry(mirror.New(nil))}}
	atBothSizes(t, inspecttest.Load(t, in), func(d *driver) {
		d.keys("2")
		d.shows("kcp2k+mirror", "← rpc 53292", "→ command 60824")
		d.enter("/", `payload contains hex("08bfdb45")`)
		d.shows("Matches in this connection: 1.")
		d.keys("f")
		d.shows(`arguments "08bfdb45"`)
		d.keys("6")
		d.shows("[by call]", "by node", "command 60824")
	})
}
