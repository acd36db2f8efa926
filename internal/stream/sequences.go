package stream

import (
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/session"
)

// keptParts is how many sequences that span several datagrams are remembered.
const keptParts = 64

// sequences finds duplicates and new sessions by the sequences alone. It is all
// that a protocol gets whose decoder knows nothing of sessions.
type sequences struct {
	bits    int
	arbiter session.Arbiter
	// doubtedSince is when the packets began that may be a new session's.
	doubtedSince time.Duration
	senders      [2]sender
}

// sender is what one end has sent.
type sender struct {
	// doubted says that it has sent old sequences since it last moved on.
	doubted   bool
	first     int64
	lastHeard time.Duration
	// parts holds the datagrams after the first of a sequence, and seen the first.
	parts []laterParts
	seen  session.Window
}

type laterParts struct {
	seq  int64
	seen uint64
}

func (s *sequences) clone() sequences {
	clone := *s
	for dir := range clone.senders {
		clone.senders[dir].parts = slices.Clone(s.senders[dir].parts)
	}
	return clone
}

// count numbers the packets of a protocol that has no sequences.
func (s *sequences) count(dir decode.Direction) int64 {
	seen := &s.senders[dir].seen
	if !seen.Started() {
		seen.Advance(0)
	} else {
		seen.Advance(seen.Newest() + 1)
	}
	return seen.Newest()
}

// place unwraps a packet's sequence, and says whether it is new.
func (s *sequences) place(dir decode.Direction, packet *decode.Packet, at time.Duration) (int64, session.Verdict) {
	from := &s.senders[dir]
	seq := from.seen.Unwrap(packet.Seq, s.bits)
	if !from.seen.Started() {
		from.first = seq
	}
	if !s.senders[0].doubted && !s.senders[1].doubted {
		s.doubtedSince = at
	}
	if hint := from.hint(seq, packet.Part, at); hint != session.Fits {
		from.doubted = true
		return seq, s.arbiter.Judge(dir, session.Evidence{Hint: hint})
	}

	// A packet far behind may be a new session's, where the old one lost that sequence.
	if from.doubted && from.seen.Newest()-seq <= session.Reach {
		from.doubted = false
		s.arbiter.Advanced(dir)
	}
	from.add(seq, packet.Part)
	from.lastHeard = at
	return seq, session.Current
}

func (s *sender) hint(seq int64, part int, at time.Duration) session.Hint {
	ahead := seq - s.seen.Newest()
	switch {
	case !s.seen.Started():
		return session.Fits
	case ahead > 0 && session.Plausible(ahead, at-s.lastHeard):
		return session.Fits
	case ahead > 0:
		return session.Opens
	}
	// The first captured packets may have overtaken a few.
	inSession := s.first-seq <= session.Reach && !s.seen.Forgot(seq)
	switch {
	case inSession && !s.holds(seq, part):
		return session.Fits
	case session.Plausible(-ahead-session.Reach, at-s.lastHeard):
		return session.Old
	}
	return session.Opens
}

func (s *sender) holds(seq int64, part int) bool {
	if part == 0 {
		return s.seen.Holds(seq)
	}
	i := s.partsOf(seq)
	return i >= 0 && s.parts[i].seen&partBit(part) != 0
}

func (s *sender) add(seq int64, part int) {
	if part == 0 {
		s.seen.Add(seq)
		return
	}
	s.seen.Advance(seq)
	if i := s.partsOf(seq); i >= 0 {
		s.parts[i].seen |= partBit(part)
		return
	}
	if len(s.parts) == keptParts {
		s.parts = slices.Delete(s.parts, 0, 1)
	}
	s.parts = append(s.parts, laterParts{seq: seq, seen: partBit(part)})
}

func (s *sender) partsOf(seq int64) int {
	return slices.IndexFunc(s.parts, func(parts laterParts) bool { return parts.seq == seq })
}

func partBit(part int) uint64 { return 1 << (part & 63) }
