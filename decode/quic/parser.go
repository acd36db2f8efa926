package quic

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/tunnel"
	"github.com/tickscope/tickscope/decode/transport"
	"github.com/tickscope/tickscope/internal/stream/session"
)

const (
	hiddenNumbers = " QUIC also encrypts its packet numbers, so loss does not show."

	noHandshake = "The capture lacks the QUIC handshake, without which no key can decrypt it: capture from before the client connects." + hiddenNumbers
	noKey       = "The QUIC key is missing: give --keys a key log that has %s for the client random %q." + hiddenNumbers
	wrongKey    = "The QUIC key is wrong: the key log's %s for the client random %q does not decrypt the packets." + hiddenNumbers
)

// logLabels names the secrets in a key log, by the kind of packet and its direction.
var logLabels = [...][2]string{
	zeroRTT:   {"CLIENT_EARLY_TRAFFIC_SECRET", ""},
	handshake: {"CLIENT_HANDSHAKE_TRAFFIC_SECRET", "SERVER_HANDSHAKE_TRAFFIC_SECRET"},
	oneRTT:    {"CLIENT_TRAFFIC_SECRET_0", "SERVER_TRAFFIC_SECRET_0"},
}

// parser learns from a packet as soon as that decrypts, and not in Commit: the next
// packet of the same datagram may need it, and a packet that decrypts is the session's.
type parser struct {
	layer
	// attempts has the Initial keys of the latest tries to connect, newest first. A Retry makes another.
	attempts [3][2]*packetKeys
	// clientHello is that of the newest attempt.
	clientHello handshakeStart
	// idSizes has the size of the connection id in each direction's short headers.
	idSizes [2]int
	conn    connection

	scratch scratch
	frames  frames
}

// connection is what one ClientHello began.
type connection struct {
	// version is nil until the ClientHello's random is known.
	version     *version
	random      [32]byte
	application application
	// proven says that a 1-RTT packet has decrypted, and locked that one has not.
	proven, locked bool
	// serverFlight is the start of what the server sends in Handshake packets.
	serverFlight handshakeStart
	senders      [2]sender
}

// sender is what one end has sent.
type sender struct {
	keys [oneRTT + 1]keyChain
	// largest has the highest packet number of each space. 0-RTT packets share that of 1-RTT.
	largest [oneRTT + 1]int64
	seen    session.Window
	acks    acker
	streams streams
}

func (p *parser) Commit(decode.Direction, bool) {}

func (p *parser) Clone() transport.Parser {
	clone := *p
	clone.scratch, clone.frames = scratch{}, frames{}
	clone.clientHello.assembler = p.clientHello.clone()
	clone.conn.serverFlight.assembler = p.conn.serverFlight.clone()
	for dir := range clone.conn.senders {
		clone.conn.senders[dir].streams = p.conn.senders[dir].streams.clone()
	}
	return &clone
}

func (p *parser) Parse(dir decode.Direction, payload []byte, out *transport.Datagram, tree *decode.Tree) error {
	r := decode.NewReader(payload, tree)
	sizes, err := divide(payload)
	if err != nil {
		// This shows the fields up to the fault.
		readHeader(&r)
		return err
	}
	if sizes != nil {
		return &decode.BundleError{Sizes: sizes}
	}
	p.scratch.plain = p.scratch.plain[:0]
	for r.Left() > 0 {
		if err := p.readPacket(dir, &r, out); err != nil {
			return err
		}
	}
	if p.conn.version != nil {
		out.Token = transport.LabelOf(binary.BigEndian.Uint64(p.conn.random[:]))
	}
	return nil
}

func (p *parser) readPacket(dir decode.Direction, r *decode.Reader, out *transport.Datagram) error {
	start := r.Pos() / 8
	r.Open("quic")
	h := readHeader(r)
	r.Tree.Summarize(kindNames[h.kind])
	if h.kind == oneRTT {
		r.Big("flags", 8)
		showID(r, "destination id", p.idSizes[dir])
		h.numberAt = r.Pos() / 8
	}
	if out.Opaque == "" {
		out.Opaque = kindNames[h.kind]
	}
	sealed := sealedPacket{data: r.Data()[start:h.end], numberAt: h.numberAt - start}
	opened, ok := p.open(dir, &h, sealed)
	if !ok {
		r.Bytes("ciphertext", h.end-r.Pos()/8)
		r.Close()
		if h.kind.carriesApplication() && start == 0 {
			return p.explainFailure(dir, h.kind, sealed, out)
		}
		return nil
	}

	r.Raw("packet number", opened.numberSize)
	if r.Showing() {
		r.Show(strconv.FormatInt(opened.number, 10))
	}
	r.Bytes("ciphertext", len(opened.frames))
	r.Bytes("tag", tagSize)
	r.Close()
	defer r.Tree.Resume(r.Tree.Derive(tunnel.Buffer, opened.frames))
	if h.kind.carriesApplication() {
		return p.readApplication(dir, opened, out, r.Tree)
	}
	p.readHandshake(dir, &h, opened, out, r.Tree)
	return nil
}

