package program

import (
	"net/netip"
	"slices"

	"github.com/tickscope/tickscope/decode"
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
	server       netip.AddrPort
	good, bad    int
	score, bits  int
	steps, leaps int
}

func (f *fit) plausible() bool { return f.good > 0 && f.good >= 3*f.bad && f.steps >= f.leaps }

// Detect implements [decode.Protocol].
func (p *Program) Detect(flow []decode.Datagram) (netip.AddrPort, bool) {
	if len(flow) == 0 {
		return netip.AddrPort{}, false
	}
	// Mostly the client speaks first.
	best, other := p.fit(flow, flow[0].Dst), p.fit(flow, flow[0].Src)
	sure := true
	switch lead := best.score - other.score; {
	case max(lead, -lead) >= decisiveLead:
		if lead < 0 {
			best = other
		}
	case p.serves(best.server) != p.serves(other.server):
		if p.serves(other.server) {
			best = other
		}
	default:
		if portClass(other.server) < portClass(best.server) {
			best = other
		}
		sure = !p.directed || len(flow) >= tieDatagrams
	}
	if p.serves(best.server) {
		best.bits += sureBits / 2
	}
	return best.server, sure && best.plausible() && (best.bits >= sureBits || best.good >= blindDatagrams)
}

func (p *Program) serves(end netip.AddrPort) bool { return slices.Contains(p.serverPorts, end.Port()) }

// portClass is lower for the ports that servers are likelier to use.
func portClass(end netip.AddrPort) int {
	class, _ := slices.BinarySearch([]uint16{1023, 32767}, end.Port())
	return class
}

func (p *Program) fit(flow []decode.Datagram, server netip.AddrPort) fit {
	f, decoder := fit{server: server}, datagramDecoder{session: p.newSession()}
	var packet decode.Packet
	var last [2]counted
	for i := range flow {
		datagram, dir := &flow[i], decode.ClientToServer
		if datagram.Src == server {
			dir = decode.ServerToClient
		}
		packet.Reset()
		if decoder.Decode(dir, datagram.Payload, &packet, nil) != nil || packet.Unreadable == otherSession {
			if !datagram.Truncated() {
				f.bad++
			} else if decoder.constantBits >= sureBits/2 {
				f.good, f.bits = f.good+1, f.bits+decoder.constantBits
			}
			continue
		}
		f.add(&decoder.machine)
		if packet.HasSeq {
			f.follow(&last[dir], counted{int64(packet.Seq), p.traits.SeqBits})
		}
	}
	return f
}

func (f *fit) add(m *machine) {
	const exactBits = 4
	f.good, f.score, f.bits = f.good+1, f.score+2, f.bits+m.constantBits
	if !m.undescribed {
		f.score, f.bits = f.score+1, f.bits+exactBits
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
