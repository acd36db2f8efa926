package explain

import (
	"cmp"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/fates"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	blackHoleAdvice = "A tunnel or a VPN on the way usually does this, and a resend of the same size cannot help. " +
		"Split messages into payloads of a size that is seen to arrive, or probe the path and fall back to a smaller size."
	burstAdvice = "What a path cannot carry waits in a queue, and is dropped when that is full. Give each connection a budget of bytes " +
		"for each tick, send bulk data only with what the game leaves of it, and limit the events that a client may raise."
	eventLostAdvice = "Some loss is normal, so a reliable event must be kept until a packet that carried it is acked. " +
		"Look for where the sender forgets it: on sending, or on an ack that is another packet's."
	headOfLineAdvice = "Resend after little more than a round trip, or as soon as the acks show the loss, " +
		"and give bulk data and events that need no order a channel of their own."
	resendStormAdvice = "Wait for the measured round trip and its jitter before a resend. " +
		"If every packet is meant to repeat the events that are not yet acked, write repeats_events: true in the description."
	ackStuckAdvice = "A receiver that compares sequences with a plain > takes every packet after a wrap for an old one; " +
		"compare their difference, as a signed number of the same width. Away from a wrap, look for a check that refuses the packets, or a firewall."
)

// eventsSent returns the events that were first sent in the finding's direction and time.
func (t *telling) eventsSent() []*record.Event {
	f := t.finding
	return where(during(t.events, t.span()), func(e *record.Event) bool { return f.Dir != nil && e.Dir == *f.Dir })
}

func (t *telling) packetsSent() []*record.Packet {
	if t.finding.Dir == nil {
		return nil
	}
	return during(t.packets[*t.finding.Dir], t.span())
}

func (t *telling) blackHole() {
	f := t.finding
	if f.Actual == nil {
		return
	}
	isLarge := func(p *record.Packet) bool { return float64(p.Size) >= *f.Actual }
	large := map[int64]bool{}
	for _, p := range where(t.packetsSent(), isLarge) {
		large[p.Frame] = true
	}
	if carried := where(t.eventsSent(), func(e *record.Event) bool { return large[e.Frame] }); len(carried) > 0 {
		t.remark(Observed, ends(carried), "The large packets carried the %s %s.", words.Plural(len(carried), "event", "events"), eventNames(carried))
	}
	if small := where(t.packetsSent(), func(p *record.Packet) bool { return p.Captured && !isLarge(p) }); len(small) > 0 {
		t.remark(Observed, ends(small), "The fate of the smaller packets of that time: %s.", fates.PacketsInProse(small))
	}
}

func (t *telling) trafficBurst() {
	events := t.eventsSent()
	resends := 0
	for _, e := range events {
		resends += e.Sends - 1
	}
	if resends > 0 && 2*resends >= len(events) {
		t.remark(Observed, ends(events), "Resends added to it: its %s were sent %d more times.", words.Count(len(events), "event"), resends)
	}
	if packets := t.packetsSent(); len(packets) > 0 {
		t.remark(Observed, ends(packets), "The fate of its %s: %s.", words.Count(len(packets), "packet"), fates.PacketsInProse(packets))
	}
}

func (t *telling) eventLost() {
	events := t.eventsSent()
	lost := where(events, func(e *record.Event) bool { return e.Fate == record.EventLost })
	if len(lost) == 0 {
		return
	}
	t.remark(Observed, ends(lost), "The acks say that no packet which carried them arrived. They are %s.", eventNames(lost))
	if !slices.ContainsFunc(events, func(e *record.Event) bool { return e.Sends > 1 }) {
		t.remark(Observed, nil, "None of the %s of that time was sent twice.", words.Count(len(events), "event"))
	}
}

func (t *telling) headOfLine() {
	blocked := where(t.eventsSent(), func(e *record.Event) bool { return e.Blocked != nil && e.BlockedBy != nil })
	if len(blocked) == 0 {
		return
	}
	worst := slices.MaxFunc(blocked, func(a, b *record.Event) int { return cmp.Compare(*a.Blocked, *b.Blocked) })
	isHead := func(e *record.Event) bool {
		return e.Dir == worst.Dir && e.Channel == worst.Channel && e.ID == *worst.BlockedBy
	}
	if head := first(t.events, isHead); head != nil {
		behind := where(blocked, func(e *record.Event) bool { return e.Channel == worst.Channel && *e.BlockedBy == head.ID })
		t.remark(basisOf(worst.Inferred), head.Frames, "The longest wait was for event %d (%q), which was sent %s and held up %s.",
			head.ID, head.Name, words.Count(head.Sends, "time"), eventNames(behind))
	}
}

func (t *telling) resendStorm() {
	if packets := t.packetsSent(); len(packets) > 0 {
		t.remark(Observed, ends(packets), "The fate of the %s of that time: %s.", words.Count(len(packets), "packet"), fates.PacketsInProse(packets))
	}
}

func (t *telling) ackStuck() {
	f := t.finding
	ignored := first(t.packetsSent(), func(p *record.Packet) bool { return p.Captured && p.Seq != nil })
	if ignored == nil || f.Actual == nil {
		return
	}
	answers := where(during(t.packets[f.Dir.Reverse()], t.span()), func(p *record.Packet) bool { return p.Ack != nil && float64(*p.Ack) == *f.Actual })
	t.remark(Observed, append(ends(answers), ignored.Frame), "The first packet that it did not ack has the sequence %d. The %s kept running, and sent the old ack %s.",
		*ignored.Seq, words.Receiver(*f.Dir), words.Count(len(answers), "time"))
	later := during(t.packets[f.Dir.Reverse()], inspect.Between(f.EndTime, f.EndTime+margin))
	if moved := first(later, func(p *record.Packet) bool { return p.Ack != nil && float64(*p.Ack) != *f.Actual }); moved != nil {
		t.add(Observed, moved.Time, []int64{moved.Frame}, "The ack moved on to %d.", *moved.Ack)
	}
}

// tellElsewhere states the findings of a chain that are on other connections, and returns the rest.
func (n *narrator) tellElsewhere(conn int, chain []*record.Finding) (own []*record.Finding) {
	var effects []*record.Finding
	conns := map[int]bool{}
	for _, f := range chain {
		isCause := slices.ContainsFunc(chain, func(effect *record.Finding) bool { return effect.Conn == conn && effect.Cause == f.ID })
		switch {
		case f.Conn == conn:
			own = append(own, f)
		case isCause:
			t := &telling{scene: &scene{conn: f.Conn}, finding: f, begin: f.Time}
			t.state()
			n.steps = append(n.steps, t.steps...)
		default:
			effects = append(effects, f)
			conns[f.Conn] = true
		}
	}
	if len(effects) > 0 {
		text := "It also led to trouble on " + words.Count(len(conns), "other connection") + ". " + describeRest(effects)
		n.steps = append(n.steps, Step{Time: effects[0].Time, Basis: Inferred, Text: text})
	}
	return own
}
