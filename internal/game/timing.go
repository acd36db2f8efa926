package game

import (
	"net/netip"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game/client"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/vnet"
)

// weaver is the pilot of a player that the server steps by its clock. It weaves
// during the detour, so that the input which the server repeats is sure to be
// wrong. It never fires, since its shot would come before the step that fires it.
type weaver struct {
	client.Pilot
	detour vnet.Span
}

func (w weaver) Steer(view *client.View) (input sim.Input, chat string) {
	const swing = 400 * time.Millisecond
	input, chat = w.Pilot.Steer(view)
	input.Keys &^= sim.MouseLeft
	if w.detour.Contains(view.Now) {
		sides := []sim.Keys{sim.StrafeLeft, sim.Backward, sim.StrafeRight, sim.Forward}
		input.Keys = sides[int((view.Now-w.detour.Start)/swing)%len(sides)]
	}
	return input, chat
}

func (m *match) stepsByClock(address netip.AddrPort) bool {
	return m.seatAt(address).fault.trouble == lateInputs && m.cfg.Authority == AuthorityServer
}

// stall is a time in which the server neither ticks nor reads its socket.
type stall struct {
	vnet.Span
	// unread holds the datagrams that arrive in it.
	unread []*flight
}

// planStall picks the time, and calls a truce around it, since the server would judge shots too late.
func (m *match) planStall() {
	window := min(m.cfg.Duration, scriptedTime)
	start := window*3/10 + time.Duration(m.random("stall", 0).Int64N(int64(window/5))).Truncate(time.Microsecond)
	m.stall.Span = vnet.Span{Start: start, End: start + min(stallTime, window/4)}
	for _, s := range m.seats {
		s.fault.truce = vnet.Span{Start: start - truceMargin, End: m.stall.End + truceMargin}
	}
}

// tickServer runs the server's next tick, or puts it off until a stall is over.
func (m *match) tickServer() {
	if m.stall.Contains(m.now) {
		for _, s := range m.seats {
			if s.log != nil {
				s.log.stalled(m.server.NextTick(), m.stall.End)
			}
		}
		m.agenda.Add(m.stall.End, step{})
		return
	}
	for _, f := range m.stall.unread {
		m.deliver(f)
	}
	m.stall.unread = nil
	// The ticks that a stall put off are all due at once.
	m.agenda.Add(max(m.server.Tick(m.now), m.now), step{})
}

func (l *truthLog) stalled(tick int64, until time.Duration) {
	finding := l.finding(record.KindServerStall, l.match.now, tick, "The server stalled before tick %d.", tick)
	finding.ServerTick, finding.Tick = finding.Tick, nil
	finding.EndTime = l.header(record.TypeFinding, until).Time
	l.write(finding)
}

// finishLate writes a finding that spans the inputs which came after their tick, if any did.
func (l *truthLog) finishLate() {
	var finding *record.Finding
	for index := range l.inputs {
		in, tick := &l.inputs[index], int64(index+1)
		if !in.got || !in.substituted {
			continue
		}
		if finding == nil {
			finding = l.finding(record.KindInputLate, in.madeAt, tick, "Inputs from %d on reached the server after their tick.", tick)
		}
		finding.Count++
		finding.EndTick = &tick
		finding.EndTime = l.header(record.TypeFinding, in.madeAt).Time
	}
	if finding != nil {
		l.write(finding)
	}
}
