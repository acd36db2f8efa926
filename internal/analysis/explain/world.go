package explain

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

func isFull(s *record.Snapshot) bool { return s.Baseline == nil && !s.Filler }

// arrivals says what became of the server's packets during the finding.
func (t *telling) arrivals() {
	sent := during(t.packets[decode.ServerToClient], t.span())
	acked := where(sent, func(p *record.Packet) bool {
		return p.Fate == record.PacketDelivered || p.Fate == record.PacketUncaptured
	})
	lost := where(sent, func(p *record.Packet) bool { return p.Fate.Lost() })
	if len(acked) > 0 {
		t.remark(Observed, ends(sent), "The client acked %d of the server's %s of that time, and %d %s lost.",
			len(acked), words.Count(len(sent), "packet"), len(lost), words.Plural(len(lost), "was", "were"))
	}
}

// fix adds what usually fixes the trouble, as the last step.
func (t *telling) fix(text string) {
	at := t.finding.EndTime
	for _, step := range t.steps {
		at = max(at, step.Time)
	}
	t.add(Inferred, at, nil, "%s", text)
}

func (t *telling) baselineStuck() {
	f := t.finding
	if before := last(t.snapshots, func(s *record.Snapshot) bool { return s.Frame < f.Frame && s.BaselineTick != nil }); before != nil {
		t.remark(Observed, []int64{before.Frame}, "Just before, the baseline was %s old.", words.Count(before.Tick-*before.BaselineTick, "tick"))
	}
	t.arrivals()
	if fulls := where(during(t.snapshots, t.span()), isFull); len(fulls) > 0 {
		t.add(Observed, fulls[0].Time, ends(fulls), "The first full snapshot is that of tick %d, and the last that of tick %d.", fulls[0].Tick, fulls[len(fulls)-1].Tick)
	}
	if after := first(t.snapshots, func(s *record.Snapshot) bool { return s.Time > f.EndTime && s.BaselineTick != nil }); after != nil {
		t.add(Observed, after.Time, []int64{after.Frame}, "At tick %d the server builds on tick %d.", after.Tick, *after.BaselineTick)
	}
	switch {
	case len(f.Entities) > 0:
		t.fix("A client that rejects a snapshot still acks its packet, and the rejections begin with the entity that is listed twice. " +
			"The usual fix is to write each entity once, and to log why the client rejects a snapshot.")
	case f.Actual != nil:
		t.fix("Either the client acks packets whose snapshots it rejects, or the server does not act on the acks. " +
			"The usual fix is to log why the client rejects a snapshot, and to check where the server moves its baseline on.")
	default:
		t.fix("A client asks for a full snapshot when it lacks a delta's baseline, as when it acks a packet and then skips its snapshot. " +
			"The usual fix is to keep every acked snapshot as a baseline, or to build only on those that the client says it applied.")
	}
}

func (t *telling) stateMismatch() {
	f := t.finding
	if f.ServerTick != nil && t.other != nil {
		atStart := func(s *record.Snapshot) bool { return s.Tick == *f.ServerTick }
		if own, other := first(t.snapshots, atStart), first(t.other.snapshots, atStart); own != nil && other != nil {
			t.remark(Observed, []int64{own.Frame, other.Frame}, "It begins with the snapshots of tick %d, in frame %d here and in frame %d for connection %d.",
				own.Tick, own.Frame, other.Frame, other.Conn)
		}
	}
	t.arrivals()
	if full := first(t.snapshots, func(s *record.Snapshot) bool { return s.Time > f.EndTime && s.Time < f.EndTime+1 && isFull(s) }); full != nil {
		t.add(Observed, full.Time, []int64{full.Frame}, "The full snapshot of tick %d replaces this client's world.", full.Tick)
	}
	if f.Distance == nil {
		t.fix("A delta keeps whatever it does not mention, so an entity whose removal is never sent stays as a ghost. " +
			"The usual fix is to work out removals for each client, against the baseline that it has acked.")
		return
	}
	t.fix("An error in a delta carries over into every snapshot that builds on it. " +
		"The usual fix is to round a value before taking its difference, and to take that against the value that the client has rebuilt.")
}

func (t *telling) entityJitter() {
	t.remark(Observed, nil, "The flipping is in the state that the snapshots add up to, so it does not come from the network or the client's smoothing.")
	t.fix("It shows as trembling, and keeps the entity in the deltas. It usually comes from a resting value on the edge between two steps of its rounding. " +
		"The usual fix is to put resting bodies to sleep, or to send a change only once it exceeds a step.")
}

func (t *telling) checksumMismatch() {
	f := t.finding
	if f.Tick == nil {
		return
	}
	if f.Inferred {
		t.remark(Inferred, nil, "Going by the round trip, each peer had the other's input for tick %d when it sent its checksum.", *f.Tick)
	} else {
		t.remark(Observed, nil, "Each peer had acked the other's input for tick %d when it sent its checksum, so neither was predicting.", *f.Tick)
	}
	const leadUp = 10
	if inputs := t.inputsOf(ticks{f.Epoch, *f.Tick - leadUp, *f.Tick}); len(inputs) > 0 {
		t.remark(Observed, ends(inputs), "Up to that tick the client held %s.", heldOver(inputs))
	}
	t.fix("The same inputs gave different worlds, so the simulation is not deterministic. The usual causes are floating point that differs between builds or processors, " +
		"unseeded random numbers, unordered iteration, and state that a rollback does not restore. Dump both worlds at that tick and compare them field by field.")
}
