package dissect_test

import (
	"cmp"
	"encoding/binary"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game"
)

const (
	ms = time.Millisecond
	// A model's trouble starts at onset.
	onset       = 6 * time.Second
	modelLength = 18 * time.Second
	modelDepth  = 8
)

// serverKind is how a model's server treats its inputs.
type serverKind uint8

const (
	stepsAll     serverKind = iota // steps all that have come
	stepsOne                       // steps one in a tick
	stepsByClock                   // steps each on its tick, or goes without
)

// model is a client and a server that speak the format of examples/skiff, and do nothing but keep time.
type model struct {
	server serverKind
	tap    game.Tap
	rate   int
	// everyTicks is the time between snapshots, if more than one tick.
	everyTicks      int
	latency, jitter time.Duration
	loss            float64
	// margin is by how much the least lucky input precedes its tick at first.
	margin time.Duration

	// From onset on, the client sends later by shift, and its clock is fast by the share drift.
	shift time.Duration
	drift float64
	// At onset the client stops for clientStall, and the server for serverStall.
	clientStall, serverStall time.Duration
	// A server that forgetsTicks does not catch up. One that stepsFirst does so before it reads its socket.
	forgetsTicks, stepsFirst bool
	// For slowTime from slowFrom on, the server makes only the share slowTo of its ticks.
	slowTo             float64
	slowFrom, slowTime time.Duration
	// The capture misses the second from hole on, if that is set.
	hole time.Duration
	// delay, if set, is the further time that a packet takes.
	delay func(dir decode.Direction, sent time.Duration) time.Duration
}

// modelPacket is a packet of either end. Its arrival is negative if it is lost.
type modelPacket struct {
	sent, arrival time.Duration
	// tick is the newest input, or the server's tick.
	tick, applied int
	heard         acks
}

// acks is the packets that an end has received.
type acks struct {
	newest int
	bits   uint64
}

func (a *acks) add(seq int) {
	if seq > a.newest {
		a.bits <<= seq - a.newest
		a.newest = seq
	}
	a.bits |= 1 << (a.newest - seq)
}

// receiver hands out packets in the order of their arrival.
type receiver struct {
	packets []modelPacket
	order   []int
	heard   acks
}

func newReceiver(packets []modelPacket) *receiver {
	r := &receiver{packets: packets}
	for seq, p := range packets {
		if p.arrival >= 0 {
			r.order = append(r.order, seq)
		}
	}
	slices.SortStableFunc(r.order, func(a, b int) int { return cmp.Compare(packets[a].arrival, packets[b].arrival) })
	return r
}

// read returns the sequences that have arrived by now.
func (r *receiver) read(now time.Duration) (seqs []int) {
	for ; len(r.order) > 0 && r.packets[r.order[0]].arrival <= now; r.order = r.order[1:] {
		r.heard.add(r.order[0])
		seqs = append(seqs, r.order[0])
	}
	return seqs
}

// modelRun is a model's capture, and its truth.
type modelRun struct {
	*model
	random    *rand.Rand
	tick      time.Duration
	datagrams []decode.Datagram
	// late has the inputs that came after their tick, and by how much.
	late map[int64]time.Duration
}

func (m *model) play(seed uint64) *modelRun {
	r := &modelRun{model: m, random: rand.New(rand.NewPCG(seed, 0)), tick: time.Second / time.Duration(m.rate), late: map[int64]time.Duration{}}
	up := r.runClient()
	down := r.runServer(up)
	client := newReceiver(down)
	for seq := range up {
		client.read(up[seq].sent)
		up[seq].heard = client.heard
	}
	r.capture(decode.ClientToServer, up)
	r.capture(decode.ServerToClient, down)
	slices.SortStableFunc(r.datagrams, func(a, b decode.Datagram) int { return cmp.Compare(a.Elapsed, b.Elapsed) })
	for i := range r.datagrams {
		r.datagrams[i].Frame = int64(i + 1)
	}
	return r
}

func (r *modelRun) upTo(limit time.Duration) time.Duration {
	return time.Duration(r.random.Int64N(int64(limit) + 1))
}

func (r *modelRun) send(dir decode.Direction, now time.Duration, tick int) modelPacket {
	p := modelPacket{sent: now, arrival: now + r.latency + r.upTo(r.jitter), tick: tick}
	if r.delay != nil {
		p.arrival += r.delay(dir, now)
	}
	if r.random.Float64() < r.loss {
		p.arrival = -1
	}
	return p
}

