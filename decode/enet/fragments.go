package enet

import (
	"cmp"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

const (
	// maxAssemblies exceeds what ENet's 64 kB window lets be in flight.
	maxAssemblies = 64
	// maxMessage and maxFragments bound one message, and maxHeld all of one direction.
	maxMessage   = 8 << 20
	maxFragments = 1 << 14
	maxHeld      = maxMessage + maxFragments*pieceCost
	pieceCost    = 16
	// keptBuffer is the largest buffer that is kept for the next message.
	keptBuffer = 32 << 10

	reassembledBuffer = "reassembled"
	tooLarge          = "A message of more than 8 MiB or 16384 fragments is not reassembled."
)

// messageKey identifies a fragmented message within its direction. A reliable
// one has its start sequence as the number, and no round.
type messageKey struct {
	decode.MessageCount
	reliable bool
}

// piece is one fragment, whose bytes are at from in its assembly's data.
type piece struct {
	index, offset, from, length uint32
}

// assembly is a fragmented message. It holds only the bytes that were captured,
// whatever length the fragments claim.
type assembly struct {
	key           messageKey
	count, length uint32
	// pieces is in order of index, and data in order of capture.
	pieces   []piece
	data     []byte
	complete bool

	acked, resends int
	events         []eventName
}

// assemblies lists the fragmented messages of one direction, oldest first. A
// reliable one stays after it is complete, for its resends and acks.
type assemblies []assembly

func (list assemblies) find(key messageKey) *assembly {
	for i := len(list) - 1; i >= 0; i-- {
		if list[i].key == key {
			return &list[i]
		}
	}
	return nil
}

// begin adds a message, which is valid until the next call.
func (list *assemblies) begin(key messageKey, c command) *assembly {
	var old assembly
	if len(*list) == maxAssemblies {
		spent := slices.IndexFunc(*list, func(a assembly) bool { return !a.key.reliable || a.acked >= int(a.count) })
		spent = max(spent, 0)
		old = (*list)[spent]
		old.empty()
		*list = slices.Delete(*list, spent, spent+1)
	}
	*list = append(*list, assembly{
		key: key, count: c.get(fragmentCount), length: c.get(messageLength),
		pieces: old.pieces, data: old.data, events: old.events[:0],
	})
	return &(*list)[len(*list)-1]
}

// trim gives up the oldest messages until the rest fit.
func (list assemblies) trim() {
	held := 0
	for i := len(list) - 1; i >= 0; i-- {
		if held += len(list[i].data) + pieceCost*len(list[i].pieces); held > maxHeld {
			list[i].empty()
		}
	}
}

func (list assemblies) clone() assemblies {
	clone := slices.Clone(list)
	for i := range clone {
		a := &clone[i]
		a.pieces, a.data, a.events = slices.Clone(a.pieces), slices.Clone(a.data), slices.Clone(a.events)
	}
	return clone
}

func (a *assembly) empty() {
	a.pieces, a.data = a.pieces[:0], a.data[:0]
	if cap(a.data)+pieceCost*cap(a.pieces) > keptBuffer {
		a.pieces, a.data = nil, nil
	}
}

// add keeps a fragment, and reports whether it was the last one lacking.
func (a *assembly) add(c command) (last bool, err *decode.Error) {
	index, payload := c.get(fragmentIndex), c.payload()
	place, repeated := slices.BinarySearchFunc(a.pieces, index, func(p piece, index uint32) int { return cmp.Compare(p.index, index) })
	switch {
	case c.get(fragmentCount) != a.count:
		return false, c.fault(fragmentCount, "is %d, but an earlier fragment said %d", c.get(fragmentCount), a.count)
	case c.get(messageLength) != a.length:
		return false, c.fault(messageLength, "is %d, but an earlier fragment said %d", c.get(messageLength), a.length)
	case repeated || a.complete:
		return false, nil
	case len(a.data)+len(payload) > int(a.length):
		return false, c.fault(messageLength, "is %d, but the fragments hold more", a.length)
	}
	a.pieces = slices.Insert(a.pieces, place, piece{index, c.get(fragmentOffset), uint32(len(a.data)), uint32(len(payload))})
	a.data = append(a.data, payload...)
	return len(a.pieces) == int(a.count), nil
}

// join appends the whole message to an empty buffer, and lets the fragments go.
// It reports whether they fit together.
func (a *assembly) join(whole []byte) ([]byte, bool) {
	defer a.empty()
	a.complete = true
	for _, p := range a.pieces {
		if int(p.offset) != len(whole) {
			return whole, false
		}
		whole = append(whole, a.data[p.from:p.from+p.length]...)
	}
	return whole, len(whole) == int(a.length)
}
