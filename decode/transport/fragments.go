package transport

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

const (
	// maxAssemblies bounds the unfinished messages of one direction. Those that are
	// never resent have no claim to more than usualAssemblies.
	maxAssemblies   = 256
	usualAssemblies = 64
	// maxMessage and maxFragments bound one message, and maxHeld all of one direction.
	maxMessage   = 8 << 20
	maxFragments = 1 << 14
	maxHeld      = maxMessage + maxFragments*pieceCost
	pieceCost    = 24
	// keptBuffer is the largest buffer that is kept for the next message.
	keptBuffer = 32 << 10

	reassembledBuffer = "reassembled"
	tooLarge          = "A message of more than 8 MiB or 16384 fragments is not reassembled."
	tooMany           = "More than 256 messages, or 8 MiB of them, lack a fragment or a known start; the oldest are given up."
)

// messageKey identifies a fragmented message within its direction.
type messageKey struct {
	decode.MessageCount
	joining  Joining
	reliable bool
}

// reliableKey names a message by its id, or by the number of its first or last fragment.
func reliableKey(p *Part, number int64) messageKey {
	f := &p.Fragment
	switch f.Joining {
	case ByIndex:
		number = int64(f.ID)
	case ByCountdown:
		number += int64(f.Index)
	default:
		number -= int64(f.Index)
	}
	return messageKey{MessageCount: decode.MessageCount{Series: p.Counter, Number: number}, joining: f.Joining, reliable: true}
}

// piece is one fragment, whose bytes are at from in its assembly's data.
type piece struct {
	// number is that of a reliable fragment.
	number                      int64
	index, offset, from, length uint32
}

// assembly is a fragmented message. It holds only the bytes that were captured,
// whatever length the fragments claim.
type assembly struct {
	key           messageKey
	count, length uint32
	// pieces is in the order of the message, and data in that of the capture.
	pieces []piece
	data   []byte
	// closed says that it was delivered or given up, and takes no more fragments.
	closed bool
}

// assemblies lists the fragmented messages of one direction, oldest first. Beyond
// its length lies storage for the next.
type assemblies []assembly

func (list assemblies) find(key messageKey) *assembly {
	for i := len(list) - 1; i >= 0; i-- {
		if list[i].key == key {
			return &list[i]
		}
	}
	return nil
}

// startingAt returns the countdown whose first known fragment has a number, or nil.
func (list assemblies) startingAt(counter int, number int64) *assembly {
	for i := len(list) - 1; i >= 0; i-- {
		a := &list[i]
		if a.key.joining == ByCountdown && a.key.Series == counter && len(a.pieces) > 0 && a.pieces[0].number == number {
			return a
		}
	}
	return nil
}

// begin adds a message, which is valid until the list changes. It reports whether
// a reliable one had to make room.
func (list *assemblies) begin(key messageKey, f *Fragment) (a *assembly, gaveUp bool) {
	if len(*list) >= usualAssemblies {
		spent := slices.IndexFunc(*list, func(a assembly) bool { return !a.key.reliable })
		gaveUp = spent < 0 && len(*list) == maxAssemblies
		if spent >= 0 || gaveUp {
			list.remove(&(*list)[max(spent, 0)])
		}
	}
	*list = slices.Grow(*list, 1)[:len(*list)+1]
	a = &(*list)[len(*list)-1]
	*a = assembly{key: key, count: f.Count.Value, length: f.Length.Value, pieces: a.pieces, data: a.data}
	return a, gaveUp
}

func (list *assemblies) remove(a *assembly) {
	a.close()
	all, spare := *list, *a
	last := len(all) - 1
	i := last
	for &all[i] != a {
		i--
	}
	copy(all[i:], all[i+1:])
	all[last] = spare
	*list = all[:last]
}

