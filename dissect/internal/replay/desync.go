package replay

import (
	"fmt"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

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
		out.Missing[i] = !state.Known(j) || state.Layout.Fields[j].Kind != layout.Fields[i].Kind
		if !out.Missing[i] {
			out.Raw[i] = state.Raw[j]
		}
	}
	return out
}

func positionIn(state decode.Fields, layout *decode.Layout) *record.Position {
	return record.PositionOf(inLayout(state, layout))
}

// desyncs words the desync findings.
type desyncs struct {
	ledger *ledger.Ledger
	run    *ledger.Finding
	first  string
}

func (d *desyncs) report(s *stretch, replayed decode.Fields, field int) {
	server := s.to.Player
	if !d.run.Continues(s.to.At.Time) {
		replayed = inLayout(replayed, server.Layout)
		described := &server.Layout.Fields[field]
		f := d.ledger.Open(record.KindDesync, s.to.At, time.Second)
		f.Extend(s.from.At)
		f.Tick, f.InputTick, f.Epoch = new(s.to.Tick), new(s.to.LastInput.Tick), s.to.LastInput.Epoch
		f.Field = described.Name
		f.Expected, f.Actual = record.Number(described, replayed.Raw[field]), record.Number(described, server.Raw[field])
		if a, b := record.PositionOf(replayed), record.PositionOf(server); a != nil && b != nil && *a != *b {
			f.Distance = new(a.Distance(*b))
		}
		d.run = f
		actual, expected := words.Value(server, field), words.Value(replayed, field)
		if actual == expected {
			// Rounding would hide the difference.
			actual, expected = fmt.Sprint(described.Scaled(server.Raw[field])), fmt.Sprint(described.Scaled(replayed.Raw[field]))
		}
		d.first = fmt.Sprintf("At server tick %d the player's %s is %s, but %s gives %s",
			s.to.Tick, described.Name, actual, s.describeSource(), expected)
	}
	d.run.Extend(s.to.At)
	d.run.Count++
	d.run.EndTick = new(s.to.Tick)
	d.run.Message = d.first + words.More(d.run.Count-1) + "."
}

func (s *stretch) describeSource() string {
	switch {
	case s.claimed:
		return fmt.Sprintf("the claim that the server accepted for input %d", s.to.LastInput.Tick)
	case s.ticks == 0:
		return "replaying no further input"
	}
	return words.Plural(s.ticks, "replaying input ", "replaying inputs ") + words.Range(s.from.LastInput.Tick+1, s.to.LastInput.Tick)
}
