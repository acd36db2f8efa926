package transport

import (
	"bytes"
	"net/netip"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/ends"
	"github.com/tickscope/tickscope/internal/stream/session"
)

const (
	// leastLinks parts must carry on from earlier ones for a flow without a
	// handshake to be claimed, since most transports have no magic number.
	leastLinks = 4
	// leastSharedID vague datagrams under an id that both ends use will do instead.
	leastSharedID = 32
	// One conclusive datagram proves the transport, but the server is guessed from leastForServer.
	leastForServer = 8
)

// tally is what the datagrams of a flow show.
type tally struct {
	usual, vague, odd int
	links, sharedID   int
	conclusive        bool
}

func (t *tally) proves(connecting bool) bool {
	switch {
	case 3*t.odd > t.usual:
		return false
	case t.conclusive && (connecting || t.usual >= leastForServer):
		return true
	case t.vague == t.usual:
		return t.sharedID >= leastSharedID && t.odd == 0
	}
	return t.links >= leastLinks
}

// end is what the datagrams from one address show.
type end struct {
	// id and likeServer are those of its last usual datagram, if it is heard.
	heard, likeServer bool
	id                Label
	connecting        bool
	// latest holds the last number in each of its series of parts.
	latest map[series]uint64
}

type series struct {
	name             string
	channel, counter int
}

// claim is what detection makes of a flow.
type claim struct {
	server netip.AddrPort
	ok     bool
	// guessed says that only the traffic's size or the order of the ports tells the server.
	guessed bool
}

func (p protocol) Detect(flow []decode.Datagram) (server netip.AddrPort, ok bool) {
	server, ok, _ = p.DetectOrWait(flow)
	return server, ok
}

func (p protocol) Waits(flow []decode.Datagram) bool {
	_, _, waits := p.DetectOrWait(flow)
	return waits
}

// DetectOrWait answers Detect and Waits from one reading of the flow.
func (p protocol) DetectOrWait(flow []decode.Datagram) (server netip.AddrPort, ok, waits bool) {
	c := p.detectTransport(flow)
	if !c.ok {
		return c.server, false, false
	}
	recognition := p.recognize(flow, c.server)
	return c.server, recognition == decode.Recognized, c.guessed || recognition == decode.Undecided
}

// recognize shows a flow's messages to payloads that can tell their own. Any others take all.
func (p protocol) recognize(flow []decode.Datagram, server netip.AddrPort) decode.Recognition {
	recognizer, ok := p.payloads.(decode.Recognizer)
	if !ok {
		return decode.Recognized
	}
	return recognizer.Recognize(p.messagesOf(flow, server))
}

func (p protocol) messagesOf(flow []decode.Datagram, server netip.AddrPort) (messages []decode.Message) {
	d := protocol{format: p.format}.NewDecoder()
	var packet decode.Packet
	for i := range flow {
		dir := ends.Direction(&flow[i], server)
		packet.Reset()
		if flow[i].Truncated() || d.Decode(dir, flow[i].Payload, &packet, nil) != nil {
			continue
		}
		for _, m := range packet.Messages {
			if !m.Resend {
				messages = append(messages, decode.Message{Dir: dir, Channel: m.Channel, Data: bytes.Clone(m.Data), First: true})
			}
		}
	}
	return messages
}

// detectTransport judges a flow by its whole datagrams and, failing that, by what a
// snap length has left of the others too. Those alone may mislead a parser.
func (p protocol) detectTransport(flow []decode.Datagram) claim {
	if len(flow) == 0 || p.endsOddly(flow) {
		return claim{}
	}
	c := p.weigh(flow, false)
	if !c.ok && slices.ContainsFunc(flow, func(d decode.Datagram) bool { return d.Truncated() }) {
		return p.weigh(flow, true)
	}
	return c
}

// endsOddly reports whether most of the newest datagrams of a longer flow are not
// the transport's. Most flows are not, and this spares parsing all of theirs.
func (p protocol) endsOddly(flow []decode.Datagram) bool {
	const newest, most = 6, 4
	if len(flow) <= newest {
		return false
	}
	parser := p.format.NewParser()
	var in Datagram
	odd := 0
	for i := len(flow) - newest; i < len(flow) && odd < most; i++ {
		in.Reset()
		err := parser.Parse(ends.Direction(&flow[i], flow[0].Dst), flow[i].Payload, &in, nil)
		if (err != nil || in.Unusual) && in.Opaque == "" && !flow[i].Truncated() {
			odd++
		}
	}
	return odd == most
}

