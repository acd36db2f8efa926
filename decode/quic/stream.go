package quic

import "slices"

const (
	// A piece smaller than fullPiece ends where its sender stopped writing, so most likely with a message.
	fullPiece = 1000
	// After mostGuesses such pieces, no guessable length will fit.
	mostGuesses = 3
	// mostSpans bounds the acked runs of bytes that are remembered.
	mostSpans = 64
)

// span is the bytes of a stream from start up to end.
type span struct{ start, end uint64 }

func (s span) overlaps(other span) bool { return s.start < other.end && other.start < s.end }

// stream is one direction of one.
type stream struct {
	id uint64
	assembler
	// framing is nil until it has been worked out.
	framing *framing
	guesses int
	// size is known once hasSize is set.
	size    uint64
	hasSize bool
	// adrift says that bytes were given up, so that the start of a message must be found again.
	adrift bool
	// stuckSince is the count of the sender's packets at which the stream last moved on, or first had a hole.
	stuckSince int64
	// acked is in order of offset.
	acked []span
}

func (s *stream) clone() stream {
	clone := *s
	clone.assembler = s.assembler.clone()
	clone.acked = slices.Clone(s.acked)
	return clone
}

func (s *stream) isWhole() bool { return s.hasSize && s.end() >= s.size }

func (s *stream) add(p *piece) {
	if p.final {
		s.size, s.hasSize = p.end(), true
	}
	if s.adrift {
		if p.offset < s.start || !s.startsMessages(p.data) {
			return
		}
		s.start = p.offset
		s.adrift = false
	}
	before := s.end()
	s.assembler.add(p.offset, p.data)
	if s.framing == nil && (s.end() > before || s.isWhole()) {
		s.guess(len(p.data) < fullPiece)
	}
}

func (s *stream) startsMessages(data []byte) bool {
	if s.framing == nil {
		return guessFraming(data) != nil
	}
	return s.framing.divides(data)
}

func (s *stream) guess(endsWrite bool) {
	s.framing = guessFraming(s.data)
	if endsWrite {
		s.guesses++
	}
	switch {
	case s.framing != nil:
	case s.isWhole():
		s.framing = wholeStream
	case s.guesses > mostGuesses:
		s.framing = asSent
	}
}

// next takes the next whole message with its length, whose size it also returns.
func (s *stream) next() (framed []byte, prefix int, place span, ok bool) {
	if s.framing == nil {
		return nil, 0, place, false
	}
	prefix, size, ok := s.framing.first(s.data, s.isWhole())
	if !ok {
		return nil, 0, place, false
	}
	framed = s.data[:prefix+size]
	place = span{s.start, s.start + uint64(len(framed))}
	s.consume(len(framed))
	return framed, prefix, place, true
}

// giveUp drops the unfinished message, and returns the chunks that waited behind it.
func (s *stream) giveUp() []chunk {
	waiting := s.waiting
	s.assembler = assembler{start: s.end()}
	s.adrift = true
	return waiting
}

func (s *stream) ack(added span) {
	touches := func(other span) bool { return added.start <= other.end && other.start <= added.end }
	for _, other := range s.acked {
		if touches(other) {
			added = span{min(added.start, other.start), max(added.end, other.end)}
		}
	}
	s.acked = slices.DeleteFunc(s.acked, touches)
	place := slices.IndexFunc(s.acked, func(other span) bool { return other.start > added.start })
	if place < 0 {
		place = len(s.acked)
	}
	s.acked = slices.Insert(s.acked, place, added)
	if len(s.acked) > mostSpans {
		s.acked = slices.Delete(s.acked, 0, 1)
	}
}

func (s *stream) isAcked(place span) bool {
	return slices.ContainsFunc(s.acked, func(acked span) bool { return acked.start <= place.start && place.end <= acked.end })
}
