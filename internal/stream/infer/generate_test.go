package infer

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/tickscope/tickscope/decode"
)

// part is what an invented header can hold. All after partTick are decoys or filling.
type part int

const (
	partSequence part = iota
	partAck
	partAckBits
	partTick
	partFlags
	partConstant
	partNoise
	partLength
	partMillis
	partMicros
	// partChannel counts each of three channels apart.
	partChannel
	// partReliable counts only some packets, and goes back to resend.
	partReliable
	// partMessages counts messages, of which a packet has one or two.
	partMessages
	// partOffset counts the bytes sent.
	partOffset
	// partEchoedTick repeats the other end's tick.
	partEchoedTick
	parts
)

type placed struct {
	part
	offset, bits int
	start        uint64
}

// invented is one end of an invented game.
type invented struct {
	big    bool
	layout []placed
	bytes  int
	// rate is packets a second, each ticksPerPacket ticks after the last.
	rate, ticksPerPacket float64
	newestHighest        bool
	// handshakes come first, and have another type in byte 0.
	handshakes int
}

func (e *invented) field(p part) Field {
	i := slices.IndexFunc(e.layout, func(at placed) bool { return at.part == p })
	if i < 0 {
		return Field{}
	}
	at := e.layout[i]
	if e.big {
		return Field{Low: (at.offset + at.bits - 1) ^ 7, Bits: at.bits, Big: true}
	}
	return Field{Low: at.offset, Bits: at.bits}
}

func pick[T any](r *rand.Rand, among ...T) T { return among[r.IntN(len(among))] }

func invent(r *rand.Rand, seqBits int, numbered, acks bool) *invented {
	e := &invented{big: r.IntN(2) == 0, rate: pick(r, 20., 30, 30, 60, 60, 64), newestHighest: r.IntN(4) == 0, handshakes: pick(r, 0, 0, 3, 12)}
	e.ticksPerPacket = pick(r, 1., 2, 3, 1.5)
	if !numbered && e.ticksPerPacket == 1 {
		// A tick in every packet, once each, is a sequence in all but name.
		e.ticksPerPacket = 2
	}
	if !isTickRate(e.rate * e.ticksPerPacket) {
		e.ticksPerPacket = 2
	}
	var groups [][]placed
	if numbered {
		groups = append(groups, []placed{{part: partSequence, bits: seqBits}})
	}
	if acks {
		group := []placed{{part: partAck, bits: seqBits}}
		if r.IntN(2) == 0 {
			group = append(group, placed{part: partAckBits, bits: pick(r, 8, 16, 32, 32)})
		}
		groups = append(groups, group)
	}
	packed := r.IntN(2) == 0
	for p := partFlags; p < parts; p++ {
		if r.IntN(3) == 0 {
			bits := pick(r, 16, 16, 32)
			if p == partFlags {
				bits = 1 + r.IntN(7)
			}
			groups = append(groups, []placed{{part: p, bits: bits}})
		}
	}
	r.Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	if r.IntN(2) == 0 {
		groups = append(groups, []placed{{part: partTick, bits: pick(r, 16, 32)}})
	}
	offset := 8
	for _, at := range slices.Concat(groups...) {
		if !packed || at.part == partTick {
			offset = (offset + 7) / 8 * 8
		}
		at.offset = offset
		at.start = pick(r, r.Uint64(), r.Uint64(), 0)
		e.layout = append(e.layout, at)
		offset += at.bits
	}
	e.bytes = (offset + 7) / 8
	return e
}

func (e *invented) put(payload []byte, at placed, value uint64) {
	for n := range at.bits {
		place := at.offset + n
		if e.big {
			place = (at.offset + at.bits - 1 - n) ^ 7
		}
		payload[place/8] = payload[place/8]&^(1<<(place%8)) | byte(value>>n&1)<<(place%8)
	}
}

// game is two invented ends and the network between them.
type game struct {
	ends            [2]*invented
	loss            float64
	delay, jitter   time.Duration
	length          time.Duration
	capturedAt      decode.Direction
	nextExpectedAck bool
}

func (g *game) String() string {
	names := strings.Fields("SEQ ACK BITS TICK flags const noise length ms us channel reliable messages offset echo")
	text := fmt.Sprintf("loss %v, delay %v+%v, %v, at end %d, next %v", g.loss, g.delay, g.jitter, g.length, g.capturedAt, g.nextExpectedAck)
	for _, e := range g.ends {
		text += fmt.Sprintf("\n big %v, %v/s x%v:", e.big, e.rate, e.ticksPerPacket)
		for _, at := range e.layout {
			text += fmt.Sprintf(" %s@%d+%d", names[at.part], e.field(at.part).Low, at.bits)
			if at.start == 0 {
				text += "z"
			}
		}
	}
	return text
}

func inventGame(r *rand.Rand) *game {
	g := &game{
		loss: pick(r, 0, 0.01, 0.03, 0.1), delay: pick[time.Duration](r, 5, 30, 80) * time.Millisecond,
		jitter: pick[time.Duration](r, 0, 3, 10, 30) * time.Millisecond, length: pick[time.Duration](r, 6, 20, 40) * time.Second,
		capturedAt: decode.Direction(r.IntN(2)), nextExpectedAck: r.IntN(8) == 0,
	}
	seqBits := pick(r, 8, 10, 12, 14, 15, 16, 16, 16, 24, 31, 32)
	numbered := [2]bool{r.IntN(4) > 0, r.IntN(4) > 0}
	for dir := range g.ends {
		g.ends[dir] = invent(r, seqBits, numbered[dir], numbered[1-dir] && r.IntN(4) > 0)
	}
	return g
}

