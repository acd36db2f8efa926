package timeline

import (
	"math"

	"github.com/tickscope/tickscope/decode"
)

// Stretch is the frames that hold some snapshots.
type Stretch struct {
	First, Last int64
	// Lost holds the frames that never reached the client.
	Lost map[int64]bool
}

// Stretch returns the frames of the snapshots between two times, and of the last
// two before them that reached the client.
func (x *Index) Stretch(from, to float64) Stretch {
	// longest bounds the search for those two in an outage.
	const longest = 512
	stretch := Stretch{First: math.MaxInt64, Lost: map[int64]bool{}}
	last := x.SnapshotFrom(math.Nextafter(to, math.Inf(1))) - 1
	for i, earlier := last, 0; i >= 0 && i > last-longest && earlier < 2; i-- {
		s := &x.Snapshots[i]
		stretch.First, stretch.Last = min(stretch.First, s.Frame), max(stretch.Last, s.Frame)
		if p := x.PacketOfFrame(s.Frame, s.Time); p != nil && p.Dir == decode.ServerToClient && p.Fate().Lost() {
			stretch.Lost[s.Frame] = true
		} else if s.Time < from {
			earlier++
		}
	}
	stretch.First = min(stretch.First, stretch.Last)
	return stretch
}
