package reference

import (
	"bytes"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// memory is what a decoder remembers of the current session. Nothing that it
// points to is changed in place, so a copy is independent.
type memory struct {
	fragments [2]wire.Reassembler
	settings  *wire.Settings
	// content is that of the welcome, if it was captured.
	content []byte
}

// learn returns the model's settings if they have changed. content is nil
// unless they come from a welcome.
func (s *memory) learn(settings *wire.Settings, content []byte) *decode.Settings {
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
