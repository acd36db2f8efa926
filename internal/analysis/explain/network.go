package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/fates"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

func gone(p *record.Packet) bool { return p.Fate.Lost() || p.Fate == record.PacketMissing }

func (t *telling) packetLoss() {
	switch dir := t.finding.Dir; {
	case dir == nil:
	case *dir == decode.ClientToServer:
		t.inputsThroughLoss()
	default:
		t.snapshotsThroughLoss()
	}
}

// inputsThroughLoss says what became of the inputs made while packets were lost.
func (t *telling) inputsThroughLoss() {
	// An input whose own packet is absent first shows in the next captured one.
	within := t.span()
	if next := first(t.packets[decode.ClientToServer], func(p *record.Packet) bool { return p.Captured && p.Time >= within.To }); next != nil {
		within.To = next.Time
	}
	inputs := during(t.inputs, within)
	if len(inputs) == 0 {
		return
	}
	recovered := withFate(inputs, record.InputRecovered)
	inferred := slices.ContainsFunc(inputs, func(in *record.Input) bool { return in.Inferred })
	from, to := inputs[0], inputs[len(inputs)-1]
	// Ticks that are not in the capture may have been lost.
	whole := !t.traits.SparseTicks && to.Tick-from.Tick+1 == int64(len(inputs)) &&
		last(t.inputs, func(in *record.Input) bool { return in.Epoch == from.Epoch && in.Tick == from.Tick-1 }) != nil
	if whole && len(recovered) > 0 && len(withFate(inputs, record.InputLost))+len(withFate(inputs, record.InputUnknown)) == 0 {
		t.add(basisOf(inferred), recovered[0].Time, ends(recovered), "No input was lost: the histories of later packets made up for %s, and all of %s reached the server.",
			words.Count(len(recovered), "input"), tickRange(from.Tick, to.Tick))
		return
	}
	if len(recovered) > 0 {
		t.add(basisOf(inferred), recovered[0].Time, ends(recovered), "The histories of later packets made up for %s (%s).",
			words.Count(len(recovered), "input"), tickRange(recovered[0].Tick, recovered[len(recovered)-1].Tick))
	}
	if unknown := withFate(inputs, record.InputUnknown); len(unknown) > 0 {
		t.remark(Observed, ends(unknown), "For %d of the %s captured in that time, no ack says whether they reached the server.",
			len(unknown), words.Count(len(inputs), "input"))
	}
}

// snapshotsThroughLoss names the longest wait for a snapshot.
func (t *telling) snapshotsThroughLoss() {
	lost := map[int64]bool{}
	for _, p := range t.packets[decode.ServerToClient] {
		if p.Captured && p.Fate.Lost() {
			lost[p.Frame] = true
		}
	}
	var before, after, previous *record.Snapshot
	for _, next := range t.snapshots {
		if lost[next.Frame] {
			continue
		}
		if previous != nil && next.Time >= t.finding.Time && previous.Time <= t.finding.EndTime &&
			(before == nil || next.Time-previous.Time > after.Time-before.Time) {
			before, after = previous, next
		}
		previous = next
	}
	if before != nil {
		t.add(Inferred, before.Time, []int64{before.Frame, after.Frame},
			"The longest gap between snapshots that are in the capture and not lost is %s, from server tick %d to %d.",
			duration(after.Time-before.Time), before.Tick, after.Tick)
	}
}

func (t *telling) silence() {
	f := t.finding
	if f.Dir == nil {
		return
	}
	// Packets that were under way when the pause began do not count.
	quarter := (f.EndTime - f.Time) / 4
	other := where(during(t.packets[f.Dir.Reverse()], inspect.Between(f.Time+quarter, f.EndTime-quarter)), func(p *record.Packet) bool { return p.Captured })
	if len(other) == 0 {
		t.remark(Observed, nil, "In the middle of that pause nothing came from the %s either.", words.Receiver(*f.Dir))
		return
	}
	t.remark(Inferred, ends(other), "The %s went on sending, so the capture was running: the %s stood still, or its packets were held up or cut off.",
		words.Receiver(*f.Dir), words.Sender(*f.Dir))
}

func (t *telling) latencySpike() {
	f := t.finding
	within := inspect.Between(f.Time-1, f.EndTime)
	if f.Actual != nil {
		within.From = f.Time - min(*f.Actual/1000, margin)
	}
	t.oneWayDelays(within)
	packets := during(slices.Concat(t.packets[:]...), within)
	switch lost := where(packets, gone); {
	case len(lost) > 0:
		t.remark(Observed, ends(lost), "Of the %d packets of that time, in both directions, %d %s lost or missing.",
			len(packets), len(lost), words.Plural(len(lost), "was", "were"))
	case len(packets) > 0:
		t.remark(Observed, nil, "None of the %d packets of that time is known to be lost.", len(packets))
	}
}

