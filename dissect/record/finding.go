package record

import (
	"cmp"
	"math"
	"net/netip"

	"github.com/tickscope/tickscope/decode"
)

// Severity is how much a finding matters.
type Severity string

// The severities.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
	SeverityInfo    Severity = "info"
)

// Weight orders severities: higher is worse, and 0 is no severity.
func (s Severity) Weight() int {
	switch s {
	case SeverityError:
		return 3
	case SeverityWarning:
		return 2
	case SeverityInfo:
		return 1
	}
	return 0
}

// Kind names a sort of trouble.
type Kind string

// The kinds of finding.
const (
	KindDesync          Kind = "desync"
	KindTamper          Kind = "tamper"
	KindHistoryConflict Kind = "history_conflict"
	KindInputLost       Kind = "input_lost"
	KindBaselineInvalid Kind = "baseline_invalid"
	KindAckInvalid      Kind = "ack_invalid"
	KindMalformed       Kind = "malformed"
	KindMisprediction   Kind = "misprediction"
	KindHitBehindCover  Kind = "hit_behind_cover"
	KindHitDenied       Kind = "hit_denied"
	KindPacketLoss      Kind = "packet_loss"
	KindSilence         Kind = "silence"
	KindEventStalled    Kind = "event_stalled"
	KindLatencySpike    Kind = "latency_spike"
	KindAddressChange   Kind = "address_change"
	KindServerStall     Kind = "server_stall"
	KindServerSlow      Kind = "server_slow"
	KindInputLate       Kind = "input_late"
	KindInputBacklog    Kind = "input_backlog"
	KindClockDrift      Kind = "clock_drift"
	KindMTUBlackHole    Kind = "mtu_black_hole"
	KindAckStuck        Kind = "ack_stuck"
	KindEventLost       Kind = "event_lost"
	KindTrafficBurst    Kind = "traffic_burst"
	KindHeadOfLine      Kind = "head_of_line"
	KindResendStorm     Kind = "resend_storm"
	KindCaptureGap      Kind = "capture_gap"
	KindCaptureClock    Kind = "capture_clock"
	KindBaselineMissing Kind = "baseline_missing"
	KindOversize        Kind = "oversize"
)

// The kinds of finding about the state of the game's world.
const (
	KindChecksumMismatch Kind = "checksum_mismatch"
	KindStateMismatch    Kind = "state_mismatch"
	KindBaselineStuck    Kind = "baseline_stuck"
	KindEntityJitter     Kind = "entity_jitter"
)

// kinds is in order of rank, the most pressing first.
var kinds = []struct {
	kind     Kind
	severity Severity
}{
	{KindDesync, SeverityError},
	{KindChecksumMismatch, SeverityError},
	{KindTamper, SeverityError},
	{KindHistoryConflict, SeverityError},
	{KindInputLost, SeverityError},
	{KindBaselineInvalid, SeverityError},
	{KindAckInvalid, SeverityError},
	{KindMalformed, SeverityError},
	{KindServerStall, SeverityWarning},
	{KindServerSlow, SeverityWarning},
	{KindInputLate, SeverityWarning},
	{KindInputBacklog, SeverityWarning},
	{KindClockDrift, SeverityWarning},
	{KindMisprediction, SeverityWarning},
	{KindHitBehindCover, SeverityWarning},
	{KindHitDenied, SeverityWarning},
	{KindAddressChange, SeverityWarning},
	{KindMTUBlackHole, SeverityWarning},
	{KindAckStuck, SeverityWarning},
	{KindEventLost, SeverityWarning},
	{KindTrafficBurst, SeverityWarning},
	{KindHeadOfLine, SeverityWarning},
	{KindStateMismatch, SeverityWarning},
	{KindBaselineStuck, SeverityWarning},
	{KindEntityJitter, SeverityWarning},
	{KindPacketLoss, SeverityWarning},
	{KindSilence, SeverityWarning},
	{KindEventStalled, SeverityWarning},
	{KindLatencySpike, SeverityWarning},
	{KindResendStorm, SeverityWarning},
	{KindCaptureGap, SeverityInfo},
	{KindCaptureClock, SeverityInfo},
	{KindBaselineMissing, SeverityInfo},
	{KindOversize, SeverityInfo},
}

