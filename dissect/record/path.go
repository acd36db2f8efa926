package record

// Path is what captures at both ends show of one direction, over the time that both cover.
type Path struct {
	Sent int64 `json:"sent"`
	Lost int64 `json:"lost"`
	// Reordered counts those that arrived after one that was sent later.
	Reordered int64 `json:"reordered"`
	// Delay is not set if none arrived.
	Delay *Delay `json:"delay_ms,omitzero"`
	// SplitAssumed says that the least delay is taken to be the same in both
	// directions, since the clocks differ. Delay above the least is measured.
	SplitAssumed bool `json:"split_assumed,omitzero"`
}

// Delay sums up one-way delays in milliseconds.
type Delay struct {
	Min  float64 `json:"min"`
	Mean float64 `json:"mean"`
	P95  float64 `json:"p95"`
	Max  float64 `json:"max"`
}

// Sighting is where the capture at the other end has a datagram.
type Sighting struct {
	OtherFrame int64 `json:"other_frame,omitzero"`
	// Delay is its time between the two ends in milliseconds.
	Delay *float64 `json:"delay_ms,omitzero"`
}

// OtherEnd describes the capture at the other end.
type OtherEnd struct {
	Source    string `json:"source"`
	SameClock bool   `json:"same_clock"`
	// ClockOffset is the seconds by which its clock is ahead at the end, and
	// ClockDrift the millionths by which it runs faster.
	ClockOffset float64 `json:"clock_offset"`
	ClockDrift  float64 `json:"clock_drift_ppm"`
	// From and To are set if it covers only that part of the main capture.
	From *float64 `json:"from,omitzero"`
	To   *float64 `json:"to,omitzero"`
}
