// Package record holds the results of an analysis, in the shapes that exports
// write. What is not known is left out of the JSON: such members are pointers,
// or are never validly zero.
package record

import (
	"math"
	"net/netip"
	"time"
)

// Schema is the version of the record shapes. Members may be added within a
// version; none is removed or changes its meaning.
const Schema = 1

// Record is a pointer to one of this package's record types.
type Record interface {
	// RecordType returns what the record's "type" member holds.
	RecordType() Type
}

// Type names a kind of record.
type Type string

// The record types.
const (
	TypeCapture    Type = "capture"
	TypeDatagram   Type = "datagram"
	TypePacket     Type = "packet"
	TypeInput      Type = "input"
	TypeEvent      Type = "event"
	TypeSnapshot   Type = "snapshot"
	TypeReplay     Type = "replay"
	TypeShot       Type = "shot"
	TypeMessage    Type = "message"
	TypeSeries     Type = "series"
	TypeFinding    Type = "finding"
	TypeConnection Type = "connection"
)

// Types lists every record type.
func Types() []Type {
	return []Type{
		TypeCapture, TypeDatagram, TypePacket, TypeInput, TypeEvent,
		TypeSnapshot, TypeReplay, TypeShot, TypeMessage, TypeSeries, TypeFinding, TypeConnection,
	}
}

// New returns an empty record of the given type, or nil for an unknown type.
func New(t Type) Record {
	switch t {
	case TypeCapture:
		return &Capture{}
	case TypeDatagram:
		return &Datagram{}
	case TypePacket:
		return &Packet{}
	case TypeInput:
		return &Input{}
	case TypeEvent:
		return &Event{}
	case TypeSnapshot:
		return &Snapshot{}
	case TypeReplay:
		return &Replay{}
	case TypeShot:
		return &Shot{}
	case TypeMessage:
		return &Message{}
	case TypeSeries:
		return &Series{}
	case TypeFinding:
		return &Finding{}
	case TypeConnection:
		return &Connection{}
	}
	return nil
}

// Header is the start of every record about a connection.
type Header struct {
	Type Type `json:"type"`
	// Conn numbers connections and other UDP flows from 1, as they appear.
	Conn   int            `json:"conn,omitzero"`
	Client netip.AddrPort `json:"client,omitzero"`
	// Frame is the first frame that carries or completes the record's subject,
	// and Time its distance in seconds from the capture's first frame.
	Frame int64   `json:"frame,omitzero"`
	Time  float64 `json:"time"`
}

// RecordType implements [Record].
func (h *Header) RecordType() Type { return h.Type }

// Head returns the header itself, which makes it reachable through [Located].
func (h *Header) Head() *Header { return h }

// Located is a record with a [Header]: any but [Capture].
type Located interface {
	Record
	Head() *Header
}

// Seconds converts a duration to the unit of [Header.Time].
func Seconds(d time.Duration) float64 {
	// One division rounds once, so that the JSON shows the timestamp's own digits.
	return float64(d) / float64(time.Second)
}

// Capture is the first record of an export.
type Capture struct {
	Type   Type `json:"type"`
	Schema int  `json:"schema"`
	// Version is that of the tool that wrote the export.
	Version string `json:"version"`
	// Source names the files or the interface.
	Source string `json:"source"`
	// Start is the time of the first frame.
	Start time.Time `json:"start,omitzero"`
}

// RecordType implements [Record].
func (*Capture) RecordType() Type { return TypeCapture }

// Datagram is one UDP datagram of any protocol. Its header has no client,
// which is not yet known when a flow begins.
type Datagram struct {
	Header
	Src netip.AddrPort `json:"src"`
	Dst netip.AddrPort `json:"dst"`
	// Length is the payload size by the UDP header.
	Length int `json:"length"`
	// Truncated says that the snap length cut the payload.
	Truncated bool `json:"truncated,omitzero"`
	Sighting
	// Payload is the captured bytes, for filters to search. The JSON leaves it out.
	Payload string `json:"-"`
}

// Span returns the first and the last time that a record is about, in seconds.
func Span(rec Located) (start, end float64) {
	switch rec := rec.(type) {
	case *Finding:
		return rec.Time, rec.EndTime
	case *Connection:
		return rec.Time, rec.EndTime
	case *Series:
		// The next whole second belongs to the next record.
		return rec.Time, math.Nextafter(rec.Time+1, rec.Time)
	case *Packet:
		if rec.Due != nil {
			return *rec.Due, *rec.Due
		}
	}
	return rec.Head().Time, rec.Head().Time
}