// runClient sends input n in packet n.
func (r *modelRun) runClient() (packets []modelPacket) {
	for due := time.Duration(0); due < modelLength; due += r.tick {
		now := due
		if due >= onset {
			now = max(onset+time.Duration(float64(due-onset)/(1+r.drift))+r.shift, onset+r.clientStall)
		}
		packets = append(packets, r.send(decode.ClientToServer, now, len(packets)))
	}
	return packets
}

func (r *modelRun) runServer(up []modelPacket) (packets []modelPacket) {
	socket := newReceiver(up)
	arrivals := map[int]time.Duration{}
	missed := map[int]time.Duration{}
	newest, applied := 0, 0
	read := func(now time.Duration) {
		for _, seq := range socket.read(now) {
			newest = max(newest, seq)
			for input := max(seq-modelDepth+1, 0); input <= seq; input++ {
				if _, had := arrivals[input]; !had {
					arrivals[input] = up[seq].arrival
				}
			}
		}
	}
	stalled := false
	due := r.latency + r.jitter + r.margin
	for tick, now := 0, due; due < up[len(up)-1].sent; tick++ {
		now = max(now, due+r.upTo(ms/2))
		if due >= onset && !stalled {
			stalled = true
			now += r.serverStall
			if r.forgetsTicks {
				due += r.serverStall
			}
		}
		if !r.stepsFirst || now-due < r.tick {
			read(now)
		}
		switch r.server {
		case stepsAll:
			applied = newest
		case stepsOne:
			applied = min(applied+1, newest)
		case stepsByClock:
			applied = tick
			if _, had := arrivals[tick]; !had {
				missed[tick] = now
			}
		}
		if behind := now-due >= r.tick; !behind && tick%max(r.everyTicks, 1) == 0 || behind && r.stepsFirst && now-due < 2*r.tick {
			p := r.send(decode.ServerToClient, now, tick)
			p.applied, p.heard = applied, socket.heard
			packets = append(packets, p)
		}
		due += r.tickAt(due)
	}
	for tick, due := range missed {
		if arrival, came := arrivals[tick]; came {
			r.late[int64(tick)] = arrival - due
		}
	}
	return packets
}

// tickAt returns how long the server's tick takes at a time.
func (r *modelRun) tickAt(now time.Duration) time.Duration {
	if now >= r.slowFrom && now < r.slowFrom+r.slowTime {
		return time.Duration(float64(r.tick) / r.slowTo)
	}
	return r.tick
}

func (r *modelRun) capture(dir decode.Direction, packets []modelPacket) {
	client, server := netip.MustParseAddrPort("192.0.2.11:50001"), netip.MustParseAddrPort("192.0.2.1:41000")
	for seq, p := range packets {
		d := decode.Datagram{Elapsed: p.arrival, Src: client, Dst: server, Payload: p.encode(dir, seq)}
		if dir == decode.ServerToClient {
			d.Src, d.Dst = server, client
		}
		if atSender := (r.tap == game.TapClient) == (dir == decode.ClientToServer); atSender {
			d.Elapsed = p.sent
		}
		missed := r.hole > 0 && d.Elapsed >= r.hole && d.Elapsed < r.hole+time.Second
		if d.Elapsed >= 0 && !missed {
			d.Time = time.Unix(1e9, 0).Add(d.Elapsed)
			d.Length = len(d.Payload)
			r.datagrams = append(r.datagrams, d)
		}
	}
}

func (p *modelPacket) encode(dir decode.Direction, seq int) []byte {
	order := binary.LittleEndian
	b := order.AppendUint16([]byte("SKIF"), uint16(seq))
	if p.heard.bits == 0 {
		b = append(b, 0)
	} else {
		b = order.AppendUint16(append(b, 1), uint16(p.heard.newest))
		b = order.AppendUint32(b, uint32(p.heard.bits>>1))
	}
	// Both kinds start with no event ack and no events.
	if dir == decode.ServerToClient {
		b = order.AppendUint32(append(b, 3, 0, 0, 0), uint32(p.tick))
		b = order.AppendUint32(append(b, 1), uint32(p.applied))
		return append(b, 0, 1, 0, 0, 0, 0) // a full snapshot of an empty world
	}
	b = order.AppendUint32(append(b, 2, 0, 0, 0, 0, 0, 0, 0, 0), uint32(p.tick))
	depth := min(p.tick+1, modelDepth)
	b = append(b, byte(depth))
	return append(b, make([]byte, 2*depth+1)...) // idle inputs, and no prediction
}