// trim gives up the oldest messages until the rest fit, and reports whether there were any.
func (list assemblies) trim() (gaveUp bool) {
	held := 0
	for i := len(list) - 1; i >= 0; i-- {
		held += len(list[i].data) + pieceCost*len(list[i].pieces)
		if held > maxHeld && !list[i].closed {
			list[i].close()
			gaveUp = true
		}
	}
	return gaveUp
}

func (list assemblies) clone() assemblies {
	clone := slices.Clone(list)
	for i := range clone {
		a := &clone[i]
		a.pieces = slices.Clone(a.pieces)
		a.data = slices.Clone(a.data)
	}
	return slices.Clip(clone)
}

func (a *assembly) close() {
	a.closed = true
	a.pieces, a.data = a.pieces[:0], a.data[:0]
	if cap(a.data)+pieceCost*cap(a.pieces) > keptBuffer {
		a.pieces, a.data = nil, nil
	}
}

// add keeps a fragment, unless it has it already.
func (a *assembly) add(p *Part, number int64) error {
	f := &p.Fragment
	index := f.Index
	if f.Joining == ByCountdown {
		index = maxFragments - f.Index
	}
	place, repeated := slices.BinarySearchFunc(a.pieces, index, func(p piece, index uint32) int { return cmp.Compare(p.index, index) })
	switch {
	case f.Count.Value != a.count:
		return p.fault("fragment count", f.Count, "is %d, but an earlier fragment said %d", f.Count.Value, a.count)
	case f.Length.Value != a.length:
		return p.fault("message length", f.Length, "is %d, but an earlier fragment said %d", f.Length.Value, a.length)
	case repeated || a.closed:
		return nil
	case f.Joining == ByOffset && len(a.data)+len(p.Data) > int(a.length):
		return p.fault("message length", f.Length, "is %d, but the fragments hold more", a.length)
	}
	added := piece{number: number, index: index, offset: f.Offset.Value, from: uint32(len(a.data)), length: uint32(len(p.Data))}
	a.pieces = slices.Insert(a.pieces, place, added)
	a.data = append(a.data, p.Data...)
	return nil
}

// hasAll reports whether no fragment is known to be lacking. A countdown may yet
// have begun before its first piece.
func (a *assembly) hasAll() bool {
	if len(a.pieces) == 0 {
		return false
	}
	if a.key.joining == ByCountdown {
		return int64(len(a.pieces)) == a.key.Number-a.pieces[0].number+1
	}
	return len(a.pieces) == int(a.count)
}

func (p *Part) fault(field string, at Stated, reason string, values ...any) error {
	return &decode.Error{Field: field, Bit: at.Bit, Buffer: p.Place.buffer, Reason: fmt.Sprintf(reason, values...)}
}

// collect keeps a fragment, and returns its message or nil.
func (v *visit) collect(p *Part, key messageKey, number int64) *assembly {
	f := &p.Fragment
	if f.Length.Value > maxMessage || f.Count.Value > maxFragments || f.Index >= maxFragments {
		v.packet.Unreadable = tooLarge
		return nil
	}
	var gaveUp bool
	message := v.from.partial.find(key)
	if message == nil {
		message, gaveUp = v.from.partial.begin(key, f)
	}
	if len(message.data)+len(p.Data) > maxMessage {
		message.close()
		v.packet.Unreadable = tooLarge
		return nil
	}
	v.reject(message.add(p, number))
	if v.from.partial.trim() || gaveUp {
		v.packet.Unreadable = tooMany
	}
	return message
}

// join returns the bytes of a message that has all its fragments, if they fit together.
func (v *visit) join(p *Part, a *assembly) (data []byte, ok bool) {
	start := len(v.joined)
	fits := len(a.data) == int(a.length)
	for _, piece := range a.pieces {
		fits = fits && int(piece.offset) == len(v.joined)-start
		v.joined = append(v.joined, a.data[piece.from:piece.from+piece.length]...)
	}
	if a.key.joining == ByOffset && !fits {
		v.reject(p.fault("fragment offset", p.Fragment.Offset, "the fragments overlap or leave a gap"))
		return nil, false
	}
	return v.joined[start:], true
}
