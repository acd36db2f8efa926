// Package fates puts into words what became of inputs, packets and shots.
package fates

import (
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/text/words"
)

// InputsByName counts inputs under the names that records give their fates:
// "3 delivered, 1 lost". The terminal interface shows this form.
func InputsByName(counts *record.InputCounts) string {
	return strings.Join(words.NonZero(
		words.Tally{N: counts.Delivered, What: "delivered"},
		words.Tally{N: counts.Recovered, What: "recovered"},
		words.Tally{N: counts.Arrived, What: "arrived"},
		words.Tally{N: counts.Lost, What: "lost"},
		words.Tally{N: counts.Unknown, What: "unknown"},
	), ", ")
}

// InputsInProse is the form of [InputsByName] that explanations use:
// "3 delivered by the first packet and 1 lost".
func InputsInProse(inputs []*record.Input) string {
	var counts record.InputCounts
	for _, in := range inputs {
		counts.Add(in.Fate, 1)
	}
	return words.List(words.NonZero(
		words.Tally{N: counts.Delivered, What: "delivered by the first packet"},
		words.Tally{N: counts.Recovered, What: "recovered from a later packet's history"},
		words.Tally{N: counts.Arrived, What: "known to have arrived"},
		words.Tally{N: counts.Lost, What: "lost"},
		words.Tally{N: counts.Unknown, What: "of unknown fate"},
	))
}

// PacketTrouble counts what went wrong in one direction, or is "" if nothing
// did. Like the loss figure, it counts a missing packet as lost.
func PacketTrouble(t *record.Traffic) string {
	var lost []string
	if count := figures.LossCount(t); count != "" {
		lost = append(lost, count)
	}
	return strings.Join(append(lost, words.NonZero(
		words.Tally{N: t.Reordered, What: "reordered"},
		words.Tally{N: t.Duplicates, What: "seen twice"},
		words.Tally{N: t.Malformed, What: "malformed"},
		words.Tally{N: t.Truncated, What: "truncated"},
		words.Tally{N: t.Other, What: "more not the game's"},
	)...), ", ")
}

// PacketsInProse counts packets for an explanation. Unlike [PacketTrouble], it
// keeps the missing ones apart from the lost.
func PacketsInProse(packets []*record.Packet) string {
	var arrived, lost, missing, unknown int64
	for _, p := range packets {
		switch {
		case p.Fate.Arrived():
			arrived++
		case p.Fate.Lost():
			lost++
		case p.Fate == record.PacketMissing:
			missing++
		default:
			unknown++
		}
	}
	return words.List(words.NonZero(
		words.Tally{N: arrived, What: "acked"},
		words.Tally{N: lost, What: "lost"},
		words.Tally{N: missing, What: "missing from the capture"},
		words.Tally{N: unknown, What: "not covered by an ack"},
	))
}
