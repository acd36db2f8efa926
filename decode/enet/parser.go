package enet

import (
	"fmt"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/transport"
	"github.com/tickscope/tickscope/internal/stream/session"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	maxDatagram    = 4096
	expandedBuffer = "expanded"
	// proofs datagrams in agreement settle an option; one might agree by chance.
	proofs = 3

	foreignCompressor = "Some datagrams are compressed by a method other than ENet's range coder, and cannot be read; " +
		"turn compression off in the game, or choose the range coder."
)

type parser struct {
	options   options
	connectID session.Label
	ids       [2]session.Label

	// The rest is of the datagram parsed last. body is its commands, after any expansion.
	learnt         options
	token, id      session.Label
	payload, body  []byte
	header         header
	checksum       checksumState
	expanded, salt []byte
}

// options is what the datagrams have shown of how the two programs set ENet up.
// The handshake says nothing of it.
type options struct {
	hasChecksum bool
	// checksumProofs counts the datagrams in a row that agree on hasChecksum,
	// and coderProofs those that the range coder expanded to usual commands.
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
		p.connectID = session.Label{}
		p.ids = [2]session.Label{}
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
	if err == nil && out.Opaque == "" && p.learnt.hasChecksum {
		err = p.verify(dir, out)
	}
	p.token, p.id = out.Token, out.ID
	if tree != nil {
		// Only now is it known which way of reading is right.
		shown := transport.Datagram{Opaque: out.Opaque}
		_ = p.read(p.learnt.hasChecksum, &shown, tree) // It fails as it did before.
		out.Parts = append(out.Parts[:0], shown.Parts...)
	}
	return err
}

// readAndLearn reads a datagram, and learns from it whether there are checksums
// and whether the range coder is in use.
func (p *parser) readAndLearn(out *transport.Datagram) (err error) {
	o := &p.learnt
	settled := o.checksumProofs >= proofs
	if settled {
		err = p.read(o.hasChecksum, out, nil)
	}
	// A new connection may come from a program that is set up differently.
	if !settled || out.Connecting {
		err = p.guess(out)
	}
	hasCompressedBytes := p.header.compressed && len(p.body) > 0
	if !hasCompressedBytes || o.coderProofs >= proofs {
		return err
	}
	if err == nil && !out.Unusual {
		o.coderProofs++
		return nil
	}
	*out = transport.Datagram{ID: out.ID, Connecting: out.Connecting, Parts: out.Parts[:0], Opaque: "compressed", Note: foreignCompressor}
	return nil
}

// guess reads a datagram in whichever way gives usual commands. Going without a
// checksum is tried first: a checksum seldom looks like a command, but a leading
// ping is exactly as long as a checksum.
func (p *parser) guess(out *transport.Datagram) error {
	o := &p.learnt
	for _, hasChecksum := range []bool{false, true} {
		if p.read(hasChecksum, out, nil) != nil || out.Unusual {
			continue
		}
		if hasChecksum != o.hasChecksum {
			*o = options{hasChecksum: hasChecksum}
		}
		o.checksumProofs = min(o.checksumProofs+1, proofs)
		return nil
	}
	return p.read(o.hasChecksum, out, nil)
}

// read reads the datagram, supposing that it has a checksum or that it has none.
// If out is Opaque, it leaves the compressed bytes alone.
func (p *parser) read(hasChecksum bool, out *transport.Datagram, tree *decode.Tree) error {
	*out = transport.Datagram{Parts: out.Parts[:0], Opaque: out.Opaque}
	r := decode.NewReader(p.payload, tree)
	h := &p.header
	h.read(&r, hasChecksum, p.checksum)
	out.Connecting = h.peer == noPeer
	// A client has one slot, number 0, where a server has one for each client.
	out.LikeServer = h.peer == 0
	if !out.Connecting {
		out.ID = session.LabelOf(h.identity())
	}
	p.body = r.Rest()
	if h.compressed && r.OK() {
		return p.readCompressed(&r, out)
	}
	readCommands(&r, h, out)
	return r.Err()
}

func (p *parser) readCompressed(r *decode.Reader, out *transport.Datagram) error {
	room := maxDatagram - r.Pos()/8
	compressed := r.Bytes("compressed commands", r.Left()/8)
	if out.Opaque != "" {
		return nil
	}
	var err error
	p.expanded, err = expand(p.expanded[:0], compressed, room)
	if err != nil {
		r.Reject("the data %v", err)
		return r.Err()
	}
	p.body = p.expanded
	if r.Showing() {
		r.Tree.Describe(fmt.Sprintf("%s, %d expanded", words.Count(len(compressed), "byte"), len(p.body)))
	}
	defer r.Tree.Resume(r.Tree.Derive(expandedBuffer, p.body))
	commands := decode.NewReader(p.body, r.Tree)
	commands.Buffer = expandedBuffer
	readCommands(&commands, &p.header, out)
	return commands.Err()
}
