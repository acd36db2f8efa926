// Package bandwidth says where a capture's bytes went. It counts in bits, so
// that every breakdown adds up exactly to what was on the wire.
package bandwidth

import (
	"errors"

	"github.com/tickscope/tickscope/decode"
)

// ErrNoDatagrams is returned for an input that has only decoded records.
var ErrNoDatagrams = errors.New("bandwidth is measured on raw bytes, and this bug report is shown from its stored records")

// Usage is the bandwidth of one connection, or of all.
type Usage struct {
	// Conn is 0 for all connections.
	Conn int `json:"conn,omitzero"`
	// Time and EndTime are those of the first and the last datagram counted.
	Time    float64 `json:"time"`
	EndTime float64 `json:"end_time"`
	C2S     Traffic `json:"c2s"`
	S2C     Traffic `json:"s2c"`

	// History is nil without key-compressed inputs, Deltas without delta snapshots.
	History *Saving `json:"history,omitzero"`
	Deltas  *Saving `json:"deltas,omitzero"`
	// Depths is in order of depth.
	Depths []Depth `json:"depths,omitzero"`
	// Notes say what could not be measured, and why.
	Notes []string `json:"notes,omitzero"`
}

// Traffic returns the usage of one direction.
func (u *Usage) Traffic(dir decode.Direction) *Traffic {
	if dir == decode.ClientToServer {
		return &u.C2S
	}
	return &u.S2C
}

// Traffic is one direction. Messages, Fields and Entities each add up to
// WireBytes, and are in order of size, the largest first.
type Traffic struct {
	// Datagrams and WireBytes include duplicates.
	Datagrams int64 `json:"datagrams"`
	WireBytes int64 `json:"wire_bytes"`
	// KbitPerSecond is defined as in a connection's record, so it leaves out
	// duplicates and other traffic. It is 0 if no time passed.
	KbitPerSecond float64 `json:"kbit_per_s,omitzero"`
	Messages      []Row   `json:"messages"`
	Fields        []Row   `json:"fields"`
	Entities      []Row   `json:"entities"`
	// Calls, Nodes and Properties are nil unless the protocol has them. Each ends
	// with a row for the rest of WireBytes.
	Calls      []Row `json:"calls,omitzero"`
	Nodes      []Row `json:"nodes,omitzero"`
	Properties []Row `json:"properties,omitzero"`
	// Unchanged is the part of Fields that told the receiver nothing new.
	Unchanged []Row `json:"unchanged"`
}

// Row is one line of a breakdown. A name in parentheses is not the protocol's.
type Row struct {
	Name string `json:"name"`
	Bits int64  `json:"bits"`
	// Count is how often it was sent.
	Count int64 `json:"count"`
}

// Bytes returns the row's size to the nearest byte.
func (r Row) Bytes() int64 { return wholeBytes(r.Bits) }

func wholeBytes(bits int64) int64 { return (bits + 4) / 8 }

// Saving compares what was sent with what would have been without a technique.
type Saving struct {
	SentBits  int64 `json:"sent_bits"`
	PlainBits int64 `json:"plain_bits"`
	SavedBits int64 `json:"saved_bits"`
	// Estimated says that PlainBits rests on the mean size of each field.
	Estimated bool `json:"estimated,omitzero"`
}

// Depth is what an input history of some depth would have done on this capture.
type Depth struct {
	Ticks int `json:"ticks"`
	// Actual marks a depth that the capture used.
	Actual bool `json:"actual,omitzero"`
	// Bits is the size of the histories in the captured packets.
	Bits int64 `json:"bits"`
	// Recovered inputs arrive only in a later packet's history, Lost ones never.
	Recovered int64 `json:"recovered"`
	Lost      int64 `json:"lost"`
}
