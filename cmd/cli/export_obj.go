package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/export/scene"
	"github.com/tickscope/tickscope/internal/inspect"
)

// scenePlayers is how many connections a scene draws unless --conn names more.
const scenePlayers = 32

// exportScene writes the arena and the selected connections' paths as a 3D model.
func exportScene(cmd *cobra.Command, in *input, selected *selection, named typeFlag, output string) error {
	if len(named) > 0 || selected.Filter != nil {
		return errors.New("a scene is not made of records, so --type and --filter do not apply; use --conn, --from and --to")
	}
	loaded, overview, err := in.load(cmd)
	if err != nil {
		return err
	}
	conns, err := selected.games(in, overview)
	if err != nil {
		return err
	}
	b := sceneBuilder{loaded: loaded, selected: selected}
	for _, f := range overview.Findings {
		if selected.InScope(f) {
			b.findings = append(b.findings, f)
		}
	}
	if len(selected.Conns) == 0 && len(conns) > scenePlayers {
		b.note("only the %d worst of %d connections are drawn; choose others with --conn", scenePlayers, len(conns))
		slices.SortFunc(conns, inspect.CompareConnections)
		conns = conns[:scenePlayers]
	}
	b.scene = scene.New(len(conns))
	ctx := in.context(cmd)
	for _, conn := range conns {
		if err := b.addConnection(ctx, conn); err != nil {
			return err
		}
	}
	if b.scene.Arena == nil {
		b.note("the scene has paths but no arena: %s", cmp.Or(b.noArena, "no snapshot is selected"))
	}
	return writeOutput(cmd, output, func(out io.Writer) error {
		notes, err := b.scene.WriteOBJ(out)
		if errors.Is(err, scene.ErrEmpty) {
			return fmt.Errorf("%s: %w%s", in.Name, err, selected.inRange())
		}
		warn(cmd.ErrOrStderr(), slices.Concat(b.notes, notes)...)
		return err
	})
}

// sceneBuilder fills a scene from a loaded capture.
type sceneBuilder struct {
	loaded   *inspect.Capture
	selected *selection
	findings []*record.Finding

	scene *scene.Scene
	// world is the first settings seen, or those that gave the arena.
	world *decode.Settings
	// noArena says why the scene has none so far.
	noArena string
	notes   []string
}

func (b *sceneBuilder) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(b.notes, text) {
		b.notes = append(b.notes, text)
	}
}

func (b *sceneBuilder) addConnection(ctx context.Context, conn *record.Connection) error {
	player := b.scene.AddPlayer(conn, b.findings)
	var first, last int64
	err := b.loaded.Analyse(ctx, conn.Conn, scene.Types(), func(rec record.Record) error {
		if !b.selected.InScope(rec) {
			return nil
		}
		if snapshot, ok := rec.(*record.Snapshot); ok && !snapshot.Filler {
			first, last = cmp.Or(first, snapshot.Frame), snapshot.Frame
		}
		player.Add(rec)
		return nil
	})
	for _, game := range b.loaded.Input.Games {
		if traits := game.Protocol.Traits(); traits.Name == conn.Protocol && first != 0 {
			b.scene.Up = cmp.Or(b.scene.Up, traits.Up)
		}
	}
	game := b.loaded.Game(conn.Conn)
	if game == nil {
		b.noArena = cmp.Or(b.noArena, "the input holds no packets to read it from")
	}
	if err != nil || game == nil || first == 0 {
		return err
	}

	// A capture that starts mid-game reveals its settings only after a while.
	seeker := timeline.NewSeeker(b.loaded, conn.Conn)
	known := false
	for i, frame := range []int64{first, last, conn.LastFrame} {
		if i == 2 && known {
			break
		}
		detail, err := seeker.Detail(ctx, frame)
		if err != nil && !errors.Is(err, timeline.ErrNoBytes) {
			return err
		}
		if err == nil && detail.Settings != nil {
			if known = true; detail.Settings.HasPlayerEntity {
				player.SetEntity(detail.Settings.PlayerEntity)
			}
			b.addWorld(game, detail.Settings)
		}
	}
	b.noArena = cmp.Or(b.noArena, "the capture does not describe the world")
	return nil
}

func (b *sceneBuilder) addWorld(game *dissect.Game, settings *decode.Settings) {
	if b.world == nil {
		b.world = settings
	} else if b.world.Map != "" && settings.Map != "" && b.world.Map != settings.Map {
		b.note("the paths are from more than one map; choose one with --conn, --from and --to")
	}
	if b.scene.Arena != nil {
		return
	}
	var simulation dissect.Simulation
	if game.NewSimulation != nil {
		simulation = game.NewSimulation()
	}
	if arena, ok := simulation.(dissect.Arena); !ok {
		b.noArena = "no simulation supplies the geometry of a " + game.Protocol.Traits().Name + " game"
	} else if err := simulation.Configure(*settings); err != nil {
		b.noArena = err.Error()
	} else {
		b.scene.Arena, b.world = arena, settings
	}
}
