package export

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

// column is one column of the summary's tables. An empty value is not known,
// and a column with none known is left out.
type column struct {
	title string
	value func(*record.Connection) string
}

var (
	connColumn    = column{"conn", func(c *record.Connection) string { return strconv.Itoa(c.Conn) }}
	clientColumn  = column{"client", func(c *record.Connection) string { return c.Client.String() }}
	serverColumn  = column{"server", func(c *record.Connection) string { return c.Server.String() }}
	packetsColumn = column{"packets", func(c *record.Connection) string { return strconv.FormatInt(c.Packets, 10) }}
)

var gameColumns = []column{
	connColumn, clientColumn, serverColumn,
	{"protocol", func(c *record.Connection) string { return c.Protocol }},
	packetsColumn,
	{"loss up / down", bothWays(loss)},
	{"round trip", func(c *record.Connection) string {
		if c.RTT == nil {
			return ""
		}
		text := fmt.Sprintf("%.0f ±%.0f ms", c.RTT.Mean, c.RTT.Jitter)
		if c.RTT.IncludesWait {
			return "≤" + text
		}
		return text
	}},
	{"inputs", inputs},
	{"verified", func(c *record.Connection) string {
		all := c.VerifiedTicks + c.UnverifiedTicks
		if all == 0 {
			return ""
		}
		// Rounding down keeps 100% for every tick.
		return fmt.Sprintf("%d%%", 100*c.VerifiedTicks/all)
	}},
	{"tamper score", func(c *record.Connection) string {
		if c.TamperScore == nil {
			return ""
		}
		return fmt.Sprintf("%.0f of %d", math.Ceil(*c.TamperScore), record.TamperThreshold)
	}},
	{"map", func(c *record.Connection) string { return c.Map }},
	// A name may have wide characters, which only the last column can take.
	{"player", func(c *record.Connection) string { return c.Player }},
}

var flowColumns = []column{
	connColumn, clientColumn, serverColumn, packetsColumn,
	{"packets/s", bothWays(func(t *record.Traffic) string { return nonZero(t.Rate, "%.1f") })},
	{"likely tick rate", bothWays(func(t *record.Traffic) string { return nonZero(t.LikelyTickRate, "%.0f Hz") })},
	{"bytes", bothWays(func(t *record.Traffic) string {
		if t.Sizes == nil {
			return ""
		}
		return words.Range(int64(t.Sizes.Min), int64(t.Sizes.Max))
	})},
	{"gaps", bothWays(func(t *record.Traffic) string {
		if t.Gaps == 0 {
			return ""
		}
		return fmt.Sprintf("%d (%.1f s)", t.Gaps, t.LongestGap)
	})},
}

func bothWays(value func(*record.Traffic) string) func(*record.Connection) string {
	return func(c *record.Connection) string {
		up, down := value(&c.C2S), value(&c.S2C)
		if up == "" && down == "" {
			return ""
		}
		return cmp.Or(up, "-") + " / " + cmp.Or(down, "-")
	}
}

func nonZero(value float64, format string) string {
	if value == 0 {
		return ""
	}
	return fmt.Sprintf(format, value)
}

func loss(t *record.Traffic) string {
	share, known := t.Loss()
	if !known {
		return ""
	}
	text := fmt.Sprintf("%.1f%%", 100*share)
	if inspect.LossUnseen(t) {
		return "≥" + text
	}
	return text
}

func inputs(c *record.Connection) string {
	if c.Inputs == nil {
		return ""
	}
	text := fmt.Sprintf("%d, %d lost", c.Inputs.Total(), c.Inputs.Lost)
	if c.Inputs.Unknown > 0 {
		text += fmt.Sprintf(", %d unknown", c.Inputs.Unknown)
	}
	return text
}
