package transport

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/session"
)

type decoder struct {
	protocol
	parser  Parser
	arbiter session.Arbiter

	// senders and messages belong to the session. messages is nil where they are opaque.
	senders     [2]sender
	opening     opening
	messages    decode.MessageDecoder
	connectData uint32

	// The rest serves one datagram. joined holds the messages that it completes.
	in     Datagram
	joined []byte
	sizes  []int64
}

func (d *decoder) beginSession() {
	d.senders = [2]sender{}
	d.opening = opening{}
	d.connectData = 0
	if d.payloads != nil {
		d.messages = d.payloads.NewMessageDecoder()
	}
}

func (d *decoder) Clone() decode.Decoder {
	clone := &decoder{protocol: d.protocol, parser: d.parser.Clone(), arbiter: d.arbiter, opening: d.opening, connectData: d.connectData}
	for dir := range d.senders {
		clone.senders[dir] = d.senders[dir].clone()
	}
	if d.messages != nil {
		clone.messages = d.messages.Clone()
	}
	return clone
}

func (d *decoder) Decode(dir decode.Direction, payload []byte, packet *decode.Packet, tree *decode.Tree) error {
	in := &d.in
	in.Reset()
	if err := d.parser.Parse(dir, payload, in, tree); err != nil {
		return err
	}
	evidence := session.Evidence{Token: session.Label(in.Token), ID: session.Label(in.ID), Hint: d.hint(dir, payload), Key: in.Key}
	verdict := d.arbiter.Judge(dir, evidence)
	if verdict == session.Damaged {
		return in.Damage
	}
	if verdict == session.Duplicate {
		packet.Repeats = true
		return nil
	}
	if verdict == session.Restart {
		d.beginSession()
		packet.Restarts = true
	}

	from := &d.senders[dir]
	seq := from.datagrams
	from.datagrams++
	if verdict == session.Stray {
		packet.Stray = true
		packet.Kind = "other session"
		packet.Unreadable = "Some datagrams belong to another " + d.format.Title + " session or peer, and are left out."
	} else {
		d.parser.Commit(dir, packet.Restarts)
		if in.Handshake == Request {
			d.connectData = in.ConnectData
		}
		d.opening.note(dir, in)
		if in.Seq.Known {
			from.latestSeq = d.placeDatagram(from)
			from.numbered = true
			seq = uint64(from.latestSeq)
		}
		if (in.Seq.Known && !in.SharesSeq) || !d.numbersDatagrams() {
			from.history.Remember(uint32(seq), payload)
		}
		v := visit{decoder: d, dir: dir, from: from, seq: seq, packet: packet, tree: tree}
		v.run()
	}
	if d.numbersDatagrams() {
		packet.Seq = in.Seq.Value
		incomplete := in.SharesSeq && len(packet.Messages) == 0 && packet.Rejected == nil
		packet.HasSeq = in.Seq.Known && !packet.Stray && !incomplete
	} else {
		packet.Seq, packet.HasSeq = seq, true
	}
	return nil
}
