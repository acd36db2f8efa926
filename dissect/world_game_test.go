package dissect_test

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
)

var boatLayout = &decode.Layout{Fields: []decode.Field{
	{Name: "x", Role: decode.RoleX, Scale: 1.0 / 256, Unit: "m"}, {Name: "y", Role: decode.RoleY, Scale: 1.0 / 256, Unit: "m"}, {Name: "blink"},
}}

// boats is a world: the values of each entity.
type boats map[int64][3]int64

// Besides the players, whose ids count from 1, a harbour has these entities.
const (
	ferry = 1020 // circles
	buoy  = 1030 // rests, and blinks
	shell = 1040 // flies until shellEnd

	harbourTicks = 300
	faultTick    = 100
	shellEnd     = 150
)

// harbour is a game with delta snapshots, seen at its server. Its hooks plant faults. They may be nil.
type harbour struct {
	seed    uint64
	clients int
	loss    float64
	// alter changes what a client is given. previous is what it was given a tick ago.
	alter func(client, tick int, world, previous boats)
	// baseline replaces the newest acked tick by another, or by -1 for a full snapshot.
	baseline func(client, tick, acked int) int
	// twice says when the ferry is listed twice.
	twice func(client, tick int) bool
}

func (h *harbour) world(tick int) boats {
	circle := func(phase, radius float64) [3]int64 {
		sin, cos := math.Sincos(phase + float64(h.seed) + float64(tick)/40)
		return [3]int64{int64(radius * cos), int64(radius * sin)}
	}
	world := boats{ferry: circle(0, 1500), buoy: {2300, -1000, int64(tick % 2)}}
	for client := range min(h.clients, 12) {
		world[int64(client+1)] = circle(float64(client+1), 3000)
	}
	if tick < shellEnd {
		world[shell] = [3]int64{int64(10 * tick), 500}
	}
	return world
}

func deltas(base, world boats) (all []decode.EntityDelta) {
	for _, id := range slices.Sorted(maps.Keys(world)) {
		if old, had := base[id]; !had || old != world[id] {
			values := world[id]
			changes := []decode.Change{{Raw: values[0]}, {Field: 1, Raw: values[1]}, {Field: 2, Raw: values[2]}}
			all = append(all, decode.EntityDelta{ID: id, Layout: boatLayout, Changes: changes})
		}
	}
	for _, id := range slices.Sorted(maps.Keys(base)) {
		if _, has := world[id]; !has {
			all = append(all, decode.EntityDelta{ID: id, Removed: true})
		}
	}
	return all
}

// ackUpTo acks the packets that have arrived, up to a sequence.
func ackUpTo(arrived []bool, seq int) (ack decode.Ack, ok bool) {
	for seq >= 0 && !arrived[seq] {
		seq--
	}
	ack = decode.Ack{Seq: uint64(max(seq, 0)), Width: 32}
	for bit := range min(32, seq) {
		if arrived[seq-1-bit] {
			ack.Bits |= 1 << bit
		}
	}
	return ack, seq >= 0
}

func arrivalsWith(loss float64, random *rand.Rand) []bool {
	arrived := make([]bool, harbourTicks)
	for i := range arrived {
		arrived[i] = random.Float64() >= loss
	}
	return arrived
}

// play returns the packets of one client.
func (h *harbour) play(client int) (steps []*step) {
	random := rand.New(rand.NewPCG(h.seed, uint64(client)))
	lag := 1 + random.IntN(6)
	up, down := arrivalsWith(h.loss, random), arrivalsWith(h.loss, random)
	given := make([]boats, harbourTicks)
	acked := -1
	for n := range harbourTicks {
		at := time.Duration(n)*tick + time.Duration(random.IntN(5000))*time.Microsecond
		if up[n] {
			packet := decode.Packet{Seq: uint64(n), HasSeq: true}
			packet.Ack, packet.HasAck = ackUpTo(down, n-lag)
			if packet.HasAck {
				acked = int(packet.Ack.Seq)
			}
			steps = append(steps, &step{at: at, dir: c2s, packet: packet})
		}

		given[n] = h.world(n)
		if h.alter != nil {
			h.alter(client, n, given[n], given[max(n-1, 0)])
		}
		baseline := acked
		if h.baseline != nil {
			baseline = h.baseline(client, n, acked)
		}
		snapshot := decode.Snapshot{Tick: int64(n), Entities: deltas(nil, given[n])}
		if baseline >= 0 {
			snapshot = decode.Snapshot{Tick: int64(n), Baseline: int64(baseline), BaselineBy: decode.BaselineByTick, Entities: deltas(given[baseline], given[n])}
		}
		if h.twice != nil && h.twice(client, n) {
			snapshot.Entities = append(snapshot.Entities, deltas(nil, boats{ferry: given[n][ferry]})...)
		}
		packet := decode.Packet{Seq: uint64(n), HasSeq: true, Snapshots: []decode.Snapshot{snapshot}}
		packet.Ack, packet.HasAck = ackUpTo(up, n)
		packet.Settings = &decode.Settings{PlayerEntity: int64(client + 1), HasPlayerEntity: true}
		steps = append(steps, &step{at: at + 6*time.Millisecond, dir: s2c, packet: packet})
	}
	return steps
}

// capture returns the game's protocol and its datagrams. Client n is connection n+1.
func (h *harbour) capture() ([]dissect.Game, []decode.Datagram) {
	s := &script{traits: decode.Traits{Name: "harbour", SeqBits: 16}}
	var datagrams []decode.Datagram
	for client := range h.clients {
		address := netip.AddrPortFrom(scriptClient.Addr(), uint16(50000+client))
		for _, st := range h.play(client) {
			d := decode.Datagram{Src: address, Dst: scriptServer, Elapsed: st.at + time.Second, Length: 4}
			if st.dir == s2c {
				d.Src, d.Dst = d.Dst, d.Src
			}
			if len(datagrams) == 0 || (datagrams[len(datagrams)-1].Src != address && datagrams[len(datagrams)-1].Dst != address) {
				d.Elapsed = time.Second - time.Duration(h.clients-client)*time.Microsecond
			}
			d.Payload = binary.BigEndian.AppendUint32(nil, uint32(len(s.steps)))
			s.steps = append(s.steps, st)
			datagrams = append(datagrams, d)
		}
	}
	slices.SortStableFunc(datagrams, func(a, b decode.Datagram) int { return cmp.Compare(a.Elapsed, b.Elapsed) })
	for i := range datagrams {
		datagrams[i].Frame = int64(i + 1)
	}
	return []dissect.Game{{Protocol: s}}, datagrams
}

func (h *harbour) run(t *testing.T) records {
	t.Helper()
	games, datagrams := h.capture()
	return analyse(t, dissect.Options{Games: games, Workers: 1}, datagrams)
}
