package timeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
)

// StartOfPlay returns the time of the first tick, or later that of the first
// snapshot to follow the inputs. The index must have a tick.
func (x *Index) StartOfPlay() float64 {
	start := x.Ticks[0].Time
	if i := slices.IndexFunc(x.Snapshots, func(s Snapshot) bool { return s.HasLastInput && !s.Filler }); i >= 0 {
		return max(start, x.Snapshots[i].Time)
	}
	return start
}

// Newest returns the time of the newest settled input, unless inputs have
// stopped while packets go on. start is when the connection began.
func (x *Index) Newest(start float64) float64 {
	const secondsToSettle = 3
	end := max(x.Extent().Max, start)
	if t := x.NewestInput(); t != nil && t.Time > end-secondsToSettle {
		return t.Time
	}
	return end
}

// SnapshotFor returns the snapshot that goes with a moment, or nil: the one in
// the frame, the one that applies the moment's input, or else the newest by then.
func (x *Index) SnapshotFor(time float64, frame int64) *Snapshot {
	newest := x.SnapshotAt(time)
	if newest != nil && newest.Frame == frame {
		return newest
	}
	t := x.TickAt(x.ColumnAt(time))
	onTime := t != nil && t.Captured() && t.Fate() != record.InputLost && t.Fate() != record.InputRecovered
	if onTime {
		if applying := x.Applying(t); applying != nil {
			return applying
		}
	}
	if newest == nil && len(x.Snapshots) > 0 {
		return &x.Snapshots[0]
	}
	return newest
}

// ReplayAt returns what replay says of a column's tick, or nil.
func (x *Index) ReplayAt(column int) *Replay {
	if t := x.TickAt(column); t != nil {
		return t.Replay
	}
	return nil
}

// ShotIn returns the first tick whose shot is in one of the frames, or nil.
func (x *Index) ShotIn(frames []int64) *Tick {
	for i := range x.Ticks {
		if t := &x.Ticks[i]; t.Shot != nil && slices.Contains(frames, t.Shot.Frame) {
			return t
		}
	}
	return nil
}

// FramePlace is the connection and the time of a frame.
type FramePlace struct {
	Conn int
	Time float64
}

// FindFrame looks for a frame among the datagrams of some connections.
func FindFrame(ctx context.Context, capture *inspect.Capture, connections []*record.Connection, frame int64) (FramePlace, error) {
	var datagram decode.Datagram
	for _, c := range connections {
		if ctx.Err() != nil {
			return FramePlace{}, ctx.Err()
		}
		if frame < c.Frame || frame > c.LastFrame {
			continue
		}
		err := capture.Cursor(c.Conn, frame).Next(&datagram)
		if err == nil && datagram.Frame == frame {
			return FramePlace{c.Conn, record.Seconds(datagram.Elapsed)}, nil
		}
	}
	return FramePlace{}, fmt.Errorf("no UDP datagram at hand ends in frame %d", frame)
}
