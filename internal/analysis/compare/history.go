package compare

import (
	"maps"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
)

// maxSlices is the most stretches of time into which a run is cut. Longer stretches
// are more nearly independent, and more of them show the spread better.
const maxSlices = 16

// stretch adds up some seconds.
type stretch struct {
	playerSeconds float64
	// samples has an entry for each of the measures.
	samples [len(measures)]sample
}

func stretchOf(second *record.Series) *stretch {
	s := &stretch{playerSeconds: second.Duration}
	for i := range measures {
		s.samples[i] = measures[i].sample(second)
	}
	return s
}

func (s *stretch) add(more *stretch) {
	s.playerSeconds += more.playerSeconds
	for i := range s.samples {
		s.samples[i].add(more.samples[i])
	}
}

// history holds any length of time in at most maxSlices slices, by doubling their width.
type history struct {
	// A slice is 2^shift seconds wide, and its key is its start shifted by as much.
	shift  int
	slices map[int64]*stretch
}

func newHistory(shift int) *history { return &history{shift: shift, slices: map[int64]*stretch{}} }

func (h *history) add(second int64, more *stretch) {
	key := second >> h.shift
	if h.slices[key] == nil {
		h.slices[key] = &stretch{}
	}
	h.slices[key].add(more)
	if len(h.slices) > maxSlices {
		h.widen(h.shift + 1)
	}
}

// widen does nothing if the slices are as wide already.
func (h *history) widen(shift int) {
	if shift <= h.shift {
		return
	}
	wider := newHistory(shift)
	wider.merge(h)
	*h = *wider
}

func (h *history) merge(other *history) {
	h.widen(other.shift)
	for _, key := range other.keys() {
		h.add(key<<other.shift, other.slices[key])
	}
}

// keys are in order of time.
func (h *history) keys() []int64 { return slices.Sorted(maps.Keys(h.slices)) }

func (h *history) timesOf(key int64) inspect.TimeRange {
	return upTo(float64(key<<h.shift), float64((key+1)<<h.shift))
}

// at returns an empty stretch where there is none.
func (h *history) at(key int64) *stretch {
	if s := h.slices[key]; s != nil {
		return s
	}
	return &stretch{}
}

func (h *history) whole() *stretch {
	var all stretch
	for _, key := range h.keys() {
		all.add(h.slices[key])
	}
	return &all
}

// upTo returns a range that leaves out its end.
func upTo(from, to float64) inspect.TimeRange {
	const nanosecond = 1e-9
	return inspect.Between(from, to-nanosecond/2)
}
