package record

// TamperThreshold is the tamper score above which a client counts as cheating.
const TamperThreshold = 100

// Check names a sanity check on what a client claims. A game may add its own.
type Check string

// The checks.
const (
	CheckSpeed        Check = "speed"
	CheckAcceleration Check = "acceleration"
	CheckTeleport     Check = "teleport"
	CheckFlight       Check = "flight"
	CheckWalls        Check = "walls"
	CheckFireRate     Check = "fire_rate"
	CheckInputRate    Check = "input_rate"
	CheckDead         Check = "acting_while_dead"
	// CheckState fails for a value that is not the client's to choose, such as health.
	CheckState Check = "state"
	// CheckReplay fails for a claim that the client's own inputs do not lead to.
	CheckReplay Check = "replay"
)

// FailedCheck is one failure of a check or, in a finding, all failures of one.
type FailedCheck struct {
	Check Check `json:"check"`
	// Tick is the input tick of the claim. In a finding there are Count
	// failures from Tick to EndTick, and the numbers are those of the worst.
	Tick    int64 `json:"tick"`
	EndTick int64 `json:"end_tick,omitzero"`
	Count   int64 `json:"count,omitzero"`
	// Measure says what was measured: it is Actual, where the rules allow Limit.
	Measure string  `json:"measure"`
	Actual  float64 `json:"actual"`
	Limit   float64 `json:"limit"`
	Unit    string  `json:"unit,omitzero"`
}

// Tamper is the tamper score after one claim, and the checks that it failed.
type Tamper struct {
	Score  float64       `json:"score"`
	Failed []FailedCheck `json:"failed,omitzero"`
}
