package inputs

import (
	"math"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
)

// These compare below and above every real input.
var (
	beforeAllInputs = decode.InputID{Epoch: math.MinInt}
	afterAllInputs  = decode.InputID{Epoch: math.MaxInt}
)

// outcome says whether a packet, or a group of packets, reached the server.
type outcome uint8

// The outcomes, in the order that [outcome.with] relies on.
const (
	provenLost   outcome = iota // the acks say that all were lost
	inferredLost                // all were lost, but for some only the timing says so
	undecided                   // none is acked, and some may have arrived
	someArrived                 // at least one of a group is acked
	arrived                     // the single packet is acked
)

func outcomeOf(slot *delivery.Slot) outcome {
	switch {
	case slot.Fate.Arrived():
		return arrived
	case !slot.Fate.Lost():
		return undecided
	case slot.Inferred:
		return inferredLost
	default:
		return provenLost
	}
}

// with returns the outcome of two groups taken as one. An empty group is provenLost.
func (o outcome) with(other outcome) outcome { return min(max(o, other), someArrived) }

func (o outcome) lost() bool { return o == provenLost || o == inferredLost }

func (o outcome) anyAcked() bool { return o == someArrived || o == arrived }

// carrier is a settled packet that carried inputs, or a group of packets that
// are absent from the capture and may have.
type carrier struct {
	// It carried the inputs from oldest to newest if exact is set. Otherwise
	// all that is known is that it carried none outside them.
	oldest, newest decode.InputID
	// newestAtLeast is a lower bound on its newest input: the client had made
	// that one by the time it sent the packet.
	newestAtLeast decode.InputID
	// It stands for this many packets, from the sequence seq on.
	seq, packets int64
	// ackedWith is the newest sequence that the server had when it first acked this one.
	ackedWith int64
	// overtaken says that the server had the later packet overtakenBy before this one.
	overtakenBy int64
	overtaken   bool

	exact, captured bool
	outcome         outcome
}

func carrierOf(slot *delivery.Slot) carrier {
	return carrier{
		oldest:        slot.Contents.Oldest,
		newest:        slot.Contents.Newest,
		newestAtLeast: slot.Contents.Newest,
		seq:           slot.Seq,
		packets:       1,
		ackedWith:     slot.AckedWith,
		overtakenBy:   slot.OvertakenBy,
		overtaken:     slot.Overtaken(),
		exact:         true,
		captured:      slot.Captured,
		outcome:       outcomeOf(slot),
	}
}

// possiblePackets stands for packets that the client may have sent although no
// sequence shows them, such as those before the capture began.
func possiblePackets(oldest, newest, newestAtLeast decode.InputID, seq int64) carrier {
	return carrier{oldest: oldest, newest: newest, newestAtLeast: newestAtLeast, seq: seq, outcome: undecided}
}

// groupOf returns one carrier for a run of absent packets. The caller sets its inputs.
func groupOf(absent []carrier) carrier {
	group := carrier{seq: absent[0].seq, outcome: provenLost}
	for i := range absent {
		group.packets += absent[i].packets
		group.outcome = group.outcome.with(absent[i].outcome)
	}
	return group
}

// depth returns the number of ticks that its history spans.
func (c *carrier) depth() int64 { return c.newest.Tick - c.oldest.Tick + 1 }

// startsAfter reports whether its history has moved on past an input.
func (c *carrier) startsAfter(id decode.InputID) bool { return c.oldest.Compare(id) > 0 }

// endsBefore reports whether it was sent before the client made an input.
func (c *carrier) endsBefore(id decode.InputID) bool { return c.newest.Compare(id) < 0 }
