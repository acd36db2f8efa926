package timeline

import (
	"slices"
	"unique"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// Fates are stored as places in these lists, which run from good to bad so that
// the worst of several is the largest.
var (
	inputFates = []record.InputFate{
		"", record.InputDelivered, record.InputArrived, record.InputUnknown, record.InputRecovered, record.InputLost,
	}
	packetFates = []record.PacketFate{
		"", record.PacketDelivered, record.PacketUnknown, record.PacketUncaptured,
		record.PacketMissing, record.PacketLostBefore, record.PacketLostAfter,
	}
	replayStatuses = []record.ReplayStatus{"", record.ReplayVerified, record.ReplayUnverified, record.ReplayDesync}
	shotOutcomes   = []record.ShotOutcome{
		"", record.ShotMiss, record.ShotHit, record.ShotUnknown, record.ShotTargetGone, record.ShotRefused, record.ShotDenied,
	}
)

func placeIn[T comparable](list []T, value T) uint8 { return uint8(max(0, slices.Index(list, value))) }

// Tick is one input tick that the capture carries or that replay stepped.
type Tick struct {
	Tick int64
	// Column is its place on the axis, and Time when it would have passed the
	// capture point if every tick had a packet of its own.
	Column int
	Time   float64
	// Frame is the first frame that carries it, or 0, and LastFrame the last.
	Frame, LastFrame int64
	Replay           *Replay
	// Shot is the one that the tick fired, if any.
	Shot *record.Shot

	seen   float64
	values int
	Epoch  int32
	// Margin is the time from its arrival to its tick in milliseconds, as Timing says.
	Margin float32
	Timing Timing
	// Ordinal tells apart inputs that share a tick.
	Ordinal, Sends                    uint16
	fate                              uint8
	Inferred, Late, Conflict, Matched bool
}

// Timing says what kind of figure an input has; see [record.Input].
type Timing uint8

// The kinds of timing.
const (
	Untimed Timing = iota
	TimedWait
	TimedMargin
)

// Captured reports whether there is an input record for the tick.
func (t *Tick) Captured() bool { return t.fate != 0 }

// Fate returns the input's fate, or "" if it is not in the capture.
func (t *Tick) Fate() record.InputFate { return inputFates[t.fate] }

func (t *Tick) id() decode.InputID {
	return decode.InputID{Epoch: int(t.Epoch), Tick: t.Tick, Ordinal: int(t.Ordinal)}
}

// Replay is what a [record.Replay] says of a tick.
type Replay struct {
	Client, Server, Replayed *record.Position
	Tamper                   *record.Tamper
	Reason                   string
	Correction               float64
	Substituted, Explained   bool
	status                   uint8
}

// Status returns replay's verdict.
func (r *Replay) Status() record.ReplayStatus { return replayStatuses[r.status] }

func newReplay(rec *record.Replay) *Replay {
	r := &Replay{
		Client: rec.ClientPos, Server: rec.ServerPos, Replayed: rec.ReplayPos, Reason: rec.Reason, Tamper: rec.Tamper,
		Substituted: rec.Substituted, Explained: rec.Explained, status: placeIn(replayStatuses, rec.Status),
	}
	if rec.Correction != nil {
		r.Correction = *rec.Correction
	}
	// Mostly the three agree, and then one copy serves.
	for _, other := range []**record.Position{&r.Client, &r.Replayed} {
		if r.Server != nil && *other != nil && **other == *r.Server {
			*other = r.Server
		}
	}
	return r
}

// Packet is a game packet, or a datagram of an unrecognised flow.
type Packet struct {
	// Time is when it passed the capture point, or was due to.
	Time float64
	// Frame carries the packet, or else revealed its absence.
	Frame, AckFrame int64
	Seq, Ack        uint64
	// FirstTick and Tick are the oldest and the newest input that it carries.
	FirstTick, Tick int64
	kind            unique.Handle[string]
	Size            int32
	// OtherFrame is the packet's in the capture at the other end, or 0.
	OtherFrame int64
	// RTT and Delay are in milliseconds. Delay goes with OtherFrame.
	RTT, Delay                             float32
	Dir                                    decode.Direction
	fate                                   uint8
	Captured, Reordered, Inferred, Matched bool
	HasSeq, HasAck, HasTicks, HasRTT       bool
}

// Kind returns the protocol's name for the packet.
func (p *Packet) Kind() string { return p.kind.Value() }

// Fate returns the packet's fate, or "" in an unrecognised flow.
func (p *Packet) Fate() record.PacketFate { return packetFates[p.fate] }

// FateRank is the higher, the worse the packet's fate.
func (p *Packet) FateRank() int { return int(p.fate) }

func newPacket(rec *record.Packet) Packet {
	p := Packet{
		Time: rec.Time, Frame: rec.Frame, AckFrame: rec.AckFrame, kind: unique.Make(rec.Kind), Size: int32(rec.Size),
		Dir: rec.Dir, fate: placeIn(packetFates, rec.Fate), Captured: rec.Captured, Reordered: rec.Reordered, Inferred: rec.Inferred,
	}
	if rec.Due != nil {
		p.Time = *rec.Due
	}
	p.Seq, p.HasSeq = valueOf(rec.Seq)
	p.Ack, p.HasAck = valueOf(rec.Ack)
	p.FirstTick, _ = valueOf(rec.FirstTick)
	p.Tick, p.HasTicks = valueOf(rec.Tick)
	if rec.RTT != nil {
		p.RTT, p.HasRTT = float32(*rec.RTT), true
	}
	p.setSighting(rec.Sighting)
	return p
}

func (p *Packet) setSighting(s record.Sighting) {
	if s.Delay != nil {
		p.OtherFrame, p.Delay = s.OtherFrame, float32(*s.Delay)
	}
}

// Snapshot is a snapshot without its entities.
type Snapshot struct {
	Time                          float64
	Frame                         int64
	Tick, BaselineTick, LastInput int64
	// Pos is that of the client's own player.
	Pos                                       *record.Position
	Epoch, Entities                           int32
	HasBaselineTick, HasLastInput             bool
	Delta, Complete, Partial, Filler, Matched bool
}

func newSnapshot(rec *record.Snapshot) Snapshot {
	s := Snapshot{
		Time: rec.Time, Frame: rec.Frame, Tick: rec.Tick, Epoch: int32(rec.Epoch), Entities: int32(len(rec.Entities)),
		Delta: rec.Baseline != nil, Complete: rec.Complete, Partial: rec.Partial, Filler: rec.Filler,
	}
	s.BaselineTick, s.HasBaselineTick = valueOf(rec.BaselineTick)
	s.LastInput, s.HasLastInput = valueOf(rec.LastInput)
	if rec.Player != nil && !rec.Filler {
		s.Pos = rec.Player.Pos
	}
	return s
}

// lengthUnit returns the unit of a snapshot's positions, or "".
func lengthUnit(rec *record.Snapshot) string {
	var fields decode.Fields
	if rec.Player != nil && rec.Player.Pos != nil {
		fields = rec.Player.Fields
	} else if i := slices.IndexFunc(rec.Entities, func(e record.Entity) bool { return e.Pos != nil }); i >= 0 {
		fields = rec.Entities[i].Fields
	}
	if fields.IsZero() {
		return ""
	}
	if x := fields.Layout.WithRole(decode.RoleX); x >= 0 {
		return fields.Layout.Fields[x].Unit
	}
	return ""
}

// Event is a reliable event.
type Event struct {
	*record.Event
	Matched bool
}

// AckTime returns when the event was acked, or when it was sent if it never was.
func (e Event) AckTime() float64 {
	delay, _ := valueOf(e.AckDelay)
	return e.Time + delay/1000
}

func valueOf[T any](pointer *T) (value T, ok bool) {
	if pointer == nil {
		return value, false
	}
	return *pointer, true
}
