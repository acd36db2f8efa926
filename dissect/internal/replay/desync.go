package replay

import (
	"fmt"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// desyncQuiet is the time without a further desync that ends a finding.
const desyncQuiet = time.Second

// desyncs makes the desync findings.
type desyncs struct {
	ledger *ledger.Ledger
	run    *ledger.Finding
	// first describes the first desync of the run.
	first string
}

// report takes a stretch whose replay differs from the server's state, first in the given field.
func (d *desyncs) report(s *stretch, replayed decode.Fields, field int) {
	if !d.run.Continues(s.to.At.Time) {
		replayed = inLayout(replayed, s.to.Player.Layout)
		d.run = d.open(s, replayed, field)
		d.first = describeDesync(s, replayed, field)
	}
	d.run.Extend(s.to.At)
	d.run.Count++
	d.run.Inputs.Add(s.from.LastInput.Tick, s.to.LastInput.Tick)
	d.run.EndTick = new(s.to.Tick)
	d.run.Message = d.first + words.More(d.run.Count-1) + "."
}

func (d *desyncs) open(s *stretch, replayed decode.Fields, i int) *ledger.Finding {
	server := s.to.Player
	field := &server.Layout.Fields[i]
	f := d.ledger.Open(record.KindDesync, s.to.At, desyncQuiet)
	f.Extend(s.from.At)
	f.Tick = new(s.to.Tick)
	f.InputTick = new(s.to.LastInput.Tick)
	f.Epoch = s.to.LastInput.Epoch
	f.Field = field.Name
	f.Expected = record.Number(field, replayed.Raw[i])
	f.Actual = record.Number(field, server.Raw[i])
	if distance, apart := distanceBetween(replayed, server); apart {
		f.Distance = new(distance)
	}
	return f
}

func describeDesync(s *stretch, replayed decode.Fields, i int) string {
	server := s.to.Player
	field := &server.Layout.Fields[i]
	actual, expected := words.Value(server, i), words.Value(replayed, i)
	if actual == expected {
		// Rounding would hide the difference.
		actual = fmt.Sprint(field.Scaled(server.Raw[i]))
		expected = fmt.Sprint(field.Scaled(replayed.Raw[i]))
	}
	return fmt.Sprintf("At server tick %d the player's %s is %s, but %s gives %s",
		s.to.Tick, field.Name, actual, s.describeSource(), expected)
}

// describeSource says what the expected state comes from.
func (s *stretch) describeSource() string {
	switch {
	case s.fromClaim:
		return fmt.Sprintf("the claim that the server accepted for input %d", s.to.LastInput.Tick)
	case s.ticks == 0:
		return "replaying no further input"
	}
	return words.Plural(s.ticks, "replaying input ", "replaying inputs ") + words.Range(s.from.LastInput.Tick+1, s.to.LastInput.Tick)
}
