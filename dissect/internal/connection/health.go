package connection

import (
	"errors"
	"fmt"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream/world"
	"github.com/tickscope/tickscope/internal/text/words"
)

// safePayload leaves room within 1500 bytes for IPv6, UDP and a tunnel or PPPoE.
const safePayload = 1400

// health words the findings that a single datagram shows.
type health struct {
	ledger *ledger.Ledger

	damage      [2]*ledger.Finding
	firstDamage [2]string
	oversize    [2]*ledger.Finding
	partial     *ledger.Finding
	partialWhy  string
}

func (h *health) open(kind record.Kind, dir decode.Direction, at ledger.Moment, quiet time.Duration) *ledger.Finding {
	f := h.ledger.Open(kind, at, quiet)
	f.Dir = new(dir)
	return f
}

func (h *health) malformed(dir decode.Direction, at ledger.Moment, err error) {
	if !h.damage[dir].Continues(at.Time) {
		f := h.open(record.KindMalformed, dir, at, time.Second)
		if located, ok := errors.AsType[*decode.Error](err); ok {
			f.Field, f.Bit = located.Field, new(located.Bit)
		}
		h.damage[dir] = f
		h.firstDamage[dir] = fmt.Sprintf("A datagram from the %s does not decode: %v", words.Sender(dir), err)
	}
	f := h.damage[dir]
	f.Extend(at)
	f.Count++
	f.Message = h.firstDamage[dir] + words.More(f.Count-1) + "."
}

func (h *health) size(dir decode.Direction, at ledger.Moment, length int) {
	if length <= safePayload {
		return
	}
	if !h.oversize[dir].Continues(at.Time) {
		h.oversize[dir] = h.open(record.KindOversize, dir, at, 30*time.Second)
		h.oversize[dir].Expected, h.oversize[dir].Actual = new(float64(safePayload)), new(0.0)
	}
	f := h.oversize[dir]
	f.Extend(at)
	f.Count++
	f.Actual = new(max(*f.Actual, float64(length)))
	f.Message = fmt.Sprintf("The %s sent %s of %s%.0f bytes; above %d, tunnels and some home links must fragment or drop them.",
		words.Sender(dir), words.Count(f.Count, "datagram"), words.Plural(f.Count, "", "up to "), *f.Actual, safePayload)
}

// incomplete reports a snapshot whose state cannot be rebuilt in full.
func (h *health) incomplete(at ledger.Moment, state *world.State, noneComplete, anyCut bool) {
	if !h.partial.Continues(at.Time) {
		h.partial = h.open(record.KindBaselineMissing, decode.ServerToClient, at, 2*time.Second)
		h.partialWhy = "a snapshot that is not in the capture"
		if noneComplete {
			h.partialWhy = "state from before the capture starts"
			h.partial.Explains = func(*ledger.Finding) bool { return false }
		}
		if anyCut {
			h.partialWhy += ", or that the snap length cut"
		}
		if state.HasBaselineSeq {
			h.partial.Packets.Add(state.BaselineSeq, state.BaselineSeq)
		}
	}
	f := h.partial
	f.Extend(at)
	f.Count++
	f.Message = fmt.Sprintf("%s cannot be rebuilt in full: %s on %s.",
		words.Count(f.Count, "snapshot"), words.Plural(f.Count, "it builds", "they build"), h.partialWhy)
}
