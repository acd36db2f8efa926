package connection

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/dissect/internal/events"
	"github.com/tickscope/tickscope/dissect/internal/inputs"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/internal/replay"
	"github.com/tickscope/tickscope/dissect/internal/shots"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream/world"
	"github.com/tickscope/tickscope/internal/text/words"
)

// staleLimit old sequences in a row mean that the sender has started again.
const staleLimit = 32

// session is the part of a connection's analysis that starts afresh when the
// same two addresses connect anew.
type session struct {
	*Connection
	seqBits int

	link     *delivery.Link
	inputs   *inputs.Tracker
	events   [2]*events.Tracker
	world    *world.Store
	replayer *replay.Replayer
	shots    shots.Tracker
	victim   *shots.Victim

	// counted numbers the packets of a protocol that has no sequences.
	counted [2]uint64
	// serverAcks says that the server acks packets, which times the round trip
	// better than the last input applied does.
	serverAcks bool
	// loading is true while the client is not in play, closed once an end has left.
	loading, closed bool
	heard           [2]heard

	staleInRow [2]int
	staleSince time.Duration
	checkpoint replay.Checkpoint
}

func newSession(c *Connection) *session {
	s := &session{Connection: c, seqBits: c.traits.SeqBits}
	if s.seqBits == 0 {
		s.seqBits = 64
	}
	s.link = delivery.NewLink(&c.Ledger, s.seqBits, c.roundTrip, s.packetSettled)
	s.world = world.NewStore(s.seqBits)
	for i := range s.events {
		s.link.CountMessages(decode.Direction(i), &c.meters[i].Counts.Messages)
		s.events[i] = events.NewTracker(&c.Ledger, decode.Direction(i), c.traits.EventsAckedByPacket, c.roundTrip)
	}
	s.inputs = inputs.NewTracker(&c.Ledger, &c.traits, s.numbered(), &c.inputs, func(in *inputs.Settled) { s.replayer.AddInput(in) })
	config := replay.Config{
		Ledger: &c.Ledger, Traits: &c.traits, Outcome: &c.outcome, Tolerance: c.config.Tolerance,
		InputsPending: s.inputs.Pending, EventsSeen: s.events[decode.ServerToClient].Seen,
	}
	if c.config.NewSimulation != nil {
		config.Simulation = c.config.NewSimulation()
	}
	s.replayer, s.shots.Ledger, s.victim = replay.New(config), &c.Ledger, s.newVictim(config.Simulation)
	return s
}

// numbered reports whether the wire has sequences, which reveal absent packets.
func (s *session) numbered() bool { return s.traits.SeqBits > 0 && !s.traits.ImplicitSeq }

// idle reports whether neither end owes the other a prompt answer.
func (s *session) idle() bool { return s.loading || s.closed }

// add analyses a decoded packet, unless it turns out Duplicate or Renumbered.
func (s *session) add(dir decode.Direction, packet *decode.Packet, datagram *decode.Datagram, at ledger.Moment) delivery.Arrival {
	if s.traits.SeqBits == 0 {
		packet.Seq, packet.HasSeq, packet.HasAck = s.counted[dir], true, false
		s.counted[dir]++
	}
	seq, slot, arrival := int64(s.counted[dir]), (*delivery.Slot)(nil), delivery.InOrder
	if packet.HasSeq {
		seq, slot, arrival = s.link.Capture(dir, packet, at)
		if arrival = s.watchStale(dir, arrival, at); arrival == delivery.Duplicate || arrival == delivery.Renumbered {
			return arrival
		}
		s.heard[dir].add(seq, at)
	}
	for _, wire := range packet.Confirms {
		s.link.Confirm(dir.Reverse(), wire, at)
	}
	if dir == decode.ServerToClient {
		s.serverAcks = s.serverAcks || packet.HasAck || len(packet.Confirms) > 0
		s.inputs.HasAckBits = s.inputs.HasAckBits || packet.HasAck && packet.Ack.Width > 0
	}
	if packet.Settings != nil {
		s.settings, s.lastSettings = packet.Settings, packet.Settings
	}
	if packet.Closes && !s.closed {
		s.close(dir, packet.Reason)
	}

	var contents *delivery.Contents
	if slot != nil {
		contents = &slot.Contents
	}
	if dir == decode.ClientToServer {
		s.addInputs(packet, at, contents)
	} else {
		for i := range packet.Snapshots {
			s.addSnapshot(&packet.Snapshots[i], packet, seq, at, contents)
		}
	}
	s.addEvents(dir, packet, at, slot)
	if s.Ledger.Wants.Packet && arrival != delivery.Late {
		s.addRecord(dir, packet, datagram, at, contents).Reordered = arrival == delivery.Reordered
	}
	return arrival
}

