// Package decode is the message model that every game protocol is translated
// into. A [Protocol] recognises its traffic, and its [Decoder] turns each UDP
// [Datagram] into a [Packet] of inputs, events, acks and snapshots. Any part of
// a packet may be absent: an analysis runs when the parts it needs are there.
package decode

import (
	"fmt"
	"net/netip"
	"time"
)

// Datagram is one UDP datagram of a capture, after IP reassembly.
type Datagram struct {
	// Frame is Wireshark's number, from 1, of the frame that completes it.
	Frame int64
	// Time is the capture's timestamp, and Elapsed the time since the
	// capture's first frame, which need not be UDP.
	Time    time.Time
	Elapsed time.Duration
	// LeftOut is how much of the time since the datagram before was filled by
	// traffic that a filter left out. The capture itself did not pause for that long.
	LeftOut time.Duration

	Src, Dst netip.AddrPort
	// Payload is what was captured of the UDP payload.
	Payload []byte
	// Offset is where Payload lies in the files that the source reads, taken as one.
	// It is 0 if it does not lie there as it is, or the source does not say.
	Offset int64
	// Length is the payload size by the UDP header.
	Length int
	// WireLength is the size of all the frames that carried the datagram.
	WireLength int
	// IPID is the identification of its IPv4 header, or 0. A datagram that is
	// captured twice keeps it, and one that is sent twice does not.
	IPID uint16
	// Sighting is nil unless a capture at the other end shows something of it.
	Sighting *Sighting
	// Layers names what lies beneath UDP, such as "Ethernet, VLAN, IPv4".
	Layers string
}

// Truncated reports whether the capture's snap length cut the payload.
func (d *Datagram) Truncated() bool { return len(d.Payload) < d.Length }

// Direction tells which end sent a datagram. It can index an array of two.
type Direction uint8

// The two directions, written "c2s" and "s2c".
const (
	ClientToServer Direction = iota
	ServerToClient
)

// Reverse returns the direction in which replies travel.
func (d Direction) Reverse() Direction { return d ^ 1 }

func (d Direction) String() string {
	if d == ClientToServer {
		return "c2s"
	}
	return "s2c"
}

// MarshalText implements [encoding.TextMarshaler].
func (d Direction) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Direction) UnmarshalText(text []byte) error {
	switch string(text) {
	case "c2s":
		*d = ClientToServer
	case "s2c":
		*d = ServerToClient
	default:
		return fmt.Errorf("direction %q is neither c2s nor s2c", text)
	}
	return nil
}
