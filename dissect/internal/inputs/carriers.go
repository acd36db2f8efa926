package inputs

import (
	"math"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/internal/deque"
)

var (
	beginning = decode.InputID{Epoch: math.MinInt}
	end       = decode.InputID{Epoch: math.MaxInt}
)

// carrier is a settled packet that carried inputs, or absent packets that may have.
type carrier struct {
	oldest, newest decode.InputID
	// reach is the least that its newest input can be.
	reach decode.InputID
	// seq is the first of its packets.
	seq, packets int64
	// exact is false where oldest and newest are only bounds.
	exact, captured bool
	arrived, lost   bool
	// inferred goes with lost. mayAllFail is true unless a packet is acked.
	inferred, mayAllFail bool

	overtaken              bool
	overtakenBy, ackedWith int64
}

func carrierOf(slot *delivery.Slot) carrier {
	return carrier{
		oldest: slot.Contents.Oldest, newest: slot.Contents.Newest, reach: slot.Contents.Newest,
		seq: slot.Seq, packets: 1, exact: true, captured: slot.Captured,
		arrived: slot.Fate.Arrived(), lost: slot.Fate.Lost(), inferred: slot.Inferred, mayAllFail: !slot.Fate.Arrived(),
		overtaken: slot.Overtaken(), overtakenBy: slot.OvertakenBy, ackedWith: slot.AckedWith,
	}
}

// unseen stands for packets beyond an end of the capture.
func unseen(oldest, newest, reach decode.InputID, seq int64) carrier {
	return carrier{oldest: oldest, newest: newest, reach: reach, seq: seq, mayAllFail: true}
}

// carriers lists, in order of sequence, the packets that bear on the open inputs.
type carriers struct {
	list deque.Deque[carrier]
	// absent waits for the next captured inputs, which show what it held.
	absent []carrier
	// last is the newest captured packet with inputs.
	last    carrier
	started bool
	// depth is the most ticks that a history has spanned, and stride the fewest
	// by which one packet has moved on from another.
	depth, stride int64
	// lastTroubled is the newest sequence that was not plainly captured and
	// delivered in order.
	lastTroubled int64
	// dense says that ticks count inputs; numbered, that sequences reveal absent packets.
	dense, numbered bool
}

// maxAbsent bounds the absent packets kept one by one.
const maxAbsent = 1 << 15

func (c *carriers) add(slot *delivery.Slot) {
	switch {
	case slot.Contents.HasInputs:
	case !slot.Captured && c.started:
		c.absent = append(c.absent, carrierOf(slot))
		if len(c.absent) > maxAbsent {
			c.absent = append(c.absent[:0], merged(c.absent))
		}
		return
	default:
		return
	}

	next := carrierOf(slot)
	if next.oldest.Epoch == next.newest.Epoch {
		c.depth = max(c.depth, next.newest.Tick-next.oldest.Tick+1)
	}
	switch {
	case !c.started:
		// A capture may start at any point of a history.
		before := next.newest
		before.Ordinal--
		c.push(unseen(beginning, before, beginning, next.seq-1))
	case len(c.absent) > 0:
		c.addAbsent(&next)
	case !c.numbered:
		c.allowForUnnumbered(&next)
	}
	c.push(next)
	c.last, c.started = next, true
}

func (c *carriers) push(packet carrier) {
	if !packet.captured || !packet.arrived || packet.overtaken || packet.oldest.Compare(c.last.oldest) < 0 {
		c.lastTroubled = packet.seq
	}
	*c.list.Push() = packet
}

// addAbsent places the packets absent between the last captured one and next.
func (c *carriers) addAbsent(next *carrier) {
	last := &c.last
	onePerTick := c.dense && next.newest.Epoch == last.newest.Epoch &&
		next.newest.Tick-last.newest.Tick == int64(len(c.absent))+1
	if !onePerTick {
		all := merged(c.absent)
		all.oldest, all.newest, all.reach = last.oldest, next.newest, last.newest
		c.push(all)
	} else {
		for i, absent := range c.absent {
			absent.newest = decode.InputID{Epoch: last.newest.Epoch, Tick: last.newest.Tick + int64(i) + 1}
			absent.oldest = decode.InputID{Epoch: last.newest.Epoch, Tick: absent.newest.Tick - c.depth + 1}
			absent.reach = absent.newest
			// A history that shrinks as the server acks has no depth to go by.
			absent.exact = absent.exact && (last.oldest == next.oldest || c.full(next))
			if !absent.exact || absent.oldest.Compare(last.oldest) < 0 {
				absent.oldest = last.oldest
			}
			c.push(absent)
		}
	}
	c.absent = c.absent[:0]
}

// allowForUnnumbered supposes absent packets wherever the ticks leap.
func (c *carriers) allowForUnnumbered(next *carrier) {
	advance := next.newest.Tick - c.last.newest.Tick
	if advance > 0 && (c.stride == 0 || advance < c.stride) {
		c.stride = advance
	}
	if advance > c.stride {
		c.push(unseen(c.last.oldest, next.newest, c.last.newest, next.seq))
	}
}

func (c *carriers) full(packet *carrier) bool {
	return packet.newest.Tick-packet.oldest.Tick+1 == c.depth
}

// merged returns one carrier for absent packets whose contents are not known.
func merged(absent []carrier) carrier {
	all := carrier{seq: absent[0].seq, lost: true, mayAllFail: true}
	for i := range absent {
		all.packets += absent[i].packets
		all.lost = all.lost && absent[i].lost
		all.inferred = all.inferred || absent[i].inferred
		all.mayAllFail = all.mayAllFail && absent[i].mayAllFail
	}
	return all
}

// finish allows for the packets that follow the end of the capture.
func (c *carriers) finish() {
	if c.started {
		c.push(unseen(c.last.oldest, end, c.last.newest, c.last.seq+1))
	}
}

// passed reports whether every packet that can carry the input has settled.
func (c *carriers) passed(id decode.InputID) bool {
	return c.started && c.last.oldest.Compare(id) > 0
}

// onlyAbsentCarry reports whether the inputs from first up to, but without,
// next can only have been in absent packets.
func (c *carriers) onlyAbsentCarry(first, next decode.InputID) bool {
	for i := range c.list.Len() {
		if packet := c.list.At(i); packet.captured && packet.newest.Compare(first) >= 0 {
			return packet.oldest.Compare(next) >= 0
		}
	}
	return false
}
