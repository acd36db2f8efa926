package replay

// reason says why a stretch is unverified, in the words of its records. Besides
// the constants it can be the error of a simulation that is not running.
type reason string

const noReason reason = ""

// The reasons under either authority.
const (
	stateIncomplete reason = "the player's state is not complete in the capture"
	setupUnknown    reason = "the game's settings are not known, or changed"
	stretchTooLong  reason = "the snapshots are too far apart"
	inputAbsent     reason = "an input is not in the capture"
	inputUnreadable reason = "an input cannot be read"
	inputConflict   reason = "the client sent different copies of an input"
	uncapturedCopy  reason = "the server may have used a copy that is not in the capture"
	inputMaybeLate  reason = "an input may not have reached the server in time"
	noMissingRule   reason = "what the server does for a missing input is not known"
	eventAbsent     reason = "an event that may affect the player is not in the capture"
)

// The further reasons under client authority.
const (
	claimAbsent      reason = "a claim of the client's is not in the capture"
	claimPartial     reason = "the client's claim holds only part of the player's state"
	claimConflict    reason = "the client sent different claims for one input"
	claimDiffers     reason = "the client's claim does not follow from its inputs"
	claimMaybeLate   reason = "a claim may not have reached the server in time"
	claimSparseTicks reason = "claims cannot be checked where ticks are timestamps"
	eventTimeUnknown reason = "it is not known between which inputs the client ran an event"
	noSnapshot       reason = "no snapshot follows"
)

// keepFirst sets the reason unless there already is one.
func (r *reason) keepFirst(next reason) {
	if *r == noReason {
		*r = next
	}
}
