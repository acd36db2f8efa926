package payload

import (
	"cmp"
	"net/netip"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/ends"
)

// guessDatagrams are awaited before the server is guessed from the traffic.
const guessDatagrams = 16

// OverUDP returns the protocol in which each datagram is one message. It claims the
// flows that the format recognises, or all if that is no [decode.Recognizer].
func OverUDP(format decode.Payloads) decode.Protocol { return bare{format} }

type bare struct{ format decode.Payloads }

func (p bare) Layers() []string { return decode.Layers(p.format) }

func (p bare) Traits() decode.Traits {
	traits := p.format.Traits()
	traits.Name = cmp.Or(traits.Name, strings.Join(p.Layers(), "+"))
	return traits
}

func (p bare) Detect(flow []decode.Datagram) (netip.AddrPort, bool) {
	if len(flow) == 0 {
		return netip.AddrPort{}, false
	}
	// Where each end has its own type of message, only one of them can be the server.
	likely, other := ends.Guess(flow), flow[0].Dst
	if likely == other {
		other = flow[0].Src
	}
	for _, server := range []netip.AddrPort{likely, other} {
		if p.recognizes(flow, server) {
			return server, true
		}
	}
	return netip.AddrPort{}, false
}

func (p bare) Waits(flow []decode.Datagram) bool {
	if len(flow) >= guessDatagrams {
		return false
	}
	_, ok := p.Detect(flow)
	return ok
}

func (p bare) recognizes(flow []decode.Datagram, server netip.AddrPort) bool {
	recognizer, ok := p.format.(decode.Recognizer)
	if !ok {
		return true
	}
	messages := make([]decode.Message, 0, len(flow))
	for i := range flow {
		if !flow[i].Truncated() {
			messages = append(messages, decode.Message{Dir: ends.Direction(&flow[i], server), Data: flow[i].Payload, First: true})
		}
	}
	return recognizer.Recognize(messages) == decode.Recognized
}

func (p bare) NewDecoder() decode.Decoder {
	return &bareDecoder{messages: p.format.NewMessageDecoder()}
}

type bareDecoder struct {
	messages decode.MessageDecoder
	counts   [2]int64
}

func (d *bareDecoder) Clone() decode.Decoder {
	return &bareDecoder{messages: d.messages.Clone(), counts: d.counts}
}

func (d *bareDecoder) Decode(dir decode.Direction, data []byte, packet *decode.Packet, tree *decode.Tree) error {
	if len(data) == 0 {
		packet.Kind = "empty"
		return nil
	}
	packet.Messages = append(packet.Messages, decode.Carried{ID: d.counts[dir] + 1, Data: data})
	if err := d.messages.DecodeMessage(decode.Message{Dir: dir, Data: data, First: true}, packet, tree); err != nil {
		return err
	}
	packet.Messages[len(packet.Messages)-1].Name = packet.Kind
	d.counts[dir]++
	return nil
}