type passing struct {
	decode.Datagram
	dir    decode.Direction
	number int
	tick   uint64
}

// sender is the state of one end.
type sender struct {
	sent, newest             int
	received                 map[int]bool
	inbox                    []passing
	channels                 [3]uint64
	reliable, messages, size uint64
	peerTick                 uint64
	next                     time.Duration
}

func (s *sender) receive(now time.Duration) {
	s.inbox = slices.DeleteFunc(s.inbox, func(p passing) bool {
		if p.Elapsed <= now {
			s.received[p.number] = true
			s.newest = max(s.newest, p.number)
			s.peerTick = max(s.peerTick, p.tick)
		}
		return p.Elapsed <= now
	})
}

// play returns what a capture at one end has.
func (g *game) play(r *rand.Rand) (captured []passing) {
	var senders [2]*sender
	for dir := range senders {
		senders[dir] = &sender{newest: -1, received: map[int]bool{}, next: time.Duration(r.Int64N(int64(100 * time.Millisecond)))}
		senders[dir].sent = -g.ends[dir].handshakes
	}
	for {
		dir := decode.ClientToServer
		if senders[1].next < senders[0].next {
			dir = decode.ServerToClient
		}
		s := senders[dir]
		if s.next > g.length {
			break
		}
		now := s.next + time.Duration(r.Int64N(int64(time.Millisecond)))
		s.next += time.Duration(float64(time.Second) / g.ends[dir].rate)
		s.receive(now)
		p := g.write(r, dir, s, now)
		if dir == g.capturedAt {
			captured = append(captured, p)
		}
		if r.Float64() < g.loss {
			continue
		}
		p.Elapsed += g.delay + time.Duration(r.Float64()*float64(g.jitter))
		if p.number >= 0 {
			senders[1-dir].inbox = append(senders[1-dir].inbox, p)
		}
		if dir != g.capturedAt {
			captured = append(captured, p)
		}
	}
	slices.SortStableFunc(captured, func(a, b passing) int { return cmp.Compare(a.Elapsed, b.Elapsed) })
	for i := range captured {
		captured[i].Frame = int64(i + 1)
	}
	return captured
}

func startOf(e *invented, p part) uint64 {
	for _, at := range e.layout {
		if at.part == p {
			return at.start & 0xFFFFFFFF
		}
	}
	return 0
}

func (g *game) write(r *rand.Rand, dir decode.Direction, s *sender, now time.Duration) passing {
	e := g.ends[dir]
	p := passing{dir: dir, number: s.sent}
	s.sent++
	p.Elapsed = now
	p.Length = e.bytes + 8 + r.IntN(40)
	p.Payload = make([]byte, p.Length)
	for i := range p.Payload {
		// What the fields leave of their bytes is flags.
		p.Payload[i] = byte(r.Uint32())
	}
	if p.number < 0 {
		p.Payload[0] = 1
		return p
	}
	p.Payload[0] = 7
	if e.field(partTick).Found() {
		p.tick = startOf(e, partTick) + uint64(float64(p.number)*e.ticksPerPacket)
	}
	for _, at := range e.layout {
		e.put(p.Payload, at, g.value(r, at, s, &p))
	}
	return p
}

func (g *game) value(r *rand.Rand, at placed, s *sender, p *passing) uint64 {
	switch at.part {
	case partSequence:
		return at.start + uint64(p.number)
	case partAck:
		if s.newest < 0 {
			return 0
		}
		ack := startOf(g.ends[1-p.dir], partSequence) + uint64(s.newest)
		if g.nextExpectedAck {
			ack++
		}
		return ack
	case partAckBits:
		var bits uint64
		for age := range at.bits {
			if s.received[s.newest-1-age] && g.ends[p.dir].newestHighest {
				bits |= 1 << (at.bits - 1 - age)
			} else if s.received[s.newest-1-age] {
				bits |= 1 << age
			}
		}
		return bits
	case partTick:
		return p.tick
	case partConstant:
		return at.start
	case partLength:
		return uint64(p.Length)
	case partMillis:
		return at.start + uint64(p.Elapsed.Milliseconds())
	case partMicros:
		return at.start + uint64(p.Elapsed.Microseconds())
	case partChannel:
		channel := pick(r, 0, 0, 0, 0, 0, 0, 1, 2)
		s.channels[channel]++
		return at.start*uint64(channel+1) + s.channels[channel]
	case partReliable:
		if r.IntN(8) == 0 {
			return at.start + s.reliable - uint64(r.IntN(4))
		}
		s.reliable++
		return at.start + s.reliable
	case partMessages:
		s.messages += pick[uint64](r, 1, 1, 1, 1, 2)
		return at.start + s.messages
	case partOffset:
		s.size += uint64(p.Length)
		return at.start + s.size
	case partEchoedTick:
		return s.peerTick
	default:
		return r.Uint64()
	}
}

func inferAll(captured []passing) *Flow {
	var budget Budget
	var schedule Schedule
	flow := &Flow{KeepSample: true}
	for i := range captured {
		flow.Take(budget.Next(&schedule, len(captured)), captured[i].dir, &captured[i].Datagram)
	}
	flow.Finish()
	return flow
}
