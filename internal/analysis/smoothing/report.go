package smoothing

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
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

	options  Options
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

// Records writes a connection's records of the given types to a sink, anew at each call.
type Records func(types []record.Type, sink func(record.Record) error) error

// NewReport returns a report with no connections.
func NewReport(options Options) *Report {
	return &Report{Schema: reportSchema, Delay: milliseconds(options.Delay), options: options}
}

// Measured returns how many connections have a comparison.
func (r *Report) Measured() int { return r.measured }

// Add measures a connection, reading its records twice. It fails only if records does.
func (r *Report) Add(conn *record.Connection, records Records) error {
	result := &Result{Conn: conn.Conn, Client: conn.Client, Player: conn.Player, Protocol: conn.Protocol}
	r.Connections = append(r.Connections, result)

	var survey Survey
	var ownKnown bool
	err := records([]record.Type{record.TypeSnapshot}, func(rec record.Record) error {
		if snapshot, ok := rec.(*record.Snapshot); ok {
			survey.Add(snapshot)
			ownKnown = ownKnown || snapshot.Player != nil
		}
		return nil
	})
	if err != nil {
		return err
	}
	rtt := r.options.roundTrip(conn.RTT)
	timing, lacking := survey.Timing(rtt)
	var tally *Tally
	if lacking == nil {
		meter := NewMeter(timing, r.options)
		err = records([]record.Type{record.TypeSnapshot, record.TypePacket}, func(rec record.Record) error {
			meter.Add(rec)
			return nil
		})
		tally, lacking = meter.Finish()
	}
	if lacking != nil {
		result.err = lacking
		result.Skipped = lacking.Error()
		if conn.Snapshots == nil && len(conn.Notes) > 0 {
			result.Skipped += " (" + strings.TrimSuffix(conn.Notes[0], ".") + ")"
		}
	} else {
		result.fill(timing, r.options.Delay, rtt, tally.Comparison(), ownKnown)
		r.pool(conn.Protocol, tally)
	}
	return err
}

func (r *Report) pool(protocol string, tally *Tally) {
	r.pooled.Merge(tally)
	r.measured++
	r.protocol = cmp.Or(r.protocol, protocol)
	r.mixed = r.mixed || protocol != r.protocol
	r.Overall = nil
	if r.measured > 1 && !r.mixed {
		r.Overall = r.pooled.Comparison()
	}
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
