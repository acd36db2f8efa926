package record

import (
	"net/netip"

	"github.com/tickscope/tickscope/decode"
)

// UnknownProtocol is the protocol of a flow that no decoder recognised.
const UnknownProtocol = "unknown"

// Connection sums up one connection or unrecognised UDP flow. The header gives
// its first frame and the client's first address.
type Connection struct {
	Header
	Server   netip.AddrPort `json:"server"`
	Protocol string         `json:"protocol"`
	// Layers lists the protocol's layers from the outermost in, such as "enet" and "godot4".
	Layers []string `json:"layers,omitzero"`
	// Locked says that most of the packets could not be decrypted. Notes says what is missing.
	Locked bool `json:"locked,omitzero"`
	// RolesGuessed says that client and server were told apart by ports alone.
	RolesGuessed bool `json:"roles_guessed,omitzero"`
	// LaterPorts lists the ports that the client moved to.
	LaterPorts []uint16 `json:"later_ports,omitzero"`
	// SameAs is another connection that has the same datagrams, as on the other side of a NAT.
	SameAs int    `json:"same_as,omitzero"`
	Player string `json:"player,omitzero"`
	Map    string `json:"map,omitzero"`
	// TickRate is the number of input ticks in a second, as the game states it.
	TickRate  float64 `json:"tick_rate,omitzero"`
	LastFrame int64   `json:"last_frame"`
	EndTime   float64 `json:"end_time"`

	// Packets and Bytes (of UDP payload) are those captured in both directions.
	Packets int64   `json:"packets"`
	Bytes   int64   `json:"bytes"`
	C2S     Traffic `json:"c2s"`
	S2C     Traffic `json:"s2c"`

	Inputs      *InputCounts    `json:"inputs,omitzero"`
	InputTiming *InputTiming    `json:"input_timing,omitzero"`
	Snapshots   *SnapshotCounts `json:"snapshots,omitzero"`
	RTT         *RoundTrip      `json:"rtt,omitzero"`
	History     *HistorySaving  `json:"history,omitzero"`

	// VerifiedTicks counts the input ticks that replay checked against the
	// server, and UnverifiedTicks the others that the server applied.
	VerifiedTicks   int64 `json:"verified_ticks"`
	UnverifiedTicks int64 `json:"unverified_ticks"`
	// DesyncTicks counts those of VerifiedTicks at which the server's state differs.
	DesyncTicks int64 `json:"desync_ticks,omitzero"`
	// ReplayOff says why replay did not run, or stopped.
	ReplayOff string `json:"replay_off,omitzero"`
	// TamperScore is the highest that the score got, if any claim was checked.
	TamperScore *float64 `json:"tamper_score,omitzero"`
	// Analyses says which analyses ran on a game's connection; see [Connection.AnalysisOf].
	Analyses []Analysis `json:"analyses,omitzero"`

	Errors   int `json:"errors"`
	Warnings int `json:"warnings"`
	// Notes explain what could not be read, and what to do about it.
	Notes []string `json:"notes,omitzero"`
}

// Traffic returns the counts for one direction.
func (c *Connection) Traffic(dir decode.Direction) *Traffic {
	if dir == decode.ClientToServer {
		return &c.C2S
	}
	return &c.S2C
}

// Traffic sums up one direction. A packet seen twice counts once, and once
// under Duplicates.
type Traffic struct {
	Packets int64 `json:"packets"`
	// Bytes is UDP payload; WireBytes includes all headers.
	Bytes      int64 `json:"bytes"`
	WireBytes  int64 `json:"wire_bytes"`
	Duplicates int64 `json:"duplicates"`
	Reordered  int64 `json:"reordered"`
	Malformed  int64 `json:"malformed"`
	Truncated  int64 `json:"truncated"`
	Events     int64 `json:"events"`
	// Other counts the datagrams between the same addresses that are not the
	// game's, such as STUN. They are in no other figure.
	Other int64 `json:"other,omitzero"`
	// Coalesced counts the datagrams that seem to hold several packets, and could not be split.
	Coalesced int64 `json:"coalesced,omitzero"`
	// LossPercent is that of [Traffic.LossFigure], if loss can be told, and
	// LossAtLeast says that it is a lower bound.
	LossPercent *float64 `json:"loss_percent,omitzero"`
	LossAtLeast bool     `json:"loss_at_least,omitzero"`
	// KbitPerSecond is WireBytes over the time from the first packet to the last.
	KbitPerSecond float64 `json:"kbit_per_s,omitzero"`
	// Path is set if there is a capture at the other end.
	Path *Path `json:"path,omitzero"`
	// Header is what was inferred of an unrecognised flow's header. The flow's
	// loss, reordering and round trip rest on it, and so are inferred too.
	Header *InferredHeader `json:"header,omitzero"`
	// Fates counts sequence numbers, where the protocol has them.
	Fates *PacketCounts `json:"fates,omitzero"`
	// Messages counts the messages that are numbered and never resent, where
	// the protocol has no packet sequence to show loss by.
	Messages MessageCounts `json:"messages,omitzero"`
	Sizes    *Sizes        `json:"sizes,omitzero"`
	// Rate is packets a second. LikelyTickRate is the steady beat that the
	// packets keep, if they keep one.
	Rate           float64 `json:"rate,omitzero"`
	LikelyTickRate float64 `json:"likely_tick_rate,omitzero"`
	// Gaps counts pauses far longer than usual. LongestGap is in seconds.
	Gaps       int64   `json:"gaps"`
	LongestGap float64 `json:"longest_gap,omitzero"`
}

