package smoothing

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

// reportSchema is the version of a report's JSON. Members may be added within one.
const reportSchema = 1

// Report holds the comparison for each connection of a capture.
type Report struct {
	Schema int `json:"schema"`
	// Delay is the interpolation delay in milliseconds.
	Delay       float64   `json:"delay_ms"`
	Connections []*Result `json:"connections"`
	// Overall pools the connections, if several are measured and all of one protocol.
	Overall *Comparison `json:"overall,omitzero"`

	options Options
	firstPass
	pooled   Tally
	measured int
	protocol string
	mixed    bool
}

// Result is one connection's comparison, or the reason why it has none.
type Result struct {
	Conn     int            `json:"conn"`
	Client   netip.AddrPort `json:"client"`
	Player   string         `json:"player,omitzero"`
	Protocol string         `json:"protocol"`
	// Skipped says why the connection could not be measured.
	Skipped    string      `json:"skipped,omitzero"`
	Times      *Times      `json:"timing,omitzero"`
	Comparison *Comparison `json:"comparison,omitzero"`
	// Assumptions lists what the figures rest on that the capture does not show.
	Assumptions []string `json:"assumptions,omitzero"`

	err error
	// tally is kept until it has been pooled.
	tally *Tally
}

// Err returns the reason that Skipped words, such as [ErrNoRoundTrip], or nil.
func (r *Result) Err() error { return r.err }

// Times is a [Timing] in milliseconds.
type Times struct {
	RoundTrip    float64 `json:"rtt_ms"`
	IncludesWait bool    `json:"includes_wait,omitzero"`
	// ToClient is how long after its capture a snapshot is taken to arrive.
	ToClient   float64 `json:"to_client_ms"`
	Tick       float64 `json:"tick_ms"`
	Interval   float64 `json:"interval_ms"`
	Lag        float64 `json:"lag_ms"`
	Projection float64 `json:"projection_ms"`
}

// Snapshots visits a connection's whole snapshots in capture order. It is called
// for several connections at once.
type Snapshots func(conn int, visit func(*record.Snapshot)) error

// NewReport returns a report with no connections. It must watch the first pass
// over the capture, before it measures them.
func NewReport(options Options) *Report {
	return &Report{Schema: reportSchema, Delay: milliseconds(options.Delay), options: options, firstPass: newFirstPass(options)}
}

// Measured returns how many connections have a comparison.
func (r *Report) Measured() int { return r.measured }

// Measure adds the connections. It fails only if snapshots does.
func (r *Report) Measure(connections []*record.Connection, snapshots Snapshots) error {
	measure := func(conn *record.Connection) (*Result, error) { return r.measure(conn, snapshots) }
	if err := inspect.Each(connections, measure, r.add); err != nil {
		return err
	}
	if r.measured > 1 && !r.mixed {
		r.Overall = r.pooled.Comparison()
	}
	return nil
}

func (r *Report) measure(conn *record.Connection, snapshots Snapshots) (*Result, error) {
	result := &Result{Conn: conn.Conn, Client: conn.Client, Player: conn.Player, Protocol: conn.Protocol}
	surveyed := r.surveyOf(conn)
	if lacking := surveyed.err; lacking != nil {
		result.skip(conn, lacking)
		return result, nil
	}
	meter := NewMeter(surveyed.timing, r.options)
	err := snapshots(conn.Conn, func(snapshot *record.Snapshot) { meter.Add(snapshot, r.fates.of(snapshot.Frame)) })
	if err != nil {
		return nil, err
	}
	tally, lacking := meter.Finish()
	if lacking != nil {
		result.skip(conn, lacking)
		return result, nil
	}
	result.tally = tally
	result.fill(surveyed.timing, r.options.Delay, r.options.roundTrip(conn.RTT), tally.Comparison(), surveyed.ownKnown)
	return result, nil
}

func (r *Result) skip(conn *record.Connection, reason error) {
	r.err = reason
	r.Skipped = reason.Error()
	if conn.Snapshots == nil && len(conn.Notes) > 0 {
		r.Skipped += " (" + strings.TrimSuffix(conn.Notes[0], ".") + ")"
	}
}

func (r *Report) add(result *Result) {
	r.Connections = append(r.Connections, result)
	if result.tally == nil {
		return
	}
	r.pooled.Merge(result.tally)
	result.tally = nil
	r.measured++
	r.protocol = cmp.Or(r.protocol, result.Protocol)
	r.mixed = r.mixed || result.Protocol != r.protocol
}

func (r *Result) fill(timing Timing, delay float64, rtt *record.RoundTrip, c *Comparison, ownKnown bool) {
	r.Comparison = c
	r.Times = &Times{
		RoundTrip: rtt.Mean, IncludesWait: rtt.IncludesWait, ToClient: milliseconds(timing.ToClient),
		Tick: rounded(timing.Tick * 1000), Interval: milliseconds(timing.Interval),
		Lag: milliseconds(timing.Lag(delay)), Projection: milliseconds(timing.Projection()),
	}
	assume := func(applies bool, format string, args ...any) {
		if applies {
			r.Assumptions = append(r.Assumptions, fmt.Sprintf(format, args...))
		}
	}
	assume(rtt.IncludesWait, "The round trip includes the time that each end held its ack, so both methods "+
		"look worse than they were; --rtt sets the true one.")
	assume(timing.ToClient > timing.FromServer, "Snapshots are taken to arrive %.0f ms after their capture. "+
		"Jitter on that way (%.1f ms in the round trip) shows only in a capture at the client.", r.Times.ToClient, rtt.Jitter)
	// The last few packets of any capture have no ack.
	assume(float64(c.Unconfirmed)*timing.Interval > 2*timing.Projection()+turnTime, "%s that no ack covers %s taken to have arrived.",
		words.Count(c.Unconfirmed, "snapshot"), words.Plural(c.Unconfirmed, "is", "are"))
	assume(!ownKnown, "The capture does not show which entity is the client's own, so it may be counted too.")
}