// watchStale turns a long row of old sequences into a renumbering.
func (s *session) watchStale(dir decode.Direction, arrival delivery.Arrival, at ledger.Moment) delivery.Arrival {
	if s.staleInRow == [2]int{} {
		s.staleSince = at.Time
	}
	if arrival != delivery.Duplicate {
		s.staleInRow[dir] = 0
		return arrival
	}
	if s.staleInRow[dir]++; s.staleInRow[dir] > staleLimit {
		return delivery.Renumbered
	}
	return arrival
}

func (s *session) addInputs(packet *decode.Packet, at ledger.Moment, contents *delivery.Contents) {
	if len(packet.Inputs.IDs) > 0 {
		s.inputs.HasAckBits = s.inputs.HasAckBits || packet.Inputs.Reliable
		s.inputs.Add(&packet.Inputs, at, contents)
		if packet.HasAck && s.replayer.NeedsAck() {
			if acked, ok := s.link.Unwrap(decode.ServerToClient, packet.Ack.Seq); ok {
				s.replayer.AddAck(packet.Inputs.IDs[len(packet.Inputs.IDs)-1], acked)
			}
		}
	}
	if packet.HasPrediction {
		s.replayer.AddPrediction(&packet.Prediction, at, s.settings)
		if s.victim != nil {
			s.victim.AddView(&packet.Prediction, at, s.settings)
		}
	}
}

func (s *session) addEvents(dir decode.Direction, packet *decode.Packet, at ledger.Moment, slot *delivery.Slot) {
	for i := range packet.Events {
		event := &packet.Events[i]
		if !s.events[dir].Add(events.Copy{Event: event, At: at, Packet: slot, Idle: s.idle()}) {
			continue
		}
		s.meters[dir].Counts.Events++
		if event.AffectsPlayer && dir == decode.ServerToClient {
			s.replayer.AddEffect(event)
		}
		s.addCombat(dir, event, packet, at)
	}
	for _, ack := range packet.EventAcks {
		s.events[dir.Reverse()].Ack(ack, at)
	}
}

func (s *session) addSnapshot(snapshot *decode.Snapshot, packet *decode.Packet, seq int64, at ledger.Moment, contents *delivery.Contents) {
	state := s.world.Apply(snapshot, seq)
	if contents != nil && state.HasBaselineSeq {
		contents.Baseline, contents.HasBaseline = state.BaselineSeq, true
	}
	if s.Ledger.Wants.Snapshot {
		rec := state.Record(snapshot, s.settings)
		rec.Header = s.Ledger.Header(record.TypeSnapshot, at)
		if packet.HasSeq && s.numbered() {
			rec.Seq = new(packet.Seq)
		}
		s.Ledger.Emit(rec)
	}

	s.loading = snapshot.Filler
	switch {
	case snapshot.Filler:
		s.heard = [2]heard{}
	case state.Complete:
		s.snapshots.Complete++
	default:
		s.snapshots.Incomplete++
		s.health.incomplete(at, s.snapshots.Complete == 0)
	}
	if snapshot.Filler || !snapshot.HasLastInput {
		s.inputs.NotApplied()
		return
	}
	s.checkpoint = replay.Checkpoint{
		At: at, Seq: seq, Tick: snapshot.Tick,
		LastInput: decode.InputID{Epoch: snapshot.LastInput.Epoch, Tick: snapshot.LastInput.Tick},
		Player:    state.Player(s.settings), Applied: snapshot.Applied,
		NewestEvent: snapshot.NewestEvent, Settings: s.settings,
	}
	if packet.HasAck {
		s.checkpoint.Ack, s.checkpoint.HasAck = s.link.Unwrap(decode.ClientToServer, packet.Ack.Seq)
	}
	ack := int64(inputs.NoAck)
	if s.checkpoint.HasAck {
		ack = s.checkpoint.Ack
	}
	if delay, ok := s.inputs.Applied(snapshot.LastInput, ack, at); ok && !s.serverAcks {
		s.roundTrip.AddHalf(decode.ClientToServer, delay, at)
	}
	s.replayer.AddCheckpoint(&s.checkpoint)
}

