package quake3

import (
	"bytes"
	"math/bits"
	"slices"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/session"
)

const (
	connectionlessMarker = "\xff\xff\xff\xff"
	connectPrefix        = connectionlessMarker + "connect "
	// maxConnectText is far above any real request, and bounds the work.
	maxConnectText = 8192
)

// knownWords are the only text of a connectionless packet that becomes its
// kind. Any other could be a password.
var knownWords = []string{
	"getchallenge", "challengeResponse", "connectResponse", "disconnect", "print",
	"getinfo", "infoResponse", "getstatus", "statusResponse", "rcon",
}

func isConnectionless(payload []byte) bool {
	return bytes.HasPrefix(payload, []byte(connectionlessMarker))
}

func isConnect(payload []byte) bool { return bytes.HasPrefix(payload, []byte(connectPrefix)) }

// offer is what the handshake has said about a channel that is yet to open.
type offer struct {
	challenge    uint32
	hasChallenge bool
	player       string
	// pending counts down the client packets after which the offer is stale.
	pending int
}

const offerLifetime = 64

func (d *decoder) connectionless(dir decode.Direction, payload []byte, packet *decode.Packet) error {
	r := &d.reader
	r.takeRaw("marker", 32)
	r.note("marker", "connectionless")
	if dir == decode.ClientToServer && isConnect(payload) {
		packet.Kind = "connect"
		info := readConnect(r)
		if r.OK() {
			challenge, ok := parseNumber(infoValue(info, "challenge"))
			d.offer = offer{uint32(challenge), ok, infoValue(info, "name"), offerLifetime}
		}
		return r.Err()
	}

	text := string(payload[len(connectionlessMarker):])
	word, rest := cutWord(text)
	if r.Showing() {
		r.noteRest("text", strconv.Quote(withoutPassword(text)))
	}
	packet.Kind = "connectionless"
	if i := slices.Index(knownWords, word); i >= 0 {
		packet.Kind = knownWords[i]
	}
	packet.Closes = word == "disconnect"
	if word == "connectResponse" && dir == decode.ServerToClient {
		argument, _ := cutWord(rest)
		d.connectResponse(argument, packet)
	}
	return nil
}

// readConnect reads a connect request after its marker, and returns its info string.
func readConnect(r *reader) string {
	const lengthName, textName = "expanded length", "compressed info string"
	r.skip("text", 8*(len(connectPrefix)-len(connectionlessMarker)))
	r.note("text", `"connect "`)
	length := int(bits.ReverseBytes16(uint16(r.takeRaw(lengthName, 16))))
	if length > maxConnectText {
		r.Fail(lengthName, r.mark, "%d is above the limit of %d", length, maxConnectText)
	}
	r.noteNumber(lengthName, int64(length))
	text := expand(r, textName, length)
	r.note(textName, "")
	r.noteRest("padding", "")
	if r.Showing() && length > 0 {
		wire := r.Tree.Derive("expanded", text)
		r.Tree.Add("info string", 0, 8*length, strconv.Quote(quoted(string(text))))
		r.Tree.Resume(wire)
	}
	return quoted(string(text))
}

func (d *decoder) connectResponse(argument string, packet *decode.Packet) {
	asked := d.offer.pending > 0
	if challenge, ok := parseNumber(argument); ok {
		d.offer.challenge, d.offer.hasChallenge = uint32(challenge), true
	}
	changed := d.offersAnother() && !d.past.had(d.offer.challenge)
	first := !d.hasTraffic() && !d.joined
	if first || changed || (asked && d.closed) {
		d.open(packet)
		return
	}
	// This may be a stray copy. If it is not, the sequences will start again.
	d.offer.pending = offerLifetime
}

// opensChannel reports whether a packet belongs to the channel on offer, whose
// connectResponse was not captured or looked like a repeat.
func (s *state) opensChannel(dir decode.Direction, payload []byte) bool {
	seq, ok := sequenceOf(payload)
	if !ok || s.offer.pending == 0 || seq > session.FirstSequences {
		return false
	}
	if !s.hasTraffic() {
		return !s.joined || (s.offersAnother() && !s.past.had(s.offer.challenge))
	}
	seen := s.recall(dir, payload)
	if seen == session.SameBytes || s.past.repeats(dir, seq, payload) || isLaterPiece(dir, s.format, payload) {
		return false
	}
	wentBack := s.newest[dir] > seq+session.FirstSequences
	return seen == session.OtherBytes || (wentBack && (!s.joined || s.offersAnother()))
}

func (s *state) offersAnother() bool {
	return s.offer.hasChallenge && (!s.hasChallenge || s.offer.challenge != s.challenge)
}

// open begins the channel on offer.
func (s *state) open(packet *decode.Packet) {
	accepted := s.offer
	accepted.pending = 0
	packet.Restarts = s.hasTraffic()
	s.retire()
	if accepted.hasChallenge && s.past.had(accepted.challenge) {
		// Under one challenge, this session's packets can equal the last one's.
		s.past = nil
	}
	s.offer, s.joined = accepted, true
	s.challenge, s.hasChallenge = accepted.challenge, accepted.hasChallenge
	s.setPlayer(accepted.player, packet)
}
