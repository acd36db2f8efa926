package connection

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/internal/seconds"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

func (c *Connection) packetRecord(dir decode.Direction, at ledger.Moment, kind string, size int) *record.Packet {
	rec := &record.Packet{}
	c.fillPacket(rec, dir, at, kind, size)
	return rec
}

func (c *Connection) fillPacket(rec *record.Packet, dir decode.Direction, at ledger.Moment, kind string, size int) {
	rec.Header = c.Ledger.Header(record.TypePacket, at)
	rec.Dir = dir
	rec.Kind = kind
	rec.Fate = record.PacketUnknown
	rec.Captured = true
	rec.Size = size
}

// decodedPacket is a record with room for the numbers that it points to, so that
// the commonest record takes one allocation and not six.
type decodedPacket struct {
	record          record.Packet
	seq, ack        uint64
	rtt             float64
	firstTick, tick int64
}

func (s *session) packetRecordOf(in *incoming) *record.Packet {
	storage := &decodedPacket{}
	rec := &storage.record
	s.fillPacket(rec, in.dir, in.at, in.Kind, in.size)
	rec.Part = in.Part
	rec.Sighting = SightingRecord(in.sighting)
	if in.HasSeq && s.numbered() {
		storage.seq = in.Seq
		rec.Seq = &storage.seq
	}
	if in.HasAck {
		storage.ack = in.Ack.Seq
		rec.Ack = &storage.ack
	}
	if s.roundTrip.SampleFrame == in.at.Frame {
		storage.rtt = words.Milliseconds(s.roundTrip.Sample)
		rec.RTT = &storage.rtt
	}
	if ids := in.Inputs.IDs; len(ids) > 0 {
		storage.firstTick, storage.tick = ids[0].Tick, ids[len(ids)-1].Tick
		rec.FirstTick, rec.Tick = &storage.firstTick, &storage.tick
	}
	if keys := in.Inputs.Keys; len(keys) > 0 {
		rec.CompressionKeys = make([]record.CompressionKey, len(keys))
		for i, key := range keys {
			rec.CompressionKeys[i] = record.CompressionKey{Name: key.Name, Key: key.Key, Ticks: key.Ticks}
		}
	}
	return rec
}

// SightingRecord returns where the other capture has a datagram. s may be nil.
func SightingRecord(s *decode.Sighting) record.Sighting {
	if s == nil || s.Frame == 0 {
		return record.Sighting{}
	}
	return record.Sighting{OtherFrame: s.Frame, Delay: new(words.Milliseconds(s.Delay))}
}

// wireSeq returns a packet's sequence for a record, or nil if the wire has none.
func (s *session) wireSeq(in *incoming) *uint64 {
	if !in.HasSeq || !s.numbered() {
		return nil
	}
	return new(in.Seq)
}

// countFate adds a settled packet to its direction's totals, and to the second in which it was sent.
func countFate(totals *record.PacketCounts, tally *seconds.Tally, dir decode.Direction, slot *delivery.Slot) {
	captureFault := slot.Fate == record.PacketMissing && slot.CaptureAtFault()
	totals.Add(slot.Fate)
	if captureFault {
		totals.CaptureFault++
	}
	sent := slot.Due
	if slot.Captured {
		sent = slot.At.Time
	}
	tally.AddFate(dir, sent, slot.Fate, captureFault)
}

// emitWithFate holds a record back until its packet has a fate, if it will get one.
func (s *session) emitWithFate(in *incoming, rec record.Record) {
	if contents := in.contents(); contents != nil {
		contents.Records = append(contents.Records, rec)
	} else {
		s.Ledger.Emit(rec)
	}
}

// emitSettled writes the records that waited for a packet's fate.
func (s *session) emitSettled(dir decode.Direction, slot *delivery.Slot) {
	records := slot.Contents.Records
	if s.Ledger.Wants.Packet && !slot.Captured {
		records = []record.Record{&record.Packet{
			Header: s.Ledger.Header(record.TypePacket, slot.At),
			Dir:    dir,
			Seq:    new(delivery.Wire(slot.Seq, s.reader.SeqBits())),
			Due:    new(record.Seconds(slot.Due.Round(time.Microsecond))),
		}}
	}
	for _, rec := range records {
		switch rec := rec.(type) {
		case *record.Packet:
			rec.Fate = slot.Fate
			rec.Inferred = slot.Inferred
			rec.AckFrame = slot.AckAt.Frame
		case *record.Message:
			rec.Fate = slot.Fate
			rec.Inferred = slot.Inferred
			rec.AckFrame = slot.AckAt.Frame
		}
		s.Ledger.Emit(rec)
	}
	slot.Contents.Records = nil
}