func (t *telling) eventStalled() {
	f := t.finding
	event := first(t.events, func(e *record.Event) bool {
		return e.Frame == f.Frame && (e.AckDelay == nil || e.Time+*e.AckDelay/1000 >= f.Time+0.5)
	})
	switch {
	case event == nil:
	case event.AckDelay == nil:
		t.add(Observed, f.EndTime, event.Frames[max(0, len(event.Frames)-1):], "No ack for event %d is in the capture.", event.ID)
	default:
		t.add(Observed, event.Time+*event.AckDelay/1000, []int64{event.AckFrame}, "Event %d was acked in the end, %s after it was first sent.",
			event.ID, duration(*event.AckDelay/1000))
	}
}

func (t *telling) captureGap() {
	f := t.finding
	replays := during(t.replays, inspect.Between(f.Time, f.EndTime+1))
	if unverified := withStatus(replays, record.ReplayUnverified); len(unverified) > 0 {
		t.remark(Observed, ends(unverified), "Replay could not check %d of the %s of that time.", len(unverified), words.Count(len(replays), "tick"))
	}
	t.remark(Inferred, nil, "A larger capture buffer, or a narrower capture filter, usually closes such gaps.")
}

func (t *telling) baselineMissing() {
	f := t.finding
	if next := first(t.snapshots, func(s *record.Snapshot) bool { return s.Complete && s.Time >= f.EndTime }); next != nil {
		t.add(Observed, next.Time, []int64{next.Frame}, "The state is whole again from server tick %d on.", next.Tick)
	}
	t.remark(Inferred, nil, "This limits what the capture can show, and does not mean that the client lacked the baseline.")
}

func (t *telling) oversize() {
	f := t.finding
	if f.Dir == nil || f.Expected == nil {
		return
	}
	large := where(during(t.packets[*f.Dir], t.span()), func(p *record.Packet) bool { return float64(p.Size) > *f.Expected })
	if len(large) > 0 {
		t.remark(Observed, ends(large), "The fate of those packets on this path: %s.", fates.PacketsInProse(large))
	}
}

// network says how the packets of a span fared.
func (t *telling) network(within inspect.TimeRange) {
	var texts []string
	var frames []int64
	var roundTrips []float64
	for dir, all := range t.packets {
		packets := during(all, within)
		if len(packets) == 0 {
			continue
		}
		texts = append(texts, "the "+words.Sender(decode.Direction(dir))+" sent "+words.Count(len(packets), "packet")+" ("+fates.PacketsInProse(packets)+")")
		frames = append(frames, ends(packets)...)
		for _, p := range packets {
			if p.RTT != nil {
				roundTrips = append(roundTrips, *p.RTT)
			}
		}
	}
	from, to := words.Clock(max(within.From, 0)), words.Clock(within.To)
	if len(texts) == 0 {
		t.remark(Observed, nil, "From %s to %s the capture has no packet of this connection.", from, to)
		return
	}
	roundTrip := ""
	if len(roundTrips) > 0 && t.connection != nil && t.connection.RTT != nil {
		roundTrip = " The round trip was " + figures.RoundTripRange(t.connection.RTT, slices.Min(roundTrips), slices.Max(roundTrips)) + "."
	}
	t.remark(Observed, []int64{slices.Min(frames), slices.Max(frames)}, "From %s to %s %s.%s", from, to, words.List(texts), roundTrip)
	t.oneWayDelays(within)
}

// oneWayDelays says in which direction the time went, if there is a capture at the other end.
func (t *telling) oneWayDelays(within inspect.TimeRange) {
	if t.connection == nil {
		return
	}
	var texts []string
	var frames []int64
	for _, dir := range []decode.Direction{decode.ClientToServer, decode.ServerToClient} {
		path := t.connection.Traffic(dir).Path
		timed := where(during(t.packets[dir], within), func(p *record.Packet) bool { return p.Delay != nil })
		if path == nil || path.Delay == nil || len(timed) == 0 {
			continue
		}
		slowest := slices.MaxFunc(timed, func(a, b *record.Packet) int { return cmp.Compare(*a.Delay, *b.Delay) })
		texts = append(texts, fmt.Sprintf("%.0f ms to the %s", *slowest.Delay-path.Delay.Min, words.Receiver(dir)))
		frames = append(frames, slowest.Frame)
	}
	if len(texts) > 0 {
		t.remark(Observed, frames, "By the captures at both ends, packets took longer than at best by up to %s.", words.List(texts))
	}
}
