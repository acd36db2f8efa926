package timeline

import (
	"context"
	"errors"
	"net/netip"
	"unique"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/stream/world"
)

// batchRecords is about as many as [Index.Add] takes in within a millisecond.
const batchRecords = 4096

// Batch is a part of a connection, on its way from a [Loader] to an [Index].
type Batch struct {
	// More says that the next batch is ready, and Done that there will be none.
	More, Done bool

	ticks         []tickRecord
	packets       []Packet
	snapshots     []Snapshot
	events        []Event
	calls         []namedCall
	matchedFrames []int64
	// stamps are the snapshots in capture order, without their state.
	stamps []record.Snapshot
	unit   string
}

func (b *Batch) size() int {
	return len(b.ticks) + len(b.packets) + len(b.snapshots) + len(b.events) + len(b.calls)
}

// Loader does the slow part of indexing, so that it can run on another goroutine
// than the one that owns the index.
type Loader struct {
	follower *inspect.Follower
	server   netip.AddrPort
	match    func(record.Record) bool

	batch *Batch
	full  context.CancelFunc
}

// NewLoader returns a loader for a connection. match may be nil; otherwise the
// records that it accepts are flagged as Matched.
func NewLoader(capture *inspect.Capture, conn *record.Connection, match func(record.Record) bool) *Loader {
	types := []record.Type{record.TypePacket, record.TypeInput, record.TypeEvent, record.TypeSnapshot, record.TypeReplay, record.TypeShot, record.TypeMessage}
	if conn.Protocol == record.UnknownProtocol {
		types = []record.Type{record.TypeDatagram}
	}
	l := &Loader{server: conn.Server, match: match}
	l.follower = capture.Follow(conn.Conn, types, l.add)
	return l
}

// Next returns the next records that the datagrams so far have settled.
func (l *Loader) Next(ctx context.Context) (*Batch, error) {
	untilFull, full := context.WithCancel(ctx)
	defer full()
	batch := &Batch{}
	l.batch, l.full = batch, full
	done, err := l.follower.CatchUp(untilFull)
	l.batch = nil
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		batch.More, err = true, nil
	}
	batch.Done = done
	return batch, err
}

func (l *Loader) add(rec record.Record) error {
	l.batch.add(rec, l.match != nil && l.match(rec), l.server)
	world.Recycle(rec)
	if l.batch.size() >= batchRecords {
		l.full()
	}
	return nil
}

// Of indexes some records of a connection that are already at hand.
func Of(conn *record.Connection, sparse bool, records []record.Record) *Index {
	var batch Batch
	for _, rec := range records {
		batch.add(rec, false, conn.Server)
	}
	index := New(conn, sparse, true)
	index.Add(&batch)
	return index
}

func (b *Batch) add(rec record.Record, matched bool, server netip.AddrPort) {
	var frame int64
	switch rec := rec.(type) {
	case *record.Input:
		b.ticks = append(b.ticks, tickRecord{input: rec, matched: matched})
		frame = rec.Frame
	case *record.Replay:
		b.ticks = append(b.ticks, tickRecord{replay: rec, matched: matched})
		frame = rec.Frame
	case *record.Shot:
		b.ticks = append(b.ticks, tickRecord{shot: rec, matched: matched})
		frame = rec.Frame
	case *record.Event:
		b.events = append(b.events, Event{rec, matched})
		frame = rec.Frame
	case *record.Message:
		b.addMessage(rec, matched)
		frame = rec.Frame
	case *record.Snapshot:
		frame = rec.Frame
		if rec.PartsMissing {
			break
		}
		snapshot := newSnapshot(rec)
		snapshot.Matched = matched
		b.snapshots = append(b.snapshots, snapshot)
		b.stamps = append(b.stamps, record.Snapshot{Header: rec.Header, Tick: rec.Tick, Seq: rec.Seq, Filler: rec.Filler})
		if b.unit == "" {
			b.unit = lengthUnit(rec)
		}
	case *record.Packet:
		packet := newPacket(rec)
		packet.Matched = matched
		b.packets = append(b.packets, packet)
	case *record.Datagram:
		packet := Packet{Time: rec.Time, Frame: rec.Frame, Size: int32(rec.Length), kind: unique.Make(""), Captured: true, Matched: matched}
		packet.setSighting(rec.Sighting)
		if rec.Src == server {
			packet.Dir = decode.ServerToClient
		}
		b.packets = append(b.packets, packet)
	}
	if matched {
		b.matchedFrames = append(b.matchedFrames, frame)
	}
}
