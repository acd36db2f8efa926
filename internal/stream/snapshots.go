package stream

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// ReadSnapshots reads a datagram for the state that it leaves behind. Unless keep
// is nil, it is given each whole snapshot, with the frame and the time.
func (r *Reader) ReadSnapshots(dir decode.Direction, datagram *decode.Datagram, packet *decode.Packet, keep func(*record.Snapshot)) {
	reading := r.Read(dir, datagram, packet, nil)
	for i := range reading.Pieces {
		r.ReadSnapshots(dir, &reading.Pieces[i], packet, keep)
	}
	if reading.Outcome != Decoded || dir != decode.ServerToClient {
		return
	}
	for i := range packet.Snapshots {
		snapshot := &packet.Snapshots[i]
		state := r.Rebuild(snapshot)
		if keep != nil && !state.Progress.Waits() {
			rec := state.Record(snapshot, r.settings)
			rec.Frame = datagram.Frame
			rec.Time = record.Seconds(datagram.Elapsed)
			keep(rec)
		}
	}
}
