package figures

import (
	"fmt"
	"math"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Coverage counts the ticks that the server applied. Replay has checked some,
// and those of them that do not differ from the server's state are verified.
type Coverage struct {
	Checked, Differing, Total int64
	// mayDiffer says that a stored record has errors, but does not count the ticks that differ.
	mayDiffer bool
}

// ReplayCoverage adds up the ticks of some connections.
func ReplayCoverage(connections ...*record.Connection) Coverage {
	var sum Coverage
	for _, c := range connections {
		sum.Checked += c.VerifiedTicks
		sum.Differing += c.DesyncTicks
		sum.Total += c.VerifiedTicks + c.UnverifiedTicks
		if c.Analyses == nil && c.Errors > 0 && c.DesyncTicks == 0 {
			sum.mayDiffer = true
		}
	}
	return sum
}

// Share returns the part of the ticks that is verified, from 0 to 1.
func (c Coverage) Share() float64 { return float64(c.Checked-c.Differing) / float64(max(c.Total, 1)) }

// Verified returns the share of ticks that agree with the server, such as
// "99.7%", or "" if there are no ticks.
func (c Coverage) Verified() string {
	share := words.Percent(c.Checked-c.Differing, c.Total)
	if c.mayDiffer && c.Checked > 0 {
		return atMost + share
	}
	return share
}

// String continues a sentence that starts with "replay".
func (c Coverage) String() string {
	ticks := fmt.Sprintf("%d of %s", c.Checked, words.Count(c.Total, "tick"))
	switch {
	case c.Checked == 0:
		return "verified no ticks, so desyncs are unknown"
	case c.Differing > 0:
		agreeing := c.Checked - c.Differing
		return fmt.Sprintf("checked %s: %d %s, %d %s", ticks,
			agreeing, words.Plural(agreeing, "agrees", "agree"), c.Differing, words.Plural(c.Differing, "differs", "differ"))
	case c.mayDiffer:
		return "checked " + ticks
	}
	return "verified " + ticks
}

// ReplayUnavailable reports whether replay was off before it checked any tick.
func ReplayUnavailable(c *record.Connection) bool { return c.ReplayOff != "" && c.VerifiedTicks == 0 }

// ReplayOff continues a sentence that starts with "replay", with why it never
// ran or has stopped. It is "" if replay is on.
func ReplayOff(c *record.Connection) string {
	reason := strings.TrimSuffix(c.ReplayOff, ".")
	switch {
	case reason == "":
		return ""
	case ReplayUnavailable(c):
		return "is unavailable: " + reason
	}
	return "stopped: " + reason
}

// TamperScore returns a connection's highest score and the threshold, or "" if
// no claim was checked. Rounding up keeps 0 for a client that failed no check.
func TamperScore(c *record.Connection) string {
	if c.TamperScore == nil {
		return ""
	}
	return fmt.Sprintf("%.0f of %d", math.Ceil(*c.TamperScore), record.TamperThreshold)
}
