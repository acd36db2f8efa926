package tunnel

import (
	"errors"
	"net/netip"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/ends"
)

func (p *protocol) Detect(flow []decode.Datagram) (server netip.AddrPort, ok bool) {
	claim := p.claim(flow)
	return claim.Server, claim.OK
}

func (p *protocol) Waits(flow []decode.Datagram) bool { return p.claim(flow).Waits }

// DetectOrWait answers Detect and Waits from one reading of the flow.
func (p *protocol) DetectOrWait(flow []decode.Datagram) (server netip.AddrPort, ok, waits bool) {
	claim := p.claim(flow)
	return claim.Server, claim.OK, claim.Waits
}

func (p *protocol) claim(flow []decode.Datagram) Claim {
	if len(flow) == 0 {
		return Claim{}
	}
	claim := p.format.Detect(flow)
	if !claim.OK {
		return claim
	}
	s := sample{opener: p.format.NewOpener()}
	for i := range flow {
		if !flow[i].Truncated() {
			s.add(ends.Direction(&flow[i], claim.Server), flow[i])
		}
	}
	if len(s.opened) == 0 {
		claim.OK = p.claimsLocked
		// So far there may have been only the handshake.
		claim.Waits = claim.Waits || s.locked == 0
		return claim
	}
	recognition := p.recognize(s.opened, claim.Server)
	claim.OK = recognition == decode.Recognized
	claim.Waits = claim.Waits || recognition == decode.Undecided
	return claim
}

// sample is what the first datagrams of a flow hold.
type sample struct {
	opener decode.Opener
	opened []decode.Datagram
	locked int
}

func (s *sample) add(dir decode.Direction, datagram decode.Datagram) {
	var packet decode.Packet
	content, err := s.opener.Open(nil, dir, datagram.Payload, &packet, nil)
	if bundle, ok := errors.AsType[*decode.BundleError](err); ok {
		rest := datagram.Payload
		for _, size := range bundle.Sizes {
			datagram.Payload, rest = rest[:size], rest[size:]
			s.add(dir, datagram)
		}
		return
	}
	switch {
	case err != nil:
	case packet.Locked:
		s.locked++
	case len(content) > 0:
		datagram.Payload, datagram.Length = content, len(content)
		s.opened = append(s.opened, datagram)
	}
}

// byMessages asks a recognizer, which is nil for payloads that take all messages.
func byMessages(recognizer decode.Recognizer) func([]decode.Datagram, netip.AddrPort) decode.Recognition {
	return func(opened []decode.Datagram, server netip.AddrPort) decode.Recognition {
		if recognizer == nil {
			return decode.Recognized
		}
		messages := make([]decode.Message, len(opened))
		for i := range opened {
			messages[i] = decode.Message{Dir: ends.Direction(&opened[i], server), Data: opened[i].Payload, First: true}
		}
		return recognizer.Recognize(messages)
	}
}

// byProtocol asks a protocol. Its guess at the server is of no use, since the keys have shown that.
func byProtocol(inner decode.Protocol) func([]decode.Datagram, netip.AddrPort) decode.Recognition {
	return func(opened []decode.Datagram, _ netip.AddrPort) decode.Recognition {
		if _, ok := inner.Detect(opened); ok {
			return decode.Recognized
		}
		return decode.Undecided
	}
}

// GuessServer serves an encrypted flow that has no handshake.
func GuessServer(flow []decode.Datagram) netip.AddrPort {
	// Most systems give their clients the highest ports.
	lowerPort := func(end netip.AddrPort) int { return -int(end.Port()) }
	return ends.Server(flow, ends.ByPort, lowerPort, ends.ByBytes(flow))
}

// Histogram counts bytes by value, to tell ciphertext from a game's own fields.
type Histogram struct {
	counts [256]int
	total  int
}

// Add counts some bytes.
func (h *Histogram) Add(data []byte) {
	for _, b := range data {
		h.counts[b]++
	}
	h.total += len(data)
}

// LooksRandom reports whether there are enough bytes, and they pass a chi-squared test.
func (h *Histogram) LooksRandom() bool {
	// Random bytes give 255, give or take 23. A datagram that is captured twice counts double.
	const leastBytes, mostChiSquared = 256, 700
	if h.total < leastBytes {
		return false
	}
	expected := float64(h.total) / float64(len(h.counts))
	chiSquared := 0.0
	for _, count := range h.counts {
		off := float64(count) - expected
		chiSquared += off * off / expected
	}
	return chiSquared < mostChiSquared
}
