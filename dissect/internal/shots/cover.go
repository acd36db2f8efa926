package shots

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/deque"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// A shot waits this long, among at most maxFired, to reach its victim's screen.
	hitWait  = 2 * verdictWait
	maxFired = 1 << 16
)

// shotKey identifies a shot across connections.
type shotKey struct {
	server        netip.AddrPort
	shooter, tick int64
}

// firedShot is what the shooter's connection knows of a shot.
type firedShot struct {
	conn int
	at   ledger.Moment
	eye  [3]float64
}

// Cover finds hits behind cover. The shooter's connection knows where a shot
// started, and the victim's where the victim stood, so it joins their facts. It
// goes by the facts alone, so their order decides its findings. The zero value is ready.
type Cover struct {
	fired map[shotKey]firedShot
	// order has the keys of fired, oldest first.
	order deque.Deque[shotKey]
	// hits counts those on each open connection's player.
	hits map[int]Hits
}

// Hits counts the hits on a player. Only those whose shot is in the capture are Checked.
type Hits struct{ Checked, Total int64 }

// TakeHits returns the hits of a connection that has ended, and forgets them.
func (c *Cover) TakeHits(conn int) Hits {
	hits := c.hits[conn]
	delete(c.hits, conn)
	return hits
}

func (c *Cover) countHit(conn int, checked bool) {
	if c.hits == nil {
		c.hits = map[int]Hits{}
	}
	hits := c.hits[conn]
	hits.Total++
	if checked {
		hits.Checked++
	}
	c.hits[conn] = hits
}

// Add takes the next fact, and returns the finding that it completes, or nil.
func (c *Cover) Add(fact *ledger.Fact) *ledger.Finding {
	key := shotKey{server: fact.From.Server, shooter: fact.Shooter, tick: fact.Shot}
	if fact.Hit == nil {
		c.forgetOld(fact.At.Time)
		c.remember(key, firedShot{conn: fact.From.Conn, at: fact.At, eye: fact.Eye})
		return nil
	}
	shot, found := c.fired[key]
	sameShot := found && (fact.At.Time-shot.at.Time).Abs() <= verdictWait
	c.countHit(fact.From.Conn, sameShot)
	if !sameShot || !fact.Hit.Hidden(shot.eye) {
		return nil
	}
	return hitBehindCover(fact, shot)
}

func hitBehindCover(victim *ledger.Fact, shot firedShot) *ledger.Finding {
	hit := victim.Hit
	f := victim.From.Joint(record.KindHitBehindCover, victim.At, shot.at, hit.Shown)
	f.Tick, f.Epoch = new(hit.Input.Tick), hit.Input.Epoch
	f.Count = 1
	f.Others = []int{shot.conn}
	f.Message = fmt.Sprintf("Entity %d hit the player, who on their own screen was in cover by input %d: "+
		"the shot was tested against where the server had them %s earlier.",
		victim.Shooter, hit.Input.Tick, words.Duration(max(hit.Age, 0)))
	return f
}

// forgetOld drops the shots that have waited too long, and makes room for one more.
func (c *Cover) forgetOld(now time.Duration) {
	for c.order.Len() > 0 {
		oldest := *c.order.Front()
		expired := now-c.fired[oldest].at.Time > hitWait
		if !expired && c.order.Len() < maxFired {
			return
		}
		delete(c.fired, oldest)
		c.order.Pop()
	}
}

func (c *Cover) remember(key shotKey, shot firedShot) {
	if c.fired == nil {
		c.fired = map[shotKey]firedShot{}
	}
	if _, known := c.fired[key]; !known {
		*c.order.Push() = key
	}
	c.fired[key] = shot
}
