package enet

import "github.com/tickscope/tickscope/decode"

// proofs datagrams in agreement settle an option; one might agree by chance.
const proofs = 3

const (
	foreignCompressor = "Some datagrams are compressed by a method other than ENet's range coder, and cannot be read; " +
		"turn compression off in the game, or choose the range coder."
	foreignChecksum = "The checksums are not ENet's own CRC-32, so they are not verified."
)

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

// read reads the commands of a datagram, and learns from them. It reports
// false, with no error, for a foreign compressor.
func (o *options) read(d *datagram) (readable bool, err *decode.Error) {
	// A new connection may come from a program that is set up differently.
	open := o.checksumProofs < proofs || d.header.peer() == noPeer
	guessed := open && d.guessBody()
	if !guessed {
		err = d.readBody(o.hasChecksum)
	} else {
		if d.hasChecksum != o.hasChecksum {
			*o = options{hasChecksum: d.hasChecksum}
		}
		o.checksumProofs = min(o.checksumProofs+1, proofs)
	}
	if !d.header.compressed() || o.coderProofs >= proofs {
		return err == nil, err
	}
	if readable = err == nil && d.usual(); readable {
		o.coderProofs++
	} else {
		d.body, d.commands = nil, d.commands[:0]
	}
	return readable, nil
}

// checksumState is what is known of one datagram's checksum.
type checksumState string

const (
	checksumUnverified checksumState = "not verified"
	checksumCorrect    checksumState = "correct"
	checksumWrong      checksumState = "wrong"
	checksumForeign    checksumState = "not ENet's CRC-32"
)

// verify checks a datagram's checksum. A mismatch is damage only if the
// programs are known to use ENet's own function.
func (o *options) verify(d *datagram, connectID uint32, packet *decode.Packet) (checksumState, *decode.Error) {
	want := d.stockChecksum(connectID)
	switch {
	case d.checksum() == want:
		o.stockChecksum, o.checksumProofs = true, proofs
		if d.header.compressed() {
			o.coderProofs = proofs
		}
		return checksumCorrect, nil
	case o.stockChecksum:
		return checksumWrong, fault("checksum", d.header.size(), "is %#08x, but the bytes give %#08x", d.checksum(), want)
	case !o.warned:
		o.warned, packet.Unreadable = true, foreignChecksum
	}
	return checksumForeign, nil
}
