package dissect_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
)

// courier is a small game of reliable events, which it plays over a bad path and
// writes down as a [script]. Both ends read and send once a tick.
type courier struct {
	seed     uint64
	clients  int
	atClient bool
	// oneWay is the path's delay. The rest of its faults strike the way to the client: it loses
	// a share of the packets and those above mtu, and carries rate bytes a second through a queue.
	oneWay      time.Duration
	loss        float64
	mtu, rate   int
	queue       time.Duration
	resendAfter time.Duration
	unordered   bool
	// refusesWrap makes the server compare sequences without wrapping.
	refusesWrap bool
	firstSeq    uint64
	// mail returns the sizes of the events that an end raises in a round. The server passes a client's on to all.
	mail func(dir decode.Direction, client, round int) []int

	random *rand.Rand
	script *script
}

const (
	courierRounds = 600
	eventsRoom    = 1100
)

// courierEnd is one end of a connection.
type courierEnd struct {
	dir   decode.Direction
	seq   uint64
	heard map[uint64]bool
	// newest is the highest sequence heard, and inbox the packets on their way here.
	newest uint64
	inbox  []inFlight
	// busyUntil is when the path will have carried all that this end has sent.
	busyUntil time.Duration

	letters []*letter
	// handed counts the other end's events that came in order.
	got    map[int64]time.Duration
	handed int64
}

type inFlight struct {
	at     time.Duration
	seq    uint64
	packet decode.Packet
}

// letter is an event at its sender.
type letter struct {
	id     int64
	size   int
	sentAt time.Duration
	seqs   []uint64
	acked  bool
}

// play returns the capture, and each connection's ends by the direction in which they send.
func (c courier) play() (*script, [][2]*courierEnd) {
	c.random = rand.New(rand.NewPCG(c.seed, 1))
	c.script = &script{traits: decode.Traits{Name: "courier", SeqBits: 16, EventsAckedByPacket: c.unordered}}
	ends := make([][2]*courierEnd, max(c.clients, 1))
	for i := range ends {
		for _, dir := range []decode.Direction{c2s, s2c} {
			ends[i][dir] = &courierEnd{dir: dir, seq: 1000, heard: map[uint64]bool{}, got: map[int64]time.Duration{}}
		}
		ends[i][c2s].seq = cmp.Or(c.firstSeq, 1000)
	}
	phase := time.Duration(1000+c.random.IntN(28000)) * time.Microsecond
	for round := range courierRounds {
		now := time.Duration(round) * tick
		relayed := 0
		for _, pair := range ends {
			relayed += c.read(pair[s2c], now)
		}
		for i, pair := range ends {
			pair[s2c].raise(slices.Repeat([]int{9}, relayed))
			pair[s2c].raise(c.mail(s2c, i, round))
			c.send(i, pair[s2c], pair[c2s], now)
			c.read(pair[c2s], now+phase)
			pair[c2s].raise(c.mail(c2s, i, round))
			c.send(i, pair[c2s], pair[s2c], now+phase)
		}
	}
	end := courierRounds * tick
	c.script.steps = slices.DeleteFunc(c.script.steps, func(s *step) bool { return s.at > end })
	return c.script, ends
}

func (e *courierEnd) raise(sizes []int) {
	for _, size := range sizes {
		e.letters = append(e.letters, &letter{id: int64(len(e.letters) + 1), size: size})
	}
}

// read takes the packets that have arrived, and returns how many new events they brought.
func (c *courier) read(e *courierEnd, now time.Duration) (events int) {
	for len(e.inbox) > 0 && e.inbox[0].at <= now {
		in := e.inbox[0]
		e.inbox = e.inbox[1:]
		if c.refusesWrap && uint16(in.seq) < uint16(e.newest) {
			continue
		}
		e.heard[in.seq] = true
		e.newest = in.seq
		for _, event := range in.packet.Events {
			if e.got[event.ID] == 0 {
				e.got[event.ID] = in.at
				events++
			}
		}
		for e.got[e.handed+1] != 0 {
			e.handed++
		}
		e.takeAcks(&in.packet)
	}
	return events
}

func (e *courierEnd) takeAcks(packet *decode.Packet) {
	covers := func(seq uint64) bool {
		age := uint16(packet.Ack.Seq - seq)
		return packet.HasAck && (age == 0 || (age <= 32 && packet.Ack.Bits>>(age-1)&1 != 0))
	}
	for _, l := range e.letters {
		if len(packet.EventAcks) > 0 {
			l.acked = l.acked || l.id <= packet.EventAcks[0].ID
		} else {
			l.acked = l.acked || slices.ContainsFunc(l.seqs, covers)
		}
	}
}

// send sends the tick's packet, and further ones for the events that do not fit.
func (c *courier) send(client int, from, to *courierEnd, now time.Duration) {
	var events []decode.Event
	size := 60 + c.random.IntN(40)
	for _, l := range from.letters {
		isResend := len(l.seqs) > 0
		if l.acked || (isResend && (c.resendAfter == 0 || now-l.sentAt < c.resendAfter)) {
			continue
		}
		if size+l.size > eventsRoom {
			c.launch(client, from, to, now, size, events)
			events, size = nil, 0
		}
		name := "action"
		if l.size > 100 {
			name = "chunk"
		}
		events = append(events, decode.Event{ID: l.id, Name: name, Bits: 8 * l.size})
		size += l.size
		l.sentAt = now
		l.seqs = append(l.seqs, from.seq)
	}
	c.launch(client, from, to, now, size, events)
}

func (c *courier) launch(client int, from, to *courierEnd, now time.Duration, size int, events []decode.Event) {
	seq := from.seq
	from.seq++
	packet := decode.Packet{Kind: "play", Seq: uint64(uint16(seq)), HasSeq: true, Events: events, HasAck: from.newest != 0}
	packet.Ack = decode.Ack{Seq: uint64(uint16(from.newest)), Width: 32}
	for age := range uint64(32) {
		if from.heard[from.newest-1-age] {
			packet.Ack.Bits |= 1 << age
		}
	}
	if !c.unordered {
		packet.EventAcks = []decode.EventAck{{ID: from.handed, Cumulative: true}}
	}
	arrival, arrives := c.carry(from, now, size)
	if arrives {
		to.inbox = append(to.inbox, inFlight{at: arrival, seq: seq, packet: packet})
	}
	captured := &step{at: now, dir: from.dir, size: size, client: uint16(client), packet: packet}
	if atSender := c.atClient == (from.dir == c2s); !atSender {
		captured.at = arrival
		if !arrives {
			return
		}
	}
	c.script.steps = append(c.script.steps, captured)
}

func (c *courier) carry(from *courierEnd, now time.Duration, size int) (arrival time.Duration, arrives bool) {
	if from.dir == c2s {
		return now + c.oneWay, true
	}
	if c.random.Float64() < c.loss || (c.mtu > 0 && size > c.mtu) {
		return 0, false
	}
	if c.rate == 0 {
		return now + c.oneWay, true
	}
	if c.queue > 0 && from.busyUntil-now > c.queue {
		return 0, false
	}
	from.busyUntil = max(from.busyUntil, now) + time.Duration(size+28)*time.Second/time.Duration(c.rate)
	return from.busyUntil + c.oneWay, true
}
