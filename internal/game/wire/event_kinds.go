package wire

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game/sim"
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
	EventMiss
	EventCorrect
)

const maxEventWidth = 16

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
		EventChat: {name: "chat", layout: layoutOf(counts("entity")), text: true, fromClient: true},
		EventJump: {name: "jump", layout: layoutOf(counts("entity", "tick")), fromClient: true},
		EventShoot: {name: "shoot", layout: layoutOf(
			counts("entity", "tick", "view_tick", "view_fraction", "view_mode", "target"),
			position, angles(32), place("seen"), counts("seen_template")), fromClient: true},
		EventHit: {name: "hit", layout: layoutOf(
			counts("entity", "shooter", "shot", "server_tick", "view_tick", "view_fraction", "damage"),
			position, speeds("push_x", "push_y", "push_z"), place("now"))},
		EventKill:     {name: "kill", layout: layoutOf(counts("entity", "shooter", "shot"))},
		EventRespawn:  {name: "respawn", layout: layoutOf(counts("entity", "template"), position)},
		EventTemplate: {name: "template", layout: layoutOf(counts("entity", "template"))},
		EventJoin:     {name: "join", layout: layoutOf(counts("entity")), text: true},
		EventLeave:    {name: "leave", layout: layoutOf(counts("entity", "reason")), text: true},
		EventMiss: {name: "miss", layout: layoutOf(
			counts("entity", "shot", "target", "reason", "server_tick", "view_tick", "view_fraction"), position, place("now"))},
		EventCorrect: {name: "correct", layout: layoutOf(counts("entity"), PlayerLayout.Fields)},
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

// Correction returns the event that puts a player back to a state.
func Correction(entity int64, p *sim.Player) Event {
	values := ValuesOfPlayer(p)
	return eventOf(EventCorrect, []int64{entity}, values[:])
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
	case EventCorrect:
		*p = (*PlayerValues)(e.Values[1:]).Player()
	default:
	}
}
