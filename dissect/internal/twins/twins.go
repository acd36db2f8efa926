// Package twins finds connections that are the same traffic under other
// addresses, as a capture on both sides of a NAT or a relay shows it.
package twins

import (
	"cmp"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/bytesum"
)

const (
	// Of the first sampled datagrams each way, a sketch keeps those with the lowest
	// checksums. Twins then keep the same ones, even if one of them lacks a few.
	sampled    = 64
	sketchSize = 6
	// leastShared of them must be in both connections, each way. A server may send
	// every client the same, and idle clients may answer alike.
	leastShared = 4
	// maxTransit is how long a datagram may take from one side to the other.
	maxTransit = 50 * time.Millisecond
	// maxIndexed bounds the datagrams that an [Index] remembers.
	maxIndexed = 1 << 16
)

// sighting is a datagram that passed at some time.
type sighting struct {
	checksum uint32
	at       time.Duration
}

// Sketch stands for the first datagrams of a connection.
type Sketch struct {
	seen   [2]int
	lowest [2][]sighting
}

// Add takes the connection's next datagram.
func (s *Sketch) Add(dir decode.Direction, datagram *decode.Datagram) {
	if s.seen[dir] == sampled {
		return
	}
	s.seen[dir]++
	added := sighting{checksum: bytesum.Of(datagram.Payload), at: datagram.Elapsed}
	place, known := slices.BinarySearchFunc(s.lowest[dir], added, func(a, b sighting) int { return cmp.Compare(a.checksum, b.checksum) })
	if !known && place < sketchSize {
		kept := s.lowest[dir][:min(len(s.lowest[dir]), sketchSize-1)]
		s.lowest[dir] = slices.Insert(kept, place, added)
	}
}

// Index remembers the connections that have ended.
type Index struct {
	// owners has several for a datagram that a server sent to every client.
	owners map[uint32][]owner
	size   int
}

type owner struct {
	conn int
	at   time.Duration
}

// Add returns the connection with the same traffic as this one, or 0.
func (x *Index) Add(conn int, sketch *Sketch) int {
	if min(len(sketch.lowest[0]), len(sketch.lowest[1])) < leastShared {
		return 0
	}
	down := x.sharing(sketch.lowest[decode.ServerToClient])
	for _, twin := range x.sharing(sketch.lowest[decode.ClientToServer]) {
		if slices.Contains(down, twin) {
			return twin
		}
	}
	if x.owners == nil || x.size >= maxIndexed {
		*x = Index{owners: map[uint32][]owner{}}
	}
	for _, s := range slices.Concat(sketch.lowest[:]...) {
		x.owners[s.checksum] = append(x.owners[s.checksum], owner{conn: conn, at: s.at})
		x.size++
	}
	return 0
}

// sharing returns the connections that have most of these datagrams at the same times.
func (x *Index) sharing(sightings []sighting) (conns []int) {
	shared := map[int]int{}
	for _, s := range sightings {
		for _, o := range x.owners[s.checksum] {
			if (o.at - s.at).Abs() > maxTransit {
				continue
			}
			shared[o.conn]++
			if shared[o.conn] == leastShared {
				conns = append(conns, o.conn)
			}
		}
	}
	return conns
}
