package dissect

// Prefetches lets a benchmark turn the prefetch off.
var Prefetches = &prefetches
