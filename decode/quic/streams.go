package quic

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/tunnel"
	"github.com/tickscope/tickscope/decode/transport"
)

const (
	// These bound one direction. A stream's channel is its id modulo maxStreams.
	maxStreams = 256
	maxHeld    = 8 << 20
	// maxFollowed bounds the pieces and the messages that await their acks.
	maxFollowed = 1024
	// keptAcked messages are remembered after their ack, since a lost ack brings a resend.
	keptAcked = 32
	// A hole that outlasts so many captured packets of its sender will not be filled.
	holePackets  = 256
	numberBits   = 32
	joinedBuffer = "reassembled"

	lacksBytes = "The capture lacks some bytes of a QUIC stream, so the messages there are left out."
	tooMuch    = "More than 256 QUIC streams, or 8 MiB of them, are unfinished; some of their messages are left out."
	noFraming  = "The messages on a QUIC stream have no length that tickscope can guess, so what each packet adds counts as one: " +
		"name the length, as in --protocol quic+varint."
)

// streams is all that one end sends on streams.
type streams struct {
	// open is in order of first use.
	open []stream
	// packets counts the sender's captured packets, and held the bytes that its streams hold.
	packets int64
	held    int
	// inFlight has the pieces that are not acked, and messages the latest that were delivered.
	inFlight []sentPiece
	messages []sentMessage
	count    uint64
}

type sentPiece struct {
	packet, stream uint64
	span
}

type sentMessage struct {
	number, stream uint64
	span
	acked bool
}

func (s *streams) clone() streams {
	clone := *s
	clone.open = make([]stream, len(s.open))
	for i := range s.open {
		clone.open[i] = s.open[i].clone()
	}
	clone.inFlight = slices.Clone(s.inFlight)
	clone.messages = slices.Clone(s.messages)
	return clone
}

func (s *streams) find(id uint64) *stream {
	for i := len(s.open) - 1; i >= 0; i-- {
		if s.open[i].id == id {
			return &s.open[i]
		}
	}
	return nil
}

// begin makes room by dropping the oldest stream that has ended, or else the oldest.
func (s *streams) begin(id uint64, f *framing, out *transport.Datagram) *stream {
	if len(s.open) == maxStreams {
		dropped := slices.IndexFunc(s.open, func(old stream) bool { return old.isWhole() })
		if dropped < 0 {
			dropped = 0
			out.Note = tooMuch
		}
		s.held -= s.open[dropped].held()
		s.open = slices.Delete(s.open, dropped, dropped+1)
	}
	s.open = append(s.open, stream{id: id, framing: f})
	return &s.open[len(s.open)-1]
}

// take adds a part to out for each message that a packet's pieces complete or resend.
func (s *streams) take(packet int64, pieces []piece, f *framing, out *transport.Datagram, tree *decode.Tree) {
	s.packets++
	for i := range pieces {
		p := &pieces[i]
		if p.stream == cryptoStream {
			continue
		}
		st := s.find(p.stream)
		if st == nil {
			st = s.begin(p.stream, f, out)
		}
		sent := sentPiece{packet: uint64(packet), stream: p.stream, span: span{p.offset, p.end()}}
		s.inFlight = append(lastOf(s.inFlight, maxFollowed), sent)
		if p.offset < st.start {
			s.reportResends(sent, out, tree)
		}
		s.add(st, p, out, tree)
		if s.held > maxHeld {
			s.held -= st.held()
			st.giveUp()
			out.Note = tooMuch
		}
	}
	if s.held > 0 {
		s.skipHoles(out, tree)
	}
}

// lastOf leaves room for one more item within a limit.
func lastOf[T any](list []T, limit int) []T { return list[max(len(list)-limit+1, 0):] }

func (s *streams) add(st *stream, p *piece, out *transport.Datagram, tree *decode.Tree) {
	held, end, hadHole := st.held(), st.end(), len(st.waiting) > 0
	st.add(p)
	if !hadHole || st.end() > end {
		st.stuckSince = s.packets
	}
	for {
		framed, prefix, place, ok := st.next()
		if !ok {
			break
		}
		s.count++
		s.messages = append(lastOf(s.messages, maxFollowed), sentMessage{number: s.count, stream: st.id, span: place})
		current := tree.Current()
		r := p.readerOf(framed, place, tree)
		readMessage(&r, addReliable(out, s.count, st.id), st.id, prefix, len(framed)-prefix)
		tree.Resume(current)
		if st.framing == asSent {
			out.Note = noFraming
		}
	}
	s.held += st.held() - held
}

