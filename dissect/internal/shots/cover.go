package shots

import (
	"fmt"
	"net/netip"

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

type shotKey struct {
	server        netip.AddrPort
	shooter, tick int64
}

type fired struct {
	conn int
	at   ledger.Moment
	eye  [3]float64
}

// Cover joins the shooters' facts with the victims'. It goes by the facts alone,
// so their order decides its findings. The zero value is ready.
type Cover struct {
	fired map[shotKey]fired
	order deque.Deque[shotKey]
}

// Add takes the next fact, and returns the finding that it completes, or nil.
func (c *Cover) Add(fact *ledger.Fact) *ledger.Finding {
	key := shotKey{fact.From.Server, fact.Shooter, fact.Shot}
	if fact.Hit == nil {
		c.remember(key, fact)
		return nil
	}
	shot, ok := c.fired[key]
	if !ok || (fact.At.Time-shot.at.Time).Abs() > verdictWait || !fact.Hit.Hidden(shot.eye) {
		return nil
	}
	hit := fact.Hit
	f := fact.From.Joint(record.KindHitBehindCover, fact.At, shot.at, hit.Shown)
	f.Tick, f.Epoch, f.Count, f.Others = new(hit.Input.Tick), hit.Input.Epoch, 1, []int{shot.conn}
	f.Message = fmt.Sprintf("Entity %d hit the player, who on their own screen was in cover by input %d: "+
		"the shot was tested against where the server had them %s earlier.",
		fact.Shooter, hit.Input.Tick, words.Duration(max(hit.Age, 0)))
	return f
}

func (c *Cover) remember(key shotKey, fact *ledger.Fact) {
	for c.order.Len() == maxFired || c.order.Len() > 0 && fact.At.Time-c.fired[*c.order.Front()].at.Time > hitWait {
		delete(c.fired, *c.order.Front())
		c.order.Pop()
	}
	if c.fired == nil {
		c.fired = map[shotKey]fired{}
	}
	if _, again := c.fired[key]; !again {
		*c.order.Push() = key
	}
	c.fired[key] = fired{fact.From.Conn, fact.At, fact.Eye}
}
