package connection

import (
	"time"

	"github.com/tickscope/tickscope/dissect/internal/ledger"
)

// OldestOwed returns the earliest time that a record may have which is wanted but not
// yet written, leaving aside findings and the connection's own. Every analysis that
// holds records back must be asked here.
func (c *Connection) OldestOwed() time.Duration {
	oldest := ledger.Never
	wants := c.Ledger.Wants
	if wants.Series {
		oldest = c.Ledger.Seconds.OldestOwed()
	}
	s := c.session
	if s == nil {
		return oldest
	}
	if wants.Packet || wants.Message {
		oldest = min(oldest, s.link.OldestOwed())
	}
	if wants.Input {
		oldest = min(oldest, s.inputs.OldestOwed(), s.timing.margins.OldestOwed())
	}
	if wants.Replay {
		oldest = min(oldest, s.replayer.OldestOwed())
	}
	if wants.Shot {
		oldest = min(oldest, s.shots.OldestOwed())
	}
	for dir := range s.events {
		oldest = min(oldest, s.events[dir].OldestOwed(), s.messages[dir].OldestOwed())
	}
	return oldest
}
