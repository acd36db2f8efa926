package session

import (
	"slices"

	"github.com/tickscope/tickscope/internal/bytesum"
)

const (
	// HistoryLength is how many of the latest datagrams a history remembers. Before
	// those, it remembers as many again of every sampleStride-th.
	HistoryLength = 512
	sampleStride  = 32
	// FirstSequences are remembered for good, since a new session starts with them.
	FirstSequences = 8
)

// History remembers which bytes one end has sent under each sequence, to tell a
// duplicate from another session's datagram. A copy goes on independently.
type History struct {
	first           [FirstSequences + 1]digest
	latest, sampled [HistoryLength]digest
}

// digest stands for a datagram. Its low 24 bits are a checksum, and the rest tell
// apart the sequences that share a place in the history. The zero value is none.
type digest uint32

const (
	sumBits = 24
	sumMask = 1<<sumBits - 1
)

func sumOf(payload []byte) digest { return digest(bytesum.Of(payload) & sumMask) }

func lapOf(seq uint32) digest { return digest(seq/HistoryLength%255+1) << sumBits }

// Recall is what a history knows of a datagram.
type Recall uint8

// The things that a history can know.
const (
	// Unseen says that it has no datagram with this sequence.
	Unseen Recall = iota
	SameBytes
	OtherBytes
)

// Recall looks a datagram up by its sequence.
func (h *History) Recall(seq uint32, payload []byte) Recall {
	lap := lapOf(seq)
	old := h.latest[seq%HistoryLength]
	switch {
	case seq <= FirstSequences:
		old = h.first[seq]
	case old&^sumMask != lap && seq%sampleStride == 0:
		old = h.sampled[seq/sampleStride%HistoryLength]
	}
	switch {
	case old&^sumMask != lap:
		return Unseen
	case old&sumMask == sumOf(payload):
		return SameBytes
	}
	return OtherBytes
}

// Remember notes a datagram.
func (h *History) Remember(seq uint32, payload []byte) {
	d := lapOf(seq) | sumOf(payload)
	h.latest[seq%HistoryLength] = d
	if seq <= FirstSequences {
		h.first[seq] = d
	} else if seq%sampleStride == 0 {
		h.sampled[seq/sampleStride%HistoryLength] = d
	}
}

// Holds reports whether one of the latest datagrams had these bytes, for a wire
// format that has no sequence to look them up by.
func (h *History) Holds(payload []byte) bool {
	sum := sumOf(payload)
	return slices.ContainsFunc(h.latest[:], func(d digest) bool { return d != 0 && d&sumMask == sum })
}
