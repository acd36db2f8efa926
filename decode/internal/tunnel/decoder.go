package tunnel

import (
	"cmp"
	"math"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/session"
)

// Buffer names the plaintext in a field tree and in errors.
const Buffer = "decrypted"

// access is how much of a session can be read.
type access uint8

const (
	untried access = iota
	locked
	opened
)

type decoder struct {
	protocol *protocol
	seqBits  int
	opener   decode.Opener
	inner    decode.Decoder

	access access
	// seen holds the sequences of the packets that were decrypted.
	seen [2]session.Window
	// restarts waits for a packet that decodes, to tell of a new session.
	restarts bool
	content  []byte
}

func (d *decoder) Clone() decode.Decoder {
	clone := *d
	clone.opener = d.opener.Clone()
	clone.inner = d.inner.Clone()
	clone.content = nil
	return &clone
}

func (d *decoder) Decode(dir decode.Direction, payload []byte, packet *decode.Packet, tree *decode.Tree) error {
	content, err := d.opener.Open(d.content[:0], dir, payload, packet, tree)
	if err != nil {
		return err
	}
	if packet.Restarts {
		d.restart()
	}
	switch {
	case packet.Locked:
		d.takeLocked(packet)
	case packet.HasSeq:
		err = d.takeOpened(dir, content, packet, tree)
	}
	if err != nil {
		return err
	}
	packet.Restarts = packet.Restarts || d.restarts
	d.restarts = false
	return nil
}

func (d *decoder) restart() {
	d.inner = d.protocol.inner.NewDecoder()
	d.access = untried
	d.seen = [2]session.Window{}
	d.restarts = true
}

// takeLocked lets the clear sequence stand in for that of the inner protocol, so that loss still shows.
func (d *decoder) takeLocked(packet *decode.Packet) {
	if d.access == opened {
		// The header of a damaged packet cannot be trusted.
		packet.Seq, packet.HasSeq = 0, false
		return
	}
	d.access = locked
	packet.Seq &= math.MaxUint64 >> (64 - d.seqBits)
}

func (d *decoder) takeOpened(dir decode.Direction, content []byte, packet *decode.Packet, tree *decode.Tree) error {
	ownSequence := d.protocol.ownSequence
	if d.access == locked && !ownSequence {
		// The key has come late, and the packets go by other numbers from here on.
		d.restarts = true
	}
	d.access = opened
	if !d.seen[dir].Add(int64(packet.Seq)) {
		packet.Repeats = true
		return nil
	}
	seq := packet.Seq
	packet.Seq, packet.HasSeq = 0, false
	if len(content) > 0 {
		d.content = content
		if err := d.decodeContent(dir, packet, tree); err != nil {
			return err
		}
	}
	if ownSequence {
		packet.Seq, packet.HasSeq = seq, true
		packet.HasAck = false
	}
	return nil
}

func (d *decoder) decodeContent(dir decode.Direction, packet *decode.Packet, tree *decode.Tree) error {
	defer tree.Resume(tree.Derive(Buffer, d.content))
	closes, reason := packet.Closes, packet.Reason
	packet.Reset()
	if err := d.inner.Decode(dir, d.content, packet, tree); err != nil {
		return decode.Relocate(err, Buffer, 0)
	}
	if packet.Rejected != nil {
		packet.Rejected = decode.Relocate(packet.Rejected, Buffer, 0)
	}
	packet.Closes = packet.Closes || closes
	packet.Reason = cmp.Or(packet.Reason, reason)
	return nil
}