// addRecord makes a packet's record, which waits in its slot for a fate if it has one.
func (s *session) addRecord(dir decode.Direction, packet *decode.Packet, datagram *decode.Datagram, at ledger.Moment, contents *delivery.Contents) *record.Packet {
	rec := s.packetRecord(dir, at, packet.Kind, datagram.Length)
	rec.Part = packet.Part
	if packet.HasSeq && s.numbered() {
		rec.Seq = new(packet.Seq)
	}
	if packet.HasAck {
		rec.Ack = new(packet.Ack.Seq)
	}
	if s.roundTrip.SampleFrame == at.Frame {
		rec.RTT = new(words.Milliseconds(s.roundTrip.Sample))
	}
	if ids := packet.Inputs.IDs; len(ids) > 0 {
		rec.FirstTick, rec.Tick = new(ids[0].Tick), new(ids[len(ids)-1].Tick)
	}
	if keys := packet.Inputs.Keys; len(keys) > 0 {
		rec.CompressionKeys = make([]record.CompressionKey, len(keys))
		for i, key := range keys {
			rec.CompressionKeys[i] = record.CompressionKey{Name: key.Name, Key: key.Key, Ticks: key.Ticks}
		}
	}
	if contents == nil {
		s.Ledger.Emit(rec)
	} else {
		contents.Records = append(contents.Records, rec)
	}
	return rec
}

func (s *session) packetSettled(dir decode.Direction, slot *delivery.Slot) {
	if counts := &s.meters[dir].Counts; s.numbered() {
		if counts.Fates == nil {
			counts.Fates = &record.PacketCounts{}
		}
		counts.Fates.Add(slot.Fate)
	}
	if dir == decode.ClientToServer {
		s.inputs.AddPacket(slot)
	}
	s.events[dir].AddPacket(slot)

	records := slot.Contents.Records
	if s.Ledger.Wants.Packet && !slot.Captured {
		records = []*record.Packet{{
			Header: s.Ledger.Header(record.TypePacket, slot.At),
			Dir:    dir, Seq: new(delivery.Wire(slot.Seq, s.seqBits)), Due: new(record.Seconds(slot.Due.Round(time.Microsecond))),
		}}
	}
	for _, rec := range records {
		rec.Fate, rec.Inferred, rec.AckFrame = slot.Fate, slot.Inferred, slot.AckAt.Frame
		s.Ledger.Emit(rec)
	}
	slot.Contents.Records = nil
}

// settle writes what is known by now. Only a sweep looks at shots, and at the events' timeouts.
func (s *session) settle(sweep bool) {
	s.link.Settle(false)
	s.inputs.Settle(false)
	s.replayer.Settle(false)
	for _, tracker := range s.events {
		if sweep || tracker.Crowded() {
			tracker.Settle(false)
		}
	}
	if sweep {
		s.shots.Settle(s.settings, false)
	}
}

func (s *session) finish() {
	s.watchLastWords(decode.ClientToServer, "")
	s.watchLastWords(decode.ServerToClient, "")
	s.link.Settle(true)
	s.inputs.Settle(true)
	s.replayer.Settle(true)
	for _, tracker := range s.events {
		tracker.Settle(true)
	}
	s.shots.Settle(s.settings, true)
}
