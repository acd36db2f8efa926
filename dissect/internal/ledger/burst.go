package ledger

import "slices"

// Burst is what a burst of traffic mostly consisted of.
type Burst struct {
	// Name is that of an event or a kind of packet. Events counts the new events of that name.
	Name   string
	Events int64
}

// Flood is a client's burst that has ended, which the server may pass on to others.
type Flood struct {
	// Own is the finding on the client's connection, which stands only if that has
	// trouble itself. Of it, the stage that sees all connections may use only the ID.
	Own *Finding
	// Copy is that finding as it was when the burst ended.
	Copy *Finding
}

// TellFlood hands a client's burst to the stage that sees all connections.
func (l *Ledger) TellFlood(f *Finding) {
	settled := &Finding{Finding: f.Finding, Start: f.Start, End: f.End, Burst: new(*f.Burst), ledger: l}
	settled.Frames = slices.Clone(f.Frames)
	settled.Message = f.Word()
	l.Tell(&Fact{Flood: &Flood{Own: f, Copy: settled}})
}
