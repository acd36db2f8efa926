// Package client is the reference game's predicting client as a state machine.
// It does no I/O and reads no clock: its driver hands it datagrams and wakes it.
package client

import (
	"errors"
	"fmt"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game/link"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// retryInterval is how often a step of the handshake is tried again.
const retryInterval = 300 * time.Millisecond

// ErrLeft is why a session ended if the client itself left.
var ErrLeft = errors.New("the client left")

// Ended is why a session ended, or never began, if the server said so.
type Ended struct {
	Reason wire.Reason
	Text   string
}

func (e *Ended) Error() string { return fmt.Sprintf("the server said %q (%s)", e.Text, e.Reason) }

// Options configure a client. All but the hooks must be set and valid.
type Options struct {
	Name     string
	Session  uint32
	FirstSeq uint16
	// Depth is the number of ticks in each packet's history.
	Depth int
	// View is how the other players are drawn.
	View  wire.ViewMode
	Pilot Pilot
	Send  func(link.Datagram)

	// Witness, if set, is told what the client does.
	Witness Witness
	// Corrupt, if set, may change the history before a packet is sent.
	Corrupt func(input *wire.Input)
	// Cheat, if set, may change the player after a step. It returns by how much
	// to put the client's clock forward.
	Cheat func(view *View, input sim.Input) time.Duration
}

// Pilot plays the game.
type Pilot interface {
	// Steer returns the next tick's input, and a line of chat or "".
	Steer(view *View) (input sim.Input, chat string)
}

// View is what the player sees.
type View struct {
	Now   time.Duration
	Rules *sim.Rules
	// Entity is the player's id, and Player its predicted state.
	Entity int64
	Player sim.Player
	// Others are the entities as drawn, which is meant to be as at Time.
	Others []wire.Entity
	Time   wire.ViewTime
}

// Witness sees what a client really does. Arguments last only for the call.
type Witness interface {
	MadeInput(tick int64, input sim.Input)
	// Claimed reports the state that goes with that input, and the newest event in it.
	Claimed(player *sim.Player, newestEvent int64)
	// SentEvent reports an event when it is first sent.
	SentEvent(event *wire.Event)
	// Mispredicted reports a correction that no event explains.
	Mispredicted(tick int64, predicted, actual *sim.Player)
}

// Client is one player's end of a session. It is not safe for concurrent use.
type Client struct {
	opts      Options
	link      link.Link
	fragments wire.Reassembler
	outbox    link.Outbox
	err       error

	cookie  *uint64
	heardAt time.Duration
	wakeAt  time.Duration
	// start is when input tick 1 is due, once playing.
	start   time.Duration
	playing bool

	view      View
	snapshots snapshots
	predictor predictor
	screen    screen
	authority wire.Authority

	packet wire.Packet
	input  wire.Input
	body   []byte
}

// New returns a client that connects when it is first woken, at now.
func New(now time.Duration, opts Options) *Client {
	return &Client{
		opts: opts, heardAt: now, wakeAt: now,
		link:      link.New(decode.ClientToServer, opts.Session, opts.FirstSeq),
		input:     wire.Input{Depth: opts.Depth},
		predictor: predictor{witness: opts.Witness},
	}
}

// Err returns why the session is over, or nil while it is not.
func (c *Client) Err() error { return c.err }

// Player returns the player as on its own screen, and whether it is in play.
func (c *Client) Player() (player sim.Player, playing bool) {
	return *c.predictor.newest(), c.input.Tick > 0 && c.err == nil
}

// WakeAt returns when Wake is next due. Receive can bring that forward.
func (c *Client) WakeAt() time.Duration { return c.wakeAt }

// Wake does what is due by now: a step of the handshake, or one input tick.
func (c *Client) Wake(now time.Duration) {
	switch {
	case c.err != nil || now < c.wakeAt:
	case now-c.heardAt > link.Timeout:
		c.quit(now, wire.ReasonTimeout, fmt.Errorf("the server did not answer for %s", link.Timeout))
	case c.playing:
		c.playTick(now)
	case c.cookie == nil:
		c.wakeAt = now + retryInterval
		c.opts.Send(c.link.Wrap(now, wire.KindConnect, wire.AppendConnect(nil)))
	default:
		c.wakeAt = now + retryInterval
		response := wire.Response{Cookie: *c.cookie, Name: []byte(c.opts.Name)}
		c.opts.Send(c.link.Wrap(now, wire.KindResponse, response.Append(nil)))
	}
}

// Leave ends the session and tells the server.
func (c *Client) Leave(now time.Duration) {
	if c.err == nil {
		c.quit(now, wire.ReasonLeft, ErrLeft)
	}
}

func (c *Client) quit(now time.Duration, reason wire.Reason, err error) {
	if c.err = err; c.cookie != nil {
		goodbye := wire.Goodbye{Reason: reason, Text: []byte(err.Error())}
		c.opts.Send(c.link.Wrap(now, wire.KindDisconnect, goodbye.Append(nil)))
	}
}

// Receive handles one datagram from the server, and reports whether it was accepted.
func (c *Client) Receive(now time.Duration, payload []byte) bool {
	packet := &c.packet
	if c.err != nil || packet.Parse(decode.ServerToClient, payload, nil) != nil || packet.Session != c.opts.Session {
		return false
	}
	if packet.Kind.Sequenced() {
		if !c.receiveSequenced(now, packet) {
			return false
		}
	} else if packet.Kind == wire.KindChallenge && c.cookie == nil {
		c.cookie, c.wakeAt = new(packet.Challenge.Cookie), now
	}
	c.heardAt = now

	// A refusal that was overtaken by a later admission means nothing.
	if packet.Message == wire.KindDisconnect || packet.Message == wire.KindRefuse && !c.snapshots.any {
		c.err = &Ended{Reason: packet.Goodbye.Reason, Text: string(packet.Goodbye.Text)}
	}
	if !c.playing && c.view.Rules != nil && c.snapshots.any {
		// The session's token spreads the clients' ticks over the server's.
		phase := link.TickTime(int64(c.opts.Session%256), 256*c.view.Rules.TickRate)
		c.playing, c.start, c.wakeAt = true, now+phase, now+phase
	}
	return true
}

func (c *Client) receiveSequenced(now time.Duration, packet *wire.Packet) bool {
	seq, fresh := c.link.Fresh(&packet.Header)
	if !fresh || packet.Kind == wire.KindFragment && c.fragments.Add(packet, nil) != nil {
		return false
	}
	if packet.Message == wire.KindSnapshot && !c.takeSnapshot(now, seq, &packet.Snapshot) {
		return false
	}
	c.link.Accept(now, seq)
	c.outbox.Ack(packet.EventAck)
	if acked, ok := c.link.Acked(&packet.Header); ok {
		c.screen.acked(acked, now-packet.AckDelay)
	}
	if packet.Message == wire.KindWelcome && c.view.Rules == nil {
		settings := &packet.Welcome.Settings
		rules, err := wire.ParseSetup(wire.Setup(settings.Game, packet.Welcome.Content))
		if err != nil {
			c.quit(now, wire.ReasonProtocol, err)
		}
		c.view.Rules, c.view.Entity = rules, settings.Entity
		c.authority, c.screen.interval = settings.Game.Authority, link.TickTime(1, int64(settings.Game.SnapshotRate))
	}
	return true
}
