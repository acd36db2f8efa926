package game

import (
	"net/netip"
	"slices"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
	"github.com/tickscope/tickscope/internal/tamperscore"
)

// incomingHit is one that has not yet reached its victim's screen.
type incomingHit struct {
	shooter, shot int64
	eye           sim.Vec
	// id is its event's on the victim's connection, once it is sent.
	id int64
}

func (w serverWitness) Suspected(client netip.AddrPort, failed []record.FailedCheck, score *tamperscore.Score) {
	log := w.match.seatAt(client).log
	if log == nil {
		return
	}
	tick := failed[0].Tick
	log.write(&record.Replay{
		Header: log.header(record.TypeReplay, w.match.now), Tick: tick, Status: record.ReplayUnverified,
		Tamper: &record.Tamper{Score: score.Points(), Failed: slices.Clone(failed)},
	})
	if score.Passed() && !log.accused {
		log.accused = true
		finding := log.finding(record.KindTamper, w.match.now, tick, "The server's tamper score passed the threshold at input %d.", tick)
		finding.Score, finding.Checks = new(score.Points()), slices.Clone(failed)
		log.write(finding)
	}
}

func (w serverWitness) Judged(client netip.AddrPort, shot *wire.Shot, verdict *wire.Event) {
	if verdict.Kind == wire.EventHit {
		if log := w.match.byEntity[verdict.Entity()].log; log != nil {
			log.incoming = append(log.incoming, incomingHit{shooter: shot.Shooter, shot: shot.Tick, eye: shot.Eye})
		}
	}
	if log := w.match.seatAt(client).log; log != nil {
		log.shot(shot, verdict)
	}
}

func position(v sim.Vec) *record.Position {
	if v == (sim.Vec{}) {
		return nil
	}
	return new(record.Position(wire.InMetres(v)))
}

func (l *truthLog) shot(shot *wire.Shot, verdict *wire.Event) {
	firedAt := l.inputs[shot.Tick-1].madeAt
	out := &record.Shot{
		Header: l.header(record.TypeShot, firedAt), Tick: shot.Tick, Eye: position(shot.Eye),
		View: shot.Mode.String(), ViewTick: shot.View.Ticks(), SeenPos: position(shot.Seen.Pos), Outcome: record.ShotMiss,
	}
	if shot.Target != 0 {
		out.Target, out.Outcome = &shot.Target, record.ShotDenied
	}
	test := verdict.Miss().Test
	switch {
	case verdict.Kind == wire.EventHit:
		test, out.Outcome, out.Victim = verdict.Hit().Test, record.ShotHit, new(verdict.Entity())
	case verdict.Miss().Reason == wire.MissGone:
		out.Outcome = record.ShotTargetGone
	case verdict.Miss().Reason == wire.MissRefused:
		out.Outcome = record.ShotRefused
	}
	out.ServerTick, out.TestedPos, out.TargetPos = &test.ServerTick, position(test.Pos), position(test.Now)
	if cfg := &l.match.cfg; cfg.Authority == AuthorityServer && out.Outcome != record.ShotRefused {
		perTick := float64(time.Second/time.Millisecond) / float64(cfg.TickRate)
		out.Rewind, out.RewindError = new((float64(test.ServerTick)-test.View.Ticks())*perTick), new((test.View-shot.View).Ticks()*perTick)
	}
	l.write(out)
	if out.Outcome == record.ShotDenied {
		finding := l.finding(record.KindHitDenied, firedAt, shot.Tick, "The shot of input %d hit on the screen and missed on the server.", shot.Tick)
		finding.RewindError = out.RewindError
		l.write(finding)
	}
}

// numberHit notes the id under which a hit goes to its victim.
func (l *truthLog) numberHit(event *wire.Event) {
	hit := event.Hit()
	if i := slices.IndexFunc(l.incoming, func(in incomingHit) bool { return in.shooter == hit.Shooter && in.shot == hit.Shot }); i >= 0 {
		l.incoming[i].id = event.ID
		l.settleHits(l.newestEvent)
	}
}

// Claimed implements the client's witness.
func (l *truthLog) Claimed(player *sim.Player, newestEvent int64) {
	l.inputs[len(l.inputs)-1].body, l.inputs[len(l.inputs)-1].newestEvent = player.Body(), newestEvent
	l.newestEvent = newestEvent
	l.settleHits(newestEvent)
}

// settleHits reports which hits, up to an id, found the player in cover on its own screen.
func (l *truthLog) settleHits(through int64) {
	l.incoming = slices.DeleteFunc(l.incoming, func(hit incomingHit) bool {
		if hit.id == 0 || hit.id > through {
			return false
		}
		tick := len(l.inputs)
		for tick > 0 && l.inputs[tick-1].newestEvent >= hit.id {
			tick--
		}
		if tick > 0 && l.match.server.Rules().Hidden(hit.eye, l.inputs[tick-1].body) {
			l.write(l.finding(record.KindHitBehindCover, l.match.now, int64(tick), "Entity %d hit the player, who was in cover at input %d.", hit.shooter, tick))
		}
		return true
	})
}
