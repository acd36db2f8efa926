package smoothing

import (
	"math"
	"sort"
)

const (
	// snapTravel is how many seconds of travel an extrapolated entity may be off
	// before the client snaps it back. Without a limit, steering would swing
	// ever wider once updates keep coming over an interval late.
	snapTravel = 2.0
	// knownGap is the most update intervals across which the server's position
	// is taken to follow a straight line.
	knownGap = 3.5
	// maxPoints bounds a track against snapshots that crowd into an instant.
	maxPoints = 4096
	// instant absorbs rounding when times are compared.
	instant = 1e-6
)

// track is one entity's unbroken movement: it ends when the entity leaves the
// snapshots or teleports. Its methods are called with times that never fall.
type track struct {
	id int64
	// path is what the server held, and sent the part of it that reaches the
	// client. Both are in the server's order.
	path, sent []point
	// Both slide along their storage.
	pathStorage, sentStorage []point
	// speed is that of the last step, and top the highest so far.
	speed, top float64

	// newest is the latest state that the client has, if informed is set.
	newest   point
	informed bool
	// Extrapolation drew the entity at from when newest arrived, and moves it by heading.
	from, heading vector

	score trackScore
}

func (k *track) add(p point) {
	k.path = append(withRoom(k.path, &k.pathStorage), p)
	if !math.IsInf(p.arrival, 1) {
		k.sent = append(withRoom(k.sent, &k.sentStorage), p)
	}
}

// withRoom moves points that have reached the end of their storage back to its start.
func withRoom(points []point, storage *[]point) []point {
	const leastRoom = 8
	points = points[max(0, len(points)-maxPoints):]
	if len(points) < cap(points) {
		return points
	}
	if wanted := len(points) + len(points)/2 + leastRoom; cap(*storage) < wanted {
		*storage = make([]point, 2*wanted)
	}
	return append((*storage)[:0], points...)
}

func (k *track) last() *point { return &k.path[len(k.path)-1] }

// forget drops the points that are not needed from a time on.
func (k *track) forget(before float64) {
	k.path = pointsFrom(k.path, before)
	k.sent = pointsFrom(k.sent, before)
}

// pointsFrom returns the points from the last one that is not after a time.
func pointsFrom(points []point, at float64) []point {
	for len(points) > 1 && points[1].at <= at {
		points = points[1:]
	}
	return points
}

// firstAfter returns the index of the first point after a time. That is nearly
// always one of the last few, so those are tried in turn.
func firstAfter(points []point, at float64) int {
	const few = 8
	end := len(points)
	for range few {
		if end == 0 || points[end-1].at <= at {
			return end
		}
		end--
	}
	return sort.Search(end, func(i int) bool { return points[i].at > at })
}

// receive lets the client act on what has arrived by now, in order of arrival.
// A state that a newer one has overtaken changes nothing.
func (k *track) receive(now float64, timing Timing) {
	for {
		waiting := k.sent
		if k.informed {
			waiting = waiting[firstAfter(waiting, k.newest.at):]
		}
		next := -1
		for i := 0; i < len(waiting) && waiting[i].at <= now; i++ {
			if waiting[i].arrival <= now && (next < 0 || waiting[i].arrival <= waiting[next].arrival) {
				next = i
			}
		}
		if next < 0 {
			return
		}
		k.steer(waiting[next], timing)
	}
}

// steer aims to reach p's projected position when the next update is due.
func (k *track) steer(p point, timing Timing) {
	if !k.informed {
		k.newest, k.from, k.informed = p, p.pos, true
		return
	}
	target := p.pos.plus(k.newest.velocityTo(&p).times(timing.Projection()))
	k.from = k.extrapolated(p.arrival)
	if target.minus(k.from).length() > snapTravel*k.top {
		k.from = p.pos
	}
	k.newest, k.heading = p, target.minus(k.from).times(1/timing.Interval)
}

func (k *track) extrapolated(now float64) vector {
	return k.from.plus(k.heading.times(now - k.newest.arrival))
}

// dry reports whether the client has no state as late as the one to be shown.
func (k *track) dry(shown float64) bool { return k.newest.at < shown-instant }

// interpolated returns the position at the server time shown, from the states
// that have arrived by now. With a dry buffer it holds the newest.
func (k *track) interpolated(now, shown float64) (pos vector, ok bool) {
	if !k.informed || k.newest.at <= shown {
		return k.newest.pos, k.informed
	}
	after := firstAfter(k.sent, shown)
	before := after - 1
	for before >= 0 && k.sent[before].arrival > now {
		before--
	}
	for after < len(k.sent) && k.sent[after].arrival > now {
		after++
	}
	if before < 0 || after == len(k.sent) {
		return vector{}, false
	}
	return k.sent[before].between(&k.sent[after], shown), true
}

// truth returns the server's position and velocity, where snapshots show them.
func (k *track) truth(at float64, timing Timing) (pos, velocity vector, ok bool) {
	after := firstAfter(k.path, at)
	if after == 0 || after == len(k.path) {
		return vector{}, vector{}, false
	}
	from, to := &k.path[after-1], &k.path[after]
	if to.at-from.at > knownGap*timing.Interval {
		return vector{}, vector{}, false
	}
	velocity = from.velocityTo(to)
	return from.pos.plus(velocity.times(at - from.at)), velocity, true
}
