package quake3

import "slices"

// inputMemory is how many distinct usercmds are remembered: two seconds at the
// usual frame rate, and eight times what one message can repeat.
const inputMemory = 256

// inputLog gives each usercmd the ordinal that completes its identity.
type inputLog struct {
	// loading holds tick 0 apart, since a client returns to it whenever it
	// loads the same map again, long after playing has forgotten it.
	loading, playing inputRing
}

type seenInput struct {
	epoch, tick, ordinal int32
	// serverID is that of the latest message to carry it.
	serverID int32
	values   usercmdValues
	readable bool
}

type inputRing struct {
	seen []seenInput
	// count is the number ever added.
	count int
	// No input so far comes after this tick of this epoch.
	epoch, tick int32
}

// identify returns the ordinal of a usercmd. An unreadable one brings its own.
func (l *inputLog) identify(in seenInput) int32 {
	if in.tick == 0 {
		return l.loading.identify(in)
	}
	return l.playing.identify(in)
}

// earliest returns the lowest tick from first to last that the client has sent, or nil.
func (l *inputLog) earliest(epoch int, first, last int32) (found *seenInput) {
	for age := range l.playing.seen {
		in := l.playing.at(age)
		inRange := int(in.epoch) == epoch && in.tick >= first && in.tick <= last
		if inRange && (found == nil || in.tick < found.tick) {
			found = in
		}
		if found != nil && found.tick == first {
			break
		}
	}
	return found
}

// detach gives a copied value storage of its own.
func (l *inputLog) detach() {
	l.loading.seen, l.playing.seen = slices.Clone(l.loading.seen), slices.Clone(l.playing.seen)
}

func (r *inputRing) at(age int) *seenInput { return &r.seen[uint(r.count-1-age)%inputMemory] }

func (r *inputRing) identify(in seenInput) int32 {
	if in.epoch > r.epoch || in.epoch == r.epoch && in.tick > r.tick {
		r.epoch, r.tick = in.epoch, in.tick
		return r.add(in)
	}
	for age := range r.seen {
		old := r.at(age)
		if old.tick != in.tick || old.epoch != in.epoch {
			continue
		}
		switch {
		case in.readable && old.readable && old.values == in.values, !in.readable && old.ordinal == in.ordinal:
			old.serverID = in.serverID
			return old.ordinal
		case in.readable && old.readable:
			in.ordinal = max(in.ordinal, old.ordinal+1)
		}
	}
	return r.add(in)
}

func (r *inputRing) add(in seenInput) int32 {
	if len(r.seen) < inputMemory {
		r.seen = append(r.seen, in)
	} else {
		r.seen[r.count%inputMemory] = in
	}
	r.count++
	return in.ordinal
}
