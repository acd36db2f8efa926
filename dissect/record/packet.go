package record

import "github.com/tickscope/tickscope/decode"

// PacketFate is what became of a packet.
type PacketFate string

// The fates of a packet.
const (
	// PacketDelivered is in the capture, and acked.
	PacketDelivered PacketFate = "delivered"
	// PacketLostAfter is in the capture, and the acks say it never arrived.
	PacketLostAfter PacketFate = "lost_after"
	// PacketLostBefore is not in the capture, and the acks say it never arrived.
	PacketLostBefore PacketFate = "lost_before"
	// PacketUncaptured is not in the capture, yet acked.
	PacketUncaptured PacketFate = "uncaptured"
	// PacketMissing is not in the capture, and no ack covers it.
	PacketMissing PacketFate = "missing"
	// PacketUnknown is in the capture, and no ack covers it.
	PacketUnknown PacketFate = "unknown"
)

// Arrived reports whether the receiver is known to have got the packet.
func (f PacketFate) Arrived() bool { return f == PacketDelivered || f == PacketUncaptured }

// Lost reports whether the receiver is known not to have got the packet.
func (f PacketFate) Lost() bool { return f == PacketLostAfter || f == PacketLostBefore }

// Packet is one game packet. For one that is not in the capture, the header
// gives the frame that revealed its absence.
type Packet struct {
	Header
	Dir decode.Direction `json:"dir"`
	// Kind is the protocol's name for it, or "malformed" or "truncated".
	Kind string `json:"kind,omitzero"`
	// Seq and Ack are as on the wire.
	Seq *uint64 `json:"seq,omitzero"`
	Ack *uint64 `json:"ack,omitzero"`
	// Part tells apart the datagrams that share one sequence.
	Part     int        `json:"part,omitzero"`
	Fate     PacketFate `json:"fate"`
	Inferred bool       `json:"inferred,omitzero"`
	Captured bool       `json:"captured"`
	// Due estimates when an absent packet should have passed the capture point.
	Due *float64 `json:"due,omitzero"`
	// Size is the UDP payload in bytes.
	Size int `json:"size,omitzero"`
	// Reordered says that a later packet passed the capture point first.
	Reordered bool `json:"reordered,omitzero"`
	// AckFrame is the first frame that shows its arrival.
	AckFrame int64 `json:"ack_frame,omitzero"`
	// RTT is the round trip in milliseconds, as measured by this packet's ack.
	RTT *float64 `json:"rtt_ms,omitzero"`
	Sighting
	// FirstTick and Tick are the oldest and the newest input that it carries.
	FirstTick       *int64           `json:"first_tick,omitzero"`
	Tick            *int64           `json:"tick,omitzero"`
	CompressionKeys []CompressionKey `json:"compression_keys,omitzero"`
}

// CompressionKey is the key of one input history.
type CompressionKey struct {
	Name string `json:"name"`
	// Key has bit i set when the value i ticks ago was sent.
	Key   uint64 `json:"key"`
	Ticks int    `json:"ticks"`
}
