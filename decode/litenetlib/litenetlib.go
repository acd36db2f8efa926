// Package litenetlib decodes LiteNetLib 0.9, 1 and 2, the library beneath FishNet's
// default transport, with or without its CRC-32C layer.
package litenetlib

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/transport"
)

// New returns LiteNetLib with opaque messages, as the protocol named "litenetlib".
// Each reliable packet is an event.
func New() decode.Protocol { return Transport().Carry(nil) }

// Transport returns LiteNetLib as a layer beneath a game's own messages.
func Transport() decode.Transport { return transport.New(format()) }

func format() transport.Format {
	return transport.Format{Name: "litenetlib", Title: "LiteNetLib", NewParser: func() transport.Parser { return &parser{} }}
}

const (
	checksumSize = 4
	// proofs datagrams in agreement settle the version; one might agree by chance.
	proofs = 3
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// setup is what the datagrams have shown of the two programs. Only a request says any of it.
type setup struct {
	// version is an index into numberings.
	version, proofs int
	hasChecksum     bool
}

type parser struct {
	// learnt includes the datagram parsed last.
	known, learnt setup
}

func (p *parser) Clone() transport.Parser { return &parser{known: p.known} }

func (p *parser) Commit(decode.Direction, bool) { p.known = p.learnt }

func (p *parser) Parse(_ decode.Direction, payload []byte, out *transport.Datagram, tree *decode.Tree) error {
	p.learnt = p.known
	// A new connection may come from a program that is set up differently.
	if isRequest(payload) {
		p.learnt = setup{}
	}
	body, right := cutChecksum(payload)
	if p.learnt.hasChecksum && !right {
		return &decode.Error{Field: "checksum", Bit: 8 * max(len(payload)-checksumSize, 0), Reason: "is not the CRC-32C of the datagram"}
	}
	p.learnt.hasChecksum = right
	if p.learnt.proofs < proofs {
		p.guess(body, out)
	}
	err := read(body, &numberings[p.learnt.version], out, tree)
	if right && tree != nil {
		tree.Add("checksum", 8*len(body), 8*len(payload), fmt.Sprintf("%#08x (correct)", binary.LittleEndian.Uint32(payload[len(body):])))
	}
	// Other protocols end in a CRC-32C too, so it proves no more than lengths that add up.
	if right && out.Likeness == transport.Vague {
		out.Likeness = transport.Ordinary
	}
	return err
}

// cutChecksum takes the checksum off a datagram that ends in a right one.
func cutChecksum(payload []byte) (body []byte, right bool) {
	size := len(payload) - checksumSize
	if size > 0 && crc32.Checksum(payload[:size], castagnoli) == binary.LittleEndian.Uint32(payload[size:]) {
		return payload[:size], true
	}
	return payload, false
}

// guess finds a numbering of the properties with which the datagram is usual.
func (p *parser) guess(body []byte, scratch *transport.Datagram) {
	s := &p.learnt
	if len(body) == 0 || body[0]&propertyMask <= byte(channeled-unreliable) {
		// All versions agree on these.
		return
	}
	if mayBeOlderAck(body) {
		if s.proofs == 0 {
			s.version = firstVersion
		}
		return
	}
	cutVersion := -1
	for i := range numberings {
		version := (s.version + i) % len(numberings)
		err := read(body, &numberings[version], scratch, nil)
		usual, parts := !scratch.Unusual, len(scratch.Parts)
		scratch.Reset()
		if usual && err == nil {
			if version != s.version {
				s.version, s.proofs = version, 0
			}
			s.proofs++
			return
		}
		if usual && parts > 0 && cutVersion < 0 {
			cutVersion = version
		}
	}
	if cutVersion >= 0 && s.proofs == 0 {
		s.version = cutVersion
	}
}

// mayBeOlderAck reports whether a datagram has the shape of an ack before 2.x. Its
// bits can look like the length of a message in 2.x, so it proves neither.
func mayBeOlderAck(body []byte) bool {
	const size = 4 + ackBitsSize
	return len(body) == size && numberings[firstVersion][body[0]&propertyMask] == ack && body[size-1] == 0
}

func read(body []byte, properties *numbering, out *transport.Datagram, tree *decode.Tree) error {
	r := reader{Reader: decode.NewReader(body, tree), properties: properties, out: out}
	out.Likeness = transport.Vague
	r.readPacket(8*len(body), false)
	return r.Err()
}
