package inputs

import (
	"math"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// Proof tells replay how far it can rely on an input.
type Proof struct {
	// UnseenFrom is the earliest input whose packet may have brought the server
	// a copy of this one that the capture lacks.
	UnseenFrom decode.InputID
	// SkippedFrom is the earliest input whose packet could make the server move
	// on without this one. InTime says that the acks rule that out.
	SkippedFrom decode.InputID
	InTime      bool
	// ArrivalSeq is the first packet that is known to have brought it.
	ArrivalSeq    int64
	HasArrivalSeq bool
}

// evidence is what the packets say about one input.
type evidence struct {
	fate           record.InputFate
	inferred, late bool
	// mayBeLost says that no packet which may have carried it is acked.
	mayBeLost bool
	// firstSeq to lastSeq are the packets that may have carried it.
	firstSeq, lastSeq int64
	// Every packet that carried a later input before companyEnd carried this one too.
	companyEnd decode.InputID
	proof      Proof
}

// judge weighs the packets that carried an input. Inputs must come in order.
func (c *carriers) judge(id decode.InputID) evidence {
	for c.list.Len() > 0 && c.list.Front().newest.Compare(id) < 0 {
		c.list.Pop()
	}
	if e, ok := c.judgePlainly(id); ok {
		return e
	}
	e := evidence{fate: record.InputUnknown, mayBeLost: true, companyEnd: id, proof: Proof{UnseenFrom: end, SkippedFrom: end}}
	w := weighing{allLost: true, firstLost: true, earliestAck: math.MaxInt64, leastOvertaken: math.MaxInt64}
	for i := range c.list.Len() {
		packet := c.list.At(i)
		if packet.oldest.Compare(id) > 0 {
			if !w.anyInexact {
				e.companyEnd = packet.oldest
			}
			e.proof.SkippedFrom = packet.reach
			e.proof.InTime = w.earliestAck < packet.seq
			e.late = e.proof.HasArrivalSeq && packet.arrived && w.leastOvertaken >= packet.seq
			break
		}
		if packet.newest.Compare(id) >= 0 {
			w.add(packet, &e)
		}
	}
	switch {
	case w.firstArrived:
		e.fate = record.InputDelivered
	case e.proof.HasArrivalSeq && w.firstLost:
		e.fate, e.inferred = record.InputRecovered, w.firstInferred
	case e.proof.HasArrivalSeq:
		e.fate = record.InputArrived
	case w.packets > 0 && w.allLost:
		e.fate, e.inferred = record.InputLost, w.anyInferred
	}
	return e
}

// judgePlainly is the short way for an input whose packets were all delivered,
// and which the newest packet is the first to leave out.
func (c *carriers) judgePlainly(id decode.InputID) (evidence, bool) {
	count := c.list.Len()
	if count < 2 {
		return evidence{}, false
	}
	first, last, skipper := c.list.Front(), c.list.At(count-2), c.list.Back()
	if first.seq <= c.lastTroubled || last.oldest.Compare(id) > 0 || skipper.oldest.Compare(id) <= 0 {
		return evidence{}, false
	}
	return evidence{
		fate: record.InputDelivered, firstSeq: first.seq, lastSeq: last.seq, companyEnd: skipper.oldest,
		proof: Proof{
			UnseenFrom: end, SkippedFrom: skipper.reach, InTime: first.ackedWith < skipper.seq,
			ArrivalSeq: first.seq, HasArrivalSeq: true,
		},
	}, true
}

// weighing goes through an input's carriers in order. The first packet to carry
// it is the first exact carrier, or any inexact one before that.
type weighing struct {
	packets                                int
	pastFirst                              bool
	firstArrived, firstLost, firstInferred bool
	allLost, anyInferred, anyInexact       bool
	earliestAck, leastOvertaken            int64
}

func (w *weighing) add(packet *carrier, e *evidence) {
	if w.packets == 0 {
		e.firstSeq = packet.seq
		w.firstArrived = packet.exact && packet.arrived
	}
	e.lastSeq = packet.seq + packet.packets - 1
	w.packets++
	if !w.pastFirst {
		w.firstLost = w.firstLost && packet.lost
		w.firstInferred = w.firstInferred || packet.inferred
		w.pastFirst = packet.exact
	}
	w.anyInexact = w.anyInexact || !packet.exact
	w.allLost = w.allLost && packet.lost
	w.anyInferred = w.anyInferred || packet.inferred
	e.mayBeLost = e.mayBeLost && packet.mayAllFail

	if packet.exact && packet.arrived {
		if !e.proof.HasArrivalSeq {
			e.proof.ArrivalSeq, e.proof.HasArrivalSeq = packet.seq, true
		}
		w.earliestAck = min(w.earliestAck, packet.ackedWith)
	}
	if packet.lost && !packet.inferred {
		return
	}
	if packet.overtaken {
		w.leastOvertaken = min(w.leastOvertaken, packet.overtakenBy)
	} else {
		w.leastOvertaken = math.MinInt64
	}
	if !packet.captured && packet.reach.Compare(e.proof.UnseenFrom) < 0 {
		e.proof.UnseenFrom = packet.reach
	}
}
