package wire

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/sim"
)

// EventKind tells what an event is.
type EventKind uint8

// The kinds of event.
const (
	EventChat EventKind = iota + 1
	EventJump
	EventShoot
	EventHit
	EventKill
	EventRespawn
	EventTemplate
	EventJoin
	EventLeave
)

const maxEventWidth = 13

// MaxEventFields is the most values that [Event.Fields] returns.
const MaxEventFields = maxEventWidth + 1

type eventKind struct {
	name string
	// relayed is layout with the ring number added.
	layout, relayed  *decode.Layout
	text, fromClient bool
}

var eventKinds = func() []eventKind {
	kinds := []eventKind{
		EventChat:  {name: "chat", layout: layoutOf(counts("entity")), text: true, fromClient: true},
		EventJump:  {name: "jump", layout: layoutOf(counts("entity", "tick")), fromClient: true},
		EventShoot: {name: "shoot", layout: layoutOf(counts("entity", "tick", "view_tick", "view_fraction", "view_mode", "target"), position, angles(32)), fromClient: true},
		EventHit: {name: "hit", layout: layoutOf(
			counts("entity", "shooter", "shot", "server_tick", "view_tick", "view_fraction", "damage"),
			position, speeds("push_x", "push_y", "push_z"))},
		EventKill:     {name: "kill", layout: layoutOf(counts("entity", "shooter", "shot"))},
		EventRespawn:  {name: "respawn", layout: layoutOf(counts("entity", "template"), position)},
		EventTemplate: {name: "template", layout: layoutOf(counts("entity", "template"))},
		EventJoin:     {name: "join", layout: layoutOf(counts("entity")), text: true},
		EventLeave:    {name: "leave", layout: layoutOf(counts("entity", "reason")), text: true},
	}
	for i := 1; i < len(kinds); i++ {
		kinds[i].relayed = layoutOf(kinds[i].layout.Fields, counts("ring"))
	}
	return kinds
}()

func (k EventKind) String() string { return eventKinds[k].name }

// HasText reports whether events of this kind carry words.
func (k EventKind) HasText() bool { return eventKinds[k].text }

// EventKindNamed returns the kind with a name.
func EventKindNamed(name string) (kind EventKind, ok bool) {
	for i := 1; i < len(eventKinds); i++ {
		if eventKinds[i].name == name {
			return EventKind(i), true
		}
	}
	return 0, false
}

// NewEvent returns an event with values in the order of its kind's layout.
func NewEvent(kind EventKind, text string, values ...int64) Event {
	event := Event{Kind: kind, Text: []byte(text)}
	copy(event.Values[:], values)
	return event
}

// ViewMode is how a client shows other players.
type ViewMode int64

// The view modes.
const (
	ViewNewest ViewMode = iota // where the newest snapshot has them
	ViewInterpolated
	ViewExtrapolated
)

// ViewTime is a moment on the server's clock: Fraction/256 of a tick after Tick.
type ViewTime struct {
	Tick, Fraction int64
}

// Shot is a shoot event: what the shooter saw, and what it claims.
type Shot struct {
	// Shooter and Tick, the input tick that fired, identify the shot.
	Shooter, Tick int64
	View          ViewTime
	Mode          ViewMode
	// Target is whom the shot hit on the shooter's screen, or 0.
	Target int64
	Eye    sim.Vec
	Yaw    uint32
	Pitch  int32
}

// Event returns the shot as an event.
func (s *Shot) Event() Event {
	return NewEvent(EventShoot, "", s.Shooter, s.Tick, s.View.Tick, s.View.Fraction, int64(s.Mode), s.Target,
		s.Eye[sim.X], s.Eye[sim.Y], s.Eye[sim.Z], int64(s.Yaw), int64(s.Pitch))
}

// Shot undoes [Shot.Event].
func (e *Event) Shot() Shot {
	v := &e.Values
	return Shot{
		Shooter: v[0], Tick: v[1], View: ViewTime{v[2], v[3]}, Mode: ViewMode(v[4]), Target: v[5],
		Eye: sim.Vec(v[6:9]), Yaw: uint32(v[9]), Pitch: int32(v[10]),
	}
}

// Hit is a hit event: the server's verdict that a shot landed.
type Hit struct {
	Victim, Shooter, Shot int64
	// ServerTick is the newest server tick when the shot was judged.
	ServerTick int64
	// Pos is where the victim stood at View, the moment that was tested.
	View   ViewTime
	Damage int64
	Pos    sim.Vec
	Push   sim.Vec
}

// Event returns the hit as an event.
func (h *Hit) Event() Event {
	return NewEvent(EventHit, "", h.Victim, h.Shooter, h.Shot, h.ServerTick, h.View.Tick, h.View.Fraction, h.Damage,
		h.Pos[sim.X], h.Pos[sim.Y], h.Pos[sim.Z], h.Push[sim.X], h.Push[sim.Y], h.Push[sim.Z])
}

// Hit undoes [Hit.Event].
func (e *Event) Hit() Hit {
	v := &e.Values
	return Hit{
		Victim: v[0], Shooter: v[1], Shot: v[2], ServerTick: v[3], View: ViewTime{v[4], v[5]}, Damage: v[6],
		Pos: sim.Vec(v[7:10]), Push: sim.Vec(v[10:13]),
	}
}

// ApplyTo changes the player whom the event is about. The server and replay
// both go through here.
func (e *Event) ApplyTo(p *sim.Player, rules *sim.Rules) {
	switch e.Kind {
	case EventHit:
		hit := e.Hit()
		p.Hurt(hit.Damage, hit.Push)
	case EventKill:
		p.Health = 0
	case EventRespawn:
		*p = rules.Spawn(uint32(e.Values[1]), sim.Vec(e.Values[2:5]))
	case EventTemplate:
		p.Template = uint32(e.Values[1])
	default:
	}
}
