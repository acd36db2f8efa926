// Package scene puts the arena and what moved in it into one 3D model.
package scene

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/smoothing"
	"github.com/tickscope/tickscope/internal/text/words"
)

// These limits keep a model small enough for any viewer.
const (
	// pointBudget is shared among the players' paths, and again among the entities'.
	pointBudget = 60_000
	maxEntities = 256
	maxMarkers  = 2000
	// maxSeen bounds the entities that are followed at all.
	maxSeen = 4096
	// seenPoints bounds an entity's path until it is known how many there are.
	seenPoints = 4096
	// tickReach is how long before a finding a snapshot can still name its tick.
	tickReach = 2.0
)

// Types lists the records that [Player.Add] uses.
func Types() []record.Type { return []record.Type{record.TypeSnapshot, record.TypeReplay} }

// Scene is a model being put together.
type Scene struct {
	// Up is the vertical axis of the positions, and Arena the world if it is known.
	Up    decode.Role
	Arena dissect.Arena

	players  []*Player
	expected int
	entities map[entityKey]*entity
	// pointLimit bounds each of their paths.
	pointLimit int
	// own holds the entities that are drawn as players.
	own     map[entityKey]bool
	pace    smoothing.Pace
	crowded bool
	markers []marker
	// unmarked counts the findings beyond maxMarkers.
	unmarked int
}

type entityKey struct {
	server netip.AddrPort
	id     int64
}

type entity struct {
	entityKey
	path
	// seenBy and seenAt are the player, and the count of its snapshots, that last showed it.
	seenBy *Player
	seenAt int
}

type marker struct {
	finding *record.Finding
	pos     record.Position
}

// New returns an empty scene that has room for so many players.
func New(players int) *Scene {
	return &Scene{expected: max(players, 1), entities: map[entityKey]*entity{}, own: map[entityKey]bool{}}
}

// Player gathers what one connection shows.
type Player struct {
	// listed has the entities by their places in the last snapshot, which mostly stay the same.
	listed []*entity

	scene                  *Scene
	conn                   *record.Connection
	server, client, replay path
	snapshots              int
	// unplaced holds the findings that wait for a snapshot to give their place.
	unplaced []*record.Finding
}

// AddPlayer starts on a connection, whose findings are to be marked.
func (s *Scene) AddPlayer(conn *record.Connection, findings []*record.Finding) *Player {
	empty := path{limit: max(pointBudget/3/s.expected, minPoints), pace: &s.pace}
	p := &Player{scene: s, conn: conn, server: empty, client: empty, replay: empty}
	for _, f := range findings {
		if f.Conn != conn.Conn || !hasPlace(f) {
			continue
		}
		if len(s.markers)+len(p.unplaced) < maxMarkers {
			p.unplaced = append(p.unplaced, f)
		} else {
			s.unmarked++
		}
	}
	s.players = append(s.players, p)
	return p
}

// hasPlace tells what happened to a player from what happened to the network.
func hasPlace(f *record.Finding) bool {
	switch f.Kind {
	case record.KindDesync, record.KindTamper, record.KindHistoryConflict, record.KindInputLost,
		record.KindMisprediction, record.KindHitBehindCover, record.KindHitDenied:
		return true
	default:
		return false
	}
}

// SetEntity says which entity the player is, so that it is not drawn twice.
func (p *Player) SetEntity(id int64) { p.scene.own[entityKey{p.conn.Server, id}] = true }

// Add takes the connection's next record.
func (p *Player) Add(rec record.Record) {
	switch rec := rec.(type) {
	case *record.Snapshot:
		if !rec.PartsMissing {
			p.addSnapshot(rec)
		}
	case *record.Replay:
		p.client.add(rec.ClientPos, rec.Tick, rec.Time)
		p.replay.add(rec.ReplayPos, rec.Tick, rec.Time)
	}
}

func (p *Player) addSnapshot(snapshot *record.Snapshot) {
	if p.snapshots++; snapshot.Filler {
		p.server.lift()
		return
	}
	if snapshot.Player != nil && snapshot.Player.Pos != nil {
		p.server.add(snapshot.Player.Pos, snapshot.Tick, snapshot.Time)
		p.unplaced = slices.DeleteFunc(p.unplaced, func(f *record.Finding) bool {
			if !shows(snapshot, f) {
				return false
			}
			p.scene.markers = append(p.scene.markers, marker{f, *snapshot.Player.Pos})
			return true
		})
	}
	if lacking := len(snapshot.Entities) - len(p.listed); lacking > 0 {
		p.listed = append(p.listed, make([]*entity, lacking)...)
	}
	for i := range snapshot.Entities {
		seen := &snapshot.Entities[i]
		if seen.Pos == nil || smoothing.IsOwn(snapshot, seen) {
			continue
		}
		if p.listed[i] == nil || p.listed[i].id != seen.ID {
			p.listed[i] = p.scene.entity(entityKey{p.conn.Server, seen.ID})
		}
		if p.listed[i] != nil {
			p.draw(p.listed[i], snapshot, seen.Pos)
		}
	}
}

// entity returns nil for a new entity for which there is no room.
func (s *Scene) entity(key entityKey) *entity {
	e := s.entities[key]
	switch {
	case e != nil:
	case len(s.entities) == maxSeen:
		s.crowded = true
	default:
		e = &entity{entityKey: key, path: path{pace: &s.pace}}
		s.entities[key] = e
		s.pointLimit = min(max(4*pointBudget/len(s.entities), minPoints), seenPoints)
	}
	return e
}

// shows reports whether a snapshot has reached the moment of a finding.
func shows(snapshot *record.Snapshot, f *record.Finding) bool {
	switch {
	case snapshot.Time < f.Time-tickReach:
		return false
	case f.Kind == record.KindDesync && f.Tick != nil:
		return snapshot.Tick >= *f.Tick
	case f.Tick != nil && snapshot.LastInput != nil:
		return snapshot.Epoch == f.Epoch && *snapshot.LastInput >= *f.Tick
	}
	return snapshot.Time >= f.Time
}

// draw draws an entity once, however many connections see it: a later
// connection only carries on from where the earlier ones lost sight of it.
func (p *Player) draw(e *entity, snapshot *record.Snapshot, pos *record.Position) {
	switch {
	case e.seenBy == nil:
	case e.seenBy != p && snapshot.Time <= e.time:
		return
	case e.seenBy != p || e.seenAt != p.snapshots-1:
		e.lift()
	}
	e.limit = p.scene.pointLimit
	e.seenBy, e.seenAt = p, p.snapshots
	e.add(pos, snapshot.Tick, snapshot.Time)
}

// notes collects what the user should know about a model.
type notes []string

func (n *notes) add(applies bool, format string, args ...any) {
	if applies {
		*n = append(*n, fmt.Sprintf(format, args...))
	}
}

func (s *Scene) noteLimits(n *notes, shapes []shape, entitiesLeftOut int) {
	n.add(entitiesLeftOut > 0 || s.crowded, "only %d of the other entities are drawn; narrow the scene with --conn, --from and --to", maxEntities)
	n.add(s.unmarked > 0, "%s beyond the first %d got no marker", words.Count(s.unmarked, "finding"), maxMarkers)
	n.add(slices.ContainsFunc(shapes, func(s shape) bool { return s.path.thinned > 0 }),
		"long paths are thinned and may cut corners; narrow the scene with --conn, --from and --to to see every tick")
}
