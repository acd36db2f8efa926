package fates

import (
	"cmp"
	"fmt"

	"github.com/tickscope/tickscope/dissect/record"
)

// ShotTarget returns the entity that a shot's positions are about, or nil.
func ShotTarget(shot *record.Shot) *int64 { return cmp.Or(shot.Victim, shot.Target) }

// OfShot returns the like of "hit entity 3 on screen only".
func OfShot(shot *record.Shot) string {
	target := "its target"
	if id := ShotTarget(shot); id != nil {
		target = fmt.Sprintf("entity %d", *id)
	}
	switch shot.Outcome {
	case record.ShotHit:
		return "hit " + target
	case record.ShotMiss:
		return "missed, also on screen"
	case record.ShotDenied:
		return "hit " + target + " on screen only"
	case record.ShotTargetGone:
		return target + " was gone by then"
	case record.ShotRefused:
		return "refused by the server"
	default:
		return "no verdict in the capture"
	}
}

// RewindError says how far off the server's rewind was, as in "33 ms too
// little". It is "" if that is unknown, or under a millisecond.
func RewindError(shot *record.Shot) string {
	switch off := shot.RewindError; {
	case off != nil && *off >= 1:
		return fmt.Sprintf("%.0f ms too little", *off)
	case off != nil && *off <= -1:
		return fmt.Sprintf("%.0f ms too much", -*off)
	}
	return ""
}
