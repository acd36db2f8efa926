package figures

import (
	"fmt"
	"math"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Coverage is how many of the ticks that the server applied replay has verified.
type Coverage struct {
	Verified, Total int64
}

// ReplayCoverage adds up the ticks of some connections.
func ReplayCoverage(connections ...*record.Connection) Coverage {
	var sum Coverage
	for _, c := range connections {
		sum.Verified += c.VerifiedTicks
		sum.Total += c.VerifiedTicks + c.UnverifiedTicks
	}
	return sum
}

// Percent returns the like of "99.7%", or "" if there are no ticks.
func (c Coverage) Percent() string { return words.Percent(c.Verified, c.Total) }

// PercentRoundedDown is the summary's form of [Coverage.Percent]: "99%".
// Rounding down keeps 100% for every tick.
func (c Coverage) PercentRoundedDown() string {
	if c.Total == 0 {
		return ""
	}
	return fmt.Sprintf("%d%%", 100*c.Verified/c.Total)
}

// ReplayUnavailable reports whether replay was off before it verified any tick.
func ReplayUnavailable(c *record.Connection) bool { return c.ReplayOff != "" && c.VerifiedTicks == 0 }

// ReplayOff says why replay is "unavailable", or has "stopped" after verifying
// some ticks. It is "" if replay is on.
func ReplayOff(c *record.Connection) string {
	switch {
	case c.ReplayOff == "":
		return ""
	case ReplayUnavailable(c):
		return "unavailable: " + c.ReplayOff
	}
	return "stopped: " + c.ReplayOff
}

// ReplayOffNote is the summary's form of [ReplayOff]. It calls a replay that
// has stopped unavailable too.
func ReplayOffNote(c *record.Connection) string {
	if c.ReplayOff == "" {
		return ""
	}
	return "Replay is unavailable: " + strings.TrimSuffix(c.ReplayOff, ".") + "."
}

// TamperScore gives a connection's highest score to one decimal, or "" if no
// claim was checked.
func TamperScore(c *record.Connection) string {
	if c.TamperScore == nil {
		return ""
	}
	return fmt.Sprintf("the score reached %.1f; the threshold is %d", *c.TamperScore, record.TamperThreshold)
}

// TamperScoreRoundedUp is the summary's form of [TamperScore].
func TamperScoreRoundedUp(c *record.Connection) string {
	if c.TamperScore == nil {
		return ""
	}
	return fmt.Sprintf("%.0f of %d", math.Ceil(*c.TamperScore), record.TamperThreshold)
}
