package game

import (
	"math"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game/link"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// inputTruth is what happened to one input.
type inputTruth struct {
	input  sim.Input
	madeAt time.Duration
	// body is the player after it, and newestEvent the newest reflected in that.
	body        sim.Body
	newestEvent int64
	// got says that the server accepted a packet that carried it, and gotFirst
	// that it accepted the first such packet.
	got, gotFirst bool
	// inFlight and firstInFlight say the same of packets on their way at the end.
	inFlight, firstInFlight bool
	// substituted says that the server stepped its tick without it.
	substituted, conflict bool
}

// MadeInput implements the client's witness.
func (l *truthLog) MadeInput(_ int64, input sim.Input) {
	l.inputs = append(l.inputs, inputTruth{input: input, madeAt: l.match.now})
}

func (l *truthLog) accepted(packet link.Label) {
	if packet.Tick == 0 {
		return
	}
	l.inputs[packet.Tick-1].gotFirst = true
	for tick := packet.FirstTick; tick <= packet.Tick; tick++ {
		l.inputs[tick-1].got = true
	}
}

func (l *truthLog) stillInFlight(packet link.Label) {
	l.inputs[packet.Tick-1].firstInFlight = true
	for tick := packet.FirstTick; tick <= packet.Tick; tick++ {
		l.inputs[tick-1].inFlight = true
	}
}

// fate returns what became of the input. resent says that packets yet to be
// made would have carried it, had the game gone on.
func (t *inputTruth) fate(resent bool) record.InputFate {
	switch {
	case t.gotFirst:
		return record.InputDelivered
	case t.got && t.firstInFlight:
		return record.InputArrived
	case t.got:
		return record.InputRecovered
	case t.inFlight || resent:
		return record.InputUnknown
	}
	return record.InputLost
}

// finish writes every input, and a finding for each run of lost ones.
func (l *truthLog) finish() {
	if l.blackHole != nil {
		l.write(l.blackHole)
	}
	l.settleHits(math.MaxInt64)
	if l.match.stepsByClock(l.client) {
		l.finishLate()
	}
	fateOf := func(index int) record.InputFate {
		return l.inputs[index].fate(len(l.inputs)-index < l.match.cfg.Depth)
	}
	lostFrom := 0
	for index := range l.inputs {
		truth, tick, fate := &l.inputs[index], int64(index+1), fateOf(index)
		values := wire.ValuesOfInput(truth.input)
		buttons := uint64(truth.input.Keys)
		l.write(&record.Input{
			Header: l.header(record.TypeInput, truth.madeAt), Tick: tick,
			Buttons: &buttons, Keys: wire.InputLayout.Fields[0].SetBits(buttons), Fields: values.Fields(),
			Fate: fate, Late: truth.got && truth.substituted, Conflict: truth.conflict,
		})
		if fate != record.InputLost {
			lostFrom = index + 1
		} else if index+1 == len(l.inputs) || fateOf(index+1) != record.InputLost {
			first := int64(lostFrom + 1)
			finding := l.finding(record.KindInputLost, l.inputs[lostFrom].madeAt, first, "Inputs %d-%d never reached the server.", first, tick)
			finding.EndTick, finding.Count = &tick, tick-first+1
			l.write(finding)
		}
	}
}
