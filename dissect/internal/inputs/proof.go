package inputs

import "github.com/tickscope/tickscope/decode"

// Proof tells replay how far it can rely on an input.
//
// Replay asks about the moment of a snapshot, which it knows by the last input
// applied. So a packet is dated here by its newest input: a server that has
// applied that input may have had the packet.
type Proof struct {
	// UncapturedCopyAt dates the first packet that is not in the capture and may
	// have brought the server a copy of the input.
	UncapturedCopyAt decode.InputID
	// LeftOutAt dates the first packet whose history has moved on past the input.
	// A server that gets that packet stops waiting for the input.
	LeftOutAt decode.InputID
	// InTime says that the server acked a copy before it had that packet.
	InTime bool
	// ArrivalSeq is the first packet that is known to have brought the input.
	ArrivalSeq    int64
	HasArrivalSeq bool
}

// MayHaveUncapturedCopy reports whether the server, by the time it had applied
// lastApplied, may have had a copy of the input that the capture lacks.
func (p *Proof) MayHaveUncapturedCopy(lastApplied decode.InputID) bool {
	return p.UncapturedCopyAt.Compare(lastApplied) <= 0
}

// MayBeSkipped reports whether the server, by the time it had applied
// lastApplied, may have stopped waiting for the input and gone on without it.
func (p *Proof) MayBeSkipped(lastApplied decode.InputID) bool {
	return !p.InTime && p.LeftOutAt.Compare(lastApplied) <= 0
}
