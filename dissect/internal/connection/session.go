package connection

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/dissect/internal/events"
	"github.com/tickscope/tickscope/dissect/internal/inputs"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/internal/load"
	"github.com/tickscope/tickscope/dissect/internal/replay"
	"github.com/tickscope/tickscope/dissect/internal/shots"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream"
)

// session is the part of a connection's analysis that starts afresh when the
// same two addresses connect anew.
type session struct {
	*Connection
	settings *decode.Settings

	link     *delivery.Link
	load     load.Meter
	inputs   *inputs.Tracker
	events   [2]*events.Tracker
	messages [2]events.Messages
	replayer *replay.Replayer
	shots    shots.Tracker
	victim   *shots.Victim
	timing   timing
	worldAnalyses

	// serverAcks says that the server acks packets, which times the round trip
	// better than the last input applied does.
	serverAcks bool
	// loading is true while the client is not in play, closed once an end has left.
	loading, closed bool
	heard           [2]heard

	checkpoint replay.Checkpoint
	// splitAcks has an entry for each split snapshot that may still lack parts.
	splitAcks []splitAck
}

// incoming is a decoded packet on its way through the analyses.
type incoming struct {
	*decode.Packet
	dir      decode.Direction
	at       ledger.Moment
	size     int
	sighting *decode.Sighting
	// seq is unwrapped. slot is nil if the packet has no sequence, or came late.
	seq  int64
	slot *delivery.Slot
}

// contents returns where to note what the packet carries, or nil.
func (in *incoming) contents() *delivery.Contents {
	if in.slot == nil {
		return nil
	}
	return &in.slot.Contents
}

func newSession(c *Connection) *session {
	s := &session{Connection: c}
	s.link = delivery.NewLink(&c.Ledger, c.reader.SeqBits(), c.roundTrip, s.packetSettled)
	s.load = load.Meter{Ledger: &c.Ledger, Link: s.link}
	s.link.SkipsSequences = c.traits.SkipsSequences
	for _, dir := range []decode.Direction{decode.ClientToServer, decode.ServerToClient} {
		s.link.CountMessages(dir, &c.meters[dir].Counts.Messages)
		s.events[dir] = events.NewTracker(&c.Ledger, dir, c.traits, s.link)
		s.messages[dir] = events.Messages{Ledger: &c.Ledger, Dir: dir}
	}
	s.inputs = inputs.NewTracker(&c.Ledger, c.traits, s.numbered(), &c.inputs, s.inputSettled)
	s.startTiming()
	s.inputs.TrustOrder(func() bool { return s.link.ArrivesInOrder(decode.ClientToServer) })
	config := replay.Config{
		Ledger: &c.Ledger, Traits: c.traits, Outcome: &c.outcome, Tolerance: c.config.Tolerance,
		InputsPending: s.inputs.Pending, EventsSeen: s.events[decode.ServerToClient].Seen,
	}
	if c.config.NewSimulation != nil {
		config.Simulation = c.config.NewSimulation()
	}
	s.replayer = replay.New(config)
	s.shots.Ledger = &c.Ledger
	s.worldAnalyses = newWorldAnalyses(c)
	s.victim = s.newVictim(config.Simulation)
	return s
}

// numbered reports whether the wire has sequences, which reveal absent packets.
func (s *session) numbered() bool { return s.traits.SeqBits > 0 && !s.traits.ImplicitSeq }

// idle reports whether neither end owes the other a prompt answer.
func (s *session) idle() bool { return s.loading || s.closed }

// add hands a packet to each analysis.
func (s *session) add(in *incoming, reading *stream.Reading) delivery.Arrival {
	arrival := s.addToLink(in, reading)
	s.settings = s.reader.Settings()
	if in.Settings != nil {
		s.lastSettings = in.Settings
	}
	if in.Closes && !s.closed {
		s.close(in.dir, in.Reason)
	}

	s.timePacket(in, reading.HasSeq)
	s.addToWorld(in)
	if in.dir == decode.ClientToServer {
		s.addInputs(in)
	} else {
		for i := range in.Snapshots {
			s.addSnapshot(in, &in.Snapshots[i])
		}
	}
	s.addLoad(in)
	s.addEvents(in)
	if s.Ledger.Wants.Packet && arrival != delivery.Late {
		rec := s.packetRecordOf(in)
		rec.Reordered = arrival == delivery.Reordered
		s.emitWithFate(in, rec)
	}
	if s.Ledger.Wants.Message {
		s.addMessages(in)
	}
	return arrival
}

