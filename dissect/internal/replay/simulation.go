package replay

import (
	"bytes"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// Simulation is what replay needs of a game; see the dissect package.
type Simulation interface {
	Configure(settings decode.Settings) error
	SetState(player decode.Fields)
	Step(input decode.Fields)
	Apply(event decode.Event)
	State() (decode.Fields, error)
}

// Referee is a [Simulation] with sanity checks; see the dissect package's Rules.
type Referee interface {
	Check(claim *decode.Claim) []record.FailedCheck
}

// configuration is what came of the last call of the simulation's Configure.
type configuration uint8

const (
	notConfigured configuration = iota
	settingsRefused
	settingsAccepted
)

// configure readies the simulation for these settings, which may be nil, and
// reports whether it is ready.
func (r *Replayer) configure(settings *decode.Settings) bool {
	if !r.hasSimulation() {
		return false
	}
	if r.configuration != notConfigured && settings == r.configuredWith {
		return r.configuration == settingsAccepted
	}
	r.configuredWith = settings
	if settings == nil {
		settings = &decode.Settings{}
	}
	if err := r.Simulation.Configure(*settings); err != nil {
		r.configuration = settingsRefused
		r.Outcome.Off = err.Error()
		return false
	}
	r.configuration = settingsAccepted
	r.Outcome.Off = ""
	return true
}

// hasSimulation reports whether there is one that has not broken down.
func (r *Replayer) hasSimulation() bool { return r.Simulation != nil && !r.Outcome.brokenDown }

// whyOff says why the simulation is not running. Its own words are in quotes, since
// they may cite the capture.
func (r *Replayer) whyOff() reason {
	if r.Outcome.Off == "" {
		return noReason
	}
	return reason("the simulation is off: " + strconv.Quote(r.Outcome.Off))
}

// simulatedState returns the simulation's state. An error ends replay for the connection.
func (r *Replayer) simulatedState() (state decode.Fields, ok bool) {
	state, err := r.Simulation.State()
	if err != nil {
		r.Outcome.brokenDown = true
		r.Outcome.Off = err.Error()
	}
	return state, err == nil
}

// sameSetup reports whether two settings, either of which may be nil, set up the same world.
func sameSetup(a, b *decode.Settings) bool {
	return a == b || (a != nil && b != nil && bytes.Equal(a.Setup, b.Setup))
}

// inLayout returns a simulation's state in the layout of the server's. Fields
// that the simulation does not compute are missing.
func inLayout(state decode.Fields, layout *decode.Layout) decode.Fields {
	if state.Layout == layout || state.IsZero() {
		return state
	}
	size := len(layout.Fields)
	out := decode.Fields{Layout: layout, Raw: make([]int64, size), Missing: make([]bool, size)}
	for i := range layout.Fields {
		j := state.Layout.Index(layout.Fields[i].Name)
		if state.Known(j) && state.Layout.Fields[j].Kind == layout.Fields[i].Kind {
			out.Raw[i] = state.Raw[j]
		} else {
			out.Missing[i] = true
		}
	}
	return out
}

// positionIn returns the position in a simulation's state, by the roles of the server's layout.
func positionIn(state decode.Fields, layout *decode.Layout) *record.Position {
	return record.PositionOf(inLayout(state, layout))
}

// distanceBetween returns how far apart two states are, if both have a position and these differ.
func distanceBetween(a, b decode.Fields) (distance float64, apart bool) {
	posA, posB := record.PositionOf(a), record.PositionOf(b)
	if posA == nil || posB == nil || *posA == *posB {
		return 0, false
	}
	return posA.Distance(*posB), true
}
