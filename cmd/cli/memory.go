package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go lets garbage double the heap, which a thousand connections cannot afford.
// A small heap may instead grow in leaps, up to roomyHeap, and a large one only a little.
// BenchmarkCollector compares this with the default, which takes more memory,
// and with a low GOGC, which takes more time.
const (
	roomyHeap               = 160 << 20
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
	// The next collection frees this object, and so calls us again. It holds a pointer,
	// since small objects without one share their memory and may never be freed.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

func growthAfter(liveBytes uint64) (percent int) {
	liveBytes = max(liveBytes, 1<<20) // It is 0 before the first collection.
	untilRoomy := int(100*roomyHeap/liveBytes) - 100
	return min(max(untilRoomy, leastGrowth), mostGrowth)
}
