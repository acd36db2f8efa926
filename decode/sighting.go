package decode

import "time"

// Sighting is what a capture at the other end of the path shows of a datagram.
type Sighting struct {
	// Frame is its number in the other capture, or 0 if it is not there.
	Frame int64 `json:"frame,omitzero"`
	// Delay is its time from one capture point to the other, if it has a Frame.
	Delay time.Duration `json:"delay_ns,omitzero"`
	// LostBefore counts the datagrams that the other end sent just before this one,
	// and that never came here. LostBack counts those that went the other way and
	// that no later datagram will tell of.
	LostBefore int32 `json:"lost_before,omitzero"`
	LostBack   int32 `json:"lost_back,omitzero"`
	// Lost says that it was sent from here, and never came there.
	Lost bool `json:"lost,omitzero"`
	// SameClock says that Delay does not rest on an estimate of the clocks.
	SameClock bool `json:"same_clock,omitzero"`
	// Reordered says that it arrived after one that was sent later.
	Reordered bool `json:"reordered,omitzero"`
}
