package dissect

// PrefetchJobs lets a benchmark turn the prefetch off.
var PrefetchJobs = &prefetchJobs
