package timeline

import (
	"bytes"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream/world"
)

// echoWindow is the dissector's: the same bytes this soon are one datagram seen twice.
const echoWindow = 2 * time.Millisecond

// reading is the state of decoding before a frame.
type reading struct {
	frame    int64
	count    int
	traits   decode.Traits
	decoder  decode.Decoder
	store    *world.Store
	settings *decode.Settings
	// seq is the unwrapped sequence of the server's latest packet.
	seq      int64
	previous [2]decode.Datagram
}

func (r *reading) clone() *reading {
	clone := *r
	if r.decoder != nil {
		clone.decoder, clone.store = r.decoder.Clone(), r.store.Clone()
	}
	return &clone
}

func (r *reading) seqBits() int {
	if r.traits.SeqBits == 0 {
		return 64
	}
	return r.traits.SeqBits
}

func (r *reading) restart() { r.store, r.seq = world.NewStore(r.seqBits()), 0 }

// pass decodes a datagram for what it leaves behind, and for its snapshots unless keep is nil.
func (r *reading) pass(dir decode.Direction, datagram *decode.Datagram, packet *decode.Packet, keep func(*record.Snapshot)) {
	r.frame, r.count = datagram.Frame+1, r.count+1
	if datagram.Truncated() || r.traits.ImplicitSeq && r.isEcho(dir, datagram) {
		return
	}
	packet.Reset()
	if r.decoder.Decode(dir, datagram.Payload, packet, nil) != nil {
		return
	}
	r.follow(dir, packet)
	for i := range packet.Snapshots {
		if built := r.store.Apply(&packet.Snapshots[i], r.seq); keep != nil {
			rec := built.Record(&packet.Snapshots[i], r.settings)
			rec.Frame, rec.Time = datagram.Frame, record.Seconds(datagram.Elapsed)
			keep(rec)
		}
	}
}

func (r *reading) isEcho(dir decode.Direction, datagram *decode.Datagram) bool {
	before := r.previous[dir]
	r.previous[dir] = decode.Datagram{Frame: datagram.Frame, Elapsed: datagram.Elapsed, Payload: bytes.Clone(datagram.Payload)}
	return before.Frame != 0 && datagram.Elapsed-before.Elapsed <= echoWindow && bytes.Equal(before.Payload, datagram.Payload)
}

func (r *reading) follow(dir decode.Direction, packet *decode.Packet) {
	if packet.Restarts {
		r.restart()
	}
	if packet.Settings != nil {
		r.settings = packet.Settings
	}
	switch {
	case dir != decode.ServerToClient:
	case r.traits.SeqBits == 0:
		r.seq++
	case packet.HasSeq:
		r.seq = decode.Unwrap(packet.Seq, r.seqBits(), r.seq)
	}
}

// detail uses up the reading, whose decoder the result points into.
func (r *reading) detail(dir decode.Direction, datagram decode.Datagram) *Detail {
	datagram.Payload = bytes.Clone(datagram.Payload)
	d := &Detail{Datagram: datagram, Dir: dir, Tree: decode.NewTree(datagram.Payload), Settings: r.settings}
	if r.decoder == nil || datagram.Truncated() {
		return d
	}
	if d.Err = r.decoder.Decode(dir, datagram.Payload, &d.Packet, d.Tree); d.Err != nil {
		d.Packet = decode.Packet{}
		return d
	}
	r.follow(dir, &d.Packet)
	d.Settings = r.settings
	for i := range d.Packet.Snapshots {
		snapshot := &d.Packet.Snapshots[i]
		built := r.store.Apply(snapshot, r.seq)
		state := State{Snapshot: built.Record(snapshot, r.settings)}
		if baseline := r.store.Baseline(built); baseline != nil {
			state.Baseline = baseline.Record(&decode.Snapshot{}, r.settings)
		}
		d.States = append(d.States, state)
	}
	return d
}
