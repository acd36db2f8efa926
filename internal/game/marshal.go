package game

import (
	"time"

	"github.com/tickscope/tickscope/internal/game/client"
	"github.com/tickscope/tickscope/internal/game/link"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// maxHold keeps players on a bad network moving, at the price of some unfair shots.
const maxHold = 400 * time.Millisecond

// marshal is a pilot that lets only fair shots be fired, so that a scenario has
// no trouble but its own. Chance would otherwise, in a big enough game, send
// some victim behind cover with a shot on its way.
//
// A shot is fair if neither player is in another exchange, and the victim stays
// in the open by holding its keys until the hit reaches it. It then does.
type marshal struct {
	client.Pilot
	match *match
	seat  *seat
}

// exchange is a seat's part in the shots that are on their way.
type exchange struct {
	// input is the latest, without the trigger. It is repeated until heldUntil.
	input                sim.Input
	heldUntil, busyUntil time.Duration
}

func (m *marshal) Steer(view *client.View) (input sim.Input, chat string) {
	own := &m.seat.exchange
	if view.Now < own.heldUntil {
		return own.input, ""
	}
	input, chat = m.Pilot.Steer(view)
	own.input = input
	own.input.Keys &^= sim.MouseLeft
	if shooter := view.Player; input != own.input && view.Rules.Step(&shooter, input).Fired && !m.allow(view, &shooter) {
		input = own.input
	}
	return input, chat
}

// allow reports whether a shot is fair, and if so sees that it stays so.
func (m *marshal) allow(view *client.View, shooter *sim.Player) bool {
	cfg, now, shot := &m.match.cfg, view.Now, view.Shot(shooter)
	// The server cannot rewind to a guess, so it may judge such a shot otherwise.
	guessed := cfg.View == ViewExtrapolate && cfg.Authority == AuthorityServer
	if m.seat.offLimits(now) || guessed && shot.Target == 0 {
		return false
	}
	window := m.seat.delay + link.TickTime(1, int64(cfg.SnapshotRate)) + link.TickTime(2, int64(cfg.TickRate))
	if victim := m.match.byEntity[shot.Target]; victim != nil {
		window = min(window+victim.delay, maxHold)
		player, playing := victim.client.Player()
		if !playing || player.Health == 0 || now < victim.exchange.busyUntil || victim.offLimits(now) || victim.offLimits(now+window) {
			return false
		}
		if guessed && !meets(view, &shot, shooter, m.match.server.Body(shot.Target)) {
			return false
		}
		for range view.Rules.Ticks(window.Milliseconds()) + 2 {
			if view.Rules.Hidden(shot.Eye, player.Body()) || guessed && !meets(view, &shot, shooter, player.Body()) {
				return false
			}
			view.Rules.Step(&player, victim.exchange.input)
		}
		victim.exchange.heldUntil, victim.exchange.busyUntil = now+window, now+window
	}
	m.seat.exchange.busyUntil = now + min(window, maxHold)
	return true
}

// meets reports whether a shot would hit a body.
func meets(view *client.View, shot *wire.Shot, shooter *sim.Player, body sim.Body) bool {
	reach := view.Rules.Templates.Get(shooter.Template).Range
	return view.Rules.Trace(shot.Eye, sim.Facing(shot.Yaw, shot.Pitch), reach, []sim.Body{body}) == 0
}

// offLimits reports whether the bots must leave a seat's player alone, and it them.
func (s *seat) offLimits(now time.Duration) bool {
	return s.fault.trouble.scripted() || s.fault.truce.Contains(now)
}
