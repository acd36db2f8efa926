// Package peers compares the checksums of the two ends of a lockstep or rollback
// game. A checksum counts only if its sender had the other's inputs for that tick,
// since a predicted world may rightly differ.
package peers

import (
	"fmt"
	"strings"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// mismatchQuiet outlasts the time between the checksums of any game.
	mismatchQuiet = 30 * time.Second
	// Where only timing confirms a tick, this many must differ in a row.
	inferredRow = 8
)

// Packet is what one packet tells the comparison.
type Packet struct {
	Dir       decode.Direction
	At        ledger.Moment
	Inputs    *decode.Inputs
	Checksums []decode.Checksum
	// Seq is unwrapped, and so is Acked, the newest sequence in Ack. Ack may be nil.
	Seq, Acked int64
	Ack        *decode.Ack
	// Answer is the usual time from one of the other end's packets passing the
	// capture point to this end's answer. It is negative if not known.
	Answer time.Duration
}

// standing is how far a checksum can be relied on.
type standing uint8

const (
	// undecided is for lack of acks and of timing.
	undecided standing = iota
	predicted
	confirmedByTiming
	confirmedByAck
)

type checksum struct {
	decode.Checksum
	at       ledger.Moment
	standing standing
	// counted is how the comparison of its tick was counted, which a later checksum may change.
	counted outcome
}

type outcome uint8

const (
	notCompared outcome = iota
	unconfirmedSame
	unconfirmedDifferent
	confirmed
)

// Counts add up over the sessions of a connection.
type Counts struct {
	// Sent and Inputs say, by direction, that checksums and inputs were sent.
	Sent, Inputs [2]bool
	// Predicted says that some checksum was of a predicted tick.
	Predicted bool
	ticks     [confirmed + 1]int64
}

// Confirmed counts the ticks that were judged.
func (c *Counts) Confirmed() int64 { return c.ticks[confirmed] }

// Paired counts the ticks of which both peers sent a checksum.
func (c *Counts) Paired() int64 {
	return c.ticks[unconfirmedSame] + c.ticks[unconfirmedDifferent] + c.ticks[confirmed]
}

// Notes says why checksums that differ are no finding, if there are any.
func (c *Counts) Notes() []string {
	differing := c.ticks[unconfirmedDifferent]
	if differing == 0 || !c.Predicted {
		return nil
	}
	return []string{fmt.Sprintf("The checksums of %d of %s differ, which shows no desync: a peer sent them before it had the other's input for that tick.",
		differing, words.Count(c.Paired(), "tick"))}
}

// Checksums compares those of one session.
type Checksums struct {
	Ledger *ledger.Ledger
	Counts *Counts

	peers [2]peer
	// agreed is the newest confirmed tick that agrees.
	agreed   ledger.Span
	mismatch *ledger.Finding
	// opening words the mismatch's first tick, and inRow counts the ticks that differ in a row.
	opening string
	inRow   int
}

// Add takes the next packet of either end.
func (c *Checksums) Add(packet *Packet) {
	own, other := &c.peers[packet.Dir], &c.peers[packet.Dir.Reverse()]
	if len(packet.Inputs.IDs) > 0 {
		c.Counts.Inputs[packet.Dir] = true
		own.addInputs(packet)
	}
	before := other.delivered
	proof := undecided
	switch {
	case packet.Ack != nil:
		proof = confirmedByAck
		other.deliverAcked(packet.Acked, packet.Ack)
	case packet.Answer >= 0:
		proof = confirmedByTiming
		other.deliverBefore(packet.At.Time - time.Duration(quickAnswer*float64(packet.Answer)))
	}

	for _, sum := range packet.Checksums {
		c.Counts.Sent[packet.Dir] = true
		// A peer that does not wait for confirmation may ack an input before it has rolled back.
		had := other.delivered
		if own.predicts {
			had = before
		}
		entry := checksum{Checksum: sum, at: packet.At, standing: proof}
		switch {
		case proof == undecided || !had.Known:
			entry.standing = undecided
		case sum.Tick > had.Last:
			entry.standing = predicted
			own.predicts = own.predicts || (proof == confirmedByAck && other.surelyLacks(sum.Tick))
		}
		c.addChecksum(packet.Dir, entry)
	}
}

func (p *peer) sumAt(tick int64) (sum *checksum, place int) {
	place = p.sums.Search(func(s *checksum) bool { return s.Tick >= tick })
	if place < p.sums.Len() && p.sums.At(place).Tick == tick {
		return p.sums.At(place), place
	}
	return nil, place
}

