// Package vnet is a seeded model of a bad network, and a virtual clock to run it on.
package vnet

import (
	"math/rand/v2"
	"time"
)

// Conditions describe one direction of one client's path.
type Conditions struct {
	// Loss is the share of packets lost, in bursts of mean length Burst.
	Loss  float64
	Burst int
	// Each packet takes Latency, and up to Jitter more.
	Latency, Jitter time.Duration
	// Duplicate and Reorder are the shares of packets that arrive twice, and
	// that are held back so that later ones overtake them.
	Duplicate, Reorder float64
	// Spacing is the usual time between packets, which sets how long that is.
	Spacing time.Duration
	Outages []Span
	// Packets sent during Detour take DetourDelay longer.
	Detour      Span
	DetourDelay time.Duration
}

// Span is a stretch of time that includes its start but not its end.
type Span struct {
	Start, End time.Duration
}

// Contains reports whether a time lies in the span.
func (s Span) Contains(t time.Duration) bool { return t >= s.Start && t < s.End }

// Path decides what becomes of the packets sent along it.
type Path struct {
	conditions Conditions
	random     *rand.Rand
	// burstLeft counts the packets still to lose, and justLost marks a burst's end.
	burstLeft int
	justLost  bool
	// lastArrival keeps jitter alone from reordering packets.
	lastArrival time.Duration
}

// NewPath returns a path.
func NewPath(conditions Conditions, random *rand.Rand) *Path {
	conditions.Burst = max(conditions.Burst, 1)
	return &Path{conditions: conditions, random: random}
}

// Send appends the times, in whole microseconds, at which copies of a packet
// sent now arrive: none, one or two.
func (p *Path) Send(arrivals []time.Duration, now time.Duration) []time.Duration {
	c := &p.conditions
	if p.lose() {
		return arrivals
	}
	for _, outage := range c.Outages {
		if outage.Contains(now) {
			return arrivals
		}
	}
	latency := c.Latency
	if c.Detour.Contains(now) {
		latency += c.DetourDelay
	}
	arrival := max(now+latency.Truncate(time.Microsecond)+p.upTo(c.Jitter), p.lastArrival)
	if p.chance(c.Reorder) {
		arrival += c.Spacing.Truncate(time.Microsecond) + p.upTo(c.Spacing*3/2)
	} else {
		p.lastArrival = arrival
	}
	arrivals = append(arrivals, arrival)
	if p.chance(c.Duplicate) {
		arrivals = append(arrivals, arrival+p.upTo(c.Spacing))
	}
	return arrivals
}

// lose draws bursts of 1 to 2*Burst-1 packets. A packet gets through between
// two of them, which caps a burst's length, unless the loss is too high for that.
func (p *Path) lose() bool {
	c := &p.conditions
	if p.burstLeft == 0 && c.Loss > 0 {
		// The conversion forbids a fused multiply-add, which only some processors have.
		kept := float64(float64(c.Burst) * (1 - c.Loss))
		var start bool
		if c.Loss < kept {
			start = !p.justLost && p.chance(c.Loss/kept)
		} else {
			start = p.chance(c.Loss / (c.Loss + kept))
		}
		if start {
			p.burstLeft = 1 + p.random.IntN(2*c.Burst-1)
		}
	}
	if p.justLost = p.burstLeft > 0; p.justLost {
		p.burstLeft--
	}
	return p.justLost
}

func (p *Path) chance(share float64) bool { return share > 0 && p.random.Float64() < share }

func (p *Path) upTo(limit time.Duration) time.Duration {
	return time.Duration(p.random.Int64N(limit.Microseconds()+1)) * time.Microsecond
}
