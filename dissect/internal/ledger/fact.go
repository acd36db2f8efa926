package ledger

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// Fact is what one connection knows of a shot that may concern another. It
// comes from the shooter's connection, or with Hit set from the victim's.
type Fact struct {
	From *Ledger
	// Shooter, an entity, and Shot, its input tick, identify the shot on its server.
	Shooter, Shot int64
	// At is where the capture has the shot, or the hit.
	At Moment
	// Eye is where the shot started. Only the shooter's connection sets it.
	Eye [3]float64
	Hit *Hit
	// Flood is set instead of all these for a burst of traffic from the client.
	Flood *Flood
}

// Hit is a hit as its victim saw it.
type Hit struct {
	// Input is the victim's last input before the hit showed on its screen, and
	// Shown the packet with the victim's state after that input.
	Input decode.InputID
	Shown Moment
	// Age is how old the position was that the server tested.
	Age time.Duration
	// Hidden reports whether cover hides that state from an eye.
	Hidden func(eye [3]float64) bool
}

// Tell hands a fact to the stage that sees all connections.
func (l *Ledger) Tell(fact *Fact) {
	fact.From = l
	l.Entries = append(l.Entries, Entry{Fact: fact})
}

// Joint returns a settled finding about this connection, and counts it. It is
// for the stage that sees all connections, which makes findings out of facts.
func (l *Ledger) Joint(kind record.Kind, first Moment, more ...Moment) *Finding {
	f := l.newFinding(kind, first, 0)
	for _, at := range more {
		f.Extend(at)
	}
	if f.Severity == record.SeverityWarning {
		l.JointWarnings++
	}
	return f
}
