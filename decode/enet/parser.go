package enet

import (
	"errors"
	"fmt"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/transport"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	maxDatagram    = 4096
	expandedBuffer = "expanded"
	// proofs datagrams in agreement settle an option; one might agree by chance.
	proofs = 3

	foreignCompressor = "Some datagrams are compressed by a method other than ENet's range coder, FastLZ, zlib or Zstandard, " +
		"and cannot be read; turn compression off in the game, or choose one of those."
)

type parser struct {
	options   options
	connectID transport.Label
	ids       [2]transport.Label

	// The rest is of the datagram parsed last. body is its commands, after any expansion.
	learnt         options
	token, id      transport.Label
	payload, body  []byte
	compressed     []byte
	header         header
	checksum       checksumState
	expanded, salt []byte
}

// setup is one way to build and configure ENet.
type setup struct {
	fork fork
	// checksumSize is 0 where there are no checksums.
	checksumSize int
	compressor   compressor
}

// options is what the datagrams have shown of how the two programs set ENet up.
// The handshake says nothing of it.
type options struct {
	setup
	// forkKnown is set by a request to connect, which differs in every fork.
	forkKnown bool
	// checksumProofs counts the datagrams in a row that agree on checksumSize,
	// and coderProofs those that the compressor expanded to usual commands.
	checksumProofs, coderProofs int
	// stockChecksum is set once a checksum is right, and warned once one is
	// wrong before that.
	stockChecksum, warned bool
}

func (p *parser) Clone() transport.Parser {
	return &parser{options: p.options, connectID: p.connectID, ids: p.ids}
}

func (p *parser) Commit(dir decode.Direction, restarts bool) {
	p.options = p.learnt
	if restarts {
		p.connectID = transport.Label{}
		p.ids = [2]transport.Label{}
	}
	if p.token.Known {
		p.connectID = p.token
	}
	if p.id.Known {
		p.ids[dir] = p.id
	}
}

func (p *parser) Parse(dir decode.Direction, payload []byte, out *transport.Datagram, tree *decode.Tree) error {
	p.payload = payload
	p.learnt = p.options
	p.checksum = checksumUnverified
	err := p.readAndLearn(out)
	if err == nil && out.Opaque == "" && p.learnt.checksumSize > 0 {
		err = p.verify(dir, out)
	}
	p.token, p.id = out.Token, out.ID
	if tree != nil {
		// Only now is it known which way of reading is right.
		shown := transport.Datagram{Opaque: out.Opaque}
		_ = p.read(p.learnt.setup, &shown, tree) // It fails as it did before.
		out.Parts = append(out.Parts[:0], shown.Parts...)
	}
	return err
}

// readAndLearn reads a datagram, and learns from it how ENet is set up.
func (p *parser) readAndLearn(out *transport.Datagram) (err error) {
	o := &p.learnt
	settled := o.checksumProofs >= proofs
	if settled {
		err = p.read(o.setup, out, nil)
	}
	// Many datagrams are the same in every fork, so any later one may be the first to differ.
	doubtful := (err != nil || out.Unusual) && o.coderProofs < proofs
	// A new connection may come from a program that is set up differently.
	if !settled || doubtful || out.Connecting {
		err = p.guess(out, settled && !out.Connecting)
	}
	usual := err == nil && !out.Unusual
	if usual && out.Connecting {
		o.forkKnown = true
	}
	hasCompressedBytes := p.header.compressed && len(p.body) > 0
	switch {
	case !hasCompressedBytes || o.coderProofs >= proofs:
		return err
	case usual:
		o.coderProofs++
		return nil
	case p.isBomb():
		// Nothing is learnt from a datagram that fails, so this holds for it alone.
		o.compressor = likelyCompressor(p.compressed)
		return p.read(o.setup, out, nil)
	}
	*out = transport.Datagram{ID: out.ID, Connecting: out.Connecting, Parts: out.Parts[:0], Opaque: "compressed", Note: foreignCompressor}
	return nil
}

// isBomb reports whether the datagram names its compressor, and expands to too much.
func (p *parser) isBomb() bool {
	method := likelyCompressor(p.compressed)
	if method != deflate && method != zstandard {
		return false
	}
	_, err := method.expand(p.expanded, p.compressed, maxDatagram)
	return errors.Is(err, errTooLong)
}

