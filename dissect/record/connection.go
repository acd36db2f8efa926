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
	// RolesGuessed says that client and server were told apart by ports alone.
	RolesGuessed bool `json:"roles_guessed,omitzero"`
	// LaterPorts lists the ports that the client moved to.
	LaterPorts []uint16 `json:"later_ports,omitzero"`
	Player     string   `json:"player,omitzero"`
	Map        string   `json:"map,omitzero"`
	// TickRate is the number of input ticks in a second, as the game states it.
	TickRate  float64 `json:"tick_rate,omitzero"`
	LastFrame int64   `json:"last_frame"`
	EndTime   float64 `json:"end_time"`

	// Packets and Bytes (of UDP payload) are those captured in both directions.
	Packets int64   `json:"packets"`
	Bytes   int64   `json:"bytes"`
	C2S     Traffic `json:"c2s"`
	S2C     Traffic `json:"s2c"`

	Inputs    *InputCounts    `json:"inputs,omitzero"`
	Snapshots *SnapshotCounts `json:"snapshots,omitzero"`
	RTT       *RoundTrip      `json:"rtt,omitzero"`
	History   *HistorySaving  `json:"history,omitzero"`

	// VerifiedTicks counts the input ticks that replay checked against the
	// server, and UnverifiedTicks the others that the server applied.
	VerifiedTicks   int64 `json:"verified_ticks"`
	UnverifiedTicks int64 `json:"unverified_ticks"`
	// ReplayOff says why replay did not run, or stopped.
	ReplayOff string `json:"replay_off,omitzero"`
	// TamperScore is the highest that the score got, if any claim was checked.
	TamperScore *float64 `json:"tamper_score,omitzero"`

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

// Loss returns the share of packets that are lost or missing, if the protocol
// numbers them, or else the share of numbered messages that are missing.
func (t *Traffic) Loss() (share float64, known bool) {
	if m := t.Messages; t.Fates == nil && m.Captured > 0 {
		return float64(m.Missing) / float64(m.Captured+m.Missing), true
	}
	if t.Fates == nil || t.Fates.Total() == 0 {
		return 0, false
	}
	return float64(t.Fates.LostBefore+t.Fates.LostAfter+t.Fates.Missing) / float64(t.Fates.Total()), true
}

// MessageCounts counts messages. The network or the capture dropped the missing ones.
type MessageCounts struct {
	Captured int64 `json:"captured"`
	Missing  int64 `json:"missing"`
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
	Mean    float64 `json:"mean_ms"`
	Min     float64 `json:"min_ms"`
	Max     float64 `json:"max_ms"`
	Jitter  float64 `json:"jitter_ms"`
	Samples int64   `json:"samples"`
	// ClientSide is the part of Mean that lies between the capture point and the
	// client: nearly all of it at the server's tap, and nearly none at the client's.
	ClientSide float64 `json:"client_side_ms"`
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
