package spool

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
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

func appendDatagram(out []byte, route int, d *decode.Datagram) []byte {
	for _, number := range [...]int64{
		int64(route), d.Frame, d.Time.Unix(), int64(d.Time.Nanosecond()), int64(d.Elapsed),
		int64(d.Length), int64(d.WireLength), int64(d.IPID), int64(len(d.Payload)),
	} {
		out = binary.AppendVarint(out, number)
	}
	return appendSighting(append(out, d.Payload...), d.Sighting)
}

// parseDatagram reads what appendDatagram wrote, and returns the rest.
func parseDatagram(data []byte, routes []route, d *decode.Datagram) (decode.Direction, []byte) {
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
	size := next()
	d.Payload = data[:size:size]
	d.Sighting, data = parseSighting(data[size:])
	return r.dir, data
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
