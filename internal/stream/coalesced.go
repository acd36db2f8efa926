package stream

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

// With UDP offload, the system hands the network card several datagrams as one,
// or gets them so, and a capture on that host shows them as one.

const (
	// maxSegments is the most datagrams that Linux coalesces.
	maxSegments = 64
	// largestPayload is what fits in an Ethernet frame.
	largestPayload = 1472
	// maxTries bounds the decoding that one datagram can cause.
	maxTries = 3 * largestPayload
	// After freeSearches in a row have found nothing, ever fewer are made.
	freeSearches = 4
)

// split returns the packets that a datagram is made of, if all of them decode and
// no other cut does as well. Otherwise it reports whether the datagram is
// coalesced all the same.
func (r *Reader) split(dir decode.Direction, whole *decode.Datagram, packet *decode.Packet) (pieces []decode.Datagram, coalesced bool) {
	s := splitter{Reader: r, dir: dir, packet: packet}
	var cuts [][]int
	if r.likeness[dir].known() {
		s.byLikeness = true
		cuts = s.search(r.decoder, whole.Payload, 1)
	}
	if len(cuts) == 0 && r.maySearch() {
		s.byLikeness = false
		cuts = s.search(r.decoder, whole.Payload, 1)
	}
	if len(cuts) > 0 {
		r.fruitless = 0
	}
	if len(cuts) == 1 {
		return piecesOf(whole, cuts[0]), true
	}
	inOneFrame := whole.WireLength > whole.Length && whole.WireLength-whole.Length < 100
	tooLarge := whole.Length > largestPayload && inOneFrame && r.largest[dir] <= largestPayload
	undecided := len(cuts) > 1 || s.tries >= maxTries
	return nil, tooLarge || undecided
}

// OffloadAdvice ends a note about coalesced datagrams.
const OffloadAdvice = "UDP offload does that. To avoid it, run `ethtool -K INTERFACE gro off tx-udp-segmentation off`."

// UnsplitNote is for coalesced datagrams that are not read.
const UnsplitNote = "Some datagrams seem to hold several packets, and are not read. " + OffloadAdvice

// excuseRejected withdraws the error of a message that only ran on into the next
// packet. It is too late to read the pieces, since the decoder has taken the whole.
func (r *Reader) excuseRejected(dir decode.Direction, whole *decode.Datagram, packet *decode.Packet) {
	if _, coalesced := r.split(dir, whole, &decode.Packet{}); coalesced {
		packet.Rejected = nil
		packet.Unreadable = UnsplitNote
	}
}

// maySearch rations the search at every byte, which a flow of damaged packets would make slow.
func (r *Reader) maySearch() bool {
	r.fruitless++
	return r.fruitless <= freeSearches || bits.OnesCount(r.fruitless) == 1
}

func piecesOf(whole *decode.Datagram, sizes []int) (pieces []decode.Datagram) {
	rest := whole.Payload
	for _, size := range sizes {
		piece := *whole
		piece.Payload, piece.Length = rest[:size:size], size
		// On the wire each had headers of its own.
		piece.WireLength = max(whole.WireLength-whole.Length, 0) + size
		piece.Sighting = nil
		pieces = append(pieces, piece)
		rest = rest[size:]
	}
	return pieces
}

// bundleOf returns the sizes of the packets in a datagram, if a decoder's error gives ones that fit.
func bundleOf(err error, datagram *decode.Datagram) []int {
	bundle, ok := errors.AsType[*decode.BundleError](err)
	if !ok || len(bundle.Sizes) < 2 || slices.Min(bundle.Sizes) <= 0 {
		return nil
	}
	left := len(datagram.Payload)
	for _, size := range bundle.Sizes {
		if size > left {
			return nil
		}
		left -= size
	}
	return bundle.Sizes
}

// bundledPieces is like piecesOf, for packets that shared one set of headers on the wire.
func bundledPieces(whole *decode.Datagram, sizes []int) []decode.Datagram {
	pieces := piecesOf(whole, sizes)
	for i := 1; i < len(pieces); i++ {
		pieces[i].WireLength = pieces[i].Length
	}
	return pieces
}

type splitter struct {
	*Reader
	dir    decode.Direction
	packet *decode.Packet
	// byLikeness cuts only where the bytes go on like the start of a packet.
	byLikeness bool
	tries      int
}

// search returns up to two ways to cut bytes into several packets, each as their
// sizes. depth counts the packets so far. It leaves the decoder as it is.
func (s *splitter) search(decoder decode.Decoder, data []byte, depth int) (cuts [][]int) {
	// A try that fails leaves no trace, so one clone serves until a try succeeds.
	var trial decode.Decoder
	for size := 1; size < len(data) && size <= largestPayload && len(cuts) < 2 && s.tries < maxTries; size++ {
		if s.byLikeness && !s.likeness[s.dir].startsLikePacket(data[size:]) {
			continue
		}
		if trial == nil {
			trial = decoder.Clone()
		}
		if !s.decodes(trial, data[:size]) {
			continue
		}
		if rest := s.cutRest(trial, data[size:], size, depth+1); rest != nil {
			cuts = append(cuts, append([]int{size}, rest...))
		}
		trial = nil
	}
	return cuts
}

// cutRest returns the sizes of the packets that follow one of the given size, or nil.
func (s *splitter) cutRest(decoder decode.Decoder, data []byte, size, depth int) []int {
	if depth > maxSegments {
		return nil
	}
	// Offload cuts a datagram into equal sizes, and a last one that may be smaller.
	if trial := decoder.Clone(); size < len(data) && s.decodes(trial, data[:size]) {
		if rest := s.cutRest(trial, data[size:], size, depth+1); rest != nil {
			return append([]int{size}, rest...)
		}
	}
	if s.decodes(decoder.Clone(), data) {
		return []int{len(data)}
	}
	if cuts := s.search(decoder, data, depth); len(cuts) > 0 {
		return cuts[0]
	}
	return nil
}

func (s *splitter) decodes(decoder decode.Decoder, payload []byte) bool {
	s.tries++
	if s.tries > maxTries || !s.readsWell(decoder, s.dir, &decode.Datagram{Payload: payload, Length: len(payload)}, s.packet) {
		return false
	}
	// Any bytes at all pass for a packet that cannot be decrypted.
	if s.packet.Locked {
		return false
	}
	// Each success costs clones of the decoder.
	const cloneTries = 16
	s.tries += cloneTries
	return true
}
