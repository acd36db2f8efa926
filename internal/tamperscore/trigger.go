package tamperscore

// Trigger measures the time between a client's shots, for the fire rate check.
type Trigger struct {
	lastShot, lastAffected int64
	hasShot                bool
}

// Affected notes a claim before which an event may have changed the player. A
// respawn reloads, so the time since the last shot then says nothing.
func (t *Trigger) Affected(tick int64) { t.lastAffected = tick }

// Pull notes a shot. It appends the ticks since the last one, unless an event in
// between may have reloaded the weapon.
func (t *Trigger) Pull(gaps []int64, tick int64) []int64 {
	if t.hasShot && t.lastAffected <= t.lastShot {
		gaps = append(gaps, max(tick-t.lastShot, 0))
	}
	t.lastShot = max(t.lastShot, tick)
	t.hasShot = true
	return gaps
}
