package dissect_test

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/reference"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/internal/game"
)

type forgetsItsLayout struct{ decode.Protocol }

func (p forgetsItsLayout) NewDecoder() decode.Decoder { return forgetful{p.Protocol.NewDecoder()} }

type forgetful struct{ decode.Decoder }

func (d forgetful) Decode(dir decode.Direction, payload []byte, packet *decode.Packet, tree *decode.Tree) error {
	err := d.Decoder.Decode(dir, payload, packet, tree)
	packet.Inputs.Layout = nil
	return err
}

type hasNoDecoder struct{ decode.Protocol }

func (hasNoDecoder) NewDecoder() decode.Decoder { return nil }

type namesNoServer struct{ decode.Protocol }

func (namesNoServer) Detect([]decode.Datagram) (netip.AddrPort, bool) { return netip.AddrPort{}, true }

func TestADecoderThatBreaksTheContractEndsTheRunWithAnError(t *testing.T) {
	datagrams, _ := generate(t, game.Config{Clients: 2, Duration: 2 * time.Second})
	for want, protocol := range map[string]decode.Protocol{
		"Inputs.Layout is nil":    forgetsItsLayout{reference.New()},
		"NewDecoder returned nil": hasNoDecoder{reference.New()},
		"which is neither":        namesNoServer{reference.New()},
	} {
		var got records
		d := dissect.New(dissect.Options{Games: []dissect.Game{{Protocol: protocol}}}, got.add)
		for i := range datagrams {
			_ = d.Add(&datagrams[i])
		}
		if err := d.Close(); err == nil || !strings.Contains(err.Error(), `the decoder of "reference" has a bug`) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
