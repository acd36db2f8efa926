package smoothing

// tracker sorts the entities of successive updates into tracks.
type tracker struct {
	timing Timing
	pace   Pace
	// open is in order of id, and spare is its storage of the update before.
	open, spare []followed
	// moving has the tracks of the open entities that have moved.
	moving []*track
	// still has the times of the updates. Most entities never move, so they get a
	// track from these only once they do, or end.
	still track
	// ended takes each track once it is complete.
	ended func(k *track, teleported bool)
}

// followed is an entity of the last update.
type followed struct {
	placed
	// track is nil while the entity has stood still ever since it appeared.
	track *track
	since float64
}

// add takes the next update in the server's order, and the one after it if there is one.
func (t *tracker) add(u, next *update, at float64) {
	arrival := t.timing.arrival(u, at)
	old, open := t.open, t.spare[:0]
	t.moving = t.moving[:0]
	for _, e := range u.entities {
		for len(old) > 0 && old[0].id < e.id {
			t.ended(t.trackOf(&old[0]), false)
			old = old[1:]
		}
		now := followed{placed: e, since: at}
		if len(old) > 0 && old[0].id == e.id {
			before := &old[0]
			old = old[1:]
			if before.track == nil && before.pos == e.pos {
				now.since = before.since
			} else {
				now.track = t.step(t.trackOf(before), point{pos: e.pos, at: at, arrival: arrival}, t.speedAfter(e, u, next))
			}
		}
		open = append(open, now)
	}
	for i := range old {
		t.ended(t.trackOf(&old[i]), false)
	}
	t.open, t.spare = open, t.open
	t.still.add(point{at: at, arrival: arrival})
}

// step adds a point to a track. It returns nil if the entity has teleported, which ends the track.
func (t *tracker) step(k *track, p point, speedAfter float64) *track {
	speed := k.last().velocityTo(&p).length()
	if t.pace.Teleports(k.speed, speed, speedAfter) {
		t.ended(k, true)
		return nil
	}
	k.speed = speed
	k.top = max(k.top, speed)
	k.add(p)
	if k.top > 0 {
		t.moving = append(t.moving, k)
	}
	return k
}

// trackOf returns an entity's track, and makes it if the entity has stood still.
func (t *tracker) trackOf(e *followed) *track {
	if e.track != nil {
		return e.track
	}
	standing := func(times []point) (points []point) {
		for _, p := range times {
			if p.at >= e.since {
				p.pos = e.pos
				points = append(points, p)
			}
		}
		return points
	}
	return &track{id: e.id, path: standing(t.still.path), sent: standing(t.still.sent)}
}

func (t *tracker) speedAfter(e placed, u, next *update) float64 {
	if next != nil {
		if pos, ok := next.find(e.id); ok {
			return pos.minus(e.pos).length() / t.timing.since(u, next)
		}
	}
	return 0
}

// finish ends every track. The times may then start anew.
func (t *tracker) finish() {
	t.add(&update{}, nil, 0)
	t.still = track{}
}
