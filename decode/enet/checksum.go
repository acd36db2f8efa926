package enet

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/bits"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/transport"
)

const foreignChecksum = "The checksums are not ENet's own CRC-32, so they are not verified."

// checksumState is what the field tree says of a checksum.
type checksumState string

const (
	checksumUnverified checksumState = "not verified"
	checksumCorrect    checksumState = "correct"
	checksumWrong      checksumState = "wrong"
	checksumForeign    checksumState = "not ENet's CRC-32"
)

// checksumID returns the connect id that goes into a datagram's checksum.
func (p *parser) checksumID(dir decode.Direction, in *transport.Datagram) (id uint32, known bool) {
	switch {
	case in.Connecting:
		return 0, true
	case in.Token.Known:
		return uint32(in.Token.Value), true
	}
	samePeer := !p.ids[dir].Known || p.ids[dir] == in.ID
	return uint32(p.connectID.Value), p.connectID.Known && samePeer
}

// verify checks a datagram's checksum. A mismatch counts only if the programs are
// known to use ENet's own function.
func (p *parser) verify(dir decode.Direction, out *transport.Datagram) error {
	id, known := p.checksumID(dir, out)
	if !known {
		return nil
	}
	o := &p.learnt
	want := p.stockChecksum(id)
	switch {
	case p.header.checksum == want:
		p.checksum = checksumCorrect
		out.Checksum = transport.Right
		o.stockChecksum = true
		o.checksumProofs = proofs
		if p.header.compressed {
			o.coderProofs = proofs
		}
	case o.stockChecksum:
		p.checksum = checksumWrong
		return p.mismatch(want, out)
	default:
		p.checksum = checksumForeign
		if !o.warned {
			out.Note = foreignChecksum
		}
		o.warned = true
	}
	return nil
}

// mismatch takes a wrong checksum. In a handshake, which states its connect id,
// that is damage. Elsewhere it may also be another session's.
func (p *parser) mismatch(want uint32, out *transport.Datagram) error {
	out.Damage = &decode.Error{
		Field: "checksum", Bit: 8 * p.header.size,
		Reason: fmt.Sprintf("is %#08x, but the bytes give %#08x", p.header.checksum, want),
	}
	if out.Token.Known {
		return out.Damage
	}
	out.Key = uint64(p.impliedConnectID())
	out.Checksum = transport.Wrong
	if p.oneBitOff(want) {
		out.Checksum = transport.OneBitOff
	}
	return nil
}

// stockChecksum returns what ENet's own CRC-32 gives. The connect id stands in
// for the checksum while that is computed.
func (p *parser) stockChecksum(connectID uint32) uint32 {
	p.salt = binary.BigEndian.AppendUint32(p.salt[:0], connectID)
	sum := crc32.ChecksumIEEE(p.payload[:p.header.size])
	sum = crc32.Update(sum, crc32.IEEETable, p.salt)
	return crc32.Update(sum, crc32.IEEETable, p.body)
}

// oneBitOff reports whether a single flipped bit explains a wrong checksum.
func (p *parser) oneBitOff(want uint32) bool {
	difference := p.header.checksum ^ want
	for range 8 * (p.header.size + checksumSize + len(p.body) + 1) {
		if bits.OnesCount32(difference) == 1 {
			return true
		}
		difference = unshift(difference)
	}
	return false
}

// impliedConnectID returns the id, byte-swapped, with which the checksum would be right.
func (p *parser) impliedConnectID() uint32 {
	difference := p.header.checksum ^ p.stockChecksum(0)
	for range 8 * (len(p.body) + checksumSize) {
		difference = unshift(difference)
	}
	return difference
}

// unshift runs the CRC backwards by one bit.
func unshift(sum uint32) uint32 {
	if sum>>31 == 0 {
		return sum << 1
	}
	return (sum^crc32.IEEE)<<1 | 1
}
