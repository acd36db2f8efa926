package record

import "github.com/tickscope/tickscope/decode"

// Series has one connection's figures for one second. They are those of
// [Connection], and its counts are the sums of theirs. The header gives the start
// of the second, which is a whole number, and its first frame if it has one.
type Series struct {
	Header
	// Duration is the part of the second that lies within the connection. It is 1,
	// except in the first second and the last.
	Duration float64       `json:"duration"`
	C2S      SeriesTraffic `json:"c2s"`
	S2C      SeriesTraffic `json:"s2c"`
	// RTT has no P95. Unlike a connection's, its Mean and Jitter include latency spikes.
	RTT         *RoundTrip   `json:"rtt,omitzero"`
	InputTiming *InputTiming `json:"input_timing,omitzero"`
	Corrections *Corrections `json:"corrections,omitzero"`
}

// Traffic returns the figures for one direction.
func (s *Series) Traffic(dir decode.Direction) *SeriesTraffic {
	if dir == decode.ClientToServer {
		return &s.C2S
	}
	return &s.S2C
}

// SeriesTraffic is one direction in one second; see [Traffic].
type SeriesTraffic struct {
	Packets   int64 `json:"packets"`
	Bytes     int64 `json:"bytes"`
	WireBytes int64 `json:"wire_bytes"`
	// KbitPerSecond is WireBytes in kilobits, whatever the second's Duration.
	KbitPerSecond float64 `json:"kbit_per_s"`
	// Sent and Lost are the counts of [LossFigure]. Lost and LossPercent are set only
	// if loss can be told, and LossAtLeast says that they are lower bounds.
	Sent        int64    `json:"sent,omitzero"`
	Lost        *int64   `json:"lost,omitzero"`
	LossPercent *float64 `json:"loss_percent,omitzero"`
	LossAtLeast bool     `json:"loss_at_least,omitzero"`
}

// Corrections compares a client's predictions of its own position with the server's.
type Corrections struct {
	// Checked counts the predictions that were compared, and Count those that were off.
	Checked int64 `json:"checked"`
	Count   int64 `json:"count"`
	// Explained counts those of Count that an event accounts for; see [Replay].
	Explained int64 `json:"explained"`
	// MaxDistance is the largest error in world units.
	MaxDistance float64 `json:"max_distance"`
}
