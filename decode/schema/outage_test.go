package schema_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

const narrowTicks = "s: {type: u16, role: sequence}, " +
	"i: {role: input, if: sender == client, fields: [t: {type: u8, role: input_tick}]}, " + snapshot + "l: {type: u8, role: last_input}]}"

// outage is one way for a capture to show a link that is down for a while.
type outage struct {
	name                  string
	noInputs, noSnapshots bool
	// sticks says that the server's last input stands still while no input arrives.
	sticks bool
}

func TestNarrowTicksKeepCountThroughAnOutage(t *testing.T) {
	for _, o := range []outage{
		{name: "uplink, at the server", noInputs: true, sticks: true},
		{name: "uplink, at a server that runs on", noInputs: true},
		{name: "uplink, at the client", sticks: true},
		{name: "downlink", noSnapshots: true},
		{name: "both ways", noInputs: true, noSnapshots: true},
	} {
		for _, ticksInPacket := range []int{1, 3} {
			for _, packets := range []int{10, 50, 130, 250, 700} {
				t.Run(fmt.Sprint(o.name, ticksInPacket, packets), func(t *testing.T) { o.check(t, ticksInPacket, packets) })
			}
		}
	}
}

func (o outage) check(t *testing.T, ticksInPacket, packets int) {
	const start = 400
	decoder, random := parse(t, described(narrowTicks)).NewDecoder(), rand.New(rand.NewPCG(1, uint64(packets)))
	expect := func(dir decode.Direction, seq int, want string, ticks ...byte) (arrived bool) {
		if seq > 0 && random.IntN(10) == 0 {
			return false
		}
		if got := says(decoder, dir, append([]byte{byte(seq), byte(seq >> 8)}, ticks...), nil); got != fmt.Sprintf("seq %d %s", seq, want) {
			t.Fatalf("got %s, want %s", got, want)
		}
		return true
	}
	var applied int
	for seq := range 2*start + packets {
		down, tick := seq >= start && seq < start+packets, 20+seq*ticksInPacket
		seen := (!down || !o.noInputs) && expect(decode.ClientToServer, seq, fmt.Sprint(tick, "{}"), byte(tick))
		if seen && !down || !o.sticks {
			applied = tick - 5
		}
		if !down || !o.noSnapshots {
			expect(decode.ServerToClient, seq, fmt.Sprintf("snapshot %d applied %d", tick, applied), byte(tick), byte(applied))
		}
	}
}

func TestADamagedSequenceIsNoOutage(t *testing.T) {
	decoder := parse(t, described(narrowTicks)).NewDecoder()
	for tick := range 100 {
		seq := tick
		if tick == 50 {
			seq += 20000
		}
		if got := says(decoder, decode.ClientToServer, []byte{byte(seq), byte(seq >> 8), byte(tick)}, nil); got != fmt.Sprintf("seq %d %d{}", seq, tick) {
			t.Fatalf("tick %d: got %s", tick, got)
		}
	}
}
