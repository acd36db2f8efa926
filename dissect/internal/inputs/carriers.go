package inputs

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/deque"
)

// maxAbsent bounds the absent packets that are kept one by one.
const maxAbsent = 1 << 15

// carriers lists, in order of sequence, the packets that bear on the open
// inputs. It works out what those absent from the capture can have carried.
type carriers struct {
	list deque.Deque[carrier]
	// absent holds the packets since last. The next captured one shows what they held.
	absent []carrier
	// last is the newest captured packet with inputs.
	last    carrier
	hasLast bool
	// depth is the most ticks that a history has spanned.
	depth int64
	// stride is the fewest ticks by which a packet has moved on from the one before.
	stride int64
	// lastIrregular is the newest sequence that was anything but captured and
	// delivered in order.
	lastIrregular int64
	// denseTicks says that ticks count inputs, and are not timestamps.
	denseTicks bool
	// numbered says that packets have sequences, which reveal absent ones.
	numbered bool
	// arriveInOrder, if set, reports whether the server gets the packets in the order of the capture.
	arriveInOrder func() bool
}

// addAbsent takes a packet that is not in the capture.
func (c *carriers) addAbsent(packet carrier) {
	if !c.hasLast {
		return
	}
	c.absent = append(c.absent, packet)
	if len(c.absent) > maxAbsent {
		c.absent = append(c.absent[:0], groupOf(c.absent))
	}
}

// addCaptured takes a captured packet with inputs, and accounts for the packets
// that came, or may have come, between the last such packet and this one.
func (c *carriers) addCaptured(next carrier) {
	if next.oldest.Epoch == next.newest.Epoch {
		c.depth = max(c.depth, next.depth())
	}
	switch {
	case !c.hasLast:
		c.allowForEarlierPackets(&next)
	case len(c.absent) > 0:
		c.placeAbsent(&next)
	case !c.numbered:
		c.allowForUnnumberedPackets(&next)
	}
	c.push(next)
	c.last = next
	c.hasLast = true
}

func (c *carriers) push(packet carrier) {
	inOrder := !packet.overtaken && packet.oldest.Compare(c.last.oldest) >= 0
	regular := packet.captured && packet.outcome == arrived && inOrder
	if !regular {
		c.lastIrregular = packet.seq
	}
	*c.list.Push() = packet
}

// placeAbsent lists the absent packets between the last captured one and next.
func (c *carriers) placeAbsent(next *carrier) {
	last := &c.last
	sameEpoch := next.newest.Epoch == last.newest.Epoch
	onePerTick := c.denseTicks && sameEpoch && next.newest.Tick-last.newest.Tick == int64(len(c.absent))+1
	if onePerTick {
		c.placeOnePerTick(next)
	} else {
		group := groupOf(c.absent)
		group.oldest, group.newest = last.oldest, next.newest
		group.newestAtLeast = last.newest
		c.push(group)
	}
	c.absent = c.absent[:0]
}

// placeOnePerTick reconstructs the histories of absent packets that each added
// one tick. If packet 10 carried inputs 1-3 and packet 13 carries 4-6, then
// packet 11 carried 2-4 and packet 12 carried 3-5.
func (c *carriers) placeOnePerTick(next *carrier) {
	last := &c.last
	// Some clients drop inputs from the history as the server acks them. Where
	// such a history began is known only if it did not move at all.
	oldestKnown := last.oldest == next.oldest || next.depth() == c.depth
	for i, packet := range c.absent {
		tick := last.newest.Tick + int64(i) + 1
		packet.newest = decode.InputID{Epoch: last.newest.Epoch, Tick: tick}
		packet.newestAtLeast = packet.newest
		packet.oldest = decode.InputID{Epoch: last.newest.Epoch, Tick: tick - c.depth + 1}
		packet.exact = packet.exact && oldestKnown
		if !packet.exact || packet.oldest.Compare(last.oldest) < 0 {
			packet.oldest = last.oldest
		}
		c.push(packet)
	}
}

// allowForEarlierPackets covers a capture that starts mid-game: every input in
// its first packet, but the newest, may have been sent before.
func (c *carriers) allowForEarlierPackets(first *carrier) {
	justBeforeNewest := first.newest
	justBeforeNewest.Ordinal--
	c.push(possiblePackets(beforeAllInputs, justBeforeNewest, beforeAllInputs, first.seq-1))
}

// allowForUnnumberedPackets covers a protocol without sequences, where the only
// sign of absent packets is that the ticks advance further than usual.
func (c *carriers) allowForUnnumberedPackets(next *carrier) {
	advance := next.newest.Tick - c.last.newest.Tick
	if advance > 0 && (c.stride == 0 || advance < c.stride) {
		c.stride = advance
	}
	if advance > c.stride {
		c.push(possiblePackets(c.last.oldest, next.newest, c.last.newest, next.seq))
	}
}

// allowForLaterPackets covers the end of the capture: the inputs in its last
// packet may have been sent again.
func (c *carriers) allowForLaterPackets() {
	if c.hasLast {
		c.push(possiblePackets(c.last.oldest, afterAllInputs, c.last.newest, c.last.seq+1))
	}
}

// allSettled reports whether every packet that can carry the input has its fate.
func (c *carriers) allSettled(id decode.InputID) bool {
	return c.hasLast && c.last.startsAfter(id)
}

// onlyAbsentCarry reports whether the inputs from first up to, but without,
// next can only have been in absent packets.
func (c *carriers) onlyAbsentCarry(first, next decode.InputID) bool {
	for i := range c.list.Len() {
		packet := c.list.At(i)
		if packet.captured && !packet.endsBefore(first) {
			return packet.oldest.Compare(next) >= 0
		}
	}
	return false
}