func (p protocol) weigh(flow []decode.Datagram, useCut bool) claim {
	both := map[netip.AddrPort]*end{flow[0].Src: {}, flow[0].Dst: {}}
	// Nothing is committed, so each datagram is judged on its own.
	parser := p.format.NewParser()
	var in Datagram
	var t tally
	for i := range flow {
		datagram := &flow[i]
		from, to := both[flow[0].Dst], both[flow[0].Src]
		if datagram.Src == flow[0].Src {
			from, to = to, from
		}
		in.Reset()
		err := parser.Parse(ends.Direction(datagram, flow[0].Dst), datagram.Payload, &in, nil)
		from.connecting = from.connecting || in.Connecting
		showsEnough := in.Unusual || len(in.Parts) > 0 || in.Seq.Known
		usableCut := useCut && datagram.Truncated() && showsEnough
		onlyHeader := in.Opaque != "" || (datagram.Truncated() && !usableCut)
		damaged := err != nil && !usableCut
		switch {
		case onlyHeader:
			if from.heard && in.ID.Known && from.id != in.ID {
				t.odd++
			}
		case damaged || in.Unusual:
			t.odd++
		case in.Handshake == Request:
			return claim{server: datagram.Dst, ok: true}
		case in.Handshake == Accept:
			return claim{server: datagram.Src, ok: true}
		default:
			t.add(&in, from, to)
		}
	}
	if !t.proves(both[flow[0].Src].connecting || both[flow[0].Dst].connecting) {
		return claim{}
	}
	return p.pickServer(flow, both)
}

// add takes a usual datagram.
func (t *tally) add(in *Datagram, from, to *end) {
	t.usual++
	switch in.Likeness {
	case Vague:
		t.vague++
		if in.ID.Known && in.ID.Value != 0 && in.ID == to.id {
			t.sharedID++
		}
	case Telling:
		if from.heard && from.id == in.ID {
			t.links++
		}
	case Conclusive:
		t.conclusive = true
		t.links++
	case Ordinary:
	}
	t.links += from.follow(in)
}

// follow takes a usual datagram, and counts the numbers that carry on from earlier ones.
func (e *end) follow(in *Datagram) (links int) {
	if !e.heard || e.id != in.ID {
		e.latest = map[series]uint64{}
	}
	e.heard = true
	e.id = in.ID
	e.likeServer = in.LikeServer
	if in.Seq.Known && e.carriesOn(series{counter: -1}, in.Seq.Value, 64) {
		links++
	}
	for i := range in.Parts {
		p := &in.Parts[i]
		// Either the number or its round moves on, so their sum mostly does.
		if e.carriesOn(series{p.Name, p.Channel, p.Counter}, p.Number+p.Round, p.Bits) {
			links++
		}
	}
	return links
}

func (e *end) carriesOn(key series, number uint64, bits int) bool {
	before, seen := e.latest[key]
	e.latest[key] = number
	step := (number - before) & (1<<bits - 1)
	return seen && step > 0 && step <= session.Reach
}

// pickServer tells the ends apart where the capture lacks the handshake.
func (p protocol) pickServer(flow []decode.Datagram, both map[netip.AddrPort]*end) claim {
	bothHeard := both[flow[0].Src].heard && both[flow[0].Dst].heard
	server, decided := ends.ServerBy(flow,
		ends.If(func(end netip.AddrPort) bool { return !both[end].connecting }),
		func(end netip.AddrPort) int { return -p.rejections(flow, end) },
		ends.If(func(end netip.AddrPort) bool { return bothHeard && both[end].likeServer }),
		ends.ByPort,
		func(end netip.AddrPort) int { return p.serverSigns(flow, end) },
	)
	if !decided {
		server = ends.Server(flow, ends.If(func(end netip.AddrPort) bool { return sendsFarMore(flow, end) }), byLowerPort)
	}
	return claim{server: server, ok: true, guessed: !decided}
}

// serverSigns asks the payloads, if they can tell, how many messages from an
// address are of a kind that is usually the server's.
func (p protocol) serverSigns(flow []decode.Datagram, server netip.AddrPort) (count int) {
	payloads, ok := p.payloads.(interface{ LikeServer(decode.Message) bool })
	if !ok {
		return 0
	}
	for _, message := range p.messagesOf(flow, server) {
		if message.Dir == decode.ServerToClient && payloads.LikeServer(message) {
			count++
		}
	}
	return count
}

// sendsFarMore reports whether an end sends half as much again as the other. Each
// end's largest quarter is left out, since one large message outweighs many ticks.
func sendsFarMore(flow []decode.Datagram, end netip.AddrPort) bool {
	var own, others []int
	for i := range flow {
		if flow[i].Src == end {
			own = append(own, flow[i].Length)
		} else {
			others = append(others, flow[i].Length)
		}
	}
	return 2*usualBytes(own) > 3*usualBytes(others)
}

func usualBytes(sizes []int) (sum int) {
	slices.Sort(sizes)
	for _, size := range sizes[:len(sizes)-len(sizes)/4] {
		sum += size
	}
	return sum
}

// byLowerPort is a weak sign: most systems give their clients the highest ports.
func byLowerPort(end netip.AddrPort) int { return -int(end.Port()) }

// rejections counts the datagrams with a message that the game's decoder
// rejects, supposing that the server is at an address.
func (p protocol) rejections(flow []decode.Datagram, server netip.AddrPort) (count int) {
	if p.payloads == nil {
		return 0
	}
	d := p.NewDecoder()
	var packet decode.Packet
	for i := range flow {
		packet.Reset()
		err := d.Decode(ends.Direction(&flow[i], server), flow[i].Payload, &packet, nil)
		if err == nil && packet.Rejected != nil {
			count++
		}
	}
	return count
}
