package inputs

import (
	"math"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// verdict is what the packets say about one input.
type verdict struct {
	fate           record.InputFate
	inferred, late bool
	// mayBeLost says that no packet which may have carried it is acked.
	mayBeLost bool
	// firstSeq to lastSeq are the packets that may have carried it.
	firstSeq, lastSeq int64
	// A later input below firstSentWithout never travelled without this one, so
	// if that input arrived, this one did.
	firstSentWithout decode.InputID
	proof            Proof
}

// judge gives the verdict of an input's carriers. Inputs must come in order,
// since it forgets the packets that carried only earlier ones.
func (c *carriers) judge(id decode.InputID) verdict {
	for c.list.Len() > 0 && c.list.Front().endsBefore(id) {
		c.list.Pop()
	}
	if v, ok := c.judgeRegular(id); ok {
		return v
	}

	e := newEvidence(id)
	for i := range c.list.Len() {
		packet := c.list.At(i)
		if packet.startsAfter(id) {
			e.addFirstWithout(packet)
			break
		}
		if !packet.endsBefore(id) {
			e.addCarrier(packet)
		}
	}
	e.decideFate()
	if e.capturedArrival && !e.proof.InTime {
		e.proof.InTime = c.inOrder()
	}
	return e.verdict
}

// inOrder tells what one ack for a whole burst cannot: that its packets came in order.
func (c *carriers) inOrder() bool { return c.arriveInOrder != nil && c.arriveInOrder() }

// judgeRegular is the fast path of judge, for a healthy connection: the list
// holds the input's carriers, all captured and delivered in order, and then the
// first packet without the input.
func (c *carriers) judgeRegular(id decode.InputID) (verdict, bool) {
	count := c.list.Len()
	if count < 2 {
		return verdict{}, false
	}
	first := c.list.Front()
	last := c.list.At(count - 2)
	firstWithout := c.list.Back()
	if first.seq <= c.lastIrregular || last.startsAfter(id) || !firstWithout.startsAfter(id) {
		return verdict{}, false
	}
	return verdict{
		fate:             record.InputDelivered,
		firstSeq:         first.seq,
		lastSeq:          last.seq,
		firstSentWithout: firstWithout.oldest,
		proof: Proof{
			UncapturedCopyAt: afterAllInputs,
			LeftOutAt:        firstWithout.newestAtLeast,
			InTime:           first.ackedWith < firstWithout.seq || c.inOrder(),
			ArrivalSeq:       first.seq,
			HasArrivalSeq:    true,
		},
	}, true
}

// evidence builds the verdict on an input from its carriers, taken in order.
type evidence struct {
	verdict
	// Of the carriers so far, exactCarriers surely held the input, and the rest may have.
	carriers, exactCarriers int
	// all is the outcome of all carriers.
	all outcome
	// firstSend is the outcome of those that can have been the first to hold the
	// input: the first exact carrier, and any inexact ones before it.
	firstSend outcome
	// capturedArrival says that a captured carrier arrived.
	capturedArrival bool
	// earliestAck is the newest sequence that the server had when it first acked a copy.
	earliestAck int64
	// allOvertakenBy is a sequence that reached the server before any copy did.
	allOvertakenBy int64
}

func newEvidence(id decode.InputID) evidence {
	return evidence{
		verdict: verdict{
			firstSentWithout: id,
			proof:            Proof{UncapturedCopyAt: afterAllInputs, LeftOutAt: afterAllInputs},
		},
		earliestAck:    math.MaxInt64,
		allOvertakenBy: math.MaxInt64,
	}
}

// addCarrier takes a packet that held the input, or may have.
func (e *evidence) addCarrier(packet *carrier) {
	broughtInput := packet.exact && packet.outcome == arrived
	switch {
	case e.carriers == 0 && broughtInput:
		e.firstSend = arrived
	case e.exactCarriers == 0:
		e.firstSend = e.firstSend.with(packet.outcome)
	}
	e.all = e.all.with(packet.outcome)

	if e.carriers == 0 {
		e.firstSeq = packet.seq
	}
	e.lastSeq = packet.seq + packet.packets - 1
	e.carriers++
	if packet.exact {
		e.exactCarriers++
	}

	if broughtInput {
		e.addArrival(packet)
	}
	if packet.outcome != provenLost {
		e.addPossibleArrival(packet)
	}
}

// addArrival takes a carrier that surely brought the input to the server.
func (e *evidence) addArrival(packet *carrier) {
	if !e.proof.HasArrivalSeq {
		e.proof.ArrivalSeq, e.proof.HasArrivalSeq = packet.seq, true
	}
	e.capturedArrival = e.capturedArrival || packet.captured
	e.earliestAck = min(e.earliestAck, packet.ackedWith)
}

// addPossibleArrival takes a carrier that brought the input, or may have.
func (e *evidence) addPossibleArrival(packet *carrier) {
	if packet.overtaken {
		e.allOvertakenBy = min(e.allOvertakenBy, packet.overtakenBy)
	} else {
		e.allOvertakenBy = math.MinInt64
	}
	if !packet.captured && packet.newestAtLeast.Compare(e.proof.UncapturedCopyAt) < 0 {
		e.proof.UncapturedCopyAt = packet.newestAtLeast
	}
}

// addFirstWithout takes the first packet whose history has moved on past the
// input. It makes the server move on too, so a copy that arrives after it is late.
func (e *evidence) addFirstWithout(packet *carrier) {
	if e.exactCarriers == e.carriers {
		e.firstSentWithout = packet.oldest
	}
	e.proof.LeftOutAt = packet.newestAtLeast
	e.proof.InTime = e.earliestAck < packet.seq
	overtookEveryCopy := packet.outcome == arrived && e.allOvertakenBy >= packet.seq
	e.late = e.proof.HasArrivalSeq && overtookEveryCopy
}

func (e *evidence) decideFate() {
	e.mayBeLost = !e.all.anyAcked()
	reachedServer := e.proof.HasArrivalSeq
	switch {
	case e.firstSend == arrived:
		e.fate = record.InputDelivered
	case reachedServer && e.firstSend.lost():
		e.fate = record.InputRecovered
		e.inferred = e.firstSend == inferredLost
	case reachedServer:
		e.fate = record.InputArrived
	case e.carriers > 0 && e.all.lost():
		e.fate = record.InputLost
		e.inferred = e.all == inferredLost
	default:
		e.fate = record.InputUnknown
	}
}