// skipHoles goes on after bytes that the receiver got and the capture did not, which are never resent.
func (s *streams) skipHoles(out *transport.Datagram, tree *decode.Tree) {
	for i := range s.open {
		st := &s.open[i]
		if len(st.waiting) == 0 || s.packets-st.stuckSince < holePackets {
			continue
		}
		s.held -= st.held()
		for _, c := range st.giveUp() {
			s.add(st, &piece{offset: c.offset, data: c.data}, out, tree)
		}
		out.Note = lacksBytes
	}
}

func addReliable(out *transport.Datagram, number, stream uint64) *transport.Part {
	part := out.Add(transport.Reliable, "stream")
	part.Number, part.Bits = number, numberBits
	part.Channel = int(stream % maxStreams)
	part.AckedApart = true
	return part
}

// readerOf returns a reader at a message and its length: in the piece if that holds all of it, or else in a buffer of its own.
func (p *piece) readerOf(framed []byte, place span, tree *decode.Tree) decode.Reader {
	inPiece := p.plain != nil && p.offset <= place.start && place.end <= p.end()
	// A resend may differ from the bytes that came first.
	if !inPiece || !bytes.HasPrefix(p.data[place.start-p.offset:], framed) {
		tree.Derive(joinedBuffer, framed)
		r := decode.NewReader(framed, tree)
		r.Buffer = joinedBuffer
		return r
	}
	if tree != nil {
		// The messages account for the piece's bits.
		tree.Nodes[p.node].Group = true
	}
	r := decode.NewReader(p.plain, tree)
	r.Buffer = tunnel.Buffer
	r.Seek(8 * (p.at + int(place.start-p.offset)))
	return r
}

func readMessage(r *decode.Reader, part *transport.Part, stream uint64, prefix, size int) {
	r.Open("stream message")
	r.Raw("length", prefix)
	if r.Showing() {
		r.Tree.Summarize("stream " + strconv.FormatUint(stream, 10))
	}
	if r.Showing() && prefix > 0 {
		r.Show(strconv.Itoa(size))
	}
	part.Data = r.Bytes("message", size)
	part.Place = transport.PlaceOf(r, part.Data)
	r.Close()
}

func (s *streams) reportResends(sent sentPiece, out *transport.Datagram, tree *decode.Tree) {
	// A packet of many tiny pieces could otherwise name each message for each of them.
	for i := 0; i < len(s.messages) && len(out.Parts) < maxFollowed; i++ {
		m := &s.messages[i]
		if m.stream != sent.stream || !m.overlaps(sent.span) {
			continue
		}
		part := addReliable(out, m.number, m.stream)
		// The piece may hold only some of the message, so there is nothing to decode again.
		part.Own = true
		r := decode.NewReader(nil, tree)
		r.Open("stream message")
		r.Raw("number", 0)
		if r.Showing() {
			r.Show(strconv.FormatUint(m.number, 10))
			tree.Summarize("stream " + strconv.FormatUint(m.stream, 10))
		}
		part.Place = transport.PlaceOf(&r, nil)
		r.Close()
	}
}

// takeAcks adds an ack to the other end's packet for each message whose bytes its ranges complete.
func (s *streams) takeAcks(out *transport.Datagram) {
	if len(out.AckRanges) == 0 || len(s.inFlight) == 0 {
		return
	}
	newest := out.AckRanges[0].Last
	progress := false
	s.inFlight = slices.DeleteFunc(s.inFlight, func(sent sentPiece) bool {
		covers := func(r decode.SeqRange) bool { return r.First <= sent.packet && sent.packet <= r.Last }
		if !slices.ContainsFunc(out.AckRanges, covers) {
			return sent.packet+holePackets < newest
		}
		if st := s.find(sent.stream); st != nil {
			st.ack(sent.span)
			progress = true
		}
		return true
	})
	if progress {
		s.reportAcks(out)
	}
}

func (s *streams) reportAcks(out *transport.Datagram) {
	for i := range s.messages {
		m := &s.messages[i]
		if m.acked {
			continue
		}
		if st := s.find(m.stream); st != nil && st.isAcked(m.span) {
			m.acked = true
			part := out.Add(transport.Ack, "ack")
			part.Number, part.Bits = m.number, numberBits
		}
	}
	s.messages = slices.DeleteFunc(s.messages, func(m sentMessage) bool { return m.acked && m.number+keptAcked < s.count })
}
