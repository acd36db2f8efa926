package record

// A rate needs this many packets, over this many seconds. Fewer are a handshake
// or a burst, whose spacing says nothing of what the sender keeps up.
const (
	leastRatePackets = 10
	leastRateSeconds = 0.1
)

// GivesRate reports whether one direction's packets, with so many seconds from the
// first to the last, are enough to state packets or kilobits a second.
func GivesRate(packets int64, seconds float64) bool {
	return packets >= leastRatePackets && seconds >= leastRateSeconds
}
