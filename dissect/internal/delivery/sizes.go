package delivery

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// alwaysFits is the payload that IPv4's least datagram of 576 bytes has room for.
	alwaysFits = 508
	// leastSuspects large packets must be lost, each on an occasion of its own.
	leastSuspects = 4
	// The loss of other packets, taken to be at least leastLoss, must make that less likely than holeChance.
	holeChance = 1e-6
	leastLoss  = 0.03
	// A full queue also drops the large packets first, but not for holeTime and holeRoundTrips.
	holeTime       = time.Second
	holeRoundTrips = 4
	holeQuiet      = 30 * time.Second
	maxSuspects    = 16
)

// sizeFates follows the fate of one direction's packets by their size.
type sizeFates struct {
	largestArrived uint16
	// unsized counts the rows of packets that were lost before the capture point.
	unsized   int64
	inUnsized bool
	// hole is nil unless a large packet was lost, and none as large has arrived since.
	hole *blackHole
}

// blackHole is the evidence that packets above some size do not get through.
type blackHole struct {
	// suspects has the lost packets by rising size, which is above that of any that arrived since.
	suspects []suspects
	// arrived and otherLost count the other packets since the first suspect.
	arrived, otherLost int64
	// arrivedSinceLoss tells that the next loss is an occasion of its own.
	arrivedSinceLoss bool
	largestArrived   uint16
	finding          *ledger.Finding
	refuted          bool
}

// suspects is the lost packets of one size.
type suspects struct {
	size             uint16
	count, occasions int64
	first, last      ledger.Moment
	packets          ledger.Span
}

func (s *suspects) add(other suspects) {
	if s.count == 0 || other.first.Time < s.first.Time {
		s.first = other.first
	}
	if other.last.Time >= s.last.Time {
		s.last = other.last
	}
	s.count += other.count
	s.occasions += other.occasions
	s.packets.Add(other.packets.First, other.packets.Last)
}

// addSize takes the slots of a direction as they settle.
func (l *Link) addSize(dir decode.Direction, slot *Slot) {
	s := &l.sizes[dir]
	if s.hole != nil && s.hole.finding != nil && s.hole.finding.Released() {
		s.hole = nil
	}
	lostUnsized := slot.Fate == record.PacketLostBefore
	if lostUnsized && !s.inUnsized {
		s.unsized++
	}
	s.inUnsized = lostUnsized
	if slot.Fate.Arrived() {
		s.addArrived(slot.Size)
		return
	}
	unanswered := slot.wantsAck && l.ledger.Now-slot.At.Time >= lateWait && l.heardAfter(dir, slot)
	switch {
	case !slot.Fate.Lost() && !unanswered:
	case slot.Size > alwaysFits:
		if s.hole == nil {
			s.hole = &blackHole{arrivedSinceLoss: true}
		}
		s.hole.addLost(slot)
		l.reportHole(dir, slot)
	case s.hole != nil:
		s.hole.otherLost++
	}
}

func (s *sizeFates) addArrived(size uint16) {
	s.largestArrived = max(s.largestArrived, size)
	h := s.hole
	if h == nil {
		return
	}
	cleared := 0
	for cleared < len(h.suspects) && h.suspects[cleared].size <= size {
		cleared++
	}
	if cleared == len(h.suspects) {
		// Either the path has changed, or it only loses most of the large packets.
		// It takes twice the evidence to rule out the second.
		h.refuted = !h.proven(2)
		if h.finding != nil {
			h.finding.Close()
		}
		s.hole = nil
		return
	}
	for _, innocent := range h.suspects[:cleared] {
		h.otherLost += innocent.count
	}
	h.suspects = slices.Delete(h.suspects, 0, cleared)
	h.arrived++
	h.arrivedSinceLoss = true
	h.largestArrived = max(h.largestArrived, size)
	if cleared > 0 && h.finding != nil {
		h.refuted = !h.proven(1)
	}
}

func (h *blackHole) addLost(slot *Slot) {
	lost := suspects{size: slot.Size, count: 1, first: slot.At, last: slot.At}
	lost.packets.Add(slot.Seq, slot.Seq)
	if h.arrivedSinceLoss {
		lost.occasions = 1
	}
	h.arrivedSinceLoss = false

	i, found := slices.BinarySearchFunc(h.suspects, slot.Size, func(s suspects, size uint16) int { return int(s.size) - int(size) })
	if found {
		h.suspects[i].add(lost)
		return
	}
	h.suspects = slices.Insert(h.suspects, i, lost)
	if len(h.suspects) > maxSuspects {
		// Only the smallest sizes matter.
		h.suspects[maxSuspects-1].add(h.suspects[maxSuspects])
		h.suspects = h.suspects[:maxSuspects]
	}
}

// all sums up the suspects under the smallest size.
func (h *blackHole) all() suspects {
	all := suspects{size: h.suspects[0].size}
	for _, s := range h.suspects {
		all.add(s)
	}
	return all
}

// proven reports whether there is so many times the evidence that a black hole needs.
func (h *blackHole) proven(times int64) bool {
	occasions := h.all().occasions / times
	loss := max(float64(h.otherLost+1)/float64(h.otherLost+h.arrived+2), leastLoss)
	return occasions >= leastSuspects && math.Pow(loss, float64(occasions)) < holeChance
}

func (l *Link) reportHole(dir decode.Direction, slot *Slot) {
	h := l.sizes[dir].hole
	all := h.all()
	lasts := all.last.Time-all.first.Time >= max(holeTime, holeRoundTrips*l.RoundTrip.Usual())
	if !lasts || !h.proven(1) {
		return
	}
	if h.finding == nil {
		h.finding = l.ledger.Open(record.KindMTUBlackHole, all.first, holeQuiet)
		h.finding.Dir = new(dir)
		h.finding.Stands = func() bool { return !h.refuted }
		h.finding.Accounts = h.accountsFor
	}
	h.refuted = false
	fits, since := l.sizes[dir].largestArrived, ""
	if fits >= all.size {
		fits, since = h.largestArrived, ", though larger ones had arrived before"
	}
	f := h.finding
	f.Extend(slot.At)
	f.Count = all.count
	f.Packets = all.packets
	f.Inferred = f.Inferred || slot.Inferred || !slot.Fate.Lost()
	f.Expected, f.Actual = new(float64(fits)), new(float64(all.size))
	f.Message = fmt.Sprintf("All %d packets to the %s with a payload of %d bytes or more were lost, while those of up to %d bytes arrived: "+
		"the path's MTU lies between these sizes%s.", all.count, words.Receiver(dir), all.size, fits, since)
}

// accountsFor reports whether the black hole took most of a finding's lost packets.
func (h *blackHole) accountsFor(effect *ledger.Finding) bool {
	return effect.Kind != record.KindPacketLoss || (!effect.Unbroken && 2*h.finding.Count >= effect.Count)
}

// BlackHoleSince returns when the direction's present black hole began, if it has one.
func (l *Link) BlackHoleSince(dir decode.Direction) (since time.Duration, ok bool) {
	h := l.sizes[dir].hole
	if h == nil || h.finding == nil || h.refuted {
		return 0, false
	}
	return h.finding.Start, true
}

// MayHideBlackHole reports whether enough packets of unknown size were lost to make one.
func (l *Link) MayHideBlackHole(dir decode.Direction) bool {
	return l.sizes[dir].unsized >= leastSuspects
}
