package margin

import "time"

// path estimates the time from the capture point to the server and back, without
// the server's wait for its next tick. An ack bounds it from both sides: it is
// less than the age of the acked packet, and more than that packet's age at the
// snapshot before, which did not ack it.
type path struct {
	least, most time.Duration
	known       bool
}

const (
	// Jitter breaks the bounds now and then, so they give way only gradually.
	pathSmoothing = 4
	// A packet that passes within sendTime of a snapshot is too late for it even at the server.
	sendTime = 2 * time.Millisecond
)

func (p *path) add(s *Snapshot, previous time.Duration) {
	most := max(s.At.Time-s.AckedAt-s.AckDelay, 0)
	least := most
	if !s.HasAckDelay {
		least = max(previous, s.AckedAt) - s.AckedAt
	}
	if !p.known {
		*p = path{least: least, most: most, known: true}
	}
	p.least = max(p.least, min(least, p.most))
	p.most = min(p.most, max(most, p.least))
	if least > p.least {
		p.least += (least - p.least) / pathSmoothing
	}
	if most < p.most {
		p.most += (most - p.most) / pathSmoothing
	}
	// The path itself may have changed.
	if least > p.most {
		p.most += (least - p.most) / pathSmoothing
	}
	if most < p.least {
		p.least += (most - p.least) / pathSmoothing
	}
}

// delay is 0 for a server that acks whatever has passed the capture point, which is then at the server.
func (p *path) delay() time.Duration {
	if p.least < sendTime {
		return 0
	}
	return (p.least + p.most) / 2
}

// doubt is how far off delay may be.
func (p *path) doubt() time.Duration {
	if p.least < sendTime {
		return 0
	}
	return (p.most - p.least).Abs() / 2
}

// refines reports whether this is a closer estimate of the path that an earlier one was of.
func (p *path) refines(earlier *path) bool {
	return (p.delay() - earlier.delay()).Abs() <= earlier.doubt()
}
