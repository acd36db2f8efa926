package bugreport

import (
	"errors"
	"io"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/tickscope/tickscope/decode"
)

// datagramOverhead is at least the JSON of a datagram without its payload.
const datagramOverhead = 300

// datagram is a [decode.Datagram] as a report has it.
type datagram struct {
	Frame int64 `json:"frame"`
	// Elapsed counts nanoseconds, which a JSON reader's floats might round.
	Elapsed time.Duration `json:"time_ns"`
	// Begins is set on the first datagram of a connection, to its number.
	Begins     int            `json:"begins_conn,omitzero"`
	Src        netip.AddrPort `json:"src"`
	Dst        netip.AddrPort `json:"dst"`
	Length     int            `json:"length"`
	WireLength int            `json:"wire_length"`
	Layers     string         `json:"layers,omitzero"`
	Payload    []byte         `json:"payload"`
	// Sighting keeps what the capture at the other end showed, which the report lacks.
	Sighting *decode.Sighting `json:"other_end,omitzero"`
}

func datagramOf(d *decode.Datagram, begins int) datagram {
	return datagram{
		Frame: d.Frame, Elapsed: d.Elapsed, Begins: begins, Src: d.Src, Dst: d.Dst,
		Length: d.Length, WireLength: d.WireLength, Layers: d.Layers, Payload: append([]byte{}, d.Payload...), Sighting: d.Sighting,
	}
}

// check says what no capture could have given.
func (d *datagram) check(previousFrame int64) error {
	const mostBytes, mostLayers = 1 << 30, 256
	switch {
	case d.Frame <= previousFrame:
		return errors.New("its frame number does not rise")
	case !d.Src.IsValid() || !d.Dst.IsValid():
		return errors.New("it lacks src or dst")
	case d.Length < len(d.Payload) || len(d.Payload) > 1<<16:
		return errors.New("its payload is longer than its length allows")
	case d.Sighting != nil && min(int64(d.Sighting.Delay), int64(d.Sighting.LostBefore), int64(d.Sighting.LostBack)) < 0:
		return errors.New("its delay or loss is negative")
	case d.Length > mostBytes || d.WireLength < 0 || d.WireLength > mostBytes || len(d.Layers) > mostLayers || d.Begins < 0:
		return errors.New("a size or a number is out of range")
	}
	return nil
}

// source plays a report's datagrams.
type source struct {
	start     time.Time
	datagrams []datagram
	read      atomic.Int64
	// cutShort and lastFinding are the report's, for a report made from it.
	cutShort    bool
	lastFinding int
}

func (s *source) Next(out *decode.Datagram) error {
	i := s.read.Load()
	if i == int64(len(s.datagrams)) {
		return io.EOF
	}
	d := &s.datagrams[i]
	*out = decode.Datagram{
		Frame: d.Frame, Time: s.start.Add(d.Elapsed), Elapsed: d.Elapsed, Src: d.Src, Dst: d.Dst,
		Payload: d.Payload, Length: d.Length, WireLength: d.WireLength, Layers: d.Layers, Sighting: d.Sighting,
	}
	s.read.Add(1)
	return nil
}

// Start returns the time of the original capture's first frame.
func (s *source) Start() time.Time { return s.start }
