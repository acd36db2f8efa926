package main

import (
	"os"
	"runtime/debug"
)

// gcPercent is below Go's 100, which would double the memory of a thousand
// connections. The analysis makes so little garbage that this costs little time.
const gcPercent = 30

func limitGarbage() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}
