package inspect_test

import (
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/enet"
	"github.com/tickscope/tickscope/decode/godot"
	"github.com/tickscope/tickscope/decode/mirror"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
)

func TestGamesOnOneTransportKeepTheirOwnTraits(t *testing.T) {
	plain := enet.New()
	protocols := []decode.Protocol{enet.Transport().Carry(godot.Version4(nil)), enet.Transport().Carry(mirror.New(nil)), plain}
	var in inspect.Input
	for _, protocol := range protocols {
		in.Games = append(in.Games, dissect.Game{Protocol: protocol})
	}
	for _, protocol := range protocols {
		c := &record.Connection{Protocol: "enet", Layers: decode.Layers(protocol)}
		if got := in.Traits(c); got != protocol.Traits() {
			t.Errorf("%v has %+v", c.Layers, got)
		}
	}
	if got := in.Traits(&record.Connection{Protocol: "enet"}); got != plain.Traits() {
		t.Errorf("a connection that was stored without layers has %+v", got)
	}
}
