package smoothing

import "math"

const (
	// frameTime is the time between the instants that are compared. It shares
	// no beat with usual update rates, so every phase of an update is sampled.
	frameTime = 0.011
	// restTime is how long an entity still counts after it last moved.
	restTime = 1.0
	// A stop or a turn halves, within turnTime, the speed along the old heading.
	turnTime = 0.2
	// swingTime is how long after a stop or turn is drawn that overshoot is watched.
	swingTime = 0.4
)

// The methods, as indexes.
const (
	interpolation = iota
	extrapolation
)

// trackScore is how far the comparison of a track has come.
type trackScore struct {
	started, counted bool
	frame            int64
	// activeUntil is when the entity will have rested too long to count.
	activeUntil float64
	// A stop or turn is watched until swingEnd, and swing is its overshoot so far.
	swinging bool
	swingEnd float64
	swing    [2]float64
	wasDry   bool
}

// scorer compares what the client draws with what the server holds.
type scorer struct {
	timing  Timing
	options Options
	tally   Tally
}

func (s *scorer) lag() float64 { return s.timing.Lag(s.options.Delay) }

// frames calls draw for each instant of a track, up to a time, not yet drawn.
func (s *scorer) frames(k *track, until float64, draw func(k *track, now float64)) {
	if !k.score.started {
		k.score.started, k.score.activeUntil = true, math.Inf(-1)
		k.score.frame = int64(math.Ceil(k.path[0].at / frameTime))
	}
	for ; float64(k.score.frame)*frameTime < until; k.score.frame++ {
		now := float64(k.score.frame) * frameTime
		k.receive(now, s.timing)
		if s.options.covers(now) {
			draw(k, now)
		}
	}
	k.forget(until - s.lag() - longestReorder)
}

// advance compares an entity up to a time.
func (s *scorer) advance(k *track, until float64, usualSpeed float64) {
	s.frames(k, until, func(k *track, now float64) { s.compare(k, now, usualSpeed) })
}

func (s *scorer) compare(k *track, now, usualSpeed float64) {
	truth, velocity, known := k.truth(now, s.timing)
	held, drawable := k.interpolated(now, now-s.lag())
	if !known || !drawable {
		return
	}
	if velocity != (vector{}) {
		k.score.activeUntil = now + restTime
	}
	if now > k.score.activeUntil && held == truth {
		s.endSwing(k)
		return
	}
	if !k.score.counted {
		k.score.counted = true
		s.tally.paths++
	}
	drawn := [2]vector{interpolation: held, extrapolation: k.extrapolated(now)}
	s.tally.speedSquares += velocity.dot(velocity)
	for i, pos := range drawn {
		behind := truth.minus(pos)
		s.tally.methods[i].errors.add(behind.length())
		s.tally.methods[i].trailing += behind.dot(velocity)
	}
	s.watchSwing(k, now, velocity, usualSpeed, drawn)
}

// watchSwing measures how far each method leaves the true path at a stop or turn.
func (s *scorer) watchSwing(k *track, now float64, velocity vector, usualSpeed float64, drawn [2]vector) {
	if now > k.score.swingEnd {
		s.endSwing(k)
	}
	if !k.score.swinging {
		_, old, known := k.truth(now-turnTime, s.timing)
		if !known || old.length() <= usualSpeed/2 || velocity.dot(old) > old.dot(old)/2 {
			return
		}
		k.score.swinging, k.score.swingEnd = true, now+s.lag()+swingTime
	}
	first := max(0, firstAfter(k.path, now-s.lag()-turnTime)-1)
	path := k.path[first:min(firstAfter(k.path, now+s.timing.Interval)+1, len(k.path))]
	for i, pos := range drawn {
		// An entity held by a dry buffer is on its path, however far back.
		if i == extrapolation || !k.dry(now-s.lag()) {
			k.score.swing[i] = max(k.score.swing[i], distanceToPath(pos, path))
		}
	}
}

func (s *scorer) endSwing(k *track) {
	if !k.score.swinging {
		return
	}
	for i, swing := range k.score.swing {
		s.tally.methods[i].overshoots.add(swing)
	}
	k.score.swinging, k.score.swing = false, [2]float64{}
}

// watchBuffer counts the instants at which interpolation has nothing to move toward.
func (s *scorer) watchBuffer(k *track, now float64) {
	if !k.informed {
		return
	}
	dry := k.dry(now - s.lag())
	s.tally.frames++
	if dry {
		s.tally.dryFrames++
		if !k.score.wasDry {
			s.tally.drySpells++
		}
	}
	k.score.wasDry = dry
}