// Kinds lists every kind of finding, the most pressing first.
func Kinds() []Kind {
	all := make([]Kind, len(kinds))
	for i, entry := range kinds {
		all[i] = entry.kind
	}
	return all
}

func (k Kind) rank() int {
	for i, entry := range kinds {
		if entry.kind == k {
			return i
		}
	}
	return len(kinds)
}

// Severity returns the severity that findings of this kind have.
func (k Kind) Severity() Severity {
	if rank := k.rank(); rank < len(kinds) {
		return kinds[rank].severity
	}
	return SeverityInfo
}

// Finding is one problem, or a run of the same one. The header gives its start.
type Finding struct {
	Header
	// ID numbers the findings of a capture from 1. It is 0 until one is settled.
	ID       int      `json:"id,omitzero"`
	Kind     Kind     `json:"kind"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	// Frames holds the evidence: all of it, or the first frames and the last.
	Frames []int64 `json:"frames"`
	// EndTime is when the trouble was last seen.
	EndTime float64           `json:"end_time"`
	Dir     *decode.Direction `json:"dir,omitzero"`
	// Tick to EndTick, inclusive, are input ticks of epoch Epoch. A desync's
	// Tick is a server tick, and InputTick the last input applied by then.
	Tick      *int64 `json:"tick,omitzero"`
	EndTick   *int64 `json:"end_tick,omitzero"`
	InputTick *int64 `json:"input_tick,omitzero"`
	Epoch     int    `json:"epoch,omitzero"`
	// ServerTick to EndServerTick, inclusive, are the ticks of the snapshots concerned.
	ServerTick    *int64 `json:"server_tick,omitzero"`
	EndServerTick *int64 `json:"end_server_tick,omitzero"`
	// Entities lists the ids of the entities concerned, or the first 16.
	Entities []int64 `json:"entity_ids,omitzero"`
	// Count is how many packets, inputs, events or snapshots are affected.
	Count int64 `json:"count,omitzero"`
	// Field is the first field at fault. Expected and Actual are its values as
	// in "fields", and Bit its offset in a malformed datagram.
	Field    string   `json:"field,omitzero"`
	Expected *float64 `json:"expected,omitzero"`
	Actual   *float64 `json:"actual,omitzero"`
	Bit      *int     `json:"bit,omitzero"`
	// Distance is the size of the error in world units.
	Distance *float64 `json:"distance,omitzero"`
	// Score is the highest tamper score reached, and Checks what fed it.
	Score  *float64      `json:"score,omitzero"`
	Checks []FailedCheck `json:"checks,omitzero"`
	// RewindError is that of the first shot denied; see [Shot].
	RewindError *float64 `json:"rewind_error_ms,omitzero"`
	// NewClient is the address that the client moved to.
	NewClient netip.AddrPort `json:"new_client,omitzero"`
	// Needed is how much more margin would have covered every late input.
	Needed *float64 `json:"needed_ms,omitzero"`
	// Others lists the further connections that the finding is about.
	Others []int `json:"others,omitzero"`
	// Inferred says that the finding rests on timing, not on an ack.
	Inferred bool `json:"inferred,omitzero"`
	// Cause is the id of the finding that led to this one.
	Cause int `json:"cause,omitzero"`
}

// CompareFindings ranks findings: by kind, the most pressing first, then by time.
func CompareFindings(a, b *Finding) int {
	return cmp.Or(cmp.Compare(a.Kind.rank(), b.Kind.rank()), cmp.Compare(a.Time, b.Time), cmp.Compare(a.ID, b.ID))
}

// Number returns a raw value for [Finding.Expected] or [Finding.Actual], or nil
// if JSON has no number for it.
func Number(field *decode.Field, raw int64) *float64 {
	number := field.Number(raw)
	if field.Kind == decode.KindText || math.IsNaN(number) || math.IsInf(number, 0) {
		return nil
	}
	return &number
}
