package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game/link"
	"github.com/tickscope/tickscope/internal/game/wire"
)

const (
	// cookieEpoch is the least time for which a cookie is good; twice it is the most.
	cookieEpoch = link.Timeout
	// welcomeInterval keeps repeated responses from drawing a welcome each.
	welcomeInterval = 100 * time.Millisecond
	// firstSeqEpoch is no real epoch, so a cookie tells nothing of the sequences.
	firstSeqEpoch = -2
)

// handshake answers a connect or a response. The server remembers nothing of an
// address until it has returned a cookie.
func (s *Server) handshake(from netip.AddrPort, packet *wire.Packet) bool {
	epoch := int64(s.now / cookieEpoch)
	if packet.Kind == wire.KindConnect {
		challenge := wire.Challenge{Cookie: s.sign(from, packet.Session, epoch)}
		s.answer(from, packet.Session, wire.KindChallenge, challenge.Append(nil))
		return true
	}
	cookie := packet.Response.Cookie
	if cookie != s.sign(from, packet.Session, epoch) && cookie != s.sign(from, packet.Session, epoch-1) {
		return false
	}

	old := s.byAddress[from]
	switch {
	case (old == nil || old.link.Session() != packet.Session) && !s.churn.left(s.now):
		// The client asks again in a moment.
		return false
	case old == nil && len(s.players) >= s.opts.MaxClients:
		refusal := wire.Goodbye{Reason: wire.ReasonFull, Text: fmt.Appendf(nil, "the server is full, with %d players", len(s.players))}
		s.answer(from, packet.Session, wire.KindRefuse, refusal.Append(nil))
	case old == nil:
		s.admit(from, packet)
	case old.link.Session() == packet.Session:
		if old.heardAt = s.now; s.now-old.welcomed >= welcomeInterval {
			s.sendWelcome(old)
		}
	case old.replaced != nil && *old.replaced == packet.Session:
		return false
	default:
		s.remove(old, &wire.Goodbye{Reason: wire.ReasonLeft, Text: []byte("the client connected again")})
		s.admit(from, packet).replaced = new(old.link.Session())
	}
	return true
}

func (s *Server) sign(address netip.AddrPort, session uint32, epoch int64) uint64 {
	mac := hmac.New(sha256.New, s.opts.Secret[:])
	mac.Write(fmt.Appendf(nil, "%s %d %d", address, session, epoch))
	return binary.BigEndian.Uint64(mac.Sum(nil))
}

// answer sends a message outside any session.
func (s *Server) answer(to netip.AddrPort, session uint32, kind wire.Kind, body []byte) {
	stateless := link.New(decode.ServerToClient, session, 0)
	s.opts.Send(to, stateless.Wrap(s.now, kind, body))
}

func (s *Server) admit(from netip.AddrPort, packet *wire.Packet) *player {
	firstSeq := uint16(s.sign(from, packet.Session, firstSeqEpoch))
	if s.opts.FirstSeq != nil {
		firstSeq = *s.opts.FirstSeq
	}
	// Tiles fill one after another, so that a few players on a big server meet.
	share := (s.opts.MaxClients + len(s.residents) - 1) / len(s.residents)
	home := slices.IndexFunc(s.residents, func(count int) bool { return count < share })
	s.residents[home]++
	s.lastEntity++
	p := &player{
		address: from, entity: s.lastEntity, name: string(packet.Response.Name), home: int64(home),
		link:     link.New(decode.ServerToClient, packet.Session, firstSeq),
		admitted: s.now, heardAt: s.now, cursor: s.ring.newest,
		allowances: newAllowances(s.now), baselines: newBaselines(s.opts.SnapshotRate),
	}
	p.state = s.rules.Spawn(0, s.spawnPoint(p))
	p.claims = newClaims(&p.state, s.now)
	s.players = append(s.players, p)
	s.byAddress[from] = p
	if s.opts.Presence != nil {
		s.opts.Presence(from, p.entity, p.name, nil)
	}
	s.announce(p, wire.NewEvent(wire.EventJoin, p.name, p.entity))
	s.sendWelcome(p)
	return p
}

func (s *Server) settingsFor(p *player) wire.Settings {
	settings := s.welcome.Settings
	settings.Entity, settings.Player = p.entity, []byte(p.name)
	return settings
}

// RepeatWelcome sends a client its welcome again, unless it had one within the given time.
func (s *Server) RepeatWelcome(to netip.AddrPort, interval time.Duration) {
	if p := s.byAddress[to]; p != nil && s.now-p.welcomed >= interval {
		s.sendWelcome(p)
	}
}

func (s *Server) sendWelcome(p *player) {
	p.welcomed = s.now
	welcome := wire.Welcome{Settings: s.settingsFor(p), Content: s.welcome.Content}
	body := welcome.Append(nil)
	if len(body) <= wire.MaxBody {
		s.send(p, wire.KindWelcome, body)
		return
	}
	for _, fragment := range wire.Split(0, wire.KindWelcome, body) {
		s.send(p, wire.KindFragment, fragment.Append(nil))
	}
}
