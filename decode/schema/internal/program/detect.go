package program

import (
	"net/netip"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/ends"
)

const (
	// sureBits of agreement that chance would not give make a flow ours.
	sureBits = 32
	// A layout with nothing to check by must fit blindDatagrams instead.
	blindDatagrams = 32
	// tieDatagrams are awaited for the layouts to tell the two ends apart.
	tieDatagrams = 16
	// decisiveLead is more than one damaged datagram can give.
	decisiveLead = 4
	// maxStep is the most by which a sequence or tick plausibly moves at once.
	maxStep = 63
)

// fit is how well a flow decodes with one end taken for the server.
type fit struct {
	good, bad    int
	score, bits  int
	steps, leaps int
	// exact counts the datagrams that are described to their last byte.
	exact int
	// opened counts the datagrams that a key opened, whatever became of their fields.
	opened int
}

func (f *fit) plausible() bool { return f.good > 0 && f.good >= 3*f.bad && f.steps >= f.leaps }

// Detect implements [decode.Protocol].
func (p *Program) Detect(flow []decode.Datagram) (netip.AddrPort, bool) {
	if len(flow) == 0 {
		return netip.AddrPort{}, false
	}
	fits := map[netip.AddrPort]fit{flow[0].Dst: p.fit(flow, flow[0].Dst), flow[0].Src: p.fit(flow, flow[0].Src)}
	leadsIn := func(score func(fit) int) func(netip.AddrPort) bool {
		lowest := min(score(fits[flow[0].Dst]), score(fits[flow[0].Src]))
		return func(end netip.AddrPort) bool { return score(fits[end])-lowest >= decisiveLead }
	}
	decodesBetter := leadsIn(func(f fit) int { return f.score })
	// Half a description ends with a datagram's last byte by chance, so that weighs less than the port.
	endsBetter := leadsIn(func(f fit) int { return f.score + f.exact })
	opensMore := func(end netip.AddrPort) int { return fits[end].opened / decisiveLead }
	server, decided := ends.ServerBy(flow, opensMore, ends.If(decodesBetter), ends.If(p.serves), ends.If(endsBetter))
	if !decided {
		server = ends.Server(flow, ends.ByPort)
	}
	sure := decided || !p.directed || len(flow) >= tieDatagrams
	best := fits[server]
	if p.serves(server) {
		best.bits += sureBits / 2
	}
	return server, sure && best.plausible() && (best.bits >= sureBits || best.good >= blindDatagrams)
}

func (p *Program) serves(end netip.AddrPort) bool { return slices.Contains(p.serverPorts, end.Port()) }

func (p *Program) fit(flow []decode.Datagram, server netip.AddrPort) fit {
	f, decoder := fit{}, datagramDecoder{instance: p.newInstance()}
	var packet decode.Packet
	var last [2]counted
	for i := range flow {
		datagram := &flow[i]
		dir := ends.Direction(datagram, server)
		packet.Reset()
		keyID := decoder.state.keyIDs[dir]
		err := decoder.Decode(dir, datagram.Payload, &packet, nil)
		if decoder.opened {
			f.opened++
		}
		if err != nil || packet.Stray {
			if !datagram.Truncated() {
				f.bad++
			} else if decoder.constantBits >= sureBits/2 {
				f.good, f.bits = f.good+1, f.bits+decoder.constantBits
			}
			continue
		}
		f.add(&decoder.machine)
		if packet.Locked && keyID != "" {
			f.followKey(keyID == decoder.keyID())
		}
		if packet.HasSeq {
			f.follow(&last[dir], counted{int64(packet.Seq), p.traits.SeqBits})
		}
	}
	return f
}

func (f *fit) add(m *machine) {
	const exactBits = 4
	f.good++
	f.score += 2
	f.bits += m.constantBits
	if !m.undescribed {
		f.exact++
		f.bits += exactBits
	}
	if m.choseKey && !m.packet.Locked {
		f.score++
	}
	if m.has.holds(roleConnect) && m.dir == decode.ClientToServer {
		f.score++
	}
}

// follow judges the step from one sequence to the next in the same direction.
func (f *fit) follow(last *counted, seq counted) {
	const stepBits = 7
	step := decode.Unwrap(uint64(seq.value), seq.width, last.value) - last.value
	switch size := max(step, -step); {
	case last.width == 0 || step == 0:
	case size > 0 && uint64(size) <= min(maxStep, lowBits(seq.width)/8+1):
		f.steps, f.bits = f.steps+1, f.bits+max(min(seq.width, 16)-stepBits, 1)
	default:
		f.leaps++
	}
	*last = seq
}

// followKey judges a datagram that does not open by its key's id, which a connection keeps.
func (f *fit) followKey(same bool) {
	if same {
		f.steps++
		f.bits++
	} else {
		f.leaps++
	}
}