func (s *session) addToLink(in *incoming, reading *stream.Reading) (arrival delivery.Arrival) {
	s.link.Idle = s.idle()
	if reading.HasSeq {
		in.seq = reading.Seq
		in.slot, arrival = s.link.Add(in.dir, in.seq, in.Packet, in.at)
		s.heard[in.dir].add(in.seq, in.at)
		if in.sighting != nil && in.slot != nil {
			s.link.AddSighting(in.dir, in.slot, in.sighting)
		}
	} else {
		s.link.AddUnnumbered(in.dir, in.Packet, in.at)
	}
	if in.dir != decode.ServerToClient {
		return arrival
	}
	if in.HasAck || len(in.Confirms) > 0 || len(in.AckRanges) > 0 {
		s.serverAcks = true
	}
	if (in.HasAck && in.Ack.Width > 0) || len(in.AckRanges) > 0 {
		s.inputs.HasAckBits = true
	}
	return arrival
}

func (s *session) addInputs(in *incoming) {
	if ids := in.Inputs.IDs; len(ids) > 0 {
		if in.Inputs.Reliable {
			s.inputs.HasAckBits = true
		}
		s.inputs.Add(&in.Inputs, in.at, in.contents())
		if in.HasAck && s.replayer.NeedsAck() {
			if acked, ok := s.link.Unwrap(decode.ServerToClient, in.Ack.Seq); ok {
				s.replayer.AddAck(ids[len(ids)-1], acked)
			}
		}
	}
	if in.HasPrediction {
		s.replayer.AddPrediction(&in.Prediction, in.at, s.settings)
		if s.victim != nil {
			s.victim.AddView(&in.Prediction, in.at, s.settings)
		}
	}
}

func (s *session) addEvents(in *incoming) {
	s.events[in.dir].NotePacket(in.Packet, in.at)
	for i := range in.Events {
		event := &in.Events[i]
		first := s.events[in.dir].Add(events.Copy{Event: event, At: in.at, Packet: in.slot, Idle: s.idle()})
		if !first {
			continue
		}
		s.meters[in.dir].Counts.Events++
		s.load.AddEvent(in.dir, event.Name)
		if event.AffectsPlayer && in.dir == decode.ServerToClient {
			s.replayer.AddEffect(event)
		}
		s.addCombat(in, event)
	}
	for _, ack := range in.EventAcks {
		s.events[in.dir.Reverse()].Ack(ack, in.at)
	}
}

func (s *session) addMessages(in *incoming) {
	for i := range in.Messages {
		message := &in.Messages[i]
		rec := s.messages[in.dir].Add(message, in.at)
		switch {
		case rec == nil:
		case message.Fragmented:
			// The fate of its last packet is not that of the others.
			s.Ledger.Emit(rec)
		default:
			s.emitWithFate(in, rec)
		}
	}
	for _, id := range in.MessageAcks {
		s.messages[in.dir.Reverse()].Ack(id, in.at)
	}
}

func (s *session) packetSettled(dir decode.Direction, slot *delivery.Slot) {
	if counts := &s.meters[dir].Counts; s.numbered() {
		if counts.Fates == nil {
			counts.Fates = &record.PacketCounts{}
		}
		countFate(counts.Fates, s.Ledger.Seconds, dir, slot)
		if slot.Skipped {
			s.meters[dir].Skipped++
		}
	}
	if dir == decode.ClientToServer {
		s.inputs.AddPacket(slot)
	}
	s.events[dir].AddPacket(slot)
	s.load.AddFate(dir, slot)
	s.emitSettled(dir, slot)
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
		s.load.Settle(false)
	}
	if s.Ledger.Wants.Message {
		s.settleMessages(false)
	}
}

func (s *session) settleMessages(force bool) {
	for dir := range s.messages {
		s.messages[dir].Settle(force)
	}
}

func (s *session) finish() {
	s.watchLastWords(decode.ClientToServer, "")
	s.watchLastWords(decode.ServerToClient, "")
	s.link.Settle(true)
	s.load.Settle(true)
	s.inputs.Settle(true)
	s.timing.finish()
	s.replayer.Settle(true)
	for _, tracker := range s.events {
		tracker.Settle(true)
	}
	s.shots.Settle(s.settings, true)
	s.settleMessages(true)
}
