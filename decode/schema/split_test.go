package schema_test

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// Part 0 has the last input, and the player is in part 2. Every snapshot but the first is a difference.
const inParts = `version: 1
tick_rate: 30
missing_input: skip
layout:
  - magic: {type: u32, const: 0x54524150}
  - sequence: {type: u16, role: sequence}
  - switch: sender
    cases:
      client:
        role: input
        fields: [tick: {type: u16, role: input_tick}, move: u8]
      server:
        role: snapshot
        fields:
          - tick: {type: u16, role: server_tick}
          - age: {type: u8, role: baseline_tick_distance}
          - part: {type: u8, role: snapshot_part}
          - parts: {value: 3, role: snapshot_parts}
          - applied: {type: u16, if: part == 0, role: last_input}
          - you: {value: 2, role: player_entity}
          - thing:
              role: entity
              fields: [id: {value: part + 0, role: entity_id}, x: {type: f32, difference: true, role: x}]
`

// playInParts shuffles each snapshot's parts, and loses one at every tick that is a multiple of lossEvery.
func playInParts(lossEvery, desyncAt int) (traffic replayed) {
	random := rand.New(rand.NewPCG(1, 2))
	header := func(seq, tick int) []byte {
		return binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16([]byte("PART"), uint16(seq)), uint16(tick))
	}
	var x, baseX float32
	base := 0
	for tick := 1; tick <= runnerTicks; tick++ {
		at := time.Duration(tick) * time.Second / 30
		traffic.add(at, decode.ClientToServer, append(header(tick, tick), byte(tick%3)))
		x += float32(tick % 3)
		if tick == desyncAt {
			x += 5
		}
		age := tick - base
		if base == 0 {
			age = 0
		}
		lost := tick%lossEvery == 0
		for _, part := range random.Perm(3) {
			data := append(header(3*tick+part, tick), byte(age), byte(part))
			if part == 0 {
				data = binary.LittleEndian.AppendUint16(data, uint16(tick))
			}
			if !lost || part != tick%3 {
				traffic.add(at+10*time.Millisecond, decode.ServerToClient, slices.Concat(data, f32(x-baseX)))
			}
		}
		if !lost {
			base, baseX = tick, x
		}
	}
	return traffic
}

func TestSnapshotsInParts(t *testing.T) {
	const lossEvery = 50
	records := simulate(t, inParts, playInParts(lossEvery, 0))
	complete := map[int64]int{}
	for _, s := range only[*record.Snapshot](records) {
		if s.Complete {
			complete[s.Tick]++
		}
		if s.Complete == s.PartsMissing || s.Complete != (len(s.Entities) == 3) {
			t.Fatalf("tick %d has %d entities, and complete is %v", s.Tick, len(s.Entities), s.Complete)
		}
	}
	for tick := int64(1); tick <= runnerTicks; tick++ {
		if want := min(tick%lossEvery, 1); complete[tick] != int(want) {
			t.Errorf("tick %d is complete %d times", tick, complete[tick])
		}
	}
	c := only[*record.Connection](records)[0]
	const lost = runnerTicks / lossEvery
	if *c.Snapshots != (record.SnapshotCounts{Complete: runnerTicks - lost, Incomplete: lost}) || c.VerifiedTicks < runnerTicks-5 {
		t.Errorf("snapshots %+v, %d ticks verified", *c.Snapshots, c.VerifiedTicks)
	}
	expectFindings(t, records, "")
	expectFindings(t, simulate(t, inParts, playInParts(lossEvery, 120)), "desync 120")
}
