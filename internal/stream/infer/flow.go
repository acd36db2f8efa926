package infer

import (
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
)

// Packet is a datagram as the inferred header reads it.
type Packet struct {
	Dir     decode.Direction
	Frame   int64
	Time    time.Duration
	Verdict Verdict
	// Seq and Ack.Seq are unwrapped.
	Seq    int64
	Ack    decode.Ack
	HasAck bool
}

// Flow infers the header of one flow, and then reads the flow by it.
type Flow struct {
	// OnPacket, if set, gets each datagram from the sample's first on, once a sequence is found.
	OnPacket func(*Packet)
	// KeepSample keeps the datagrams that [Flow.ByteMap] needs.
	KeepSample bool
	// Server, if set, is shared with the other flows of the same server.
	Server *Server

	sample   sample
	sampling bool
	// decided says that a sample showed counters, so that another would tell no more.
	decided bool
	headers [2]Header
	readers [2]*reader
	// since is the first frame of the sample.
	since  int64
	head   head
	packet Packet
}

// reader reads one direction.
type reader struct {
	tracer
	// from is the first frame after the handshake.
	from int64
}

// Take takes the flow's next datagram, which is nil if it is the capture's copy of another.
func (f *Flow) Take(step Step, dir decode.Direction, datagram *decode.Datagram) {
	if step == Begin && !f.decided {
		f.sample.release()
		f.sampling = true
	}
	switch {
	case datagram == nil:
	case f.sampling:
		f.sample.add().set(dir, datagram)
	case f.readers != [2]*reader{}:
		f.head.set(dir, datagram)
		f.read(&f.head)
	}
	if step == End {
		f.Finish()
	}
	if step == Drop && f.sampling {
		f.sampling = false
		f.sample.release()
	}
}

// Finish infers the header from the sample so far, if one is under way.
func (f *Flow) Finish() {
	if !f.sampling {
		return
	}
	f.sampling = false
	if f.sample.count > 0 {
		f.infer()
	}
	if !f.KeepSample {
		f.sample.release()
	}
}

func (f *Flow) infer() {
	f.since = f.sample.at(0).frame
	sides := f.sample.sides()
	agreed := f.Server.header()
	if agreed == nil || !f.adopt(sides, agreed) {
		f.search(sides)
	}
	if f.readers != [2]*reader{} {
		for i := range f.sample.count {
			f.read(f.sample.at(i))
		}
	}
	isPilot := f.Server != nil && agreed == nil && f.decided && f.sample.count >= leastPilotSample
	if isPilot {
		f.Server.add(search{f.since, f.Headers()})
	}
}

func (f *Flow) search(sides [2]side) {
	both := analyse(sides)
	if later, ok := afterLobby(both); ok {
		both = analyse(later)
	}
	settle(&both[0], &both[1])
	f.decided = len(both[0].counters)+len(both[1].counters) > 0
	f.conclude(both)
}

// afterLobby returns the datagrams from the start of a counter that began late, if they are enough for a sample.
func afterLobby(both *[2]direction) (later [2]side, ok bool) {
	counters := slices.Concat(both[0].counters, both[1].counters)
	late := slices.IndexFunc(counters, func(q *series) bool { return q.late })
	if late < 0 {
		return later, false
	}
	start := counters[late].side[0].frame
	// A sequence from well before shows that there was no lobby.
	for _, q := range counters {
		if q.undoubted() && q.side[len(q.side)/4].frame < start {
			return later, false
		}
	}
	for dir := range both {
		later[dir] = slices.DeleteFunc(slices.Clone(both[dir].side), func(h *head) bool { return h.frame < start })
	}
	return later, len(later[0])+len(later[1]) >= leastCutSample
}

// adopt takes the header of the server's other flows, if the sample bears it out.
func (f *Flow) adopt(sides [2]side, agreed *[2]Header) bool {
	both := directionsOf(sides)
	if !confirm(both, agreed) {
		return false
	}
	f.decided = true
	f.conclude(both)
	for dir := range f.headers {
		f.headers[dir].Ack.Field = agreed[dir].Ack.Field
		if tick := agreed[dir].Tick; tick.Found() && tick.keepsItsRate(sides[dir]) {
			f.headers[dir].Tick = tick
		}
	}
	return true
}

func (f *Flow) conclude(both *[2]direction) {
	for dir := range both {
		d := &both[dir]
		f.headers[dir] = d.header()
		if q := d.sequence; q != nil {
			f.readers[dir] = &reader{tracer{counter: q.counter, aside: q.aside, interval: q.side.interval()}, q.side[0].frame}
		}
	}
}

func (f *Flow) read(h *head) {
	own, peer := f.readers[h.dir], f.readers[h.dir.Reverse()]
	if own != nil && h.frame < own.from {
		return
	}
	p := &f.packet
	*p = Packet{Dir: h.dir, Frame: h.frame, Time: h.at}
	if own != nil {
		p.Seq, p.Verdict = own.add(h)
	}
	hasHeader := own == nil || p.Verdict == Numbered || p.Verdict == Restarted
	if ack := &f.headers[h.dir].Ack; ack.Found() && hasHeader && peer.started {
		p.HasAck = ack.decode(h, &peer.tracer, &p.Ack)
	}
	if f.OnPacket != nil {
		f.OnPacket(p)
	}
}

// decode reads a packet's ack, unless it names nothing that the other end has lately sent.
func (a *Ack) decode(h *head, peer *tracer, ack *decode.Ack) bool {
	if a.Bits > peer.Bits {
		a.Bits = peer.Bits
	}
	const longestOutage = 4096
	number := a.named(h, peer.newest)
	idle := a.HasIdle && a.read(h) == a.Idle && number <= peer.first
	plausible := number >= max(peer.first, peer.newest-longestOutage) && number <= peer.newest+nearby
	if idle || !plausible || !a.in(h) {
		return false
	}
	ack.Seq = uint64(number)
	if a.Map.Found() && a.Map.in(h) {
		ack.Bits = a.Map.history(h)
		ack.Width = a.Map.Bits
		if a.Map.IncludesAck {
			ack.Bits >>= 1
			ack.Width--
		}
	}
	return true
}

// Since returns the frame from which on the header was read.
func (f *Flow) Since() int64 { return f.since }

// Headers returns what holds of both directions so far. A sequence that the
// datagrams after the sample contradict is taken back, and so is its ack.
func (f *Flow) Headers() [2]Header {
	headers := f.headers
	for dir, r := range f.readers {
		if r == nil {
			continue
		}
		h := &headers[dir]
		h.Sequence.Field = r.Field
		h.Sequence.Moved = r.moved
		h.Sequence.Wraps = r.wraps
		h.Sequence.Tally = r.tally
		if doubt := r.doubt(r.tally.Total() / 1000); doubt.Reason != noDoubt {
			h.Doubts = append(slices.Clone(h.Doubts), doubt)
			h.Sequence = Sequence{}
			headers[1-dir].Ack = Ack{}
		}
	}
	return headers
}
