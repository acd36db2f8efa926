package record

import "github.com/tickscope/tickscope/decode"

// InputFate is what became of an input.
type InputFate string

// The fates of an input.
const (
	// InputDelivered came with the first packet that carried it.
	InputDelivered InputFate = "delivered"
	// InputRecovered came only in a later packet's history.
	InputRecovered InputFate = "recovered"
	// InputArrived reached the server, by which packet is not known.
	InputArrived InputFate = "arrived"
	// InputLost never reached the server.
	InputLost InputFate = "lost"
	// InputUnknown may or may not have reached the server.
	InputUnknown InputFate = "unknown"
)

// Input is one input that is in the capture, with the values of its first copy.
type Input struct {
	Header
	Tick int64 `json:"tick"`
	// Epoch and Ordinal complete its identity; see [decode.InputID].
	Epoch   int `json:"epoch,omitzero"`
	Ordinal int `json:"ordinal,omitzero"`
	// Buttons is the bitmap of pressed keys, and Keys their names.
	Buttons  *uint64   `json:"buttons,omitzero"`
	Keys     []string  `json:"keys,omitzero"`
	Fate     InputFate `json:"fate"`
	Inferred bool      `json:"inferred,omitzero"`
	// Late says that it arrived after its tick, or after a packet that made the server move on.
	Late bool `json:"late,omitzero"`
	// Margin is how long before its tick it reached a server that steps by its
	// clock. Wait is how long it lay at any other until a snapshot showed it applied.
	Margin *float64 `json:"margin_ms,omitzero"`
	Wait   *float64 `json:"wait_ms,omitzero"`
	// Conflict says that its copies differ.
	Conflict bool `json:"conflict,omitzero"`
	// Sends counts the captured packets that carry it; LastFrame is the last.
	Sends     int           `json:"sends,omitzero"`
	LastFrame int64         `json:"last_frame,omitzero"`
	Fields    decode.Fields `json:"fields,omitzero"`
}

// InputTiming sums up the margins of a connection's inputs, or their waits.
type InputTiming struct {
	// StepsByClock says that the figures are margins; see [Input].
	StepsByClock bool `json:"steps_by_clock,omitzero"`
	// Timed counts the inputs that have a figure, and Late those that missed their tick.
	Timed int64   `json:"timed"`
	Late  int64   `json:"late"`
	Mean  float64 `json:"mean_ms"`
	Min   float64 `json:"min_ms"`
	Max   float64 `json:"max_ms"`
	// Doubt is how far off they may be, in a capture that was not taken at the server.
	Doubt float64 `json:"doubt_ms,omitzero"`
}

// EventFate is what became of a reliable event.
type EventFate string

// The fates of an event.
const (
	// EventDelivered was acked, or came in a packet that was.
	EventDelivered EventFate = "delivered"
	// EventLost was in lost packets only, and its sender went on without resending it.
	EventLost EventFate = "lost"
	// EventUnknown may or may not have arrived.
	EventUnknown EventFate = "unknown"
)

// Event is one reliable event.
type Event struct {
	Header
	Dir     decode.Direction `json:"dir"`
	Channel int              `json:"channel,omitzero"`
	ID      int64            `json:"id"`
	Name    string           `json:"name"`
	Text    *string          `json:"text,omitzero"`
	// Sends counts the captured packets that carry it, and Frames lists the
	// first 64 of them.
	Sends  int     `json:"sends"`
	Frames []int64 `json:"frames,omitzero"`
	// AckFrame is the first frame that acks it, AckDelay milliseconds after Frame.
	AckFrame int64    `json:"ack_frame,omitzero"`
	AckDelay *float64 `json:"ack_ms,omitzero"`
	// Fate is absent from records that the first release stored.
	Fate EventFate `json:"fate,omitzero"`
	// Blocked is how many milliseconds it waited at the receiver for the earlier event
	// BlockedBy. Inferred says that perhaps only the ack of that one was lost.
	Blocked   *float64      `json:"blocked_ms,omitzero"`
	BlockedBy *int64        `json:"blocked_by,omitzero"`
	Inferred  bool          `json:"inferred,omitzero"`
	Fields    decode.Fields `json:"fields,omitzero"`
}
