package cli

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/dtls"
	"github.com/tickscope/tickscope/decode/enet"
	"github.com/tickscope/tickscope/decode/godot"
	"github.com/tickscope/tickscope/decode/kcp"
	"github.com/tickscope/tickscope/decode/keys"
	"github.com/tickscope/tickscope/decode/netcode"
	"github.com/tickscope/tickscope/decode/payload"
	"github.com/tickscope/tickscope/decode/quic"
	"github.com/tickscope/tickscope/decode/reliable"
	"github.com/tickscope/tickscope/dissect"
)

// encryptedGames lists the encrypted stacks that are detected, the longest first.
func encryptedGames(ring *keys.Ring, project *godot.Project) []dissect.Game {
	inNetcode, inDTLS, inQUIC := netcode.Tunnel(ring), dtls.Tunnel(ring), quic.Transports(ring)[0]
	return []dissect.Game{
		{Protocol: inNetcode.Enclose(reliable.Transport().Carry(payload.MessagePack()))},
		{Protocol: inNetcode.Enclose(reliable.Transport().Carry(nil))},
		{Protocol: inNetcode.Carry(payload.MessagePack())},
		{Protocol: inNetcode.Carry(nil)},
		{Protocol: inDTLS.Enclose(enet.Transport().Carry(godot.Version4(project)))},
		{Protocol: inDTLS.Enclose(enet.Transport().Carry(godot.Version3()))},
		{Protocol: inDTLS.Enclose(enet.New())},
		{Protocol: inDTLS.Carry(payload.MessagePack())},
		{Protocol: inDTLS.Carry(nil)},
		{Protocol: inQUIC.Carry(payload.MessagePack())},
		{Protocol: inQUIC.Carry(nil)},
	}
}

// encryptedTransports lists the encrypted stacks that a game's messages may travel in, the longest first.
func encryptedTransports(ring *keys.Ring) []decode.Transport {
	inNetcode, inDTLS := netcode.Tunnel(ring), dtls.Tunnel(ring)
	return append([]decode.Transport{
		tunnelled{inNetcode, reliable.Transport()}, inNetcode,
		tunnelled{inDTLS, enet.Transport()}, tunnelled{inDTLS, kcp.Transport()}, tunnelled{inDTLS, reliable.Transport()}, inDTLS,
	}, quic.Transports(ring)...)
}

// tunnelled is a transport within a tunnel.
type tunnelled struct {
	tunnel decode.Tunnel
	inner  decode.Transport
}

func (t tunnelled) Name() string { return t.tunnel.Name() + "+" + t.inner.Name() }

func (t tunnelled) Carry(payloads decode.Payloads) decode.Protocol {
	// Payloads that must recognise their messages are a guess, and any others the user's word.
	if _, isGuess := payloads.(decode.Recognizer); isGuess {
		return t.tunnel.Enclose(t.inner.Carry(payloads))
	}
	return t.tunnel.Assume(t.inner.Carry(payloads))
}

// chooseEncrypted makes a stack that the user named the only game, if it is an encrypted one.
// Unlike a detected one, it also claims the flows whose keys are missing.
func (in *input) chooseEncrypted(stack string) (chosen bool) {
	for _, transport := range encryptedTransports(in.keys) {
		if stack == transport.Name() {
			in.Games = []dissect.Game{{Protocol: transport.Carry(nil)}}
			return true
		}
		for _, payloads := range in.payloads {
			if stack == transport.Name()+"+"+decode.Layers(payloads)[0] {
				in.Games = []dissect.Game{{Protocol: transport.Carry(trusted{payloads})}}
				return true
			}
		}
	}
	return false
}
