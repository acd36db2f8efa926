package scene

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/stream/world"
)

// maxPlayers is how many connections a scene draws, unless the selection names more.
const maxPlayers = 32

// Build makes the scene of the selected game connections and times. It ignores
// the filter. The notes tell the user what the scene lacks.
func Build(ctx context.Context, capture *inspect.Capture, selected inspect.Selection) (_ *Scene, notes []string, _ error) {
	overview := capture.Overview()
	b := builder{capture: capture, selected: selected, findings: inspect.Where(overview.Findings, selected.InScope)}
	conns := inspect.Recognised(inspect.Where(overview.Connections, selected.InScope))
	if len(selected.Conns) == 0 && len(conns) > maxPlayers {
		b.note("only the %d worst of %d connections are drawn; choose others with --conn", maxPlayers, len(conns))
		slices.SortFunc(conns, inspect.CompareConnections)
		conns = conns[:maxPlayers]
	}
	b.scene = New(len(conns))
	for _, conn := range conns {
		if err := b.addConnection(ctx, conn); err != nil {
			return nil, nil, err
		}
	}
	if b.scene.Arena == nil {
		b.note("the scene has paths but no arena: %s", cmp.Or(b.whyNoArena, "no snapshot is selected"))
	}
	return b.scene, b.notes, nil
}

// builder fills a scene from a loaded capture.
type builder struct {
	capture  *inspect.Capture
	selected inspect.Selection
	findings []*record.Finding

	scene *Scene
	// world is the first settings seen, or those that gave the arena.
	world      *decode.Settings
	whyNoArena string
	notes      []string
}

func (b *builder) note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !slices.Contains(b.notes, text) {
		b.notes = append(b.notes, text)
	}
}

func (b *builder) addConnection(ctx context.Context, conn *record.Connection) error {
	player := b.scene.AddPlayer(conn, b.findings)
	first, last, err := b.addRecords(ctx, player)
	if err != nil {
		return err
	}
	hasSnapshots := first != 0
	if hasSnapshots {
		b.scene.Up = cmp.Or(b.scene.Up, b.capture.Input.Traits(conn).Up)
	}
	game := b.capture.Game(conn.Conn)
	if game == nil {
		b.whyNoArena = cmp.Or(b.whyNoArena, "the input holds no packets to read it from")
		return nil
	}
	if !hasSnapshots {
		return nil
	}

	seeker := timeline.NewSeeker(b.capture, conn.Conn)
	found, err := settingsAt(ctx, seeker, first, last)
	if err == nil && len(found) == 0 {
		// A capture that starts mid-game reveals its settings only after a while.
		found, err = settingsAt(ctx, seeker, conn.LastFrame)
	}
	if err != nil {
		return err
	}
	for _, settings := range found {
		if settings.HasPlayerEntity {
			player.SetEntity(settings.PlayerEntity)
		}
		b.addWorld(game, settings)
	}
	b.whyNoArena = cmp.Or(b.whyNoArena, "the capture does not describe the world")
	return nil
}

// addRecords gives a player its selected records. It returns the frames of the
// first and the last snapshot among them, or zeros.
func (b *builder) addRecords(ctx context.Context, player *Player) (first, last int64, err error) {
	err = b.capture.Analyse(ctx, player.conn.Conn, Types(), func(rec record.Record) error {
		defer world.Recycle(rec)
		if !b.selected.InScope(rec) {
			return nil
		}
		if snapshot, ok := rec.(*record.Snapshot); ok && !snapshot.Filler && !snapshot.PartsMissing {
			first = cmp.Or(first, snapshot.Frame)
			last = snapshot.Frame
		}
		player.Add(rec)
		return nil
	})
	return first, last, err
}

// settingsAt returns the game's settings at those of the frames where they are known.
func settingsAt(ctx context.Context, seeker *timeline.Seeker, frames ...int64) ([]*decode.Settings, error) {
	var found []*decode.Settings
	for _, frame := range frames {
		detail, err := seeker.Detail(ctx, frame)
		if errors.Is(err, timeline.ErrNoBytes) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if detail.Settings != nil {
			found = append(found, detail.Settings)
		}
	}
	return found, nil
}

func (b *builder) addWorld(game *dissect.Game, settings *decode.Settings) {
	if b.world == nil {
		b.world = settings
	}
	bothNamed := b.world.Map != "" && settings.Map != ""
	if bothNamed && b.world.Map != settings.Map {
		b.note("the paths are from more than one map; choose one with --conn, --from and --to")
	}
	if b.scene.Arena != nil {
		return
	}
	var simulation dissect.Simulation
	if game.NewSimulation != nil {
		simulation = game.NewSimulation()
	}
	arena, ok := simulation.(dissect.Arena)
	if !ok {
		b.whyNoArena = "no simulation supplies the geometry for " + strings.Join(decode.Layers(game.Protocol), "+")
		return
	}
	if err := simulation.Configure(*settings); err != nil {
		b.whyNoArena = err.Error()
		return
	}
	b.scene.Arena = arena
	b.world = settings
}
