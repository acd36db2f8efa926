package export

import (
	"fmt"
	"math"
	"strconv"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/figures"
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
	playerColumn  = column{"player", func(c *record.Connection) string { return c.Player }}
	delayColumn   = column{"delay up / down", bothWays(figures.Delay)}
	packetsColumn = column{"packets", func(c *record.Connection) string { return strconv.FormatInt(c.Packets, 10) }}
)

var gameColumns = []column{
	connColumn, clientColumn, serverColumn,
	{"protocol", figures.Stack},
	packetsColumn,
	{"kbit/s up / down", bothWays(figures.Kbit)},
	{"loss up / down", figures.LossUpAndDown},
	{"round trip", func(c *record.Connection) string { return figures.RoundTrip(c.RTT) }},
	{"p95", func(c *record.Connection) string { return figures.RoundTripP95(c.RTT) }},
	delayColumn,
	{"inputs lost", figures.InputsLost},
	{"verified", func(c *record.Connection) string { return figures.ReplayCoverage(c).Verified() }},
	{"tamper score", figures.TamperScore},
	{"map", func(c *record.Connection) string { return c.Map }},
	playerColumn,
}

var flowColumns = []column{
	connColumn, clientColumn, serverColumn, packetsColumn,
	{"packets/s", bothWays(func(t *record.Traffic) string { return nonZero(t.Rate, "%.1f") })},
	{"likely tick rate", bothWays(func(t *record.Traffic) string { return nonZero(math.Round(t.LikelyTickRate), "%.0f Hz") })},
	{"lost up / down", bothWays(figures.PathLoss)},
	delayColumn,
	{"payload bytes", bothWays(func(t *record.Traffic) string {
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

var inferredColumns = []column{
	connColumn,
	{"loss up / down", func(c *record.Connection) string {
		if c.C2S.Path != nil {
			// The other end's capture gives the loss, which is then not inferred.
			return ""
		}
		return figures.LossUpAndDown(c)
	}},
	{"reordered", figures.InferredReordering},
	{"round trip", func(c *record.Connection) string { return figures.RoundTrip(c.RTT) }},
	{"p95", func(c *record.Connection) string { return figures.RoundTripP95(c.RTT) }},
}

func bothWays(value func(*record.Traffic) string) func(*record.Connection) string {
	return func(c *record.Connection) string { return figures.UpAndDown(value(&c.C2S), value(&c.S2C)) }
}

func nonZero(value float64, format string) string {
	if value == 0 {
		return ""
	}
	return fmt.Sprintf(format, value)
}
