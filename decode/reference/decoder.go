package reference

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game/wire"
	"github.com/tickscope/tickscope/internal/stream/session"
)

// keys describes the history of each input field, as far as all packets agree.
var keys = func() (all [wire.InputWidth]decode.CompressionKey) {
	for i, field := range wire.InputLayout.Fields {
		all[i] = decode.CompressionKey{Name: field.Name, ValueBits: wire.ValueBits, Columns: []int{i}}
	}
	return all
}()

type decoder struct {
	arbiter session.Arbiter
	session memory
	// texts keeps the words of recent events, which come again until acked.
	texts [2][8]string

	*storage
}

// storage is what the packet decoded last points into.
type storage struct {
	parsed      wire.Packet
	player      [wire.PlayerWidth]decode.Change
	eventValues []int64
	shots       []decode.Shot
	verdicts    []decode.Verdict
}

func (d *decoder) Clone() decode.Decoder { return &decoder{arbiter: d.arbiter, session: d.session} }

func (d *decoder) Decode(dir decode.Direction, payload []byte, packet *decode.Packet, tree *decode.Tree) error {
	d.storage, _ = packet.Scratch.(*storage)
	if d.storage == nil {
		d.storage = &storage{}
		packet.Scratch = d.storage
	}
	parsed := &d.parsed
	parsed.Snapshot.SkipEntities = packet.PlayerOnly && tree == nil
	if err := parsed.Parse(dir, payload, tree); err != nil {
		return err
	}
	switch d.arbiter.Judge(dir, session.Evidence{Token: session.LabelOf(uint64(parsed.Session))}) {
	case session.Stray:
		packet.Stray = true
		packet.Kind = "stale"
		packet.Unreadable = "some datagrams belong to an earlier session between the same ports, and are left out"
		return nil
	case session.Restart:
		// One fragment cannot complete a message, so no error can follow this.
		d.session = memory{}
		packet.Restarts = true
	default:
	}
	if parsed.Kind == wire.KindFragment {
		if err := d.session.fragments[dir].Add(parsed, tree); err != nil {
			return err
		}
	}

	packet.Kind = parsed.Message.String()
	if parsed.Kind.Sequenced() {
		translateHeader(&parsed.Header, packet)
	}
	switch parsed.Message {
	case wire.KindWelcome:
		packet.Settings = d.session.learn(&parsed.Welcome.Settings, parsed.Welcome.Content)
	case wire.KindInput:
		translateInput(&parsed.Input, packet)
		d.translateEvents(dir, parsed.Input.Events, packet)
	case wire.KindSnapshot:
		d.translateSnapshot(&parsed.Snapshot, packet)
		d.translateEvents(dir, parsed.Snapshot.Events, packet)
	case wire.KindRefuse, wire.KindDisconnect:
		packet.Closes = true
		if reason := parsed.Goodbye.Reason; reason != wire.ReasonLeft && reason != wire.ReasonShutdown {
			packet.Reason = reason.String()
		}
	default:
	}
	return nil
}

func translateHeader(header *wire.Header, packet *decode.Packet) {
	packet.Seq, packet.HasSeq = uint64(header.Seq), true
	packet.EventAcks = append(packet.EventAcks, decode.EventAck{ID: header.EventAck, Cumulative: true})
	packet.HasAck = header.HasAck
	if header.HasAck {
		packet.Ack = decode.Ack{
			Seq: uint64(header.Ack), Bits: uint64(header.AckBits), Width: wire.AckWindow,
			Delay: header.AckDelay, HasDelay: header.AckDelay < wire.MaxAckDelay,
		}
	}
}

func translateInput(input *wire.Input, packet *decode.Packet) {
	out := &packet.Inputs
	out.Layout = wire.InputLayout
	out.IDs = slices.Grow(out.IDs, input.Ticks)[:input.Ticks]
	out.Raw = slices.Grow(out.Raw, input.Ticks*wire.InputWidth)[:input.Ticks*wire.InputWidth]
	for row := range out.IDs {
		age := input.Ticks - 1 - row
		out.IDs[row] = decode.InputID{Tick: input.Tick - int64(age)}
		*(*wire.InputValues)(out.Raw[row*wire.InputWidth:]) = wire.ValuesOfInput(input.At(age))
	}
	out.Keys = append(out.Keys, keys[:]...)
	for i, key := range input.Keys {
		out.Keys[i].Key = key
		out.Keys[i].Ticks = input.Ticks
		out.Keys[i].KeyBits = input.KeyBits()
	}
	packet.HasPrediction = true
	packet.Prediction = decode.Prediction{
		Input: decode.InputID{Tick: input.Tick}, State: input.Predicted.Fields(), NewestEvent: input.NewestEvent,
	}
}

func (d *decoder) translateSnapshot(snapshot *wire.Snapshot, packet *decode.Packet) {
	if snapshot.HasSettings {
		packet.Settings = d.session.learn(&snapshot.Settings, nil)
	}
	for i, raw := range snapshot.Player {
		d.player[i].Field, d.player[i].Raw = i, raw
	}
	out := decode.Snapshot{
		Tick:      snapshot.Tick,
		LastInput: decode.InputID{Tick: snapshot.LastInput}, HasLastInput: true,
		Applied:     snapshot.Applied.Fields(),
		NewestEvent: snapshot.NewestEvent,
		Player:      decode.EntityDelta{Layout: wire.PlayerLayout, Changes: d.player[:]}, HasPlayer: true,
		Entities: snapshot.Entities,
	}
	if d.session.settings != nil {
		out.Player.ID = d.session.settings.Entity
	}
	if snapshot.BaselineAge > 0 {
		out.Baseline, out.BaselineBy = int64(d.parsed.Seq-uint16(snapshot.BaselineAge)), decode.BaselineBySeq
	}
	packet.Snapshots = append(packet.Snapshots, out)
}

func (d *decoder) translateEvents(dir decode.Direction, events []wire.Event, packet *decode.Packet) {
	d.eventValues = slices.Grow(d.eventValues[:0], len(events)*wire.MaxEventFields)
	d.shots, d.verdicts = d.shots[:0], d.verdicts[:0]
	for i := range events {
		event := &events[i]
		storage := d.eventValues[i*wire.MaxEventFields : (i+1)*wire.MaxEventFields : (i+1)*wire.MaxEventFields]
		out := decode.Event{
			ID: event.ID, Name: event.Kind.String(), Fields: event.Fields(dir, storage),
			AffectsPlayer: event.Affects, InputTick: event.InputTick,
		}
		if event.Kind.HasText() {
			text := &d.texts[dir][event.ID%int64(len(d.texts[dir]))]
			if *text != string(event.Text) {
				*text = string(event.Text)
			}
			out.Text, out.HasText = *text, true
		}
		d.translateShot(dir, event, &out)
		packet.Events = append(packet.Events, out)
	}
}
