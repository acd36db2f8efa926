package transport

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

const (
	// maxAssemblies exceeds what a window of 64 kB lets be in flight.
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
// one has the number of its first fragment, and no round.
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
	contents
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
func (list *assemblies) begin(key messageKey, f *Fragment) *assembly {
	var old assembly
	if len(*list) == maxAssemblies {
		spent := slices.IndexFunc(*list, func(a assembly) bool { return !a.key.reliable || a.acked >= int(a.count) })
		spent = max(spent, 0)
		old = (*list)[spent]
		old.empty()
		*list = slices.Delete(*list, spent, spent+1)
	}
	*list = append(*list, assembly{
		key: key, count: f.Count.Value, length: f.Length.Value,
		pieces: old.pieces, data: old.data, contents: contents{events: old.events[:0]},
	})
	return &(*list)[len(*list)-1]
}

// trim gives up the oldest messages until the rest fit.
func (list assemblies) trim() {
	held := 0
	for i := len(list) - 1; i >= 0; i-- {
		held += len(list[i].data) + pieceCost*len(list[i].pieces)
		if held > maxHeld {
			list[i].empty()
		}
	}
}

func (list assemblies) clone() assemblies {
	clone := slices.Clone(list)
	for i := range clone {
		a := &clone[i]
		a.pieces = slices.Clone(a.pieces)
		a.data = slices.Clone(a.data)
		a.events = slices.Clone(a.events)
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
func (a *assembly) add(p *Part) (last bool, err error) {
	f := &p.Fragment
	place, repeated := slices.BinarySearchFunc(a.pieces, f.Index, func(p piece, index uint32) int { return cmp.Compare(p.index, index) })
	switch {
	case f.Count.Value != a.count:
		return false, p.fault("fragment count", f.Count, "is %d, but an earlier fragment said %d", f.Count.Value, a.count)
	case f.Length.Value != a.length:
		return false, p.fault("message length", f.Length, "is %d, but an earlier fragment said %d", f.Length.Value, a.length)
	case repeated || a.complete:
		return false, nil
	case len(a.data)+len(p.Data) > int(a.length):
		return false, p.fault("message length", f.Length, "is %d, but the fragments hold more", a.length)
	}
	added := piece{index: f.Index, offset: f.Offset.Value, from: uint32(len(a.data)), length: uint32(len(p.Data))}
	a.pieces = slices.Insert(a.pieces, place, added)
	a.data = append(a.data, p.Data...)
	return len(a.pieces) == int(a.count), nil
}

// join appends the whole message to out, and lets the fragments go. It reports
// whether they fit together.
func (a *assembly) join(out []byte) ([]byte, bool) {
	defer a.empty()
	a.complete = true
	start := len(out)
	for _, p := range a.pieces {
		if int(p.offset) != len(out)-start {
			return out, false
		}
		out = append(out, a.data[p.from:p.from+p.length]...)
	}
	return out, len(out)-start == int(a.length)
}

func (p *Part) fault(field string, at Stated, reason string, values ...any) error {
	return &decode.Error{Field: field, Bit: at.Bit, Buffer: p.Place.buffer, Reason: fmt.Sprintf(reason, values...)}
}

// collect keeps a fragment. If that completes its message, it returns the message and its bytes.
func (v *visit) collect(p *Part, key messageKey) (*assembly, []byte) {
	if p.Fragment.Length.Value > maxMessage || p.Fragment.Count.Value > maxFragments {
		v.packet.Unreadable = tooLarge
		return nil, nil
	}
	message := v.from.partial.find(key)
	if message == nil {
		message = v.from.partial.begin(key, &p.Fragment)
	}
	last, err := message.add(p)
	if !last {
		v.reject(err)
		v.from.partial.trim()
		return nil, nil
	}
	start := len(v.joined)
	joined, fits := message.join(v.joined)
	v.joined = joined
	if !fits {
		v.reject(p.fault("fragment offset", p.Fragment.Offset, "the fragments overlap or leave a gap"))
		return nil, nil
	}
	return message, joined[start:]
}
