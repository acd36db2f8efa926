package cli

import (
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode/kcp2k"
	"github.com/tickscope/tickscope/decode/mirror"
	"github.com/tickscope/tickscope/dissect"
)

func TestProtocolTakesAStack(t *testing.T) {
	config := &Config{Games: []dissect.Game{{Protocol: kcp2k.Transport().Carry(mirror.New(nil))}}}
	in := &input{config: config}
	if err := (&gameFlags{config: config, protocol: "kcp2k+mirror"}).chooseGames(in); err != nil {
		t.Fatal(err)
	}
	if len(in.Games) == 0 || len(gamesWithStack(in.Games, "kcp2k+mirror")) != len(in.Games) {
		t.Errorf("the games are %v", in.Games)
	}
	err := (&gameFlags{config: config, protocol: "mirror+kcp2k"}).chooseGames(in)
	if err == nil || !strings.Contains(err.Error(), "kcp2k+mirror") {
		t.Errorf("layers in the wrong order give %v", err)
	}
}
