package timeline

import (
	"bytes"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream"
)

// reading is the state of decoding before a frame.
type reading struct {
	frame int64
	// count is the number of datagrams read.
	count  int
	reader *stream.Reader
}

func (r *reading) clone() *reading {
	return &reading{frame: r.frame, count: r.count, reader: r.reader.Clone()}
}

// pass decodes a datagram for what it leaves behind, and for its snapshots unless keep is nil.
func (r *reading) pass(dir decode.Direction, datagram *decode.Datagram, packet *decode.Packet, keep func(*record.Snapshot)) {
	r.frame = datagram.Frame + 1
	r.count++
	r.reader.ReadSnapshots(dir, datagram, packet, keep)
}

// detail uses up the reading, whose decoder the result points into.
func (r *reading) detail(dir decode.Direction, datagram decode.Datagram) *Detail {
	datagram.Payload = bytes.Clone(datagram.Payload)
	d := &Detail{Datagram: datagram, Dir: dir, Tree: decode.NewTree(datagram.Payload)}
	r.fill(d, &datagram)
	return d
}

// fill adds a datagram to a detail. Of a coalesced one, the detail has every
// packet's fields and states, and the last as its packet.
func (r *reading) fill(d *Detail, datagram *decode.Datagram) {
	read := r.reader.Read(d.Dir, datagram, &d.Packet, d.Tree)
	d.Settings = r.reader.Settings()
	d.Err = read.Err
	if read.Outcome != stream.Decoded && read.Outcome != stream.Duplicate {
		d.Packet = decode.Packet{}
	}
	start := 0
	for i := range read.Pieces {
		d.Tree.Embed(8*start, func() { r.fill(d, &read.Pieces[i]) })
		start += read.Pieces[i].Length
	}
	if read.Outcome != stream.Decoded || d.Dir != decode.ServerToClient {
		return
	}
	for i := range d.Packet.Snapshots {
		snapshot := &d.Packet.Snapshots[i]
		built := r.reader.Rebuild(snapshot)
		state := State{Snapshot: built.Record(snapshot, d.Settings)}
		if baseline := r.reader.Baseline(built); baseline != nil {
			state.Baseline = baseline.Record(&decode.Snapshot{}, d.Settings)
		}
		d.States = append(d.States, state)
	}
}