func (c *Checksums) addChecksum(dir decode.Direction, entry checksum) {
	own := &c.peers[dir]
	if own.sums.Len() == keptTicks {
		own.sums.Pop()
	}
	sum, place := own.sumAt(entry.Tick)
	switch {
	case sum == nil:
		sum = own.sums.Insert(place)
	case sum.standing >= confirmedByTiming:
		return
	case sum.Value == entry.Value && sum.standing == predicted && own.predicts:
		// It may be the predicted checksum, sent again.
		return
	default:
		entry.counted = sum.counted
	}
	*sum = entry
	if other, _ := c.peers[dir.Reverse()].sumAt(entry.Tick); other != nil {
		var sums [2]*checksum
		sums[dir], sums[dir.Reverse()] = sum, other
		c.compare(sums, entry.at)
	}
}

// compare takes the client's and the server's checksum of one tick.
func (c *Checksums) compare(sums [2]*checksum, at ledger.Moment) {
	weaker := min(sums[0].standing, sums[1].standing)
	same := sums[0].Value == sums[1].Value
	result := confirmed
	switch {
	case weaker >= confirmedByTiming:
	case same:
		result = unconfirmedSame
	default:
		result = unconfirmedDifferent
		c.Counts.Predicted = c.Counts.Predicted || weaker == predicted
	}
	c.Counts.ticks[max(sums[0].counted, sums[1].counted)]--
	c.Counts.ticks[result]++
	sums[0].counted, sums[1].counted = result, result

	switch tick := sums[0].Tick; {
	case result == unconfirmedDifferent:
	case same && result == confirmed:
		c.agreed.Add(tick, tick)
		c.inRow = 0
		if c.mismatch != nil && c.mismatch.Draft {
			c.mismatch = nil
		}
	case !same:
		c.addMismatch(sums, at, weaker)
	}
}

func (c *Checksums) addMismatch(sums [2]*checksum, at ledger.Moment, weaker standing) {
	tick := sums[0].Tick
	if !c.mismatch.Continues(at.Time) {
		c.mismatch = c.Ledger.Open(record.KindChecksumMismatch, at, mismatchQuiet)
		c.mismatch.Draft = true
		c.mismatch.Inferred = true
		c.inRow = 0
	}
	f := c.mismatch
	// Reordering can bring an earlier tick later.
	if f.Tick == nil || tick < *f.Tick {
		c.begin(f, sums)
	}
	if f.EndTick == nil || tick > *f.EndTick {
		f.EndTick = new(tick)
	}
	f.Extend(at)
	f.Count++
	c.inRow++
	f.Inferred = f.Inferred && weaker != confirmedByAck
	f.Draft = f.Draft && f.Inferred && c.inRow < inferredRow
	f.Message = fmt.Sprintf("%s In all, %d of the %s compared %s.", c.opening, f.Count, words.Count(c.Counts.Confirmed(), "confirmed tick"), words.Plural(f.Count, "differs", "differ"))
}

// begin makes a tick the first of the finding.
func (c *Checksums) begin(f *ledger.Finding, sums [2]*checksum) {
	tick := sums[0].Tick
	f.Tick = new(tick)
	var inputs [2]string
	for dir, sum := range sums {
		f.Extend(sum.at)
		inputs[dir] = "not in the capture"
		if in := c.peers[dir].inputAt(tick); in != nil {
			f.Extend(in.at)
			inputs[dir] = describe(in.values)
		}
	}
	span := fmt.Sprintf("differ from tick %d, the first that could be compared", tick)
	if c.agreed.Known && c.agreed.Last < tick {
		span = fmt.Sprintf("agree up to tick %d and differ from tick %d", c.agreed.Last, tick)
	} else if c.agreed.Known {
		span = fmt.Sprintf("differ from tick %d", tick)
	}
	c.opening = fmt.Sprintf("The peers' checksums %s: %#x from the client, %#x from the server. At that tick the client's input is %s, and the server's %s.",
		span, sums[decode.ClientToServer].Value, sums[decode.ServerToClient].Value, inputs[decode.ClientToServer], inputs[decode.ServerToClient])
}

// describe words an input. Its field names are quoted, since they may be text from the capture.
func describe(values decode.Fields) string {
	const most = 12
	var parts []string
	for i := range min(len(values.Raw), most) {
		parts = append(parts, fmt.Sprintf("%q %s", values.Layout.Fields[i].Name, words.Value(values, i)))
	}
	if len(values.Raw) > most {
		parts = append(parts, "…")
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
