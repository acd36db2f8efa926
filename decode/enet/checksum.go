package enet

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"hash/crc64"
	"math/bits"
	"sync"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/transport"
)

const (
	crc32Size = 4
	crc64Size = 8
	// cSharpPolynomial is that of ENet-CSharp's CRC-64, reflected.
	cSharpPolynomial = 0x95AC9329AC4BC9B5
)

var cSharpTable = sync.OnceValue(func() *crc64.Table { return crc64.MakeTable(cSharpPolynomial) })

const foreignChecksum = "The checksums are not ENet's own CRC, so they are not verified."

// checksumState is what the field tree says of a checksum.
type checksumState string

const (
	checksumUnverified checksumState = "not verified"
	checksumCorrect    checksumState = "correct"
	checksumWrong      checksumState = "wrong"
	checksumForeign    checksumState = "not ENet's CRC"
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
func (p *parser) mismatch(want uint64, out *transport.Datagram) error {
	digits := 2 * p.learnt.checksumSize
	out.Damage = &decode.Error{
		Field: "checksum", Bit: 8 * p.header.size,
		Reason: fmt.Sprintf("is %#0*x, but the bytes give %#0*x", digits, p.header.checksum, digits, want),
	}
	if out.Token.Known {
		return out.Damage
	}
	out.Key = p.impliedConnectID()
	out.Checksum = transport.Wrong
	if p.oneBitOff(want) {
		out.Checksum = transport.OneBitOff
	}
	return nil
}

// stockChecksum returns what the fork's own CRC gives. The connect id stands in
// for the checksum while that is computed.
func (p *parser) stockChecksum(connectID uint32) uint64 {
	head := p.payload[:p.header.size]
	p.salt = binary.BigEndian.AppendUint32(p.salt[:0], connectID)
	if p.learnt.checksumSize == crc32Size {
		sum := crc32.ChecksumIEEE(head)
		sum = crc32.Update(sum, crc32.IEEETable, p.salt)
		return uint64(crc32.Update(sum, crc32.IEEETable, p.body))
	}
	// The id is widened on a little-endian machine, so the zeros follow it.
	p.salt = append(p.salt, 0, 0, 0, 0)
	table := cSharpTable()
	sum := crc64.Checksum(head, table)
	sum = crc64.Update(sum, table, p.salt)
	return crc64.Update(sum, table, p.body)
}

// oneBitOff reports whether a single flipped bit explains a wrong checksum.
func (p *parser) oneBitOff(want uint64) bool {
	difference := p.header.checksum ^ want
	for range 8 * (p.header.size + p.learnt.checksumSize + len(p.body) + 1) {
		if bits.OnesCount64(difference) == 1 {
			return true
		}
		difference = p.unshift(difference)
	}
	return false
}

// impliedConnectID returns the id, byte-swapped, with which the checksum would be right.
func (p *parser) impliedConnectID() uint64 {
	difference := p.header.checksum ^ p.stockChecksum(0)
	for range 8 * (len(p.body) + p.learnt.checksumSize) {
		difference = p.unshift(difference)
	}
	return difference
}

// unshift runs the CRC backwards by one bit.
func (p *parser) unshift(sum uint64) uint64 {
	polynomial := uint64(crc32.IEEE)
	if p.learnt.checksumSize == crc64Size {
		polynomial = cSharpPolynomial
	}
	if sum>>(8*p.learnt.checksumSize-1) == 0 {
		return sum << 1
	}
	return (sum^polynomial)<<1 | 1
}
