package spool

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/bytesum"
)

// maxRoutes bounds what a capture with ever new layerings can make a track remember.
const maxRoutes = 1024

// route is what most datagrams of a connection have in common.
type route struct {
	dir      decode.Direction
	src, dst netip.AddrPort
	layers   string
}

func (t *track) routeOf(dir decode.Direction, datagram *decode.Datagram) int {
	r := route{dir, datagram.Src, datagram.Dst, datagram.Layers}
	if len(t.routes) >= maxRoutes {
		r.layers = ""
	}
	if i := slices.Index(t.routes, r); i >= 0 {
		return i
	}
	t.routes = append(t.routes, r)
	return len(t.routes) - 1
}

// place stands for a payload that was left in the capture's file.
type place struct {
	size int
	// checksum tells if the file has changed since.
	checksum uint32
}

func appendDatagram(out []byte, route int, d *decode.Datagram, hasOriginals bool) []byte {
	var offset int64
	if hasOriginals {
		offset = d.Offset
	}
	for _, number := range [...]int64{
		int64(route), d.Frame, d.Time.Unix(), int64(d.Time.Nanosecond()), int64(d.Elapsed),
		int64(d.Length), int64(d.WireLength), int64(d.IPID), offset, int64(len(d.Payload)),
	} {
		out = binary.AppendVarint(out, number)
	}
	if offset == 0 {
		out = append(out, d.Payload...)
	} else {
		out = binary.LittleEndian.AppendUint32(out, bytesum.Of(d.Payload))
	}
	return appendSighting(out, d.Sighting)
}

// parseDatagram reads what appendDatagram wrote, and returns the rest. A datagram
// that has an offset gets no payload, but a place.
func parseDatagram(data []byte, routes []route, d *decode.Datagram) (dir decode.Direction, left place, rest []byte) {
	next := func() int64 {
		number, size := binary.Varint(data)
		data = data[size:]
		return number
	}
	r := &routes[next()]
	d.Src = r.src
	d.Dst = r.dst
	d.Layers = r.layers
	d.Frame = next()
	d.Time = time.Unix(next(), next()).UTC()
	d.Elapsed = time.Duration(next())
	d.Length = int(next())
	d.WireLength = int(next())
	d.IPID = uint16(next())
	d.Offset = next()
	size := int(next())
	if d.Offset == 0 {
		d.Payload = data[:size:size]
		data = data[size:]
	} else {
		d.Payload = nil
		left = place{size: size, checksum: binary.LittleEndian.Uint32(data)}
		data = data[bytesum.Size:]
	}
	d.Sighting, rest = parseSighting(data)
	return r.dir, left, rest
}

// appendSighting writes a byte that says whether a sighting follows.
func appendSighting(out []byte, s *decode.Sighting) []byte {
	if s == nil {
		return append(out, 0)
	}
	out, _ = binary.Append(append(out, 1), binary.LittleEndian, s) // Its size is fixed.
	return out
}

func parseSighting(data []byte) (s *decode.Sighting, rest []byte) {
	if data[0] == 0 {
		return nil, data[1:]
	}
	s = &decode.Sighting{}
	size, _ := binary.Decode(data[1:], binary.LittleEndian, s) // It was written whole.
	return s, data[1+size:]
}
