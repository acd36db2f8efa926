package enet

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/tickscope/tickscope/decode"
)

const (
	flagSentTime   = 0x8000
	flagCompressed = 0x4000
	// noPeer is the peer id while the sender has not been told one.
	noPeer       = 0x0FFF
	checksumSize = 4
	maxDatagram  = 4096

	expandedBuffer = "expanded"
)

// header is the first word of a datagram.
type header uint16

func (h header) timed() bool      { return h&flagSentTime != 0 }
func (h header) compressed() bool { return h&flagCompressed != 0 }
func (h header) session() int     { return int(h >> 12 & 3) }
func (h header) peer() int        { return int(h & noPeer) }

// identity is the session and peer id, which one end keeps for a connection.
func (h header) identity() header { return h &^ (flagSentTime | flagCompressed) }

// size leaves out the checksum.
func (h header) size() int {
	if h.timed() {
		return 4
	}
	return 2
}

// datagram is a UDP payload taken apart. It points into the payload, and keeps
// its own storage from one to the next.
type datagram struct {
	payload     []byte
	header      header
	sentTime    uint16
	hasChecksum bool
	// body is the commands, after any expansion.
	body     []byte
	commands []command

	expanded []byte
	// salt stands in for the checksum while that is computed.
	salt [checksumSize]byte
}

// readHeader starts on a new payload.
func (d *datagram) readHeader(payload []byte) *decode.Error {
	d.payload, d.body, d.commands, d.hasChecksum = payload, nil, d.commands[:0], false
	if len(payload) < 2 {
		return fault("peer id", 0, "the datagram ends within the header")
	}
	d.header = header(binary.BigEndian.Uint16(payload))
	if len(payload) < d.header.size() {
		return fault("sent time", 2, "the datagram ends within the header")
	}
	if d.header.timed() {
		d.sentTime = binary.BigEndian.Uint16(payload[2:])
	}
	return nil
}

func (d *datagram) bodyStart() int {
	if d.hasChecksum {
		return d.header.size() + checksumSize
	}
	return d.header.size()
}

// readBody reads the commands, supposing that there is a checksum or that there is none.
func (d *datagram) readBody(hasChecksum bool) (err *decode.Error) {
	d.hasChecksum, d.body, d.commands = hasChecksum, nil, d.commands[:0]
	start := d.bodyStart()
	if start > len(d.payload) {
		d.hasChecksum = false
		return fault("checksum", d.header.size(), "the datagram ends within the header")
	}
	if !d.header.compressed() {
		d.body = d.payload[start:]
		d.commands, err = split(d.commands, d.payload, start)
		return err
	}
	var failure error
	if d.expanded, failure = expand(d.expanded[:0], d.payload[start:], maxDatagram-start); failure != nil {
		return fault("compressed commands", start, "the data %v", failure)
	}
	d.body = d.expanded
	d.commands, err = split(d.commands, d.body, 0)
	return d.locate(err)
}

// locate names the buffer in an error about a command.
func (d *datagram) locate(err *decode.Error) *decode.Error {
	if err != nil && d.header.compressed() {
		err.Buffer = expandedBuffer
	}
	return err
}

// guessBody reads the commands while it is not known whether there is a
// checksum, which no flag tells. It reports whether either way gives usual
// commands. Going without is tried first: a checksum seldom looks like a
// command, but a leading ping is exactly as long as a checksum.
func (d *datagram) guessBody() bool {
	return d.readBody(false) == nil && d.usual() || d.readBody(true) == nil && d.usual()
}

func (d *datagram) usual() bool {
	for _, c := range d.commands {
		if !c.usual() || c.wantsAck() && !d.header.timed() {
			return false
		}
	}
	return true
}

// handshake returns the connect or verify connect command, if there is one.
func (d *datagram) handshake() (command, bool) {
	for _, c := range d.commands {
		if c.isHandshake() {
			return c, true
		}
	}
	return command{}, false
}

func (d *datagram) checksum() uint32 { return binary.BigEndian.Uint32(d.payload[d.header.size():]) }

// stockChecksum returns what ENet's own CRC-32 gives for the datagram.
func (d *datagram) stockChecksum(connectID uint32) uint32 {
	if d.header.peer() == noPeer {
		connectID = 0
	}
	binary.BigEndian.PutUint32(d.salt[:], connectID)
	sum := crc32.ChecksumIEEE(d.payload[:d.header.size()])
	sum = crc32.Update(sum, crc32.IEEETable, d.salt[:])
	return crc32.Update(sum, crc32.IEEETable, d.body)
}
