package quake3

import (
	"net/netip"
	"slices"
	"sync"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/ends"
)

const (
	// Other games on this engine share the handshake but not the messages, so a
	// connect request is proof only with one of Quake III's own numbers.
	oldestProtocol, newestProtocol = 66, 71

	// enoughMessages is how many snapshots and moves must decode to the last bit.
	enoughMessages = 4
	// enoughHeaders is how many headers must agree where no message can be read.
	enoughHeaders = 6
	// ackReach is how far a message ack may lie from the captured sequences.
	ackReach = 64
)

func (protocol) Detect(flow []decode.Datagram) (server netip.AddrPort, ok bool) {
	for i := range flow {
		if asksToJoin(flow[i].Payload) {
			return flow[i].Dst, true
		}
	}
	if len(flow) < enoughMessages {
		return netip.AddrPort{}, false
	}
	for _, server := range [...]netip.AddrPort{flow[0].Dst, flow[0].Src} {
		if gather(flow, server).convinces() {
			return server, true
		}
	}
	return netip.AddrPort{}, false
}

func asksToJoin(payload []byte) bool {
	if !isConnect(payload) {
		return false
	}
	var r reader
	r.load(payload, len(connectionlessMarker), "", nil)
	info := readConnect(&r)
	_, hasChallenge := parseNumber(infoValue(info, "challenge"))
	_, hasQport := parseNumber(infoValue(info, "qport"))
	number, _ := parseNumber(infoValue(info, "protocol"))
	return r.OK() && hasChallenge && hasQport && number >= oldestProtocol && number <= newestProtocol
}

// evidence is what a flow shows when one end is taken for the server.
type evidence struct {
	// intact counts the channel packets that are captured whole, and failed
	// those of them that do not decode.
	intact, failed int
	// messages counts the distinct snapshots and moves that were read.
	messages int
	// serverSeqs and acks come from legacy messages with no key.
	serverSeqs, acks []uint64
	// cut holds the headers of truncated packets.
	cut []cutHeader
}

type cutHeader struct{ seq, checksum uint32 }

// spareDecoders saves making a decoder's large scratch space for each of a flood of flows.
var spareDecoders = sync.Pool{New: func() any { return newDecoder() }}

func gather(flow []decode.Datagram, server netip.AddrPort) *evidence {
	var (
		e      evidence
		packet decode.Packet
	)
	d := spareDecoders.Get().(*decoder)
	defer spareDecoders.Put(d)
	d.state = newState()
	for i := range flow {
		datagram := &flow[i]
		dir := ends.Direction(datagram, server)
		if seq, sum, ok := checksumOf(dir, datagram.Payload); ok && datagram.Truncated() {
			e.cut = append(e.cut, cutHeader{seq, sum})
		}
		packet.Reset()
		newest := uint64(d.newest[dir])
		failed := d.Decode(dir, datagram.Payload, &packet, nil) != nil || packet.Stray
		switch {
		case isConnectionless(datagram.Payload), failed && datagram.Truncated():
		case failed:
			e.intact++
			e.failed++
			if !mostOf(len(flow)-e.failed, len(flow)) {
				// The rest cannot make up for so many.
				return &e
			}
		default:
			e.intact++
			if packet.Seq != newest {
				e.add(dir, &packet)
			}
		}
	}
	return &e
}

func (e *evidence) add(dir decode.Direction, packet *decode.Packet) {
	switch {
	case len(packet.Snapshots) > 0 || len(packet.Inputs.IDs) > 0:
		e.messages++
	case packet.Kind != kindMasked:
	case dir == decode.ServerToClient:
		e.serverSeqs = append(e.serverSeqs, packet.Seq)
	default:
		e.acks = append(e.acks, packet.Ack.Seq)
	}
}

func (e *evidence) convinces() bool {
	if !mostOf(e.intact-e.failed, e.intact) {
		return false
	}
	return e.messages >= enoughMessages || e.acksFollowServer() || e.checksumsAgree()
}

// mostOf leaves room for a few damaged datagrams.
func mostOf(some, all int) bool { return 4*some >= 3*all }

// acksFollowServer reports whether the client's acks keep naming sequences that
// the server has just sent, which is all that mid-game legacy traffic shows.
func (e *evidence) acksFollowServer() bool {
	if len(e.serverSeqs) < 2 || len(e.acks) < enoughHeaders {
		return false
	}
	slices.Sort(e.serverSeqs)
	middle := e.serverSeqs[len(e.serverSeqs)/2]
	near := slices.DeleteFunc(slices.Clone(e.acks), func(ack uint64) bool {
		return ack == 0 || max(ack, middle)-min(ack, middle) > ackReach
	})
	named := slices.ContainsFunc(near, func(ack uint64) bool { return slices.Contains(e.serverSeqs, ack) })
	return named && mostOf(len(near), len(e.acks)) && slices.Min(near) != slices.Max(near)
}

// checksumsAgree reports whether one challenge fits the truncated packets.
func (e *evidence) checksumsAgree() bool {
	for _, first := range e.cut {
		challenge := solveChallenge(first.seq, first.checksum)
		if first.seq%2 != 0 || challenge == 0 {
			continue
		}
		fits, sums := 0, map[uint32]bool{}
		for _, other := range e.cut {
			if checksum(challenge, other.seq) == other.checksum {
				fits++
				sums[other.checksum] = true
			}
		}
		if len(sums) >= enoughHeaders && mostOf(fits, len(e.cut)) {
			return true
		}
	}
	return false
}
