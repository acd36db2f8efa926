package scene

import (
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

func TestBuildDrawsTheWorstConnectionsOrThoseSelected(t *testing.T) {
	capture := inspecttest.Play(t, game.Config{Clients: maxPlayers + 1, Duration: 2 * time.Second})

	all, notes, err := Build(t.Context(), capture, inspect.Selection{})
	if err != nil {
		t.Fatal(err)
	}
	if len(all.players) != maxPlayers || len(notes) != 1 || !strings.Contains(notes[0], "32 worst of 33") {
		t.Errorf("got %d players and the notes %q", len(all.players), notes)
	}

	one, notes, err := Build(t.Context(), capture, inspect.Selection{Conns: []int{2}})
	if err != nil {
		t.Fatal(err)
	}
	if len(one.players) != 1 || one.players[0].conn.Conn != 2 || one.Arena == nil || len(notes) > 0 {
		t.Errorf("got %d players, the arena %v and the notes %q", len(one.players), one.Arena != nil, notes)
	}
}
