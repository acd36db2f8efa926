package load

import (
	"fmt"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
)

const (
	// relayTime is how long a server may take to pass a client's events on.
	relayTime = 500 * time.Millisecond
	maxFloods = 256
)

// Floods links the bursts that a server sends to the client's burst which it passed
// on. It belongs to the stage that sees all connections. The zero value is ready.
type Floods struct {
	// recent has the clients' last bursts, oldest first.
	recent []*flood
}

type flood struct {
	*ledger.Flood
	from *ledger.Ledger
	// copied says that Copy was written in the place of Own.
	copied bool
}

// Join takes the next entry of a connection, and reports whether that is all that is to be done with it.
func (j *Floods) Join(from *ledger.Ledger, entry ledger.Entry, write func(ledger.Entry)) (done bool) {
	if entry.Fact != nil && entry.Fact.Flood != nil {
		j.recent = append(j.recent, &flood{Flood: entry.Fact.Flood, from: from})
		j.recent = slices.Delete(j.recent, 0, max(0, len(j.recent)-maxFloods))
		return true
	}
	f := entry.Finding
	if f == nil || f.Burst == nil {
		return false
	}
	if *f.Dir == decode.ServerToClient {
		j.linkSource(from, f, write)
		return false
	}
	repeated := slices.ContainsFunc(j.recent, func(source *flood) bool { return source.Own == f && source.copied })
	if repeated {
		from.JointWarnings--
	}
	return repeated
}

func (j *Floods) linkSource(from *ledger.Ledger, relayed *ledger.Finding, write func(ledger.Entry)) {
	var source *flood
	for _, candidate := range j.recent {
		heavier := source == nil || candidate.Copy.Count > source.Copy.Count
		if heavier && candidate.from.Server == from.Server && passesOn(relayed, candidate.Copy) {
			source = candidate
		}
	}
	if source == nil {
		return
	}
	// A finding with an id has been written, or will be since it was named as a cause.
	if source.Own.ID == 0 {
		write(ledger.Entry{Finding: source.Copy})
		source.Own.ID = source.Copy.ID
		source.copied = true
		source.from.JointWarnings++
	}
	relayed.Cause = source.Own
	if source.from != from {
		relayed.Others = []int{source.from.Conn}
	}
	message := relayed.Word() + fmt.Sprintf(" It follows a burst of %d %q events from connection %d.", source.Copy.Count, source.Copy.Burst.Name, source.from.Conn)
	relayed.Word = func() string { return message }
}

// passesOn reports whether the server's burst has the events of a client's: by
// their name, or by their number where the server gives them another.
func passesOn(relayed, source *ledger.Finding) bool {
	const fewEvents = 8
	lag := relayed.Start - source.Start
	if lag < -backlogTime/2 || lag > relayTime || min(relayed.Count, source.Count) < fewEvents {
		return false
	}
	if relayed.Burst.Name == source.Burst.Name {
		return true
	}
	const tolerance = 10
	difference := max(relayed.Count-source.Count, source.Count-relayed.Count)
	return tolerance*difference <= source.Count
}
