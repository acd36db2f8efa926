// Package bot plays the reference game as a person might: it holds keys for a
// while, turns, pauses, chats, and shoots at players who stand in the open.
package bot

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/tickscope/tickscope/internal/game/client"
	"github.com/tickscope/tickscope/internal/game/sim"
)

// degree is a 360th of a turn, rounded down.
const degree = sim.QuarterTurn / 90

// keyTurnRate is how many degrees a second Left and Right turn.
const keyTurnRate = 150

var (
	names = []string{"ash", "birch", "cedar", "dogwood", "elm", "fir", "gum", "hazel", "ivy", "juniper", "kapok", "larch"}
	lines = []string{"hi all", "gg", "nice shot", "behind the pillar", "brb", "anyone else lagging?", "take the stairs", "cover me", "ça va?"}
)

// Name returns the name of the bot with an index, from 0.
func Name(index int) string {
	if index < len(names) {
		return names[index]
	}
	return fmt.Sprintf("%s%d", names[index%len(names)], index/len(names)+1)
}

// Bot is a [client.Pilot].
type Bot struct {
	// Spared, if set, tells whom not to shoot at.
	Spared func(entity int64) bool

	random *rand.Rand
	// chatGap is the mean time between two lines.
	chatGap time.Duration
	chatAt  time.Duration

	input sim.Input
	// The current move holds keys and turns by degrees a second until a time.
	keys        sim.Keys
	turn        int64
	until, from time.Duration
	// target is the entity under attack, or 0.
	target int64
}

// New returns a bot. The more bots in the crowd, the less each of them chats.
func New(random *rand.Rand, crowd int) *Bot {
	return &Bot{random: random, chatGap: time.Duration(max(crowd, 4)) * 3 * time.Second}
}

// Steer implements [client.Pilot].
func (b *Bot) Steer(view *client.View) (input sim.Input, chat string) {
	if b.chatAt == 0 {
		b.input.Yaw = b.random.Uint32()
		b.chatAt = view.Now + b.between(time.Second, b.chatGap)
	}
	if view.Now >= b.chatAt {
		b.chatAt = view.Now + b.between(b.chatGap/2, b.chatGap*3/2)
		chat = lines[b.random.IntN(len(lines))]
	}
	if view.Now >= b.until {
		b.chooseMove(view)
	} else if b.stuck(view) {
		b.turnAway(view.Now)
	}

	b.input.Keys = b.keys
	b.input.Yaw += uint32(b.turn * degree / view.Rules.TickRate)
	if view.Now-b.from > 100*time.Millisecond {
		b.input.Keys &^= sim.Jump
	}
	if b.target != 0 {
		b.attack(view)
	}
	return b.input, chat
}

func (b *Bot) between(low, high time.Duration) time.Duration {
	return low + time.Duration(b.random.Int64N(int64(high-low)))
}

func (b *Bot) begin(now time.Duration, keys sim.Keys, shortest, longest time.Duration) {
	b.keys, b.turn, b.target = keys, 0, 0
	b.from, b.until = now, now+b.between(shortest, longest)
}

func (b *Bot) chooseMove(view *client.View) {
	const ms = time.Millisecond
	now := view.Now
	strafe := sim.StrafeLeft << b.random.IntN(2)
	switch roll := b.random.IntN(100); {
	case roll < 25:
		if target := b.findTarget(view); target != 0 {
			b.begin(now, 0, 700*ms, 1600*ms)
			b.target = target
			return
		}
		fallthrough
	case roll < 42:
		b.begin(now, sim.Forward, 600*ms, 2000*ms)
	case roll < 52:
		b.begin(now, sim.Forward|sim.Shift, 600*ms, 1600*ms)
	case roll < 62:
		b.begin(now, sim.Forward, 200*ms, 600*ms)
		b.holdTurnKey()
	case roll < 69: // a look around with the mouse
		b.begin(now, sim.Forward, 200*ms, 500*ms)
		b.turn, b.input.Pitch = b.random.Int64N(361)-180, (b.random.Int32N(21)-10)*degree
	case roll < 77:
		b.begin(now, strafe|sim.Keys(b.random.IntN(2))*sim.Forward, 400*ms, 1200*ms)
	case roll < 85:
		b.begin(now, sim.Forward|sim.Jump, 700*ms, 1200*ms)
	case roll < 89:
		b.begin(now, sim.Forward|sim.Ctrl, 600*ms, 1400*ms)
	case roll < 92:
		b.begin(now, sim.Backward, 300*ms, 800*ms)
	case roll < 94:
		b.begin(now, sim.ActionOne<<b.random.IntN(3), 100*ms, 200*ms)
	default:
		b.begin(now, 0, 400*ms, 1400*ms)
	}
}

func (b *Bot) holdTurnKey() {
	if b.random.IntN(2) == 0 {
		b.keys, b.turn = b.keys|sim.Left, -keyTurnRate
	} else {
		b.keys, b.turn = b.keys|sim.Right, keyTurnRate
	}
}

// stuck reports whether the bot has been walking into something.
func (b *Bot) stuck(view *client.View) bool {
	walking := b.keys&sim.Forward != 0 && b.turn == 0 && view.Now-b.from > 300*time.Millisecond
	return walking && view.Player.Health > 0 && view.Player.Vel.LengthSquared() < sim.Metre*sim.Metre
}

func (b *Bot) turnAway(now time.Duration) {
	b.begin(now, 0, 500*time.Millisecond, 1100*time.Millisecond)
	b.holdTurnKey()
}
