package record

// ShotOutcome is what the server made of a shot.
type ShotOutcome string

// The outcomes of a shot.
const (
	ShotHit ShotOutcome = "hit"
	// ShotMiss missed on the shooter's screen too.
	ShotMiss ShotOutcome = "miss"
	// ShotDenied hit on the shooter's screen, and missed on the server.
	ShotDenied ShotOutcome = "denied"
	// ShotTargetGone hit a target that had died or left by the time it arrived.
	ShotTargetGone ShotOutcome = "target_gone"
	// ShotRefused was not tested, as when the shooter was dead on the server.
	ShotRefused ShotOutcome = "refused"
	// ShotUnknown has no verdict in the capture.
	ShotUnknown ShotOutcome = "unknown"
)

// Shot is one shot by this connection's player. The header gives the first
// frame that carries it.
type Shot struct {
	Header
	// Tick is the input tick that fired, and Eye where the shot started.
	Tick    int64       `json:"tick"`
	Eye     *Position   `json:"eye,omitzero"`
	Outcome ShotOutcome `json:"outcome"`

	// View is how the shooter drew the others, and ViewTick the server time
	// that its screen showed.
	View     string  `json:"view,omitzero"`
	ViewTick float64 `json:"view_tick"`
	// Target is the entity hit on the shooter's screen, and SeenPos its place there.
	Target  *int64    `json:"target,omitzero"`
	SeenPos *Position `json:"seen_pos,omitzero"`

	// VerdictFrame carries the verdict, which the server reached at ServerTick.
	VerdictFrame int64  `json:"verdict_frame,omitzero"`
	ServerTick   *int64 `json:"server_tick,omitzero"`
	// Victim is the entity hit on the server.
	Victim *int64 `json:"victim,omitzero"`
	// Rewind is how many milliseconds the server went back, and RewindError by
	// how many that fell short of the shooter's view.
	Rewind      *float64 `json:"rewind_ms,omitzero"`
	RewindError *float64 `json:"rewind_error_ms,omitzero"`
	// TestedPos is where the server tested the victim, or else the target, and
	// TargetPos where that player was at ServerTick.
	TestedPos *Position `json:"tested_pos,omitzero"`
	TargetPos *Position `json:"target_pos,omitzero"`
}