// MessageCounts counts messages. The missing ones are gaps in their numbers.
type MessageCounts struct {
	Captured int64 `json:"captured"`
	Missing  int64 `json:"missing"`
	// SenderSkips says that the sender may drop a message after numbering it, as
	// ENet's throttle does, so that a gap need not be loss.
	SenderSkips bool `json:"sender_skips,omitzero"`
}

// Sizes gives payload sizes in bytes.
type Sizes struct {
	Min  int     `json:"min"`
	Mean float64 `json:"mean"`
	Max  int     `json:"max"`
}

// PacketCounts counts packets by fate.
type PacketCounts struct {
	Delivered  int64 `json:"delivered"`
	LostAfter  int64 `json:"lost_after"`
	LostBefore int64 `json:"lost_before"`
	Uncaptured int64 `json:"uncaptured"`
	Missing    int64 `json:"missing"`
	Unknown    int64 `json:"unknown"`
	// CaptureFault counts those of Missing that the capture itself evidently
	// missed, or cut short.
	CaptureFault int64 `json:"capture_fault,omitzero"`
}

// Add counts one packet.
func (c *PacketCounts) Add(fate PacketFate) {
	switch fate {
	case PacketDelivered:
		c.Delivered++
	case PacketLostAfter:
		c.LostAfter++
	case PacketLostBefore:
		c.LostBefore++
	case PacketUncaptured:
		c.Uncaptured++
	case PacketMissing:
		c.Missing++
	case PacketUnknown:
		c.Unknown++
	}
}

// Total returns the number of packets sent.
func (c *PacketCounts) Total() int64 {
	return c.Delivered + c.LostAfter + c.LostBefore + c.Uncaptured + c.Missing + c.Unknown
}

// InputCounts counts inputs by fate, those absent from the capture included.
type InputCounts struct {
	Delivered int64 `json:"delivered"`
	Recovered int64 `json:"recovered"`
	Arrived   int64 `json:"arrived"`
	Lost      int64 `json:"lost"`
	Unknown   int64 `json:"unknown"`
}

// Add counts n inputs.
func (c *InputCounts) Add(fate InputFate, n int64) {
	switch fate {
	case InputDelivered:
		c.Delivered += n
	case InputRecovered:
		c.Recovered += n
	case InputArrived:
		c.Arrived += n
	case InputLost:
		c.Lost += n
	case InputUnknown:
		c.Unknown += n
	}
}

// Reached returns the number of inputs known to have reached the server.
func (c *InputCounts) Reached() int64 { return c.Delivered + c.Recovered + c.Arrived }

// Total returns the number of inputs.
func (c *InputCounts) Total() int64 { return c.Reached() + c.Lost + c.Unknown }

// SnapshotCounts counts captured snapshots other than filler.
type SnapshotCounts struct {
	Complete   int64 `json:"complete"`
	Incomplete int64 `json:"incomplete"`
}

// RoundTrip sums up round-trip times in milliseconds. Jitter is the mean
// difference between one sample and the next.
type RoundTrip struct {
	// Mean and Jitter leave out the latency spikes, which are findings.
	Mean   float64 `json:"mean_ms"`
	Min    float64 `json:"min_ms"`
	Max    float64 `json:"max_ms"`
	Jitter float64 `json:"jitter_ms"`
	// P95 is what 95% of the samples stay within, spikes included.
	P95     float64 `json:"p95_ms,omitzero"`
	Samples int64   `json:"samples"`
	// ClientSide is the part of Mean that lies between the capture point and the
	// client: nearly all of it at the server's tap, and nearly none at the client's.
	ClientSide float64 `json:"client_side_ms"`
	// Resolution is set if the capture's timestamps are coarse. No figure is finer.
	Resolution float64 `json:"resolution_ms,omitzero"`
	// IncludesWait says that the protocol does not tell how long each end held
	// its ack, so that the times exceed the network's by up to two send intervals.
	IncludesWait bool `json:"includes_wait,omitzero"`
}

// HistorySaving compares the input histories as sent with their raw size.
type HistorySaving struct {
	// Depth is the most ticks that one history held.
	Depth      int   `json:"depth"`
	RawBytes   int64 `json:"raw_bytes"`
	SentBytes  int64 `json:"sent_bytes"`
	SavedBytes int64 `json:"saved_bytes"`
}
