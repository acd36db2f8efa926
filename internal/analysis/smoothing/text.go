package smoothing

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/tickscope/tickscope/internal/text/words"
)

// WriteText writes the report for a person, with at most maxConnections of them in detail.
func (r *Report) WriteText(w io.Writer, maxConnections int) error {
	var out strings.Builder
	for _, result := range r.Connections[:min(len(r.Connections), maxConnections)] {
		result.writeText(&out)
	}
	if left := len(r.Connections) - maxConnections; left > 0 {
		fmt.Fprintf(&out, "%s not shown; use --conn or --json.\n\n", words.Count(left, "more connection"))
	}
	if r.Overall != nil {
		fmt.Fprintf(&out, "All %d measured connections\n", r.measured)
		r.Overall.writeText(&out)
		out.WriteByte('\n')
	}
	out.WriteString("Distances are in world units, from the server's position at the same instant.\n" +
		"Each way is taken to be half the mean round trip.\n")
	_, err := io.WriteString(w, out.String())
	return err
}

func (r *Result) writeText(out *strings.Builder) {
	fmt.Fprintf(out, "Connection %d  %s  %s\n", r.Conn, r.Client, words.Printable(strings.TrimSpace(r.Player+"  "+r.Protocol)))
	if r.Comparison == nil {
		fmt.Fprintf(out, "  Not measured: %s.\n\n", words.Printable(r.Skipped))
		return
	}
	fmt.Fprintf(out, "  round trip %.0f ms, an update every %.0f ms, a server tick of %.3g ms\n", r.Times.RoundTrip, r.Times.Interval, r.Times.Tick)
	fmt.Fprintf(out, "  interpolation draws %.0f ms behind the server; extrapolation projects %.0f ms\n", r.Times.Lag, r.Times.Projection)
	r.Comparison.writeText(out)
	for _, assumption := range r.Assumptions {
		fmt.Fprintf(out, "  Note: %s\n", assumption)
	}
	out.WriteByte('\n')
}

func (c *Comparison) writeText(out *strings.Builder) {
	const row = "  %-13s %10s %8s %8s %7s %15s %8s  %s\n"
	fmt.Fprintf(out, "  %s (%d lost after capture), %d %s, %s left out\n", words.Count(c.Snapshots, "snapshot"), c.Lost,
		c.Turns, words.Plural(c.Turns, "stop or turn", "stops and turns"), words.Count(c.Teleports, "teleport"))
	fmt.Fprintf(out, row, "", "mean error", "95%", "worst", "delay", "mean overshoot", "worst", "buffer dry")
	for i, m := range []Method{c.Interpolation, c.Extrapolation} {
		delay, overshoot, worstOvershoot, dry := "-", "-", "-", "-"
		if m.Delay != nil {
			delay = fmt.Sprintf("%d ms", int64(math.Round(*m.Delay)))
		}
		if m.Overshoot != nil {
			overshoot, worstOvershoot = distance(m.Overshoot.Mean), distance(m.Overshoot.Worst)
		}
		if m.Dry != nil {
			dry = fmt.Sprintf("%s, %.1f%%", words.Count(m.Dry.Count, "time"), 100*m.Dry.Share)
		}
		fmt.Fprintf(out, row, [...]string{"interpolation", "extrapolation"}[i],
			distance(m.Error.Mean), distance(m.Error.P95), distance(m.Error.Worst), delay, overshoot, worstOvershoot, dry)
	}
}

func distance(d float64) string {
	if d >= 100 {
		return fmt.Sprintf("%.1f", d)
	}
	return fmt.Sprintf("%.3f", d)
}
