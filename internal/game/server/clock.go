package server

import (
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// bufferTicks is how many server ticks after its arrival a client's first input is due.
const bufferTicks = 2

// inputBuffer holds the inputs of a player that is stepped by the clock.
type inputBuffer struct {
	// inputs is by input tick. It is nil until the first has come.
	inputs map[int64]sim.Input
	// offset is the server tick at which an input is due, less its own tick.
	offset int64
}

// add keeps those of a packet's inputs whose tick is still to come.
func (b *inputBuffer) add(input *wire.Input, lastStepped, serverTick int64) {
	if b.inputs == nil {
		b.inputs = map[int64]sim.Input{}
		b.offset = serverTick + bufferTicks - input.Tick
	}
	for age := range min(int64(input.Ticks), input.Tick-lastStepped) {
		b.inputs[input.Tick-age] = input.At(int(age))
	}
}

// stepByClock steps each buffered player with the input that is due, or else with its last one again.
func (s *Server) stepByClock() {
	for _, p := range s.players {
		for p.buffer.inputs != nil && p.lastInput < s.tick-p.buffer.offset {
			p.lastInput++
			if input, came := p.buffer.inputs[p.lastInput]; came {
				p.applied = input
				delete(p.buffer.inputs, p.lastInput)
			} else if s.opts.Witness != nil {
				s.opts.Witness.Substituted(p.address, p.lastInput, p.lastInput)
			}
			s.step(p)
		}
	}
}
