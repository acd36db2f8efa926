package client

import (
	"errors"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game/link"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// maxBacklog bounds what waits for a server that talks but confirms nothing.
const maxBacklog = 1 << 13

// playTick makes one input, predicts its outcome and sends one packet.
func (c *Client) playTick(now time.Duration) {
	if len(c.predictor.pending) > maxBacklog || len(c.outbox.Unacked()) > maxBacklog {
		c.quit(now, wire.ReasonTimeout, errors.New("the server stopped confirming inputs and events"))
		return
	}
	view, m := &c.view, &c.input
	view.Now, view.Player = now, *c.predictor.newest()
	c.draw(now)
	input, chat := c.opts.Pilot.Steer(view)
	did := c.predictor.step(view.Rules, input)
	view.Player = *c.predictor.newest()
	if c.opts.Cheat != nil {
		c.start -= c.opts.Cheat(view, input)
		*c.predictor.newest() = view.Player
	}
	if c.authority == wire.AuthorityClient {
		c.predictor.confirm()
	}
	m.Push(input)
	c.wakeAt = c.start + link.TickTime(m.Tick, view.Rules.TickRate)

	if did.Jumped {
		c.outbox.Add(wire.NewEvent(wire.EventJump, "", view.Entity, m.Tick))
	}
	if did.Fired {
		shot := view.Shot(&view.Player)
		shot.Tick, shot.Mode = m.Tick, c.opts.View
		c.outbox.Add(shot.Event())
	}
	if chat != "" {
		c.outbox.Add(wire.NewEvent(wire.EventChat, chat, view.Entity))
	}
	events, firstSent := c.outbox.Next(decode.ClientToServer)
	m.Predicted, m.NewestEvent, m.Events = wire.ValuesOfPlayer(&view.Player), c.predictor.newestEvent, events
	if witness := c.opts.Witness; witness != nil {
		witness.MadeInput(m.Tick, input)
		witness.Claimed(&view.Player, m.NewestEvent)
		for i := range firstSent {
			witness.SentEvent(&firstSent[i])
		}
	}
	if c.opts.Corrupt != nil {
		c.opts.Corrupt(m)
	}

	c.body = m.Append(c.body[:0])
	c.screen.sent(c.link.NextSeq(), now)
	datagram := c.link.Wrap(now, wire.KindInput, c.body)
	datagram.FirstTick, datagram.Tick = m.Tick-int64(m.Ticks)+1, m.Tick
	c.opts.Send(datagram)
}

// Shot describes a shot by the player in some state, as it looks on this screen.
func (v *View) Shot(self *sim.Player) wire.Shot {
	weapon := v.Rules.Templates.Get(self.Template)
	shot := wire.Shot{Shooter: v.Entity, View: v.Time, Eye: weapon.Eye(self.Pos), Yaw: self.Yaw, Pitch: self.Pitch}
	bodies := make([]sim.Body, len(v.Others))
	for i := range bodies {
		bodies[i] = v.Others[i].Body()
	}
	if index := v.Rules.Trace(shot.Eye, sim.Facing(self.Yaw, self.Pitch), weapon.Range, bodies); index >= 0 {
		shot.Target, shot.Seen = v.Others[index].ID, bodies[index]
	}
	return shot
}
