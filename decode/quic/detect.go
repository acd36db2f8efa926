package quic

import (
	"bytes"
	"math/bits"
	"net/netip"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/tunnel"
	"github.com/tickscope/tickscope/decode/transport"
	"github.com/tickscope/tickscope/internal/stream/ends"
)

// webPorts are those of HTTP/3 and of DNS over QUIC.
var webPorts = []uint16{443, 853}

func (p protocol) Detect(flow []decode.Datagram) (server netip.AddrPort, ok bool) {
	server, recognition := p.judge(flow)
	return server, recognition == decode.Recognized
}

func (p protocol) Waits(flow []decode.Datagram) bool {
	_, recognition := p.judge(flow)
	return recognition == decode.Undecided
}

func (p protocol) judge(flow []decode.Datagram) (netip.AddrPort, decode.Recognition) {
	if len(flow) == 0 {
		return netip.AddrPort{}, decode.NotRecognized
	}
	server, ok := serverByInitial(flow)
	if !ok && !isMidConnection(flow) {
		return server, decode.NotRecognized
	}
	if !ok {
		server = tunnel.GuessServer(flow)
	}
	conn, messages := p.read(flow, server)
	// A capture of a game often has a browser's traffic too, which is not another game that lacks its key.
	mayBeWeb := slices.Contains(webPorts, server.Port()) && conn.application != ownApplication
	switch {
	case mayBeWeb && !conn.proven:
		return server, decode.NotRecognized
	case p.recognizer == nil:
		return server, decode.Recognized
	case conn.locked && !conn.proven:
		return server, decode.NotRecognized
	}
	return server, p.recognizer.Recognize(messages)
}

func (p protocol) read(flow []decode.Datagram, server netip.AddrPort) (conn *connection, messages []decode.Message) {
	reader := &parser{layer: p.layer}
	decoder := kit(func() transport.Parser { return reader }).Carry(nil).NewDecoder()
	var packet decode.Packet
	for i := range flow {
		dir := ends.Direction(&flow[i], server)
		packet.Reset()
		if flow[i].Truncated() || decoder.Decode(dir, flow[i].Payload, &packet, nil) != nil {
			continue
		}
		for _, m := range packet.Messages {
			if !m.Resend {
				messages = append(messages, decode.Message{Dir: dir, Channel: m.Channel, Data: bytes.Clone(m.Data), First: true})
			}
		}
	}
	return &reader.conn, messages
}

// serverByInitial looks for a client's Initial, which anyone can decrypt.
func serverByInitial(flow []decode.Datagram) (server netip.AddrPort, ok bool) {
	const leastInitialDatagram = 1200
	for i := range flow {
		datagram := &flow[i]
		if datagram.Length < leastInitialDatagram || len(datagram.Payload) == 0 || datagram.Payload[0]&longForm == 0 {
			continue
		}
		r := decode.NewReader(datagram.Payload, nil)
		h := readLongHeader(&r)
		if h.version == nil || h.kind != initial {
			continue
		}
		// Only the client speaks first, and its first destination id has at least 8 bytes.
		if datagram.Truncated() && i == 0 && len(h.destination) >= 8 {
			return datagram.Dst, true
		}
		if !r.OK() {
			continue
		}
		sealed := sealedPacket{data: datagram.Payload[:h.end], numberAt: h.numberAt}
		if _, ok := h.version.initialKeys(h.destination)[decode.ClientToServer].open(sealed, 0, &scratch{}); ok {
			return datagram.Dst, true
		}
	}
	return server, false
}

// isMidConnection reports whether a flow has the marks of QUIC's short headers: one
// fixed bit, five protected ones, a connection id in at least one direction, and ciphertext.
func isMidConnection(flow []decode.Datagram) bool {
	const leastPackets, leastSameID, idSize, leastFlagValues = 24, 6, 4, 12
	var flagValues uint32
	var sameID, packets [2]int
	var latestID [2][]byte
	var sealed tunnel.Histogram
	for i := range flow {
		data := flow[i].Payload
		if len(data) < leastShortPacket || data[0]&fixedBit == 0 {
			return false
		}
		if data[0]&longForm != 0 {
			r := decode.NewReader(data, nil)
			if readLongHeader(&r).version == nil {
				return false
			}
			continue
		}
		end := ends.Direction(&flow[i], flow[0].Dst)
		packets[end]++
		flagValues |= 1 << (data[0] & protectedShortBits)
		id := data[1 : 1+idSize]
		if bytes.Equal(id, latestID[end]) {
			sameID[end]++
		}
		latestID[end] = id
		sealed.Add(data[min(len(data), 1+maxIDSize):min(len(data), 64)])
	}
	hasID := func(end int) bool { return sameID[end] >= leastSameID && 2*sameID[end] > packets[end] }
	enough := packets[0]+packets[1] >= leastPackets && bits.OnesCount32(flagValues) >= leastFlagValues
	return enough && (hasID(0) || hasID(1)) && sealed.LooksRandom()
}
