package wire

import "github.com/tickscope/tickscope/internal/game/sim"

// ViewMode is how a client shows other players.
type ViewMode int64

// The view modes.
const (
	ViewNewest ViewMode = iota // where the newest snapshot has them
	ViewInterpolated
	ViewExtrapolated
)

// String returns "" for a mode that has no name.
func (m ViewMode) String() string {
	switch m {
	case ViewNewest:
		return "newest"
	case ViewInterpolated:
		return "interpolate"
	case ViewExtrapolated:
		return "extrapolate"
	}
	return ""
}

// ViewTime is a moment on the server's clock, in parts of a tick.
type ViewTime int64

// ViewTick is one tick as a [ViewTime].
const ViewTick ViewTime = 256

func viewTime(tick, fraction int64) ViewTime { return ViewTime(tick)*ViewTick + ViewTime(fraction) }

func (t ViewTime) split() []int64 { return []int64{int64(t / ViewTick), int64(t % ViewTick)} }

// Ticks returns the time in ticks.
func (t ViewTime) Ticks() float64 { return float64(t) / float64(ViewTick) }

// Shot is a shoot event: what the shooter saw, and what it claims.
type Shot struct {
	// Shooter and Tick, the input tick that fired, identify the shot.
	Shooter, Tick int64
	View          ViewTime
	Mode          ViewMode
	// Target is whom the shot hit on the shooter's screen, or 0, and Seen that
	// player as drawn there.
	Target int64
	Seen   sim.Body
	Eye    sim.Vec
	Yaw    uint32
	Pitch  int32
}

func eventOf(kind EventKind, groups ...[]int64) Event {
	event := Event{Kind: kind}
	values := event.Values[:0]
	for _, group := range groups {
		values = append(values, group...)
	}
	return event
}

// Event returns the shot as an event.
func (s *Shot) Event() Event {
	return eventOf(EventShoot, []int64{s.Shooter, s.Tick}, s.View.split(), []int64{int64(s.Mode), s.Target},
		s.Eye[:], []int64{int64(s.Yaw), int64(s.Pitch)}, s.Seen.Pos[:], []int64{int64(s.Seen.Template)})
}

// Shot undoes [Shot.Event].
func (e *Event) Shot() Shot {
	v := &e.Values
	return Shot{
		Shooter: v[0], Tick: v[1], View: viewTime(v[2], v[3]), Mode: ViewMode(v[4]), Target: v[5],
		Eye: sim.Vec(v[6:9]), Yaw: uint32(v[9]), Pitch: int32(v[10]),
		Seen: sim.Body{Pos: sim.Vec(v[11:14]), Template: uint32(v[14])},
	}
}

// Test is what the server tested a shot against.
type Test struct {
	// ServerTick is the newest server tick when the shot was judged.
	ServerTick int64
	// Pos is where the target stood at View, the moment that was tested, and
	// Now where it stood at ServerTick. Both are zero if there is no target.
	View     ViewTime
	Pos, Now sim.Vec
}

// Hit is a hit event: the server's verdict that a shot landed.
type Hit struct {
	Victim, Shooter, Shot int64
	Test
	Damage int64
	Push   sim.Vec
}

// Event returns the hit as an event.
func (h *Hit) Event() Event {
	return eventOf(EventHit, []int64{h.Victim, h.Shooter, h.Shot, h.ServerTick}, h.View.split(), []int64{h.Damage}, h.Pos[:], h.Push[:], h.Now[:])
}

// Hit undoes [Hit.Event].
func (e *Event) Hit() Hit {
	v := &e.Values
	return Hit{
		Victim: v[0], Shooter: v[1], Shot: v[2], Damage: v[6], Push: sim.Vec(v[10:13]),
		Test: Test{ServerTick: v[3], View: viewTime(v[4], v[5]), Pos: sim.Vec(v[7:10]), Now: sim.Vec(v[13:16])},
	}
}

// MissReason says why a shot did not land.
type MissReason int64

// The reasons for a miss.
const (
	MissAim     MissReason = iota // it met nobody
	MissGone                      // its target had died or left
	MissRefused                   // it was not tested
)

// Miss is a miss event: the server's verdict that a shot did not land.
type Miss struct {
	Shooter, Shot, Target int64
	Reason                MissReason
	Test
}

// Event returns the miss as an event.
func (m *Miss) Event() Event {
	return eventOf(EventMiss, []int64{m.Shooter, m.Shot, m.Target, int64(m.Reason), m.ServerTick}, m.View.split(), m.Pos[:], m.Now[:])
}

// Miss undoes [Miss.Event].
func (e *Event) Miss() Miss {
	v := &e.Values
	return Miss{
		Shooter: v[0], Shot: v[1], Target: v[2], Reason: MissReason(v[3]),
		Test: Test{ServerTick: v[4], View: viewTime(v[5], v[6]), Pos: sim.Vec(v[7:10]), Now: sim.Vec(v[10:13])},
	}
}

// InMetres returns a position in the message model's unit.
func InMetres(v sim.Vec) [3]float64 {
	return [3]float64{float64(v[sim.X]) / sim.Metre, float64(v[sim.Y]) / sim.Metre, float64(v[sim.Z]) / sim.Metre}
}
