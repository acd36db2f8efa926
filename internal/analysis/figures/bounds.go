package figures

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Figure is one number of a connection, and how far the capture vouches for it.
type Figure struct {
	// Name is that of the record's member, such as "rtt.p95_ms".
	Name  string
	Known bool
	// The truth lies from Least to Most, which is infinite if Value is a lower bound.
	Value, Least, Most float64
	// Doubt says why it is not known, or not exact.
	Doubt string
}

// Of qualifies the value that a connection's record states for a member. stated is nil if the record has none.
func Of(c *record.Connection, name string, stated *float64) Figure {
	f := Figure{Name: name}
	if stated != nil {
		f.set(*stated)
	}
	group, member, _ := strings.Cut(name, ".")
	switch group {
	case "c2s":
		f.qualifyTraffic(c, decode.ClientToServer, member)
	case "s2c":
		f.qualifyTraffic(c, decode.ServerToClient, member)
	case "rtt":
		f.qualifyRoundTrip(c, member)
	case "inputs":
		f.needs(c, record.KindInputLost)
		if f.Known && member != "unknown" && !inputFatesKnown(c) {
			f.lowerBound("the fate of many inputs is unknown")
		}
		if f.Known && member == "lost" {
			f.allowUnknownInputs(c)
		}
	case "input_timing":
		f.needs(c, record.KindInputLate)
		if f.Known && strings.HasSuffix(member, "_ms") && member != "doubt_ms" {
			f.blur(c.InputTiming.Doubt, "the capture was not taken at the server")
		}
	case "desync_ticks":
		f.set(float64(c.DesyncTicks))
		f.needs(c, record.KindDesync)
	case "unverified_ticks":
		f.needs(c, record.KindDesync)
	case "tamper_score":
		f.needs(c, record.KindTamper)
	case "errors", "warnings", "snapshots", "history":
		f.needs(c, record.KindMalformed)
	}
	if !f.Known {
		f.Doubt = cmp.Or(f.Doubt, "the capture does not give it")
	}
	return f
}

func (f *Figure) set(value float64) {
	*f = Figure{Name: f.Name, Known: true, Value: value, Least: value, Most: value}
}

func (f *Figure) forget(why string) { *f = Figure{Name: f.Name, Doubt: cmp.Or(f.Doubt, why)} }

// lowerBound also knows that a lower bound of nothing tells nothing.
func (f *Figure) lowerBound(why string) {
	if f.Value == 0 {
		f.forget(why)
		return
	}
	f.Most = math.Inf(1)
	f.Doubt = cmp.Or(f.Doubt, why)
}

// allowUnknownInputs takes it that inputs of unknown fate may be lost, but for as
// many as are still in flight at the edges of any capture.
func (f *Figure) allowUnknownInputs(c *record.Connection) {
	const edgeSeconds = 2
	atEdges := math.Ceil(float64(c.Inputs.Total()) * edgeSeconds / max(c.EndTime-c.Time, edgeSeconds))
	if others := float64(c.Inputs.Unknown) - atEdges; others > 0 {
		f.Most += others
		f.Doubt = cmp.Or(f.Doubt, "the fate of "+words.Count(c.Inputs.Unknown, "input")+" is unknown")
	}
}

func (f *Figure) blur(by float64, why string) {
	if by > 0 {
		f.Least -= by
		f.Most += by
		f.Doubt = cmp.Or(f.Doubt, why)
	}
}

// needs is for a figure that comes from the analysis which raises a kind of finding.
// If that saw too little, a count may be higher, and a time says nothing of the rest.
func (f *Figure) needs(c *record.Connection, kind record.Kind) {
	analysis := c.AnalysisOf(kind)
	switch {
	case analysis.Conclusive():
	case strings.HasSuffix(f.Name, "_ms"):
		f.forget(analysis.Reason)
	default:
		f.lowerBound(analysis.Reason)
	}
}

func (f *Figure) qualifyTraffic(c *record.Connection, dir decode.Direction, member string) {
	t := c.Traffic(dir)
	loss := t.LossFigure()
	whyLoss := cmp.Or(c.AnalysisOf(record.KindPacketLoss).Reason, "the capture does not show the fate of every packet")
	switch member {
	case "loss_percent":
		// A range of time, and a record of the first release, have only the counts.
		if !f.Known && loss.Basis != record.LossUnknown {
			f.set(100 * loss.Share())
		}
		if loss.Basis != record.LossExact {
			f.lowerBound(whyLoss)
		}
	case "fates.delivered", "fates.uncaptured", "fates.lost_before", "fates.lost_after", "fates.missing", "messages.missing":
		if loss.Basis != record.LossExact {
			f.lowerBound(whyLoss)
		}
	case "packets", "bytes", "wire_bytes", "kbit_per_s", "rate":
		switch {
		case t.Packets == 0:
			f.forget("the capture has no packet from the " + words.Sender(dir))
		case !f.Known:
			f.forget("the " + words.Sender(dir) + " sent too few packets to give a rate")
		case hasHoles(t):
			f.lowerBound("the capture itself missed many packets")
		}
	case "reordered":
		if t.Fates == nil && t.Messages.Captured == 0 {
			f.lowerBound("the packets are not numbered")
		}
	case "malformed", "events":
		f.needs(c, record.KindMalformed)
	case "other", "coalesced":
		// The record leaves these out when there are none.
		f.set(f.Value)
	}
}

// hasHoles reports whether the capture lacks over 5% of the packets that passed it.
func hasHoles(t *record.Traffic) bool {
	const few = 20
	return t.Fates != nil && (t.Fates.Uncaptured+t.Fates.CaptureFault)*few > t.Fates.Total()
}

func (f *Figure) qualifyRoundTrip(c *record.Connection, member string) {
	if !f.Known {
		f.Doubt = c.AnalysisOf(record.KindLatencySpike).Reason
		return
	}
	isTime := slices.Contains([]string{"mean_ms", "min_ms", "max_ms", "p95_ms", "client_side_ms"}, member)
	if !isTime && member != "jitter_ms" {
		return
	}
	if c.RTT.IncludesWait {
		// Each end may have held its ack until its next packet.
		f.Least -= 1000/c.C2S.Rate + 1000/c.S2C.Rate
		f.Doubt = "it includes the time for which each end held its ack"
	}
	f.blur(c.RTT.Resolution, "the capture's timestamps are coarse")
	f.Least = max(f.Least, 0)
}

// IsLowerBound reports whether the truth may be any amount higher.
func (f Figure) IsLowerBound() bool { return math.IsInf(f.Most, 1) }

// Mark returns what goes before the value if it is a bound or an estimate.
func (f Figure) Mark() string {
	switch {
	case f.Least == f.Most:
		return ""
	case f.IsLowerBound(), f.Least == f.Value:
		return atLeast
	case f.Most == f.Value:
		return atMost
	}
	return about
}

// String returns the like of "c2s.loss_percent is ≥2.5".
func (f Figure) String() string {
	if !f.Known {
		return f.Name + " is not known"
	}
	return f.Name + " is " + f.Mark() + words.Quantity(f.Value, "")
}