// guess reads a datagram in whichever way gives usual commands, starting with the
// fork so far. If none does, it reads it in the way learnt so far.
func (p *parser) guess(out *transport.Datagram, keepChecksum bool) error {
	o := &p.learnt
	for i := range forks {
		s := o.setup
		s.fork = (o.fork + i) % forks
		if i > 0 && o.forkKnown && keepChecksum {
			break
		}
		for _, size := range checksumSizes[s.fork] {
			s.checksumSize = size
			if keepChecksum && size != o.checksumSize {
				continue
			}
			if found, ok := p.tryCompressors(s, out); ok {
				o.adopt(found)
				return nil
			}
		}
	}
	return p.read(o.setup, out, nil)
}

// tryCompressors returns s with the compressor by which the datagram has usual commands.
func (p *parser) tryCompressors(s setup, out *transport.Datagram) (found setup, ok bool) {
	fits := func(method compressor) bool {
		found = s
		found.compressor = method
		r := p.scan(found, out, nil)
		return r.OK() && !out.Unusual
	}
	if fits(s.compressor) {
		return found, true
	}
	if len(p.compressed) == 0 {
		return s, false
	}
	likely := likelyCompressor(p.compressed)
	if likely != s.compressor && fits(likely) {
		return found, true
	}
	untried := likely != rangeCoder && s.compressor != rangeCoder
	ok = untried && fits(rangeCoder)
	return found, ok
}

// adopt takes a setup that fits a datagram, and forgets the proofs of what it changes.
func (o *options) adopt(s setup) {
	if s.checksumSize != o.checksumSize {
		*o = options{}
	}
	if s.compressor != o.compressor {
		o.coderProofs = 0
	}
	o.setup = s
	o.checksumProofs = min(o.checksumProofs+1, proofs)
}

// read reads the datagram, supposing that ENet is set up in one way. If out is
// Opaque, it leaves the compressed bytes alone.
func (p *parser) read(s setup, out *transport.Datagram, tree *decode.Tree) error {
	r := p.scan(s, out, tree)
	return r.Err()
}

// scan is like read, but returns the last reader used, which spares a guess the wording of its error.
func (p *parser) scan(s setup, out *transport.Datagram, tree *decode.Tree) decode.Reader {
	*out = transport.Datagram{Parts: out.Parts[:0], Opaque: out.Opaque}
	r := decode.NewReader(p.payload, tree)
	h := &p.header
	h.read(&r, s, p.checksum)
	out.Connecting = h.connecting
	// A client has one slot, number 0, where a server has one for each client.
	out.LikeServer = h.peer == 0
	if !out.Connecting {
		out.ID = transport.LabelOf(h.identity)
	}
	p.body = r.Rest()
	p.compressed = nil
	if h.compressed && r.OK() {
		return p.readCompressed(&r, s.compressor, out)
	}
	readCommands(&r, h, out, false)
	return r
}

func (p *parser) readCompressed(r *decode.Reader, method compressor, out *transport.Datagram) decode.Reader {
	room := maxDatagram - r.Pos()/8
	p.compressed = r.Bytes("compressed commands", r.Left()/8)
	if out.Opaque != "" {
		return *r
	}
	if method == rangeCoder && p.learnt.coderProofs < proofs && !p.expandsToCommand() {
		r.Reject("the data does not expand to a command")
		return *r
	}
	var err error
	p.expanded, err = method.expand(p.expanded, p.compressed, room)
	if err != nil {
		r.Reject("the data %v", err)
		return *r
	}
	p.body = p.expanded
	if r.Showing() {
		r.Tree.Describe(fmt.Sprintf("%s, %d expanded (%s)", words.Count(len(p.compressed), "byte"), len(p.body), method))
	}
	defer r.Tree.Resume(r.Tree.Derive(expandedBuffer, p.body))
	commands := decode.NewReader(p.body, r.Tree)
	commands.Buffer = expandedBuffer
	padded := method == fastLZ && len(p.body) == fastLZPadding
	readCommands(&commands, &p.header, out, padded)
	return commands
}

// expandsToCommand reports whether the range coder makes the first byte of a usual
// command. Any bytes expand to something, and slowly, so this spares most guesses the rest.
func (p *parser) expandsToCommand() bool {
	p.expanded, _ = expand(p.expanded[:0], p.compressed, 1) // More is too long, as expected.
	if len(p.expanded) == 0 {
		return false
	}
	c := commandOf(p.expanded[0])
	return c.size > 0 && c.hasUsualFlags()
}