func (p *parser) open(dir decode.Direction, h *header, sealed sealedPacket) (opened openedPacket, ok bool) {
	from := &p.conn.senders[dir]
	space := h.kind
	switch h.kind {
	case initial:
		opened, ok = p.openInitial(dir, h, sealed)
	case zeroRTT:
		space = oneRTT
		fallthrough
	case handshake, oneRTT:
		opened, ok = p.keysFor(dir, h.kind).open(sealed, from.largest[space], &p.scratch)
	default:
		return opened, false
	}
	if ok {
		from.largest[space] = max(from.largest[space], opened.number)
	}
	// A Handshake packet may be all that the capture has of the server's first flight.
	if h.version != nil && (ok || !p.conn.proven) {
		p.idSizes[dir.Reverse()] = len(h.source)
	}
	if h.kind == handshake && ok {
		p.idSizes[dir] = len(h.destination)
	}
	return opened, ok
}

func (p *parser) openInitial(dir decode.Direction, h *header, sealed sealedPacket) (opened openedPacket, ok bool) {
	largest := p.conn.senders[dir].largest[initial]
	for _, attempt := range p.attempts {
		if attempt[dir] == nil {
			break
		}
		if opened, ok := attempt[dir].open(sealed, largest, &p.scratch); ok {
			return opened, true
		}
	}
	if dir != decode.ClientToServer {
		return opened, false
	}
	attempt := h.version.initialKeys(h.destination)
	opened, ok = attempt[dir].open(sealed, 0, &p.scratch)
	if ok {
		copy(p.attempts[1:], p.attempts[:])
		p.attempts[0] = attempt
		p.clientHello = handshakeStart{}
	}
	return opened, ok
}

// keysFor looks in the key log until that has the secret, since a running game may log it late.
func (p *parser) keysFor(dir decode.Direction, kind packetKind) *keyChain {
	chain := &p.conn.senders[dir].keys[kind]
	if chain.candidates != nil || p.conn.version == nil {
		return chain
	}
	if secret, ok := p.ring.Logged(logLabels[kind][dir], p.conn.random); ok {
		for _, s := range suitesBySecret[len(secret.Reveal())] {
			chain.candidates = append(chain.candidates, p.conn.version.newKeys(s, secret.Reveal()))
		}
	}
	return chain
}

// explainFailure takes an application packet that does not decrypt.
func (p *parser) explainFailure(dir decode.Direction, kind packetKind, sealed sealedPacket, out *transport.Datagram) error {
	from := &p.conn.senders[dir]
	chain := from.keys[kind]
	if kind == oneRTT {
		if sizes := p.segments(from, sealed); sizes != nil {
			return &decode.BundleError{Sizes: sizes}
		}
		p.conn.locked = true
	}
	out.Locked = true
	switch {
	case p.conn.version == nil:
		out.Note = noHandshake
	case chain.current != nil:
		out.Note = tunnel.Damaged
	case chain.candidates == nil:
		out.Note = fmt.Sprintf(noKey, secretsOf(kind), tunnel.Abridge(p.conn.random))
	default:
		out.Note = fmt.Sprintf(wrongKey, logLabels[kind][dir], tunnel.Abridge(p.conn.random))
	}
	return nil
}

func secretsOf(kind packetKind) string {
	if kind == zeroRTT {
		return logLabels[kind][decode.ClientToServer]
	}
	return logLabels[kind][decode.ClientToServer] + " and " + logLabels[kind][decode.ServerToClient]
}

// segments returns the sizes of the packets that UDP offload has joined, or nil. A short
// header has no length, but all the packets except the last are equally large.
func (p *parser) segments(from *sender, sealed sealedPacket) []int {
	const leastSegment, mostSegment = 1200, 1500
	data := sealed.data
	current := from.keys[oneRTT].current
	if current == nil || len(data) < leastSegment+leastShortPacket {
		return nil
	}
	next := current.updated()
	id := data[1:sealed.numberAt]
	for size := leastSegment; size <= min(mostSegment, len(data)-leastShortPacket); size++ {
		if data[size]&longForm != 0 || !slices.Equal(data[size+1:][:len(id)], id) {
			continue
		}
		first := sealedPacket{data: data[:size], numberAt: sealed.numberAt}
		opens := func(k *packetKeys) bool {
			_, ok := k.open(first, from.largest[oneRTT], &p.scratch)
			return ok
		}
		if !opens(current) && !opens(next) {
			continue
		}
		var sizes []int
		for segment := range slices.Chunk(data, size) {
			sizes = append(sizes, len(segment))
		}
		return sizes
	}
	return nil
}

func (p *parser) readApplication(dir decode.Direction, opened openedPacket, out *transport.Datagram, tree *decode.Tree) error {
	f := &p.frames
	if err := f.read(opened.frames, out, tree); err != nil {
		return err
	}
	p.conn.proven = true
	out.Seq = transport.LabelOf(uint64(opened.number))
	// A packet that decrypts needs no other proof that it is the session's.
	out.Checksum = transport.Right
	from, to := &p.conn.senders[dir], &p.conn.senders[dir.Reverse()]
	if !from.seen.Add(opened.number) {
		out.Parts = out.Parts[:0]
		return nil
	}
	from.acks.take(opened.number, f, out)
	to.streams.takeAcks(out)
	from.streams.take(opened.number, f.pieces, p.framing, out, tree)
	return nil
}
