package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go lets garbage double the heap, which a thousand connections cannot afford.
// A small heap may instead grow in leaps, up to roomyHeap, and a large one only a little.
const (
	roomyHeap               = 192 << 20
	leastGrowth, mostGrowth = 20, 300 // percent
)

// paceCollector sets the collector's next goal after each of its runs, unless the user has set GOGC.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(growthAfter(live[0].Value.Uint64()))
	// The next run finds this unused. An object without pointers might share its memory, and stay.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

func growthAfter(liveBytes uint64) (percent int) {
	return min(max(int(100*roomyHeap/max(liveBytes, 1<<20))-100, leastGrowth), mostGrowth)
}
