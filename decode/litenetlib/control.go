package litenetlib

import (
	"encoding/binary"
	"time"

	"github.com/tickscope/tickscope/decode/transport"
)

const (
	// pingCounter numbers the pings, apart from every channel.
	pingCounter = 256

	// Protocol ids before firstWithPeerID are those of 0.9.
	oldestProtocol  = 10
	firstWithPeerID = 12
	newestProtocol  = 13

	// Times count 100 ns from the year 1.
	ticksPerSecond = 10_000_000
	unixEpoch      = 621355968000000000
	year2200       = unixEpoch + 7258118400*ticksPerSecond
)

// isRequest reports whether a datagram starts as any version's connect request does.
func isRequest(payload []byte) bool {
	const leastSize = 30
	if len(payload) < leastSize {
		return false
	}
	number := payload[0] & propertyMask
	if numberings[0][number] != connectRequest && numberings[firstVersion][number] != connectRequest {
		return false
	}
	id := binary.LittleEndian.Uint32(payload[1:])
	return id >= oldestProtocol && id <= newestProtocol
}

// readControl reads one of the library's own packets.
func (r *reader) readControl(kind property, end int) {
	part := r.out.Add(transport.Plain, propertyNames[kind])
	part.Own = true
	switch kind {
	case ping, pong:
		r.readPing(kind, part)
	case connectRequest:
		r.readRequest(end)
	case connectAccept:
		r.readAccept()
	case disconnect:
		r.readTime("connect time")
		r.readRest("application data", end)
		r.out.Closes = true
	case mtuCheck, mtuOK:
		r.readMTU(end)
		r.out.Probe = true
	case shutdownOK, invalidProtocol:
		r.out.Closes = true
	case peerNotFound:
		size := r.Left() / 8
		if size > 1 && size != 10 && size != 14 {
			r.out.Unusual = true
		}
		r.readRest("data", end)
	default:
		// Any bytes would pass for these, so they say nothing of the protocol or its version.
		r.out.Unusual = true
		r.readRest("data", end)
	}
}

func (r *reader) readRest(name string, end int) {
	if end > r.Pos() {
		r.Bytes(name, (end-r.Pos())/8)
	}
}

// readTime reads a date. One that no clock would show makes the datagram unusual.
func (r *reader) readTime(name string) uint64 {
	ticks := r.Little(name, 64)
	if ticks < unixEpoch || ticks > year2200 {
		r.out.Unusual = true
	} else if r.Showing() {
		since := int64(ticks - unixEpoch)
		r.Tree.Describe(time.Unix(since/ticksPerSecond, since%ticksPerSecond*100).UTC().Format(time.RFC3339Nano))
	}
	return ticks
}

func (r *reader) readPing(kind property, part *transport.Part) {
	part.Kind, part.KeepAlive = transport.Ping, true
	part.Counter = pingCounter
	part.Number, part.Bits = r.Little("number", 16)&sequenceMask, sequenceBits
	part.Place = transport.PlaceOf(&r.Reader, nil)
	if kind == pong {
		part.Kind = transport.Ack
		r.readTime("time")
		r.shows(transport.Conclusive)
	}
	r.out.Unusual = r.out.Unusual || !r.OK()
}

func (r *reader) readRequest(end int) {
	const ipv4Size, ipv6Size = 16, 28
	id := r.Little("protocol id", 32)
	r.out.Unusual = r.out.Unusual || id < oldestProtocol || id > newestProtocol
	r.out.Token = transport.LabelOf(r.readTime("connect time"))
	r.out.Handshake = transport.Request
	if id >= firstWithPeerID {
		r.Little("peer id", 32)
	}
	size := r.Little("address length", 8)
	if size != ipv4Size && size != ipv6Size {
		r.refuse("is %d, and not %d or %d", size, ipv4Size, ipv6Size)
	}
	r.Bytes("address", int(size))
	r.readRest("application data", end)
}

func (r *reader) readAccept() {
	r.out.Token = transport.LabelOf(r.readTime("connect time"))
	r.out.Handshake = transport.Accept
	if number := r.Little("connection number", 8); number > connectionMask {
		r.refuse("is %d, and the highest is %d", number, connectionMask)
	}
	if reused := r.Little("reused", 8); reused > 1 {
		r.refuse("is %d, and not 0 or 1", reused)
	}
	if r.Left() > 0 {
		r.Little("peer id", 32)
	}
	r.out.Unusual = r.out.Unusual || !r.OK()
}

// readMTU leaves the filler alone: it is left-over memory, which can hold earlier packets.
func (r *reader) readMTU(end int) {
	const sizeFields, largest = 1 + 4 + 4, 1 << 16
	size := int(r.Little("size", 32))
	if size < max(sizeFields, end/8) || size > largest {
		r.refuse("is %d in a packet of %d bytes", size, end/8)
	}
	r.Bytes("filler", size-sizeFields)
	if again := int(r.Little("size again", 32)); again != size {
		r.refuse("is %d, but the first was %d", again, size)
	}
	if r.OK() {
		r.shows(transport.Telling)
	}
}
