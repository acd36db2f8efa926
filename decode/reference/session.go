package reference

import (
	"bytes"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// revivalRun is the weight of datagrams in a row that brings an earlier session
// back: a straggler is taken for a new session if the capture never saw its own.
const revivalRun = 256

// staleWeight is by direction. A server's datagrams count for little, because it
// goes on with the old session until the new handshake ends.
var staleWeight = [2]int{decode.ClientToServer: 32, decode.ServerToClient: 1}

// sessions tells the current session from earlier ones on the same ports.
type sessions struct {
	// tokens holds the current token and then the earlier ones, known in all.
	tokens   [4]uint32
	known    int
	staleRun int
}

type standing uint8

const (
	current standing = iota
	restarted
	stale
)

// meet notes a datagram's token, and tells to which session it belongs.
func (s *sessions) meet(dir decode.Direction, token uint32) standing {
	switch index := slices.Index(s.tokens[:s.known], token); {
	case index == 0:
		s.staleRun = 0
		return current
	case index > 0:
		if s.staleRun += staleWeight[dir]; s.staleRun < revivalRun {
			return stale
		}
	}
	copy(s.tokens[1:], s.tokens[:])
	s.tokens[0], s.known, s.staleRun = token, min(s.known+1, len(s.tokens)), 0
	if s.known == 1 {
		return current
	}
	return restarted
}

// session is what a decoder remembers of the current session. Nothing that it
// points to is changed in place, so a copy is independent.
type session struct {
	fragments [2]wire.Reassembler
	settings  *wire.Settings
	// content is that of the welcome, if it was captured.
	content []byte
}

// learn returns the model's settings if they have changed. content is nil
// unless they come from a welcome.
func (s *session) learn(settings *wire.Settings, content []byte) *decode.Settings {
	newContent := content != nil && !bytes.Equal(content, s.content)
	if !newContent && s.settings != nil && s.settings.Equal(settings) {
		return nil
	}
	if !newContent {
		content = s.content
	}
	setup := wire.Setup(settings.Game, content)
	s.settings, s.content = new(settings.Clone()), setup[len(setup)-len(content):]
	return &decode.Settings{
		Player:          string(settings.Player),
		Map:             string(settings.Map),
		TickRate:        float64(settings.Game.TickRate),
		PlayerEntity:    settings.Entity,
		HasPlayerEntity: true,
		ClientAuthority: settings.Game.Authority == wire.AuthorityClient,
		Setup:           setup,
	}
}
