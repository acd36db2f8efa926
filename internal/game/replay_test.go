package game

import (
	"bytes"
	"maps"
	"net/netip"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/reference"
	"github.com/tickscope/tickscope/decode/reference/simulation"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// played is a generated game: its capture and its truth.
type played struct {
	datagrams []decode.Datagram
	truth     []record.Record
}

func play(t testing.TB, cfg Config) *played {
	t.Helper()
	p := &played{}
	err := Generate(cfg, func(d *decode.Datagram) error {
		kept := *d
		kept.Payload = bytes.Clone(d.Payload)
		p.datagrams = append(p.datagrams, kept)
		return nil
	}, func(r record.Record) error {
		p.truth = append(p.truth, r)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func truthOf[T record.Located](p *played, client netip.AddrPort) (records []T) {
	for _, r := range p.truth {
		if typed, ok := r.(T); ok && (!client.IsValid() || typed.Head().Client == client) {
			records = append(records, typed)
		}
	}
	return records
}

// seen is one connection of a capture, as the decoder gives it.
type seen struct {
	settings    *decode.Settings
	snapshots   []seenSnapshot
	inputs      map[int64]decode.Fields
	predictions map[int64]decode.Prediction
	events      [2]map[int64]decode.Event
}

type seenSnapshot struct {
	tick, lastInput, newestEvent int64
	applied, player              decode.Fields
	// entities is nil if the baseline is not in the capture.
	entities map[int64][wire.EntityWidth]int64
}

func decodeClient(t testing.TB, datagrams []decode.Datagram, client netip.AddrPort) *seen {
	t.Helper()
	s := &seen{inputs: map[int64]decode.Fields{}, predictions: map[int64]decode.Prediction{}, events: [2]map[int64]decode.Event{{}, {}}}
	bySeq := map[int64]seenSnapshot{}
	decoder := reference.New().NewDecoder()
	var packet decode.Packet
	for _, d := range datagrams {
		dir := decode.ClientToServer
		if d.Dst == client {
			dir = decode.ServerToClient
		} else if d.Src != client {
			continue
		}
		packet.Reset()
		if err := decoder.Decode(dir, d.Payload, &packet, nil); err != nil || d.Length > wire.MaxDatagram {
			t.Fatalf("frame %d of %d bytes: %v", d.Frame, d.Length, err)
		}
		if packet.Settings != nil {
			s.settings = packet.Settings
		}
		for i, id := range packet.Inputs.IDs {
			if _, ok := s.inputs[id.Tick]; !ok {
				s.inputs[id.Tick] = packet.Inputs.Row(i).Clone()
			}
		}
		if prediction := packet.Prediction; packet.HasPrediction {
			prediction.State = prediction.State.Clone()
			s.predictions[prediction.Input.Tick] = prediction
		}
		for _, event := range packet.Events {
			event.Fields = event.Fields.Clone()
			s.events[dir][event.ID] = event
		}
		for i := range packet.Snapshots {
			bySeq[int64(packet.Seq)] = rebuild(&packet.Snapshots[i], bySeq)
		}
	}
	s.snapshots = slices.SortedFunc(maps.Values(bySeq), func(a, b seenSnapshot) int { return int(a.tick - b.tick) })
	return s
}

func rebuild(m *decode.Snapshot, bySeq map[int64]seenSnapshot) seenSnapshot {
	out := seenSnapshot{
		tick: m.Tick, lastInput: m.LastInput.Tick, newestEvent: m.NewestEvent, applied: m.Applied.Clone(),
		player: decode.Fields{Layout: m.Player.Layout}, entities: map[int64][wire.EntityWidth]int64{},
	}
	for _, change := range m.Player.Changes {
		out.player.Raw = append(out.player.Raw, change.Raw)
	}
	if m.BaselineBy == decode.BaselineBySeq {
		if out.entities = maps.Clone(bySeq[m.Baseline].entities); out.entities == nil {
			return out
		}
	}
	for _, delta := range m.Entities {
		values := out.entities[delta.ID]
		for _, change := range delta.Changes {
			values[change.Field] = change.Raw
		}
		if out.entities[delta.ID] = values; delta.Removed {
			delete(out.entities, delta.ID)
		}
	}
	return out
}

// replay steps from each snapshot to the next. It returns how many input ticks
// it verified, and the server ticks of the snapshots that differ. The server
// stepped the substituted ticks with the input before.
func (s *seen) replay(t testing.TB, substituted map[int64]bool) (verified int64, differing []int64) {
	t.Helper()
	simulation := simulation.New()
	if err := simulation.Configure(*s.settings); err != nil {
		t.Fatal(err)
	}
stretches:
	for i := 1; i < len(s.snapshots); i++ {
		a, b := &s.snapshots[i-1], &s.snapshots[i]
		simulation.SetState(a.player)
		tick, input := a.lastInput, a.applied
		stepTo := func(end int64) bool {
			for tick < end {
				if tick++; !substituted[tick] {
					if input = s.inputs[tick]; input.IsZero() {
						return false
					}
				}
				simulation.Step(input)
			}
			return true
		}
		for id := a.newestEvent + 1; id <= b.newestEvent; id++ {
			event, ok := s.events[decode.ServerToClient][id]
			if !ok || event.AffectsPlayer && !stepTo(event.InputTick) {
				continue stretches
			}
			if event.AffectsPlayer {
				simulation.Apply(event)
			}
		}
		if !stepTo(b.lastInput) {
			continue
		}
		state, err := simulation.State()
		if err != nil || state.Layout != b.player.Layout {
			t.Fatalf("state with layout %p, want %p: %v", state.Layout, b.player.Layout, err)
		}
		if slices.Equal(state.Raw, b.player.Raw) {
			verified += b.lastInput - a.lastInput
		} else {
			differing = append(differing, b.tick)
		}
	}
	return verified, differing
}

func substitutedTicks(p *played, client netip.AddrPort) map[int64]bool {
	ticks := map[int64]bool{}
	for _, input := range truthOf[*record.Input](p, client) {
		if input.Late || input.Fate == record.InputLost || input.Fate == record.InputUnknown {
			ticks[input.Tick] = true
		}
	}
	return ticks
}
